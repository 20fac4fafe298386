"""Tests cells within strata, which are the values of `within` and `block`.

Each stratum is ranked by itself, as a run of its own would be, but the file is read only once.
"""

from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import Matrix
from tilewave.core.run import Progress, RunInfo, RunOptions
from tilewave.host.scratch import NoScratchError, open_scratch
from tilewave.markers.input.reader import TOTALLING, MatrixReader
from tilewave.markers.input.strata import BYTES_PER_VALUE, split_cells
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.methods.van_elteren import BatchTotals
from tilewave.markers.options import MarkerOptions
from tilewave.markers.parts import MOST_VALUES, Parts
from tilewave.markers.statistics import BatchStatistics, Statistics
from tilewave.markers.sums.contrast import EXCLUDED, Contrast
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.sums.kept import KeptMatrix
from tilewave.markers.sums.known_answer import ranks_genes
from tilewave.markers.sums.on_cluster import sum_on_cluster
from tilewave.markers.sums.plan import MAX_RECORDS, check_size
from tilewave.markers.sums.summing import SummingJob
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

# The share of the job's time that splitting the matrix takes, roughly.
_SPLITTING = 0.4
# A matrix of up to this share of the budget is split in memory.
_SHARE_IN_MEMORY = 0.5
# A GPU goes this often through a matrix that it holds, sooner than the file could be split.
_MOST_STRATA_ON_KEPT = 32


@dataclass(frozen=True)
class _Stratum:
    """Some of the cells of a part's contrast. `take` is given their sums."""

    contrast: Contrast
    cells: NDArray[np.intp]
    take: Callable[[GroupSums], None]


