"""Which letters DNA and protein have, and how to tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tilewave.core.errors import InputError
from tilewave.core.sequences import Record

_SAMPLED_RECORDS = 200
_SAMPLED_LETTERS = 5_000
# No protein of this length is nine tenths A, C, G and T, short of a designed one.
_SURE_LENGTH = 30
_SURE_SHARE = 0.9
# A base is about four times as likely in a primer as in a peptide, and an ambiguity code four
# times less. So this many more bases than codes is odds of a million to one.
_LIKELY_LEAD = 10
_PLAIN_SHARE = 0.85
_FEWEST_TELLING_LETTERS = 4
# A, C, G and T are a quarter of most proteins, and half of collagen.
_MOST_BASES_IN_PROTEIN = 2 / 3


@dataclass(frozen=True)
class Alphabet:
    """A letter's code is its place in `letters`, from 1. `unknown` stands for any letter."""

    title: str
    letters: str
    ambiguous: str
    unknown: str


DNA = Alphabet("DNA", "ACGTNRYKMSWBDHV", "NRYKMSWBDHV", "N")
PROTEIN = Alphabet("protein", "LAGVSEIKRDTPNQFYMHCWXBZJUO*", "XBZJ", "X")
LETTERED = {"dna": DNA, "protein": PROTEIN}


class UnclearAlphabetError(InputError):
    """Only the user can say what the letters are. The page shows the `doubt` and asks."""

    def __init__(self, doubt: str) -> None:
        super().__init__(doubt)
        self.doubt = doubt

    def __str__(self) -> str:
        return (
            f"{self.doubt} Say what both are with --alphabet dna or --alphabet protein, or that "
            "there is one of each with --alphabet translated."
        )


class _LetterCounts(NamedTuple):
    """N and X are not counted: they mask or stand for unread letters in either alphabet."""

    bases: int
    ambiguity_codes: int
    protein_only: int
    kinds_of_base: int

    @property
    def letters(self) -> int:
        return self.bases + self.ambiguity_codes + self.protein_only

    @property
    def is_surely_dna(self) -> bool:
        return self.letters >= _SURE_LENGTH and self.bases >= _SURE_SHARE * self.letters

    @property
    def is_likely_dna(self) -> bool:
        lead = self.bases - self.ambiguity_codes
        is_plain = not self.protein_only and (self.kinds_of_base == 4 or not self.ambiguity_codes)
        return self.is_surely_dna or (is_plain and lead >= _LIKELY_LEAD)

    @property
    def is_varied(self) -> bool:
        return self.kinds_of_base >= (3 if self.bases == self.letters else 4)

    @property
    def is_mostly_bases(self) -> bool:
        return self.bases >= _PLAIN_SHARE * self.letters


def recognise(
    queries: Sequence[Record], targets: Sequence[Record], matrix_alphabet: str | None = None
) -> str:
    """Return "dna", "protein" or, for one of each, "translated".

    It is told from a sample of both inputs, their files and a chosen matrix.
    """
    sides = {"query": _sample(queries), "target": _sample(targets)}
    role_of = {kind: role for role, each in sides.items() if (kind := _alphabet_of(role, each))}
    if "protein" in role_of:
        # Beside a protein, even a few bases may be DNA that was given by mistake.
        for role, sample in sides.items():
            if _could_be_short_dna(sample):
                role_of.setdefault("dna", role)
    if len(role_of) > 1:
        dna, protein = role_of["dna"], role_of["protein"]
        if not (_is_beyond_doubt_dna(sides[dna]) and _is_beyond_doubt_protein(sides[protein])):
            raise UnclearAlphabetError(
                f"The {dna} looks like DNA and the {protein} like protein, but the letters are too "
                "few or too alike to be sure."
            )
        if matrix_alphabet != "dna":
            return "translated"
        del role_of["dna"]
    for kind, role in role_of.items():
        if matrix_alphabet not in (None, kind):
            raise UnclearAlphabetError(
                f"The {role} looks like {LETTERED[kind].title}, but the matrix is not for "
                f"{LETTERED[kind].title}. If it is, choose another matrix."
            )
        return kind
    if matrix_alphabet:
        return matrix_alphabet
    if _count(sides["query"] + sides["target"]).is_mostly_bases:
        return "dna"
    raise UnclearAlphabetError("These letters could be protein, or DNA with ambiguity codes.")


