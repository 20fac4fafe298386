"""Cuts work into batches that fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def split(items: range, bounds: Sequence[tuple[NDArray[Any], float]]) -> list[range]:
    """Cut `items` into the longest runs whose costs keep every bound, of at least one item each."""
    # A budget may be beyond 64 bits, and no run costs more than all the items.
    totals = [
        (np.concatenate([[0], np.cumsum(costs)]), min(limit, costs.sum().item()))
        for costs, limit in bounds
    ]
    runs, start = [], items.start
    while start < items.stop:
        ends = [int(sums.searchsorted(sums[start] + limit, "right")) - 1 for sums, limit in totals]
        stop = max(start + 1, min([items.stop, *ends]))
        runs.append(range(start, stop))
        start = stop
    return runs
