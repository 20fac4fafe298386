"""The exact alignment job: every query against every target, and the paths of the best.

Many pairs are all scored first (scan.py), and only those that are kept are traced (pairs.py). A few
large pairs are traced from the checkpoints of their scoring, so that each is filled in once.
For more than one alignment of a pair, see several/.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, product
from math import ceil, prod

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import Engine, EngineSettings
from tilewave.alignment.exact.known_answer import aligns_letters, ranks_letters, searches_letters
from tilewave.alignment.exact.loaded import Plotting
from tilewave.alignment.exact.records import ALL, PairPath, SearchOptions, TilePlot
from tilewave.alignment.exact.search.inputs import MAX_HITS, SearchInput
from tilewave.alignment.exact.search.pairs import PairMatrix, align_alone, trace_best
from tilewave.alignment.exact.search.scan import Candidates, PairScan
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.alignment.exact.several.boxes import choose_square
from tilewave.alignment.exact.several.refill import Refiller
from tilewave.alignment.exact.several.regions import PairRegions
from tilewave.alignment.exact.windows import ALIGN
from tilewave.core.errors import InputError
from tilewave.core.run import RunInfo, RunOptions
from tilewave.runtime.batches import split
from tilewave.runtime.cluster import PARTS_PER_WORKER, cut, open_cluster
from tilewave.runtime.meter import Meter
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

_LARGE_CELLS = 1 << 26
# A path's blocks are filled in again, which adds about this share to a matrix.
_RETRACING = 0.15
_FEW_TRACED = 1 / 16
_LONG_SCAN_CELLS = 1 << 33
_MAX_BATCH_PAIRS = 1 << 14
_MAX_BATCH_SQUARES = 1 << 24
_MAX_PLOT_POINTS = 256
_PLOT_SECONDS = 0.2
# A mistake in the last sequence must not wait for the end of a long search.
_UNCHECKED_SECONDS = 5

Indices = NDArray[np.integer]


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
    if options.square is None:
        square = choose_square(inputs.query_lengths), choose_square(inputs.target_lengths)
        options = replace(options, square=square)
    if run.client is not None:
        return await _search_on_cluster(inputs, options, run)
    job = _SearchJob(inputs, options, on_plot)
    known_answer = ranks_letters if _traces_few(inputs, options) else searches_letters
    info = await run_job(job, run, aligns_letters if inputs.n_pairs == 1 else known_answer)
    if job.library:
        info = replace(info, adapter=f"{info.adapter} and {job.library}")
    return job.found(), info


async def _search_on_cluster(
    inputs: SearchInput, options: SearchOptions, run: RunOptions
) -> tuple[list[PairPath], RunInfo]:
    """Targets are cut only if queries are too few, since each block traces its own top ones."""
    # Workers get tokens, and not the records that those may be made from.
    sides = (*inputs.queries, inputs.targets)
    *variants, targets = (EncodedSequences(list(side), inputs.costs) for side in sides)
    inputs = SearchInput(variants, targets, inputs.costs, inputs.thresholds)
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


def _traces_few(inputs: SearchInput, options: SearchOptions) -> bool:
    """Whether a long scan keeps so few pairs that their best cells are cheap to find afterwards."""
    is_few = options.top is not None and options.top <= _FEW_TRACED * len(inputs.targets)
    return is_few and inputs.cells() >= _LONG_SCAN_CELLS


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
        self._found: list[PairPath] = []
        # How many matrices or pairs are finished, and the pairs that have been begun.
        self._n_done = 0
        self._begun: list[PairRegions] = []
        self.library = ""

    async def resume(self, session: Session) -> None:
        inputs, options, meter = self._inputs, self._options, Meter(session)
        check_due = time.perf_counter() + _UNCHECKED_SECONDS

        async def on_cells(n_cells: float) -> None:
            await meter.add(n_cells)
            if time.perf_counter() >= check_due:
                inputs.queries[0].check_more()
                inputs.targets.check_more()

        traces_few = _traces_few(inputs, options)
        settings = EngineSettings(
            inputs.costs, options.mode, options.tile, session.budget, on_cells, traces_few
        )
        is_large = inputs.cells() > _LARGE_CELLS * inputs.n_pairs
        engine = open_engine(session, settings)
        is_few = inputs.n_pairs == 1 or (is_large and not engine.gains_by_batching(inputs))
        if options.alignments == 1:
            await (self._align_one_by_one if is_few else self._scan_then_trace)(engine, meter)
        elif is_few or (is_large and options.top is None):
            # Large pairs mostly have something in common, so a scan would rule out few.
            queries, targets = np.divmod(np.arange(inputs.n_pairs), len(inputs.targets))
            await self._find_several(engine, meter, queries, targets, 0)
        else:
            pairs, midway = await self._scan_all(engine, meter)
            await self._find_several(engine, meter, pairs["query"], pairs["target"], midway)
        self.library = engine.library

    def found(self) -> list[PairPath]:
        return best_first(self._found, self._options.top)

    async def _align_one_by_one(self, engine: Engine, meter: Meter) -> None:
        inputs, found = self._inputs, self._found
        meter.begin("Aligning", 0, 1, inputs.cells() * (1 + _RETRACING / inputs.n_variants))
        sizes = len(inputs.query_lengths), len(inputs.targets), inputs.n_variants
        for query, target, variant in list(product(*map(range, sizes)))[self._n_done :]:
            matrix = PairMatrix(query, variant, target)
            has_rival = bool(found) and (found[-1].query, found[-1].target) == (query, target)
            least = found[-1].path.score + 1 if has_rival else self._sure_score(engine, matrix)
            if best := await align_alone(engine, inputs, matrix, least, self._plotting(matrix)):
                found[len(found) - has_rival :] = [best]
            self._n_done += 1

    def _sure_score(self, engine: Engine, matrix: PairMatrix) -> int:
        """Return a score below which no alignment can be the best of this pair's variants."""
        inputs, target = self._inputs, self._inputs.targets[matrix.target]
        scores = [engine.quick_score(each[matrix.query], target) for each in inputs.queries]
        return max([self._options.least_score, *filter(None, scores)])

    async def _scan_all(self, engine: Engine, meter: Meter) -> tuple[Candidates, float]:
        """Return the pairs that are kept, and how much of the job is then done."""
        inputs, options = self._inputs, self._options
        traced_share = min((options.top or len(inputs.targets)) / len(inputs.targets), 1)
        midway = 1 / (1 + 2 * traced_share * min(options.alignments, 2))
        meter.begin("Scoring every pair", 0, midway, inputs.cells())
        await meter.add(self._scan.cells_done)
        return await self._scan.resume(engine), midway

    async def _scan_then_trace(self, engine: Engine, meter: Meter) -> None:
        pairs, midway = await self._scan_all(engine, meter)
        for batch, cells, shares in self._batches(engine, pairs["query"], pairs["target"], midway):
            meter.begin("Tracing alignments", *shares, cells / 2)
            matrices = list(
                map(PairMatrix._make, pairs[batch][["query", "variant", "target"]].tolist())
            )
            self._found += await trace_best(engine, self._inputs, matrices, pairs["end"][batch])
            self._n_done = batch.stop

    async def _find_several(
        self, engine: Engine, meter: Meter, queries: Indices, targets: Indices, start: float
    ) -> None:
        inputs, options = self._inputs, self._options
        for batch, _, shares in self._batches(engine, queries, targets, start):
            pairs = zip(queries[batch].tolist(), targets[batch].tolist(), strict=True)
            self._begun = self._begun or [PairRegions(inputs, options, *pair) for pair in pairs]
            refiller = Refiller(engine, inputs, options, self._plotting)
            await refiller.run(self._begun, meter, *shares)
            self._found += [each for pair in self._begun for each in pair.found()]
            self._n_done, self._begun = self._n_done + len(self._begun), []
            if options.alignments == ALL and len(self._found) > MAX_HITS:
                raise InputError(
                    f"There are more than {MAX_HITS:,} alignments, which is the limit. Give a "
                    "lower E-value limit, or use fewer sequences."
                )

    def _batches(
        self, engine: Engine, queries: Indices, targets: Indices, start: float
    ) -> Iterator[tuple[slice, float, tuple[float, float]]]:
        """Yield the unfinished pairs in batches, with one variant's cells and their progress."""
        inputs, options = self._inputs, self._options
        n_rows = inputs.query_lengths[queries] + ALIGN
        n_columns = inputs.target_lengths[targets] + ALIGN
        n_variants = 1 if options.alignments == 1 else inputs.n_variants
        n_bytes = n_rows * n_variants * engine.loaded_bytes(1, 0)
        n_bytes += n_columns * engine.loaded_bytes(0, 1)
        bounds = [(n_bytes, engine.batch_room)]
        cells = n_rows * n_columns.astype(float)
        if options.alignments > 1 and options.square:
            bounds.append((n_variants * cells // prod(options.square), _MAX_BATCH_SQUARES))
        fractions = start + (1 - start) * np.append(0, cells.cumsum()) / max(cells.sum(), 1)
        while self._n_done < len(queries):
            first = self._n_done
            # After a fault, the pairs that were begun go on together.
            stop = first + len(self._begun)
            if stop == first:
                ahead = slice(first, first + _MAX_BATCH_PAIRS)
                own = [(costs[ahead], limit) for costs, limit in bounds]
                stop += len(split(range(len(cells[ahead])), own)[0])
            yield slice(first, stop), cells[first:stop].sum(), (fractions[first], fractions[stop])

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
