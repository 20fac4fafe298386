"""The actions behind the Markers tab's figures."""

import asyncio
from typing import Any

from tilewave.app.markers import figures
from tilewave.app.markers.finding import GROUPS_PER_FIGURE
from tilewave.app.markers.state import state
from tilewave.app.worker import Call, Download, action
from tilewave.core.run import Progress
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.host.files import naming_file


@action
async def figure(call: Call, **request: Any) -> dict[str, Any]:
    origin = state.findings[request["result"]].origin
    named = {"subject": str(origin), "file_name": _file_name("", **request)}
    return (await _make(call, **request)).for_page() | named


@action
async def download_csv(call: Call, **request: Any) -> Download:
    columns = (await _make(call, **request)).columns
    return Download(_file_name(".csv", **request), "text/csv", csv_chunks([columns]))


def _file_name(
    suffix: str, *, result: int, group: str, kind: str, gene: int | None, embedding: str | None
) -> str:
    finding = state.findings[result]
    # Other figures show many groups, and depend on the chosen one only where they cannot show all.
    is_partial = len(finding.result.groups) > GROUPS_PER_FIGURE
    contents = (
        group if kind == "volcano" or is_partial else "",
        "" if gene is None else str(finding.result.gene_names[gene]),
        kind if embedding is None else figures.embedding_label(embedding),
    )
    return finding.origin.file_name(*contents, suffix=suffix)


async def _make(
    call: Call, *, result: int, group: str, kind: str, gene: int | None, embedding: str | None
) -> figures.Figure:
    finding = state.findings[result]
    if gene is None:
        if embedding is not None:
            return figures.map_of_groups(finding, group, embedding)
        return {"volcano": figures.volcano, "dots": figures.dot_plot}[kind](finding, group)

    async def report(fraction: float) -> None:
        call.progress(Progress("Reading the top genes from the file", fraction))
        await asyncio.sleep(0)

    with naming_file(finding.source.name):
        values = await finding.values(gene, group, report)
    if embedding is not None:
        return figures.map_of_gene(finding, gene, values, embedding)
    return figures.distribution(finding, group, gene, values)
