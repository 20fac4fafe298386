"""What the Markers tab shows of a file."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tilewave.app.markers.choosing.layout import embedding_label
from tilewave.app.wording import choices
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.formats.expression.file import AmbiguousOrientationError, ExpressionFile, LabelColumn
from tilewave.markers.input.matrix_choice import ChosenMatrix
from tilewave.markers.options import CORRECTIONS, MODES, SORTS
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
    "empty": "zeros",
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
        "numbers": source.number_columns,
        "embeddings": embedding_options(source),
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


def embedding_options(source: ExpressionFile) -> list[dict[str, str]]:
    return [{"value": name, "label": embedding_label(name)} for name in source.embeddings]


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
