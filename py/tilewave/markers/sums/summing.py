"""Takes a matrix to its sums on one backend. The unit of work is a chunk of genes."""

import numpy as np

from tilewave.core.errors import BackendError
from tilewave.core.matrix import Matrix
from tilewave.host.threads import map_in_order
from tilewave.markers.input.reader import TOTALLING, TOTALLING_SHARE, MatrixReader, Report
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.engine import Chunk, NotFiniteError
from tilewave.markers.sums.engine_choice import open_engine
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.sums.invariants import require_consistent
from tilewave.markers.sums.kept import KeptMatrix
from tilewave.markers.sums.linear_totals import LinearTotals
from tilewave.markers.sums.passes import SpanPasses
from tilewave.markers.sums.plan import GeneSpan, Planner
from tilewave.markers.sums.record import Sums
from tilewave.runtime.session import Session

# Cutting a matrix into buckets, and roughly the share of a job's time that this takes.
_SPILLING = "Reading the file into scratch storage", 0.4
_FINDING_RUNS = "Reading the matrix", 0.1
_RECORDS_PER_THREAD = 1 << 18


class SummingJob:
    """Fills `sums` in gene order, so `_next_gene` is all that a restart needs to know.

    With `kept`, a matrix that fits the budget is taken from there, or left there.
    """

    def __init__(
        self,
        reader: MatrixReader,
        sums: GroupSums,
        options: MarkerOptions,
        log_base: float | None,
        kept: KeptMatrix | None = None,
    ) -> None:
        self.kept = kept
        self.reader, self.sums, self.options, self.log_base = reader, sums, options, log_base
        self._matrix, self._contrast = reader.expression.matrix, sums.contrast
        totals = sums.linear_totals
        self._linear = None if totals is None else LinearTotals(totals, sums.contrast, log_base)
        self.sort, self.n_passes, self.n_chunks = options.sort, 1, 0
        self._prepared, self._next_gene = 0.0, 0

    @property
    def mode(self) -> str:
        if self._matrix.is_chunked:
            return "chunked"
        if self.options.mode != "auto":
            return self.options.mode
        return "standard" if self.n_chunks == 1 else "streaming"

    async def resume(self, session: Session) -> None:
        if self._next_gene == self._matrix.n_genes:
            return
        try:
            await self._sum_the_rest(session)
        except (BackendError, MemoryError):
            # The next attempt has less memory, and begins in the middle of the matrix.
            if self.kept is not None:
                self.kept.clear()
            self.kept = None
            raise
        finally:
            self.reader.expect_nothing()

    async def _sum_the_rest(self, session: Session) -> None:
        with open_engine(session, self._contrast, self.options.sort) as engine:
            self.sort = engine.sort

            def planner_of(part: Matrix) -> Planner:
                budget, mode = session.budget, self.options.mode
                return Planner(part, self._contrast, engine.footprint, budget, mode)

            async def report(stage: str, genes_done: float) -> None:
                share = genes_done / self._matrix.n_genes
                await session.report(stage, self._prepared + (1 - self._prepared) * share)

            async def take(part: Matrix, span: GeneSpan, planner: Planner) -> None:
                work = SpanPasses(
                    self.reader, part, span, engine, report, self.store, self._linear, self.kept
                )
                try:
                    self.n_passes = max(self.n_passes, await work.run(planner, self._contrast))
                except NotFiniteError:
                    raise await self.reader.describe_not_finite(self._next_gene) from None

            planner = planner_of(self._matrix)
            whole = self._span_to_keep(planner, session)
            if self.kept is None or not self.kept.is_whole:
                await self._prepare(planner, session)
            if whole is not None:
                await take(self._matrix, whole, planner)
            # A part is planned one ahead, so that it can be read while the last one is ranked.
            planned: list[tuple[Matrix, GeneSpan, Planner]] = []
            for number, genes in enumerate(self.reader.part_genes):
                if genes.stop > self._next_gene:
                    part = await self.reader.open_part(number)
                    planner = planner_of(part)
                    spans = planner.spans(self._next_gene)
                    part.expect([lines for span in spans for lines in span.blocks])
                    for work in planned:
                        await take(*work)
                    planned = [(part, span, planner) for span in spans]
            for work in planned:
                await take(*work)

    def _span_to_keep(self, planner: Planner, session: Session) -> GeneSpan | None:
        """Return the whole matrix as one span, if it is to be kept and fits."""
        if self.kept is None:
            return None
        self.kept.move_to(session)
        (span,) = planner.spans(0, as_one=True)
        if not span.is_resident:
            self.kept = None
            return None
        self.reader.sums_duplicates |= self.kept.had_duplicates
        if session.device is None:
            planner.set_aside(span.n_bytes)
        return span

    async def _prepare(self, planner: Planner, session: Session) -> None:
        """Make the pass over the whole matrix that comes before any gene, if one is needed."""

        def reporter(stage: str, share: float) -> Report:
            async def report(fraction: float) -> None:
                self._prepared = share * fraction
                await session.report(stage, self._prepared)

            return report

        if self.reader.needs_totals:
            await self.reader.read_through(reporter(TOTALLING, TOTALLING_SHARE))
        elif self.reader.may_cut and self.options.mode != "standard":
            (span,) = planner.spans(self._next_gene)
            if planner.should_cut(span):
                stage = _SPILLING if self._matrix.is_in_file else _FINDING_RUNS
                await self.reader.cut(
                    planner.share_that_fits(span), session.budget, reporter(*stage)
                )

    def store(self, chunk: Chunk, sums: Sums) -> None:
        def keep(genes: range) -> None:
            own, first = slice(genes.start, genes.stop), chunk.genes.start
            require_consistent(sums[:, own], chunk.counts[own], self._contrast)
            # Records are copied field by field, and plain words all at once.
            kept = self.sums.records[:, first + genes.start : first + genes.stop]
            kept.view(np.uint64)[...] = sums[:, own].view(np.uint64)

        genes, step = range(len(chunk.genes)), max(_RECORDS_PER_THREAD // len(sums), 1)
        list(map_in_order(keep, [genes[first : first + step] for first in genes[::step]]))
        self._next_gene = chunk.genes.stop
        self.n_chunks += 1
