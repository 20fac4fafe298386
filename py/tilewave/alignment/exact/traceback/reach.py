"""How far back a local alignment can reach from its end, so that tracing fills in little."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.windows import ALIGN, Windows, areas, padded

# Between unrelated letters, a path loses its score within about this many gaps' worth of them.
_CORNER_GAPS = 8
# A corner may be in vain, so it is tried only if it is this much smaller than its window.
_LEAST_SAVING = 4
# Scores that enter a corner may double in it, and must still fit 32 bits.
_MAX_CEILING = 1 << 29


def keep_reachable(windows: Windows, scores: NDArray[Any], costs: Costs) -> None:
    """Cut off what a local alignment of that score cannot reach: it can afford only so much gap."""
    if costs.gap_extend:
        pairs = np.minimum(windows["n_rows"], windows["n_columns"]).astype(np.int64)
        _keep_last(windows, pairs + (pairs * costs.highest - scores) // costs.gap_extend)


def likely_corners(
    windows: Windows, scores: NDArray[Any], costs: Costs
) -> Iterator[tuple[NDArray[np.intp], Windows, int]]:
    """Yield groups of low-scoring windows, their last corners, and the highest of their scores.

    A matrix has no cell above its best score. So if a path stops inside its corner although that
    ceiling enters all along the cut, nothing outside could have beaten it or tied with it.
    """
    if not costs.gap_extend or scores.max() > _MAX_CEILING:
        return
    doublings = np.log2(scores / scores.min()).astype(np.int8)
    for doubling in np.unique(doublings):
        members = np.flatnonzero(doublings == doubling)
        ceiling, corners = int(scores[members].max()), windows.take(members)
        whole = areas(corners)
        _keep_last(corners, np.int64(padded(_CORNER_GAPS * ceiling // costs.gap_extend + 1)))
        if (is_worth := _LEAST_SAVING * areas(corners) <= whole).any():
            yield members[is_worth], corners[is_worth], ceiling


def _keep_last(windows: Windows, reach: Any) -> None:
    for start, size in (("top", "n_rows"), ("left", "n_columns")):
        cut = np.maximum(windows[size] - reach, 0) // ALIGN * ALIGN
        windows[start] += cut
        windows[size] -= cut
