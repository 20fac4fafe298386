"""The marker engine on NumPy: the twin of the WebGPU stages, with the same integers.

An entry is one 64-bit number, segment | key | group, so one plain sort orders a whole chunk.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block
from tilewave.markers.sums.contrast import EXCLUDED, Contrast
from tilewave.markers.sums.engine import Chunk, Counts, Footprint, NonZeros, NotFiniteError
from tilewave.markers.sums.record import RECORD, Sums

Entries = NDArray[np.int64]
Integers = NDArray[np.integer[Any]]

_KEY_BITS = 32
_WORD = (1 << 32) - 1
_SIGN = 1 << 31


class CpuEngine:
    sort = "numpy"
    footprint = Footprint(
        bytes_per_entry=120,
        bytes_per_segment=64,
        resident_share=0.4,
        max_buffer_bytes=1 << 62,
        preferred_entries=1 << 18,
    )

    def __init__(self, contrast: Contrast) -> None:
        self._contrast = contrast

    def load(self, block: Block) -> nullcontext[Entries]:
        """Return the block's entries, sorted so that any range of genes is a slice."""
        contrast = self._contrast
        cell, gene, value = block.nonzeros()
        if not np.isfinite(value).all():
            raise NotFiniteError
        group = contrast.cell_groups[cell]
        segment = gene.astype(np.int64) * contrast.sides + np.minimum(group, contrast.sides - 1)
        entries = (segment << _KEY_BITS | _keys_of(value)) << contrast.group_bits | group
        entries = entries[group != EXCLUDED]
        entries.sort()
        return nullcontext(entries)

    def counter(self, genes: range) -> nullcontext["_CpuCounter"]:
        return nullcontext(_CpuCounter(self._contrast, genes))

    def gatherer(self, chunks: Sequence[Chunk]) -> nullcontext["_CpuGatherer"]:
        return nullcontext(_CpuGatherer(self._contrast, chunks))

    async def nonzeros_of(self, gene: int, kept: Sequence[Block]) -> NonZeros:
        cells, values = [], []
        for block in (each for each in kept if gene in each.genes):
            if not block.by_gene:
                block = block.only_at(np.arange(block.width) == gene)
            cell, owner, value = block.nonzeros()
            cells.append(cell[owner == gene])
            values.append(value[owner == gene])
        return np.concatenate(cells), np.concatenate(values)


class _CpuCounter:
    def __init__(self, contrast: Contrast, genes: range) -> None:
        sides = contrast.sides
        segments = np.arange(genes.start * sides, genes.stop * sides + 1, dtype=np.int64)
        self._bounds = segments << (_KEY_BITS + contrast.group_bits)
        self._counts = np.zeros((len(genes), sides), np.int64)

    async def add(self, block: Entries) -> None:
        self._counts += np.diff(block.searchsorted(self._bounds)).reshape(self._counts.shape)

    async def counts(self) -> Counts:
        return self._counts


class _CpuGatherer:
    def __init__(self, contrast: Contrast, chunks: Sequence[Chunk]) -> None:
        self._contrast, self._chunks = contrast, chunks
        genes = np.array([chunks[0].genes.start, *(chunk.genes.stop for chunk in chunks)], np.int64)
        self._bounds = genes * contrast.sides << (_KEY_BITS + contrast.group_bits)
        self._pieces: list[list[Entries]] = [[] for _ in chunks]

    async def add(self, block: Entries) -> None:
        cuts = block.searchsorted(self._bounds)
        for index, pieces in enumerate(self._pieces):
            pieces.append(block[cuts[index] : cuts[index + 1]] - self._bounds[index])

    async def reduce(self, index: int) -> Sums:
        entries = np.concatenate(self._pieces[index])
        self._pieces[index].clear()
        entries.sort()
        return SortedChunk(entries, self._chunks[index].counts, self._contrast).sums()


