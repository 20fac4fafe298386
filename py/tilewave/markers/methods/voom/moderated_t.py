"""The moderated t: Smyth (2004), Stat. Appl. Genet. Mol. Biol. 3:3, in its symbols.

A gene's variance s2 has d degrees of freedom. All genes together give a prior s0_2 with d0.
"""

import math

import numpy as np

from tilewave.core.matrix import Floats
from tilewave.markers.methods.voom.linear_model import LinearFit

# A variance of zero has no logarithm, so none counts as less than this share of the median.
_LEAST_VARIANCE = 1e-5
# The Bernoulli numbers B2 to B12. From `_SERIES_FROM` on, they give double precision.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730)
_SERIES_FROM = 15


def moderated_t(fit: LinearFit, d: int) -> tuple[Floats, float]:
    """Return each gene's t, and the degrees of freedom, which are at most all genes' together."""
    s2 = fit.variance
    d0, s0_2 = prior(s2, d)
    posterior = s0_2 if math.isinf(d0) else (d0 * s0_2 + d * s2) / (d0 + d)
    return fit.effect / np.sqrt(posterior * fit.unscaled_variance), min(d0 + d, d * len(s2))


def prior(s2: Floats, d: int) -> tuple[float, float]:
    """Return d0 and s0_2, by matching the mean and the variance of log s2 (section 6.2)."""
    s2 = np.maximum(s2, _LEAST_VARIANCE * (float(np.median(s2)) or 1))
    e = np.log(s2) - digamma(d / 2) + math.log(d / 2)
    excess = float(e.var(ddof=1)) - trigamma(d / 2)
    if excess <= 0:
        # The variances differ no more than by chance, so the genes share one.
        return math.inf, float(s2.mean())
    d0 = 2 * trigamma_inverse(excess)
    return d0, math.exp(e.mean() + digamma(d0 / 2) - math.log(d0 / 2))


def digamma(x: float) -> float:
    if x < _SERIES_FROM:
        return digamma(x + 1) - 1 / x
    terms = (b / (2 * k * x ** (2 * k)) for k, b in enumerate(_BERNOULLI, 1))
    return math.log(x) - 1 / (2 * x) - sum(terms)


def trigamma(x: float) -> float:
    if x < _SERIES_FROM:
        return trigamma(x + 1) + 1 / x**2
    return 1 / x + 1 / (2 * x**2) + sum(b / x ** (2 * k + 1) for k, b in enumerate(_BERNOULLI, 1))


def trigamma_inverse(y: float) -> float:
    """Solve trigamma(x) = y by bisection. It falls, and lies between 1/x and 1/x + 1/x^2."""
    low, high = 1 / y, (1 + math.sqrt(1 + 4 * y)) / (2 * y)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if trigamma(middle) > y else (low, middle)
    return middle
