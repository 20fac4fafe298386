"""Cuts a marker job to fit the memory budget and the device's limits.

A block is lines of the matrix, read and uploaded together. A span is the blocks that hold a range
of genes: a few of them in a matrix stored by gene, and all of them in one stored by cell. A chunk
is genes that are sorted together, and a pass over a span fills as many chunks as fit.

A gene's cost follows its non-zeros, so chunks are cut from the counted non-zeros: a fixed number of
genes would be needlessly few, or too many.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from tilewave.core.errors import InputError
from tilewave.core.matrix import Matrix
from tilewave.core.run import MEBIBYTE
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Chunk, Counts, Footprint
from tilewave.markers.sums.record import RECORD
from tilewave.runtime.batches import split

MAX_CELLS = 1 << 28
MAX_RECORDS = 1 << 28

# A value with its index, or a key with its group.
_ENTRY_BYTES = 8
_MAX_BLOCK_VALUES = 16 << 20
# Reading one takes room on the host, and keeps Cancel waiting.
_MAX_FILE_BLOCK_VALUES = 8 << 20
# Looking for duplicates takes a bit per place of a block, stored or not.
_PLACES_PER_VALUE = 8 * _ENTRY_BYTES
_BLOCKS_PER_SPAN = 4
_CHUNKS_PER_BUDGET = 4
_STREAMING_GENES = 500


@dataclass(frozen=True)
class GeneSpan:
    """`is_resident` says whether its blocks may stay loaded after they are counted."""

    genes: range
    blocks: list[range]
    n_bytes: int
    block_bytes: int
    is_resident: bool


def check_size(matrix: Matrix, contrast: Contrast) -> None:
    """Refuse what the integer sums could not hold."""
    if matrix.n_cells > MAX_CELLS:
        raise InputError(f"{matrix.n_cells:,} cells are more than the limit of {MAX_CELLS:,}.")
    if contrast.n_rows * matrix.n_genes > MAX_RECORDS:
        raise InputError(
            f"{len(contrast.groups):,} groups x {matrix.n_genes:,} genes are more than the limit "
            f"of {MAX_RECORDS:,} tests. Choose fewer groups, or check that the labels are groups."
        )


class Planner:
    def __init__(
        self, matrix: Matrix, contrast: Contrast, footprint: Footprint, budget: int, mode: str
    ) -> None:
        self._matrix, self._contrast, self._footprint = matrix, contrast, footprint
        self._budget, self._mode = budget, mode
        self._fixed_bytes = 4 * (matrix.n_cells + contrast.sides * matrix.n_genes + contrast.n_rows)
        self._room = budget - self._fixed_bytes

    def spans(self, first_gene: int, as_one: bool = False) -> list[GeneSpan]:
        """Return the spans that hold the genes from `first_gene` on."""
        matrix = self._matrix
        stored = np.diff(matrix.line_starts())
        # The one is for the line's pointer.
        costs = np.maximum(stored + 1, ceil(matrix.width / _PLACES_PER_VALUE)) * _ENTRY_BYTES
        self._require_buffer(int(stored.max()) * _ENTRY_BYTES // 2)
        block_bytes = min(
            int(self._budget * self._footprint.block_share),
            (_MAX_FILE_BLOCK_VALUES if matrix.is_in_file else _MAX_BLOCK_VALUES) * _ENTRY_BYTES,
            self._footprint.max_buffer_bytes,
        )
        lines_of_spans = [range(first_gene if matrix.by_gene else 0, matrix.n_lines)]
        if matrix.by_gene and self._mode != "standard" and not as_one:
            lines_of_spans = split(lines_of_spans[0], [(costs, _BLOCKS_PER_SPAN * block_bytes)])
        loaded_bytes = _ENTRY_BYTES - 2 * (matrix.width <= self._footprint.narrow_width)
        genes_left = range(max(first_gene, matrix.first_gene), matrix.first_gene + matrix.n_genes)
        spans = []
        for lines in lines_of_spans:
            blocks = split(lines, [(costs, block_bytes)])
            # A block in flight needs as much again for finding its duplicates.
            in_flight = 2 * max(int(costs[block.start : block.stop].sum()) for block in blocks)
            self._require_room(in_flight)
            n_bytes = (int(stored[lines.start : lines.stop].sum()) + len(lines)) * loaded_bytes
            is_resident = n_bytes + in_flight / 2 <= self._room * self._footprint.resident_share
            genes = lines if matrix.by_gene else genes_left
            spans.append(GeneSpan(genes, blocks, n_bytes, in_flight // 2, is_resident))
        return spans

    def set_aside(self, n_bytes: int) -> None:
        """Take this much from the room that is left for chunks."""
        self._room -= n_bytes

    def share_that_fits(self, span: GeneSpan) -> float:
        """Return the share of a span that could stay loaded."""
        return (self._room * self._footprint.resident_share - span.block_bytes) / span.n_bytes

    def should_cut(self, span: GeneSpan) -> bool:
        """Whether buckets of genes are quicker than passes over this span, which is all cells."""
        if span.is_resident or self._matrix.is_in_file:
            return not span.is_resident
        return self.share_that_fits(span) < self._footprint.least_share_for_passes

    def schedule(self, span: GeneSpan, counts: Counts) -> tuple[list[list[Chunk]], bool]:
        """Return the passes for a counted span, and whether its blocks can stay loaded."""
        footprint, contrast = self._footprint, self._contrast
        entries = counts.sum(axis=1)
        records = np.full(len(entries), contrast.n_rows * RECORD.itemsize)
        held = entries * _ENTRY_BYTES + contrast.sides * 4
        work = entries * footprint.bytes_per_entry + records
        work += contrast.sides * footprint.bytes_per_segment
        bounds = [
            (held + work, self._room // _CHUNKS_PER_BUDGET),
            (entries, footprint.preferred_entries),
            (held, footprint.max_buffer_bytes),
            (work, footprint.max_buffer_bytes),
        ]
        if self._mode == "streaming":
            bounds.append((np.ones_like(entries), _STREAMING_GENES))
        cuts = split(range(len(entries)), [] if self._mode == "standard" else bounds)
        starts = [cut.start for cut in cuts]
        chunk_held, chunk_work = np.add.reduceat(held, starts), np.add.reduceat(work, starts)
        self._require_buffer(int(np.add.reduceat(entries, starts).max()) * _ENTRY_BYTES)
        self._require_buffer(int(np.add.reduceat(records, starts).max()))

        needed = int(chunk_held.max() + chunk_work.max())
        is_resident = span.is_resident and span.n_bytes + needed <= self._room
        source_bytes = span.n_bytes if is_resident else span.block_bytes
        self._require_room(source_bytes + needed)
        pass_bytes = self._room - source_bytes - int(chunk_work.max())
        chunks = [Chunk(span.genes[s.start : s.stop], counts[s.start : s.stop]) for s in cuts]
        passes = split(range(len(chunks)), [(chunk_held, pass_bytes)])
        return [chunks[own.start : own.stop] for own in passes], is_resident

    def _require_room(self, n_bytes: int) -> None:
        if n_bytes > self._room:
            # A larger budget makes larger blocks, which take their share of it.
            share_left = 1 - 2 * self._footprint.block_share
            needed = ceil((n_bytes + self._fixed_bytes) / share_left / MEBIBYTE)
            other = ", or choose streaming mode" if self._mode == "standard" else ""
            raise InputError(
                f"A memory budget of {self._budget / MEBIBYTE:g} MB is too small: this matrix "
                f"needs at least {needed:,} MB. Raise the budget{other}."
            )

    def _require_buffer(self, n_bytes: int) -> None:
        limit = self._footprint.max_buffer_bytes
        if n_bytes > limit:
            what = "Standard mode" if self._mode == "standard" else "One gene"
            remedy = "streaming mode" if self._mode == "standard" else "the cpu backend"
            raise InputError(
                f"{what} would need a buffer of {ceil(n_bytes / MEBIBYTE):,} MB, and this GPU "
                f"allows {limit // MEBIBYTE:,} MB. Choose {remedy}."
            )