def dna_side(queries: Sequence[Record], targets: Sequence[Record]) -> str:
    """Of one input of DNA and one of protein, return which is the DNA: "query" or "target"."""

    def likeness(records: Sequence[Record]) -> tuple[float, ...]:
        counts, stated = _count(sample := _sample(records)), _stated(sample)
        return (
            not counts.protein_only or counts.is_mostly_bases,
            (stated == "dna") - (stated == "protein"),
            counts.is_surely_dna,
            counts.bases / max(counts.letters, 1),
            counts.letters,
        )

    return "query" if likeness(queries) > likeness(targets) else "target"


def _is_beyond_doubt_dna(sample: list[Record]) -> bool:
    """Silk and linkers are long runs of A and G."""
    counts = _count(sample)
    return _stated(sample) == "dna" or (counts.is_surely_dna and counts.kinds_of_base == 4)


def _is_beyond_doubt_protein(sample: list[Record]) -> bool:
    """In a primer, I is inosine."""
    counts = _count(sample)
    has_residues = counts.protein_only > sum(record.letters.count("I") for record in sample)
    has_few_bases = counts.bases <= _MOST_BASES_IN_PROTEIN * counts.letters
    return _stated(sample) == "protein" or (has_residues and has_few_bases)


def _stated(sample: list[Record]) -> str | None:
    """Return the alphabet that the files state for all of these records, if they do."""
    stated = {record.stated_alphabet for record in sample}
    return stated.pop() if len(stated) == 1 else None


def _alphabet_of(role: str, sample: list[Record]) -> str | None:
    """Return what one input is by itself, or None if that cannot be told."""
    counts = _count(sample)
    stated = _stated(sample)
    if stated == "protein" or (counts.protein_only and not counts.is_mostly_bases):
        for record in sample:
            own = _count([record])
            # Among plain proteins, a primer stands out too.
            is_primer = counts.protein_only and own.is_likely_dna and own.is_varied
            if is_primer or (own.is_surely_dna and own.kinds_of_base == 4):
                raise UnclearAlphabetError(
                    f"The {role} seems to be protein, but its record {record.name!r} looks like "
                    "DNA."
                )
        return "protein"
    if stated == "dna" or counts.is_likely_dna:
        return "dna"
    # B is a common ambiguity code, and almost never in a protein.
    has_b = any("B" in record.letters for record in sample)
    is_mostly_codes = counts.ambiguity_codes > counts.bases and not has_b
    return "protein" if is_mostly_codes and counts.letters >= _FEWEST_TELLING_LETTERS else None


def _could_be_short_dna(sample: list[Record]) -> bool:
    counts = _count(sample)
    return (
        all(record.stated_alphabet != "protein" for record in sample)
        and counts.letters >= _FEWEST_TELLING_LETTERS
        and counts.is_mostly_bases
        and not counts.protein_only
    )


def _sample(records: Sequence[Record]) -> list[Record]:
    return [
        replace(each, letters=each.letters[:: len(each.letters) // _SAMPLED_LETTERS + 1])
        for each in records[:: len(records) // _SAMPLED_RECORDS + 1]
    ]


def _count(records: Sequence[Record]) -> _LetterCounts:
    letters = "".join(record.letters for record in records)
    bases, codes, others = (
        sum(map(letters.count, kind)) for kind in ("ACGTU", "RYKMSWBDHV", "EFIJLOPQZ*")
    )
    return _LetterCounts(bases, codes, others, len(set("ACGT") & set(letters.replace("U", "T"))))
