"""Tests the groups by their samples: one pass for all parts' sums, then a fit for each group."""

from dataclasses import replace

import numpy as np

from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.plurals import counted
from tilewave.core.run import RunInfo, RunOptions
from tilewave.markers.input.normalize import COUNTS_PER_CELL
from tilewave.markers.input.reader import MatrixReader
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.methods.voom.steps import VoomFit, voom_test
from tilewave.markers.options import MarkerOptions
from tilewave.markers.parts import Parts
from tilewave.markers.samples.layout import MIN_CELLS, Pseudobulks, SampleComparison
from tilewave.markers.samples.statistics import SampleStatistics
from tilewave.markers.samples.summing import CountSumming, CountSums
from tilewave.markers.statistics import Statistics
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

# The share of the job's time that summing takes, roughly.
_SUMMING = 0.7
_MOST_NAMED = 6


class SampleJob:
    """Making one refuses, before anything is read, a run in which no design can be fitted."""

    def __init__(self, parts: Parts, sample: Labels, pair: Labels | None) -> None:
        self._parts = parts
        self._planned: dict[str | None, tuple[Pseudobulks, dict[str, SampleComparison]]] = {}
        for value, contrast in parts.contrasts.items():
            pseudobulks, comparisons = Pseudobulks(contrast, sample, pair), {}
            for group in contrast.groups:
                with parts.skipping(value, group):
                    comparisons[group] = pseudobulks.compare(group)
            if comparisons:
                self._planned[value] = pseudobulks, comparisons
        parts.require_any(self._planned)
        self._tests: dict[str | None, dict[str, tuple[SampleComparison, VoomFit]]] = {}

    async def run(
        self, expression: Expression, options: MarkerOptions, treatment: Treatment, run: RunOptions
    ) -> tuple[dict[str | None, Statistics], RunInfo]:
        of_cell, spans, n_sums = np.full(expression.matrix.n_cells, -1, np.intp), {}, 0
        for value, (pseudobulks, _) in self._planned.items():
            of_cell[pseudobulks.cells] = n_sums + pseudobulks.of_cell
            spans[value] = slice(n_sums, n_sums := n_sums + len(pseudobulks.rows))
        sums = CountSums.empty(n_sums, expression.matrix.n_genes)
        self._sums = {
            at: CountSums(sums.counts[own], sums.nonzero[own]) for at, own in spans.items()
        }
        reader = MatrixReader(treatment.input_of(expression), normalize=False)
        self._summing = CountSumming(reader, of_cell, sums)
        if run.client is not None:
            self._parts.warn(None, "The cluster was not used: summing samples is one quick pass.")
        info = await run_job(self, replace(run, backend="cpu"))
        self._parts.require_any(self._tests)
        found = {value: self._statistics(value, options, treatment) for value in self._tests}
        return found, replace(info, reason="samples are summed and tested on this machine's CPU")

    async def resume(self, session: Session) -> None:
        await self._summing.run(session, _SUMMING)
        asked = [(value, *each) for value, (_, of) in self._planned.items() for each in of.items()]
        for number, (value, group, samples) in enumerate(asked, 1):
            with self._parts.skipping(value, group):
                fit = voom_test(samples.add_up(self._sums[value].counts), samples.design)
                self._tests.setdefault(value, {})[group] = samples, fit
            await session.report("Testing", _SUMMING + (1 - _SUMMING) * number / len(asked))

    def _statistics(
        self, value: str | None, options: MarkerOptions, treatment: Treatment
    ) -> Statistics:
        (pseudobulks, _), tests, sums = self._planned[value], self._tests[value], self._sums[value]
        small = list(dict.fromkeys(name for of, _ in tests.values() for name in of.too_small))
        if small:
            more = f" and {len(small) - _MOST_NAMED:,} more" if len(small) > _MOST_NAMED else ""
            self._parts.warn(
                value,
                f"Left out {counted(len(small), 'sample')} of fewer than {MIN_CELLS} cells: "
                f"{', '.join(small[:_MOST_NAMED])}{more}.",
            )
        contrast = pseudobulks.contrast.keeping(tests)
        levels = _levels(contrast, pseudobulks, sums, options)
        return SampleStatistics(levels, options, treatment, pseudobulks, sums, tests)


def _levels(
    contrast: Contrast, pseudobulks: Pseudobulks, sums: CountSums, options: MarkerOptions
) -> GroupSums:
    """Return sums for figures. A mean is the log-normalised value of all a group's cells as one."""
    levels = GroupSums.empty(contrast, sums.counts.shape[1], options.conventions)
    rows = np.empty(len(pseudobulks.rows), np.uint32)
    rows[pseudobulks.of_cell] = contrast.cell_groups[pseudobulks.cells]
    for row, records in enumerate(levels.records):
        own = rows == row
        counts = sums.counts[own].sum(axis=0)
        level = np.log1p(counts / max(counts.sum(), 1) * COUNTS_PER_CELL)
        records["total"] = level * pseudobulks.n_cells[own].sum()
        records["nonzero"] = sums.nonzero[own].sum(axis=0)
    if contrast.sides == 1:
        for field in "total", "nonzero":
            levels.records[field][0] = levels.records[field].sum(axis=0)
    return levels
