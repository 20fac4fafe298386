"""The dot plot and the heatmap: some genes' mean and share of cells expressing, in each row."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from tilewave.app.markers.figures.figure import Figure, records
from tilewave.app.markers.figures.gene_list import MOST_GENES, find_genes
from tilewave.app.markers.figures.rows import Rows
from tilewave.app.markers.finding import Finding
from tilewave.app.markers.results.shown import Shown
from tilewave.core.errors import InputError, list_names
from tilewave.core.matrix import Floats
from tilewave.markers.input.gene_levels import add_up_genes
from tilewave.markers.input.reader import Report
from tilewave.markers.table.overview import padj_limit

_TOP_GENES, _MOST_PER_GROUP, _MOST_PER_CONDITION = 42, 8, 24
# A browser draws no more marks than this in a second or two.
_MOST_MARKS = 20_000
_MOST_UNKNOWN_NAMED = 40
# On NumPy, each gene takes a search through all the values that are kept.
_MOST_ASKED_OF_NUMPY = 20


@dataclass(frozen=True)
class Genes:
    """The columns of a figure, the words for them, and what to tell whoever listed them."""

    numbers: list[int]
    title: str
    about: str
    remark: str


def choose_genes(shown: Shown, pasted: str) -> Genes:
    if pasted.strip():
        genes, unknown = find_genes(pasted, shown.result.gene_names)
        remark = f"Not found: {list_names(unknown, _MOST_UNKNOWN_NAMED)}" if unknown else ""
        return Genes(genes, "Expression", "" if genes else "The list names no gene.", remark)
    options = shown.finding.options
    most = _MOST_PER_CONDITION if shown.is_of_condition else _MOST_PER_GROUP
    count = min(max(_TOP_GENES // (len(shown.compared) * len(shown.parts)), 2), most)
    genes = list(dict.fromkeys(chain.from_iterable(shown.top_genes(count))))[:MOST_GENES]
    score = "t" if shown.is_of_samples else "Z-score"
    title = "Lowest genes" if options.direction == "down" else "Top markers"
    about = f"Up to {count} genes a group, by {score}"
    none = "No gene passes the filters"
    if shown.is_of_condition:
        title, limit = "Top changes", f"adjusted p ≤ {padj_limit(options):g}"
        about = f"Up to {count} genes a comparison with {limit}, by the size of {score}"
        none += f" with {limit}"
    return Genes(genes, title, about if genes else f"{none}. List your own above.", "")


async def sums_of(shown: Shown, rows: Rows, genes: list[int], report: Report) -> Floats:
    """Return the totals and the counts of non-zeros, as 2 x rows x genes."""
    n_rows, finding = len(rows.groups), shown.finding
    if n_rows * len(genes) > _MOST_MARKS:
        raise InputError(
            f"{n_rows} rows of {len(genes)} genes are more than the {_MOST_MARKS:,} values that a "
            "figure holds. List fewer genes."
        )
    if shown.result.test == "wilcoxon" and (rows.split is None or rows.is_by_value):
        return _from_run(shown, rows, genes)
    matrix = finding.treatment.input_of(finding.expression).matrix
    if genes and not matrix.by_gene and not await _are_at_hand(finding, genes):
        return await add_up_genes(matrix, finding.result.normalized, genes, rows.of_cell, report)
    sums, cells = np.zeros((2, n_rows, len(genes))), np.flatnonzero(rows.of_cell >= 0)
    for place, gene in enumerate(genes):
        values = (await finding.read(gene, genes, report))[cells]
        for of, weights in enumerate((values, values != 0)):
            sums[of, :, place] = np.bincount(rows.of_cell[cells], weights, n_rows)
        await report((place + 1) / len(genes))
    return sums


async def _are_at_hand(finding: Finding, genes: list[int]) -> bool:
    """Whether the matrix is still loaded, and quicker to ask gene by gene than to read again."""
    kept = finding.matrices.kept
    if kept.device is None and len(genes) > _MOST_ASKED_OF_NUMPY:
        return False
    return (
        await kept.gene_values(finding.expression.matrix, finding.treatment, genes[0]) is not None
    )


def _from_run(shown: Shown, rows: Rows, genes: list[int]) -> Floats:
    """The rank-sum test has these sums already, so the file is not read."""
    found = []
    for group, value in zip(rows.groups, rows.values, strict=True):
        sums = shown.parts[value].sums
        row = slice(None) if group is None else sums.contrast.groups.get(group, 0)
        own = sums.records[row][..., genes]
        both = np.stack([own["total"], own["nonzero"]]).astype(float)
        found.append(both[:, 0] - both[:, 1:].sum(axis=1) if group is None else both)
    totals, nonzero = np.stack(found, axis=1)
    return np.stack([np.where(nonzero > 0, totals, 0), nonzero])


def levels(shown: Shown, rows: Rows, genes: Genes, sums: Floats) -> Figure:
    has_shares, n_rows = shown.finding.treatment.has_effects, len(rows.groups)
    means, shares = sums / rows.sizes[:, None]
    # From zero: between two groups, a scale from the lower mean would only say which is higher.
    floor = means.min(axis=0, initial=0)
    span = means.max(axis=0) - floor
    numbers = np.array(genes.numbers, np.intp)
    names = shown.result.gene_names[numbers]
    values = {
        "names": np.tile(names, n_rows),
        "mean": means.ravel(),
        "scaled_mean": ((means - floor) / np.where(span > 0, span, 1)).ravel(),
        "pct_nz": shares.ravel() if has_shares else np.full(shares.size, np.nan),
    }
    places = {"row": np.arange(n_rows).repeat(len(numbers)), "gene": np.tile(numbers, n_rows)}
    return Figure(
        f"{genes.title} {rows.title}",
        genes.about,
        rows.note,
        {key: column.repeat(len(numbers)) for key, column in rows.columns().items()} | values,
        {
            "rows": rows.for_page(),
            "genes": records(gene=numbers, name=names),
            "marks": records(**places, **values),
            "has_shares": has_shares,
            "unit": shown.finding.unit,
            "remark": genes.remark,
            "is_empty": not genes.numbers,
        },
    )
