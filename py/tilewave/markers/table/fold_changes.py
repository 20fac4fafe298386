"""Fold changes, from each side's level: its mean expression, in the form that the preset wants."""

import math
from dataclasses import dataclass

import numpy as np

from tilewave.markers.methods.normal_tail import Floats
from tilewave.markers.options import MarkerOptions

# scanpy's guard against dividing by a mean of zero.
_PSEUDO_MEAN = 1e-9
# From here expm1(x) is exp(x) to double precision, and soon after it overflows.
_EXPONENTIAL_FROM = 50.0


@dataclass(frozen=True)
class FoldChanges:
    options: MarkerOptions
    log_base: float | None

    def levels(self, totals: Floats, n_cells: Floats | int) -> Floats:
        """Replace `totals` with linear levels under a preset, and else with their log2."""
        if self.options.follows_seurat:
            # These totals are on linear scale already.
            totals[totals < 0] = np.nan
            totals += 1
            return np.divide(totals, n_cells, out=totals)
        means = np.divide(totals, n_cells, out=totals)
        if self.options.sums_linear_values:
            return np.add(means, _PSEUDO_MEAN, out=means)
        if self.log_base:
            means *= math.log(self.log_base)
        if self.options.preset is None:
            return _log2_levels(means)
        with np.errstate(all="ignore"):
            return np.add(np.expm1(means, out=means), _PSEUDO_MEAN, out=means)

    def compare(self, levels: Floats, other_levels: Floats) -> None:
        """Replace `levels` with the log2 fold changes."""
        if self.options.preset is None and not self.options.sums_linear_values:
            levels -= other_levels
        else:
            with np.errstate(all="ignore"):
                np.log2(np.divide(levels, other_levels, out=levels), out=levels)


def _log2_levels(means: Floats) -> Floats:
    """Replace natural-log means with log2 of their linear scale, or NaN where they are negative."""
    unusual = np.flatnonzero((means < 0) | (means > _EXPONENTIAL_FROM))
    theirs = means.take(unusual)
    means.put(unusual, _EXPONENTIAL_FROM)
    np.expm1(means, out=means)
    means += _PSEUDO_MEAN
    np.log2(means, out=means)
    beyond = np.where(theirs < 0, np.nan, theirs - _EXPONENTIAL_FROM)
    means.put(unusual, means.take(unusual) + beyond / math.log(2))
    return means
