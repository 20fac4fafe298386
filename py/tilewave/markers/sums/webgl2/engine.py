"""Moves blocks to the GPU, transposes them there, and sends the genes through the GLSL stages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import numpy as np

from tilewave.core.errors import InputError
from tilewave.core.matrix import Block
from tilewave.gpu.webgl2.context import GlArena, GlContext
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Chunk, Footprint, NonZeros
from tilewave.markers.sums.record import RECORD, Sums
from tilewave.markers.sums.webgl2.blocks import GlBlock
from tilewave.markers.sums.webgl2.layout import lay_out, usable_side, working_bytes
from tilewave.markers.sums.webgl2.stages import GeneBatch, Pipeline
from tilewave.markers.sums.webgl2.transpose import GlCounter, Transposer

_TEXEL_BYTES = 16
_MAX_TEXTURE_BYTES = 1 << 30
_PREFERRED_ENTRIES = 4 << 20
# Each padded length costs a sort's worth of draws, so neighbouring chunks share their batches.
_POOLED_CHUNKS = 8


class WebGl2Engine:
    sort = "bitonic"

    def __init__(
        self, context: GlContext, arena: GlArena, contrast: Contrast, sort: str, budget: int
    ) -> None:
        if sort not in ("auto", self.sort):
            raise InputError(
                f"WebGL2 has no {sort} sort. Choose the automatic or the {self.sort} sort, "
                "which give the same result."
            )
        self._pipeline = Pipeline(context, arena, contrast, budget)
        largest = min(usable_side(context.max_texture_size) ** 2 * _TEXEL_BYTES, _MAX_TEXTURE_BYTES)
        per_entry, per_gene = working_bytes(contrast.n_rows)
        self.footprint = Footprint(per_entry, per_gene, 0.5, largest, _PREFERRED_ENTRIES)

    @contextmanager
    def load(self, block: Block) -> Iterator[GlBlock]:
        with self._pipeline.context.arena() as arena:
            yield GlBlock.upload(block, arena)

    def counter(self, genes: range) -> nullcontext[GlCounter]:
        return nullcontext(GlCounter(self._pipeline, genes))

    @contextmanager
    def gatherer(self, chunks: Sequence[Chunk]) -> Iterator["_GlGatherer"]:
        with self._pipeline.context.arena() as arena:
            yield _GlGatherer(self._pipeline, arena, chunks)

    async def nonzeros_of(self, gene: int, kept: Sequence[GlBlock]) -> NonZeros:
        context, room = self._pipeline.context, np.array([[len(self._pipeline.cell_groups)]])
        with context.arena() as arena:
            transposer = Transposer(self._pipeline, arena, range(gene, gene + 1), room)
            for block in kept:
                await transposer.add(block)
            pages = [await context.read(page.texture) for page in transposer.pages]
        bits, cells = np.concatenate([page.reshape(-1, 2) for page in pages]).T
        return cells[bits != 0], bits[bits != 0].view(np.float32)


class _GlGatherer:
    def __init__(self, pipeline: Pipeline, arena: GlArena, chunks: Sequence[Chunk]) -> None:
        self._pipeline = pipeline
        self._counts = np.concatenate([chunk.counts for chunk in chunks])
        self._firsts = np.cumsum([0, *(len(chunk.genes) for chunk in chunks)])
        genes = range(chunks[0].genes.start, chunks[-1].genes.stop)
        self._transposer = Transposer(pipeline, arena, genes, self._counts)
        self._reduced: dict[int, Sums] = {}

    async def add(self, block: GlBlock) -> None:
        await self._transposer.add(block)

    async def reduce(self, index: int) -> Sums:
        if index not in self._reduced:
            firsts = self._firsts[index : index + _POOLED_CHUNKS + 1]
            sums = await self._sums_between(firsts[0], firsts[-1])
            self._reduced = dict(enumerate(np.split(sums, firsts[1:-1] - firsts[0], 1), index))
        return self._reduced[index]

    async def _sums_between(self, first: int, stop: int) -> Sums:
        pipeline, starts = self._pipeline, self._transposer.starts
        context, counts = pipeline.context, self._counts[first:stop]
        pages = self._transposer.pages_of(starts[first], starts[stop]) or self._transposer.pages[:1]
        sums = np.empty((pipeline.n_rows, len(counts)), RECORD)
        limits = context.max_texture_size, pipeline.free_bytes
        for layout in lay_out(counts, starts[first:stop], pipeline.n_rows, *limits):
            with context.arena() as arena:
                records = await GeneBatch(pipeline, arena, layout).run(pages)
                sums[:, layout.genes] = await pipeline.read(records, len(layout.genes))
        return sums
