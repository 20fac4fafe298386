"""The Markers tab's actions, but for its figures."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app import marker_views as views
from tilewave.app.marker_example import Example
from tilewave.app.marker_finding import Finding
from tilewave.app.marker_methods import methods_line
from tilewave.app.marker_session import session
from tilewave.app.table import Query, Table
from tilewave.app.worker import Call, Download, action
from tilewave.core.errors import InputError
from tilewave.core.run import Progress, RunOptions
from tilewave.formats.expression import AmbiguousOrientationError, ExpressionFile, open_expression
from tilewave.formats.label_table import read_label_table
from tilewave.formats.tables import csv_chunks
from tilewave.host.files import naming_file
from tilewave.markers.gene_values import looks_like_counts
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions
from tilewave.markers.result import COLUMNS, MarkerResult

_result_numbers = count(1)


def loaded() -> tuple[ExpressionFile | None, MarkerResult | None]:
    """Return the open file and the last result, for the Console."""
    results = (finding.result for finding in reversed(session.findings.values()))
    return session.source, next(results, None)


@action
async def open_files(call: Call, *, orientation: str | None) -> dict[str, Any]:
    """Open the user's data, or return a `question`. Until then, the file before stays open."""
    try:
        source = await open_expression(call.files, orientation=orientation)
    except AmbiguousOrientationError as doubt:
        return {"question": views.describe_doubt(call.files[0].name, doubt)}
    with ExitStack() as on_failure:
        summary = views.describe_source(on_failure.enter_context(source))
        on_failure.pop_all()
    session.adopt(source)
    return summary


@action
async def open_example(call: Call) -> dict[str, Any]:
    session.adopt(Example())
    return views.describe_source(session.opened())


@action
async def open_labels(call: Call) -> dict[str, Any]:
    if len(call.files) != 1:
        raise InputError(f"The labels come in one table, not {len(call.files)}. Drop just one.")
    source = session.opened()
    session.joined = read_label_table(call.files[0]).join(source.cell_names)
    added = [replace(column, name=name) for name, column in session.table_columns().items()]
    return {
        "matched": session.joined.summary,
        "columns": views.column_options([*added, *source.label_columns]),
        "likely_column": views.likely_column(added),
    }


@action
async def holds_counts(call: Call, *, matrix: int) -> bool:
    source = session.opened()
    with naming_file(source.name):
        return await looks_like_counts(source.expression(source.matrices[matrix]))


@action
async def list_groups(call: Call, *, column: str, subset: list[str] | None) -> dict[str, Any]:
    return views.describe_groups(session.labels_within(column, subset))


@action
async def run(
    call: Call,
    *,
    matrix: int,
    gene_names: str | None,
    column: str,
    subset: list[str] | None,
    groups: list[str] | None,
    options: dict[str, Any],
    backend: str,
    max_memory_mb: float | None,
    shown: int | None,
) -> dict[str, Any]:
    """Find markers. The result `shown` is kept too: a late Cancel leaves the page showing it."""
    if groups == []:
        raise InputError("No group is ticked. Tick at least one under “Groups to test”.")
    source = session.opened()
    info = source.matrices[matrix]
    labels = session.labels_within(column, subset)
    asked = MarkerOptions(groups=None if groups is None else tuple(groups), **options)
    how = RunOptions(backend, max_memory_mb, call.progress)
    session.findings = {key: kept for key, kept in session.findings.items() if key == shown}
    with naming_file(source.name):
        expression = source.expression(info, gene_names)
        result = await find_markers(expression, labels, asked, how)
    number = next(_result_numbers)
    finding = session.findings[number] = Finding(source, expression, column, labels, asked, result)
    within = "" if subset is None else f", where {subset[0]} is {subset[1]}"
    subject = f"{source.name}, matrix {info.name}, grouped by {column}{within}"
    return {
        "id": number,
        "subject": subject,
        "methods": methods_line(finding, subject),
        **views.describe_result(finding),
    }


@action
async def release_others(call: Call, *, result: int) -> None:
    """Free what the page no longer shows: thousands of groups take hundreds of MB."""
    session.findings = {result: session.findings[result]}


@action
async def table_page(
    call: Call, *, result: int, group: str, query: dict[str, Any]
) -> dict[str, Any]:
    return _gene_table(result, group).page(Query(**query))


@action
async def find_gene(
    call: Call, *, result: int, group: str, row: int = 0, gene: int | None = None
) -> dict[str, Any]:
    """Return a gene's number, its name, and its row in the table unless it was filtered out."""
    finding = session.findings[result]
    genes, _ = finding.ranked(group)
    if gene is None:
        gene = int(genes[row] if len(genes) else finding.unfiltered(group)[0][0])
    rows = np.flatnonzero(genes == gene).tolist()
    return {"gene": gene, "name": finding.result.gene_names[gene], "row": next(iter(rows), None)}


@action
async def gene_list(
    call: Call, *, result: int, group: str, query: dict[str, Any], count: int | None
) -> str:
    """Return the table's first genes as it is sorted and searched, one a line."""
    found = session.findings[result].result
    wanted = replace(Query(**query), start=0, count=count or len(found.gene_names))
    rows = _gene_table(result, group).page(wanted)["ids"]
    return "\n".join(found.table(group)["names"][rows])


@action
async def download_csv(call: Call, *, result: int) -> Download:
    name = f"{PurePosixPath(session.opened().name).stem} markers.csv".replace(" ", "_")
    tables = _counted_tables(session.findings[result].result, call)
    return Download(name, "text/csv", csv_chunks(COLUMNS, tables))


def _counted_tables(result: MarkerResult, call: Call) -> Iterator[dict[str, NDArray[Any]]]:
    """Progress goes by groups, since with filters the number of rows is known only at the end."""
    for done, group in enumerate(result.groups):
        call.progress(Progress("Writing the CSV", done / len(result.groups)))
        table = result.table(group)
        yield {"group": np.full(len(table["names"]), group, object), **table}


@lru_cache(maxsize=1)
def _gene_table(result: int, group: str) -> Table:
    return views.gene_table(session.findings[result].result.table(group))
