"""What is read out of a wave as it passes: best cells, checkpoints and the plot.

Each draw overwrites the borders of the one before last, so pick.glsl copies the wanted ones aside.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.loaded import Plotting
from tilewave.alignment.exact.traceback.checkpoints import Checkpoints
from tilewave.alignment.exact.webgl2.blocks import N_TARGETS, BlockShape
from tilewave.alignment.exact.windows import END, Windows

Indices = NDArray[Any]
# The plot's pass writes one more list, after those of the borders.
PEAKS = N_TARGETS


class Readout(ABC):
    """Copies some blocks' texels from the lists numbered `sources`."""

    sources: Sequence[int]
    # The most blocks that it takes from an anti-diagonal, other than one for each window.
    breadth = 0

    @abstractmethod
    def wanted(self, leg: range) -> tuple[Indices, Indices]:
        """Return the anti-diagonals, in order, and the strips of its blocks in this leg."""

    @abstractmethod
    def take(self, diagonals: Indices, strips: Indices, texels: NDArray[np.int32]) -> None:
        """Receive those blocks, as sources x blocks x channels."""


class EndsReadout(Readout):
    """A window's last block has its best cell. The windows come longest wave first."""

    sources = (N_TARGETS - 1,)

    def __init__(self, block: BlockShape, windows: Windows) -> None:
        n_strips, n_blocks = block.counts(windows["n_rows"], windows["n_columns"])
        self._diagonals, self._strips = n_strips + n_blocks - 2, n_strips.cumsum() - 1
        self.ends = np.zeros(len(windows), END)

    def wanted(self, leg: range) -> tuple[Indices, Indices]:
        ending = np.flatnonzero(_within(self._diagonals, leg))[::-1]
        return self._diagonals[ending], self._strips[ending]

    def take(self, diagonals: Indices, strips: Indices, texels: NDArray[np.int32]) -> None:
        self.ends[self._strips.searchsorted(strips)] = texels[0, :, 1:].copy().view(END)[:, 0]


class CheckpointsReadout(Readout):
    """Keeps whole blocks' borders: differences are only small if the padding is true as well."""

    sources = range(N_TARGETS)

    def __init__(self, block: BlockShape, checkpoints: Checkpoints) -> None:
        self._block, self._grid, self._storage = block, checkpoints.grid, checkpoints.storage
        grid = checkpoints.grid
        self._rows = np.arange(grid.spacing, grid.n_rows, grid.spacing)
        self._columns = np.arange(grid.spacing, grid.n_columns, grid.spacing)
        self.breadth = len(self._rows) + len(self._columns)

    def wanted(self, leg: range) -> tuple[Indices, Indices]:
        block, diagonals = self._block, np.arange(leg.start, leg.stop)[:, None]
        n_strips, n_blocks = block.counts(self._grid.n_rows, self._grid.n_columns)
        above = np.tile(self._rows // block.height - 1, (len(leg), 1))
        strips = np.hstack([above, diagonals - (self._columns // block.width - 1)])
        exists = _within(strips, range(n_strips)) & _within(diagonals - strips, range(n_blocks))
        return leg.start + exists.nonzero()[0], strips[exists]

    def take(self, diagonals: Indices, strips: Indices, texels: NDArray[np.int32]) -> None:
        block, grid = self._block, self._grid
        top, left = strips * block.height, (diagonals - strips) * block.width
        for lines, edge, line_start, along, decode in (
            (self._rows, top + block.height, grid.north_line, left, block.south),
            (self._columns, left + block.width, grid.west_line, top, block.east),
        ):
            is_kept = np.isin(edge, lines)
            cells = decode(np.ascontiguousarray(texels[:, is_kept]))
            starts = line_start(edge[is_kept]) + along[is_kept]
            self._storage[starts[:, None] + np.arange(cells.shape[1])] = cells


class PlotReadout(Readout):
    """A point's last block has its highest H, and the highest that entered it."""

    sources = (PEAKS,)

    def __init__(self, block: BlockShape, plotting: Plotting, window: Windows) -> None:
        self._plotting = plotting
        self._gains = np.full(plotting.shape(window), -1, np.int32)
        self._steps = block.counts(plotting.row_step, plotting.column_step)
        counts = block.counts(window["n_rows"][0], window["n_columns"][0])
        strips, blocks = np.minimum(
            (np.indices(self._gains.shape).reshape(2, -1).T + 1) * self._steps, counts
        ).T
        order = np.argsort(strips + blocks)
        self._diagonals, self._strips = (strips + blocks - 2)[order], strips[order] - 1
        self.breadth = int(np.bincount(self._diagonals).max())

    def wanted(self, leg: range) -> tuple[Indices, Indices]:
        ending = _within(self._diagonals, leg)
        return self._diagonals[ending], self._strips[ending]

    def take(self, diagonals: Indices, strips: Indices, texels: NDArray[np.int32]) -> None:
        points = strips // self._steps[0], (diagonals - strips) // self._steps[1]
        self._gains[points] = np.maximum(texels[0, :, 0] - texels[0, :, 1], 0)
        self._plotting.show(self._gains)


def _within(values: Indices, span: range) -> NDArray[np.bool_]:
    return (values >= span.start) & (values < span.stop)
