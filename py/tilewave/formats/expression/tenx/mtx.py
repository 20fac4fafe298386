"""Cell Ranger's three text files: a Matrix Market matrix, its barcodes and its features."""

import asyncio
import io
import re
from collections.abc import Sequence
from typing import IO

import numpy as np

from tilewave.core.errors import InputError, list_names
from tilewave.core.matrix import SparseMatrix, as_float32
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.streams import ReadableFile, open_source, require_room, whole_lines
from tilewave.formats.tables.sheets import read_table_bytes, table_text
from tilewave.host.files import naming_file

# GEO puts the sample's name before each file's own.
PART = re.compile(
    r"(?P<sample>.*?)"
    r"((?P<matrix>(matrix)?\.mtx)|((?P<barcodes>barcodes)|(?P<features>features|genes))\.(tsv|txt))"
    r"(\.gz)?",
    re.IGNORECASE,
)
_BANNER = re.compile(rb"%%MatrixMarket\s+matrix\s+coordinate\s+(integer|real)\s+general\s*", re.I)
_SIZES = re.compile(rb"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*")
_LONGEST_COMMENT = 1 << 16
_AGAIN = "Download, copy or export it again."


async def open_tenx_mtx(sources: Sequence[ReadableFile]) -> ExpressionFile:
    """Open the one matrix among these files, and pass over the others."""
    entries, barcodes, features = _three_parts(sources)
    cells = [line.partition("\t")[0] for line in _lines(barcodes)]
    rows = [line.split("\t") for line in _lines(features)]
    genes = {"gene_symbols": [row[:2][-1] for row in rows], "gene_ids": [row[0] for row in rows]}
    with open_source(entries) as stream:
        n_genes, n_cells, n_entries = _read_sizes(stream)
        if (n_genes, n_cells) != (len(rows), len(cells)):
            raise InputError(
                f"The matrix has {n_genes:,} genes and {n_cells:,} cells, but {features.name} "
                f"lists {len(rows):,} and {barcodes.name} {len(cells):,}. Choose three whole "
                "files of one sample, without header lines."
            )
        matrix = await _read_entries(stream, n_genes, n_cells, n_entries)
    file = ExpressionFile(entries.name, cells)
    file.add_sparse(matrix, GeneList(genes, ["".join(row[2:3]) for row in rows]))
    return file


def _three_parts(sources: Sequence[ReadableFile]) -> list[ReadableFile]:
    parts = [(match, source) for source in sources if (match := PART.fullmatch(source.name))]
    samples = [match["sample"] for match, _ in parts if match["matrix"]]
    found = []
    for role, usual in (
        ("matrix", "matrix.mtx"),
        ("barcodes", "barcodes.tsv"),
        ("features", "features.tsv or genes.tsv"),
    ):
        choices = [source for match, source in parts if match[role]]
        own = [source for match, source in parts if match[role] and match["sample"] in samples]
        choices = own or choices
        if not choices:
            raise InputError(
                f"{parts[0][1].name}: A 10x matrix is three files, and {usual} is missing. "
                "Choose the matrix, the barcodes and the features together, or their folder."
            )
        if len(choices) > 1:
            raise InputError(
                f"{choices[0].name}: There are several {role} files: "
                f"{list_names([source.name for source in choices], 4)}. "
                "Choose the three files of one sample."
            )
        found += choices
    return found


def _lines(source: ReadableFile) -> list[str]:
    with naming_file(source.name):
        lines = table_text(read_table_bytes(source)).splitlines()
    return list(filter(None, map(str.strip, lines)))


def _read_sizes(stream: IO[bytes]) -> list[int]:
    if not _BANNER.fullmatch(line := stream.readline(_LONGEST_COMMENT)):
        raise InputError(
            f"This is not a Matrix Market file of the kind 'coordinate general'. {_AGAIN}"
        )
    while line.startswith(b"%") or line.isspace():
        line = stream.readline(_LONGEST_COMMENT)
    if not (sizes := _SIZES.fullmatch(line)):
        raise InputError(f"The line with the matrix's size is missing or damaged. {_AGAIN}")
    return list(map(int, sizes.groups()))


async def _read_entries(stream: IO[bytes], n_genes: int, n_cells: int, count: int) -> SparseMatrix:
    require_room(count)
    genes, cells = np.empty(count, np.int32), np.empty(count, np.int32)
    values = np.empty(count, np.float32)
    filled = 0
    for chunk in filter(bytes.strip, whole_lines(stream)):
        try:
            gene, cell, value = np.loadtxt(
                io.BytesIO(chunk), "i4,i4,f8", comments=None, ndmin=1, unpack=True
            )
        except ValueError as error:
            raise InputError(
                f"The file is damaged: a line is not a gene, a cell and a value. {_AGAIN}"
            ) from error
        if min(gene.min(), cell.min()) < 1 or gene.max() > n_genes or cell.max() > n_cells:
            raise InputError(f"The file is damaged: an entry lies outside the matrix. {_AGAIN}")
        span = slice(filled, filled := filled + len(value))
        if filled > count:
            break
        genes[span], cells[span], values[span] = gene - 1, cell - 1, as_float32(value)
        await asyncio.sleep(0)
    if filled != count:
        raise InputError(
            f"The file is damaged or incomplete: it promises {count:,} entries and holds "
            f"{'more' if filled > count else f'{filled:,}'}. {_AGAIN}"
        )
    if (cells[1:] < cells[:-1]).any():
        order = np.argsort(cells, kind="stable")
        for array in (genes, cells, values):
            array[:] = array[order]
    pointers = np.searchsorted(cells, np.arange(n_cells + 1, dtype=np.int32))
    return SparseMatrix(values, genes, pointers, (n_cells, n_genes))
