"""Which pairs stand out from their class, and the groups that they form."""

from math import ceil, log, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

_FEWEST_PAIRS = 10
_WITHOUT_A_CLASS = 0.5
_LOWEST, _HIGHEST = 0.3, 0.9
_UPPER_QUARTILE = NormalDist().inv_cdf(0.75)
# Similarities have a longer upper tail than a normal distribution has.
_MARGIN = 1


def suggest_threshold(similarity: NDArray[np.float64]) -> float:
    """Return a similarity that chance is unlikely to give any of this many pairs.

    The largest of n normal values lies about sqrt(2 ln n) deviations up. The deviation is taken
    from the quartiles, which a few copies do not move.
    """
    if len(similarity) < _FEWEST_PAIRS:
        return _WITHOUT_A_CLASS
    median, upper = np.quantile(similarity, [0.5, 0.75]).tolist()
    deviations = sqrt(2 * log(len(similarity))) + _MARGIN
    unusual: float = median + deviations * (upper - median) / _UPPER_QUARTILE
    return min(max(ceil(unusual * 100) / 100, _LOWEST), _HIGHEST)


def connect(n_nodes: int, a: NDArray[np.int32], b: NDArray[np.int32]) -> list[list[int]]:
    """Return the groups of two or more nodes that these edges join, largest first."""
    roots = np.arange(n_nodes)
    while len(a):
        np.minimum.at(roots, np.maximum(roots[a], roots[b]), np.minimum(roots[a], roots[b]))
        while (roots != roots[roots]).any():
            roots = roots[roots]
        is_apart = roots[a] != roots[b]
        a, b = a[is_apart], b[is_apart]
    shared = np.flatnonzero(np.bincount(roots) > 1)
    return sorted((np.flatnonzero(roots == root).tolist() for root in shared), key=len)[::-1]
