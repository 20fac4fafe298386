"""Adds up some genes in sets of cells, on the scale that they were tested on."""

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats, Matrix
from tilewave.markers.input.normalize import cell_totals, normalized
from tilewave.markers.input.reader import Report, steps_through


async def add_up_genes(
    matrix: Matrix, normalize: bool, genes: list[int], sets: NDArray[np.intp], report: Report
) -> Floats:
    """Pass once over a matrix that is stored by cell. `sets` has each cell's, or -1.

    Return the totals and the counts of non-zeros, as 2 x sets x genes.
    """
    places = np.full(matrix.n_genes, -1, np.intp)
    places[genes] = range(len(genes))
    sums = np.zeros((2, (int(sets.max()) + 1) * len(genes)))
    for lines in steps_through(matrix):
        if (sets[lines.start : lines.stop] >= 0).any():
            whole = await matrix.read(lines)
            block = whole.only_at(places >= 0).summed()
            if normalize:
                block = normalized(block, cell_totals(whole))
            cell, gene, value = block.nonzeros()
            kept = sets[cell] >= 0
            bins = sets[cell[kept]] * len(genes) + places[gene[kept]]
            sums[0] += np.bincount(bins, value[kept], sums.shape[1])
            sums[1] += np.bincount(bins, minlength=sums.shape[1])
        await report(lines.stop / matrix.n_lines)
    return sums.reshape(2, -1, len(genes))
