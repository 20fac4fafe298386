"""Several searches that the user sees as one run, with one progress bar and one `RunInfo`."""

from collections.abc import Callable
from dataclasses import replace

from tilewave.alignment.exact.records import PairPath, SearchOptions, TilePlot
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.job import search
from tilewave.core.run import Progress, RunInfo, RunOptions


class SearchSeries:
    def __init__(self, run: RunOptions) -> None:
        self._run = run
        self._infos: list[RunInfo] = []
        self._fraction = 0.0

    async def search(
        self,
        inputs: SearchInput,
        options: SearchOptions,
        on_plot: Callable[[TilePlot], None] | None = None,
        share: float = 0.5,
    ) -> list[PairPath]:
        """How many searches follow is not known, so each takes a `share` of the progress left."""
        run, done = self._run, self._fraction
        self._fraction = end = done + (1 - done) * share
        if tell := run.progress:
            run = replace(
                run,
                progress=lambda at: tell(replace(at, fraction=done + at.fraction * (end - done))),
            )
        found, info = await search(inputs, options, run, on_plot)
        self._infos.append(info)
        return found

    def finish(self) -> RunInfo:
        if self._run.progress and self._fraction < 1:
            self._run.progress(Progress("Aligning", 1))
        infos = self._infos
        return replace(
            infos[-1],
            # A library that helped in any of the searches is named.
            adapter=max((x.adapter for x in infos if x.backend == infos[-1].backend), key=len),
            seconds=sum(info.seconds for info in infos),
            recoveries=tuple(dict.fromkeys(each for info in infos for each in info.recoveries)),
            peak_gpu_mb=max(info.peak_gpu_mb for info in infos),
            workers=tuple(dict.fromkeys(each for info in infos for each in info.workers)),
            lost_workers=tuple(dict.fromkeys(each for info in infos for each in info.lost_workers)),
        )
