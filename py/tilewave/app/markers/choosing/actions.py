"""The Cells card's actions."""

import asyncio
from typing import Any

import numpy as np

from tilewave.app.markers import views
from tilewave.app.markers.choosing import colouring
from tilewave.app.markers.choosing.edits import successors
from tilewave.app.markers.choosing.layout import embedding_label
from tilewave.app.markers.choosing.packing import packed, unpacked
from tilewave.app.markers.choosing.picks import Pick, describe
from tilewave.app.markers.choosing.selection import Selection
from tilewave.app.markers.finding import stem_of
from tilewave.app.markers.state import state
from tilewave.app.wording import file_name
from tilewave.app.worker import Call, Download, action
from tilewave.core.labels import Labels
from tilewave.core.plurals import counted
from tilewave.core.run import Progress
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.markers.input.reader import Report

_GENES_SUGGESTED = 12


@action
async def places(call: Call, *, embedding: str) -> dict[str, Any]:
    layout = state.picker().layout(embedding)
    tally = counted(len(layout.cells), "cell")
    if n_missing := len(layout.places) - len(layout.cells):
        tally += f", and {n_missing:,} not on this map"
    drawn = {"places": packed(layout.places, np.float32), "reach": layout.reach}
    unplaced = f"Not on this map: {counted(n_missing, 'cell')}." * bool(n_missing)
    return {"axis": embedding_label(embedding), "tally": tally, "unplaced": unplaced, **drawn}


@action
async def colours(call: Call, *, variable: Pick | None, embedding: str | None) -> dict[str, Any]:
    picker = state.picker()
    file = picker.data.file
    layout = None if embedding is None else picker.layout(embedding)
    if variable is None:
        name, title = "", "Cells"
        shown = colouring.by_labels(Labels.of(np.full(file.n_cells, np.nan)), None)
    elif "labels" in variable:
        name = variable["labels"]
        title, shown = f"Cells by {name}", colouring.by_labels(state.labels(name), layout)
    else:
        name, values, unit = await picker.levels(variable, _reporter(call))
        title, shown = name, colouring.by_level(values, unit)
    subject = ", with labels from ".join([file.name, *picker.data.tables_behind([name])])
    if variable is not None and "gene" in variable:
        subject = f"{file.name}, matrix {(await picker.matrix(variable['source'])).info.name}"
    stem = _file_name(name, embedding_label(embedding or ""), suffix="")
    return {"name": name, "title": title, "subject": subject, "file_name": stem, **shown}


@action
async def suggest_genes(call: Call, *, start: str, source: dict[str, Any]) -> list[str]:
    names, key = (await state.picker().matrix(source)).expression.gene_names, start.casefold()
    found = {str(name) for name in names if str(name).casefold().startswith(key)}
    return sorted(found, key=lambda name: (len(name), name))[:_GENES_SUGGESTED]


@action
async def download_map(call: Call, *, variable: Pick | None, embedding: str) -> Download:
    picker = state.picker()
    x, y = picker.layout(embedding).stored.T
    name, table = "", {"barcode": np.array(picker.data.file.cell_names, object), "x": x, "y": y}
    if variable is not None and "labels" in variable:
        name, table["group"] = variable["labels"], state.labels(variable["labels"]).texts()
    elif variable is not None:
        name, table["value"], _ = await picker.levels(variable, _reporter(call))
    stem = name, embedding_label(embedding)
    return Download(_file_name(*stem, suffix=".csv"), "text/csv", csv_chunks([table]))


@action
async def select(call: Call, *, sides: list[list[Pick]]) -> dict[str, Any]:
    """Make the selection of the first side's picks, against the second's if it has any."""
    picker, report = state.picker(), _reporter(call)
    first = await picker.cells(sides[0], report)
    second = await picker.cells(sides[1], report) if sides[1] else None
    column = picker.data.selection_column
    state.selection = made = Selection.of(column, sides, first, second)
    return {
        "column": column,
        "problem": made.problem,
        "note": f"Test keeps the {counted(made.n_shared, 'cell')} in both." * bool(made.n_shared),
        "words": [list(map(describe, picks)) for picks in sides],
        "sizes": [counted(size, "cell") for size in made.labels.sizes().tolist()],
        "is_picked": packed(first if second is None else first | second, np.uint8),
    }


@action
async def name_cells(
    call: Call, *, picks: list[Pick], column: str | None, name: str
) -> dict[str, Any]:
    picker = state.picker()
    cells = await picker.cells(picks, _reporter(call))
    labels = None if column is None else picker.data.labels(column)
    return _describe_edits(labels, column, picker.data.name_cells(column, cells, name))


@action
async def undo(call: Call) -> dict[str, Any]:
    data = state.picker().data
    edited = data.edited
    before, after = data.undo()
    return _describe_edits(edited[before], before, after)


def _describe_edits(labels: Labels | None, before: str | None, after: str | None) -> dict[str, Any]:
    """The column `after` takes the place of `before`, which had these `labels`.

    The page keeps `edited` for `restore`.
    """
    data = state.picker().data
    edited = {
        column: {"names": labels.names, "codes": packed(labels.codes, np.int32)}
        for column, labels in data.edited.items()
    }
    changes = {"before": before, "after": after, "edited": edited, "can_undo": bool(data.history)}
    renamed = successors(labels, data.labels(after)) if labels and after else {}
    return changes | {
        "renamed": [*renamed.items()],
        "columns": views.column_options(data.columns()),
    }


@action
async def restore(call: Call, *, edited: dict[str, dict[str, Any]]) -> None:
    """Take back the edited labels after a restart."""
    state.picker().data.edited = {
        column: Labels(unpacked(kept["codes"], np.int32), tuple(kept["names"]))
        for column, kept in edited.items()
    }


@action
async def download_labels(call: Call) -> Download:
    table = state.picker().data.table()
    return Download(_file_name("labels", suffix=".csv"), "text/csv", csv_chunks([table]))


def _file_name(*contents: str, suffix: str) -> str:
    return file_name(stem_of(state.opened().file.name), *contents, suffix=suffix)


def _reporter(call: Call) -> Report:
    async def report(fraction: float) -> None:
        call.progress(Progress("Reading the gene from the file", fraction))
        await asyncio.sleep(0)

    return report
