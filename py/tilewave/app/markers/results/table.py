"""A group's genes as the page's table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.results.shown import Shown
from tilewave.app.table import Column, Table
from tilewave.app.wording import adjusted_p, decimal, p_value, percent

_TESTS = {
    "wilcoxon": "Two-sided rank-sum test",
    "van-elteren": "Two-sided rank-sum test within each batch (van Elteren)",
    "voom": "Two-sided moderated t-test of the samples",
}


@dataclass(frozen=True)
class GeneListing:
    """A table, and the number and name of the gene in each of its rows."""

    table: Table
    genes: NDArray[np.intp]
    names: NDArray[Any]


def listing(shown: Shown) -> GeneListing:
    """All values of `within` make one table, which is in the order of the scores too."""
    result, options = shown.result, shown.finding.options
    genes_by_part, tables = zip(
        *(part.of_group(shown.group) for part in shown.own_parts.values()), strict=True
    )
    genes, found = genes_by_part[0], tables[0]
    if result.within:
        found = {key: np.concatenate([table[key] for table in tables]) for key in found}
        values = np.array(list(shown.own_parts), object)
        found["within"] = values.repeat([len(each) for each in genes_by_part])
        order = np.argsort(
            found["scores"] * (1 if options.direction == "down" else -1), stable=True
        )
        genes = np.concatenate(genes_by_part)[order]
        found = {key: column[order] for key, column in found.items()}
    names = result.gene_names[genes]
    table = gene_table({"names": names, **found}, result.gene_names, result.test, options.within)
    return GeneListing(table, genes, names)


def gene_table(
    found: Mapping[str, NDArray[Any]],
    all_genes: Collection[str] = (),
    test: str = "wilcoxon",
    within: str | None = None,
) -> Table:
    """Lay out one group's `MarkerResult.table`. `within` heads that column, if there is one."""

    def figure(key: str, title: str, about: str, **look: Any) -> Column:
        look = {"spell": decimal, "largest_first": True, **look}
        return Column(key, title, found[key], about=about, **look)

    share = partial(figure, spell=percent, kind="share")
    # Both p-values sort by the logarithm, which still tells apart those that underflow to 0.
    p_column = partial(figure, largest_first=False, sort_by=-found["neg_log10_pval"])
    by_adjusted = -found["neg_log10_pval"]
    if "within" in found:
        # Each value has its own adjustment, which may change the order among them.
        by_adjusted = np.lexsort((by_adjusted, found["pvals_adj"])).argsort()
    ranks = np.arange(1, len(found["names"]) + 1)
    score, fold = "Z-score", "log₂ fold change of mean expression"
    if test == "voom":
        score, fold = "t", "Fitted difference between the samples, in log₂ counts per million"
    averaged = ", averaged over the batches" * (test == "van-elteren")
    columns = [
        Column("rank", "Rank", ranks, "{:,}".format, "index", f"Place in this table, by {score}"),
        Column("names", "Gene", found["names"], kind="text"),
        figure("scores", score, "Above 0, the gene is higher in this group"),
        figure("logfoldchanges", "log₂ FC", fold + averaged),
        p_column("neg_log10_pval", "P-value", _TESTS[test], spell=p_value),
        p_column(
            "pvals_adj",
            "Adj. p",
            "P-value adjusted for many tests",
            spell=adjusted_p,
            sort_by=by_adjusted,
        ),
        share("pct_nz_group", "In group", f"Cells of this group that express the gene{averaged}"),
        share("pct_nz_reference", "In others", f"Cells compared against that express it{averaged}"),
    ]
    if "auc" in found:
        about = "How well the gene tells the two apart: 0.5 is not at all, 1 is perfectly"
        columns.append(figure("auc", "AUC", about, spell=partial(decimal, places=3)))
    if "within" in found:
        # It needs the room of the shares, which each value's own table has.
        columns = [column for column in columns if column.kind != "share"]
        columns.insert(2, Column("within", within or "Within", found["within"], kind="text"))
    return Table(columns, "row" if "within" in found else "gene", all_genes)
