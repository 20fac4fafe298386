"""The Markers tab's actions, but for its figures."""

import time
from contextlib import ExitStack
from dataclasses import asdict, replace
from itertools import count
from typing import Any

from tilewave.app.markers import views
from tilewave.app.markers.example import Example
from tilewave.app.markers.finding import Finding, MarkerOrigin
from tilewave.app.markers.matrices import unit_of
from tilewave.app.markers.results.description import describe_result
from tilewave.app.markers.results.methods_text import methods_line
from tilewave.app.markers.state import state
from tilewave.app.worker import Call, action
from tilewave.core.errors import InputError
from tilewave.core.run import RunOptions
from tilewave.formats.expression.file import AmbiguousOrientationError, ExpressionFile
from tilewave.formats.expression.opening import open_expression, sort_dropped
from tilewave.formats.expression.samples.tables import readable_tables
from tilewave.formats.tables.label_table import read_label_table
from tilewave.host.files import UserFile, naming_file
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions
from tilewave.markers.result import MarkerResult
from tilewave.markers.samples.detection import find_replicates

_MOST_LABEL_COLUMNS = 100
_MOST_BYTES_PER_LABEL_ROW = 500
_result_numbers = count(1)


def loaded() -> tuple[ExpressionFile | None, MarkerResult | None]:
    """Return the open file and the last result, for the Console."""
    results = (finding.result for finding in reversed(state.findings.values()))
    return state.file, next(results, None)


@action
async def sort_files(call: Call) -> list[str]:
    """Say of each file whether it is "labels", "data" or "other", or that this is "unclear"."""
    source = state.file
    cells = () if source is None else source.cell_names
    kinds = sort_dropped(call.files, cells)
    if kinds == ["data"] and source is not None and _could_label(call.files[0], source):
        return ["unclear"]
    return kinds


def _could_label(file: UserFile, source: ExpressionFile) -> bool:
    """Whether what looks like a matrix of a few genes would also label the open data."""
    if file.name == source.name or file.size > _MOST_BYTES_PER_LABEL_ROW * (source.n_cells + 1):
        return False
    try:
        table = read_label_table(file)
        table.join(source.cell_names)
    except InputError:
        return False
    return len(table.columns) <= _MOST_LABEL_COLUMNS


@action
async def check_tables(call: Call) -> None:
    """Refuse what is no label table, before it is kept for data that is still to come."""
    for file in call.files:
        read_label_table(file)


@action
async def open_files(call: Call, *, orientation: str | None, n_tables: int) -> dict[str, Any]:
    """Open the user's data, or return a `question`. Until then, the file before stays open.

    The last `n_tables` files are label tables, whose barcodes show which way a text matrix lies.
    """
    n_files = len(call.files) - n_tables
    tables = readable_tables(call.files[n_files:])
    try:
        source = await open_expression(
            call.files[:n_files],
            orientation=orientation,
            barcodes=[barcode for table in tables for barcode in table.barcodes],
            label_names=[name for table in tables for name in table.columns],
            progress=call.progress,
        )
    except AmbiguousOrientationError as doubt:
        return {"question": views.describe_doubt(call.files[0].name, doubt)}
    with ExitStack() as on_failure:
        summary = views.describe_source(on_failure.enter_context(source))
        on_failure.pop_all()
    state.adopt(source)
    return summary


@action
async def open_example(call: Call) -> dict[str, Any]:
    state.adopt(Example())
    return views.describe_source(state.opened().file)


@action
async def open_labels(call: Call) -> dict[str, Any]:
    """Join one label table. `replaced` are the columns of an earlier table of the same name."""
    [file], data = call.files, state.opened()
    table = read_label_table(file)
    replaced = data.columns_from(table.name)
    data.join(table)
    state.picker().layouts.clear()
    own = [column for column in data.columns() if column.name in data.columns_from(table.name)]
    return {
        "matched": [joined.summary for joined in data.tables.values()],
        "replaced": replaced,
        "has_maps": bool(table.maps),
        "columns": views.column_options(data.columns()),
        "numbers": data.number_columns(),
        "embeddings": views.embedding_options(data.file),
        "likely_column": views.likely_column(own),
    }


