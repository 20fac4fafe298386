"""Some neighbouring genes of a matrix, as a matrix of their own."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, DenseMatrix, Matrix, SparseMatrix
from tilewave.markers.input.reader import steps_through


class GeneRange(Matrix):
    """Its genes count from 0. If it is stored by cell, reading it reads the whole."""

    def __init__(self, whole: Matrix, genes: range) -> None:
        self._whole, self._genes = whole, genes
        self.n_cells, self.n_genes = whole.n_cells, len(genes)
        self.by_gene, self.is_in_file = whole.by_gene, whole.is_in_file

    def line_starts(self) -> NDArray[np.int64]:
        """By cell these are the whole's, which is what a read holds before it is narrowed."""
        starts, genes = self._whole.line_starts(), self._genes
        if self.by_gene:
            starts = starts[genes.start : genes.stop + 1] - starts[genes.start]
        return starts

    async def read(self, lines: range) -> Block:
        genes = self._genes
        if self.by_gene:
            return replace(await self._whole.read(genes[lines.start : lines.stop]), genes=lines)
        block = await self._whole.read(lines)
        if block.indices is None or block.pointers is None:
            columns = block.values.reshape(len(lines), -1)[:, genes.start : genes.stop]
            return Block(*self._extent(lines), False, columns.flatten())
        block.require_indices_inside()
        kept = np.flatnonzero((block.indices >= genes.start) & (block.indices < genes.stop))
        indices = block.indices[kept].astype(np.int32) - genes.start
        pointers = kept.searchsorted(block.pointers).astype(np.int64)
        return Block(*self._extent(lines), False, block.values[kept], indices, pointers)

    async def copied(self) -> Matrix:
        """Return these genes in arrays that hold nothing else."""
        blocks = [await self.read(lines) for lines in steps_through(self)]
        values = np.concatenate([block.values for block in blocks])
        if blocks[0].indices is None:
            return DenseMatrix(values.reshape(self.n_lines, self.width), by_gene=self.by_gene)
        indices = np.concatenate([block.indices for block in blocks if block.indices is not None])
        lengths = [np.diff(block.pointers) for block in blocks if block.pointers is not None]
        pointers = np.concatenate([[0], *lengths]).cumsum()
        shape = self.n_cells, self.n_genes
        return SparseMatrix(values, indices, pointers, shape, by_gene=self.by_gene)
