"""A search's sequences, and the limits on them."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import ALL, MAX_SCORE, Costs, PairPath, SearchOptions
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.windows import ALIGN
from tilewave.core.errors import InputError

MAX_LENGTH = 1 << 28
MAX_HITS = 5_000_000


class SearchInput:
    """`queries[variant][query]` and `targets[target]` are tokens as raw bytes. None is empty.

    A query's variants are rivals: a pair's alignments are the best of them all, and of two with one
    score the earlier variant's comes first. `query_lengths` are those of the longest variants.
    Where several alignments are asked for, none below its query's entry in `thresholds` is wanted.
    """

    def __init__(
        self,
        queries: Sequence[Sequences],
        targets: Sequences,
        costs: Costs,
        thresholds: NDArray[np.int64] | None = None,
    ) -> None:
        self.queries, self.targets, self.costs = queries, targets, costs
        self.query_lengths = reduce(np.maximum, [variant.lengths for variant in queries])
        self.target_lengths = targets.lengths
        self.thresholds = np.ones_like(self.query_lengths) if thresholds is None else thresholds
        self.n_variants, self.n_pairs = len(queries), len(self.query_lengths) * len(targets)

    def take(self, queries: NDArray[np.intp], targets: NDArray[np.intp]) -> "SearchInput":
        variants = [variant.take(queries) for variant in self.queries]
        return SearchInput(
            variants, self.targets.take(targets), self.costs, self.thresholds[queries]
        )

    def lengths(self, found: PairPath) -> tuple[int, int]:
        query_lengths = self.queries[found.variant].lengths
        return query_lengths.item(found.query), self.target_lengths.item(found.target)

    def cells(self, queries: Any = slice(None), targets: Any = slice(None)) -> int:
        """Return the cells of these queries against these targets, on every variant."""
        n_rows, n_columns = self.query_lengths[queries].sum(), self.target_lengths[targets].sum()
        return self.n_variants * int(n_rows) * int(n_columns)

    def require_within_limits(self, options: SearchOptions) -> None:
        costs, n_targets = self.costs, len(self.targets)
        n_rows, n_columns = int(self.query_lengths.max()), int(self.target_lengths.max())
        if max(n_rows, n_columns) > MAX_LENGTH:
            raise InputError(f"A sequence is longer than the limit of {MAX_LENGTH:,} letters.")
        highest = max(costs.highest, 0) * (min(n_rows, n_columns) + ALIGN)
        highest += ALIGN * costs.gap_extend
        # No cell is worse than two gaps to it; one more gap or pair is then tried from there.
        gap_length = 2 if options.mode == "local" else n_rows + n_columns + 2 * ALIGN
        lowest = 3 * costs.gap_open + costs.gap_extend * gap_length - min(costs.lowest, 0)
        if max(highest, lowest) > MAX_SCORE:
            raise InputError(
                f"With sequences this long, scores could reach {max(highest, lowest):,}, which "
                "does not fit 32 bits. Divide the scores and gap costs by a common factor."
            )
        n_kept = len(self.query_lengths) * min(options.top or n_targets, n_targets)
        n_kept *= 1 if options.alignments == ALL else options.alignments
        if n_kept > MAX_HITS:
            raise InputError(
                f"This could give {n_kept:,} alignments, and the limit is "
                f"{MAX_HITS:,}. Keep only each query's top targets, or use fewer sequences."
            )
