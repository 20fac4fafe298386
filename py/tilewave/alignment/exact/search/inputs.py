"""A search's sequences, and the limits on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs, SearchOptions
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.windows import ALIGN
from tilewave.core.errors import InputError

MAX_LENGTH = 1 << 28
MAX_HITS = 5_000_000
_MAX_SCORE = (1 << 31) - 2


class SearchInput:
    """`queries[strand][query]` and `targets[target]` are tokens as raw bytes."""

    def __init__(
        self,
        queries: Sequence[Sequences],
        targets: Sequences,
        costs: Costs,
        options: SearchOptions,
    ) -> None:
        self.queries, self.targets, self.n_strands = queries, targets, len(queries)
        self.query_lengths, self.target_lengths = queries[0].lengths, targets.lengths
        self.n_pairs = len(queries[0]) * len(targets)
        self._mode = options.mode
        # A global alignment always exists. Any other must beat aligning nothing.
        self.least_score = -_MAX_SCORE if options.mode == "global" else 1
        self._check_lengths(costs)
        n_kept = len(queries[0]) * min(options.top or len(targets), len(targets))
        if n_kept * options.alignments > MAX_HITS:
            raise InputError(
                f"This could give {n_kept * options.alignments:,} alignments, and the limit is "
                f"{MAX_HITS:,}. Keep only each query's top targets, or use fewer sequences."
            )

    def cells(self, queries: Any = slice(None), targets: Any = slice(None)) -> int:
        """Return the cells of these queries against these targets, on every strand."""
        n_rows, n_columns = self.query_lengths[queries].sum(), self.target_lengths[targets].sum()
        return self.n_strands * int(n_rows) * int(n_columns)

    def is_hit(self, scores: NDArray[Any]) -> NDArray[np.bool_]:
        return scores >= self.least_score

    def _check_lengths(self, costs: Costs) -> None:
        n_rows, n_columns = int(self.query_lengths.max()), int(self.target_lengths.max())
        if max(n_rows, n_columns) > MAX_LENGTH:
            raise InputError(f"A sequence is longer than the limit of {MAX_LENGTH:,} letters.")
        highest = max(costs.highest, 0) * (min(n_rows, n_columns) + ALIGN)
        highest += ALIGN * costs.gap_extend
        # No cell is worse than two gaps to it; one more gap or pair is then tried from there.
        gap_length = 2 if self._mode == "local" else n_rows + n_columns + 2 * ALIGN
        lowest = 3 * costs.gap_open + costs.gap_extend * gap_length - min(costs.lowest, 0)
        if max(highest, lowest) > _MAX_SCORE:
            raise InputError(
                f"With sequences this long, scores could reach {max(highest, lowest):,}, which "
                "does not fit 32 bits. Divide the scores and gap costs by a common factor."
            )
