"""Splits a matrix by its cells in one pass, so that each stratum is then read by itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Matrix, SparseMatrix
from tilewave.host.scratch import ScratchFile
from tilewave.markers.input.reader import MatrixReader, Report, steps_through
from tilewave.markers.input.spill import ScratchMatrix

# A value and its index.
BYTES_PER_VALUE = 8
# While it is sorted into its stratum, a value takes this much.
_WORKING_BYTES = 80
_MOST_VALUES_PER_STEP = 2 << 20


async def split_cells(
    reader: MatrixReader,
    strata: list[NDArray[np.intp]],
    scratch: list[ScratchFile] | None,
    budget: int,
    report: Report,
) -> list[Matrix]:
    """Return the values of each stratum's cells, which ascend, as the reader normalises them.

    Each stratum lies as the whole does. Its values and indices are kept in the two files of
    `scratch`, or without those in memory.
    """
    matrix = reader.expression.matrix
    stratum_of = np.full(matrix.n_cells, len(strata), np.uint16)
    place_of = np.zeros(matrix.n_cells, np.intp)
    for number, cells in enumerate(strata):
        stratum_of[cells], place_of[cells] = number, np.arange(len(cells))
    lengths = [np.zeros(matrix.n_genes if matrix.by_gene else len(c), np.int32) for c in strata]
    held: list[list[tuple[NDArray[Any], ...]]] = [[] for _ in strata]
    most_values = min(budget // _WORKING_BYTES + 1, _MOST_VALUES_PER_STEP)
    for lines in steps_through(matrix, most_values=most_values):
        cell, gene, value = await reader.nonzeros(lines)
        if not np.isfinite(value).all():
            raise await reader.describe_not_finite(0)
        owners = stratum_of[cell]
        order = np.argsort(owners, kind="stable")
        cuts = owners[order].searchsorted(np.arange(len(strata) + 1))
        order = order[: cuts[-1]]
        cell, gene = place_of[cell[order]], gene[order]
        line, place = (gene, cell) if matrix.by_gene else (cell, gene)
        arrays = value[order], place.astype(np.int32)
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            own = slice(cuts[number], cuts[number + 1])
            first, last = line[own.start], line[own.stop - 1]
            lengths[number][first : last + 1] = np.bincount(line[own] - first)
            if scratch is None:
                held[number].append(tuple(array[own].copy() for array in arrays))
        if scratch is not None:
            for file, array in zip(scratch, arrays, strict=True):
                await file.append(array, cuts[:-1, None], np.diff(cuts)[:, None])
        await report(lines.stop / matrix.n_lines)
    for file in scratch or ():
        await file.finish()

    def matrix_of(number: int) -> Matrix:
        shape, by_gene = (len(strata[number]), matrix.n_genes), matrix.by_gene
        if scratch is not None:
            return ScratchMatrix(scratch, number, lengths[number], shape, by_gene=by_gene)
        nothing = np.empty(0, np.float32), np.empty(0, np.int32)
        values, indices = map(np.concatenate, zip(nothing, *held[number], strict=True))
        held[number].clear()
        pointers = np.append(0, lengths[number].cumsum(dtype=np.int64))
        return SparseMatrix(values, indices, pointers, shape, by_gene=by_gene)

    return [matrix_of(number) for number in range(len(strata))]
