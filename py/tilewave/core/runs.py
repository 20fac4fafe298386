"""Runs of neighbouring items in an array, each given by its start and its length.

`np.repeat` would do all this, but it keeps other threads waiting, and in the page it calls a
function for each item. A running sum does neither.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


def equal_runs(items: Integers) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each run of equal numbers starts, and its length."""
    is_edge = np.ones(len(items) + 1, bool)
    np.not_equal(items[1:], items[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    return edges[:-1], np.diff(edges)


def true_spans(is_inside: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the start and the stop of each run of true values, a run to a row."""
    return np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)


def is_in_order(items: Integers, edges: Integers, follows: np.ufunc = np.greater) -> bool:
    """Whether each item `follows` the one before it, within the runs that lie between `edges`."""
    is_right = np.ones(len(items) + 1, bool)
    follows(items[1:], items[:-1], out=is_right[1:-1])
    is_right[edges] = True
    return bool(np.count_nonzero(is_right) == len(is_right))


def repeated(firsts: Integers, lengths: Integers, step: int = 0) -> Integers:
    """Return runs of these lengths, end to end. Each counts on from its first number by `step`."""
    if not lengths.all():
        firsts, lengths = firsts[lengths > 0], lengths[lengths > 0]
    ends = lengths.cumsum(dtype=np.intp)
    steps = np.full(ends[-1] if len(ends) else 0, step, firsts.dtype)
    lasts = firsts[:-1] + (lengths[:-1] - 1) * step if step else firsts[:-1]
    steps[:1], steps[ends[:-1]] = firsts[:1], firsts[1:] - lasts
    # A running sum in place would keep other threads waiting too.
    return steps.cumsum(dtype=steps.dtype)


def places_in_runs(starts: Integers, lengths: Integers) -> Integers:
    """Return the place of each item of these runs."""
    return repeated(starts.astype(np.intp).ravel(), lengths.astype(np.intp).ravel(), 1)
