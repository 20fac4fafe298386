"""From exact sums to the groups' statistics, in float64.

Tables are made a block of groups at a time, on several threads. A NumPy call frees the GIL but must
then wait for it, and fresh memory is slow to touch, so the calls are few, large and in place.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tilewave.host.threads import map_in_order
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.methods.normal_tail import (
    TAIL_SCRATCH,
    Floats,
    adjust,
    as_indices,
    two_sided_tail,
)
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.record import Sums, add_tie_terms, take_records, tie_terms
from tilewave.markers.table.filters import passes_filters
from tilewave.markers.table.fold_changes import FoldChanges
from tilewave.markers.table.order import Places, best_first, row_starts, sort_by_size

STATISTICS = (
    "scores",
    "logfoldchanges",
    "pvals",
    "pvals_adj",
    "pct_nz_group",
    "pct_nz_reference",
    "auc",
    "neg_log10_pval",
)

# Smaller blocks stay in the cache, and larger ones ask for the GIL less often.
_RECORDS_PER_BLOCK = 1 << 17
_MAX_THREADS = 8
_RECORDS_PER_SCAN = 1 << 20
_SCRATCH_ARRAYS = 5 + TAIL_SCRATCH
# A constant gene has no variance, and no excess either. This makes its Z zero.
_LEAST_SPREAD = 1e-200


@dataclass(frozen=True)
class Tables:
    """The tables of consecutive groups, one under another. Each has its genes best first."""

    rows: range
    lengths: Places
    genes: Places
    columns: dict[str, Floats]


@dataclass(frozen=True)
class Statistics:
    sums: Sums
    contrast: Contrast
    options: MarkerOptions
    treatment: Treatment

    def of_row(self, row: int) -> tuple[Places, dict[str, Floats]]:
        """Return a tested group's top genes, best first, and their statistics by column."""
        tables = self._tables(range(row, row + 1), self._new_scratch(1))
        return tables.genes, tables.columns

    def of_all_rows(self) -> Iterator[Tables]:
        """Yield every tested group's table. Only a few blocks are made before they are wanted."""
        blocks, own = self._blocks(_RECORDS_PER_BLOCK), threading.local()

        def tables(rows: range) -> Tables:
            if not hasattr(own, "scratch"):
                own.scratch = self._new_scratch(len(blocks[0]))
            return self._tables(rows, own.scratch)

        return map_in_order(tables, blocks, _MAX_THREADS)

    def has_negative_means(self) -> bool:
        baseline, is_rest = self.sums[0], self.contrast.reference == REST
        is_negative = baseline["total"] < 0
        ceiling = np.where(is_rest, np.abs(baseline["total"]), np.inf).view(np.uint64)

        def has_any(rows: range) -> bool:
            sums = self.sums[rows.start : rows.stop]
            # As unsigned bits a negative total is the largest, so one pass clears most genes.
            suspects = is_negative | (sums["total"].view(np.uint64).max(axis=0) > ceiling)
            own, whole = sums[:, suspects], baseline[suspects]
            exceeds = (own["total"] > whole["total"]) & (own["nonzero"] < whole["nonzero"])
            return bool(((own["total"] < 0) | (exceeds if is_rest else whole["total"] < 0)).any())

        return any(map_in_order(has_any, self._blocks(_RECORDS_PER_SCAN), _MAX_THREADS))

    def _blocks(self, n_records: int) -> list[range]:
        rows, step = range(1, self.contrast.n_rows), max(n_records // self.sums.shape[1], 1)
        return [rows[first : first + step] for first in range(0, len(rows), step)]

    def _new_scratch(self, n_rows: int) -> Floats:
        return np.empty(_SCRATCH_ARRAYS * n_rows * len(self._baseline))

    def _tables(self, rows: range, memory: Floats) -> Tables:
        options, sums = self.options, self._reported(rows)
        scratch = _arrays_in(memory, sums.shape)
        z, sizes, p, neg_log10_p = scratch[:4]
        places, spare = as_indices(scratch[4]), scratch[5:]
        self._z_scores(rows, sums, z, spare[0])
        # Among genes that go down, the lowest Z is the best.
        is_reversed = options.direction == "down"
        if is_reversed:
            np.negative(z, out=z)
        sort_by_size(z, options.rankby_abs, places, sizes, spare)
        two_sided_tail(sizes, p, neg_log10_p, spare)
        adjusted = adjust(p, options.correction, sizes, spare[0])
        order = as_indices(spare[2])
        best_first(z, options.rankby_abs, order, spare)
        if is_reversed:
            np.negative(z, out=z)

        is_filtered = options.is_filtered
        if not is_filtered:
            order = order[:, : options.n_genes]
        *arrays, last = np.empty((len(STATISTICS) + 1, *order.shape))
        columns = dict(zip(STATISTICS, arrays, strict=True))
        by_size = {"scores": z, "pvals": p, "pvals_adj": adjusted, "neg_log10_pval": neg_log10_p}
        for name, values in by_size.items():
            values.take(order, out=columns[name], mode="clip")
        genes = places.take(order, out=as_indices(last), mode="clip")
        # The scratch memory is free again, and the other columns need only the kept genes.
        records = take_records(sums, genes, memory)
        genes -= row_starts(z)
        past_records = _arrays_in(memory, order.shape)[-1]
        self._add_effects(rows, records, genes, columns, past_records)

        if options.genes is not None:
            genes[...] = self._genes[genes]
        if not is_filtered:
            flat = {name: column.ravel() for name, column in columns.items()}
            return Tables(rows, np.full(len(rows), order.shape[1]), genes.ravel(), flat)
        passes = passes_filters(columns, options)
        kept = np.flatnonzero(passes)
        flat = {name: column.take(kept) for name, column in columns.items()}
        return Tables(rows, passes.sum(axis=1), genes.take(kept), flat)

    def _z_scores(self, rows: range, sums: Sums, z: Floats, variance: Floats) -> None:
        """Fill in `z`. Like the rank sums, the excess and its deviation are doubled."""
        n, m = self._sizes(rows)
        size = n + m
        excess = np.subtract(sums["rank_sum"], n * (size + 1), out=z)
        if self.options.follows_seurat:
            excess -= np.sign(excess, out=variance)
        # These products can pass 64 bits.
        exact = size.astype(object)
        untied = ((n * m).astype(object) * (exact + 1) / 3).astype(np.float64)
        if not self.options.corrects_ties:
            excess /= np.sqrt(untied)
            return
        all_tied = (exact**3 - exact).astype(np.float64)
        if self.contrast.reference == REST:
            spread = _spread(self._baseline_ties / all_tied[0])
        else:
            ties = add_tie_terms(self._baseline_ties, sums, all_tied.max(), out=variance)
            spread = _spread(np.divide(ties, all_tied, out=ties))
        excess /= np.sqrt(np.multiply(spread, untied, out=variance), out=variance)

    def _add_effects(
        self, rows: range, own: Sums, genes: Places, columns: dict[str, Floats], spare: Floats
    ) -> None:
        """Fill in the columns that follow from a gene's own sums and the baseline's."""
        n, m = (size.astype(np.float64) for size in self._sizes(rows))
        auc, share, other_share = (
            columns["auc"],
            columns["pct_nz_group"],
            columns["pct_nz_reference"],
        )
        np.subtract(own["rank_sum"], n * (n + 1), out=auc)
        auc /= 2 * n * m
        total = columns["logfoldchanges"]
        if not self.treatment.has_effects:
            total[...] = share[...] = other_share[...] = np.nan
            return
        total[...], share[...] = own["total"], own["nonzero"]
        for term, out in zip(self._baseline_terms, (spare, other_share), strict=True):
            term.take(genes, out=out, mode="clip")
        if self.contrast.reference == REST:
            # Seurat's totals of raw counts can be infinite, and the run warns of counts itself.
            with np.errstate(invalid="ignore"):
                spare -= total
            other_share -= share
            # Two roundings of one sum must not leave a mean just below zero.
            np.copyto(spare, 0, where=other_share == 0)
            other_share /= m
            self._folds.levels(spare, m)
        share /= n
        self._folds.compare(self._folds.levels(total, n), spare)

    def _sizes(self, rows: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return columns of the groups' sizes, and of the sizes of what they are compared with."""
        sizes = self.contrast.row_sizes
        n = sizes[rows.start : rows.stop, None]
        return n, sizes[0] - n * (self.contrast.reference == REST)

    def _reported(self, rows: range) -> Sums:
        sums = self.sums[rows.start : rows.stop]
        if self.options.genes is None:
            return sums
        return take_records(sums, row_starts(sums) + self._genes)

    @cached_property
    def _genes(self) -> Places:
        return np.array(self.options.genes, np.intp)

    @cached_property
    def _folds(self) -> FoldChanges:
        return FoldChanges(self.options, self.treatment.log_base)

    @cached_property
    def _baseline(self) -> Sums:
        sums: Sums = self._reported(range(1))[0]
        return sums

    @cached_property
    def _baseline_ties(self) -> Floats:
        return tie_terms(self._baseline)

    @cached_property
    def _baseline_terms(self) -> tuple[Floats, Floats]:
        """The total and non-zero count of all cells, or a named reference's level and share."""
        total, nonzero = (self._baseline[name].astype(np.float64) for name in ("total", "nonzero"))
        if self.contrast.reference == REST:
            return total, nonzero
        size = int(self.contrast.row_sizes[0])
        return self._folds.levels(total, size), nonzero / size


def _arrays_in(memory: Floats, shape: tuple[int, ...]) -> Floats:
    return np.ndarray((_SCRATCH_ARRAYS, *shape), np.float64, memory.data)


def _spread(tied_share: Floats) -> Floats:
    """Replace the tie term's share of its largest value with the share of the variance left."""
    np.subtract(1, tied_share, out=tied_share)
    return np.maximum(tied_share, _LEAST_SPREAD, out=tied_share)
