"""R's dense and sparse matrices, whose columns are cells."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import DenseMatrix, Matrix, SparseMatrix
from tilewave.formats.expression.r.numbers import IS_MEMORY_SMALL, Numbers
from tilewave.formats.expression.r.stream import damaged
from tilewave.formats.expression.r.values import MAX_NAMES, RValue

_ON_DISK_PACKAGES = {"BPCells", "HDF5Array", "DelayedArray", "TileDBArray", "alabaster.matrix"}


@dataclass(frozen=True)
class _Columns:
    numbers: Numbers
    shape: tuple[int, ...]

    def __getitem__(self, span: slice, /) -> NDArray[np.generic]:
        columns, width = range(self.shape[0])[span], self.shape[1]
        return self.numbers[columns.start * width : columns.stop * width].reshape(-1, width)


def matrix_shape(value: RValue) -> tuple[int, int] | None:
    """Return the rows and columns of what has both."""
    if value.is_frame and value.items:
        is_numeric = all(c.kind == "numeric" and not c.attributes for c in value.items)
        return (value.items[0].length, len(value.items)) if is_numeric else None
    numbers = value["Dim"].numbers or value["dim"].numbers
    if len(numbers) != 2 or numbers.dtype.kind != "i":
        return None
    n_rows, n_columns = numbers[:].tolist()
    return (n_rows, n_columns) if min(n_rows, n_columns) > 0 else None


def as_matrix(value: RValue, *, by_gene: bool = False) -> Matrix:
    """Return the matrix, whose columns are genes if `by_gene`."""
    if matrix_shape(value["seed"]):
        value = value["seed"]
    if (package := value["class"]["package"].text) in _ON_DISK_PACKAGES:
        raise InputError(
            f"Its values lie in another file, which {package} reads. In R, bring them into the "
            'object with as(matrix, "dgCMatrix") and save it again, or choose that file if it '
            "is an .h5ad or a 10x .h5."
        )
    if (shape := matrix_shape(value)) is None:
        raise InputError(_unknown(value))
    if max(shape) > MAX_NAMES:
        raise InputError(f"It has over {MAX_NAMES:,} rows or columns, the limit for an R file.")
    n_rows, n_columns = shape
    matrix: Matrix
    if value.has("i") or value.has("j"):
        values, rows, pointers = _by_column(value, n_rows, n_columns)
        cells_by_genes = shape if by_gene else (n_columns, n_rows)
        matrix = SparseMatrix(values, rows, pointers, cells_by_genes, by_gene=by_gene)
    else:
        columns = (piece for column in value.items for piece in column.numbers.pieces)
        numbers = value.numbers or value["x"].numbers or Numbers(columns)
        if len(numbers) != n_rows * n_columns or value.has("uplo"):
            raise InputError(_unknown(value))
        matrix = DenseMatrix(_Columns(numbers, (n_columns, n_rows)), by_gene=by_gene)
    # In the page, a run deals a large one into scratch storage, and holds no second copy.
    matrix.is_in_file = IS_MEMORY_SMALL
    return matrix


def _unknown(value: RValue) -> str:
    return (
        f"It is of class {value.class_name or value.kind!r}, and no matrix of numbers that "
        'Tilewave reads. In R, convert it with as(matrix, "dgCMatrix") and save it again.'
    )


def _by_column(
    value: RValue, n_rows: int, n_columns: int
) -> tuple[Numbers, Numbers, NDArray[np.integer]]:
    """Return the values, rows and column pointers of a dgCMatrix, dgRMatrix or dgTMatrix."""
    # A symmetric or triangular matrix stores only a part of its values.
    if value.has("uplo") or not value.has("x"):
        raise InputError(_unknown(value))
    values, rows, columns, pointers = (value[slot].numbers for slot in "xijp")
    by_row = not value.has("i")
    n_pointers = 0 if value.has("i", "j") else 1 + (n_rows if by_row else n_columns)
    fits = (
        all(part.dtype.kind == "i" for part in (rows, columns, pointers))
        and all(len(value[slot].numbers) == len(values) for slot in "ij" if value.has(slot))
        and len(pointers) == n_pointers
    )
    if fits and pointers:
        starts = pointers[:].astype(np.int64)
        fits = starts[0] == 0 and starts[-1] == len(values) and not (np.diff(starts) < 0).any()
    if not (fits and _are_below(rows, n_rows) and _are_below(columns, n_columns)):
        raise damaged("a sparse matrix's indices do not fit it")
    if not value.has("j"):
        return values, rows, pointers[:]
    row_of = np.arange(n_rows, dtype=np.int32).repeat(np.diff(pointers[:])) if by_row else rows[:]
    column_of = columns[:]
    order = np.argsort(column_of, kind="stable")
    starts = np.concatenate([[0], np.bincount(column_of, minlength=n_columns).cumsum()])
    return Numbers([values[:][order]]), Numbers([row_of[order]]), starts


def _are_below(indices: Numbers, limit: int) -> bool:
    ends = ([p[0], p[-1]] if isinstance(p, range) else p for p in indices.pieces if len(p))
    return all(np.min(piece) >= 0 and np.max(piece) < limit for piece in ends)
