"""The most that a path can still gain from a cell on. The lower that is, the narrower the band."""

from bisect import bisect_left
from collections.abc import Awaitable, Callable
from math import ceil, log
from typing import Any

import numpy as np

from tilewave.alignment.exact.cpu import opal
from tilewave.alignment.exact.cpu.band.words import word_codes
from tilewave.alignment.exact.cpu.rows import Cells
from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.sequences import EncodedSequences

# Every tile scores a little by chance, so small ones add up to a loose bound.
_TILE_SIDES = 256, 2048
# Words are so long that unrelated DNA has at most one in this many by chance.
_WORD_RARITY = 4


class GainBounds:
    """A cell is known by the letters before it. No bound rises with the row or the column."""

    def __init__(self, costs: Costs, query: Cells, target: Cells) -> None:
        assert costs.table is not None
        self._costs, self._query, self._target = costs, query, target
        self._by_row = _by_letters(costs, costs.table, query, target)
        self._by_column = _by_letters(costs, costs.table.T, target, query)
        self._by_tile: Cells | None = None
        self._side = int(np.clip(ceil(len(target) / opal.LANES), *_TILE_SIDES))

    def at(self, row: int, columns: Any) -> Any:
        most = np.minimum(self._by_column[columns], self._by_row[row])
        if self._by_tile is None:
            return most
        return np.minimum(most, self._by_tile[row // self._side, columns // self._side])

    def open_share(self, score: int) -> float:
        """Return the share of the matrix where, by its letters, a path of this score may start."""
        return float((self._by_row >= score).mean() * (self._by_column >= score).mean())

    @property
    def can_score_tiles(self) -> bool:
        n_rows, n_columns = len(self._query), len(self._target)
        return opal.suits(self._costs, n_rows * n_columns, ceil(n_columns / self._side))

    async def score_tiles(self, on_cells: Callable[[float], Awaitable[None]]) -> None:
        """Lower the bounds: a path gains no more in a tile than the tile's own best alignment."""
        costs, side = self._costs, self._side
        queries, targets = (
            EncodedSequences([x[at : at + side].tobytes() for at in range(0, len(x), side)], costs)
            for x in (self._query, self._target)
        )
        scores = (await opal.best_cells(costs, queries, targets, on_cells, scores_only=True))[
            "score"
        ]
        # The best total of the tiles on any way right and down from each, found backwards.
        totals = np.zeros((len(queries) + 1, len(targets) + 1), np.int64)
        for row in reversed(range(len(queries))):
            own, below = scores[row, ::-1], totals[row + 1, -2::-1]
            along = own.cumsum(dtype=np.int64)
            totals[row, -2::-1] = along + np.maximum.accumulate(below + own - along)
        self._by_tile = totals


def _by_letters(costs: Costs, table: Cells, tokens: Cells, other: Cells) -> Cells:
    """Return the most that the tokens from each place on can gain against the other sequence.

    Each gains at most its best score. And a word that the other sequence lacks cannot be aligned
    without a mismatch or a gap, so each of some such words that do not overlap costs a `loss`.
    """
    gains = table[:, 1:].max(axis=1).clip(0).astype(np.int64)[tokens]
    is_full_match = table.diagonal() == costs.highest
    is_full_match[0] = False
    mismatches = table[:, 1:][is_full_match[:, None] & ~np.eye(len(table), dtype=bool)[:, 1:]]
    best_mismatch = int(mismatches.max(initial=costs.lowest))
    length = ceil(log(_WORD_RARITY * len(other), 4))
    # One gap may spoil two words by taking a letter of each, and more by taking whole ones.
    by_gap = costs.gap_open, costs.gap_open // 2 + costs.highest, length * costs.highest
    loss = min(costs.highest - best_mismatch, *by_gap)
    is_lacking = ~np.isin(word_codes(tokens, length), word_codes(other, length))
    n_others = np.append(0, (~is_full_match[tokens]).cumsum())
    starts = np.flatnonzero(is_lacking & (n_others[length:] == n_others[:-length])).tolist()
    index, last_letters = 0, []
    while index < len(starts):
        last_letters.append(starts[index] + length - 1)
        index = bisect_left(starts, starts[index] + length, index)
    gains[last_letters] -= loss
    totals = np.append(0, gains.cumsum())
    # A path may end anywhere. It may also be within a word already, and within a gap.
    most = _highest_from(totals) - totals + 2 * loss
    return _highest_from(most)


def _highest_from(values: Cells) -> Cells:
    return np.maximum.accumulate(values[::-1])[::-1]
