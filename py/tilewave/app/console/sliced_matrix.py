"""The Console's `X`: a matrix that stays in its file, and is sliced like an array."""

import asyncio
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.expression import Expression
from tilewave.core.matrix import Block, Matrix, read_at_once
from tilewave.markers.input.reader import steps_through

Places = NDArray[np.intp]
Values = NDArray[np.float32]

# 1 GB, of the 4 GB that a page has.
_MOST_VALUES = 250_000_000


class SlicedMatrix(Matrix):
    """`X[cells, genes]` is a dense array. Each index is a number, a slice, a mask, or a list of
    numbers or names. Two lists give every pair, as in AnnData.
    """

    ndim, dtype = 2, np.dtype(np.float32)

    def __init__(self, expression: Expression) -> None:
        self._expression, self._matrix = expression, (matrix := expression.matrix)
        self.shape = self.n_cells, self.n_genes = matrix.n_cells, matrix.n_genes
        self.by_gene, self.is_in_file = matrix.by_gene, matrix.is_in_file

    def line_starts(self) -> NDArray[np.int64]:
        return self._matrix.line_starts()

    async def read(self, lines: range) -> Block:
        return await self._matrix.read(lines)

    def __len__(self) -> int:
        return self.n_cells

    def __repr__(self) -> str:
        return f"<{self.n_cells:,} cells × {self.n_genes:,} genes; X[:5, :5] reads a part>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index, slice(None))
        if len(parts) != 2:
            raise IndexError(f"X has two axes, cells and genes, not {len(parts)}.")
        cells, genes = (self._places(part, axis) for axis, part in enumerate(parts))
        taking = _Taking(self._matrix, cells.ravel(), genes.ravel())
        for lines in taking.steps():
            taking.add(read_at_once(self._matrix, lines))
        return taking.values().reshape(cells.shape + genes.shape)[()]

    async def read_genes(self, *names: str | Iterable[str]) -> Values:
        """Return the stored values of genes, or of lists of them, as cells x genes."""
        listed = [name for each in names for name in ([each] if isinstance(each, str) else each)]
        taking = _Taking(self._matrix, np.arange(self.n_cells), self._named(listed, 1))
        for lines in taking.steps():
            taking.add(await self.read(lines))
            await asyncio.sleep(0)
        return taking.values()

    def _places(self, index: Any, axis: int) -> Places:
        every = np.arange(self.shape[axis])
        if isinstance(index, slice) or index is Ellipsis:
            return every[index]
        given = np.asarray(index)
        if given.size and isinstance(given.flat[0], str):
            return self._named(given.flat, axis).reshape(given.shape)
        return np.asarray(every[given if given.size else []])

    def _named(self, names: Iterable[str], axis: int) -> Places:
        place_of, listed = self._genes if axis else self._cells, list(map(str, names))
        if unknown := [name for name in listed if name not in place_of]:
            what = ("cell", "gene")[axis]
            remedy = "Choose from gene_names." if axis else "For a gene, write X[:, name]."
            raise InputError(f"There is no {what} {list_names(unknown)}. {remedy}")
        return np.array([place_of[name] for name in listed], np.intp)

    @cached_property
    def _genes(self) -> dict[str, int]:
        return {name: gene for gene, name in enumerate(self._expression.gene_names)}

    @cached_property
    def _cells(self) -> dict[str, int]:
        return {name: cell for cell, name in enumerate(self._expression.cell_names or ())}


class _Taking:
    """Gathers some cells and genes in one pass, which reads only the lines around them."""

    def __init__(self, matrix: Matrix, cells: Places, genes: Places) -> None:
        if len(cells) * len(genes) > _MOST_VALUES:
            raise InputError(
                f"{len(cells):,} cells × {len(genes):,} genes are more than the {_MOST_VALUES:,} "
                "values that one array may have here. Take fewer at a time."
            )
        self._matrix = matrix
        self._cells, self._cell_order = np.unique(cells, return_inverse=True)
        self._genes, self._gene_order = np.unique(genes, return_inverse=True)
        self._values = np.zeros((len(self._cells), len(self._genes)), np.float32)
        self._lines, across = (self._cells, self._genes)[:: -1 if matrix.by_gene else 1]
        self._is_across = np.isin(np.arange(matrix.width), across)

    def steps(self) -> Iterable[range]:
        for step in steps_through(self._matrix) if self._values.size else ():
            first, stop = self._lines.searchsorted([step.start, step.stop])
            if first < stop:
                yield range(self._lines[first], self._lines[stop - 1] + 1)

    def add(self, block: Block) -> None:
        cell, gene, value = block.only_at(self._is_across).nonzeros()
        kept = np.isin(gene if block.by_gene else cell, self._lines)
        rows, columns = self._cells.searchsorted(cell[kept]), self._genes.searchsorted(gene[kept])
        self._values[rows, columns] = value[kept]

    def values(self) -> Values:
        """Return them in the order asked for, with any repeats."""
        return self._values[np.ix_(self._cell_order, self._gene_order)]
