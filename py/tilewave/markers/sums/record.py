"""The record of sums that every backend returns for each row and gene.

Row 0 is the baseline (all cells, or the named reference) and row g is tested group g.

- `rank_sum`: twice the group's rank sum, so that averaged ranks stay whole.
- `total`: the sum of the row's values.
- `ties`: the sum of t^3 - t in three words. Row 0 holds the baseline's own, and another row what
  its group adds to that: nothing if the baseline is all cells.
- `nonzero`: the row's cells that express the gene.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.shader import load_shader

_WORDS = load_shader("markers/sums").constants
_FIELDS = {"rank_sum": "<i8", "total": "<f8", "ties": "(3,)<u4", "nonzero": "<u4"}

RECORD = np.dtype(
    {
        "names": list(_FIELDS),
        "formats": list(_FIELDS.values()),
        "offsets": [4 * _WORDS[name.upper()] for name in _FIELDS],
        "itemsize": 4 * _WORDS["RECORD"],
    }
)
Sums = NDArray[Any]


def tie_terms(sums: Sums) -> NDArray[np.float64]:
    """Return the `ties` field as floats."""
    words = sums["ties"]
    terms: NDArray[np.float64] = words[..., 0] + 2.0**32 * (words[..., 1] + 2.0**32 * words[..., 2])
    return terms


def add_tie_terms(
    terms: NDArray[np.float64], sums: Sums, most: float, out: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Add the `ties` field, which is at most `most`, to `terms`."""
    # Up to two million cells, the first two words hold it all and can be read as one.
    own = sums["ties"][..., :2].view("<i8")[..., 0] if most < 2.0**63 else tie_terms(sums)
    return np.add(terms, own, out=out)


def take_records(
    sums: Sums, places: NDArray[np.intp], memory: NDArray[np.float64] | None = None
) -> Sums:
    """Return the records at these places in the flattened `sums`, in `memory` if that is given."""
    # NumPy holds the GIL while it copies records, but not while it copies plain words.
    words = sums.reshape(-1, 1).view(np.int64)
    shape = (*places.shape, words.shape[1])
    out = np.ndarray(shape, np.int64, None if memory is None else memory.data)
    return words.take(places, axis=0, out=out, mode="clip").view(RECORD)[..., 0]
