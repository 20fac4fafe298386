"""Which letters DNA and protein have, and how to tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tilewave.core.errors import InputError
from tilewave.core.sequences import Record

_SAMPLED_RECORDS = 200
_SAMPLED_LETTERS = 5_000
# No protein of this length is nine tenths A, C, G, T and N, short of a designed one.
_SURE_LENGTH = 30
_SURE_SHARE = 0.9
_LIKELY_SHARE = 0.6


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


class _Sample(NamedTuple):
    letters: int
    bases: int
    protein_only: int

    @property
    def is_surely_dna(self) -> bool:
        return self.letters >= _SURE_LENGTH and self.bases >= _SURE_SHARE * self.letters

    @property
    def is_surely_protein(self) -> bool:
        return self.protein_only > 0 and self.bases < _LIKELY_SHARE * self.letters


def recognise(queries: Sequence[Record], targets: Sequence[Record]) -> str:
    """Return "dna" or "protein", judging by a sample of both inputs."""
    query, target = _sample(queries), _sample(targets)
    for dna, other, roles in (
        (query, target, "query target"),
        (target, query, "target query"),
    ):
        if dna.is_surely_dna and other.is_surely_protein:
            dna_role, other_role = roles.split()
            raise InputError(
                f"The {dna_role} looks like DNA and the {other_role} like protein. Translate the "
                "DNA first, or set the alphabet if they are of one kind."
            )
    letters, bases, protein_only = map(sum, zip(query, target, strict=True))
    enough = _SURE_SHARE if protein_only else _LIKELY_SHARE
    is_dna = query.is_surely_dna or target.is_surely_dna or bases >= enough * letters
    return "dna" if is_dna else "protein"


def is_surely_dna(records: Sequence[Record]) -> bool:
    """Whether the records are too long and too plain to be protein."""
    return _sample(records).is_surely_dna


def _sample(records: Sequence[Record]) -> _Sample:
    spread = records[:: len(records) // _SAMPLED_RECORDS + 1]
    letters = "".join(each.letters[:: len(each.letters) // _SAMPLED_LETTERS + 1] for each in spread)
    bases = sum(map(letters.count, "ACGTUN"))
    protein_only = sum(map(letters.count, "EFIJLOPQXZ"))
    return _Sample(
        bases + protein_only + sum(map(letters.count, "RYKMSWBDHV")), bases, protein_only
    )
