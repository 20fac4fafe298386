"""Fills in the regions of many pairs, round after round, with few dispatches to a round."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tilewave.alignment.exact.engine import NO_BLOCKS, Engine
from tilewave.alignment.exact.loaded import LoadedSequences, Peaks, Plotting
from tilewave.alignment.exact.records import Path, SearchOptions
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.pairs import PairMatrix, check, packed
from tilewave.alignment.exact.several.boxes import Box
from tilewave.alignment.exact.several.regions import Fill, PairRegions, Region, reaches_cut
from tilewave.alignment.exact.windows import Windows, areas
from tilewave.runtime.meter import Meter

# A few windows of several leaves each go one at a time, to be traced from their checkpoints.
_FEW_WINDOWS, _LARGE_LEAVES = 16, 4
_MAX_BLOCKED_BYTES = 32 << 20
# How many rounds follow is not known, so each takes a share of the progress that is left.
_FIRST_SHARE, _LATER_SHARE = 0.8, 0.2
_WINDOW_FIELDS = [
    *("top", "left", "n_rows", "n_columns"),
    *("margin_rows", "margin_columns", "cut_score", "n_blocked"),
]


@dataclass(slots=True)
class _Task:
    pair: PairRegions
    region: Region
    fill: Fill
    boxes: list[Box] = field(default_factory=list)
    path: Path | None = None

    def divide(self, peaks: Any) -> bool:
        self.boxes, is_traced = self.pair.divide(self.region, peaks)
        return is_traced


class Refiller:
    """`plotting` is asked about each matrix's first fill."""

    def __init__(
        self,
        engine: Engine,
        inputs: SearchInput,
        options: SearchOptions,
        plotting: Callable[[PairMatrix], Plotting | None],
    ) -> None:
        assert options.square is not None
        self._engine, self._inputs, self._square = engine, inputs, options.square
        self._plotting = plotting

    async def run(
        self, pairs: Sequence[PairRegions], meter: Meter, start: float, end: float
    ) -> None:
        stage, share = "Aligning", _FIRST_SHARE
        while due := [(pair, region) for pair in pairs for region in pair.due()]:
            reached = start + (end - start) * share
            n_cells = sum(pair.n_cells(region) for pair, region in due)
            meter.begin(stage, start, reached, n_cells)
            for tasks in self._batches(due):
                await self._fill(tasks)
            pairs = list(dict.fromkeys(pair for pair, _ in due))
            stage, share, start = "Finding further alignments", _LATER_SHARE, reached
        meter.begin(stage, end, end, 1)
        await meter.add(1)

    def _batches(self, due: list[tuple[PairRegions, Region]]) -> Iterator[list[_Task]]:
        tasks: list[_Task] = []
        n_bytes, limit = 0, min(self._engine.batch_room, _MAX_BLOCKED_BYTES)
        for pair, region in due:
            fill = pair.plan(region)
            own = 4 * len(fill.rows) * len(fill.blocked)
            if tasks and n_bytes + own > limit:
                yield tasks
                tasks, n_bytes = [], 0
            tasks.append(_Task(pair, region, fill))
            n_bytes += own
        yield tasks

    async def _fill(self, tasks: list[_Task]) -> None:
        fills = [task.fill for task in tasks]
        rows, columns, windows = packed(self._inputs, [task.region.matrix for task in tasks])
        _place(windows, fills)
        blocked = np.concatenate([NO_BLOCKS, *(each for fill in fills for each in fill.blocked)])
        plots = [None if x.region.parent else self._plotting(x.region.matrix) for x in tasks]
        is_alone = areas(windows) > _LARGE_LEAVES * self._engine.leaf_cells
        is_alone &= is_alone.sum() <= _FEW_WINDOWS
        is_alone |= [plotting is not None for plotting in plots]
        with self._engine.load(rows, columns, blocked, int(windows["cut_score"].max())) as loaded:
            for at in np.flatnonzero(is_alone).tolist():
                await self._fill_alone(loaded, tasks[at], windows[at : at + 1], plots[at])
                self._conclude([tasks[at]])
            if together := [tasks[at] for at in np.flatnonzero(~is_alone).tolist()]:
                await self._fill_together(loaded, together, windows[~is_alone])
                self._conclude(together)

    async def _fill_alone(
        self, loaded: LoadedSequences, task: _Task, window: Windows, plotting: Plotting | None
    ) -> None:
        peaks = Peaks(window, *self._square)
        task.path = await self._engine.tracer(loaded).score_and_trace(
            window, lambda _: task.divide(peaks.grids[0]), plotting, peaks
        )

    async def _fill_together(
        self, loaded: LoadedSequences, tasks: list[_Task], windows: Windows
    ) -> None:
        peaks = Peaks(windows, *self._square)
        ends = await loaded.score_any(windows, peaks)
        if traced := [at for at, task in enumerate(tasks) if task.divide(peaks.grids[at])]:
            paths = await self._engine.tracer(loaded).trace_within(windows[traced], ends[traced])
            for at, path in zip(traced, paths, strict=True):
                tasks[at].path = path

    def _conclude(self, tasks: list[_Task]) -> None:
        whole = [
            (x.region.matrix, x.path) for x in tasks if x.path and not reaches_cut(x.path, x.fill)
        ]
        check(self._inputs, [matrix for matrix, _ in whole], [path for _, path in whole])
        for task in tasks:
            task.pair.conclude(task.region, task.fill, task.boxes, task.path)


def _place(windows: Windows, fills: list[Fill]) -> None:
    """Cut whole matrices' windows down to the fills, whose blocked lists lie end to end."""
    windows[_WINDOW_FIELDS] = [
        (
            x.rows.start,
            x.columns.start,
            len(x.rows),
            len(x.columns),
            *x.margins,
            x.cut_score,
            len(x.blocked),
        )
        for x in fills
    ]
    windows["blocked_stride"] = windows["n_rows"]
    sizes = windows["n_rows"] * windows["n_blocked"]
    # The kernels count a list's rows from the top of the matrix.
    windows["blocked_start"] = sizes.cumsum() - sizes - windows["top"]
