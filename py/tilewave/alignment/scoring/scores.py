"""From the user's scores, or the alphabet's defaults, to the engine's whole-number costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.classic.records import ClassicSettings
from tilewave.alignment.exact.records import Costs
from tilewave.alignment.input.alphabets import DNA, LETTERED, dna_side, recognise
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.scoring.matrices import built_in_matrix
from tilewave.core.errors import InputError
from tilewave.core.sequences import Record, reverse_complement
from tilewave.formats.sequences.score_matrix import ScoreMatrix, read_score_matrix

DEFAULT_MATCH, DEFAULT_MISMATCH = 2, -3
DEFAULT_PROTEIN_MATRIX = "BLOSUM62"
DEFAULT_GAPS = {"dna": (7, 2), "protein": (12, 1), "text": (7, 2)}
MAX_POINTS = 10_000
CLASSIC_LABEL = "classic scheme (not Smith-Waterman)"

# As in BLAST, selenocysteine scores as cysteine. Other missing letters score as unknown.
_STAND_INS = {"U": "C"}


@dataclass(frozen=True, kw_only=True)
class ScoringInfo:
    """How a run scores, in the user's terms: by a `matrix`, or by a `match` and a `mismatch`.

    The exact scheme has gap costs, and the classic one a `skip` and a `terminus`.
    """

    matrix: str | None
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None
    skip: float | None = None
    terminus: float | None = None

    @property
    def scheme(self) -> str:
        return "exact" if self.skip is None else "classic"

    @property
    def _label(self) -> str:
        return self.matrix or f"{self.match:+g}/{self.mismatch:g}"

    def __str__(self) -> str:
        if self.scheme == "classic":
            return f"{CLASSIC_LABEL}, {self._label}, skip {self.skip:g}, terminus {self.terminus:g}"
        return f"{self._label}, gap open {self.gap_open:g}, extend {self.gap_extend:g}"


@dataclass(frozen=True, kw_only=True)
class Scoring(ScoringInfo):
    """The same with what the engines need, which is no part of a result's public face.

    `costs` and `classic` are the scores times `scale`, and `letters` are those that have scores.
    `translated` is the side, "query" or "target", whose DNA is scored as protein.
    """

    alphabet: str
    translated: str | None
    is_built_in: bool
    letters: str
    scale: int
    costs: Costs = field(compare=False)
    classic: ClassicSettings | None = field(default=None, compare=False)

    @property
    def info(self) -> ScoringInfo:
        return ScoringInfo(**{each.name: getattr(self, each.name) for each in fields(ScoringInfo)})

    @property
    def label(self) -> str:
        """The matrix's name, or such as "+2/-3"."""
        return self._label

    @property
    def similar_pairs(self) -> frozenset[str]:
        """Each query letter and target letter that score above 0 together, such as "IL"."""
        if self.costs.table is None:
            return frozenset()
        letters = LETTERED[self.alphabet].letters
        positive = np.argwhere(self.costs.table[1:, 1:] > 0)
        return frozenset(letters[query] + letters[target] for query, target in positive)


def choose_scoring(
    queries: Sequence[Record], targets: Sequence[Record], options: AlignOptions
) -> Scoring:
    """Return the scoring that the options ask for, with the sequences' defaults for the rest."""
    matrix = _load(options)
    alphabet = options.alphabet or recognise(
        queries, targets, _alphabet_of(matrix) if matrix else None
    )
    translated = dna_side(queries, targets) if alphabet == "translated" else None
    alphabet = "protein" if translated else alphabet
    is_classic = options.scheme == "classic"
    gaps = _skip_and_terminus(options) if is_classic else _gaps(options, alphabet)
    has_own_scores = matrix or options.match is not None or options.mismatch is not None
    if alphabet == "protein" and not is_classic and not has_own_scores:
        matrix = built_in_matrix(DEFAULT_PROTEIN_MATRIX)
    match = mismatch = None
    if matrix:
        letters, table = _matrix_table(matrix, alphabet)
    else:
        match, mismatch = _match_and_mismatch(options)
        letters, table = _identity_table(alphabet, match, mismatch)
    points = np.array([match or 0, mismatch or 0, *gaps], np.float64)
    scale = 2 if (points % 1).any() or (table % 1).any() else 1
    same, different, first_gap, second_gap = (points * scale).astype(int).tolist()
    # Row and column 0 are for the code that is no letter.
    by_code = np.pad(table * scale, (1, 0)).astype(np.int32) if table.size else None
    classic = None
    if is_classic:
        classic = ClassicSettings(same, different, first_gap, second_gap, options.tile)
    gap_open, gap_extend, skip, terminus = (None, None, *gaps) if classic else (*gaps, None, None)
    return Scoring(
        alphabet=alphabet,
        translated=translated,
        matrix=matrix.name if matrix else None,
        match=match,
        mismatch=mismatch,
        gap_open=gap_open,
        gap_extend=gap_extend,
        skip=skip,
        terminus=terminus,
        is_built_in=options.matrix is None or isinstance(options.matrix, str),
        letters=letters,
        scale=scale,
        costs=Costs(first_gap, first_gap if classic else second_gap, by_code, same, different),
        classic=classic,
    )


