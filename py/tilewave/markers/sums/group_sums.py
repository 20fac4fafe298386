"""All that a run keeps of the matrix, and the view of it that a test is given."""

from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import Floats
from tilewave.core.run import MEBIBYTE
from tilewave.host.threads import map_in_order
from tilewave.markers.options import REST
from tilewave.markers.presets import Conventions
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.record import RECORD, Sums, tie_terms

_RECORDS_PER_SCAN = 1 << 20


class SideSums(NamedTuple):
    """The sum of the values and the count of non-zeros, by gene, in `n_cells` cells."""

    total: Floats
    nonzero: Floats
    n_cells: Floats


@dataclass(frozen=True)
class Comparison:
    """Some tested groups' sums as groups x genes, and the baseline's as one such row.

    `n` and `m` are columns: the cells in each group, and the cells that it is compared with.
    """

    n: NDArray[np.int64]
    m: NDArray[np.int64]
    is_against_rest: bool
    records: Sums
    totals: Floats
    baseline: Sums
    baseline_totals: Floats

    def rank_sums(self) -> Floats:
        """Return each group's sum of ranks among its n + m cells, with ties averaged."""
        halved: Floats = self.records["rank_sum"] * 0.5
        return halved

    def tie_terms(self) -> Floats:
        """Return the sum of t^3 - t over the runs of equal values among the n + m cells."""
        if self.is_against_rest:
            return tie_terms(self.baseline)
        most = int((self.n + self.m).max()) ** 3
        terms: Floats = tie_terms(self.baseline) + tie_terms(self.records, most)
        return terms

    def sides(self) -> tuple[SideSums, SideSums]:
        """Return the groups, and what they are compared with."""
        group = SideSums(self.totals, self.records["nonzero"].astype(float), self.n.astype(float))
        total, nonzero = self.baseline_totals, self.baseline["nonzero"].astype(float)
        if not self.is_against_rest:
            return group, SideSums(total, nonzero, self.m[:1].astype(float))
        # Linear totals of raw counts can be infinite, and the run warns of counts itself.
        with np.errstate(invalid="ignore"):
            total, nonzero = total - group.total, nonzero - group.nonzero
        # Two roundings of one sum must not leave a mean just below zero.
        np.copyto(total, 0, where=nonzero == 0)
        return group, SideSums(total, nonzero, self.m.astype(float))


@dataclass(frozen=True)
class GroupSums:
    """`records` is the contrast's rows x genes, and so is `linear_totals` if a run needs them."""

    contrast: Contrast
    records: Sums
    linear_totals: Floats | None = None

    @classmethod
    def empty(cls, contrast: Contrast, n_genes: int, conventions: Conventions) -> "GroupSums":
        shape, is_linear = (contrast.n_rows, n_genes), not conventions.mean_in_log_space
        try:
            return cls(contrast, np.zeros(shape, RECORD), np.zeros(shape) if is_linear else None)
        # A 32-bit NumPy raises ValueError for an array of 2 GiB.
        except (MemoryError, ValueError) as error:
            size = contrast.n_rows * n_genes * (RECORD.itemsize + 8 * is_linear) // MEBIBYTE
            raise InputError(
                f"The result for {len(contrast.groups):,} groups x {n_genes:,} genes needs "
                f"{size:,} MB of memory, which is not available here. Test fewer groups at a time."
            ) from error

    @property
    def totals(self) -> Floats:
        """The totals that means and fold changes are taken from."""
        return self.records["total"] if self.linear_totals is None else self.linear_totals

    def row_blocks(self, n_records: int) -> list[range]:
        """Cut the tested groups' rows into blocks of about this many records."""
        rows, step = range(1, len(self.records)), max(n_records // self.records.shape[1], 1)
        return [rows[first : first + step] for first in range(0, len(rows), step)]

    def compare(self, rows: range, genes: tuple[int, ...] | None = None) -> Comparison:
        """Return these groups' sums, of all genes or of those named."""

        def of(part: slice) -> tuple[Sums, Floats]:
            records, totals = self.records[part], self.totals[part]
            if genes is None:
                return records, totals
            columns = np.array(genes, np.intp)
            return records.take(columns, axis=1), totals.take(columns, axis=1)

        own, is_rest = slice(rows.start, rows.stop), self.contrast.reference == REST
        n = self.contrast.row_sizes[own, None]
        m = self.contrast.row_sizes[0] - n * is_rest
        return Comparison(n, m, is_rest, *of(own), *of(slice(1)))

    def has_negative_means(self) -> bool:
        """Whether any group, or what it is compared with, has a negative mean of any gene."""
        whole, is_rest = self.totals[0], self.contrast.reference == REST
        ceiling = np.where(is_rest, np.abs(whole), np.inf).view(np.uint64)

        def has_any(rows: range) -> bool:
            # As unsigned bits a negative total is the largest, so one pass clears most genes.
            largest = self.totals[rows.start : rows.stop].view(np.uint64).max(axis=0)
            suspects = np.flatnonzero((whole < 0) | (largest > ceiling))
            sides = self.compare(rows, tuple(suspects)).sides()
            return any((side.total < 0).any() for side in sides)

        with closing(map_in_order(has_any, self.row_blocks(_RECORDS_PER_SCAN), 8)) as found:
            return any(found)
