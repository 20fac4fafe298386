"""Splits a matrix that is stored by cell into buckets of genes in scratch storage.

Each bucket then fits the budget by itself, so the file is read once, however large it is.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix
from tilewave.host.scratch import ScratchFile

# A value and its place in its bucket.
BYTES_PER_VALUE = 6
_MAX_WIDTH_BITS = 16
# Genes differ in how full they are, so buckets aim below what would just fit.
_HEADROOM = 1.25


class Spill:
    def __init__(self, matrix: Matrix, file: ScratchFile, share_that_fits: float) -> None:
        width = max(int(matrix.n_genes * share_that_fits / _HEADROOM), 1)
        self._width_bits = min(width.bit_length() - 1, _MAX_WIDTH_BITS)
        width = 1 << self._width_bits
        self.buckets = [
            _Bucket(file, matrix.n_cells, range(first, min(first + width, matrix.n_genes)))
            for first in range(0, matrix.n_genes, width)
        ]

    def add(self, block: Block) -> None:
        """Take the next cells. Neighbouring values mostly share a bucket, and move as a run."""
        block = _sparse(block)
        assert block.indices is not None and block.pointers is not None
        block.require_indices_inside()
        genes, pointers = block.indices.astype(np.int32, copy=False), block.pointers.astype(np.intp)
        bucket_of = genes >> self._width_bits
        starts_run = np.ones(len(genes) + 1, bool)
        np.not_equal(bucket_of[1:], bucket_of[:-1], out=starts_run[1:-1])
        starts_run[pointers] = True
        edges = np.flatnonzero(starts_run)
        cell_of_run = np.arange(block.n_lines).repeat(np.diff(edges.searchsorted(pointers)))
        bucket_of_run = bucket_of[edges[:-1]].astype(np.min_scalar_type(len(self.buckets)))
        order = np.argsort(bucket_of_run, kind="stable")
        cuts = bucket_of_run[order].searchsorted(np.arange(len(self.buckets) + 1))
        for number, bucket in enumerate(self.buckets):
            runs = order[cuts[number] : cuts[number + 1]]
            lengths = edges[runs + 1] - edges[runs]
            taken = (edges[runs] - lengths.cumsum() + lengths).repeat(lengths)
            taken += np.arange(len(taken))
            places = (genes[taken] - bucket.first_gene).astype(np.uint16)
            per_cell = np.bincount(cell_of_run[runs], lengths, block.n_lines)
            bucket.append(block.cells, block.values[taken], places, per_cell.astype(np.uint32))


def _sparse(block: Block) -> Block:
    if block.indices is not None:
        return block
    cell, gene, values = block.nonzeros()
    pointers = cell.searchsorted(np.arange(block.cells.start, block.cells.stop + 1))
    return replace(block, values=values, indices=gene, pointers=pointers.astype(np.int64))


class _Bucket(Matrix):
    """A CSR matrix of some genes, in pieces of cells."""

    by_gene = False
    is_in_file = True

    def __init__(self, file: ScratchFile, n_cells: int, genes: range) -> None:
        self._file = file
        self.n_cells, self.n_genes, self.first_gene = n_cells, len(genes), genes.start
        # Even the lengths of the cells are in the file: all buckets' would fill the memory.
        self._pieces: list[tuple[range, int, int]] = []

    def append(self, cells: range, values: Any, places: Any, lengths: Any) -> None:
        self._pieces.append((cells, self._file.append(lengths), len(values)))
        self._file.append(values)
        self._file.append(places)

    def line_starts(self) -> NDArray[np.int64]:
        lengths = np.zeros(self.n_cells + 1, np.uint32)
        for cells, start, _ in self._pieces:
            self._file.read_into(lengths[cells.start + 1 : cells.stop + 1], start)
        return lengths.cumsum(dtype=np.int64)

    async def read(self, lines: range) -> Block:
        lengths, spans = [np.zeros(1, np.uint32)], []
        for cells, start, n_values in self._pieces:
            first = max(lines.start - cells.start, 0)
            stop = min(lines.stop, cells.stop) - cells.start
            if first < stop:
                own = np.empty(len(cells), np.uint32)
                self._file.read_into(own, start)
                lengths.append(own[first:stop])
                skipped, count = int(own[:first].sum()), int(own[first:stop].sum())
                start += own.nbytes
                spans.append((start + 4 * skipped, start + 4 * n_values + 2 * skipped, count))
        pointers = np.concatenate(lengths).cumsum(dtype=np.int64)
        values, places = np.empty(pointers[-1], np.float32), np.empty(pointers[-1], np.uint16)
        at = 0
        for values_start, places_start, count in spans:
            self._file.read_into(values[at : at + count], values_start)
            self._file.read_into(places[at : at + count], places_start)
            at += count
        return Block(*self._extent(lines), False, values, places.astype(np.int32), pointers)
