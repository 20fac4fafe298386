"""The cells of several matrices, one after another, as one matrix."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix

ABSENT = -1


class CellStack(Matrix):
    """Each part is a sparse matrix stored by cell, with each gene's number here or `ABSENT`."""

    by_gene = False

    def __init__(self, parts: Sequence[tuple[Matrix, NDArray[np.int32]]], n_genes: int) -> None:
        self._parts = parts
        self._firsts = np.cumsum([0, *(matrix.n_cells for matrix, _ in parts)]).tolist()
        self._starts = _end_to_end([matrix.line_starts() for matrix, _ in parts])
        self.n_cells, self.n_genes = self._firsts[-1], n_genes

    def line_starts(self) -> NDArray[np.int64]:
        """These count the absent genes too, which a read holds before it drops them."""
        return self._starts

    async def read(self, lines: range) -> Block:
        values, indices, pointers = [np.empty(0, np.float32)], [np.empty(0, np.int32)], []
        for (matrix, numbers), first in zip(self._parts, self._firsts, strict=False):
            if own := range(max(lines.start - first, 0), min(lines.stop - first, matrix.n_cells)):
                block = await matrix.read(own)
                if (numbers == ABSENT).any():
                    block = block.only_at(numbers != ABSENT)
                assert block.pointers is not None
                values.append(block.values)
                indices.append(numbers[block.indices])
                pointers.append(block.pointers)
        joined = np.concatenate(values), np.concatenate(indices), _end_to_end(pointers)
        return Block(lines, range(self.n_genes), False, *joined)


def _end_to_end(pointers: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    return np.cumsum(np.concatenate([[0], *map(np.diff, pointers)]), dtype=np.int64)
