"""Cuts a marker job into ranges of genes for a cluster."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tilewave.core.expression import Expression
from tilewave.core.gene_subset import GeneSubset
from tilewave.core.matrix import DenseMatrix, Matrix, SparseMatrix
from tilewave.core.run import RunInfo, RunOptions
from tilewave.markers.input.normalize import cell_totals
from tilewave.markers.input.reader import TOTALLING, TOTALLING_SHARE, MatrixReader, steps_through
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.runtime.cluster import PARTS_PER_WORKER, Cluster, cut, open_cluster
from tilewave.runtime.session import Session

RangeSums = TypeVar("RangeSums")
Totals = NDArray[np.float64]


@dataclass(frozen=True)
class _Common:
    """What every range needs. `matrix` is None if the workers cannot read it themselves."""

    rank: Callable[[MatrixReader, RunOptions], Awaitable[tuple[Any, RunInfo]]]
    matrix: Matrix | None
    names: tuple[Any, Any]
    totals: Totals | None

    async def __call__(self, part: tuple[range, Matrix | None], run: RunOptions) -> Any:
        (genes, matrix), (gene_names, cell_names) = part, self.names
        if matrix is None:
            assert self.matrix is not None
            matrix = _only(self.matrix, genes)
        own_names = gene_names[genes.start : genes.stop]
        expression = Expression(matrix, own_names, cell_names)
        reader = MatrixReader(expression, self.totals is not None, self.totals)
        return await self.rank(reader, run)


async def scale_on_worker(matrix: Matrix, run: RunOptions) -> Scale:
    """Have one worker judge a matrix that only the workers may be able to read."""
    found: list[Scale] = []
    async with open_cluster(run) as cluster:
        await cluster.map("Sampling", _judge, [matrix], lambda _, own: found.append(own), until=0)
    return found[0]


async def _judge(matrix: Matrix, run: RunOptions) -> tuple[Scale, None]:
    return await scale_of(matrix), None


async def sum_on_cluster(
    expression: Expression,
    normalize: bool,
    run: RunOptions,
    rank: Callable[[MatrixReader, RunOptions], Awaitable[tuple[RangeSums, RunInfo]]],
    take: Callable[[range, RangeSums], None],
) -> RunInfo:
    """Have workers `rank` each range of genes, and `take` what they return, in gene order."""
    matrix = expression.matrix
    is_read_there = matrix.is_in_file or matrix.is_chunked

    async def load(genes: range) -> tuple[range, Matrix | None]:
        return genes, None if is_read_there else await _copied(_only(matrix, genes))

    async with open_cluster(run) as cluster:
        totals = None
        if normalize:
            totals = await _find_totals(matrix, cluster if is_read_there else None, run)
        common = _Common(
            rank,
            matrix if is_read_there else None,
            (expression.gene_names, expression.cell_names),
            totals,
        )
        # Stored by cell, each range costs a pass over the whole matrix.
        ranges = (
            _cut_lines(matrix, cluster)
            if matrix.by_gene
            else cut(np.ones(matrix.n_genes, np.int64), len(cluster.workers))
        )
        await cluster.map("Ranking genes", common, ranges, take, load=load)
        return await cluster.finish()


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


async def _find_totals(matrix: Matrix, cluster: Cluster | None, run: RunOptions) -> Totals:
    """Return each cell's total over all genes, which no range of them knows."""
    totals = np.zeros(matrix.n_cells)

    def take(lines: range, own: Totals) -> None:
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
) -> tuple[Totals, None]:
    """Return the totals of the cells in these lines. That is `share` of the run's progress."""
    totals, session = np.zeros(matrix.n_cells), Session(None, 0, run.progress)
    for step in steps_through(matrix, lines):
        block = await matrix.read(step)
        totals[block.cells.start : block.cells.stop] += cell_totals(block)
        await session.report(TOTALLING, share * (step.stop - lines.start) / len(lines))
    return (totals if matrix.by_gene else totals[lines.start : lines.stop]), None
