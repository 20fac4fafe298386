"""Turns logarithms of whole numbers back into those numbers."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix, as_float32
from tilewave.markers.input.scale import Scale


class UnloggedMatrix(Matrix):
    def __init__(self, logged: Matrix, scale: Scale) -> None:
        self._logged, self._scale = logged, scale
        self.n_cells, self.n_genes, self.by_gene = logged.n_cells, logged.n_genes, logged.by_gene
        self.is_in_file, self.is_chunked = logged.is_in_file, logged.is_chunked

    def line_starts(self) -> NDArray[np.int64]:
        return self._logged.line_starts()

    async def read(self, lines: range) -> Block:
        block = (await self._logged.read(lines)).summed()
        with np.errstate(over="ignore"):
            counts = np.rint(self._scale.undo(block.values.astype(np.float64)))
        return replace(block, values=as_float32(counts))
