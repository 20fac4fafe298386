"""The actions behind the Markers tab's figures."""

import asyncio
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.figures import levels
from tilewave.app.markers.figures.conditions import overview, samples
from tilewave.app.markers.figures.distribution import distribution
from tilewave.app.markers.figures.figure import Figure
from tilewave.app.markers.figures.rows import Split, rows_of
from tilewave.app.markers.figures.volcano import volcano
from tilewave.app.markers.results.shown import Shown
from tilewave.app.markers.state import state
from tilewave.app.worker import Call, Download, action
from tilewave.core.matrix import Floats
from tilewave.core.run import Progress
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.host.files import naming_file
from tilewave.markers.input.reader import Report

_MOST_SPLIT_VALUES = 50
# The dot plot, the heatmap and their CSV share one pass over the file.
_last_sums: dict[tuple[object, ...], Floats] = {}


@dataclass(frozen=True)
class Request:
    """`gene` is the chosen one, `genes` a pasted list, and `split` a column."""

    result: int
    group: str
    kind: str
    within: str | None = None
    gene: int | None = None
    genes: str = ""
    split: str | None = None

    @property
    def shown(self) -> Shown:
        return Shown(state.findings[self.result], self.group, self.within)


@action
async def figure(call: Call, **asked: Any) -> dict[str, Any]:
    request = Request(**asked)
    named = {"subject": str(request.shown.finding.origin), "file_name": _file_name(request, "")}
    return (await _make(call, request)).for_page() | named


@action
async def download_csv(call: Call, **asked: Any) -> Download:
    request = Request(**asked)
    columns = (await _make(call, request)).columns
    return Download(_file_name(request, ".csv"), "text/csv", csv_chunks([columns]))


@action
async def split_columns(call: Call, *, result: int) -> list[str]:
    """Return the columns that a figure of this result can be split by."""
    finding = state.findings[result]
    used = finding.column, finding.options.within
    columns = (each for each in state.opened().columns() if each.name not in used)
    return [each.name for each in columns if 1 < each.n_groups <= _MOST_SPLIT_VALUES]


def _file_name(request: Request, suffix: str) -> str:
    shown, kind = request.shown, request.kind
    # Other figures show many groups, and depend on the chosen one only where they cannot show all.
    is_own = kind in ("volcano", "overview", "samples") or shown.groups != shown.result.groups
    contents = (
        request.group * is_own,
        request.within or "",
        "" if request.gene is None else str(shown.result.gene_names[request.gene]),
        kind,
        request.split or "",
    )
    return shown.finding.origin.file_name(*contents, suffix=suffix)


async def _make(call: Call, request: Request) -> Figure:
    shown, gene = request.shown, request.gene

    async def report(fraction: float) -> None:
        call.progress(Progress("Reading the genes", fraction))
        await asyncio.sleep(0)

    if request.kind == "volcano":
        return volcano(shown)
    if request.kind == "overview" and shown.finding.within is not None:
        return overview(shown, shown.finding.within)
    if request.kind == "samples" and gene is not None:
        return samples(shown, gene)
    split = request.split and Split(request.split, state.opened().labels(request.split))
    rows = rows_of(shown, split or None)
    if gene is not None:
        return distribution(shown, rows, gene, await _read(shown, gene, report))
    genes = levels.choose_genes(shown, request.genes)
    key = request.result, hash(rows.of_cell.tobytes()), *genes.numbers
    if (sums := _last_sums.get(key)) is None:
        with naming_file(shown.finding.source.name):
            sums = await levels.sums_of(shown, rows, genes.numbers, report)
        _last_sums.clear()
        _last_sums[key] = sums
    return levels.levels(shown, rows, genes, sums)


async def _read(shown: Shown, gene: int, report: Report) -> NDArray[np.float32]:
    """Where that takes a pass over the file, it keeps the top genes too, this group's first."""
    own = next(iter(shown.own_parts.values())).of_group(shown.group)[0][:10].tolist()
    with naming_file(shown.finding.source.name):
        return await shown.finding.read(gene, [*own, *shown.likely_genes()], report)
