"""Words, which are runs of so many letters, and what those that a pair shares say about it."""

from bisect import bisect_left
from itertools import pairwise
from math import ceil, log

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.cpu.rows import Cells
from tilewave.alignment.exact.loaded import Plotting
from tilewave.alignment.exact.records import Costs

_HASH_BASE = np.uint64(1_000_003)
# Words are so long that two unrelated DNA sequences share about this many.
_CHANCE_MATCHES = 64
_PLOTTED_COPIES = 16


def word_codes(tokens: Cells, length: int) -> NDArray[np.uint64]:
    """Return a hash of the word that starts at each place."""
    codes = np.zeros(max(len(tokens) - length + 1, 0), np.uint64)
    for offset in range(length):
        codes *= _HASH_BASE
        codes += tokens[offset : offset + len(codes)]
    return codes


class SharedWords:
    """Where each word of the query is in the target."""

    def __init__(self, costs: Costs, query: Cells, target: Cells) -> None:
        self._costs, self._query, self._target = costs, query, target
        self._length = max(ceil(log(len(query) * len(target) / _CHANCE_MATCHES, 4)), 1)
        down, across = word_codes(query, self._length), word_codes(target, self._length)
        self._columns = across.argsort()
        across = across[self._columns]
        self._firsts = across.searchsorted(down)
        self._counts = across.searchsorted(down, "right") - self._firsts

    def quick_score(self) -> int:
        """Return the score of some local alignment, which for related sequences is near the best.

        It follows the longest chain of words that the target has once, with one gap wherever the
        chain changes diagonal.
        """
        rows = np.flatnonzero(self._counts == 1)
        columns = self._columns[self._firsts[rows]]
        if not len(chain := _longest_rise(columns.tolist())):
            return 0
        cells = np.stack([rows[chain], columns[chain]], axis=1)
        turns = cells[1:][np.diff(cells[:, 1] - cells[:, 0]) != 0]
        start = cells[0] - cells[0].min()
        stop = cells[-1] + ([len(self._query), len(self._target)] - cells[-1]).min()
        corners = np.vstack([start, turns, stop]).tolist()
        points = [self._points(*one, *other) for one, other in pairwise(corners)]
        totals = np.append(0, np.concatenate(points)).cumsum(dtype=np.int64)
        return int((totals - np.minimum.accumulate(totals)).max())

    def _points(self, top: int, left: int, bottom: int, right: int) -> Cells:
        """Return what each step scores on the best way between two cells with at most one gap."""
        costs, query, target = self._costs, self._query[top:bottom], self._target[left:right]
        n_pairs, gap = min(len(query), len(target)), abs(len(query) - len(target))
        before = costs.pair_scores(query[:n_pairs], target[:n_pairs])
        if not gap:
            return before
        after = costs.pair_scores(query[-n_pairs:], target[-n_pairs:])
        at = np.append(0, (before - after).cumsum()).argmax()
        cost = costs.gap_open + (gap - 1) * costs.gap_extend
        return np.concatenate([before[:at], [-cost], after[at:]])

    def gains(self, plotting: Plotting, shape: tuple[int, int]) -> NDArray[np.int32]:
        """Estimate each point's gain as that of a run too short for a word, plus its words'."""
        costs, gains = self._costs, np.zeros(shape, np.int64)
        for copy in range(_PLOTTED_COPIES):
            rows = np.flatnonzero(self._counts > copy)
            columns, letters = self._columns[self._firsts[rows] + copy], self._query[rows]
            points = rows // plotting.row_step, columns // plotting.column_step
            np.add.at(gains, points, costs.pair_scores(letters, letters).clip(0))
        most = min(plotting.row_step, plotting.column_step) * costs.highest
        return (gains + (self._length - 1) * costs.highest).clip(0, most).astype(np.int32)


def _longest_rise(values: list[int]) -> list[int]:
    """Return the places of a longest increasing subsequence."""
    lowest_ends: list[int] = []
    ranks = []
    for value in values:
        ranks.append(rank := bisect_left(lowest_ends, value))
        lowest_ends[rank : rank + 1] = [value]
    places: list[int] = []
    for place in reversed(range(len(values))):
        if ranks[place] == len(lowest_ends) - 1 - len(places):
            places.append(place)
    return places[::-1]
