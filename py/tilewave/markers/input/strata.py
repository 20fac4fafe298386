"""Splits a matrix by its cells in one pass, so that each stratum is then read by itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix, Sliceable, SparseMatrix
from tilewave.host.scratch import ScratchFile
from tilewave.markers.input.reader import MatrixReader, Report, steps_through

# A value and its index.
BYTES_PER_VALUE = 8
# While it is sorted into its stratum, a value takes this much.
_WORKING_BYTES = 80
_MOST_VALUES_PER_STEP = 2 << 20


async def split_cells(
    reader: MatrixReader,
    strata: list[NDArray[np.intp]],
    scratch: ScratchFile | None,
    budget: int,
    report: Report,
) -> list[Matrix]:
    """Return the values of each stratum's cells, which ascend, as the reader normalises them.

    They are kept in `scratch`, or without one in memory.
    """
    matrix = reader.expression.matrix
    stratum_of = np.full(matrix.n_cells, len(strata), np.uint16)
    place_of = np.zeros(matrix.n_cells, np.intp)
    for number, cells in enumerate(strata):
        stratum_of[cells], place_of[cells] = number, np.arange(len(cells))
    parts = [_Stratum(len(cells), matrix, scratch) for cells in strata]
    most_values = min(budget // _WORKING_BYTES + 1, _MOST_VALUES_PER_STEP)
    for lines in steps_through(matrix, most_values=most_values):
        cell, gene, value = (await reader.read(matrix, lines)).nonzeros()
        if not np.isfinite(value).all():
            raise await reader.describe_not_finite(0)
        owners = stratum_of[cell]
        order = np.argsort(owners, kind="stable")
        cuts = owners[order].searchsorted(np.arange(len(strata) + 1))
        for number, (part, cells) in enumerate(zip(parts, strata, strict=True)):
            own = order[cuts[number] : cuts[number + 1]]
            if matrix.by_gene:
                part.append(lines, gene[own], place_of[cell[own]], value[own])
            else:
                own_lines = range(*cells.searchsorted([lines.start, lines.stop]))
                part.append(own_lines, place_of[cell[own]], gene[own], value[own])
        await report(lines.stop / matrix.n_lines)
    return list(parts)


class _Stratum(Matrix):
    """A sparse matrix that lies as the whole does, in pieces of lines."""

    def __init__(self, n_cells: int, whole: Matrix, scratch: ScratchFile | None) -> None:
        self.n_cells, self.n_genes, self.by_gene = n_cells, whole.n_genes, whole.by_gene
        self._scratch, self.is_in_file = scratch, scratch is not None
        self._pieces: list[tuple[range, SparseMatrix]] = []

    def append(self, lines: range, line: Any, place: Any, values: NDArray[np.float32]) -> None:
        """Take the next lines' values, with the line and the place in it of each."""
        if lines:
            pointers = line.searchsorted(np.arange(lines.start, lines.stop + 1))
            shape = (self.width, len(lines)) if self.by_gene else (len(lines), self.width)
            arrays = self._keep(values), self._keep(place.astype(np.int32))
            self._pieces.append(
                (lines, SparseMatrix(*arrays, pointers, shape, by_gene=self.by_gene))
            )

    def _keep(self, array: NDArray[Any]) -> Sliceable:
        if self._scratch is None or not len(array):
            return array
        return _InScratch(self._scratch, self._scratch.append(array), array.dtype, array.shape)

    def line_starts(self) -> NDArray[np.int64]:
        lengths = (np.diff(piece.line_starts()) for _, piece in self._pieces)
        return np.concatenate([[0], *lengths]).cumsum(dtype=np.int64)

    async def read(self, lines: range) -> Block:
        values, indices, lengths = [], [], [np.zeros(1, np.int64)]
        for own, piece in self._pieces:
            first, stop = max(lines.start, own.start), min(lines.stop, own.stop)
            if first < stop:
                block = await piece.read(range(first - own.start, stop - own.start))
                assert block.indices is not None and block.pointers is not None
                values.append(block.values)
                indices.append(block.indices)
                lengths.append(np.diff(block.pointers))
        (cells, genes), pointers = self._extent(lines), np.concatenate(lengths).cumsum()
        return Block(
            cells, genes, self.by_gene, np.concatenate(values), np.concatenate(indices), pointers
        )


@dataclass(frozen=True)
class _InScratch:
    file: ScratchFile
    start: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def __getitem__(self, span: slice) -> NDArray[Any]:
        array = np.empty(span.stop - span.start, self.dtype)
        if len(array):
            self.file.read_into(array, self.start + span.start * self.dtype.itemsize)
        return array
