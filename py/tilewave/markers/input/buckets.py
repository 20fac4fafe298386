"""Cuts a matrix that is stored by cell into buckets of genes, each of which fits the budget.

Nearly every file lists a cell's genes in order, up or down. The cell's values for one bucket are
then one run, so only the runs' ends need finding, and the values move a run at a time.
"""

from typing import NamedTuple

import numpy as np

from tilewave.core.runs import Integers, repeated

# A gene's place in its bucket.
PLACE = np.dtype(np.uint16)
# Genes differ in how full they are, so buckets aim below what would just fit.
_HEADROOM = 1.1
# So many indices stay in the processor's cache from one operation to the next.
_INDICES_PER_SCAN = 1 << 20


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
