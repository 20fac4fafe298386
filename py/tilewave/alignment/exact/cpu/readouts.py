"""What is read off rows as they are filled in: best cells, checkpoints, peaks and the plot.

Each takes the rows as they come, transposed or not, and answers with the query along the rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tilewave.alignment.exact.cpu.rows import Cells, RowRecurrence
from tilewave.alignment.exact.loaded import Peaks, Plotting
from tilewave.alignment.exact.traceback.checkpoints import Checkpoints
from tilewave.alignment.exact.windows import ALIGN, END, Ends, Windows, best_ends


class SavedBorders:
    """Each row that is a checkpoint, and each row's cell of the checkpoints that it crosses."""

    def __init__(self, checkpoints: Checkpoints, rows: RowRecurrence) -> None:
        grid, self._storage = checkpoints.grid, checkpoints.storage.T
        lines: list[Callable[[Any], Any]] = [grid.north_line, grid.west_line]
        self._along, across = lines[::-1] if rows.is_transposed else lines
        self._spacing = grid.spacing
        self._starts = across(np.arange(grid.spacing, rows.n_columns, grid.spacing))

    def note(self, row: int, rows: RowRecurrence) -> None:
        if (row + 1) % self._spacing == 0 and row + 1 < rows.n_rows:
            (h,), (gap,), start = *rows.south, self._along(row + 1)
            # A west border's H is one behind its cell.
            h = np.append(rows.west_h[0, row + 1], h[:-1]) if rows.is_transposed else h
            self._storage[:, start : start + rows.n_columns] = h, gap
        if len(places := self._starts + row):
            h = rows.h if rows.is_transposed else rows.above
            self._storage[0, places] = h[0, self._spacing - 1 : -1 : self._spacing]
            self._storage[1, places] = rows.e[0, self._spacing : -1 : self._spacing]


class RowBests:
    """Each row's best cell among those where an alignment may end."""

    def __init__(self, mode: str, rows: RowRecurrence) -> None:
        windows, self._is_transposed = rows.windows, rows.is_transposed
        self._mode, self._each = mode, np.arange(len(windows))
        self._n_rows, self._n_columns = windows["n_rows"], windows["n_columns"]
        self._margin_rows = windows["margin_rows"]
        self._scores, self._columns = np.zeros((2, rows.n_rows, len(windows)), np.int32)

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
        down, across = ("column", "row") if self._is_transposed else ("row", "column")
        ends["score"], ends[down], ends[across] = self._scores, row, self._columns + 1
        ends[~may_end] = 0
        return best_ends(ends.T)


class SquarePeaks:
    """The highest H in each square of each window."""

    def __init__(self, peaks: Peaks, given: Windows, rows: RowRecurrence) -> None:
        self._peaks, self._given, self._n_rows = peaks, given, rows.n_rows
        windows, self._heights = rows.windows, rows.windows["n_rows"]
        self._row_step, column_step = _steps(peaks, rows)
        columns = np.arange(windows["n_columns"].max())
        self._is_inside = columns < windows["n_columns"][:, None]
        self._may_end = (
            self._is_inside & (columns >= windows["margin_columns"][:, None])
        ) * np.int32(1)
        self._highest = np.zeros(self._is_inside.shape, np.int32)
        self._starts = columns[::column_step]
        self._grids = np.zeros((len(given), *np.max(peaks.shapes(given), axis=1)), np.int32)
        self._bands = self._grids.swapaxes(1, 2) if rows.is_transposed else self._grids

    def note(self, row: int, h: Cells) -> Cells:
        """Return the row, with zeros where no alignment may end."""
        np.maximum(self._highest, h, out=self._highest)
        if (row + 1) % ALIGN == 0:
            latest = np.maximum.reduceat(self._highest * self._is_inside, self._starts, axis=1)
            squares = self._bands[:, row // self._row_step]
            np.maximum(squares, latest * (row < self._heights)[:, None], out=squares)
            self._highest[:] = 0
        if row + 1 == self._n_rows:
            shapes = zip(self._grids, *self._peaks.shapes(self._given), strict=True)
            own = [grid[:height, :width].ravel() for grid, height, width in shapes]
            self._peaks.keep(self._given, np.concatenate(own))
        ending: Cells = h * self._may_end
        return ending


class GainPlot:
    """Each point's highest H, less the highest that entered it."""

    def __init__(self, plotting: Plotting, window: Windows, rows: RowRecurrence) -> None:
        self._plotting = plotting
        self._row_step, column_step = _steps(plotting, rows)
        self._gains = np.full(plotting.shape(window), -1, np.int32)
        self._bands = self._gains.T if rows.is_transposed else self._gains
        self._starts = np.arange(0, rows.n_columns, column_step)

    def note(self, row: int, rows: RowRecurrence) -> None:
        band, place = divmod(row, self._row_step)
        if place == 0:
            self._peaks = rows.h[0].copy()
            self._entering = np.maximum.reduceat(rows.above[0], self._starts)
        np.maximum(self._peaks, rows.h[0], out=self._peaks)
        west = rows.above[0, self._starts - 1]
        west[0] = rows.west_h[0, row]
        np.maximum(self._entering, west, out=self._entering)
        if place + 1 == self._row_step or row + 1 == rows.n_rows:
            peaks = np.maximum.reduceat(self._peaks, self._starts)
            self._bands[band] = np.maximum(peaks - self._entering, 0)
            self._plotting.show(self._gains)


def _steps(grid: Peaks | Plotting, rows: RowRecurrence) -> tuple[int, int]:
    if rows.is_transposed:
        return grid.column_step, grid.row_step
    return grid.row_step, grid.column_step
