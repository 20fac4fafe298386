"""Cuts a matrix that is stored by cell into buckets of genes, each of which fits the budget.

Nearly every file lists a cell's genes in order, up or down. The cell's values for one bucket are
then one run, so only the runs' ends need finding, and the values move a run at a time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix, read_at_once
from tilewave.core.runs import Integers, places_in_runs, repeated
from tilewave.host.threads import map_in_order

# A gene's place in its bucket.
PLACE = np.dtype(np.uint16)
# Genes differ in how full they are, so buckets aim below what would just fit.
_HEADROOM = 1.1
# So many indices stay in the processor's cache from one operation to the next.
_INDICES_PER_SCAN = 1 << 18
# So many threads read a matrix in memory at once.
MAX_THREADS = 16


class Runs(NamedTuple):
    """Where each cell's values for each bucket lie. Both tables are buckets x cells."""

    starts: Integers
    lengths: Integers


class Buckets:
    """`genes` has each one's. The lowest `bits` of a gene's index are its place in its bucket."""

    def __init__(self, n_genes: int, share_that_fits: float) -> None:
        widest = max(int(n_genes * share_that_fits / _HEADROOM), 1)
        self.bits = min(widest.bit_length() - 1, 8 * PLACE.itemsize)
        width = 1 << self.bits
        self.genes = [range(n_genes)[first : first + width] for first in range(0, n_genes, width)]
        # In values: even an empty cell has a slot for each bucket in the tables of runs.
        self.cost_per_cell = 2 * len(self.genes)

    def runs_in(self, indices: Integers, pointers: Integers) -> Runs | None:
        """Return None if a cell has several runs for one bucket, or an index is in no bucket."""
        starts_run = np.ones(len(indices) + 1, bool)
        place_bits = min((1 << self.bits) - 1, np.iinfo(indices.dtype).max)
        for at in range(1, len(indices), _INDICES_PER_SCAN):
            bucket = indices[at - 1 : at + _INDICES_PER_SCAN] | place_bits
            np.not_equal(bucket[1:], bucket[:-1], out=starts_run[at : at + len(bucket) - 1])
        starts_run[pointers] = True
        edges, n_cells = np.flatnonzero(starts_run), len(pointers) - 1
        starts, shape = edges[:-1], (len(self.genes), n_cells)
        if len(starts) > shape[0] * n_cells:
            return None
        bucket = indices[starts] >> self.bits
        if bucket.min(initial=0) < 0 or bucket.max(initial=0) >= shape[0]:
            return None
        slot = repeated(np.arange(n_cells), np.diff(edges.searchsorted(pointers)))
        slot += bucket.astype(np.intp) * n_cells
        # Summing into empty slots is several times as fast in the page as assigning to them.
        tables = (np.bincount(slot, each, shape[0] * n_cells) for each in (starts, np.diff(edges)))
        runs = Runs(*(table.astype(np.uint32).reshape(shape) for table in tables))
        return runs if np.count_nonzero(runs.lengths) == len(starts) else None

    def sort_into_runs(self, indices: Integers, pointers: Integers) -> tuple[Integers, Runs]:
        """Return an order of the values in which they do form runs, and those runs."""
        bucket = (indices >> self.bits).astype(np.min_scalar_type(len(self.genes)))
        shape = (len(self.genes), len(pointers) - 1)
        slot = repeated(np.arange(shape[1]), np.diff(pointers)) + bucket.astype(np.intp) * shape[1]
        lengths = np.bincount(slot, minlength=shape[0] * shape[1]).reshape(shape)
        starts = lengths.cumsum().reshape(shape) - lengths
        return np.argsort(bucket, kind="stable"), Runs(starts, lengths)


class BucketsInMemory:
    """A sparse matrix's buckets, whose values stay where they are until a block is read."""

    def __init__(self, matrix: Matrix, buckets: Buckets, steps: Sequence[range]) -> None:
        self.matrix, self.buckets, self.steps = matrix, buckets, steps
        # Here a run's start counts from its cell's.
        dtype = np.min_scalar_type(np.diff(matrix.line_starts()).max())
        self.runs = Runs(*np.zeros((2, len(buckets.genes), matrix.n_cells), dtype))

    def find_runs(self, cells: range) -> bool:
        """Return whether these cells' values lie in runs. Several threads may call this."""
        block = read_at_once(self.matrix, cells)
        if block.indices is None or block.pointers is None:
            return False
        if (runs := self.buckets.runs_in(block.indices, block.pointers)) is None:
            return False
        own = slice(cells.start, cells.stop)
        self.runs.starts[:, own] = runs.starts - block.pointers[:-1]
        self.runs.lengths[:, own] = runs.lengths
        return True

    async def open(self, number: int) -> Matrix:
        return _BucketInMemory(self, number)


class _BucketInMemory(Matrix):
    by_gene = False

    def __init__(self, whole: BucketsInMemory, number: int) -> None:
        self._whole, genes = whole, whole.buckets.genes[number]
        self.n_cells, self.n_genes, self.first_gene = whole.matrix.n_cells, len(genes), genes.start
        self._starts, self._lengths = (table[number] for table in whole.runs)
        self._pointers = np.append(0, self._lengths.cumsum(dtype=np.int64))

    def line_starts(self) -> NDArray[np.int64]:
        return self._pointers

    async def read(self, lines: range) -> Block:
        pointers = self._pointers[lines.start : lines.stop + 1] - self._pointers[lines.start]
        values, places = np.empty(pointers[-1], np.float32), np.empty(pointers[-1], PLACE)

        def copy(cells: range) -> None:
            own = slice(cells.start, cells.stop)
            span = slice(pointers[own.start - lines.start], pointers[own.stop - lines.start])
            all_values, indices, firsts = read_at_once(self._whole.matrix, cells).sparse()
            taken = places_in_runs(firsts[:-1] + self._starts[own], self._lengths[own])
            # Nothing needs clipping, but the default mode is slower, and fills a copy of `out`.
            all_values.take(taken, out=values[span], mode="clip")
            places[span] = indices.take(taken, mode="clip")
            places[span] &= (1 << self._whole.buckets.bits) - 1

        shared = (
            range(max(step.start, lines.start), min(step.stop, lines.stop))
            for step in self._whole.steps
        )
        list(map_in_order(copy, [cells for cells in shared if cells], MAX_THREADS))
        return Block(*self._extent(lines), False, values, places, pointers)
