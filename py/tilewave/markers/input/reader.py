"""Reads a matrix for a marker job, and normalises it if asked."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.matrix import Block, Floats, Matrix
from tilewave.host.scratch import NoScratchError, open_scratch
from tilewave.host.threads import map_in_order
from tilewave.markers.input.buckets import Buckets
from tilewave.markers.input.buckets_in_memory import BucketsInMemory
from tilewave.markers.input.normalize import cell_totals, normalized
from tilewave.markers.input.spill import Spill
from tilewave.runtime.batches import split

TOTALLING = "Adding up each cell's counts"
# The share of a job's time that this takes, roughly.
TOTALLING_SHARE = 0.3
# A pass over the whole matrix reads this many values between two chances to cancel.
_VALUES_PER_STEP = 4 << 20
# Dense files are mostly zeros too, and those are not spilled.
_DENSE_SHARE = 0.25
# With shorter runs, the table of them would be too large a share of the matrix's own size.
_LEAST_MEAN_RUN = 4
# Each thread's read of a matrix in memory may copy its values.
_BUDGET_PER_VALUE = 256
_MAX_THREADS = 16

Report = Callable[[float], Awaitable[None]]


def steps_through(
    matrix: Matrix, lines: range | None = None, most_values: int | None = None, per_line: int = 1
) -> list[range]:
    """Cut these lines, or all, into the reads of a pass. A line costs `per_line` values more."""
    sizes = np.diff(matrix.line_starts()) + per_line
    lines = range(matrix.n_lines) if lines is None else lines
    return split(lines, [(sizes, most_values or _VALUES_PER_STEP)])


class MatrixReader:
    """Its parts cover the genes in order: the matrix itself, or the buckets it was cut into.

    A matrix that is some genes of a larger one comes with that one's `totals`.
    """

    def __init__(
        self, expression: Expression, normalize: bool, totals: Floats | None = None
    ) -> None:
        self.expression, self.normalizes = expression, normalize
        # Adding up duplicates is slow, so it starts only once an engine has met one.
        self.sums_duplicates = False
        self.why_not_spilled = ""
        self._scratch = AsyncExitStack()
        self._cut: Spill | BucketsInMemory | None = None
        self.may_cut = not expression.matrix.by_gene
        self._cell_totals = totals

    @property
    def part_genes(self) -> list[range]:
        whole = range(self.expression.matrix.n_genes)
        return [whole] if self._cut is None else self._cut.buckets.genes

    async def open_part(self, number: int) -> Matrix:
        return self.expression.matrix if self._cut is None else await self._cut.open(number)

    @property
    def needs_totals(self) -> bool:
        """Whether a cell's total takes a pass of its own, as no block holds all its genes."""
        return self.normalizes and self.expression.matrix.by_gene and self._cell_totals is None

    def expected_nonzeros(self) -> int:
        matrix = self.expression.matrix
        n_values = int(matrix.line_starts()[-1])
        return int(n_values * (_DENSE_SHARE if n_values == matrix.n_cells * matrix.n_genes else 1))

    async def cut(self, share_that_fits: float, budget: int, report: Report) -> None:
        """Try to cut the matrix into buckets. If a file cannot be, `why_not_spilled` says why."""
        matrix = self.expression.matrix
        buckets = Buckets(matrix.n_genes, share_that_fits)
        if matrix.is_in_file:
            await self._spill(buckets, report)
        else:
            await self._find_runs(buckets, budget, report)
        self.may_cut = False

    async def _spill(self, buckets: Buckets, report: Report) -> None:
        n_cells = self.expression.matrix.n_cells
        sizes = Spill.file_sizes(self.expected_nonzeros(), n_cells, buckets)
        try:
            async with AsyncExitStack() as scratch:
                files = await scratch.enter_async_context(open_scratch(*sizes))
                spill = Spill(n_cells, buckets, files)
                await self.read_through(report, spill.add, buckets.cost_per_cell)
                await spill.finish()
                self._cut, self._scratch = spill, scratch.pop_all()
        except NoScratchError as error:
            self.why_not_spilled = str(error)

    async def _find_runs(self, buckets: Buckets, budget: int, report: Report) -> None:
        matrix = self.expression.matrix
        n_values, n_runs = matrix.line_starts()[-1], matrix.n_cells * len(buckets.genes)
        is_dense = (await matrix.read(range(1))).indices is None
        if is_dense or n_values < _LEAST_MEAN_RUN * n_runs:
            return
        most_values = min(budget // _BUDGET_PER_VALUE + 1, 2 * _VALUES_PER_STEP)
        steps = steps_through(matrix, most_values=most_values, per_line=buckets.cost_per_cell)
        found = BucketsInMemory(matrix, buckets, steps)
        share = 0.5 if self.normalizes else 1
        with closing(map_in_order(found.find_runs, found.steps, _MAX_THREADS)) as outcomes:
            for cells, has_runs in zip(found.steps, outcomes, strict=True):
                if not has_runs:
                    return
                await report(share * cells.stop / matrix.n_cells)
        if self.normalizes:
            await self.read_through(lambda done: report(share + (1 - share) * done))
        self._cut = found

    async def read_through(
        self,
        report: Report,
        use: Callable[[Block], Awaitable[None]] | None = None,
        per_line: int = 1,
    ) -> None:
        """Pass over the matrix once, taking the totals of its cells if they will be needed."""
        matrix = self.expression.matrix
        totals, adds_up = np.zeros(matrix.n_cells), self.normalizes and self._cell_totals is None
        for lines in steps_through(matrix, per_line=per_line):
            block = await matrix.read(lines)
            if adds_up:
                totals[block.cells.start : block.cells.stop] += cell_totals(block)
            if use is not None:
                await use(block)
            await report(lines.stop / matrix.n_lines)
        if adds_up:
            self._cell_totals = totals

    async def read(self, part: Matrix, lines: range) -> Block:
        """Return lines for an engine, which must notice duplicates and ask for them again."""
        block = await part.read(lines)
        return self._on_scale(block.summed() if self.sums_duplicates else block)

    async def nonzeros(self, lines: range) -> tuple[NDArray[Any], ...]:
        """Return the cell, the gene and the value of each non-zero in lines of the matrix."""
        block = await self.expression.matrix.read(lines)
        # Duplicates add up as counts, and not as logarithms.
        return (self._on_scale(block.summed()) if self.normalizes else block).nonzeros()

    def _on_scale(self, block: Block) -> Block:
        if not self.normalizes:
            return block
        if self._cell_totals is None:
            return normalized(block)
        return normalized(block, self._cell_totals[block.cells.start : block.cells.stop])

    def expect_nothing(self) -> None:
        """Drop the blocks that parts were told to expect."""
        if isinstance(self._cut, BucketsInMemory):
            self._cut.blocks.close()

    async def aclose(self) -> None:
        await self._scratch.aclose()

    async def describe_not_finite(self, first_gene: int) -> InputError:
        """Return the error that names the first gene, and its first cell, with such a value."""
        found: list[tuple[int, int, bool]] = []
        for number, genes in enumerate(self.part_genes):
            if not found and genes.stop > first_gene:
                part = await self.open_part(number)
                for lines in steps_through(part):
                    found += _first_not_finite(await part.read(lines))
                    if found and part.by_gene:
                        break
        gene, cell, is_nan = min(found)
        names = self.expression.cell_names
        where = f"at index {cell}" if names is None else repr(str(names[cell]))
        return InputError(
            f"The matrix holds {'NaN' if is_nan else 'infinity'}, first for gene "
            f"{str(self.expression.gene_names[gene])!r} in cell {where}. Such values have "
            "no rank: remove or replace them, or choose a matrix without them."
        )


def _first_not_finite(block: Block) -> Iterable[tuple[int, int, bool]]:
    cell, gene, value = block.nonzeros()
    bad = np.flatnonzero(~np.isfinite(value))
    for first in bad[np.lexsort((cell[bad], gene[bad]))[:1]]:
        yield int(gene[first]), int(cell[first]), bool(np.isnan(value[first]))
