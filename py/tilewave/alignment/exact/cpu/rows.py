"""Gotoh's recurrence for a batch of windows, a whole row at a time: the twin of tile.wgsl.

A row's deletions depend on each other, but a gap opened at column k is worth H(k) - open -
extend * (j - k - 1) at column j. Adding extend * j to both sides makes that a running maximum.

A row costs a dozen NumPy calls however short it is, so tall windows are filled in transposed. The
recurrence is the same either way: deletions and insertions change places, and so do the borders.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import EngineSettings
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, WALL
from tilewave.alignment.exact.traceback.checkpoints import Borders, StoredBorder
from tilewave.alignment.exact.windows import CELL, Packed, Windows, copied, pad_token, padded_table

Cells = NDArray[Any]

_OPPOSITE_FIELDS = (
    ("row_start", "column_start"),
    ("top", "left"),
    ("n_rows", "n_columns"),
    ("margin_rows", "margin_columns"),
)


class RowRecurrence:
    """After `advance(i)`, `h`, `e`, `f` and `paired` are row i's, and `above` is H of row i - 1.

    If `is_transposed`, all of these and `windows` have the targets along the rows.
    """

    def __init__(
        self,
        settings: EngineSettings,
        rows: Packed,
        columns: Packed,
        blocked: NDArray[np.int32],
        windows: Windows,
        borders: Borders,
        is_transposed: bool,
    ) -> None:
        costs = settings.costs
        self._blocked = _blocked_cells(blocked, windows, is_transposed)
        if is_transposed:
            rows, columns, windows = columns, rows, _transposed(windows)
            borders = Borders(borders.west, borders.north)
            costs = replace(costs, table=None if costs.table is None else costs.table.T)
        self._costs, self.windows, self.is_transposed = costs, windows, is_transposed
        self._is_local, self._is_global = settings.mode == "local", settings.mode == "global"
        self.n_rows, self.n_columns = int(windows["n_rows"].max()), int(windows["n_columns"].max())
        self._each = np.arange(len(windows))
        pad = pad_token(costs)
        first_rows = windows["row_start"] + windows["top"]
        self._row_tokens = gather(rows.tokens, first_rows, windows["n_rows"], pad)
        first_columns = windows["column_start"] + windows["left"]
        self._column_tokens = gather(columns.tokens, first_columns, windows["n_columns"], pad)

        self._has_walls = self._is_local and costs.table is None
        self._is_open = self._column_tokens != WALL
        ramp = np.arange(self.n_columns + 1, dtype=np.int64)[None] * costs.gap_extend
        reach = max(costs.highest, 0) * int(min(rows.lengths.max(), columns.lengths.max()))
        reach += int(windows["cut_score"].max())
        if self._has_walls:
            # A gap pays more for a wall than any alignment has. Padding needs no such step.
            is_inside = np.arange(self.n_columns) < windows["n_columns"][:, None]
            walls = np.pad((~self._is_open & is_inside).cumsum(axis=1), ((0, 0), (1, 0)))
            ramp = ramp + walls.astype(np.int64) * (reach + 1)
        self._type = np.int32 if ramp.max() + reach < 1 << 30 else np.int64
        self._ramp = ramp.astype(self._type)
        self._opening = (ramp[:, :-1] + costs.gap_extend - costs.gap_open).astype(self._type)
        if costs.table is not None:
            letters = padded_table(costs.table)[: int(self._row_tokens.max()) + 1]
            self._profile = letters.take(self._column_tokens, axis=1)

        top, left, cut = windows["top"], windows["left"], windows["cut_score"]
        north, self._f_below = self._border(
            borders.north, left, self.n_columns, int(not is_transposed), cut * (top > 0)
        )
        west, self._west_e = self._border(
            borders.west, top, self.n_rows, int(is_transposed), cut * (left > 0)
        )
        if is_transposed:
            # The corner moves to the west border. No cell needs the last H that north then lacks.
            north, west = np.c_[north[:, 1:], north[:, -1]], np.c_[north[:, 0], west[:, :-1]]
        self.h, self.west_h = north, west
        # A maximum with an array is several times quicker than with a number.
        self._zeros = np.zeros_like(self.h)
        self.above = self.f = self.h
        self.paired = np.empty_like(self.h)
        self.e = np.empty((len(windows), self.n_columns + 1), self._type)

    @property
    def south(self) -> tuple[Cells, Cells]:
        """The north border of the next row."""
        return self.h, self._f_below

    def advance(self, row: int) -> None:
        costs, paired, e = self._costs, self.paired, self.e
        self.above, self.f = self.h, self._f_below
        tokens = self._row_tokens[:, row]
        if costs.table is None:
            np.multiply(
                self._column_tokens == tokens[:, None], costs.match - costs.mismatch, paired
            )
            paired += costs.mismatch
        else:
            paired[:] = self._profile[tokens, self._each]
        paired[:, 0] += self.west_h[:, row]
        paired[:, 1:] += self.above[:, :-1]
        if row in self._blocked:
            paired.put(self._blocked[row], -1)
        h = np.maximum(paired, self.f)
        if self._is_local:
            np.maximum(h, self._zeros, out=h)
        if self._has_walls:
            h *= self._is_open
        e[:, 0] = self._west_e[:, row]
        np.add(h, self._opening, out=e[:, 1:])
        np.maximum.accumulate(e, axis=1, out=e)
        e -= self._ramp
        np.maximum(h, e[:, :-1], out=h)
        self._f_below = self.f - costs.gap_extend
        if self._has_walls:
            h *= self._is_open
            is_wall = tokens == WALL
            h[is_wall] = self._f_below[is_wall] = 0
        np.maximum(self._f_below, h - costs.gap_open, out=self._f_below)
        self.h = h

    def directions(self) -> NDArray[np.uint8]:
        """Return the row's bits, as window.wgsl defines them."""
        h, e, f = self.h, self.e[:, :-1], self.f
        if self.is_transposed:
            e, f = f, e
        # The moves are numbered in order of preference, and sums are quicker than `where`.
        is_gap = h != self.paired
        bits: NDArray[np.uint8] = is_gap * np.uint8(DELETION - DIAGONAL) + np.uint8(DIAGONAL)
        bits += (is_gap & (h != e)) * np.uint8(INSERTION - DELETION)
        if self._is_local:
            bits *= h != 0
        opened = h - (self._costs.gap_open - self._costs.gap_extend)
        bits |= (opened >= e) * np.uint8(CELL["OPENS_DELETION"])
        bits |= (opened >= f) * np.uint8(CELL["OPENS_INSERTION"])
        return bits

    def _border(
        self, line: StoredBorder | None, first: Cells, size: int, lead: int, cut_score: Cells
    ) -> tuple[Cells, Cells]:
        """A north border's H is level with its cell (`lead` 1); a west one's is one behind."""
        if line is not None:
            h, gap = line.storage.T[:, None, line.start : line.start + size].astype(self._type)
            return h, gap
        counts = first[:, None].astype(np.int64) + np.arange(size + 1)
        gaps = self._costs.gap_open + (counts - 1) * self._costs.gap_extend
        rim = np.where((counts > 0) & self._is_global, -gaps, cut_score[:, None]).astype(self._type)
        return rim[:, lead : lead + size].copy(), rim[:, 1:] - self._costs.gap_open


