"""Fills in the band of a local matrix, a strip of rows at a time, and walks back through it.

A cell is left out if its score plus the most that could follow is below a score known to be needed.
It then counts as 0, which is no more than its true H. So no cell is too high, and every cell of
every best path is exact: the end and the path are those of the whole matrix, ties included.
"""

from bisect import bisect_left
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import numpy as np

from tilewave.alignment.exact.cpu.band.bounds import GainBounds
from tilewave.alignment.exact.cpu.rows import Cells
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Costs, Path

# Tall strips are wider than the band that slants across them, and each short one has a border kept.
_STRIP_ROWS = 128
# A wider strip has fewer rows, so that it takes only a moment.
_STRIP_CELLS = 1 << 23
# A narrow strip's time goes on NumPy's calls, so it is kept whole while there is room to spare.
_KEPT_COLUMNS, _KEPT_BYTES = 2048, 128 << 20


class NoRoomError(Exception):
    """The band is too wide for its borders to be kept within the budget."""


@dataclass(frozen=True)
class _Border:
    """H of the row `top`, and F of the next, from the column `left` on. Both count from 1."""

    top: int
    left: int
    h: Cells
    f: Cells

    @property
    def columns(self) -> Cells:
        return np.arange(self.left, self.left + len(self.h))

    def cut(self, start: int, stop: int) -> "_Border":
        own = slice(start, stop)
        return _Border(self.top, self.left + start, self.h[own].copy(), self.f[own].copy())


