"""Copies runs out of a sparse matrix's arrays in the way that is quickest on this host."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.runs import Integers, places_in_runs


def gather_runs(
    values: NDArray[Any], indices: Integers, starts: Integers, lengths: Integers
) -> tuple[NDArray[Any], Integers]:
    """Return the runs of both arrays, each end to end. No run starts before the last one ends."""
    if sys.platform == "emscripten" or not _suits_scipy(values, indices):
        places = places_in_runs(starts, lengths)
        # Nothing needs clipping, but the default mode is slower.
        return values.take(places, mode="clip"), indices.take(places, mode="clip")
    from scipy.sparse import csr_array

    # SciPy copies whole rows, four times as fast. So runs and the gaps between them pass for rows.
    edges = np.zeros(2 * len(starts) + 1, indices.dtype)
    edges[1::2], edges[2::2] = starts, starts + lengths
    rows = csr_array((len(edges) - 1, np.iinfo(np.int32).max))
    # The constructor would copy arrays that are views of larger ones.
    rows.data, rows.indices, rows.indptr = values, indices, edges
    runs = rows[np.arange(1, len(edges), 2)]
    return runs.data, runs.indices


def _suits_scipy(values: NDArray[Any], indices: Integers) -> bool:
    """It would convert the whole of any other arrays, or refuse them."""
    is_plain = values.dtype.isnative and values.dtype != np.float16
    fits = indices.dtype in (np.int32, np.int64) and len(indices) <= np.iinfo(indices.dtype).max
    return is_plain and fits and values.flags.c_contiguous and indices.flags.c_contiguous
