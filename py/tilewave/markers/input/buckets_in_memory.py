"""The buckets of a sparse matrix in memory. Its values stay where they are until they are read."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix, SparseMatrix, as_float32, read_at_once
from tilewave.core.runs import Integers, Runs, runs_by_high_bits
from tilewave.host.gathering import gather_runs
from tilewave.host.threads import WorkAhead
from tilewave.markers.input.buckets import Buckets

# Each takes a thread, and up to a sixteenth of the budget.
_BLOCKS_AHEAD = 6


class BucketsInMemory:
    """`steps` cut the cells into reads that suit the budget."""

    def __init__(self, matrix: Matrix, buckets: Buckets, steps: Sequence[range]) -> None:
        self.matrix, self.buckets, self.steps = matrix, buckets, steps
        # Here a run's start counts from its cell's.
        dtype = np.min_scalar_type(np.diff(matrix.line_starts()).max())
        self.runs = Runs(*np.zeros((2, len(buckets.genes), matrix.n_cells), dtype))
        # A method would make a cycle, which would keep the caller's matrix alive after the run.
        self.blocks = WorkAhead(partial(_gather, matrix, buckets, steps, self.runs), _BLOCKS_AHEAD)

    def find_runs(self, cells: range) -> bool:
        """Return whether these cells' values lie in runs. Several threads may call this."""
        _, indices, pointers = _stored(self.matrix, cells)
        runs = runs_by_high_bits(indices, pointers, self.buckets.bits, len(self.buckets.genes))
        if runs is None:
            return False
        own = slice(cells.start, cells.stop)
        self.runs.starts[:, own] = np.where(runs.lengths, runs.starts - pointers[:-1], 0)
        self.runs.lengths[:, own] = runs.lengths
        return True

    async def open(self, number: int) -> Matrix:
        return _BucketInMemory(self, number)


def _stored(matrix: Matrix, cells: range) -> tuple[NDArray[Any], Integers, NDArray[np.int64]]:
    if isinstance(matrix, SparseMatrix):
        return matrix.stored(cells)
    return read_at_once(matrix, cells).sparse()


def _gather(
    matrix: Matrix, buckets: Buckets, steps: Sequence[range], runs: Runs, place: tuple[int, range]
) -> Block:
    """Return the block at this place, which is a bucket's number and some cells."""
    number, lines = place
    genes, (starts, lengths) = buckets.genes[number], (table[number] for table in runs)
    spans, pieces = [slice(lines.start, lines.stop)], []
    if not isinstance(matrix, SparseMatrix):
        # Reading any other matrix makes a copy of all its genes.
        spans = [slice(max(s.start, lines.start), min(s.stop, lines.stop)) for s in steps]
    for own in (span for span in spans if span.start < span.stop):
        values, indices, firsts = _stored(matrix, range(own.start, own.stop))
        pieces.append(gather_runs(values, indices, firsts[:-1] + starts[own], lengths[own]))
    values, indices = map(np.concatenate, zip(*pieces, strict=True)) if pieces[1:] else pieces[0]
    # A bucket may lie beyond what narrow indices can hold, and is then empty.
    indices -= genes.start if len(indices) else 0
    pointers = np.append(0, lengths[lines.start : lines.stop].cumsum(dtype=np.int64))
    return Block(lines, genes, False, as_float32(values), indices, pointers)


class _BucketInMemory(Matrix):
    by_gene = False

    def __init__(self, whole: BucketsInMemory, number: int) -> None:
        self._blocks, self._number, genes = whole.blocks, number, whole.buckets.genes[number]
        self.n_cells, self.n_genes, self.first_gene = whole.matrix.n_cells, len(genes), genes.start
        self._pointers = np.append(0, whole.runs.lengths[number].cumsum(dtype=np.int64))

    def line_starts(self) -> NDArray[np.int64]:
        return self._pointers

    def expect(self, blocks: Sequence[range]) -> None:
        self._blocks.expect((self._number, lines) for lines in blocks)

    async def read(self, lines: range) -> Block:
        return self._blocks.take((self._number, lines))
