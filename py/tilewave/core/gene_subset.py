"""Some genes of a matrix, as a matrix of their own."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix


class GeneSubset(Matrix):
    """The `kept` genes, which count from 0. If it is stored by cell, reading it reads the whole."""

    def __init__(self, whole: Matrix, kept: NDArray[np.bool_]) -> None:
        self._whole, self._kept, self._genes = whole, kept, np.flatnonzero(kept)
        self.n_cells, self.n_genes, self.by_gene = whole.n_cells, len(self._genes), whole.by_gene
        self.is_in_file, self.is_chunked = whole.is_in_file, whole.is_chunked

    def line_starts(self) -> NDArray[np.int64]:
        """By cell these are the whole's, which is what a read holds before it is narrowed."""
        starts = self._whole.line_starts()
        return _pointers(np.diff(starts)[self._kept]) if self.by_gene else starts

    async def read(self, lines: range) -> Block:
        span, kept = lines, self._kept
        if self.by_gene:
            own = self._genes[lines.start : lines.stop].tolist()
            span = range(own[0], own[-1] + 1) if own else range(0)
            kept = kept[span.start : span.stop]
        block = await self._whole.read(span)
        if not kept.all():
            block = _some_lines(block, kept) if block.by_gene else _some_places(block, kept)
        cells, genes = self._extent(lines)
        return replace(block, cells=cells, genes=genes)


def _some_lines(block: Block, kept: NDArray[np.bool_]) -> Block:
    if block.indices is None or block.pointers is None:
        return replace(block, values=block.values.reshape(len(kept), block.width)[kept].ravel())
    lengths = np.diff(block.pointers)
    places = np.repeat(kept, lengths.astype(np.intp))
    values, indices = block.values[places], block.indices[places]
    return replace(block, values=values, indices=indices, pointers=_pointers(lengths[kept]))


def _some_places(block: Block, kept: NDArray[np.bool_]) -> Block:
    if block.indices is None:
        lines = block.values.reshape(block.n_lines, len(kept))
        return replace(block, values=lines.compress(kept, axis=1).ravel())
    block = block.only_at(kept)
    return replace(block, indices=(np.cumsum(kept, dtype=np.int32) - 1)[block.indices])


def _pointers(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]).astype(np.int64)
