"""Reads a Matrix Market file, whichever way it lies, and names its cells and genes."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import basename
from typing import IO

import numpy as np

from tilewave.core.errors import InputError
from tilewave.core.matrix import SparseMatrix, as_float32
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.market.lists import read_name_list
from tilewave.formats.expression.market.parts import MarketParts
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.streams import ReadableFile, open_source, require_room, whole_lines

# R's writeMM writes a pattern, with no values, when they are all 1.
_BANNER = re.compile(
    rb"(?:\xef\xbb\xbf)?%%MatrixMarket\s+matrix\s+coordinate\s+"
    rb"((?:unsigned-)?integer|real|double|pattern)\s+general\s*",
    re.IGNORECASE,
)
_SIZES = re.compile(rb"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*")
# kb-python, Parse and alevin. Their names settle how a square matrix lies.
_HAS_CELLS_IN_ROWS = re.compile(r"cells_x_genes|count_matrix\.|DGE\.|quants_mat")
_LONGEST_COMMENT = 1 << 16
# Gzip packs lines that all differ to about a byte each, at best.
_MOST_ENTRIES_PER_BYTE = 20
_AGAIN = "Download, copy or export it again."


@dataclass(frozen=True)
class _Header:
    n_rows: int
    n_columns: int
    n_entries: int
    has_values: bool


def count_entries(entries: ReadableFile) -> int:
    """Return how many values the file promises, having read only its start."""
    with open_source(entries, _LONGEST_COMMENT) as stream:
        return _read_header(stream, entries.size).n_entries


async def open_market_matrix(parts: MarketParts, report: ReportShare) -> ExpressionFile:
    cells, genes = read_name_list(parts.cells), read_name_list(parts.genes)
    with open_source(parts.entries) as stream:
        header = _read_header(stream, parts.entries.size)
        shape, usual = (header.n_rows, header.n_columns), (len(genes), len(cells))
        if shape not in (usual, usual[::-1]):
            raise InputError(
                f"The matrix is {shape[0]:,} by {shape[1]:,}, but {parts.genes.name} lists "
                f"{len(genes):,} genes and {parts.cells.name} {len(cells):,} cells. Choose three "
                "whole files of one sample."
            )
        is_named_so = bool(_HAS_CELLS_IN_ROWS.search(basename(parts.entries.name)))
        cells_in_rows = shape != usual or (shape == usual[::-1] and is_named_so)
        matrix = await _read_entries(stream, header, cells_in_rows, report)
    file = ExpressionFile(parts.entries.name, list(cells.cell_names()))
    columns = genes.gene_columns()
    if parts.symbols:
        try:
            columns["gene_symbols"] = _read_symbols(parts.symbols, len(genes))
        except InputError as error:
            file.notes += (f"Warning: {error} The genes keep their IDs.",)
    file.add_sparse(matrix, GeneList(columns, genes.feature_types()))
    return file


def _read_symbols(source: ReadableFile, n_genes: int) -> Sequence[str]:
    if len(symbols := read_name_list(source)) != n_genes:
        raise InputError(f"{source.name}: It lists {len(symbols):,} of {n_genes:,} genes.")
    return symbols.columns[0]


def _read_header(stream: IO[bytes], n_bytes: int) -> _Header:
    if not (banner := _BANNER.fullmatch(stream.readline(_LONGEST_COMMENT))):
        raise InputError(
            "This is not a Matrix Market file of the kind 'coordinate general'. If it was written "
            "from a dense array, make that sparse first, as with scipy.sparse.csr_array(). "
            "Otherwise download or copy it again."
        )
    line = b"%"
    while line.startswith(b"%") or line.isspace():
        line = stream.readline(_LONGEST_COMMENT)
    if not (sizes := _SIZES.fullmatch(line)):
        raise InputError(f"The line with the matrix's size is missing or damaged. {_AGAIN}")
    n_rows, n_columns, n_entries = map(int, sizes.groups())
    require_room(n_entries)
    if n_entries > _MOST_ENTRIES_PER_BYTE * n_bytes:
        raise InputError(
            f"The file is too short for the {n_entries:,} entries it promises. {_AGAIN}"
        )
    return _Header(n_rows, n_columns, n_entries, banner[1].lower() != b"pattern")


async def _read_entries(
    stream: IO[bytes], header: _Header, cells_in_rows: bool, report: ReportShare
) -> SparseMatrix:
    count, step = header.n_entries, -1 if cells_in_rows else 1
    n_genes, n_cells = (header.n_rows, header.n_columns)[::step]
    genes, cells = np.empty(count, np.int32), np.empty(count, np.int32)
    values = np.empty(count, np.float32)
    filled, fields = 0, "i4,i4,f8" if header.has_values else "i4,i4"
    for chunk in filter(bytes.strip, whole_lines(stream)):
        try:
            read = np.loadtxt(io.BytesIO(chunk), fields, comments=None, ndmin=1, unpack=True)
        except ValueError as error:
            raise InputError(
                f"The file is damaged: a line is not a gene, a cell and a value. {_AGAIN}"
            ) from error
        gene, cell = read[:2][::step]
        if min(gene.min(), cell.min()) < 1 or gene.max() > n_genes or cell.max() > n_cells:
            raise InputError(f"The file is damaged: an entry lies outside the matrix. {_AGAIN}")
        span = slice(filled, filled := filled + len(gene))
        if filled > count:
            break
        genes[span], cells[span] = gene - 1, cell - 1
        values[span] = as_float32(read[2]) if header.has_values else 1
        await report(filled / count)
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
