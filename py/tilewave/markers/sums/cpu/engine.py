"""The marker engine on NumPy.

Blocks and chunks are worked on in pieces that fit the processor's cache, one to a thread.
"""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from itertools import islice
from typing import NamedTuple

import numpy as np

from tilewave.core.matrix import Block
from tilewave.host.sorting import sorted_by_bits
from tilewave.host.threads import HAS_THREADS, N_CORES, map_in_order
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.cpu.entries import Entries, entries_of, segment_bits
from tilewave.markers.sums.cpu.ranking import SortedGenes
from tilewave.markers.sums.engine import Chunk, Counts, Footprint, NonZeros
from tilewave.markers.sums.record import Sums
from tilewave.runtime.batches import split

# Smaller pieces suit the cache better, but threads then wait for Python's lock more often.
_PIECE_VALUES = 1 << (19 if HAS_THREADS else 18)
_PIECE_ENTRIES = 1 << 18


class CpuEngine:
    """A loaded block is the entries of each of its pieces."""

    sort = "numpy"
    footprint = Footprint(
        bytes_per_entry=100,
        bytes_per_segment=64,
        resident_share=0.4,
        max_buffer_bytes=1 << 62,
        preferred_entries=max(N_CORES, 4) * _PIECE_ENTRIES,
    )

    def __init__(self, contrast: Contrast) -> None:
        self._contrast = contrast

    def load(self, block: Block) -> nullcontext[list[Entries]]:
        def load_piece(lines: range) -> Entries:
            return entries_of(block.part(lines), self._contrast)

        pointers = block.pointers
        sizes = np.full(block.n_lines, block.width) if pointers is None else np.diff(pointers)
        # A piece more than there are threads would double the time.
        n_pieces = -(-len(block.values) // _PIECE_VALUES) or 1
        pieces = split(range(block.n_lines), [(sizes, len(block.values) // n_pieces + sizes.max())])
        return nullcontext(list(map_in_order(load_piece, pieces)))

    def counter(self, genes: range) -> nullcontext["_CpuCounter"]:
        return nullcontext(_CpuCounter(self._contrast, genes))

    def gatherer(self, chunks: Sequence[Chunk]) -> closing["_CpuGatherer"]:
        return closing(_CpuGatherer(self._contrast, chunks))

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
        self._bounds = segments << segment_bits(contrast, genes.stop).start
        self._starts, self._sides = np.zeros(len(segments), np.int64), sides

    async def add(self, block: list[Entries]) -> None:
        self._starts += sum(map_in_order(lambda each: each.searchsorted(self._bounds), block))

    async def counts(self) -> Counts:
        return np.diff(self._starts).reshape(-1, self._sides)


class _Piece(NamedTuple):
    """Some genes of a chunk. `base` is the least entry that the first of them could have."""

    base: int
    counts: Counts
    slices: list[memoryview]


class _CpuGatherer:
    def __init__(self, contrast: Contrast, chunks: Sequence[Chunk]) -> None:
        self._contrast = contrast
        per_gene = contrast.sides << segment_bits(contrast, 1).start
        self._pieces = [
            [
                _Piece(chunk.genes[own.start] * per_gene, chunk.counts[own.start : own.stop], [])
                for own in split(range(len(chunk.genes)), [(chunk.counts.sum(1), _PIECE_ENTRIES)])
            ]
            for chunk in chunks
        ]
        self._all = [piece for pieces in self._pieces for piece in pieces]
        bases = [*(piece.base for piece in self._all), chunks[-1].genes.stop * per_gene]
        self._bounds = np.array(bases, np.int64)
        # Threads go on into the next chunk, but with no more pieces than the budget has room for.
        self._sums = map_in_order(self._sums_of, self._all, max(map(len, self._pieces)))

    def close(self) -> None:
        self._sums.close()

    async def add(self, block: list[Entries]) -> None:
        for entries in block:
            cuts = entries.searchsorted(self._bounds)
            # A view would keep the other passes' genes in memory.
            if cuts[-1] - cuts[0] < len(entries):
                entries, cuts = entries[cuts[0] : cuts[-1]].copy(), cuts - cuts[0]
            starts, view = cuts.tolist(), entries.data
            for number in np.flatnonzero(np.diff(cuts)).tolist():
                self._all[number].slices.append(view[starts[number] : starts[number + 1]])

    async def reduce(self, index: int) -> Sums:
        return np.concatenate(list(islice(self._sums, len(self._pieces[index]))), axis=1)

    def _sums_of(self, piece: _Piece) -> Sums:
        contrast = self._contrast
        # NumPy would let the other threads in at each of these many short copies.
        entries = np.frombuffer(bytearray().join(piece.slices), np.int64)
        piece.slices.clear()
        entries -= piece.base
        # Only ties with a named reference need equal values to be in order of group.
        lowest = contrast.group_bits if contrast.sides == 1 else 0
        bits = range(lowest, segment_bits(contrast, len(piece.counts)).stop)
        return SortedGenes(sorted_by_bits(entries, bits), piece.counts, contrast).sums()
