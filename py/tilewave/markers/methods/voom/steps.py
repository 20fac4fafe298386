"""voom: Law, Chen, Shi and Smyth (2014), Genome Biology 15:R29."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import Floats
from tilewave.markers.methods.voom.linear_model import Design, least_squares
from tilewave.markers.methods.voom.lowess import lowess
from tilewave.markers.methods.voom.moderated_t import moderated_t
from tilewave.markers.methods.voom.t_tail import two_sided_t_tail
from tilewave.markers.methods.voom.tmm import tmm_factors

_MIN_COUNT, _MIN_TOTAL_COUNT = 10, 15
# Beyond this many samples, only a share of them need express a gene.
_MANY_SAMPLES, _SHARE_OF_MANY = 10, 0.7
_TREND_SPAN = 0.5
# Anything smaller is what rounding leaves of a zero.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class VoomFit:
    """`columns` are of the `genes` that passed the filter. `library_sizes` include TMM."""

    genes: NDArray[np.intp]
    columns: dict[str, Floats]
    library_sizes: Floats


def voom_test(counts: Floats, design: Design) -> VoomFit:
    """Test each gene that has enough counts for a difference between the design's two sides."""
    genes = np.flatnonzero(is_expressed(counts, design))
    counts = counts[genes]
    totals = counts.sum(axis=0)
    if len(genes) < 2 or not totals.all():
        raise InputError(
            f"The samples hold too few counts: too few genes reach {_MIN_COUNT} in enough of them."
        )
    library_sizes = totals * tmm_factors(counts)
    y = log_cpm(counts, library_sizes)
    fit = least_squares(y, precision_weights(y, library_sizes, design), design)
    t, df = moderated_t(fit, design.residual_df)
    p, neg_log10_p = two_sided_t_tail(t, df)
    columns = {"scores": t, "logfoldchanges": fit.effect, "pvals": p, "neg_log10_pval": neg_log10_p}
    return VoomFit(genes, columns, library_sizes)


def is_expressed(counts: Floats, design: Design) -> NDArray[np.bool_]:
    """Mark the genes with about 10 counts in as many samples as the smaller side has.

    This is the rule of Chen, Lun and Smyth (2016), F1000Research 5:1438. For any design, that
    number of samples is one over the largest leverage.
    """
    totals = counts.sum(axis=0)
    if not totals.all():
        raise InputError("A sample has no counts at all.")
    n_needed = 1 / design.leverages().max()
    if n_needed > _MANY_SAMPLES:
        n_needed = _MANY_SAMPLES + (n_needed - _MANY_SAMPLES) * _SHARE_OF_MANY
    # Rounding decides for exactly 10 counts in the median sample. In this order it does as edgeR's.
    reaches = counts * (1e6 / totals) >= _MIN_COUNT / np.median(totals) * 1e6
    is_common = reaches.sum(axis=1) >= n_needed - _ROUNDING
    kept: NDArray[np.bool_] = is_common & (counts.sum(axis=1) >= _MIN_TOTAL_COUNT)
    return kept


def log_cpm(counts: Floats, library_sizes: Floats) -> Floats:
    """Return log2 counts per million, offset so that a count of zero has one."""
    return np.log2((counts + 0.5) / (library_sizes + 1) * 1e6)


def precision_weights(y: Floats, library_sizes: Floats, design: Design) -> Floats:
    """Return one over the variance that the mean-variance trend predicts for each log-CPM."""
    fit = least_squares(y, np.ones_like(y), design)
    to_log_count = np.log2(library_sizes + 1) - np.log2(1e6)
    mean_log_count = y.mean(axis=1) + to_log_count.mean()
    # The trend is of the square root of the standard deviation.
    trend = lowess(mean_log_count, fit.variance**0.25, _TREND_SPAN)
    variances = np.interp(fit.fitted + to_log_count, *trend) ** 4
    if variances.min() < _ROUNDING**2:
        raise InputError("The samples' counts do not vary, so they are copies and not replicates.")
    weights: Floats = 1 / variances
    return weights
