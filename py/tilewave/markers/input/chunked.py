"""A matrix that the caller supplies a few genes at a time."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from tilewave.core.errors import InputError
from tilewave.core.matrix import Block, Matrix
from tilewave.markers.input.arrays import as_matrix


@dataclass(frozen=True)
class ChunkedMatrix:
    """A cells x genes matrix that is never in memory whole.

    `get_gene_chunk(start, count)` returns genes `start` to `start + count - 1` of every cell, as an
    array or SciPy sparse matrix of shape `(n_cells, count)`. It may be `async`. A few genes from
    all over are asked for first, to tell counts from logarithms. Then chunks are asked for in gene
    order, sized to the memory budget. A gene that is asked for again must be the same.
    """

    n_cells: int
    n_genes: int
    get_gene_chunk: Callable[[int, int], Any]

    def __post_init__(self) -> None:
        n_cells, n_genes = self.n_cells, self.n_genes
        if not all(isinstance(size, Integral) and size >= 0 for size in (n_cells, n_genes)):
            raise InputError(f"A matrix cannot have {n_cells!r} cells and {n_genes!r} genes.")


class ChunkReader(Matrix):
    """A `ChunkedMatrix` as the job reads it, which is no part of its public face."""

    by_gene = is_chunked = True

    def __init__(self, chunked: ChunkedMatrix) -> None:
        self.n_cells, self.n_genes = int(chunked.n_cells), int(chunked.n_genes)
        self._get_gene_chunk = chunked.get_gene_chunk

    async def read(self, lines: range) -> Block:
        chunk = self._get_gene_chunk(lines.start, len(lines))
        if inspect.isawaitable(chunk):
            chunk = await chunk
        shape = (self.n_cells, len(lines))
        matrix = as_matrix(chunk)
        if (matrix.n_cells, matrix.n_genes) != shape:
            raise InputError(
                f"get_gene_chunk({lines.start}, {len(lines)}) must return cells x genes, {shape}, "
                f"but returned {(matrix.n_cells, matrix.n_genes)}."
            )
        return replace(await matrix.read(range(matrix.n_lines)), genes=lines)