class StratifiedJob:
    """Fills each part's `statistics`. `last` is the job of the stratum that was begun last."""

    def __init__(
        self,
        reader: MatrixReader,
        parts: Parts,
        block: Labels | None,
        options: MarkerOptions,
        treatment: Treatment,
    ) -> None:
        self._reader, self._parts, self._options = reader, parts, options
        self._treatment, self._n_genes = treatment, reader.expression.matrix.n_genes
        n_groups = sum(len(contrast.groups) for contrast in parts.contrasts.values())
        if n_groups * self._n_genes > MAX_RECORDS:
            raise InputError(
                f"{n_groups:,} comparisons x {self._n_genes:,} genes are more than the limit of "
                f"{MAX_RECORDS:,} tests. Choose fewer groups, or a subset of the cells."
            )
        self.statistics: dict[str | None, Statistics] = {}
        self._strata: list[_Stratum] = []
        for value, contrast in parts.contrasts.items():
            check_size(reader.expression.matrix, contrast)
            if block is None:
                self._plan_whole(value, contrast)
            else:
                self._plan_batches(value, contrast, block)
        parts.require_any(self.statistics)
        if len(self._strata) > 10 * MOST_VALUES:
            raise InputError(
                f"Together, within and block cut the cells into {len(self._strata):,} sets, and "
                f"the limit is {10 * MOST_VALUES:,}. Choose a subset of the cells."
            )
        self._matrices: list[Matrix] | None = None
        self._is_prepared, self._n_begun, self._n_done = False, 0, 0
        self._scratch = AsyncExitStack()

    def _plan_whole(self, value: str | None, contrast: Contrast) -> None:
        sums = GroupSums.empty(contrast, self._n_genes, self._options.conventions)
        self.statistics[value] = Statistics(sums, self._options, self._treatment)
        cells = np.flatnonzero(contrast.cell_groups != EXCLUDED)
        self._strata.append(_Stratum(contrast, cells, partial(_copy, sums)))

    def _plan_batches(self, value: str | None, contrast: Contrast, block: Labels) -> None:
        """Only a batch that has both sides of a comparison says anything of it."""
        cells = np.flatnonzero(contrast.cell_groups != EXCLUDED)
        cells = cells[np.argsort(block.codes[cells], kind="stable")]
        batches = np.split(cells, np.flatnonzero(np.diff(block.codes[cells])) + 1)
        has_both = np.array([contrast.among(batch).has_both_sides() for batch in batches])
        groups = []
        for group, row in contrast.groups.items():
            with self._parts.skipping(value, group):
                if not has_both[:, row - 1].any():
                    raise InputError(
                        f"No value of {self._options.block!r} has cells of both sides, so the "
                        "groups cannot be told from the batches. If those are samples, test the "
                        "samples (--sample)."
                    )
                groups.append(group)
        if not groups:
            return
        batches = [batch for batch, own in zip(batches, has_both, strict=True) if own.any()]
        contrast = contrast.keeping(groups).restricted_to(np.concatenate(batches))
        sums = GroupSums.empty(contrast, self._n_genes, self._options.conventions)
        totals = BatchTotals(len(groups), self._n_genes, self._options.conventions.tie_correct)
        self.statistics[value] = BatchStatistics(sums, self._options, self._treatment, totals)
        self._strata += [_Stratum(contrast, own, partial(_add, sums, totals)) for own in batches]

    async def run(self, run: RunOptions, kept: KeptMatrix | None = None) -> RunInfo:
        is_few = len(self._strata) <= _MOST_STRATA_ON_KEPT
        self._kept = kept if kept and kept.is_whole and kept.device and is_few else None
        if run.client is None:
            async with self._scratch, aclosing(self._reader):
                return await run_job(self, run, ranks_genes, self._kept)
        infos = []
        while self._n_done < len(self._strata):
            own = replace(run, progress=self._share_of(run.progress))
            infos.append(await sum_on_cluster(self._next_job(), own))
            self._finish_stratum()
        recoveries = tuple(each for info in infos for each in info.recoveries)
        return replace(infos[-1], seconds=sum(i.seconds for i in infos), recoveries=recoveries)

    async def resume(self, session: Session) -> None:
        if self._kept is not None:
            self._kept.move_to(session)
            self._kept = self._kept if self._kept.is_whole else None
        if self._kept is None and not self._is_prepared:
            await self._split(session)
            self._is_prepared = True
        while self._n_done < len(self._strata):
            job = self._next_job()
            await job.resume(replace(session, on_progress=self._share_of(session.on_progress)))
            self._finish_stratum()
            if job.reader is not self._reader:
                await job.reader.aclose()

    async def _split(self, session: Session) -> None:
        """Without room for a copy, every stratum reads the whole matrix."""
        reader, start = self._reader, _SPLITTING / 2 * self._reader.needs_totals
        if reader.needs_totals:
            await reader.read_through(lambda done: session.report(TOTALLING, start * done))

        async def report(done: float) -> None:
            await session.report("Reading the matrix", start + (_SPLITTING - start) * done)

        n_bytes = reader.expected_nonzeros() * BYTES_PER_VALUE
        try:
            scratch = None
            if n_bytes > session.budget * _SHARE_IN_MEMORY:
                files = open_scratch(n_bytes // 2, n_bytes // 2)
                scratch = await self._scratch.enter_async_context(files)
            cells = [stratum.cells for stratum in self._strata]
            self._matrices = await split_cells(reader, cells, scratch, session.budget, report)
        except NoScratchError as error:
            await self._scratch.aclose()
            self._parts.warn(
                None,
                f"The matrix was read for each of {len(self._strata):,} sets of cells, not once: "
                f"{error}. The result is not affected.",
            )

    def _next_job(self) -> SummingJob:
        """Return the next stratum's job, or after a fault the one that was under way."""
        if self._n_begun == self._n_done:
            stratum, reader = self._strata[self._n_done], self._reader
            if self._matrices is None:
                contrast = stratum.contrast.restricted_to(stratum.cells)
            else:
                contrast = stratum.contrast.among(stratum.cells)
                own = Expression(self._matrices[self._n_done], reader.expression.gene_names)
                reader = MatrixReader(own, normalize=False)
                self._scratch.push_async_callback(reader.aclose)
            sums = GroupSums.empty(contrast, self._n_genes, self._options.conventions)
            self.last = SummingJob(
                reader, sums, self._options, self._treatment.log_base, self._kept
            )
            self._n_begun += 1
        return self.last

    def _finish_stratum(self) -> None:
        self._strata[self._n_done].take(self.last.sums)
        self._n_done += 1

    def _share_of(self, report: Callable[[Progress], None] | None) -> Callable[[Progress], None]:
        """Return what turns the current stratum's progress into the job's."""

        def tell(own: Progress) -> None:
            done = (self._n_done + own.fraction) / len(self._strata)
            if report is not None:
                report(Progress("Ranking genes", _SPLITTING + (1 - _SPLITTING) * done))

        return tell


def _copy(whole: GroupSums, own: GroupSums) -> None:
    whole.records[...] = own.records
    whole.totals[...] = own.totals


def _add(whole: GroupSums, totals: BatchTotals, batch: GroupSums) -> None:
    totals.add(batch.compare(range(1, batch.contrast.n_rows)))
    whole.records["nonzero"] += batch.records["nonzero"]
    whole.totals[...] += batch.totals
