"""The record of sums that every backend returns for each row and gene.

Row 0 is the baseline (all cells, or the named reference) and row g is tested group g.

- `rank_sum`: twice the group's rank sum, so that averaged ranks stay whole.
- `total`: the sum of the row's values.
- `ties`: the sum of t^3 - t in three words. Row 0 holds the baseline's own, and another row what
  its group adds to that: nothing if the baseline is all cells.
- `nonzero`: the row's cells that express the gene.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.shader import load_shader

_WORDS = load_shader("markers/webgpu/sums").constants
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


def tie_terms(sums: Sums, most: float = math.inf) -> NDArray[Any]:
    """Return the `ties` field, which is at most `most`, as numbers."""
    words: NDArray[Any] = sums["ties"]
    # Up to two million cells, the first two words hold it all and can be read as one.
    if most < 2**63:
        return words[..., :2].view("<i8")[..., 0]
    terms: NDArray[Any] = words[..., 0] + 2.0**32 * (words[..., 1] + 2.0**32 * words[..., 2])
    return terms
