"""Takes one span through an engine."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any

from tilewave.core.matrix import Block, Matrix
from tilewave.gpu.device import Device
from tilewave.markers.input.reader import TOTALLING, MatrixReader
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Chunk, Counts, IrregularError, SumsEngine
from tilewave.markers.sums.kept import KeptMatrix
from tilewave.markers.sums.linear_totals import LinearTotals
from tilewave.markers.sums.plan import GeneSpan, Planner
from tilewave.markers.sums.record import Sums

# How a span's time divides between counting, gathering and reducing, roughly.
_COUNTING, _GATHERING, _REDUCING = 0.5, 0.15, 0.35


@dataclass
class SpanPasses:
    """Counts a span's blocks, then gathers and reduces its chunks pass by pass.

    `report` hears a stage and how many of the matrix's genes are done. Blocks are added to
    `linear` while they are counted. With `kept`, the span is the whole matrix, and stays there.
    """

    reader: MatrixReader
    part: Matrix
    span: GeneSpan
    engine: SumsEngine[Any]
    report: Callable[[str, float], Awaitable[None]]
    store: Callable[[Chunk, Sums], None]
    linear: LinearTotals | None
    kept: KeptMatrix | None = None
    _resident: dict[range, Any] = field(default_factory=dict)
    _residency: ExitStack = field(default_factory=ExitStack)
    _done: float = 0

    async def run(self, planner: Planner, contrast: Contrast) -> int:
        """Return how many times the span was read."""
        with self._residency:
            try:
                counts = self._known_counts(contrast)
                if counts is None:
                    counts = await self._count()
            except IrregularError:
                self._evict()
                self.reader.sums_duplicates = True
                counts = await self._count()
            passes, is_resident = planner.schedule(self.span, counts)
            if not is_resident:
                self._evict()
                self.kept = None
            elif self.kept is not None:
                self.kept.complete(contrast, counts, self.reader.sums_duplicates)
            for number, chunks in enumerate(passes, 1):
                stage = "Ranking genes"
                if len(passes) > 1 and not is_resident:
                    stage += f", pass {number} of {len(passes)} over the matrix"
                await self._run_pass(chunks, stage)
        return 1 if is_resident else 1 + len(passes)

    def _known_counts(self, contrast: Contrast) -> Counts | None:
        if self.kept is None or self.linear is not None:
            return None
        counts = self.kept.counts_for(contrast)
        self._done = 0 if counts is None else _COUNTING
        return counts

    async def _count(self) -> Counts:
        if self.linear is not None:
            self.linear.clear(self.span.genes)
        stage = "Ranking genes" if self.kept and self.kept.is_whole else "Reading the matrix"
        with self.engine.counter(self.span.genes) as counter:
            for lines in self.span.blocks:
                with ExitStack() as transient:
                    owner = self._residency if self.span.is_resident else transient
                    block = await self._load(lines, owner, self.linear)
                    if self.span.is_resident:
                        self._resident[lines] = block
                    await counter.add(block)
                share = 0 if self.reader.sums_duplicates else 1 / len(self.span.blocks)
                await self._pass_block(stage, _COUNTING * share)
            return await counter.counts()

    async def _run_pass(self, chunks: list[Chunk], stage: str) -> None:
        n_genes = len(self.span.genes)
        block_share = sum(len(chunk.genes) for chunk in chunks) / n_genes / len(self.span.blocks)
        with self.engine.gatherer(chunks) as gatherer:
            for lines in self.span.blocks:
                with ExitStack() as transient:
                    await gatherer.add(await self._load(lines, transient))
                await self._pass_block(stage, _GATHERING * block_share)
            for index, chunk in enumerate(chunks):
                self.store(chunk, await gatherer.reduce(index))
                await self._advance(stage, _REDUCING * len(chunk.genes) / n_genes)

    async def _load(
        self, lines: range, owner: ExitStack, linear: LinearTotals | None = None
    ) -> Any:
        if lines in self._resident:
            return self._resident[lines]
        kept = self.kept
        if kept is None:
            return owner.enter_context(self.engine.load(await self._read(lines, linear)))
        is_on_gpu = kept.device is not None
        if lines not in kept.blocks:
            block = await self._read(lines, linear)
            held = self.engine.load(block) if is_on_gpu else nullcontext(block)
            kept.blocks[lines] = kept.owner.enter_context(held)
        elif linear is not None:
            await self._read(lines, linear)
        # What NumPy's engine makes of a block depends on the groups, so it is made for each run.
        found = kept.blocks[lines]
        return found if is_on_gpu else owner.enter_context(self.engine.load(found))

    async def _read(self, lines: range, linear: LinearTotals | None) -> Block:
        # A run on a kept matrix has not added up the cells, since it seldom reads.
        if self.reader.needs_totals:
            await self.reader.read_through(lambda _: self._advance(TOTALLING, 0))
        block = await self.reader.read(self.part, lines)
        if linear is not None:
            linear.add(block, self.span.genes)
        return block

    def _evict(self) -> None:
        self._resident.clear()
        self._residency.close()
        if self.kept is not None:
            self.kept.clear()

    async def _pass_block(self, stage: str, share: float) -> None:
        """A block that a GPU has kept takes less time than a report would."""
        if self.kept and self.kept.is_whole and isinstance(self.kept.device, Device):
            self._done += share
        else:
            await self._advance(stage, share)

    async def _advance(self, stage: str, share: float) -> None:
        self._done += share
        genes = self.span.genes
        await self.report(stage, genes.start + self._done * len(genes))
