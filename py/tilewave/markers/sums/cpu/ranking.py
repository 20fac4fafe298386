"""Ranks sorted entries and adds them up: the twin of the WebGPU stages, with the same integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.runs import Integers, equal_runs, repeated
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.cpu.entries import KEY_BITS, SIGN, Entries, values_of
from tilewave.markers.sums.engine import Counts
from tilewave.markers.sums.record import RECORD, Sums

_WORD = (1 << 32) - 1
_EXACT_IN_A_DOUBLE = 1 << 53


class SortedGenes:
    """`entries` number the genes from 0. With a named reference, equal values are by group."""

    def __init__(self, entries: Entries, counts: Counts, contrast: Contrast) -> None:
        self._contrast, self._entries = contrast, entries
        self._shape = (contrast.n_rows, len(counts))
        # Segment and key: equal within a run of ties, and ascending.
        self._levels = entries >> contrast.group_bits
        self._run_starts, self._run_lengths = equal_runs(self._levels)
        self._sizes = counts.sum(axis=1).astype(np.intp)
        self._record = entries.astype(np.intp)
        self._record &= (1 << contrast.group_bits) - 1
        self._record *= len(counts)
        self._record += repeated(np.arange(len(counts)), self._sizes)
        self._baselines = np.arange(len(counts), dtype=np.int64) * contrast.sides << KEY_BITS
        self._baseline_starts = self._sizes.cumsum() - self._sizes
        self._baseline_sizes = counts[:, 0]
        self._baseline_zeros = contrast.row_sizes[0] - counts[:, 0]
        self._equal_starts, self._n_equal = self._find_in_baseline()

    def sums(self) -> Sums:
        sums = np.zeros(self._shape, RECORD)
        nonzero = np.bincount(self._record, minlength=sums.size).reshape(self._shape)
        nonzero[0] = self._baseline_sizes
        zeros = self._contrast.row_sizes[:, None] - nonzero
        sums["nonzero"] = nonzero
        sums["rank_sum"][1:] = self._rank_sums(zeros)[1:]
        sums["ties"] = self._ties(zeros)
        sums["total"] = self._totals()
        return sums

    def placements(self) -> Integers:
        """Return each entry's placement: see rank.wgsl."""
        # A segment has its negative values, which have no zeros below them, and then the others.
        halves = np.arange(2 * self._contrast.sides * self._shape[1] + 1, dtype=np.int64)
        sizes = np.diff(self._run_starts.searchsorted(self._levels.searchsorted(halves * SIGN)))
        offsets = self._baseline_zeros[:, None] * ([0, 1] * self._contrast.sides)
        offsets -= self._baseline_starts[:, None]
        of_runs = repeated(offsets.astype(np.intp).ravel(), sizes) + self._equal_starts
        return repeated(2 * of_runs + self._n_equal, self._run_lengths)

    def _find_in_baseline(self) -> tuple[Integers, Integers]:
        """Return where the baseline's entries that equal each run start, and their number."""
        if self._contrast.sides == 1:
            return self._run_starts, self._run_lengths
        in_baseline = self._levels[self._run_starts] & ~(1 << KEY_BITS)
        starts = self._levels.searchsorted(in_baseline)
        return starts, self._levels.searchsorted(in_baseline, "right") - starts

    def _rank_sums(self, zeros: Integers) -> Integers:
        sizes = self._contrast.row_sizes[:, None]
        negatives = self._levels.searchsorted(self._baselines | SIGN) - self._baseline_starts
        own = sizes if self._contrast.sides == 1 else sizes * (sizes + 1)
        sums: Integers = zeros * (2 * negatives + self._baseline_zeros) + own
        return sums + self._add_up(self._record, self.placements())

    def _ties(self, zeros: Integers) -> Integers:
        is_tested = (np.arange(len(zeros)) > 0)[:, None]
        if self._contrast.sides == 1:
            low, high = _tie_growth(zeros * ~is_tested, 0)
            # A gene's runs lie together, and all belong to the baseline.
            record = np.flatnonzero(self._sizes)
            firsts = self._run_starts.searchsorted(self._baseline_starts[record])
            growth = [np.add.reduceat(part, firsts) for part in _tie_growth(self._run_lengths, 0)]
        else:
            low, high = _tie_growth(zeros, self._baseline_zeros * is_tested)
            first, added = equal_runs(self._entries)
            record = self._record[first]
            present = repeated(self._n_equal, self._run_lengths)[first] * (record >= self._shape[1])
            growth = _tie_growth(added, present)
        low += self._add_up(record, growth[0])
        high += self._add_up(record, growth[1]) + (low >> 32)
        return np.stack([low & _WORD, high & _WORD, high >> 32], axis=-1)

    def _totals(self) -> NDArray[Any]:
        values = values_of(self._levels).astype(np.float64)
        n_rows, n_genes = self._shape
        totals = np.bincount(self._record, values, n_rows * n_genes).reshape(self._shape)
        if self._contrast.sides == 1:
            filled = self._sizes > 0
            totals[0, filled] = np.add.reduceat(values, self._baseline_starts[filled])
        return totals

    def _add_up(self, record: Integers, terms: Integers) -> NDArray[np.int64]:
        """Return each record's exact sum of terms, none of which is negative."""
        sums = np.bincount(record, terms, self._shape[0] * self._shape[1])
        if sums.max() >= _EXACT_IN_A_DOUBLE:
            sums = np.zeros(len(sums), np.int64)
            np.add.at(sums, record, terms)
        return sums.astype(np.int64).reshape(self._shape)


def _tie_growth(added: Integers, present: Integers | int) -> list[Integers]:
    """Return what `added` more equal values add to t^3 - t, as low + 2^32 high: it passes 2^63."""
    added = added.astype(np.int64, copy=False)
    factor = added * added - 1
    if np.any(present):
        factor += 3 * (added + present) * present
    return [(factor & _WORD) * added, (factor >> 32) * added]
