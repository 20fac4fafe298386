"""Each group's total on linear scale, for fold changes that compare such means, as Seurat's do.

This is summed on the CPU: WGSL promises `exp` to only a few digits.
"""

import math

import numpy as np

from tilewave.core.matrix import Block, Floats
from tilewave.markers.sums.contrast import EXCLUDED, Contrast


class LinearTotals:
    """Adds blocks to `totals`, which is the contrast's rows x all genes."""

    def __init__(self, totals: Floats, contrast: Contrast, log_base: float | None) -> None:
        self._totals, self._contrast = totals, contrast
        self._scale = math.log(log_base or math.e)

    def clear(self, genes: range) -> None:
        self._totals[:, genes.start : genes.stop] = 0

    def add(self, block: Block, genes: range) -> None:
        cell, gene, value = block.nonzeros()
        row = self._contrast.cell_groups[cell]
        kept = (row != EXCLUDED) & (gene >= genes.start)
        row, gene = row[kept].astype(np.intp), gene[kept]
        with np.errstate(over="ignore", invalid="ignore"):
            linear = np.expm1(value[kept].astype(np.float64) * self._scale)
            np.add.at(self._totals.reshape(-1), row * self._totals.shape[1] + gene, linear)
            if self._contrast.sides == 1:
                np.add.at(self._totals[0], gene[row > 0], linear[row > 0])
