"""Sets a 10x matrix's genes apart from its antibodies and other features."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import list_names
from tilewave.core.matrix import Block, Matrix, SparseMatrix
from tilewave.formats.expression.gene_names import GeneColumns
from tilewave.formats.expression.plain_file import Layers

_GENES = "Gene Expression"
_VALUES_PER_READ = 1 << 22


async def split_features(
    matrix: SparseMatrix, features: GeneColumns, kinds: Sequence[str]
) -> tuple[Layers, list[str]]:
    """Return the genes as X, as scanpy does, each other kind as a layer, and a note if so."""
    distinct = sorted(set(kinds), key=lambda kind: (kind != _GENES, kind))
    if len(distinct) < 2:
        return {None: (matrix, features)}, []
    masks = [np.array([kind == wanted for kind in kinds]) for wanted in distinct]
    layers: Layers = {
        None if kind == _GENES else kind: (
            _SomeFeatures(matrix, mask, pointers),
            {name: list(compress(values, mask)) for name, values in features.items()},
        )
        for kind, mask, pointers in zip(distinct, masks, await _count(matrix, masks), strict=True)
    }
    others = [kind for kind in distinct if kind != _GENES]
    return layers, [f"Features that are not genes are kept apart, as layers: {list_names(others)}."]


class _SomeFeatures(Matrix):
    def __init__(self, whole: Matrix, kept: NDArray[np.bool_], pointers: NDArray[np.int64]) -> None:
        self._whole, self._kept, self._pointers = whole, kept, pointers
        self._new_index = np.cumsum(kept, dtype=np.int32) - 1
        self.n_cells, self.n_genes = whole.n_cells, int(kept.sum())
        self.by_gene, self.is_in_file = False, whole.is_in_file

    def line_starts(self) -> NDArray[np.int64]:
        return self._pointers

    async def read(self, lines: range) -> Block:
        block = await self._whole.read(lines)
        kept = self._kept[block.indices]
        pointers = self._pointers[lines.start : lines.stop + 1]
        indices = self._new_index[block.indices][kept]
        return Block(
            *self._extent(lines), False, block.values[kept], indices, pointers - pointers[0]
        )


async def _count(matrix: SparseMatrix, masks: Sequence[NDArray[np.bool_]]) -> NDArray[Any]:
    """Return where each cell would start if only one mask's features were stored."""
    pointers = np.zeros((len(masks), matrix.n_cells + 1), np.int64)
    starts, first = matrix.line_starts(), 0
    while first < matrix.n_cells:
        last = int(np.searchsorted(starts, starts[first] + _VALUES_PER_READ, "right")) - 1
        last = max(last, first + 1)
        block = await matrix.read(range(first, last))
        block.require_indices_inside()
        for own, mask in zip(pointers, masks, strict=True):
            kept = np.flatnonzero(mask[block.indices])
            own[first : last + 1] = own[first] + np.searchsorted(
                kept, starts[first : last + 1] - starts[first]
            )
        first = last
    return pointers
