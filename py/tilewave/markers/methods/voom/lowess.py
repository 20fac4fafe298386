"""Robust locally weighted regression: Cleveland (1979), JASA 74:829."""

import numpy as np

from tilewave.core.matrix import Floats

_ROBUST_ROUNDS = 3
# Lines are fitted at points up to this share of the range apart, and joined in between.
_STEP = 0.01
# A distance within this share of either end of a weight function counts as that end.
_MARGIN = 0.001


def lowess(x: Floats, y: Floats, span: float) -> tuple[Floats, Floats]:
    """Return the corners of a smooth curve. Each is fitted to the nearest `span` of the points."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    n_near, knots = max(int(span * len(x)), 2), _knots(x)
    radii = [np.partition(np.abs(x - knot), n_near - 1)[n_near - 1] for knot in knots]
    robustness = np.ones_like(x)
    for _ in range(1 + _ROBUST_ROUNDS):
        local = zip(knots, radii, strict=True)
        curve = np.array([_local_line(x, y, robustness, knot, radius) for knot, radius in local])
        residuals = np.abs(y - np.interp(x, knots, curve))
        limit = 6 * np.median(residuals)
        # Most points are on the curve, so there is no scale to judge the others by.
        if limit <= 1e-7 * residuals.mean():
            break
        robustness = _taper(residuals, limit, power=2)
    return knots, curve


def _knots(x: Floats) -> Floats:
    """From each knot, go to the last point within a step, or else to the next point."""
    distinct, step, chosen = np.unique(x), _STEP * (x[-1] - x[0]), [0]
    while (last := chosen[-1]) < len(distinct) - 1:
        chosen.append(max(last + 1, int(distinct.searchsorted(distinct[last] + step, "right")) - 1))
    return distinct[chosen]


def _local_line(x: Floats, y: Floats, robustness: Floats, at: float, radius: float) -> float:
    near = slice(x.searchsorted(at - radius), x.searchsorted(at + radius, "right"))
    whole_range, x, y = x[-1] - x[0], x[near], y[near]
    weights = _taper(np.abs(x - at), radius, power=3) * robustness[near]
    if not weights.any():
        return float(y[x.searchsorted(at)])
    weights /= weights.sum()
    centre = (weights * x).sum()
    spread = (weights * (x - centre) ** 2).sum()
    # Points this close together give a level, but no slope.
    has_slope = spread**0.5 > _MARGIN * whole_range
    slope = (weights * (x - centre) * y).sum() / spread if has_slope else 0
    return float((weights * y).sum() + slope * (at - centre))


def _taper(distances: Floats, limit: float, power: int) -> Floats:
    """Return the bisquare weights for a power of 2, and the tricube ones for 3."""
    weights = (distances <= _MARGIN * limit).astype(float)
    between = (distances > _MARGIN * limit) & (distances <= (1 - _MARGIN) * limit)
    weights[between] = (1 - (distances[between] / limit) ** power) ** power
    return weights
