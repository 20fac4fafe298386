"""What the exact engine is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, require_choice
from tilewave.gpu.shader import load_shader
from tilewave.runtime.batches import split

MODES = ("local", "global", "semiglobal")
# As a number of alignments, this is more than any pair has.
ALL = 1 << 40
MAX_SCORE = (1 << 31) - 2

# The moves of a path. A deletion consumes only the target, and an insertion only the query.
_MOVES = load_shader("alignment/exact/webgpu/window").constants
DIAGONAL, DELETION, INSERTION = _MOVES["DIAGONAL"], _MOVES["DELETION"], _MOVES["INSERTION"]

# Without a table, this token equals nothing, and no alignment crosses it, even with a gap.
WALL = -1

_MOVES_PER_BATCH = 1 << 18


@dataclass(frozen=True)
class Costs:
    """Whole-number scoring. A gap of k tokens costs `gap_open + (k - 1) * gap_extend`.

    With a `table`, tokens are uint8 codes from 1, and a pair scores `table[query, target]`. Code 0
    pads, so row and column 0 are ignored; give common letters the low codes. Without one, tokens
    are int32 from 0, or walls, and a pair scores `match` if they are equal, else `mismatch`.
    """

    gap_open: int
    gap_extend: int
    table: NDArray[np.int32] | None = None
    match: int = 0
    mismatch: int = 0

    @property
    def token_type(self) -> np.dtype[np.uint8 | np.int32]:
        return np.dtype(np.int32 if self.table is None else np.uint8)

    @property
    def highest(self) -> int:
        return (
            max(self.match, self.mismatch) if self.table is None else int(self.table[1:, 1:].max())
        )

    @property
    def lowest(self) -> int:
        return (
            min(self.match, self.mismatch) if self.table is None else int(self.table[1:, 1:].min())
        )

    def pair_scores(self, query: NDArray[Any], target: NDArray[Any]) -> NDArray[Any]:
        if self.table is None:
            return np.where(query == target, self.match, self.mismatch)
        return np.asarray(self.table[query, target])

    def gap_scores(self, moves: NDArray[np.uint8], starts: NDArray[np.intp]) -> NDArray[np.int32]:
        """Return what each move would score as a gap, in paths laid end to end from `starts`."""
        extends = np.append(False, moves[1:] == moves[:-1])
        extends[starts] = False
        return np.where(extends, np.int32(-self.gap_extend), np.int32(-self.gap_open))


@dataclass(frozen=True)
class SearchOptions:
    """`semiglobal` charges nothing for either sequence's overhang at either end.

    `alignments` is how many to find in each pair, `top` how many targets to keep for each query,
    and `tile` a tile's side in cells, which is rounded up to a power of two from 16.

    `square` is the rows and columns of the squares whose peaks are kept for several alignments. It
    follows from the lengths by default.
    """

    mode: str = "local"
    alignments: int = 1
    top: int | None = None
    tile: int | None = None
    square: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, MODES)
        counts = {"alignments": self.alignments, "top": self.top, "tile": self.tile}
        for name, count in counts.items():
            if count is not None and not (isinstance(count, Integral) and count > 0):
                raise InputError(f"'{name}' must be a whole number from 1, not {count!r}.")
        if self.alignments > 1 and self.mode != "local":
            raise InputError(f"A pair has one {self.mode} alignment. For several, use local mode.")

    @property
    def least_score(self) -> int:
        """A global alignment always exists. Any other must beat aligning nothing."""
        return -MAX_SCORE if self.mode == "global" else 1


@dataclass(frozen=True)
class Path:
    """One alignment. Spans count from 0, along the variant of the query that was aligned."""

    score: int
    query_span: range
    target_span: range
    moves: NDArray[np.uint8]

    def moved(self, rows: int, columns: int) -> "Path":
        """Return the same path, so much further along the query and the target."""
        query_span = range(self.query_span.start + rows, self.query_span.stop + rows)
        target_span = range(self.target_span.start + columns, self.target_span.stop + columns)
        return Path(self.score, query_span, target_span, self.moves)


def move_batches(paths: Sequence[Path]) -> list[slice]:
    """Short paths are handled many at a time, since a NumPy call costs more than their moves."""
    counts = np.array([len(path.moves) for path in paths], np.intp)
    batches = split(range(len(paths)), [(counts, _MOVES_PER_BATCH)])
    return [slice(batch.start, batch.stop) for batch in batches]


@dataclass(frozen=True)
class PairPath:
    """A path, with the indices of its query, its variant and its target.

    With `is_crowded`, so many alignments lie around this one that weaker ones were not looked for.
    """

    query: int
    variant: int
    target: int
    path: Path
    is_crowded: bool = False

    def renumbered(self, queries: Any, targets: Any) -> "PairPath":
        """For a search of only these queries and targets, return it as one of the whole search."""
        query, target = int(queries[self.query]), int(targets[self.target])
        return PairPath(query, self.variant, target, self.path, self.is_crowded)


@dataclass(frozen=True)
class TilePlot:
    """How much score each tile of one variant adds to what entered it, as far as the wave has come.

    `gains` has a row per `query_step` tokens of that variant and a column per `target_step` tokens,
    at most 256 of each; a point that covers several tiles shows their largest. It is -1 where the
    wave has not been.
    """

    variant: int
    query_step: int
    target_step: int
    gains: NDArray[np.int32]