def gather(values: Cells, firsts: Cells, sizes: Cells, pad: int) -> Cells:
    places = np.arange(sizes.max())
    taken = values.take(firsts[:, None] + places, mode="clip")
    taken[places >= sizes[:, None]] = pad
    return taken


def _transposed(windows: Windows) -> Windows:
    swapped = copied(windows)
    for one, other in _OPPOSITE_FIELDS:
        swapped[one], swapped[other] = windows[other], windows[one]
    return swapped


def _blocked_cells(
    blocked: NDArray[np.int32], windows: Windows, is_transposed: bool
) -> dict[int, Cells]:
    """Return by row the cells that earlier alignments pair, as places in windows x columns."""
    if not (counts := windows["n_blocked"]).any():
        return {}
    owners = np.arange(len(windows)).repeat(counts)
    lists, own = np.arange(len(owners)) - (counts.cumsum() - counts)[owners], windows[owners]
    firsts = own["blocked_start"] + lists * own["blocked_stride"] + own["top"]
    columns = (gather(blocked, firsts, own["n_rows"], -1) - own["left"][:, None]).T
    is_held = (columns >= 0) & (columns < own["n_columns"])
    (rows, lists), columns = is_held.nonzero(), columns[is_held]
    if is_transposed:
        order = columns.argsort()
        rows, columns, lists = columns[order], rows[order], lists[order]
    places = columns + owners[lists] * windows["n_rows" if is_transposed else "n_columns"].max()
    stops = np.bincount(rows).cumsum().tolist()
    spans = enumerate(zip([0, *stops], stops, strict=False))
    return {row: places[start:stop] for row, (start, stop) in spans if start < stop}
