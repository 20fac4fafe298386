"""The two-sided Wilcoxon rank-sum test, by its normal approximation.

The symbols are those of "The columns" in docs/markers.md: a group of n cells is compared with m
others, W is its rank sum, and t is the length of each run of equal values.
"""

import numpy as np

from tilewave.core.matrix import Floats
from tilewave.markers.methods.normal_tail import two_sided_tail
from tilewave.markers.presets import Conventions
from tilewave.markers.sums.group_sums import Comparison

# A constant gene has T = 0, and W is just what is expected. This makes its Z zero.
_LEAST_TIE_FACTOR = 1e-200


def rank_sum_test(sums: Comparison, conventions: Conventions) -> dict[str, Floats]:
    """Return Z, p and the AUC, each as groups x genes."""
    n, m, W = sums.n, sums.m, sums.rank_sums()
    N = n + m

    excess = W - n * (N + 1) / 2
    if conventions.continuity_correct:
        excess -= np.sign(excess) / 2

    # Python's integers, since this product can pass 64 bits.
    variance = (n * m * (N.astype(object) + 1) / 12).astype(float)
    if conventions.tie_correct:
        variance = tie_factor(sums) * variance

    Z = excess / np.sqrt(variance)
    p, neg_log10_p = two_sided_tail(Z)
    auc = (W - n * (n + 1) / 2) / (n * m).astype(float)
    return {"scores": Z, "pvals": p, "neg_log10_pval": neg_log10_p, "auc": auc}


def tie_factor(sums: Comparison) -> Floats:
    """Return T, the share of the variance that ties leave."""
    N = (sums.n + sums.m).astype(object)
    # A batch may have only one cell.
    T = 1 - sums.tie_terms() / np.maximum((N**3 - N).astype(float), 1)
    factor: Floats = np.maximum(T, _LEAST_TIE_FACTOR)
    return factor
