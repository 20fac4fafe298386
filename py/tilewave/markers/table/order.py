"""Orders rows of Z-scores, with one sort for both the correction and the table.

The correction wants genes by |Z|. In that order, rising, a row's table is its leading genes (those
above zero) read backwards and then the others read forwards. Places count through all the rows.
"""

import numpy as np
from numpy.typing import NDArray

from tilewave.markers.methods.normal_tail import Floats, as_indices

Places = NDArray[np.intp]

_ALL_BUT_SIGN = 2**63 - 1


def sort_by_size(z: Floats, by_abs: bool, places: Places, sizes: Floats, scratch: Floats) -> None:
    """Sort each row of `z` by rising |Z|. Fill in the places they came from, and the sorted |Z|.

    Leading genes that tie come last gene first, and others first gene first. With `by_abs` all
    genes lead. `scratch` holds two arrays of the shape of `z`.
    """
    n_genes = z.shape[1]
    keys, tags = scratch[0].view(np.int64), scratch[1].view(np.int64)
    # Sorting numbers is several times faster than argsort, so a tag for the gene takes the place
    # of the last bits of |Z|. A leading gene's tag is its number with every bit flipped.
    tag_mask = (2 << n_genes.bit_length()) - 1
    np.multiply(_leads(z, by_abs), np.int64(tag_mask), out=tags)
    tags ^= np.arange(n_genes)
    np.bitwise_and(z.view(np.int64), _ALL_BUT_SIGN - tag_mask, out=keys)
    keys |= tags
    keys.sort()
    keys &= tag_mask
    np.minimum(keys, np.bitwise_xor(keys, tag_mask, out=tags), out=keys)
    np.add(keys, row_starts(z), out=places, casting="same_kind")
    z[...] = z.take(places, out=sizes, mode="clip")
    np.abs(sizes, out=sizes)
    # Sizes that differ only in those last bits may be out of order. A stable sort of a row that
    # is nearly in order is quick, and leaves ties as they are.
    for row in np.flatnonzero((sizes[:, 1:] < sizes[:, :-1]).any(axis=1)):
        order = sizes[row].argsort(kind="stable")
        for values in z, places, sizes:
            values[row] = values[row, order]


def best_first(z: Floats, by_abs: bool, order: Places, scratch: Floats) -> None:
    """Fill in the places of a sorted `z`, each row's by falling Z (or |Z|) and then by gene."""
    ranks, offsets = as_indices(scratch[0]), as_indices(scratch[1])
    # A gene comes after the leading genes to its right, and if it does not lead, after every gene
    # to its left too.
    ranks[...] = _leads(z, by_abs)
    np.cumsum(ranks.ravel(), out=offsets.ravel())
    columns = np.arange(z.shape[1])
    ranks ^= 1
    ranks *= columns
    ranks -= offsets
    ranks += offsets[:, -1:] + row_starts(z)
    order.reshape(-1)[ranks] = np.add(columns, row_starts(z), out=offsets)


def row_starts(rows: Floats) -> Places:
    starts: Places = np.arange(len(rows))[:, None] * rows.shape[1]
    return starts


def _leads(z: Floats, by_abs: bool) -> NDArray[np.bool_]:
    return z > (-np.inf if by_abs else 0)