@action
async def describe_matrix(
    call: Call, *, matrix: str | None, sample: str | None, options: dict[str, Any]
) -> dict[str, Any]:
    """Say what a run would test. `matrix` is a name, or None to leave the choice to the run."""
    source = state.opened().file
    chosen = await state.matrices.choose(source, matrix, None, MarkerOptions(**options))
    state.matrix = chosen.info
    if sample is None:
        return views.describe_matrix(source, chosen)
    try:
        summed = await state.matrices.choose(source, matrix, None, MarkerOptions(sample=sample))
    except InputError as refusal:
        return views.describe_matrix(source, chosen) | {"plan": str(refusal)}
    plan = f"Using {summed.info.name}: its counts will be summed for each sample."
    return views.describe_matrix(source, summed) | {"plan": plan}


@action
async def list_values(call: Call, *, column: str) -> list[str]:
    return state.labels(column).names_in_use()


@action
async def list_groups(call: Call, *, column: str, subset: list[str] | None) -> dict[str, Any]:
    return views.describe_groups(state.labels(column), state.labels(column, subset))


@action
async def find_samples(
    call: Call, *, column: str, subset: list[str] | None, options: dict[str, Any]
) -> dict[str, Any] | None:
    """Return the samples that the sides are made of. `options` are groups, reference and within."""
    selection, labels = state.selection_in(column), state.labels(column, subset)
    try:
        asked = MarkerOptions.of(options | (selection.comparison if selection else {}))
        asked.pooling(labels)
    except InputError:
        # The sides are not chosen yet, which it is for a run to say.
        asked = MarkerOptions(within=options["within"])
    found = find_replicates(state.opened(), "" if selection else column, labels, asked)
    return None if found is None else asdict(found)


@action
async def run(
    call: Call,
    *,
    matrix: str | None,
    gene_names: str | None,
    column: str,
    subset: list[str] | None,
    groups: list[str | list[str]] | None,
    options: dict[str, Any],
    backend: str,
    max_memory_mb: float | None,
    shown: int | None,
) -> dict[str, Any]:
    """Find markers. The result `shown` is kept too: a late Cancel leaves the page showing it.

    A list among `groups`, or as the reference, is a pool. `quick` has the kinds of test that the
    page may now run without being asked.
    """
    if groups in ([], [[]]):
        raise InputError("No group is ticked. Tick at least one under “Groups to test”.")
    if options.get("reference") == []:
        raise InputError("No group is ticked. Tick at least one under “Groups to compare against”.")
    data, matrices, started = state.opened(), state.matrices, time.perf_counter()
    source, selection = data.file, state.selection_in(column)
    asked = MarkerOptions.of(options | (selection.comparison if selection else {"groups": groups}))
    labels, asked = asked.pooling(state.labels(column, subset))
    columns = {option: data.labels(name) for option, name in asked.columns.items()}
    how = RunOptions(backend, max_memory_mb, call.progress)
    state.keep_only(shown)
    chosen = await matrices.choose(source, matrix, gene_names, asked)
    with naming_file(source.name):
        result = await find_markers(
            chosen.expression, labels, asked, how, chosen.scale, columns, matrices.kept
        )
    number = next(_result_numbers)
    tables = data.tables_behind([column, *(subset or [])[:1], *asked.columns.values()])
    origin = MarkerOrigin(
        source.name, chosen.info.name, column, subset, asked.reference, tables, asked.columns
    )
    finding = Finding(source, chosen.expression, column, labels, asked, result, origin, matrices)
    finding = replace(finding, unit=unit_of(chosen), within=columns.get("within"))
    if selection:
        origin = replace(origin, picked=selection.about)
        finding = replace(finding, origin=origin, caveat=selection.caveat(bool(asked.sample)))
    state.findings[number] = finding
    return {
        "id": number,
        "subject": str(origin),
        "quick": matrices.quick_tests(chosen.info, asked, time.perf_counter() - started),
        "methods": methods_line(finding),
        **describe_result(finding),
    }


@action
async def release_others(call: Call, *, result: int) -> None:
    """Free what the page no longer shows: thousands of groups take hundreds of MB."""
    state.keep_only(result)
