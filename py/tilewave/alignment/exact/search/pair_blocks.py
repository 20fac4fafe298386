"""Some of a search's queries and targets, and the ways to cut them up until an engine suits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.sequences import EncodedSequences, Sequences
from tilewave.alignment.exact.windows import ALIGN

# No engine takes more pairs at once.
MANY_PAIRS = 1 << 20
_MAX_WINDOWS = 1 << 19
# Tiles are dispatched for a block's largest pair, so lengths in a large block must be alike.
_MAX_UNEVENNESS = 8
_SMALL_CELLS = 1 << 30


@dataclass(frozen=True)
class PairBlock:
    """Indices of queries and of targets: in the input's order, or else both shortest first.

    Each way to cut returns the blocks that replace this one, or none if it has nothing to mend.
    """

    given: SearchInput
    queries: NDArray[np.intp]
    targets: NDArray[np.intp]
    is_sorted: bool = False

    @property
    def n_matrices(self) -> int:
        return self.given.n_variants * len(self.queries) * len(self.targets)

    @property
    def lengths(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self.given.query_lengths[self.queries], self.given.target_lengths[self.targets]

    def sequences(self) -> tuple[Sequences, Sequences]:
        """Return the queries, each followed by its other variants, and the targets."""
        given = self.given
        rows = [variant[query] for query in self.queries.tolist() for variant in given.queries]
        return EncodedSequences(rows, given.costs), given.targets.take(self.targets)

    def sort(self) -> list["PairBlock"]:
        if self.is_sorted:
            return []
        by_query, by_target = map(np.argsort, self.lengths)
        return [PairBlock(self.given, self.queries[by_query], self.targets[by_target], True)]

    def halve(self) -> list["PairBlock"]:
        return self._split(len(self.queries), len(self.targets))

    def cut_to_fit(self, loaded_bytes: Callable[[int, int], int], room: float) -> list["PairBlock"]:
        n_rows, n_columns = self._padded_totals()
        n_bytes = loaded_bytes(self.given.n_variants * n_rows, 0), loaded_bytes(0, n_columns)
        return self._split(*n_bytes) if sum(n_bytes) > room else []

    def even(self) -> list["PairBlock"]:
        """Cut a sorted block until its pairs are few and alike enough to run as windows."""
        if self.n_matrices > _MAX_WINDOWS:
            return self.halve()
        unevenness = [side[-1] / side.mean() for side in self.lengths]
        padding = prod(unevenness)
        if padding <= _MAX_UNEVENNESS or padding * prod(self._padded_totals()) <= _SMALL_CELLS:
            return []
        return self._split(*unevenness, by_length=True)

    def _padded_totals(self) -> list[int]:
        return [int(side.sum()) + ALIGN * len(side) for side in self.lengths]

    def _split(
        self, of_queries: float, of_targets: float, *, by_length: bool = False
    ) -> list["PairBlock"]:
        """Cut the side with the larger measure in the middle, or at half its greatest length."""
        if len(self.queries) == len(self.targets) == 1:
            return []
        cuts_targets = len(self.queries) == 1 or (len(self.targets) > 1 and of_targets > of_queries)
        members = self.targets if cuts_targets else self.queries
        at = len(members) // 2
        if by_length:
            lengths = self.lengths[1 if cuts_targets else 0]
            at = int(lengths.searchsorted(lengths[-1] / 2, "right")) or 1
        return [
            replace(self, targets=part) if cuts_targets else replace(self, queries=part)
            for part in (members[:at], members[at:])
        ]


def first_blocks(given: SearchInput) -> list[PairBlock]:
    """Cover every pair. Very long sequences, left among the rest, would hold up every block."""
    is_large, sides = given.n_variants * given.n_pairs > MANY_PAIRS, []
    for lengths in (given.query_lengths, given.target_lengths):
        is_long = is_large & (lengths > _MAX_UNEVENNESS * lengths.mean())
        sides.append([np.flatnonzero(part) for part in (is_long, ~is_long) if part.any()])
    return [PairBlock(given, queries, targets) for queries, targets in product(*sides)]
