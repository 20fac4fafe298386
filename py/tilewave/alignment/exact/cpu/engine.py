"""Runs rows for their best cells, checkpoints, plots or directions."""

from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.cpu import diagonals
from tilewave.alignment.exact.cpu.rows import Cells, RowRecurrence
from tilewave.alignment.exact.engine import NO_BLOCKS, Engine, EngineSettings
from tilewave.alignment.exact.loaded import LoadedSequences, Peaks, Plotting, Walks
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION
from tilewave.alignment.exact.traceback.checkpoints import FRESH, Borders, Checkpoints
from tilewave.alignment.exact.windows import (
    ALIGN,
    CELL,
    END,
    Ends,
    Packed,
    Windows,
    areas,
    best_ends,
    size_classes,
)

# A batch's rows stay in the processor's cache.
_BATCH_WIDTH = 1 << 15
_DIAGONAL_BATCH_WIDTH = 1 << 17
_BATCH_SIDE_CELLS = 1 << 21
_CELLS_PER_REPORT = 1 << 22
# What a row costs besides its cells, in cells.
_ROW_OVERHEAD = 2000


class CpuEngine(Engine):
    leaf_cells = 1 << 22
    bytes_per_direction = 1
    max_buffer_bytes = 1 << 30

    def loaded_bytes(self, n_row_tokens: int, n_column_tokens: int) -> int:
        return (n_row_tokens + n_column_tokens) * self.settings.costs.token_type.itemsize

    def load(
        self,
        rows: Packed,
        columns: Packed,
        blocked: NDArray[np.int32] = NO_BLOCKS,
        cut_score: int = 0,
    ) -> nullcontext[LoadedSequences]:
        return nullcontext(_CpuLoadedSequences(self.settings, rows, columns, blocked))


