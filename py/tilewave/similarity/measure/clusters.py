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


def suggest_threshold(
    similarity: NDArray[np.float64], pairs: NDArray[np.int32] | None = None
) -> float:
    """Return a similarity that chance is unlikely to give any of this many pairs.

    The largest of n normal values lies about sqrt(2 ln n) deviations up. The deviation is taken
    from the quartiles, which a few copies do not move. But most pairs say nothing of those that
    chose the same exercise or approach. So given the `pairs`, it also lies well above the close
    matches that ordinary submissions have.
    """
    if len(similarity) < _FEWEST_PAIRS:
        return _WITHOUT_A_CLASS
    median, upper = np.quantile(similarity, [0.5, 0.75]).tolist()
    deviations = sqrt(2 * log(len(similarity))) + _MARGIN
    unusual: float = median + deviations * (upper - median) / _UPPER_QUARTILE
    if pairs is not None:
        close = float(np.median(_third_best(similarity, pairs)))
        unusual = max(unusual, min(2 * close, (1 + close) / 2))
    return min(max(ceil(unusual * 100) / 100, _LOWEST), _HIGHEST)


def _third_best(similarity: NDArray[np.float64], pairs: NDArray[np.int32]) -> NDArray[np.float64]:
    """Return each submission's third best match, which a copy or two of it do not raise."""
    sides, values = pairs.reshape(-1), similarity.repeat(2)
    best = np.zeros(int(sides.max()) + 1)
    for _ in range(3):
        best[:] = 0
        np.maximum.at(best, sides, values)
        values[values == best[sides]] = 0
    return best[np.bincount(sides) > 0]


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