def _load(options: AlignOptions) -> ScoreMatrix | None:
    if options.matrix is None:
        return None
    if isinstance(options.matrix, str):
        return built_in_matrix(options.matrix)
    matrix = read_score_matrix(options.matrix)
    for score in np.unique(matrix.scores).tolist():
        _points(f"{options.matrix.name}: Each score", score)
    return matrix


def _alphabet_of(matrix: ScoreMatrix) -> str:
    return "dna" if set("ACG") <= set(matrix.letters) <= set(DNA.letters + "UX*-") else "protein"


def _points(what: str, value: object, default: float = 0) -> float:
    if value is None:
        return default
    if not (
        isinstance(value, Real) and abs(float(value)) <= MAX_POINTS and float(value) * 2 % 1 == 0
    ):
        raise InputError(
            f"{what} must be a whole number or a half, of size {MAX_POINTS:,} at most, not "
            f"{value!r}. Multiply or divide all scores by one factor."
        )
    return float(value)


def _gaps(options: AlignOptions, alphabet: str) -> tuple[float, float]:
    default_open, default_extend = DEFAULT_GAPS[alphabet]
    gap_open = _points("The cost of opening a gap", options.gap_open, default_open)
    gap_extend = _points("The cost of extending a gap", options.gap_extend, default_extend)
    if gap_open <= 0 or gap_extend < 0:
        raise InputError(
            f"Gap costs are subtracted, so open ({gap_open:g}) must be above 0 and extend "
            f"({gap_extend:g}) at least 0."
        )
    if gap_open < gap_extend:
        raise InputError(
            f"Gap open ({gap_open:g}) is less than gap extend ({gap_extend:g}). A gap of k letters "
            "costs open + (k - 1) * extend, so raise open or lower extend."
        )
    return gap_open, gap_extend


def _skip_and_terminus(options: AlignOptions) -> tuple[float, float]:
    skip = _points("The cost of a skip", options.skip, ClassicSettings.skip)
    terminus = _points("The terminus", options.terminus, ClassicSettings.terminus)
    if skip < 0 or terminus <= 0:
        raise InputError(
            f"Skip and terminus count points lost, so skip ({skip:g}) must be at least 0 and "
            f"terminus ({terminus:g}) above 0."
        )
    return skip, terminus


def _match_and_mismatch(options: AlignOptions) -> tuple[float, float]:
    default_mismatch = ClassicSettings.mismatch if options.scheme == "classic" else DEFAULT_MISMATCH
    match = _points("The match score", options.match, DEFAULT_MATCH)
    mismatch = _points("The mismatch score", options.mismatch, default_mismatch)
    if match <= 0 or mismatch > 0:
        raise InputError(
            f"Match and mismatch scores are added, so match ({match:g}) must be above 0 and "
            f"mismatch ({mismatch:g}) at most 0."
        )
    return match, mismatch


def _identity_table(
    alphabet: str, match: float, mismatch: float
) -> tuple[str, NDArray[np.float64]]:
    """Return the alphabet's letters and their scores. Text has too many letters for a table."""
    if alphabet not in LETTERED:
        return "", np.zeros((0, 0))
    kind = LETTERED[alphabet]
    matches_itself = np.diag([letter not in kind.ambiguous for letter in kind.letters])
    return kind.letters, np.where(matches_itself, float(match), float(mismatch))


def _matrix_table(matrix: ScoreMatrix, alphabet: str) -> tuple[str, NDArray[np.float64]]:
    """Return the alphabet's letters that the matrix can score, and its scores in their order."""
    if alphabet != _alphabet_of(matrix):
        raise InputError(
            f"{matrix.name} is a {LETTERED[_alphabet_of(matrix)].title} matrix, but the alphabet "
            f"is set to {alphabet!r}. Change one of them."
        )
    own = matrix.letters
    if alphabet == "dna" and "T" not in own:
        own = own.replace("U", "T")
    kind = LETTERED[alphabet]
    places = {}
    for letter in kind.letters:
        may_be_unknown = letter in kind.ambiguous + "UO"
        choices = letter + _STAND_INS.get(letter, "") + kind.unknown * may_be_unknown
        places[letter] = next((own.index(each) for each in choices if each in own), -1)
    scored = [letter for letter, place in places.items() if place >= 0]
    if alphabet == "dna":
        scored = [letter for letter in scored if reverse_complement(letter) in scored]
    order = list(places.values())
    return "".join(scored), matrix.scores[np.ix_(order, order)]
