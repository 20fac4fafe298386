"""The exact alignment job: every query against every target, and the paths of the best.

Many pairs are all scored first (scan.py), and only those that are kept are traced (pairs.py). A few
large pairs are traced from the checkpoints of their scoring, so that each is filled in once.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby, product
from math import ceil

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import Engine, EngineSettings
from tilewave.alignment.exact.known_answer import aligns_letters, searches_letters
from tilewave.alignment.exact.loaded import Plotting
from tilewave.alignment.exact.records import PairPath, SearchOptions, TilePlot
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.pairs import End, PairAligner, PairMatrix, PairProgress
from tilewave.alignment.exact.search.scan import PairScan
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.alignment.exact.windows import ALIGN
from tilewave.core.run import RunInfo, RunOptions
from tilewave.runtime.batches import split
from tilewave.runtime.cluster import PARTS_PER_WORKER, cut, open_cluster
from tilewave.runtime.meter import Meter
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

# So few pairs cannot fill a GPU together, so large ones lose nothing by going one at a time.
_FEW_PAIRS = 16
_LARGE_CELLS = 1 << 26
# A path's blocks are filled in again, which adds about this share to a matrix.
_RETRACING = 0.15
_MAX_BATCH_PAIRS = 1 << 14
_MAX_PLOT_POINTS = 256
_PLOT_SECONDS = 0.2
# A mistake in the last sequence must not wait for the end of a long search.
_UNCHECKED_SECONDS = 5


async def search(
    inputs: SearchInput,
    options: SearchOptions,
    run: RunOptions,
    on_plot: Callable[[TilePlot], None] | None = None,
) -> tuple[list[PairPath], RunInfo]:
    """Align each query with each target.

    Alignments come back by query and then best first. `on_plot` follows a search of a single pair.
    """
    inputs.require_within_limits(options)
    if run.client is not None:
        return await _search_on_cluster(inputs, options, run)
    job = _SearchJob(inputs, options, on_plot)
    info = await run_job(job, run, aligns_letters if inputs.n_pairs == 1 else searches_letters)
    return job.found(), info


async def _search_on_cluster(
    inputs: SearchInput, options: SearchOptions, run: RunOptions
) -> tuple[list[PairPath], RunInfo]:
    """Targets are cut only if queries are too few, since each block traces its own top ones."""
    # Workers get tokens, and not the records that those may be made from.
    sides = (*inputs.queries, inputs.targets)
    *variants, targets = (EncodedSequences(list(side), inputs.costs) for side in sides)
    inputs = SearchInput(variants, targets, inputs.costs)
    found: list[PairPath] = []

    def take(block: tuple[range, range], own: list[PairPath]) -> None:
        found.extend(each.renumbered(*block) for each in own)

    async with open_cluster(run) as cluster:
        n_parts = PARTS_PER_WORKER * len(cluster.workers)
        rows = cut(inputs.query_lengths, n_parts)
        columns = cut(inputs.target_lengths, ceil(n_parts / len(rows)))
        work = partial(_search_block, inputs, options)
        await cluster.map("Aligning", work, list(product(rows, columns)), take)
        return best_first(found, options.top), await cluster.finish()


async def _search_block(
    inputs: SearchInput, options: SearchOptions, block: tuple[range, range], run: RunOptions
) -> tuple[list[PairPath], RunInfo]:
    return await search(inputs.take(*map(np.array, block)), options, run)


class _SearchJob:
    def __init__(
        self,
        inputs: SearchInput,
        options: SearchOptions,
        on_plot: Callable[[TilePlot], None] | None,
    ) -> None:
        self._inputs, self._options = inputs, options
        self._on_plot = on_plot if inputs.n_pairs == 1 else None
        self._scan = PairScan(inputs, options)
        self._pairs: list[PairProgress] = []

    async def resume(self, session: Session) -> None:
        inputs, options, meter = self._inputs, self._options, Meter(session)
        check_due = time.perf_counter() + _UNCHECKED_SECONDS

        async def on_cells(n_cells: float) -> None:
            await meter.add(n_cells)
            if time.perf_counter() >= check_due:
                inputs.queries[0].check_more()
                inputs.targets.check_more()

        settings = EngineSettings(
            inputs.costs, options.mode, options.tile, session.budget, on_cells
        )
        is_large = inputs.cells() > _LARGE_CELLS * inputs.n_pairs
        engine = open_engine(session, settings)
        if inputs.n_pairs == 1 or (inputs.n_pairs <= _FEW_PAIRS and is_large):
            await self._align_one_by_one(engine, meter)
        else:
            await self._scan_then_align(engine, meter)

    def found(self) -> list[PairPath]:
        return best_first([each for pair in self._pairs for each in pair.found], self._options.top)

    async def _align_one_by_one(self, engine: Engine, meter: Meter) -> None:
        inputs, n_alignments = self._inputs, self._options.alignments
        variants = range(inputs.n_variants)
        self._pairs = self._pairs or [
            PairProgress([PairMatrix(query, variant, target) for variant in variants])
            for query, target in product(range(len(inputs.queries[0])), range(len(inputs.targets)))
        ]
        n_fills = (inputs.n_variants + n_alignments - 1 + _RETRACING) / inputs.n_variants
        meter.begin("Aligning", 0, 1, inputs.cells() * n_fills)
        for pair in self._pairs:
            await PairAligner(engine, inputs, self._options).align_alone(pair, self._plotting)

    async def _scan_then_align(self, engine: Engine, meter: Meter) -> None:
        inputs, options = self._inputs, self._options
        traced_share = min((options.top or len(inputs.targets)) / len(inputs.targets), 1)
        midway = 1 / (1 + 2 * traced_share * options.alignments)
        meter.begin("Scoring every pair", 0, midway, inputs.cells())
        await meter.add(self._scan.cells_done)
        candidates = await self._scan.resume(engine)
        n_rows = inputs.query_lengths[candidates["query"]] + ALIGN
        n_columns = inputs.target_lengths[candidates["target"]] + ALIGN
        n_variants = 1 if options.alignments == 1 else inputs.n_variants
        n_bytes = n_rows * (n_variants * engine.loaded_bytes(1, 0) + 4 * (options.alignments - 1))
        n_bytes += n_columns * engine.loaded_bytes(0, 1)
        bounds = [(n_bytes, engine.batch_room), (np.ones_like(n_bytes), _MAX_BATCH_PAIRS)]
        fractions = np.linspace(midway, 1, len(candidates) + 1)
        for span in split(range(len(self._pairs), len(candidates)), bounds):
            batch = slice(span.start, span.stop)
            cells = float((n_rows[batch] * n_columns[batch]).sum()) * (options.alignments - 0.5)
            meter.begin("Tracing alignments", fractions[span.start], fractions[span.stop], cells)
            pairs = [self._pair(*each) for each in candidates[batch].tolist()]
            await PairAligner(engine, inputs, options).align_together(pairs)
            self._pairs += pairs

    def _pair(self, query: int, target: int, better: int, end: End) -> PairProgress:
        """Weaker variants matter only when more than one alignment is wanted."""
        variants = range(self._inputs.n_variants) if self._options.alignments > 1 else [better]
        return PairProgress(
            [PairMatrix(query, each, target, end if each == better else None) for each in variants]
        )

    def _plotting(self, matrix: PairMatrix) -> Plotting | None:
        if (on_plot := self._on_plot) is None:
            return None
        row_step, column_step = (
            max(1 << ((int(lengths[0]) - 1) // _MAX_PLOT_POINTS).bit_length(), ALIGN)
            for lengths in (self._inputs.query_lengths, self._inputs.target_lengths)
        )
        due = time.perf_counter()

        def show(gains: NDArray[np.int32]) -> None:
            nonlocal due
            if time.perf_counter() >= due or gains[-1, -1] >= 0:
                on_plot(TilePlot(matrix.variant, row_step, column_step, gains.copy()))
                due = time.perf_counter() + _PLOT_SECONDS

        return Plotting(row_step, column_step, show)


def by_pair(found: Iterable[PairPath]) -> dict[tuple[int, int], list[PairPath]]:
    pairs = defaultdict(list)
    for each in found:
        pairs[each.query, each.target].append(each)
    return pairs


def best_first(paths: Iterable[PairPath], top: int | None) -> list[PairPath]:
    """Keep each query's `top` pairs, judged by their first alignments, and put all in order."""
    ranked = sorted(by_pair(paths).values(), key=lambda found: _order(found[0]))
    by_query = groupby(ranked, lambda found: found[0].query)
    kept = [found for _, own in by_query for found in list(own)[:top]]
    return sorted((each for found in kept for each in found), key=_order)


def _order(found: PairPath) -> tuple[int, int, int]:
    return found.query, -found.path.score, found.target
