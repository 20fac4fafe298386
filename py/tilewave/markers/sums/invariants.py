"""What a chunk's sums must satisfy, checked on every run."""

import numpy as np

from tilewave.core.errors import WrongAnswerError
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Counts
from tilewave.markers.sums.record import Sums


def require_consistent(sums: Sums, counts: Counts, contrast: Contrast) -> None:
    """Groups that cover all cells share out all ranks and non-zeros; others, no more than all."""
    sizes, n_baseline = contrast.row_sizes[1:], int(contrast.row_sizes[0])
    rank_sums, nonzero = sums["rank_sum"][1:], sums["nonzero"]
    n_tested = int(sizes.sum())
    unplaced = counts[:, -1] - nonzero[1:].sum(axis=0, dtype=np.int64)
    holds = (nonzero[0] == counts[:, 0]) & (unplaced >= 0)
    if contrast.sides == 1:
        # The untested cells hold the remaining ranks, which can be neither too low nor too high.
        sizes = np.array([n_baseline - n_tested], np.int64)
        rank_sums = n_baseline * (n_baseline + 1) - rank_sums.sum(axis=0, keepdims=True)
        holds &= unplaced <= sizes[0]
        n_other = n_tested
    else:
        holds &= unplaced == 0
        n_other = n_baseline
    least = sizes * (sizes + 1)
    most = least + 2 * sizes * n_other
    in_range = (rank_sums.min(axis=1) >= least) & (rank_sums.max(axis=1) <= most)
    if not (holds.all() and in_range.all()):
        raise WrongAnswerError("the rank sums do not add up")
