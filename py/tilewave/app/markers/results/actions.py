"""The actions behind a result's table and downloads."""

import io
import zipfile
from functools import lru_cache
from typing import Any

import numpy as np

from tilewave.app.markers.results.shown import Shown
from tilewave.app.markers.results.table import GeneListing, listing
from tilewave.app.markers.state import state
from tilewave.app.table import Query
from tilewave.app.worker import Call, Download, action
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.markers.result import all_columns


@action
async def table_page(
    call: Call, *, result: int, group: str, within: str | None, query: dict[str, Any]
) -> dict[str, Any]:
    return _listing(result, group, within).table.page(Query(**query))


@action
async def find_gene(
    call: Call,
    *,
    result: int,
    group: str,
    within: str | None,
    row: int = 0,
    gene: int | None = None,
) -> dict[str, Any]:
    """Return a gene's number, its name, and its row in the table unless it was filtered out."""
    shown = Shown(state.findings[result], group, within)
    genes = _listing(result, group, within).genes
    found: int | None = row
    if gene is None and len(genes):
        gene = int(genes[row])
    else:
        gene = int(shown.unfiltered(next(iter(shown.own_parts)))[0][0]) if gene is None else gene
        found = next(iter(np.flatnonzero(genes == gene).tolist()), None)
    return {"gene": gene, "name": shown.result.gene_names[gene], "row": found}


@action
async def gene_list(
    call: Call,
    *,
    result: int,
    group: str,
    within: str | None,
    query: dict[str, Any],
    count: int | None,
) -> str:
    """Return the table's first genes as it is sorted and searched, one a line and each once."""
    listed = _listing(result, group, within)
    rows = listed.table.rows(Query(**query))
    return "\n".join(list(dict.fromkeys(listed.names[rows]))[:count])


@action
async def download_csv(call: Call, *, result: int) -> Download:
    finding = state.findings[result]
    chunks = csv_chunks(all_columns(finding.result, call.progress))
    return Download(finding.origin.file_name("markers", suffix=".csv"), "text/csv", chunks)


@action
async def download_sums(call: Call, *, result: int) -> Download:
    """Return the two tables of the command's `--sums` as one zip."""
    finding, packed = state.findings[result], io.BytesIO()
    tables = zip(("counts.csv", "samples.csv"), finding.result.sample_sums(), strict=True)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in tables:
            archive.writestr(name, "".join(csv_chunks([table])))
    name = finding.origin.file_name("sums", suffix=".zip")
    return Download(name, "application/zip", [packed.getvalue()])


@lru_cache(maxsize=1)
def _listing(result: int, group: str, within: str | None) -> GeneListing:
    return listing(Shown(state.findings[result], group, within))
