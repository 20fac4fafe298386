"""The Align tab's form: the files that it has opened, and what its fields come to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from tilewave.alignment.input.alphabets import UnclearAlphabetError, recognise
from tilewave.alignment.input.encoding import require_sequence_letters
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.scoring.matrices import matrix_names
from tilewave.alignment.scoring.scores import DEFAULT_MATCH, Scoring, choose_scoring
from tilewave.app.align.description import ALPHABET_TITLES
from tilewave.app.align.how_many import usual_alignments
from tilewave.app.align.views import describe_records
from tilewave.app.wording import labelled_choices
from tilewave.core.errors import InputError
from tilewave.core.genetic_codes import GENETIC_CODES
from tilewave.core.records import Records
from tilewave.core.sequences import Record
from tilewave.formats.sequences.records import parse_sequences, read_files
from tilewave.formats.sequences.score_matrix import read_score_matrix
from tilewave.host.files import UserFile, naming_file

SIDES = ("query", "target")
# Choices of the "Matrix" select, beside the built-in names.
MATRIX_FILE, NO_MATRIX = "file", "none"
_SCORES = ("match", "mismatch", "gap_open", "gap_extend", "skip", "terminus")
_BY_MATRIX = ("protein", "translated")
_MOST_TARGETS_LOOKED_AT = 50
_CODE_CHOICES = labelled_choices(
    {"": "As in the file, or standard"}
    | {str(number): f"{number}. {code.name}" for number, code in GENETIC_CODES.items()}
)


@dataclass
class OpenedSequences:
    """Records, their files, and whether those were read as plain text. The example has no file."""

    records: Sequence[Record]
    files: Sequence[UserFile] = ()
    as_text: bool = False


@dataclass(frozen=True)
class AlignForm:
    """The fields, None where empty or automatic. `pasted` is None for a side that uses its file."""

    pasted: dict[str, str | None]
    alphabet: str | None
    matrix: str | None
    match: float | None = None
    mismatch: float | None = None
    gap_open: float | None = None
    gap_extend: float | None = None
    scheme: str = "exact"
    skip: float | None = None
    terminus: float | None = None


class AlignSetup:
    def __init__(self) -> None:
        self.opened: dict[str, OpenedSequences] = {}
        self.described: list[Sequence[Record]] = []
        self._matrix: UserFile | None = None

    def open(self, side: str, files: Sequence[UserFile], alphabet: str | None) -> None:
        records = Records.of(read_files(files, alphabet))
        by_file = (Records(list(own)) for _, own in groupby(records, attrgetter("source")))
        for found in by_file if len(files) > 1 else [records]:
            # One failed trace among several is named in the result.
            if alphabet != "text" and not found.traces:
                require_sequence_letters(found)
        self.opened[side] = OpenedSequences(records, tuple(files), alphabet == "text")

    def open_matrix(self, file: UserFile) -> None:
        read_score_matrix(file)
        self._matrix = file

    def records(self, side: str, form: AlignForm) -> Sequence[Record]:
        """Return one side's records, or none if it is still empty."""
        if (text := form.pasted[side]) is not None:
            source = f"Pasted {side}"
            with naming_file(source):
                found = parse_sequences(text, side, form.alphabet) if text.strip() else []
            return [replace(record, source=source) for record in found]
        if side not in self.opened:
            return []
        opened = self.opened[side]
        if opened.files and opened.as_text != (form.alphabet == "text"):
            self.open(side, opened.files, form.alphabet)
        return self.opened[side].records

    def options(
        self, form: AlignForm, queries: Sequence[Record], targets: Sequence[Record]
    ) -> AlignOptions:
        """Return the scoring that the form shows: hidden fields do not count."""
        if form.scheme == "classic":
            return AlignOptions(
                alphabet=form.alphabet,
                match=form.match,
                mismatch=form.mismatch,
                scheme=form.scheme,
                skip=form.skip,
                terminus=form.terminus,
            )
        shared = AlignOptions(
            alphabet=form.alphabet, gap_open=form.gap_open, gap_extend=form.gap_extend
        )
        if form.matrix not in (None, NO_MATRIX):
            return replace(
                shared, matrix=self._matrix if form.matrix == MATRIX_FILE else form.matrix
            )
        if form.matrix is None and (form.alphabet or recognise(queries, targets)) in _BY_MATRIX:
            return shared
        match = DEFAULT_MATCH if form.match is None else form.match
        return replace(shared, match=match, mismatch=form.mismatch)

    def describe(self, form: AlignForm) -> dict[str, Any]:
        """Say what was read and how it would be scored, or what stands in the way."""
        sides: dict[str, Any] = {}
        records: list[Sequence[Record]] = []
        for side in SIDES:
            try:
                records.append(self.records(side, form))
                sides[side] = describe_records(records[-1]) if records[-1] else {}
            except InputError as error:
                records.append([])
                sides[side] = {"problem": str(error)}
        self.described = records
        return {**sides, "scoring": self._describe_scoring(form, *records)}

    def _describe_scoring(
        self, form: AlignForm, queries: Sequence[Record], targets: Sequence[Record]
    ) -> dict[str, Any]:
        matrices = {"": "Automatic", NO_MATRIX: "None: match and mismatch"}
        if self._matrix:
            matrices[MATRIX_FILE] = self._matrix.name
        found: dict[str, Any] = {
            "alphabets": labelled_choices({"": "Automatic", **ALPHABET_TITLES}),
            "matrices": labelled_choices(matrices | {name: name for name in matrix_names()}),
        }
        try:
            blank = AlignForm(form.pasted, form.alphabet, form.matrix, scheme=form.scheme)
            usual = choose_scoring(queries, targets, self.options(blank, queries, targets))
            found["defaults"] = {key: getattr(usual, key) for key in _SCORES}
            used = choose_scoring(queries, targets, self.options(form, queries, targets))
        except UnclearAlphabetError as error:
            return {**found, "question": error.doubt if queries and targets else ""}
        except InputError as error:
            return {**found, "problem": str(error)}
        if used.classic:
            in_use = f"{used.label}, skip {used.skip:g}, terminus {used.terminus:g}"
        elif queries or targets or form.alphabet or form.matrix:
            gaps = f"gaps {used.gap_open:g}/{used.gap_extend:g}"
            kind = f"{used.translated.capitalize()} translated" if used.translated else None
            in_use = f"{kind or ALPHABET_TITLES[used.alphabet]}, {used.label}, {gaps}"
        else:
            in_use = "follows the sequences"
        alignments = usual_alignments(queries, targets, used.alphabet == "dna")
        codes = _CODE_CHOICES if translates(queries, targets, used) else []
        return {**found, "in_use": in_use, "alignments": alignments, "genetic_codes": codes}


def translates(queries: Sequence[Record], targets: Sequence[Record], scoring: Scoring) -> bool:
    """Whether the choice of a genetic code bears on a run."""
    features = (each for target in targets[:_MOST_TARGETS_LOOKED_AT] for each in target.features)
    lacks_code = (each.is_coding and each.genetic_code is None for each in features)
    return scoring.translated is not None or (scoring.alphabet == "dna" and any(lacks_code))