class Band:
    def __init__(
        self,
        costs: Costs,
        query: Cells,
        target: Cells,
        on_cells: Callable[[float], Awaitable[None]],
    ) -> None:
        assert costs.table is not None
        self._costs, self._query, self._target, self._on_cells = costs, query, target, on_cells
        self._highest = costs.highest
        letters = costs.table[: int(query.max()) + 1] + np.int32(2 * costs.gap_extend)
        self._profile = letters.take(target, axis=1)
        self._ramp = np.arange(len(target) + _STRIP_ROWS + 2, dtype=np.int32) * costs.gap_extend
        self._borders: list[_Border] = []
        self._kept: dict[int, Cells] = {}

    async def best_end(self, bounds: GainBounds, least: int, room: int) -> tuple[int, ...] | None:
        """Return the best cell's score, row and column, if that score is at least `least`."""
        n_rows, n_columns = len(self._query), len(self._target)
        zeros = np.zeros(n_columns, np.int32)
        border, ends = _Border(0, 1, zeros, zeros - self._costs.gap_open), []
        spare = min(room // 2, _KEPT_BYTES)
        room -= spare
        while border.top < n_rows:
            # The bound of the column before also covers a path that starts with this column.
            ahead = bounds.at(border.top, border.columns - 1)
            if not len(live := np.flatnonzero(border.h + ahead >= least)):
                break
            self._borders.append(border := border.cut(int(live[0]), int(live[-1]) + 1))
            if (room := room - 2 * border.h.nbytes) < 0:
                raise NoRoomError
            height = min(_STRIP_ROWS, n_rows - border.top)
            right = self._last_column(border, height, bounds, least)
            height = min(height, _STRIP_CELLS // (right - border.left + 1) or 1)
            may_end = int(border.h.max()) + height * self._highest >= least
            may_start = bounds.at(border.top, 0) >= least
            is_kept = spare > 0 and right - border.left < _KEPT_COLUMNS
            h, below = self._fill(border, height, right, may_start, may_end or is_kept)
            if is_kept:
                self._kept[border.top], spare = h, spare - h.nbytes
            if may_end and (score := int((peaks := h[1:, 1:].max(axis=0)).max())) >= least:
                column = int(peaks.argmax())
                row = border.top + 1 + int(h[1:, 1 + column].argmax())
                ends.append((least := score, row, border.left + column))
            border = below
            await self._on_cells(height * n_columns)
        await self._on_cells((n_rows - border.top) * n_columns)
        return min(ends, key=lambda end: (-end[0], end[2], end[1]), default=None)

    def _last_column(self, border: _Border, height: int, bounds: GainBounds, least: int) -> int:
        """Return how far right a path can get in a strip, and still reach the score `least`."""
        extend = self._costs.gap_extend
        reach = int((border.h + extend * border.columns).max()) + height * (self._highest + extend)

        def is_too_far(column: int) -> bool:
            most = reach - extend * column
            return bool(most <= 0 or most + bounds.at(border.top, column - 1) < least)

        return bisect_left(range(len(self._target) + 1), True, border.left + 1, key=is_too_far) - 1

    def _fill(
        self, border: _Border, height: int, right: int, may_start: bool, keeps_rows: bool
    ) -> tuple[Cells, _Border]:
        """Return a strip's H, if its rows are to be kept, and the border below it.

        H has the north border as row 0, and a west one of zeros as column 0. While it is filled
        in, each cell is raised by `gap_extend` for every row and column before it. Extending a gap
        is then free, so E and F are running maxima. A gap down that follows a gap across is
        not tried, since the two score the same in the other order.
        """
        costs, ramp, width = self._costs, self._ramp, right - border.left + 1
        n_known = min(len(border.h), width)
        h = np.empty((height + 1 if keeps_rows else 2, width + 1), np.int32)
        f, opened = ramp[2 : width + 2] - costs.gap_open, np.empty(width, np.int32)
        h[0] = ramp[: width + 1]
        h[0, 1 : n_known + 1] += border.h[:n_known]
        f[:n_known] += border.f[:n_known] + costs.gap_open
        profile = list(self._profile[:, border.left - 1 : right])
        opening = np.array(costs.gap_open - costs.gap_extend, np.int32)
        diagonals, owns, n_kept = list(h[:, :-1]), list(h[:, 1:]), len(h)
        for row, letter in enumerate(self._query[border.top : border.top + height].tolist(), 1):
            own = owns[row % n_kept]
            np.add(diagonals[(row - 1) % n_kept], profile[letter], out=own)
            np.maximum(own, f, out=own)
            if may_start:
                np.maximum(own, ramp[row + 1 : row + 1 + width], out=own)
            np.subtract(own, opening, out=opened)
            np.maximum(f, opened, out=f)
            np.maximum(own, np.maximum.accumulate(opened, out=opened), out=own)
            h[row % n_kept, 0] = row * costs.gap_extend
        last = (owns[height % n_kept] - ramp[height + 1 : height + 1 + width]).clip(0)
        f -= ramp[height + 2 : height + 2 + width]
        if keeps_rows:
            h -= ramp[: width + 1]
            h -= ramp[: height + 1, None]
        return h, _Border(border.top + height, border.left, last, f)

    async def trace(self, score: int, row_end: int, column_end: int) -> Path:
        """Walk back from the best cell. A strip that was not kept is filled in again near it.

        `needed` is the score of the path up to here. The order of choices is walk.wgsl's: a pair,
        else a deletion, else an insertion, and a gap as short as can be.
        """
        costs, query, target = self._costs, self._query.data, self._target.data
        assert costs.table is not None
        table, gap_open, extend = costs.table.tolist(), costs.gap_open, costs.gap_extend
        needed, row, column, move, moves = score, row_end, column_end, DIAGONAL, bytearray()
        for border in reversed(self._borders):
            if (height := row - border.top) <= 0 or not needed:
                continue
            if (h := self._kept.get(border.top)) is None:
                gain = height * self._highest
                most = border.h + gain - extend * (column - border.columns - height)
                border = border.cut(int((most >= needed).argmax()), len(border.h))
                h, _ = self._fill(border, height, column, needed <= gain, True)
            cells, top, west = h.data, border.top, border.left - 1
            while row > top and needed:
                down, across = row - top, column - west
                if move == DIAGONAL:
                    pair = table[query[row - 1]][target[column - 1]]
                    if cells[down - 1, across - 1] + pair == needed:
                        moves.append(DIAGONAL)
                        needed, row, column = needed - pair, row - 1, column - 1
                        continue
                    gaps = h[down, across - 1 :: -1] - self._ramp[:across] - gap_open
                    move = DELETION if (gaps == needed).any() else INSERTION
                moves.append(move)
                row, column = row - (move == INSERTION), column - (move == DELETION)
                if cells[row - top, column - west] - gap_open == needed:
                    needed, move = needed + gap_open, DIAGONAL
                else:
                    needed += extend
            await self._on_cells(height**2)
        spans = range(row, row_end), range(column, column_end)
        return Path(score, *spans, np.frombuffer(moves[::-1], np.uint8))
