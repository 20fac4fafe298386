"""Copies a file that is stored by cell into scratch storage, bucket by bucket.

The file is then read once, however large it is.
"""

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix
from tilewave.host.scratch import ScratchFile
from tilewave.markers.input.buckets import PLACE, Buckets


class Spill:
    """`files` are for the values, their places, and each cell's number of them in each bucket.

    Even those numbers would fill the memory, if all buckets' were held.
    """

    def __init__(self, n_cells: int, buckets: Buckets, files: list[ScratchFile]) -> None:
        self._n_cells, self.buckets = n_cells, buckets
        self._values, self._places, self._lengths = files

    @staticmethod
    def file_sizes(n_values: int, n_cells: int, buckets: Buckets) -> tuple[int, ...]:
        return 4 * n_values, PLACE.itemsize * n_values, 4 * n_cells * len(buckets.genes)

    async def add(self, block: Block) -> None:
        """Take the next cells."""
        values, indices, pointers = block.sparse()
        runs = self._places.find_runs(indices, pointers, self.buckets.bits, len(self.buckets.genes))
        if runs is None:
            block.require_indices_inside()
            order, runs = self.buckets.sort_into_runs(indices, pointers)
            values, indices = values[order], indices[order]
        await self._values.append(values, *runs)
        await self._places.append(np.ascontiguousarray(indices, np.int32), *runs, self.buckets.bits)
        rows = np.arange(len(runs.lengths))[:, None] * block.n_lines
        lengths = runs.lengths.astype(np.uint32).ravel()
        await self._lengths.append(lengths, rows, np.full_like(rows, block.n_lines))

    async def finish(self) -> None:
        for file in self._values, self._places, self._lengths:
            await file.finish()

    async def open(self, number: int) -> Matrix:
        lengths, genes = await self._lengths.read(number, range(self._n_cells)), self.buckets.genes
        shape = self._n_cells, len(genes[number])
        matrix = ScratchMatrix([self._values, self._places], number, lengths, shape, by_gene=False)
        matrix.first_gene = genes[number].start
        return matrix


class ScratchMatrix(Matrix):
    """A sparse matrix whose values and indices are one part each of two scratch files."""

    is_in_file = True

    def __init__(
        self,
        files: list[ScratchFile],
        part: int,
        line_lengths: NDArray[np.integer],
        shape: tuple[int, int],
        *,
        by_gene: bool,
    ) -> None:
        self._files, self._part, self.by_gene = files, part, by_gene
        self.n_cells, self.n_genes = shape
        self._pointers = np.append(0, line_lengths.cumsum(dtype=np.int64))

    def line_starts(self) -> NDArray[np.int64]:
        return self._pointers

    async def read(self, lines: range) -> Block:
        pointers = self._pointers[lines.start : lines.stop + 1]
        items = range(int(pointers[0]), int(pointers[-1]))
        values, indices = [await file.read(self._part, items) for file in self._files]
        return Block(*self._extent(lines), self.by_gene, values, indices, pointers - pointers[0])
