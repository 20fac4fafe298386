"""Moves blocks to the GPU and transposes them there into gene segments."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block
from tilewave.gpu.binding import Bytes
from tilewave.gpu.device import Arena, Buffer, Device, Reading
from tilewave.gpu.shader import load_shader
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.cpu.entries import values_of
from tilewave.markers.sums.engine import (
    Chunk,
    Counts,
    Footprint,
    IrregularError,
    NonZeros,
    NotFiniteError,
)
from tilewave.markers.sums.record import RECORD, Sums
from tilewave.markers.sums.webgpu import stages
from tilewave.markers.sums.webgpu.kernels import Kernels

# Bitonic's passes grow with the square of the logarithm of a gene's entries; radix's do not grow.
_RADIX_FROM_CELLS = 10_000
_PREFERRED_ENTRIES = 32 << 20
# The upload is most of a run, so lines of up to this many places get indices of 16 bits.
_NARROW_WIDTH = 1 << 16
# Sums that are read late wait whole in staging memory, which the budget does not count.
_MAX_LATE_BYTES = 16 << 20


@dataclass
class GpuBlock:
    """A block on the GPU, as the arguments of the transpose kernels."""

    genes: range
    n_values: int
    n_places: int
    arguments: dict[str, Buffer | int]
    # Counting found no fault in it, so counting it for other groups need not look for duplicates.
    is_checked: bool = False


class WebGpuEngine:
    def __init__(self, device: Device, arena: Arena, contrast: Contrast, sort: str) -> None:
        self.device, self.contrast = device, contrast
        self.kernels = Kernels(device, len(contrast.cell_groups))
        self.cell_groups = arena.upload(contrast.cell_groups)
        self._has_uploaded = False
        self.row_sizes = arena.upload(contrast.row_sizes, np.uint32)
        automatic = "radix" if len(contrast.cell_groups) >= _RADIX_FROM_CELLS else "bitonic"
        self.sort = automatic if sort == "auto" else sort
        self.footprint = Footprint(
            stages.BYTES_PER_ENTRY,
            stages.BYTES_PER_SEGMENT,
            0.75,
            device.max_buffer_bytes,
            _PREFERRED_ENTRIES,
            _NARROW_WIDTH,
            # Much of an upload's time goes on starting it.
            block_share=1 / 16,
            least_share_for_passes=1 / 3,
        )
        names = "transpose", f"sort_{self.sort}", "rank", "rank_sum", "fold_change"
        device.compile(*(load_shader(f"markers/webgpu/{name}") for name in names))

    @contextmanager
    def load(self, block: Block) -> Iterator[GpuBlock]:
        self._has_uploaded = True
        with self.device.arena() as arena:
            loaded = self._upload(arena, block)
            # While the block stays on the GPU, this frame must not keep its arrays on the host too.
            del block
            yield loaded

    def _upload(self, arena: Arena, block: Block) -> GpuBlock:
        # A dense block has no indices or pointers, but their bindings must be filled.
        values = indices = pointers = arena.upload(block.values)
        index_type = np.dtype(np.uint16 if block.width <= _NARROW_WIDTH else np.uint32)
        if block.indices is not None and block.pointers is not None:
            indices = self._upload_indices(arena, block.indices, index_type)
            pointers = arena.upload(block.pointers, np.uint32)
        is_sparse = block.indices is not None
        arguments: dict[str, Buffer | int] = {
            "values": values,
            "indices": indices,
            "pointers": pointers,
            "n_values": len(block.values),
            "n_lines": block.n_lines,
            "width": block.width,
            "is_sparse": is_sparse,
            "is_narrow": index_type.itemsize == 2,
            "by_gene": block.by_gene,
            "first_cell": block.cells.start,
            "first_gene": block.genes.start,
        }
        n_places = block.n_lines * block.width if is_sparse else 0
        return GpuBlock(block.genes, len(block.values), n_places, arguments)

    def _upload_indices(self, arena: Arena, indices: NDArray[Any], dtype: np.dtype[Any]) -> Buffer:
        if indices.itemsize == dtype.itemsize == 4:
            return arena.upload(indices, np.int32)
        unsigned = indices.view(indices.dtype.str.replace("i", "u"))
        highest = min(np.iinfo(indices.dtype).max, np.iinfo(dtype).max)

        def narrow(part: Bytes, first: int) -> None:
            own = unsigned[first // dtype.itemsize :][: len(part) // dtype.itemsize]
            # A stray index must not come inside the matrix by losing its upper half. `highest` is
            # all ones, and joining bits is twice as fast in the page as finding the largest.
            if indices.dtype != dtype and np.bitwise_or.reduce(own) > highest:
                raise IrregularError
            np.copyto(part.view(dtype)[: len(own)], own, "unsafe")

        buffer = arena.empty(-(-len(indices) * dtype.itemsize // 4), np.uint32)
        self.device.fill(buffer, narrow)
        return buffer

    @contextmanager
    def counter(self, genes: range) -> Iterator["_GpuCounter"]:
        with self.device.arena() as arena:
            yield _GpuCounter(self, arena, genes)

    @contextmanager
    def gatherer(self, chunks: Sequence[Chunk]) -> Iterator["_GpuGatherer"]:
        with self.device.arena() as arena, closing(_GpuGatherer(self, arena, chunks)) as gatherer:
            yield gatherer

    async def nonzeros_of(self, gene: int, kept: Sequence[GpuBlock]) -> NonZeros:
        with self.device.arena() as arena:
            entries, cursor = arena.zeros(len(self.contrast.cell_groups), np.int64), arena.zeros(1)
            for block in (each for each in kept if gene in each.genes):
                only = range(gene, gene + 1)
                await self.transpose("scatter", block, only, counters=cursor, entries=entries)
            found = await self.device.read(entries)
        found = found[found != 0]
        return found.astype(np.int32), values_of(found >> 32)

    async def drain_uploads(self) -> None:
        """Uploads wait in staging memory, so they must not run far ahead of the GPU."""
        if self._has_uploaded:
            self._has_uploaded = False
            await self.device.keep_pace()

    async def transpose(self, step: str, block: GpuBlock, genes: range, **buffers: Buffer) -> None:
        await self.kernels.run(
            "transpose",
            step,
            -(-block.n_values // stages.TILE),
            block.n_values,
            wanted_start=genes.start,
            wanted_end=genes.stop,
            cell_groups=self.cell_groups,
            sides=self.contrast.sides,
            is_checked=block.is_checked,
            **block.arguments,
            **buffers,
        )


class _GpuCounter:
    def __init__(self, engine: WebGpuEngine, arena: Arena, genes: range) -> None:
        self._engine, self._genes = engine, genes
        self._counters = arena.zeros((len(genes), engine.contrast.sides))
        self._faults, self._unused = arena.zeros(1), arena.zeros(1)
        self._added: list[GpuBlock] = []

    async def add(self, block: GpuBlock) -> None:
        self._added.append(block)
        with ExitStack() as transient:
            seen = self._unused
            if not block.is_checked:
                arena = transient.enter_context(self._engine.device.arena())
                # The plan has room for a second block, so a buffer kept for sorting can serve.
                room = block.n_values * stages.ENTRY.itemsize
                seen = arena.zeros(-(-block.n_places // 32), at_most=room)
            await self._engine.transpose(
                "count", block, self._genes, counters=self._counters, seen=seen, faults=self._faults
            )
        await self._engine.drain_uploads()

    async def counts(self) -> Counts:
        flags = load_shader("markers/webgpu/transpose").constants
        are_checked = all(block.is_checked for block in self._added)
        (faults,) = [0] if are_checked else await self._engine.device.read(self._faults)
        if faults & flags["IRREGULAR"]:
            raise IrregularError
        if faults & flags["NOT_FINITE"]:
            raise NotFiniteError
        for block in self._added:
            block.is_checked = True
        return (await self._engine.device.read(self._counters)).astype(np.int64)


class _GpuGatherer:
    def __init__(self, engine: WebGpuEngine, arena: Arena, chunks: Sequence[Chunk]) -> None:
        self._engine, self._chunks = engine, chunks
        self._entries = [stages.allocate_entries(arena, int(each.counts.sum())) for each in chunks]
        self._cursors = [arena.upload(stages.segment_starts(chunk)[:-1]) for chunk in chunks]
        n_records = engine.contrast.n_rows * max(len(chunk.genes) for chunk in chunks)
        self._reads_late = n_records * RECORD.itemsize <= _MAX_LATE_BYTES
        self._unread: deque[Reading] = deque()

    def close(self) -> None:
        while self._unread:
            self._unread.pop().close()

    async def add(self, block: GpuBlock) -> None:
        for chunk, entries, cursors in zip(self._chunks, self._entries, self._cursors, strict=True):
            if block.genes.start < chunk.genes.stop and chunk.genes.start < block.genes.stop:
                await self._engine.transpose(
                    "scatter", block, chunk.genes, counters=cursors, entries=entries
                )
        await self._engine.drain_uploads()

    async def reduce(self, index: int) -> Sums:
        """Small sums are read a chunk late, so that the GPU works while the host stores them."""
        device = self._engine.device
        if not self._reads_late:
            with device.arena() as arena:
                return await device.read(await self._queue(arena, index))
        for ahead in range(index + len(self._unread), min(index + 2, len(self._chunks))):
            with device.arena() as arena:
                self._unread.append(device.start_reading(await self._queue(arena, ahead)))
        return await self._unread.popleft().take()

    async def _queue(self, arena: Arena, index: int) -> Buffer:
        engine, chunk, entries = self._engine, self._chunks[index], self._entries[index]
        work = stages.ChunkStages(engine.kernels, arena, engine.contrast, chunk, entries)
        # Every chunk asks for the largest one's size, so that they all get the same buffer back.
        spare = stages.allocate_entries(arena, max(each.shape[0] for each in self._entries))
        return await work.run(engine.sort, engine.row_sizes, spare)
