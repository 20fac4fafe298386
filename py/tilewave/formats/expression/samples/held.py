"""A sample copied into memory, so that hundreds of them need no open files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.core.matrix import Matrix, SparseMatrix
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.tables.coordinates import Coordinates
from tilewave.host.files import naming_file

MAX_JOINED = 300_000_000
_VALUES_PER_PIECE = 2 << 20


@dataclass(frozen=True)
class HeldMatrix:
    """`pieces` hold the cells in order. `genes` has each column of names, the default first."""

    info: MatrixInfo
    pieces: Sequence[Matrix]
    genes: Mapping[str, Sequence[str]]
    is_whole: bool

    @property
    def n_stored(self) -> int:
        return sum(int(piece.line_starts()[-1]) for piece in self.pieces)


@dataclass(frozen=True)
class HeldSample:
    name: str
    cell_names: Sequence[str]
    matrices: Mapping[str, HeldMatrix]
    labels: Mapping[str, Labels]
    numbers: Mapping[str, NDArray[Any]]
    embeddings: Mapping[str, Coordinates]
    default_grouping: str | None
    notes: Sequence[str]


class Holder:
    """Copies samples, up to the limit for all of them together."""

    def __init__(self) -> None:
        self._n_stored = 0
        # Samples mostly have the same genes, whose names are then kept once.
        self._gene_lists: dict[tuple[str, ...], tuple[str, ...]] = {}

    async def hold(self, file: ExpressionFile, name: str, report: ReportShare) -> HeldSample:
        matrices = {}
        for info in file.matrices:
            with naming_file(file.name):
                expression = file.expression(info)
                pieces, is_whole = await self._copy(expression.matrix, report)
            columns = file.gene_name_columns(info)
            lists = [tuple(file.expression(info, column).gene_names) for column in columns]
            genes = {
                c: self._gene_lists.setdefault(n, n) for c, n in zip(columns, lists, strict=True)
            }
            matrices[info.name] = HeldMatrix(
                replace(info, log_base=expression.log_base), pieces, genes, is_whole
            )
        labels = {column.name: file.labels(column.name) for column in file.label_columns}
        maps = {each: file.embedding(each) for each in file.embeddings}
        numbers = {column: file.numbers(column) for column in file.number_columns}
        cells, grouping = list(file.cell_names), file.default_grouping
        return HeldSample(name, cells, matrices, labels, numbers, maps, grouping, file.notes)

    async def _copy(self, matrix: Matrix, report: ReportShare) -> tuple[list[Matrix], bool]:
        """Return the matrix by cell, and whether its values are all whole."""
        starts = matrix.line_starts()
        cuts = starts.searchsorted(np.arange(0, starts[-1], _VALUES_PER_PIECE))
        bounds = sorted({0, *cuts.tolist(), matrix.n_lines})
        pieces: list[Matrix] = []
        unsorted, is_whole = [], True
        for lines in map(range, bounds, bounds[1:]):
            cells, genes, values = (await matrix.read(lines)).nonzeros()
            self._n_stored += len(values)
            require_room_to_join(self._n_stored)
            is_whole &= bool((values == np.rint(values)).all())
            genes, values = _narrowed(genes.astype(np.int32)), _narrowed(values)
            if matrix.by_gene:
                unsorted.append((cells.astype(np.int32), genes, values))
            else:
                pieces.append(_by_cell(lines, matrix.n_genes, cells, genes, values))
            await report(lines.stop / matrix.n_lines)
        if unsorted:
            cells, genes, values = map(np.concatenate, zip(*unsorted, strict=True))
            order = np.argsort(cells, kind="stable")
            entries = cells[order], genes[order], values[order]
            pieces.append(_by_cell(range(matrix.n_cells), matrix.n_genes, *entries))
        return pieces, is_whole


def require_room_to_join(n_stored: int) -> None:
    if n_stored > MAX_JOINED:
        raise InputError(
            f"The samples have over {MAX_JOINED:,} non-zero values together, the limit. Choose "
            "fewer, or join them with anndata.concat() and save one .h5ad, which is read in slices."
        )


def _by_cell(
    own: range, n_genes: int, cells: NDArray[Any], genes: NDArray[Any], values: NDArray[Any]
) -> Matrix:
    pointers = cells.searchsorted(np.arange(own.start, own.stop + 1, dtype=cells.dtype))
    return SparseMatrix(values, genes, pointers, (len(own), n_genes))


def _narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """Counts and genes' numbers mostly fit two bytes, which halves the memory."""
    with np.errstate(invalid="ignore"):
        narrow = numbers.astype(np.uint16)
    return narrow if (narrow == numbers).all() else numbers
