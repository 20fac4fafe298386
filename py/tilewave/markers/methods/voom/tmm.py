"""Trimmed mean of M-values: Robinson and Oshlack (2010), Genome Biology 11:R25."""

import math

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats

# The shares that are trimmed from each end.
_TRIM_M, _TRIM_A = 0.3, 0.05


def tmm_factors(counts: Floats) -> Floats:
    """Return what each sample's total is multiplied by. The factors multiply to 1."""
    reference = counts[:, _reference_sample(counts)]
    log_factors = np.array([_log2_factor(sample, reference) for sample in counts.T])
    factors: Floats = 2 ** (log_factors - log_factors.mean())
    return factors


def _reference_sample(counts: Floats) -> int:
    """Choose the sample whose upper quartile is nearest the mean, or the fullest if most are 0."""
    quartiles = np.quantile(counts, 0.75, axis=0) / counts.sum(axis=0)
    if not np.median(quartiles):
        return int(np.sqrt(counts).sum(axis=0).argmax())
    return int(np.abs(quartiles - quartiles.mean()).argmin())


def _log2_factor(sample: Floats, reference: Floats) -> float:
    N, N_r = sample.sum(), reference.sum()
    in_both = (sample > 0) & (reference > 0)
    Y, Y_r = sample[in_both], reference[in_both]
    M = _log2((Y / N) / (Y_r / N_r))
    A = (_log2(Y / N) + _log2(Y_r / N_r)) / 2
    kept = _is_in_middle(M, _TRIM_M) & _is_in_middle(A, _TRIM_A)
    if not kept.any() or np.abs(M).max() < 1e-6:
        return 0
    variances = (N - Y) / (N * Y) + (N_r - Y_r) / (N_r * Y_r)
    return float(np.average(M[kept], weights=1 / variances[kept]))


def _is_in_middle(values: Floats, trim: float) -> NDArray[np.bool_]:
    """Equal values share their mean rank, so they are kept or trimmed together."""
    _, run, lengths = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (lengths.cumsum() - (lengths - 1) / 2)[run]
    n_trimmed = math.floor(len(values) * trim)
    kept: NDArray[np.bool_] = (ranks >= n_trimmed + 1) & (ranks <= len(values) - n_trimmed)
    return kept


def _log2(values: Floats) -> Floats:
    """The last bit decides which genes tie, and in NumPy's log2 it depends on the processor."""
    distinct, places = np.unique(values, return_inverse=True)
    logarithms: Floats = np.array(list(map(math.log2, distinct.tolist())))[places]
    return logarithms
