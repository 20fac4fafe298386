"""Cuts a marker job into ranges of genes for a cluster."""

from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tilewave.core.expression import Expression
from tilewave.core.gene_subset import GeneSubset
from tilewave.core.matrix import DenseMatrix, Floats, Matrix, SparseMatrix
from tilewave.core.run import RunInfo, RunOptions
from tilewave.markers.input.normalize import cell_totals
from tilewave.markers.input.reader import TOTALLING, TOTALLING_SHARE, MatrixReader, steps_through
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.sums.known_answer import ranks_genes
from tilewave.markers.sums.record import Sums
from tilewave.markers.sums.summing import SummingJob
from tilewave.runtime.cluster import PARTS_PER_WORKER, Cluster, cut, open_cluster
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session


@dataclass(frozen=True)
class _RangeSums:
    """What a worker returns for a range of genes."""

    records: Sums
    linear_totals: Floats | None
    sort: str
    n_chunks: int
    n_passes: int
    why_not_spilled: str


@dataclass(frozen=True)
class _RangeWork:
    """What every range needs. `matrix` is None if the workers cannot read it themselves."""

    matrix: Matrix | None
    names: tuple[Any, Any]
    totals: Floats | None
    contrast: Contrast
    options: MarkerOptions
    log_base: float | None

    async def __call__(
        self, part: tuple[range, Matrix | None], run: RunOptions
    ) -> tuple[_RangeSums, RunInfo]:
        (genes, matrix), (gene_names, cell_names) = part, self.names
        if matrix is None:
            assert self.matrix is not None
            matrix = _only(self.matrix, genes)
        expression = Expression(matrix, gene_names[genes.start : genes.stop], cell_names)
        reader = MatrixReader(expression, self.totals is not None, self.totals)
        sums = GroupSums.empty(self.contrast, len(genes), self.options.conventions)
        job = SummingJob(reader, sums, self.options, self.log_base)
        async with aclosing(reader):
            info = await run_job(job, run, ranks_genes)
        notes = job.sort, job.n_chunks, job.n_passes, reader.why_not_spilled
        return _RangeSums(sums.records, sums.linear_totals, *notes), info


async def scale_on_worker(matrix: Matrix, run: RunOptions) -> Scale:
    """Have one worker judge a matrix that only the workers may be able to read."""
    found: list[Scale] = []
    async with open_cluster(run) as cluster:
        await cluster.map("Sampling", _judge, [matrix], lambda _, own: found.append(own), until=0)
    return found[0]


async def _judge(matrix: Matrix, run: RunOptions) -> tuple[Scale, None]:
    return await scale_of(matrix), None


async def sum_on_cluster(job: SummingJob, run: RunOptions) -> RunInfo:
    """Fill the job's sums with those that the workers find for each range of genes."""
    expression, matrix = job.reader.expression, job.reader.expression.matrix
    is_read_there = matrix.is_in_file or matrix.is_chunked

    async def load(genes: range) -> tuple[range, Matrix | None]:
        return genes, None if is_read_there else await _copied(_only(matrix, genes))

    async with open_cluster(run) as cluster:
        totals = None
        if job.reader.normalizes:
            totals = await _find_totals(matrix, cluster if is_read_there else None, run)
        shared = matrix if is_read_there else None
        names = expression.gene_names, expression.cell_names
        work = _RangeWork(shared, names, totals, job.sums.contrast, job.options, job.log_base)
        # Stored by cell, each range costs a pass over the whole matrix.
        ranges = (
            _cut_lines(matrix, cluster)
            if matrix.by_gene
            else cut(np.ones(matrix.n_genes, np.int64), len(cluster.workers))
        )
        await cluster.map("Ranking genes", work, ranges, partial(_adopt, job), load=load)
        return await cluster.finish()


def _adopt(job: SummingJob, genes: range, ranked: _RangeSums) -> None:
    job.sums.records[:, genes.start : genes.stop] = ranked.records
    if job.sums.linear_totals is not None:
        job.sums.linear_totals[:, genes.start : genes.stop] = ranked.linear_totals
    job.sort = ranked.sort
    job.n_chunks += ranked.n_chunks
    job.n_passes = max(job.n_passes, ranked.n_passes)
    job.reader.why_not_spilled = job.reader.why_not_spilled or ranked.why_not_spilled


def _only(matrix: Matrix, genes: range) -> Matrix:
    kept = np.zeros(matrix.n_genes, bool)
    kept[genes.start : genes.stop] = True
    return GeneSubset(matrix, kept)


async def _copied(matrix: Matrix) -> Matrix:
    """Return the matrix in arrays that hold nothing else, to be sent to a worker."""
    blocks = [await matrix.read(lines) for lines in steps_through(matrix)]
    values = np.concatenate([block.values for block in blocks])
    if blocks[0].indices is None:
        return DenseMatrix(values.reshape(matrix.n_lines, matrix.width), by_gene=matrix.by_gene)
    indices = np.concatenate([block.indices for block in blocks if block.indices is not None])
    lengths = [np.diff(block.pointers) for block in blocks if block.pointers is not None]
    pointers = np.concatenate([[0], *lengths]).cumsum()
    shape = matrix.n_cells, matrix.n_genes
    return SparseMatrix(values, indices, pointers, shape, by_gene=matrix.by_gene)


def _cut_lines(matrix: Matrix, cluster: Cluster) -> list[range]:
    return cut(np.diff(matrix.line_starts()) + 1, PARTS_PER_WORKER * len(cluster.workers))


async def _find_totals(matrix: Matrix, cluster: Cluster | None, run: RunOptions) -> Floats:
    """Return each cell's total over all genes, which no range of them knows."""
    totals = np.zeros(matrix.n_cells)

    def take(lines: range, own: Floats) -> None:
        totals[slice(None) if matrix.by_gene else slice(lines.start, lines.stop)] += own

    if cluster is None:
        totals, _ = await _add_up(matrix, 0, range(matrix.n_lines), run)
    else:
        work, parts = partial(_add_up, matrix, 1), _cut_lines(matrix, cluster)
        await cluster.map(TOTALLING, work, parts, take, until=TOTALLING_SHARE)
    # Only the range that holds a NaN can name it, so it must not spoil the others.
    return np.where(np.isfinite(totals), totals, 1)


async def _add_up(
    matrix: Matrix, share: float, lines: range, run: RunOptions
) -> tuple[Floats, None]:
    """Return the totals of the cells in these lines. That is `share` of the run's progress."""
    totals, session = np.zeros(matrix.n_cells), Session(None, 0, run.progress)
    for step in steps_through(matrix, lines):
        block = await matrix.read(step)
        totals[block.cells.start : block.cells.stop] += cell_totals(block)
        await session.report(TOTALLING, share * (step.stop - lines.start) / len(lines))
    return (totals if matrix.by_gene else totals[lines.start : lines.stop]), None
