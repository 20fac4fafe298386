"""The block of cells that a fragment does, and the fields in which it hands on its borders."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.webgl2.texture_lists import TEXEL_BYTES
from tilewave.alignment.exact.windows import CELL

# What a fragment writes: see block.glsl.
N_TARGETS = 4
# What the last anti-diagonal wrote, what this one writes, and the strip's window.
STRIP_BYTES = 2 * N_TARGETS * TEXEL_BYTES + 4


@dataclass(frozen=True)
class BlockShape:
    """The narrower its fields, the larger a block: 16 x 8 cells, 8 x 4 or 4 x 2."""

    field: np.dtype[Any]

    @classmethod
    def largest(cls, costs: Costs, longest_walled: int = 0, cut_score: int = 0) -> "BlockShape":
        """Return the largest block whose fields hold every score and every difference.

        A cell is at least its neighbour less a gap's opening. It is at most an opening and a pair
        more, since the neighbour can end the same path with a gap in place of the last pair. The
        gap that leaves a cell is within an opening of it. Only at a wall does H fall further, to
        zero, from at most `longest_walled` pairs. A cut side differs from an uncut one by
        `cut_score`. Fields of 32 bits may wrap, and still add up.
        """
        gain = max(costs.highest, 0) * max(longest_walled, 1)
        reach = max(gain + costs.gap_open + cut_score, -costs.lowest)
        fitting = (field for field in (np.int8, np.int16) if reach <= np.iinfo(field).max)
        return cls(np.dtype(next(fitting, np.int32)))

    @property
    def height(self) -> int:
        return TEXEL_BYTES // self.field.itemsize

    @property
    def width(self) -> int:
        return self.height // 2

    @property
    def direction_texels(self) -> int:
        return ceil(self.height * self.width * CELL["CELL_BITS"] / 8 / TEXEL_BYTES)

    @property
    def constants(self) -> dict[str, int]:
        sides = {"HEIGHT": self.height, "WIDTH": self.width}
        return sides | {"DIRECTION_TEXELS": self.direction_texels}

    def counts(self, n_rows: Any, n_columns: Any) -> tuple[Any, Any]:
        """Return the strips, and the blocks in each, that cover so many cells."""
        return -(-n_rows // self.height), -(-n_columns // self.width)

    def east(self, texels: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return blocks x rows x (H, E) from targets x blocks x channels."""
        steps, gaps = texels[:2].view(self.field)
        level = _levels(steps, texels)
        return np.stack([level + steps, level + gaps], axis=-1)

    def south(self, texels: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return blocks x columns x (H, F) likewise."""
        steps, gaps = np.hsplit(texels[2].view(self.field), 2)
        level = _levels(steps, texels)
        return np.stack([level, level + gaps], axis=-1)


def _levels(steps: NDArray[Any], texels: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return H along a border: its last cell's, plus the steps that follow each cell."""
    sums = steps.cumsum(axis=1, dtype=np.int32)
    levels: NDArray[np.int32] = texels[3, :, :1] + sums[:, -1:] - sums
    return levels
