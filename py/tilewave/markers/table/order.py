"""Orders rows of scores, with one sort for both the correction and the table.

The correction wants genes by the size of their score. In that order, rising, a row's table is its
leading genes (those above zero) read backwards and then the others read forwards.

Orders are given as places: indices into all the rows, laid end to end.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats

Places = NDArray[np.intp]

_ALL_BUT_SIGN = 2**63 - 1


def sort_by_size(scores: Floats, by_abs: bool) -> tuple[Places, NDArray[np.bool_]]:
    """Return each row's places by rising |score|, and which of those genes lead.

    Leading genes that tie come last gene first, and others first gene first. With `by_abs` all
    genes lead.
    """
    n_genes, floor = scores.shape[1], -np.inf if by_abs else 0
    # Sorting numbers is several times faster than argsort, so a tag for the gene takes the place
    # of the last bits of |score|. A leading gene's tag is its number with every bit flipped.
    tag_mask = (2 << n_genes.bit_length()) - 1
    tags = (scores > floor) * np.int64(tag_mask)
    tags ^= np.arange(n_genes)
    keys = scores.view(np.int64) & _ALL_BUT_SIGN - tag_mask
    keys |= tags
    keys.sort()
    keys &= tag_mask
    np.minimum(keys, np.bitwise_xor(keys, tag_mask, out=tags), out=keys)
    keys += row_starts(scores)
    places = keys.astype(np.intp, copy=False)

    sizes = take(scores, places)
    leads = sizes > floor
    np.abs(sizes, out=sizes)
    # Sizes that differ only in those last bits may be out of order. A stable sort of a row that
    # is nearly in order is quick, and leaves ties as they are.
    for row in np.flatnonzero((sizes[:, 1:] < sizes[:, :-1]).any(axis=1)):
        order = sizes[row].argsort(kind="stable")
        places[row], leads[row] = places[row, order], leads[row, order]
    return places, leads


def best_first(leads: NDArray[np.bool_]) -> Places:
    """Return the places of rows sorted by size, by falling score (or size) and then by gene."""
    # A gene comes after the leading genes to its right, and if it does not lead, after every gene
    # to its left too.
    ranks, columns = leads.astype(np.intp), np.arange(leads.shape[1])
    n_leading = ranks.cumsum().reshape(leads.shape)
    ranks ^= 1
    ranks *= columns
    ranks -= n_leading
    ranks += n_leading[:, -1:] + row_starts(leads)
    order = np.empty_like(ranks)
    order.reshape(-1)[ranks] = np.add(columns, row_starts(leads), out=n_leading)
    return order


def take(rows: NDArray[Any], places: Places) -> NDArray[Any]:
    # Clipping is quicker than checking each place.
    return rows.take(places, mode="clip")


def row_starts(rows: NDArray[Any]) -> Places:
    starts: Places = np.arange(len(rows))[:, None] * rows.shape[1]
    return starts