class SortedChunk:
    def __init__(self, entries: Entries, counts: Counts, contrast: Contrast) -> None:
        self._contrast, self._entries = contrast, entries
        self._shape = (contrast.n_rows, len(counts))
        # Segment and key: equal within a run of ties, and ascending.
        self._levels = entries >> contrast.group_bits
        self._gene = (self._levels >> _KEY_BITS).astype(np.intp) // contrast.sides
        group = (entries & ((1 << contrast.group_bits) - 1)).astype(np.intp)
        self._record = group * len(counts) + self._gene
        self._baselines = np.arange(len(counts), dtype=np.int64) * contrast.sides << _KEY_BITS
        self._baseline_starts = self._levels.searchsorted(self._baselines)
        self._baseline_sizes = counts[:, 0]
        self._baseline_zeros = contrast.row_sizes[0] - counts[:, 0]

    def sums(self) -> Sums:
        sums = np.zeros(self._shape, RECORD)
        nonzero = np.bincount(self._record, minlength=sums.size).reshape(self._shape)
        nonzero[0] = self._baseline_sizes
        zeros = self._contrast.row_sizes[:, None] - nonzero
        placements, n_equal = self.rank()
        sums["nonzero"] = nonzero
        sums["rank_sum"][1:] = self._rank_sums(placements, zeros)[1:]
        sums["ties"] = self._ties(n_equal, zeros)
        sums["total"] = self._totals()
        return sums

    def rank(self) -> tuple[Integers, Integers]:
        """Return each entry's placement (see rank.wgsl) and the baseline entries equal to it."""
        first, length = _runs(self._levels)
        level, gene = self._levels[first], self._gene[first]
        start, end = first, first + length
        if self._contrast.sides == 2:
            in_baseline = self._baselines[gene] | level & _WORD
            start = self._levels.searchsorted(in_baseline)
            end = self._levels.searchsorted(in_baseline, "right")
        zeros_below = np.where(level & _SIGN, self._baseline_zeros[gene], 0)
        placements = start + end + 2 * (zeros_below - self._baseline_starts[gene])
        return placements.repeat(length), (end - start).repeat(length)

    def _rank_sums(self, placements: Integers, zeros: Integers) -> Integers:
        sizes = self._contrast.row_sizes[:, None]
        negatives = self._levels.searchsorted(self._baselines | _SIGN) - self._baseline_starts
        own = sizes if self._contrast.sides == 1 else sizes * (sizes + 1)
        sums: Integers = zeros * (2 * negatives + self._baseline_zeros) + own
        np.add.at(sums.reshape(-1), self._record, placements)
        return sums

    def _ties(self, n_equal: Integers, zeros: Integers) -> Integers:
        if self._contrast.sides == 1:
            first, added = _runs(self._levels)
            record, present = self._gene[first], np.zeros_like(added)
            zeros = zeros * (np.arange(len(zeros)) == 0)[:, None]
        else:
            first, added = _runs(self._entries)
            record = self._record[first]
            present = np.where(record < self._shape[1], 0, n_equal[first])
        zeros_present = self._baseline_zeros * (np.arange(len(zeros)) > 0)[:, None]
        low, high = _tie_growth(zeros, zeros_present)
        tied = added + present > 1
        for part, growth in zip((low, high), _tie_growth(added[tied], present[tied]), strict=True):
            np.add.at(part.reshape(-1), record[tied], growth)
        high += low >> 32
        return np.stack([low & _WORD, high & _WORD, high >> 32], axis=-1)

    def _totals(self) -> NDArray[Any]:
        values = values_of(self._levels)
        n_rows, n_genes = self._shape
        totals = np.bincount(self._record, values, n_rows * n_genes).reshape(self._shape)
        if self._contrast.sides == 1:
            totals[0] = np.bincount(self._gene, values, n_genes)
        return totals


def _keys_of(values: NDArray[np.float32]) -> NDArray[np.uint32]:
    bits = values.view(np.int32)
    return (bits ^ (bits >> 31 | -_SIGN)).view(np.uint32)


def values_of(levels: Entries) -> NDArray[np.float32]:
    keys = levels.astype(np.int32)
    return (keys ^ (~keys >> 31 | -_SIGN)).view(np.float32)


def _runs(ascending: Entries) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each run of equal numbers starts, and its length."""
    is_edge = np.ones(len(ascending) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    return edges[:-1], np.diff(edges)


def _tie_growth(added: Integers, present: Integers) -> tuple[Integers, Integers]:
    """Return what `added` more equal values add to t^3 - t, as low + 2^32 high: it passes 2^63."""
    added, present = added.astype(np.int64), present.astype(np.int64)
    factor = added * added + 3 * present * (added + present) - 1
    return (factor & _WORD) * added, (factor >> 32) * added
