"""Each group's total on linear scale, for fold changes that compare such means, as Seurat's do.

This is summed on the CPU: WGSL promises `exp` to only a few digits.
"""

import math

import numpy as np

from tilewave.core.matrix import Block
from tilewave.markers.sums.contrast import EXCLUDED, Contrast


class LinearTotals:
    """`totals` is rows x genes, with rows as in the sums."""

    def __init__(self, contrast: Contrast, genes: range, log_base: float | None) -> None:
        self._contrast, self._genes = contrast, genes
        self._scale = math.log(log_base or math.e)
        self.totals = np.zeros((contrast.n_rows, len(genes)))

    def add(self, block: Block) -> None:
        cell, gene, value = block.nonzeros()
        row = self._contrast.cell_groups[cell]
        kept = (row != EXCLUDED) & (gene >= self._genes.start)
        row, column = row[kept].astype(np.intp), gene[kept] - self._genes.start
        with np.errstate(over="ignore", invalid="ignore"):
            linear = np.expm1(value[kept].astype(np.float64) * self._scale)
            np.add.at(self.totals.reshape(-1), row * len(self._genes) + column, linear)
            if self._contrast.sides == 1:
                np.add.at(self.totals[0], column[row > 0], linear[row > 0])
