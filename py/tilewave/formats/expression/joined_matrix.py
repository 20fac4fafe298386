"""One matrix out of layers that each hold some of the cells and genes, without copying them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, Matrix

ABSENT = -1


@dataclass(frozen=True)
class MatrixPart:
    """`matrix` is stored by cell. `genes` has the rising places of its genes in the whole."""

    matrix: Matrix
    genes: NDArray[np.int32]


class JoinedMatrix(Matrix):
    """Cell c is line `lines[c]` of the parts, taken end to end. A gene that a part lacks is 0."""

    by_gene = False

    def __init__(self, parts: Sequence[MatrixPart], lines: NDArray[np.intp], n_genes: int) -> None:
        self.n_cells, self.n_genes = len(lines), n_genes
        self.is_in_file = any(part.matrix.is_in_file for part in parts)
        firsts = np.cumsum([0, *(part.matrix.n_cells for part in parts)])
        self._parts, self._part_of = parts, firsts.searchsorted(lines, "right") - 1
        self._line_of = lines - firsts[self._part_of]
        sizes = np.concatenate([np.diff(part.matrix.line_starts()) for part in parts])
        self._starts = np.concatenate([[0], sizes[lines].cumsum()]).astype(np.int64)

    def line_starts(self) -> NDArray[np.int64]:
        return self._starts

    async def read(self, lines: range) -> Block:
        span = slice(lines.start, lines.stop)
        part_of, line_of = self._part_of[span], self._line_of[span]
        values, genes = [np.empty(0, np.float32)], [np.empty(0, np.int32)]
        sizes = [np.zeros(1, np.int64)]
        breaks = np.flatnonzero((np.diff(part_of) != 0) | (np.diff(line_of) != 1)) + 1
        for start, stop in pairwise([0, *breaks.tolist(), len(lines)] if lines else []):
            part, first = self._parts[part_of[start]], int(line_of[start])
            block = await part.matrix.read(range(first, first + stop - start))
            values.append(block.values)
            if block.indices is None or block.pointers is None:
                genes.append(np.tile(part.genes, block.n_lines))
                sizes.append(np.full(block.n_lines, block.width))
            else:
                block.require_indices_inside()
                genes.append(part.genes[block.indices])
                sizes.append(np.diff(block.pointers))
        indices, pointers = np.concatenate(genes), np.concatenate(sizes).cumsum(dtype=np.int64)
        return Block(*self._extent(lines), False, np.concatenate(values), indices, pointers)


def places_among(wanted: Sequence[str], among: Sequence[str]) -> NDArray[np.intp]:
    """Return where each name is, or `ABSENT`. Equal lists match by place, even with repeats."""
    wanted, among = list(wanted), list(among)
    if wanted == among:
        return np.arange(len(wanted))
    place_of = {name: place for place, name in enumerate(among)}
    return np.array([place_of.get(name, ABSENT) for name in wanted], np.intp)
