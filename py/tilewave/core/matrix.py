"""A cells x genes matrix that is read a block at a time, wherever and however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.runs import is_in_order

Floats = NDArray[np.float64]

_may_wait = ContextVar("may_wait", default=True)


class Sliceable(Protocol):
    """An array in memory or in a file, sliced along its first axis."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...


class Fetchable(ABC):
    """An array that may be read elsewhere, and ahead, while its reader does other work."""

    @abstractmethod
    async def fetch(self, span: slice) -> NDArray[Any]:
        """Return what slicing would."""


@dataclass(frozen=True)
class Block:
    """Whole lines of a matrix as they are stored. A line is a gene if `by_gene`, else a cell.

    A sparse block has `indices` (each value's place in its line) and `pointers` (where each line
    starts, from 0). Its lines may be unsorted and hold duplicates and zeros. A dense block has
    neither. The arrays may be the caller's own: never write to them.
    """

    cells: range
    genes: range
    by_gene: bool
    values: NDArray[np.float32]
    indices: NDArray[np.integer[Any]] | None = None
    pointers: NDArray[np.int64] | None = None

    @property
    def n_lines(self) -> int:
        return len(self.genes if self.by_gene else self.cells)

    @property
    def width(self) -> int:
        return len(self.cells if self.by_gene else self.genes)

    def require_indices_inside(self) -> None:
        if self.indices is None or not len(self.indices):
            return
        if self.indices.min() < 0 or self.indices.max() >= self.width:
            raise InputError("The sparse matrix is damaged: an index lies outside its shape.")

    def part(self, lines: range) -> "Block":
        """Return a view of some lines, which count from the block's first."""
        own = slice(lines.start, lines.stop)
        if self.by_gene:
            part = replace(self, genes=self.genes[own])
        else:
            part = replace(self, cells=self.cells[own])
        if self.indices is None or self.pointers is None:
            return replace(part, values=self.values[own.start * self.width : own.stop * self.width])
        pointers = self.pointers[own.start : own.stop + 1]
        span = slice(int(pointers[0]), int(pointers[-1]))
        values, indices = self.values[span], self.indices[span]
        return replace(part, values=values, indices=indices, pointers=pointers - pointers[0])

    def sparse(self) -> tuple[NDArray[np.float32], NDArray[np.integer[Any]], NDArray[np.int64]]:
        """Return the values, indices and pointers. A dense block's leave out its zeros."""
        if self.indices is not None and self.pointers is not None:
            return self.values, self.indices, self.pointers
        kept = np.flatnonzero(is_nonzero(self.values))
        pointers = kept.searchsorted(np.arange(self.n_lines + 1) * self.width)
        return self.values[kept], kept % self.width, pointers.astype(np.int64)

    def summed(self) -> "Block":
        """Return the block with sorted lines and each cell's duplicate entries added up."""
        if self.indices is None or self.pointers is None or not len(self.values):
            return self
        self.require_indices_inside()
        if is_in_order(self.indices, self.pointers):
            return self
        line_starts = np.arange(self.n_lines + 1, dtype=np.int64) * self.width
        places = np.repeat(line_starts[:-1], np.diff(self.pointers)) + self.indices.astype(np.int64)
        distinct, inverse = np.unique(places, return_inverse=True)
        return replace(
            self,
            values=as_float32(np.bincount(inverse, self.values)),
            indices=distinct % self.width,
            pointers=np.searchsorted(distinct, line_starts).astype(np.int64),
        )

    def only_at(self, wanted: NDArray[np.bool_]) -> "Block":
        """Return the block with values only at the wanted places of each line."""
        if self.indices is None or self.pointers is None:
            lines = self.values.reshape(self.n_lines, self.width)
            return replace(self, values=np.where(wanted, lines, np.float32(0)).reshape(-1))
        self.require_indices_inside()
        kept = np.flatnonzero(wanted[self.indices])
        pointers = kept.searchsorted(self.pointers).astype(np.int64)
        return replace(
            self, values=self.values[kept], indices=self.indices[kept], pointers=pointers
        )

    def nonzeros(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]:
        """Return the cell, the gene and the value of each non-zero, in storage order."""
        block = self.summed()
        kept = np.flatnonzero(is_nonzero(block.values))
        if block.indices is None or block.pointers is None:
            line, place = np.divmod(kept, self.width)
        else:
            line = np.repeat(np.arange(self.n_lines), np.diff(block.pointers).astype(np.intp))[kept]
            place = block.indices[kept].astype(np.intp)
        cell, gene = (place, line) if self.by_gene else (line, place)
        return cell + self.cells.start, gene + self.genes.start, block.values[kept]


