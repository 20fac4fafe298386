"""Fold changes and shares of cells, from each side's total and count of non-zeros."""

import math

import numpy as np

from tilewave.core.matrix import Floats
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.presets import Conventions
from tilewave.markers.sums.group_sums import SideSums

# From here expm1(x) is exp(x) to double precision, and soon after it overflows.
_EXPONENTIAL_FROM = 50.0


def effects(
    group: SideSums, others: SideSums, conventions: Conventions, treatment: Treatment
) -> dict[str, Floats]:
    """Return the columns that say how much a gene differs, each as groups x genes."""
    with np.errstate(all="ignore"):
        folds = _log2_fold_changes(group, others, conventions, treatment.log_base)
    columns = {
        "logfoldchanges": folds,
        "pct_nz_group": group.nonzero / group.n_cells,
        "pct_nz_reference": np.broadcast_to(others.nonzero / others.n_cells, folds.shape),
    }
    return columns if treatment.has_effects else dict.fromkeys(columns, folds * np.nan)


def _log2_fold_changes(
    group: SideSums, others: SideSums, conventions: Conventions, log_base: float | None
) -> Floats:
    def mean(side: SideSums) -> Floats:
        total = side.total
        if conventions.pseudo_total:
            total = np.where(total < 0, np.nan, total + conventions.pseudo_total)
        return total / side.n_cells

    def log_mean(side: SideSums) -> Floats:
        return mean(side) * math.log(log_base) if log_base else mean(side)

    pseudo = conventions.pseudo_mean
    if not conventions.mean_in_log_space:
        return np.log2((mean(group) + pseudo) / (mean(others) + pseudo))
    if conventions.guards_log_means:
        return _log2_linear(log_mean(group), pseudo) - _log2_linear(log_mean(others), pseudo)
    return np.log2((np.expm1(log_mean(group)) + pseudo) / (np.expm1(log_mean(others)) + pseudo))


def _log2_linear(means: Floats, pseudo: float) -> Floats:
    """Replace `means` with log2(expm1(mean) + pseudo), or with NaN where they are negative."""
    unusual = np.flatnonzero((means < 0) | (means > _EXPONENTIAL_FROM))
    theirs = means.take(unusual)
    means.put(unusual, _EXPONENTIAL_FROM)
    np.expm1(means, out=means)
    means += pseudo
    np.log2(means, out=means)
    beyond = np.where(theirs < 0, np.nan, theirs - _EXPONENTIAL_FROM)
    means.put(unusual, means.take(unusual) + beyond / math.log(2))
    return means
