"""Adds up each pseudobulk's counts, in one pass over the matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import Floats
from tilewave.core.run import MEBIBYTE
from tilewave.markers.input.reader import MatrixReader, steps_through
from tilewave.markers.sums.plan import MAX_RECORDS
from tilewave.runtime.session import Session

# A value, its cell and gene, and copies of them.
_BYTES_PER_VALUE = 64
_MOST_VALUES_PER_STEP = 2 << 20


@dataclass(frozen=True)
class CountSums:
    """The counts, and the cells that have any, as pseudobulks x genes."""

    counts: Floats
    nonzero: NDArray[np.uint32]

    @classmethod
    def empty(cls, n_pseudobulks: int, n_genes: int) -> "CountSums":
        shape, size = (n_pseudobulks, n_genes), n_pseudobulks * n_genes
        refusal = InputError(
            f"The sums of {n_pseudobulks:,} sets of cells x {n_genes:,} genes need "
            f"{size * 12 // MEBIBYTE:,} MB of memory, which is too much. Test fewer groups or cell "
            "types at a time, and check that the column of samples is the right one."
        )
        if size > MAX_RECORDS:
            raise refusal
        try:
            return cls(np.zeros(shape), np.zeros(shape, np.uint32))
        # A 32-bit NumPy raises ValueError for an array of 2 GiB.
        except (MemoryError, ValueError) as error:
            raise refusal from error


@dataclass(frozen=True)
class CountSumming:
    """Fills `sums`. `of_cell` has each cell's pseudobulk, or -1.

    Reading takes longer than adding, so a GPU would gain nothing.
    """

    reader: MatrixReader
    of_cell: NDArray[np.intp]
    sums: CountSums

    async def run(self, session: Session, share: float) -> None:
        """This is `share` of the job's progress."""
        matrix = self.reader.expression.matrix
        counts, nonzero = self.sums.counts.reshape(-1), self.sums.nonzero.reshape(-1)
        counts[:], nonzero[:] = 0, 0
        most_values = min(session.budget // _BYTES_PER_VALUE + 1, _MOST_VALUES_PER_STEP)
        for lines in steps_through(matrix, most_values=most_values):
            cell, gene, value = (await matrix.read(lines)).nonzeros()
            if not np.isfinite(value).all():
                raise await self.reader.describe_not_finite(0)
            if value.min(initial=0) < 0:
                name = str(self.reader.expression.gene_names[gene[value.argmin()]])
                raise InputError(f"Gene {name!r} has negative values, which counts never are.")
            pseudobulk = self.of_cell[cell]
            kept = pseudobulk >= 0
            places = pseudobulk[kept] * matrix.n_genes + gene[kept]
            np.add.at(counts, places, value[kept].astype(float))
            np.add.at(nonzero, places, np.uint32(1))
            await session.report(
                "Adding up each sample's counts", share * lines.stop / matrix.n_lines
            )
