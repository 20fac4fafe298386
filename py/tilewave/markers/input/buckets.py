"""Cuts a matrix that is stored by cell into buckets of genes, each of which fits the budget.

Nearly every file lists a cell's genes in order, up or down. The cell's values for one bucket are
then one run, so only the runs' ends need finding, and the values move a run at a time.
"""

import numpy as np

from tilewave.core.runs import Integers, Runs, repeated

# A gene's place in its bucket.
PLACE = np.dtype(np.uint16)
# Genes differ in how full they are, so buckets aim below what would just fit.
_HEADROOM = 1.1


class Buckets:
    """`genes` has each one's. The lowest `bits` of a gene's index are its place in its bucket."""

    def __init__(self, n_genes: int, share_that_fits: float) -> None:
        widest = max(int(n_genes * share_that_fits / _HEADROOM), 1)
        self.bits = min(widest.bit_length() - 1, 8 * PLACE.itemsize)
        width = 1 << self.bits
        self.genes = [range(n_genes)[first : first + width] for first in range(0, n_genes, width)]
        # In values: even an empty cell has a slot for each bucket in the tables of runs.
        self.cost_per_cell = 2 * len(self.genes)

    def sort_into_runs(self, indices: Integers, pointers: Integers) -> tuple[Integers, Runs]:
        """Return an order of the values in which they do form runs, and those runs."""
        bucket = (indices >> self.bits).astype(np.min_scalar_type(len(self.genes)))
        shape = (len(self.genes), len(pointers) - 1)
        slot = repeated(np.arange(shape[1]), np.diff(pointers)) + bucket.astype(np.intp) * shape[1]
        lengths = np.bincount(slot, minlength=shape[0] * shape[1]).reshape(shape)
        starts = lengths.cumsum().reshape(shape) - lengths
        return np.argsort(bucket, kind="stable"), Runs(starts, lengths)
