"""Reads a matrix for a marker job, and normalises it if asked."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

import numpy as np

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.matrix import Block, Floats, Matrix
from tilewave.host.scratch import NoScratchError, ScratchFile, open_scratch
from tilewave.markers.input.normalize import cell_totals, normalized
from tilewave.markers.input.spill import BYTES_PER_VALUE, Spill
from tilewave.runtime.batches import split

TOTALLING = "Adding up each cell's counts"
# The share of a job's time that this takes, roughly.
TOTALLING_SHARE = 0.3
# A pass over the whole matrix reads this many values between two chances to cancel.
_VALUES_PER_STEP = 4 << 20
# Dense files are mostly zeros too, and those are not spilled.
_DENSE_SHARE = 0.25

Report = Callable[[float], Awaitable[None]]


def steps_through(
    matrix: Matrix, lines: range | None = None, most_values: int | None = None
) -> list[range]:
    """Cut these lines, or all of them, into the reads of a pass."""
    sizes = np.diff(matrix.line_starts()) + 1
    lines = range(matrix.n_lines) if lines is None else lines
    return split(lines, [(sizes, most_values or _VALUES_PER_STEP)])


class MatrixReader:
    """`parts` cover the genes in order: the matrix itself, or the buckets it was spilled into.

    A matrix that is some genes of a larger one comes with that one's `totals`.
    """

    def __init__(
        self, expression: Expression, normalize: bool, totals: Floats | None = None
    ) -> None:
        self.expression, self.normalizes = expression, normalize
        self.parts: Sequence[Matrix] = [expression.matrix]
        # Adding up duplicates is slow, so it starts only once an engine has met one.
        self.sums_duplicates = False
        self.why_not_spilled = ""
        self._scratch: ScratchFile | None = None
        self._cell_totals = totals

    @property
    def may_spill(self) -> bool:
        matrix = self.expression.matrix
        is_untried = self._scratch is None and not self.why_not_spilled
        return is_untried and matrix.is_in_file and not matrix.by_gene

    @property
    def needs_totals(self) -> bool:
        """Whether a cell's total takes a pass of its own, as no block holds all its genes."""
        return self.normalizes and self.expression.matrix.by_gene and self._cell_totals is None

    def expected_nonzeros(self) -> int:
        matrix = self.expression.matrix
        n_values = int(matrix.line_starts()[-1])
        return int(n_values * (_DENSE_SHARE if n_values == matrix.n_cells * matrix.n_genes else 1))

    async def spill(self, share_that_fits: float, report: Report) -> None:
        """Read the matrix into buckets of genes, or set `why_not_spilled`."""
        matrix = self.expression.matrix
        try:
            self._scratch = await open_scratch(self.expected_nonzeros() * BYTES_PER_VALUE)
            spill = Spill(matrix, self._scratch, share_that_fits)
            await self.read_through(report, spill.add)
        except NoScratchError as error:
            self.why_not_spilled = str(error)
        else:
            self.parts = spill.buckets
        finally:
            if self.parts[0] is matrix:
                await self.aclose()

    async def read_through(
        self, report: Report, use: Callable[[Block], None] | None = None
    ) -> None:
        """Pass over the matrix once, taking the totals of its cells if they will be needed."""
        matrix = self.expression.matrix
        totals, adds_up = np.zeros(matrix.n_cells), self.normalizes and self._cell_totals is None
        for lines in steps_through(matrix):
            block = await matrix.read(lines)
            if adds_up:
                totals[block.cells.start : block.cells.stop] += cell_totals(block)
            if use is not None:
                use(block)
            await report(lines.stop / matrix.n_lines)
        if adds_up:
            self._cell_totals = totals

    async def read(self, part: Matrix, lines: range) -> Block:
        block = await part.read(lines)
        if self.sums_duplicates:
            block = block.summed()
        if not self.normalizes:
            return block
        if self._cell_totals is None:
            return normalized(block, cell_totals(block))
        return normalized(block, self._cell_totals[block.cells.start : block.cells.stop])

    async def aclose(self) -> None:
        if self._scratch is not None:
            scratch, self._scratch = self._scratch, None
            await scratch.close()

    async def describe_not_finite(self, first_gene: int) -> InputError:
        """Return the error that names the first gene, and its first cell, with such a value."""
        found: list[tuple[int, int, bool]] = []
        for part in self.parts:
            if not found and part.first_gene + part.n_genes > first_gene:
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
