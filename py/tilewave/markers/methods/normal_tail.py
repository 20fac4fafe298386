"""The tail of the normal distribution, and corrections for testing many genes.

The tail is erfc(x) for x = |Z| / sqrt(2). As in vector maths libraries, it comes from a table of
closely spaced nodes and a short Taylor series about the nearest. The series is that of log erfc,
which is nearly a parabola, so it gives the logarithm of p too.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The numbers in the table for each node.
TAIL_SCRATCH = 6
# At this spacing, the first term left out of the Taylor series is below 1e-16.
_NODES_PER_UNIT = 256
# Beyond this erfc nears underflow, and the asymptotic series is exact to double precision.
_SERIES_FROM = 26
_SERIES = (-135135, 10395, -945, 105, -15, 3, -1, 1)


def two_sided_tail(z: Floats, p: Floats, neg_log10_p: Floats, scratch: Floats) -> None:
    """Fill in p and -log10 p, which stays finite where p has underflowed to 0.

    `z` is not negative, and is overwritten. `scratch` holds `TAIL_SCRATCH` arrays of its shape.
    """
    steps = np.divide(z, math.sqrt(2) / _NODES_PER_UNIT, out=z)
    far = np.flatnonzero(steps > _SERIES_FROM * _NODES_PER_UNIT)
    far_x = steps.take(far) / _NODES_PER_UNIT
    steps.put(far, 0)
    nearest = as_indices(neg_log10_p)
    nearest[...] = np.rint(steps, out=p)
    steps -= p
    # Unless it may clip, `take` fills a copy of `out`.
    nodes = _nodes().take(nearest, axis=0, out=scratch.reshape(*z.shape, TAIL_SCRATCH), mode="clip")
    erfc, neg_log10_erfc, *coefficients = np.moveaxis(nodes, -1, 0)

    log_ratio = np.multiply(coefficients.pop(), steps, out=p)
    for coefficient in reversed(coefficients):
        log_ratio += coefficient
        log_ratio *= steps
    np.multiply(log_ratio, -1 / math.log(10), out=neg_log10_p)
    neg_log10_p += neg_log10_erfc
    np.exp(log_ratio, out=p)
    p *= erfc
    if len(far):
        far_p, far_neg_log10_p = _far_tail(far_x)
        p.put(far, far_p)
        neg_log10_p.put(far, far_neg_log10_p)


def adjust(falling_p: Floats, method: str, out: Floats, spare: Floats) -> Floats:
    """Correct each row of p-values, which go from the largest to the smallest."""
    n_tests = falling_p.shape[1]
    if method == "bonferroni":
        return np.minimum(np.multiply(falling_p, n_tests, out=out), 1, out=out)
    np.multiply(falling_p, n_tests / np.arange(n_tests, 0.0, -1), out=spare)
    # Along an axis of a block, `accumulate` would hold the GIL.
    for scaled, adjusted in zip(spare, out, strict=True):
        np.minimum.accumulate(scaled, out=adjusted)
    return out


def as_indices(spare: Floats) -> NDArray[np.intp]:
    """Return as many indices as `spare` has floats, in its memory. A page's are half as wide."""
    return np.ndarray(spare.shape, np.intp, spare.data)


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
