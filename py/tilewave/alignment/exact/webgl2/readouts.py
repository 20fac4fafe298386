"""What is read out of a wave as it passes: best cells, checkpoints, peaks and the plot.

Each draw overwrites the borders of the one before last, so pick.glsl copies the wanted ones aside.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.loaded import Peaks, Plotting
from tilewave.alignment.exact.traceback.checkpoints import Checkpoints
from tilewave.alignment.exact.webgl2.blocks import N_TARGETS, BlockShape
from tilewave.alignment.exact.windows import END, Windows

Indices = NDArray[Any]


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


class SquaresReadout(Readout):
    """A square's last block has its highest H, and the highest that entered it.

    `add_pass` makes the wave keep those. The squares are numbered row by row, window by window.
    """

    def __init__(
        self,
        block: BlockShape,
        add_pass: Callable[[int, int], int],
        grid: Peaks | Plotting,
        windows: Windows,
    ) -> None:
        self.sources = (add_pass(grid.row_step, grid.column_step),)
        n_strips, n_blocks = block.counts(windows["n_rows"], windows["n_columns"])
        height, width = block.counts(grid.row_step, grid.column_step)
        across = -(-n_blocks // width)
        counts = -(-n_strips // height) * across
        owners = np.arange(len(windows)).repeat(counts)
        places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        rows, columns = np.divmod(places, across[owners])
        strips = np.minimum((rows + 1) * height, n_strips[owners]) - 1
        diagonals = strips + np.minimum((columns + 1) * width, n_blocks[owners]) - 1
        self._order = np.argsort(diagonals, kind="stable")
        self._diagonals = diagonals[self._order]
        self._strips = (strips + (n_strips.cumsum() - n_strips)[owners])[self._order]
        self.breadth = int(np.bincount(diagonals).max())
        self.peaks = np.zeros(len(owners), np.int32)

    def wanted(self, leg: range) -> tuple[Indices, Indices]:
        self._due = slice(*self._diagonals.searchsorted([leg.start, leg.stop]))
        return self._diagonals[self._due], self._strips[self._due]

    def take(self, diagonals: Indices, strips: Indices, texels: NDArray[np.int32]) -> None:
        self.peaks[self._order[self._due]] = texels[0, :, 0]


class PlotReadout(SquaresReadout):
    def __init__(
        self,
        block: BlockShape,
        add_pass: Callable[[int, int], int],
        plotting: Plotting,
        window: Windows,
    ) -> None:
        super().__init__(block, add_pass, plotting, window)
        self._show, self._gains = plotting.show, np.full(plotting.shape(window), -1, np.int32)

    def take(self, diagonals: Indices, strips: Indices, texels: NDArray[np.int32]) -> None:
        self._gains.flat[self._order[self._due]] = np.maximum(texels[0, :, 0] - texels[0, :, 1], 0)
        self._show(self._gains)


def _within(values: Indices, span: range) -> NDArray[np.bool_]:
    return (values >= span.start) & (values < span.stop)
