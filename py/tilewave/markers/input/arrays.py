"""Views a caller's array as a `Matrix`, without copying it where its layout allows."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.matrix import DenseMatrix, Matrix, SparseMatrix


def as_matrix(array: Any) -> Matrix:
    """Accept a `Matrix`, a sparse matrix or a dataset, or anything that NumPy makes 2-D."""
    if isinstance(array, Matrix):
        return array
    if isinstance(array, str | os.PathLike):
        raise InputError(
            "The matrix must be an array, not a path. Open an .h5ad file with "
            "anndata.read_h5ad(path, backed='r') and call tilewave.tl.rank_genes_groups, "
            "or give the file to the command: tilewave markers."
        )
    if hasattr(array, "obs"):
        raise InputError(
            "The matrix is an AnnData object. Pass its parts: adata.X, adata.obs[column] and "
            "gene_names=adata.var_names. Or call tilewave.tl.rank_genes_groups(adata, column)."
        )
    if hasattr(array, "to_memory") and hasattr(array, "group"):
        values, indices, pointers = (array.group[part] for part in ("data", "indices", "indptr"))
        by_gene = array.format == "csc"
        return SparseMatrix(values, indices, pointers[:], array.shape, by_gene=by_gene)
    is_sparse = hasattr(array, "tocsr")
    is_dataset = hasattr(array, "read_direct")
    if not is_sparse and not is_dataset:
        array = _as_array(array)
    if array.ndim != 2:
        raise InputError(f"The matrix must be cells x genes, not of shape {array.shape}.")
    if is_dataset:
        return DenseMatrix(array)
    if is_sparse:
        by_gene = array.format == "csc"
        array = array if by_gene else array.tocsr()
        return SparseMatrix(array.data, array.indices, array.indptr, array.shape, by_gene=by_gene)
    by_gene = array.flags.f_contiguous and not array.flags.c_contiguous
    return DenseMatrix(array.T if by_gene else array, by_gene=by_gene)


def as_mask(values: Any, option: str, length: int, item: str) -> NDArray[np.bool_]:
    """Accept True or False for each of `length` items, by position."""
    mask = np.asarray(values)
    if mask.dtype != bool or mask.shape != (length,):
        raise InputError(
            f"{option} must be True or False for each of the {length:,} {item}s, "
            f"not {mask.dtype} values of shape {mask.shape}."
        )
    if not mask.any():
        raise InputError(f"{option} is False for every {item}, so there is nothing to test.")
    return mask


def _as_array(array: Any) -> NDArray[Any]:
    if hasattr(array, "columns") and hasattr(array, "iloc"):
        return _frame_values(array)
    # What lies under a mask is not data. As NaN it is refused with its gene and cell.
    if hasattr(array, "mask") and hasattr(array, "filled"):
        array = array.astype(np.float32).filled(np.nan)
    try:
        return np.asarray(array)
    except ValueError as error:
        raise InputError("The matrix must be cells x genes, with rows of one length.") from error


def _frame_values(frame: Any) -> NDArray[Any]:
    kinds = zip(frame.columns, frame.dtypes, strict=True)
    if others := [str(name) for name, dtype in kinds if dtype.kind not in "biuf"]:
        raise InputError(
            f"The matrix must hold real numbers, and these columns do not: {list_names(others)}. "
            "Drop them."
        )
    values: NDArray[Any] = frame.to_numpy()
    # Nullable and mixed columns come out as objects.
    return frame.to_numpy(np.float32, na_value=np.nan) if values.dtype == object else values
