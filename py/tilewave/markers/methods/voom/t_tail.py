"""The tail of Student's t distribution.

Both tails together are the incomplete beta function I_x(df/2, 1/2), at x = df / (df + t^2). That
has a continued fraction (DLMF 8.17.22), whose leading factor is kept as a logarithm.
"""

import math
from itertools import count

import numpy as np

from tilewave.core.matrix import Floats

_TOLERANCE = 1e-14


def two_sided_t_tail(t: Floats, df: float) -> tuple[Floats, Floats]:
    """Return p and -log10 p, which stays finite where p has underflowed to 0."""
    a, b, odds = df / 2, 0.5, t * t / df
    x, rest = 1 / (1 + odds), odds / (1 + odds)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    with np.errstate(divide="ignore"):
        log_p = b * np.log(rest) - a * np.log1p(odds) - log_beta
    # The fraction converges fast in the tail. Elsewhere, I_x(a, b) = 1 - I_(1-x)(b, a).
    far = x < (a + 1) / (a + b + 2)
    log_p[far] -= np.log(a * _fraction(x[far], a, b))
    log_p[~far] = np.log1p(-np.exp(log_p[~far]) / (b * _fraction(rest[~far], b, a)))
    return np.exp(log_p), np.abs(log_p) / math.log(10)


def _fraction(x: Floats, a: float, b: float) -> Floats:
    """Return 1 + d1 / (1 + d2 / (1 + ...)), by Lentz's method."""
    value, upper, lower = np.ones_like(x), np.ones_like(x), np.zeros_like(x)
    is_open, terms = np.ones(len(x), bool), count()
    while is_open.any():
        m = next(terms)
        odd = -(a + m) * (a + b + m) / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) / ((a + 2 * m + 1) * (a + 2 * m + 2))
        change = np.ones_like(x)
        for d in odd * x, even * x:
            upper, lower = 1 + d / upper, 1 / (1 + d * lower)
            change *= upper * lower
        value[is_open] *= change[is_open]
        is_open &= np.abs(change - 1) > _TOLERANCE
    return value
