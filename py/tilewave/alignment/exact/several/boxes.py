"""A matrix as a grid of squares, and the boxes around the squares that may hold an alignment."""

from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# One square is the margin in which a score that is fed in at a cut must die away.
_LEAST_SIDE = 128
# A GPU gains nothing from larger squares, but the peaks of a long pair must fit in memory.
_AMPLE_SIDE, _MOST_SQUARES_PER_SIDE = 2048, 4096


class Box(NamedTuple):
    """A rectangle of squares. `bottom` and `right` are just beyond it."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def area(self) -> int:
        return (self.bottom - self.top) * (self.right - self.left)

    def with_margin(self, margin: int) -> "Box":
        """Return it grown upwards and to the left, where paths come from."""
        return Box(max(self.top - margin, 0), max(self.left - margin, 0), self.bottom, self.right)

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Return its place in an array that covers `outer`."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)


def choose_square(lengths: NDArray[np.int64]) -> int:
    """Return the side of a square along these sequences: about the root of their total length."""
    root = 1 << isqrt(int(lengths.sum())).bit_length() >> 1
    least = 1 << (int(lengths.max()) // _MOST_SQUARES_PER_SIDE).bit_length()
    return max(min(root, _AMPLE_SIDE), least, _LEAST_SIDE)


def boxes_around(is_high: NDArray[Any], box: Box) -> list[Box]:
    """Return the smallest boxes that hold all of a box's high squares and do not touch."""
    if not is_high.any():
        return []
    if is_high.all():
        return [box]
    rimmed = np.zeros((len(is_high), is_high.shape[1] + 2), np.bool_)
    rimmed[:, 1:-1] = is_high
    rows, edges = np.divmod(np.flatnonzero(rimmed[:, 1:] != rimmed[:, :-1]), rimmed.shape[1] - 1)
    tops, edges = rows[::2] + box.top, edges + box.left
    boxes = list(map(Box, *(side.tolist() for side in (tops, edges[::2], tops + 1, edges[1::2]))))
    while len(fewer := _merged(boxes)) < len(boxes):
        boxes = fewer
    return fewer


def _merged(boxes: list[Box]) -> list[Box]:
    """Sweep downwards, joining boxes that touch. A joined one may touch one that was passed."""
    passed: list[Box] = []
    reached: list[Box] = []
    for box in sorted(boxes):
        row, apart = box.top, []
        for other in reached:
            if other.bottom < row:
                passed.append(other)
            elif other.left <= box.right and box.left <= other.right:
                box = Box(*map(min, box[:2], other[:2]), *map(max, box[2:], other[2:]))
            else:
                apart.append(other)
        reached = [*apart, box]
    return passed + reached
