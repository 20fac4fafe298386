"""What the classic recurrence is asked, and what it answers.

Grids have a row for each token of the first sequence (the query) and a column for each of the
second (the target). Tokens are int32; a negative one equals nothing, not even itself.
"""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION
from tilewave.core.errors import InputError
from tilewave.gpu.shader import load_shader

Tokens = NDArray[np.int32]
# Any array whose last axis is the four channels.
Cells = NDArray[np.int32]

# The channels of a cell: red, green, blue and alpha.
MATCH, TERMINUS, DIRECTION, SCORE = range(4)
# A link of the chain texture has its peak's place in red and green, and its peak's score in alpha.
PEAK_ROW, PEAK_COLUMN = range(2)

_CODES = load_shader("alignment/classic/cell").constants
NULL = _CODES["NO_PARENT"]
NORTH, WEST, NORTH_WEST = _CODES["NORTH"], _CODES["WEST"], _CODES["NORTH_WEST"]
# The rows and columns between a cell and its parent.
STEPS = {NORTH: (1, 0), WEST: (0, 1), NORTH_WEST: (1, 1)}

UNMATCHED = -1
MAX_SETTING = 20_000


@dataclass(frozen=True)
class ClassicSettings:
    """Whole-number scores, and `tile`, a tile's side in cells, which never changes a result.

    `skip` is charged for a move north or west. A chain ends once it is `terminus` points below its
    peak.
    """

    match: int = 2
    mismatch: int = -1
    skip: int = 1
    terminus: int = 5
    tile: int | None = None

    def __post_init__(self) -> None:
        for name, least, most in (
            ("match", 1, MAX_SETTING),
            ("mismatch", -MAX_SETTING, 0),
            ("skip", 0, MAX_SETTING),
            ("terminus", 1, MAX_SETTING),
        ):
            value = getattr(self, name)
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                raise InputError(
                    f"In the classic scheme, '{name}' must be a whole number from {least:,} to "
                    f"{most:,}, not {value!r}."
                )
        if self.tile is not None and not (isinstance(self.tile, Integral) and self.tile > 0):
            raise InputError(f"'tile' must be a whole number from 1, not {self.tile!r}.")


@dataclass(frozen=True)
class Chain:
    """The cells that lead to one peak. `cells` has a (row, column) for each, ending at the peak.

    A chain that lost its trunk at a fork begins after the fork. Its `score` is what it gained from
    there, and so less than `peak`, the score in its last cell.
    """

    score: int
    peak: int
    cells: NDArray[np.int32]

    @property
    def moves(self) -> NDArray[np.uint8]:
        """The exact engine's move for each cell. The first cell always pairs its two tokens."""
        down, right = np.diff(self.cells, axis=0, prepend=self.cells[:1] - 1).T
        return np.where(down, np.where(right, DIAGONAL, INSERTION), DELETION).astype(np.uint8)
