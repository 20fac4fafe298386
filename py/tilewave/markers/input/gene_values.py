"""Reads a few genes' values back from a matrix, on the scale that they were tested on."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tilewave.core.expression import Expression
from tilewave.markers.input.normalize import cell_totals, normalized
from tilewave.markers.input.reader import MatrixReader, Report, steps_through

# Bounds the genes held times the cells: 160 MB if no value is zero.
_MOST_HELD = 20_000_000
_MOST_GENES = 400

_NonZeros = tuple[NDArray[np.int32], NDArray[np.float32]]


class GeneReader:
    """Where a gene costs a pass over the matrix, the pass keeps other likely genes too."""

    def __init__(self, expression: Expression, normalize: bool) -> None:
        self._matrix, self._reader = expression.matrix, MatrixReader(expression, normalize)
        self._held: dict[int, _NonZeros] = {}

    async def read(self, gene: int, likely: Iterable[int], report: Report) -> NDArray[np.float32]:
        """Return the gene's value in every cell. `likely` starts with the likeliest."""
        matrix = self._matrix
        if matrix.by_gene:
            if self._reader.needs_totals:
                await self._reader.read_through(report)
            cells, _, found = await self._reader.nonzeros(range(gene, gene + 1))
        else:
            if gene not in self._held:
                room = min(max(_MOST_HELD // matrix.n_cells, 1), _MOST_GENES)
                self._held = await self._pass(list(dict.fromkeys([gene, *likely]))[:room], report)
            cells, found = self._held[gene][0].astype(np.intp), self._held[gene][1]
        values = np.zeros(matrix.n_cells, np.float32)
        values[cells] = found
        return values

    async def _pass(self, genes: list[int], report: Report) -> dict[int, _NonZeros]:
        matrix = self._matrix
        wanted = np.zeros(matrix.n_genes, bool)
        wanted[genes] = True
        cell_parts: dict[int, list[NDArray[np.int32]]] = {gene: [] for gene in genes}
        value_parts: dict[int, list[NDArray[np.float32]]] = {gene: [] for gene in genes}
        for lines in steps_through(matrix):
            whole = await matrix.read(lines)
            block = whole.only_at(wanted).summed()
            if self._reader.normalizes:
                block = normalized(block, cell_totals(whole))
            cells, owners, values = block.nonzeros()
            order = np.argsort(owners)
            bounds = owners[order].searchsorted(np.add.outer([0, 1], genes))
            for gene, start, stop in zip(genes, *bounds, strict=True):
                cell_parts[gene].append(cells[order[start:stop]].astype(np.int32))
                value_parts[gene].append(values[order[start:stop]])
            await report(lines.stop / matrix.n_lines)
        return {
            gene: (np.concatenate(cell_parts.pop(gene)), np.concatenate(value_parts.pop(gene)))
            for gene in genes
        }
