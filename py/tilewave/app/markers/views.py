"""What the Markers tab shows of a file and of a result."""

import math
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.figures import embedding_label
from tilewave.app.markers.finding import Finding
from tilewave.app.table import Column, Table
from tilewave.app.wording import choices, decimal, p_value, percent, ran_on
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.formats.expression.file import AmbiguousOrientationError, ExpressionFile, LabelColumn
from tilewave.markers.input.matrix_choice import ChosenMatrix
from tilewave.markers.options import CORRECTIONS, MODES, REST, SORTS
from tilewave.markers.presets import PRESETS, Conventions

# Parts of the names that columns of cell types usually have, the most telling first.
_LIKELY_NAMES = ("cell.?type", "label", "annot", "leiden", "louvain", "cluster", "type")
_STORAGE = {"CSR": "Sparse (CSR)", "CSC": "Sparse (CSC)", "dense": "Dense"}
_NAMES_QUOTED = 3
_HOLDS = {
    "counts": "counts",
    "linear": "values on linear scale",
    "log": "log-normalised values",
    "scaled": "scaled values",
}
_WARNING = "Warning: "


def describe_source(source: ExpressionFile) -> dict[str, Any]:
    # Listing the columns may add a note on one that cannot be read.
    columns = source.label_columns
    notes = [note for note in source.notes if not note.startswith(_WARNING)]
    return {
        "name": source.name,
        "about": " ".join(notes),
        "warnings": [note.removeprefix(_WARNING) for note in source.notes if note not in notes],
        "matrices": [{"value": info.name, "label": info.name} for info in source.matrices],
        "columns": column_options(columns),
        "likely_column": source.default_grouping or likely_column(columns),
        "presets": {name: asdict(each) for name, each in {"": Conventions(), **PRESETS}.items()},
        "choices": {
            "corr_method": choices(CORRECTIONS),
            "sort": choices(SORTS),
            "mode": choices(MODES),
        },
    }


def describe_doubt(name: str, doubt: AmbiguousOrientationError) -> str:
    rows, columns = (
        ", ".join(names[:_NAMES_QUOTED]) for names in (doubt.row_names, doubt.column_names)
    )
    return f"What are the rows of {name}? They start {rows}; the columns start {columns}."


def column_options(columns: Sequence[LabelColumn]) -> list[dict[str, str]]:
    return [{"value": each.name, "label": each.name} for each in columns]


def describe_matrix(source: ExpressionFile, chosen: ChosenMatrix) -> dict[str, Any]:
    info, scale = chosen.info, chosen.scale
    fate = "will be normalised" if chosen.treatment.normalizes else "will be tested as they are"
    holds = "logarithms of whole numbers" if scale.is_of_counts else _HOLDS[scale.kind]
    return {
        "plan": f"Using {info.name}: its {holds} {fate}.",
        "gene_names": [{"value": each, "label": each} for each in source.gene_name_columns(info)],
        "facts": [
            ["Cells", f"{source.n_cells:,}"],
            ["Genes", f"{info.n_genes:,}"],
            ["Storage", _STORAGE[info.storage]],
        ],
    }


def likely_column(columns: Sequence[LabelColumn]) -> str | None:
    """Return the column to offer first."""
    if not columns:
        return None
    usable = [column.name for column in columns if column.n_groups > 1] or [columns[0].name]
    # Shortest first: "cell_type" before "cell_type_ontology_term_id".
    by_length = sorted(usable, key=len)
    likely = (name for part in _LIKELY_NAMES for name in by_length if re.search(part, name, re.I))
    return next(likely, usable[0])


def describe_groups(column: Labels, labels: Labels) -> dict[str, Any]:
    """List a column's groups, even those that `labels`, its subset, leaves with no cells."""
    sizes = labels.sizes().tolist()
    groups = [
        {"value": name, "size": size, "note": counted(size, "cell")}
        for name, size, in_all in zip(labels.names, sizes, column.sizes(), strict=True)
        if in_all
    ]
    tally = counted(sum(map(bool, sizes)), "group")
    unlabelled = labels.codes == UNLABELLED
    if labels.included is not None:
        unlabelled &= labels.included
        tally += f" in {counted(int(labels.included.sum()), 'cell')}"
    if n_unlabelled := int(unlabelled.sum()):
        tally += f", and {counted(n_unlabelled, 'cell')} with no label"
    return {"groups": groups, "tally": tally, "n_unlabelled": n_unlabelled}


def describe_result(finding: Finding) -> dict[str, Any]:
    result, labels, n_cells = finding.result, finding.labels, int(finding.included.sum())
    sizes = dict(zip(labels.names, labels.sizes().tolist(), strict=True))

    def comparison(group: str) -> str:
        cells = counted(sizes[group], "cell")
        if result.reference == REST:
            return f"{cells} against the other {n_cells - sizes[group]:,}"
        return f"{cells} against the {sizes[result.reference]:,} of {result.reference}"

    details = [f"{result.mode} mode"]
    if result.sort in SORTS:
        details.append(f"{result.sort} sort")
    return {
        "groups": [
            {"value": group, "label": group, "comparison": comparison(group)}
            for group in result.groups
        ],
        "summary": result.summary,
        "warnings": list(result.warnings),
        "has_fold_changes": finding.treatment.has_effects,
        "embeddings": [
            {"value": name, "label": embedding_label(name)} for name in finding.source.embeddings
        ],
        "ran_on": ran_on(result.run, *details),
    }


def gene_table(found: Mapping[str, NDArray[Any]], all_genes: Collection[str] = ()) -> Table:
    """Lay out one group's `MarkerResult.table`."""

    def figure(key: str, title: str, about: str, **look: Any) -> Column:
        look = {"spell": decimal, "largest_first": True, **look}
        return Column(key, title, found[key], about=about, **look)

    share = partial(figure, spell=percent, kind="share")
    # Both p-values sort by the logarithm, which still tells apart those that underflow to 0.
    p_column = partial(figure, largest_first=False, sort_by=-found["neg_log10_pval"])
    ranks = np.arange(1, len(found["names"]) + 1)
    columns = [
        Column("rank", "Rank", ranks, "{:,}".format, "index", "Place in this group, by Z-score"),
        Column("names", "Gene", found["names"], kind="text"),
        figure("scores", "Z-score", "Above 0, the gene is higher in this group"),
        figure("logfoldchanges", "log₂ FC", "log₂ fold change of mean expression"),
        p_column("neg_log10_pval", "P-value", "Two-sided rank-sum test", spell=p_value),
        p_column("pvals_adj", "Adj. p", "P-value adjusted for many tests", spell=_adjusted_p),
        share("pct_nz_group", "In group", "Cells of this group that express the gene"),
        share("pct_nz_reference", "In others", "Cells compared against that express the gene"),
    ]
    if "auc" in found:
        about = "How well the gene tells the two apart: 0.5 is not at all, 1 is perfectly"
        columns.append(figure("auc", "AUC", about, spell=partial(decimal, places=3)))
    return Table(columns, "gene", all_genes)


def _adjusted_p(value: float) -> str:
    return p_value(-math.log10(value)) if value >= sys.float_info.min else "< 1e-307"
