"""Which genes a table keeps."""

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats
from tilewave.markers.options import MarkerOptions


def passes_filters(columns: dict[str, Floats], options: MarkerOptions) -> NDArray[np.bool_]:
    """Mark the genes to keep. Each row of the columns is a group's table, best first."""
    scores, folds, shares = (columns[name] for name in ("scores", "logfoldchanges", "pct_nz_group"))
    changes, passes = scores, np.ones(scores.shape, bool)
    conventions, other_shares = options.conventions, columns["pct_nz_reference"]
    if conventions.pseudo_total:
        # What is added to a total weighs more on the smaller side, even if that lacks the gene.
        is_absent = np.where(folds > 0, shares, other_shares) == 0
        folds = np.where(is_absent, 0, folds)
    if conventions.direction_by_fold_change:
        # Scaled values have no fold change.
        changes = np.where(np.isnan(folds), scores, folds)
    if conventions.min_pct_of_either_side:
        shares = np.maximum(shares, other_shares).round(3)
    elif options.direction == "down":
        shares = other_shares
    sign = -1 if options.direction == "down" else 1
    if options.direction != "both":
        passes &= sign * changes > 0
    if options.max_padj is not None:
        passes &= columns["pvals_adj"] <= options.max_padj
    if options.min_logfc is not None:
        sizes = np.abs(folds) if options.direction == "both" else sign * folds
        passes &= sizes >= options.min_logfc
    if options.min_pct:
        passes &= shares >= options.min_pct
    if options.n_genes is not None:
        passes &= passes.cumsum(axis=1) <= options.n_genes
    return passes
