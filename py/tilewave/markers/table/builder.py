"""Makes groups' tables from any test's columns: corrected, best first, and filtered."""

from dataclasses import dataclass

import numpy as np

from tilewave.core.matrix import Floats
from tilewave.markers.options import MarkerOptions
from tilewave.markers.table.correction import adjust
from tilewave.markers.table.filters import passes_filters
from tilewave.markers.table.order import Places, best_first, row_starts, sort_by_size, take

STATISTICS = (
    "scores",
    "logfoldchanges",
    "pvals",
    "pvals_adj",
    "pct_nz_group",
    "pct_nz_reference",
    "auc",
    "neg_log10_pval",
)


@dataclass(frozen=True)
class GroupTables:
    """The tables of consecutive groups, one under another. Each has its genes best first."""

    rows: range
    lengths: Places
    genes: Places
    columns: dict[str, Floats]


def build_tables(rows: range, found: dict[str, Floats], options: MarkerOptions) -> GroupTables:
    """`found` has the `STATISTICS` that its test gives, but for `pvals_adj`, as groups x genes.

    Within a group, a score that is larger in size must not have a larger p-value.
    """
    # Among genes that go down, the lowest score is the best.
    scores = -found["scores"] if options.direction == "down" else found["scores"]
    by_size, leads = sort_by_size(scores, options.rankby_abs)
    adjusted = adjust(take(found["pvals"], by_size), options.conventions.corr_method)

    order = best_first(leads)[:, : None if options.is_filtered else options.n_genes]
    places = take(by_size, order)
    columns = {
        name: take(adjusted, order) if name == "pvals_adj" else take(found[name], places)
        for name in STATISTICS
        if name in found or name == "pvals_adj"
    }
    genes = places - row_starts(scores)
    if options.genes is not None:
        genes = np.array(options.genes, np.intp)[genes]

    kept: slice | Places = slice(None)
    lengths = np.full(len(rows), genes.shape[1])
    if options.is_filtered:
        passes = passes_filters(columns, options)
        kept, lengths = np.flatnonzero(passes), passes.sum(axis=1)
    flat = {name: column.ravel()[kept] for name, column in columns.items()}
    return GroupTables(rows, lengths, genes.ravel()[kept], flat)


def stacked(tables: list[GroupTables]) -> GroupTables:
    """Put the tables of consecutive groups one under another."""
    return GroupTables(
        range(tables[0].rows.start, tables[-1].rows.stop),
        np.concatenate([table.lengths for table in tables]),
        np.concatenate([table.genes for table in tables]),
        {name: np.concatenate([t.columns[name] for t in tables]) for name in tables[0].columns},
    )