class _CpuLoadedSequences(LoadedSequences):
    def __init__(
        self, settings: EngineSettings, rows: Packed, columns: Packed, blocked: Cells
    ) -> None:
        self._settings = settings
        self._sequences = rows, columns, blocked

    async def score(
        self,
        windows: Windows,
        borders: Borders = FRESH,
        checkpoints: Checkpoints | None = None,
        plotting: Plotting | None = None,
        peaks: Peaks | None = None,
    ) -> Ends:
        ends = np.zeros(len(windows), END)
        is_plain = borders is FRESH and checkpoints is None and plotting is None and peaks is None
        if is_plain and diagonals.suits(self._settings, windows):
            for batch in _batches(windows, _DIAGONAL_BATCH_WIDTH):
                ends[batch] = await diagonals.best_cells(
                    self._settings, *self._sequences[:2], windows[batch]
                )
            return ends
        for batch in _batches(windows):
            rows = RowRecurrence(self._settings, *self._sequences, windows[batch], borders)
            candidates = _RowBests(self._settings.mode, windows[batch], rows.n_rows)
            plot = _GainPlot(plotting, windows) if plotting else None
            squares = _SquarePeaks(peaks, windows[batch]) if peaks else None
            async for row in self._advance(rows, windows[batch]):
                candidates.note(row, squares.note(row, rows.h) if squares else rows.h)
                if checkpoints is not None:
                    _save(checkpoints, row, rows)
                if plot is not None:
                    plot.note(row, rows)
            ends[batch] = candidates.best()
        return ends

    async def walk(self, windows: Windows, arrival: int, borders: Borders = FRESH) -> Walks:
        cursors = np.zeros((3, len(windows)), np.int32)
        moves: dict[int, NDArray[np.uint8]] = {}
        for batch in _batches(windows):
            rows = RowRecurrence(self._settings, *self._sequences, windows[batch], borders)
            directions = np.empty((len(batch), rows.n_rows, rows.n_columns), np.uint8)
            async for row in self._advance(rows, windows[batch]):
                directions[:, row] = rows.directions()
            for member, bits in zip(batch.tolist(), directions, strict=True):
                start = int(windows["n_rows"][member]), int(windows["n_columns"][member]), arrival
                cursors[:, member], moves[member] = walk_back(bits.data, *start)
        return Walks(cursors[0], cursors[1], cursors[2], moves.__getitem__)

    async def _advance(self, rows: RowRecurrence, windows: Windows) -> AsyncIterator[int]:
        cells_per_row = areas(windows).sum() / rows.n_rows
        rows_per_report = int(_CELLS_PER_REPORT // (cells_per_row + _ROW_OVERHEAD)) + 1
        for first in range(0, rows.n_rows, rows_per_report):
            band = range(first, min(first + rows_per_report, rows.n_rows))
            for row in band:
                rows.advance(row)
                yield row
            await self._settings.on_cells(cells_per_row * len(band))


def walk_back(
    directions: Any, row: int, column: int, arrival: int
) -> tuple[tuple[int, int, int], NDArray[np.uint8]]:
    """The twin of walk.wgsl."""
    opens = {DIAGONAL: 0, DELETION: CELL["OPENS_DELETION"], INSERTION: CELL["OPENS_INSERTION"]}
    source = (1 << CELL["MOVE_BITS"]) - 1
    moves = bytearray()
    while row and column:
        cell = directions[row - 1, column - 1]
        if arrival == DIAGONAL or cell & opens[arrival]:
            arrival = cell & source
        if not arrival:
            break
        moves.append(arrival)
        row -= arrival != DELETION
        column -= arrival != INSERTION
    return (row, column, arrival), np.frombuffer(moves, np.uint8)


def _batches(windows: Windows, width: int = _BATCH_WIDTH) -> Iterator[NDArray[np.intp]]:
    for similar in size_classes(windows, 1.3):
        n_rows, n_columns = (int(windows[side][similar].max()) for side in ("n_rows", "n_columns"))
        size = max(min(width // n_columns, _BATCH_SIDE_CELLS // n_rows), 1)
        yield from np.split(similar, range(size, len(similar), size))


def _save(checkpoints: Checkpoints, row: int, rows: RowRecurrence) -> None:
    grid, storage = checkpoints.grid, checkpoints.storage.T
    if (row + 1) % grid.spacing == 0 and row + 1 < grid.n_rows:
        start = grid.north_line(row + 1)
        storage[:, start : start + grid.n_columns] = np.concatenate(rows.south)
    if grid.spacing < grid.n_columns:
        stride = grid.west_line(2 * grid.spacing) - grid.west_start
        west = storage[:, grid.west_start + row :: stride]
        west[0] = rows.above[0, grid.spacing - 1 : -1 : grid.spacing]
        west[1] = rows.e[0, grid.spacing : -1 : grid.spacing]


class _RowBests:
    """Each row's best cell among those where an alignment may end."""

    def __init__(self, mode: str, windows: Windows, n_rows: int) -> None:
        self._mode, self._each = mode, np.arange(len(windows))
        self._n_rows, self._n_columns = windows["n_rows"], windows["n_columns"]
        self._margin_rows = windows["margin_rows"]
        self._scores, self._columns = np.zeros((2, n_rows, len(windows)), np.int32)

    def note(self, row: int, h: Cells) -> None:
        columns = h.argmax(axis=1) if self._mode == "local" else self._n_columns - 1
        if self._mode == "semiglobal":
            for window in np.flatnonzero(self._n_rows == row + 1):
                columns[window] = h[window, : self._n_columns[window]].argmax()
        self._columns[row], self._scores[row] = columns, h[self._each, columns]

    def best(self) -> Ends:
        row = np.arange(1, len(self._scores) + 1)[:, None]
        may_end = row == self._n_rows if self._mode == "global" else row <= self._n_rows
        if self._mode == "local":
            may_end &= (self._scores > 0) & (row > self._margin_rows)
        ends = np.zeros(self._scores.shape, END)
        ends["score"], ends["row"], ends["column"] = self._scores, row, self._columns + 1
        ends[~may_end] = 0
        return best_ends(ends.T)


class _SquarePeaks:
    """The highest H in each square of each window."""

    def __init__(self, peaks: Peaks, windows: Windows) -> None:
        self._peaks, self._windows = peaks, windows
        columns = np.arange(windows["n_columns"].max())
        self._is_inside = columns < windows["n_columns"][:, None]
        self._may_end = (
            self._is_inside & (columns >= windows["margin_columns"][:, None])
        ) * np.int32(1)
        self._highest = np.zeros(self._is_inside.shape, np.int32)
        self._starts, self._n_rows = columns[:: peaks.column_step], windows["n_rows"].max()
        self._grids = np.zeros((len(windows), *np.max(peaks.shapes(windows), axis=1)), np.int32)

    def note(self, row: int, h: Cells) -> Cells:
        """Return the row, with zeros where no alignment may end."""
        np.maximum(self._highest, h, out=self._highest)
        if (row + 1) % ALIGN == 0:
            latest = np.maximum.reduceat(self._highest * self._is_inside, self._starts, axis=1)
            squares = self._grids[:, row // self._peaks.row_step]
            np.maximum(squares, latest * (row < self._windows["n_rows"])[:, None], out=squares)
            self._highest[:] = 0
        if row + 1 == self._n_rows:
            shapes = zip(self._grids, *self._peaks.shapes(self._windows), strict=True)
            own = [grid[:height, :width].ravel() for grid, height, width in shapes]
            self._peaks.keep(self._windows, np.concatenate(own))
        ending: Cells = h * self._may_end
        return ending


class _GainPlot:
    """Each point's highest H, less the highest that entered it."""

    def __init__(self, plotting: Plotting, window: Windows) -> None:
        self._plotting = plotting
        self._gains = np.full(plotting.shape(window), -1, np.int32)
        self._starts = np.arange(self._gains.shape[1]) * plotting.column_step

    def note(self, row: int, rows: RowRecurrence) -> None:
        band, place = divmod(row, self._plotting.row_step)
        if place == 0:
            self._peaks = rows.h[0].copy()
            self._entering = np.maximum.reduceat(rows.above[0], self._starts)
        np.maximum(self._peaks, rows.h[0], out=self._peaks)
        west = rows.above[0, self._starts - 1]
        west[0] = rows.west_h[0, row]
        np.maximum(self._entering, west, out=self._entering)
        if place + 1 == self._plotting.row_step or row + 1 == rows.n_rows:
            peaks = np.maximum.reduceat(self._peaks, self._starts)
            self._gains[band] = np.maximum(peaks - self._entering, 0)
            self._plotting.show(self._gains)