class Matrix(ABC):
    """Lines of values, read on demand. A line is a gene if `by_gene`, else a cell."""

    n_cells: int
    n_genes: int
    by_gene: bool
    # Reading it again is slow.
    is_in_file = False
    # It comes from a caller's function, which perhaps only a cluster's workers can call.
    is_chunked = False
    # Not 0 only for a part of a matrix stored by cell, whose blocks number genes as the whole does.
    first_gene = 0

    @property
    def n_lines(self) -> int:
        return self.n_genes if self.by_gene else self.n_cells

    @property
    def width(self) -> int:
        return self.n_cells if self.by_gene else self.n_genes

    def line_starts(self) -> NDArray[np.int64]:
        """Return how many values are stored before each line, and then the total."""
        return np.arange(self.n_lines + 1, dtype=np.int64) * self.width

    def expect(self, blocks: Sequence[range]) -> None:  # noqa: B027
        """Hear which lines will be read, after any that are expected already. Few matrices care."""

    @abstractmethod
    async def read(self, lines: range) -> Block:
        """Return these lines."""

    def _extent(self, lines: range) -> tuple[range, range]:
        genes = range(self.first_gene, self.first_gene + self.n_genes)
        return (range(self.n_cells), lines) if self.by_gene else (lines, genes)


class DenseMatrix(Matrix):
    """A two-dimensional array whose rows are genes if `by_gene`, else cells."""

    def __init__(self, rows: Sliceable, *, by_gene: bool = False) -> None:
        self._rows, self.is_in_file = rows, not isinstance(rows, np.ndarray)
        self.by_gene = by_gene
        self.n_cells, self.n_genes = rows.shape[::-1] if by_gene else rows.shape

    async def read(self, lines: range) -> Block:
        values = as_float32(await _take(self._rows, slice(lines.start, lines.stop)))
        return Block(*self._extent(lines), self.by_gene, values.reshape(-1))


class SparseMatrix(Matrix):
    """CSC arrays if `by_gene`, else CSR arrays. `shape` is cells x genes."""

    def __init__(
        self,
        values: Sliceable,
        indices: Sliceable,
        pointers: NDArray[Any],
        shape: tuple[int, int],
        *,
        by_gene: bool = False,
    ) -> None:
        self._values, self._indices = values, indices
        self.is_in_file = not isinstance(values, np.ndarray)
        self._pointers = pointers.astype(np.int64)
        self.by_gene = by_gene
        self.n_cells, self.n_genes = shape
        if (
            self._pointers.shape != (self.n_lines + 1,)
            or self._pointers[0] != 0
            or (np.diff(self._pointers) < 0).any()
            or self._pointers[-1] > min(values.shape[0], indices.shape[0])
        ):
            raise InputError("The sparse matrix is damaged: its index pointers do not fit it.")

    def line_starts(self) -> NDArray[np.int64]:
        return self._pointers

    def stored(self, lines: range) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int64]]:
        """As `Block.sparse`, but with the values as they are: of arrays in memory, only views."""
        span, pointers = self._locate(lines)
        return self._values[span], self._indices[span], pointers

    async def read(self, lines: range) -> Block:
        span, pointers = self._locate(lines)
        return Block(
            *self._extent(lines),
            self.by_gene,
            as_float32(await _take(self._values, span)),
            await _take(self._indices, span),
            pointers,
        )

    def _locate(self, lines: range) -> tuple[slice, NDArray[np.int64]]:
        """Return where these lines' values lie, and their pointers from 0."""
        pointers = self._pointers[lines.start : lines.stop + 1]
        return slice(int(pointers[0]), int(pointers[-1])), pointers - pointers[0]


async def _take(array: Sliceable, span: slice) -> NDArray[Any]:
    if isinstance(array, Fetchable) and _may_wait.get():
        return await array.fetch(span)
    return array[span]


def read_at_once(matrix: Matrix, lines: range) -> Block:
    """Read for a caller that cannot await. Nothing is read ahead, so it is slower."""
    reading, before = matrix.read(lines), _may_wait.set(False)
    try:
        reading.send(None)
    except StopIteration as done:
        block: Block = done.value
        return block
    finally:
        _may_wait.reset(before)
        reading.close()
    raise InputError("This matrix can be read only with await.")


def is_nonzero(values: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Comparing bits keeps subnormals, which some processors are set to read as zero."""
    found: NDArray[np.bool_] = values.view(np.uint32) << np.uint32(1) != 0
    return found


def as_float32(values: NDArray[Any]) -> NDArray[np.float32]:
    """Return real numbers as contiguous float32, which is how every backend ranks them."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"The matrix must hold real numbers, not {values.dtype} values.")
    # What overflows becomes infinity, which is refused later with its gene and cell.
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, np.float32)
