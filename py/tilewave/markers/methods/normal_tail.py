"""The tail of the normal distribution.

The tail is erfc(x) for x = |Z| / sqrt(2). As in vector maths libraries, it comes from a table of
closely spaced nodes and a short Taylor series about the nearest. The series is that of log erfc,
which is nearly a parabola, so it gives the logarithm of p too.
"""

import math
from functools import cache

import numpy as np

from tilewave.core.matrix import Floats

# At this spacing, the first term left out of the Taylor series is below 1e-16.
_NODES_PER_UNIT = 256
# Beyond this erfc nears underflow, and the asymptotic series is exact to double precision.
_SERIES_FROM = 26
_SERIES = (-135135, 10395, -945, 105, -15, 3, -1, 1)


def two_sided_tail(z: Floats) -> tuple[Floats, Floats]:
    """Return p = 2 Phi(-|z|) and -log10 p, which stays finite where p has underflowed to 0."""
    steps = np.abs(z)
    steps /= math.sqrt(2) / _NODES_PER_UNIT
    far = np.flatnonzero(steps > _SERIES_FROM * _NODES_PER_UNIT)
    far_x = steps.take(far) / _NODES_PER_UNIT
    steps.put(far, 0)
    nearest = np.rint(steps)
    steps -= nearest
    nodes = _nodes().take(nearest.astype(np.intp), axis=0, mode="clip")
    erfc, neg_log10_erfc, *coefficients = np.moveaxis(nodes, -1, 0)

    log_ratio = np.multiply(coefficients.pop(), steps, out=nearest)
    for coefficient in reversed(coefficients):
        log_ratio += coefficient
        log_ratio *= steps
    neg_log10_p = np.multiply(log_ratio, -1 / math.log(10), out=steps)
    neg_log10_p += neg_log10_erfc
    p = np.exp(log_ratio, out=log_ratio)
    p *= erfc
    if len(far):
        far_p, far_neg_log10_p = _far_tail(far_x)
        p.put(far, far_p)
        neg_log10_p.put(far, far_neg_log10_p)
    return p, neg_log10_p


@cache
def _nodes() -> Floats:
    """Return erfc at each node, -log10 of it, and log erfc's coefficients by rising power."""
    x = np.arange(_SERIES_FROM * _NODES_PER_UNIT + 1) / _NODES_PER_UNIT
    erfc = np.array([math.erfc(node) for node in x.tolist()])
    # The derivative of log erfc is -h, and h' = h (h - 2x) gives the later ones.
    h = 2 / math.sqrt(math.pi) * np.exp(-x * x) / erfc
    h1 = h * (h - 2 * x)
    h2 = 2 * (h1 * (h - x) - h)
    h3 = 2 * (h2 * (h - x) + h1 * (h1 - 2))
    coefficients = (
        -derivative / (math.factorial(power) * float(_NODES_PER_UNIT) ** power)
        for power, derivative in enumerate((h, h1, h2, h3), 1)
    )
    return np.column_stack([erfc, np.abs(np.log10(erfc)), *coefficients])


def _far_tail(x: Floats) -> tuple[Floats, Floats]:
    square = x * x
    erfcx = np.polyval(_SERIES, 0.5 / square) / (math.sqrt(math.pi) * x)
    # Rounding x * x would cost p three digits. The square of a float32 is exact.
    head = x.astype(np.float32).astype(np.float64)
    with np.errstate(under="ignore"):
        p = erfcx * np.exp((head - x) * (head + x)) * np.exp(-head * head)
    return p, (square - np.log(erfcx)) / math.log(10)
