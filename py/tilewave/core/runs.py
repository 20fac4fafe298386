"""Runs of neighbouring items in an array, each given by its start and its length.

`np.repeat` would do all this, but it keeps other threads waiting, and in the page it calls a
function for each item. A running sum does neither.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]

# Fewer items stay in the cache better, but then threads wait for Python's lock more often.
_ITEMS_PER_SCAN = 1 << 20


class Runs(NamedTuple):
    """Where each line's items for each part lie. Both tables are parts x lines."""

    starts: Integers
    lengths: Integers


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


def runs_by_high_bits(items: Integers, edges: Integers, bits: int, n_parts: int) -> Runs | None:
    """Lines lie between `edges`, and an item's part is what is left without its lowest `bits`.

    Return None if a line has several runs for one part, or an item is in no part.
    """
    starts_run = np.ones(len(items) + 1, bool)
    low_bits = min((1 << bits) - 1, np.iinfo(items.dtype).max)
    for at in range(1, len(items), _ITEMS_PER_SCAN):
        part = items[at - 1 : at + _ITEMS_PER_SCAN] | low_bits
        np.not_equal(part[1:], part[:-1], out=starts_run[at : at + len(part) - 1])
    starts_run[edges] = True
    bounds, n_lines = np.flatnonzero(starts_run), len(edges) - 1
    starts, n_slots = bounds[:-1], n_parts * n_lines
    if len(starts) > n_slots:
        return None
    part = items[starts] >> bits
    if part.min(initial=0) < 0 or part.max(initial=0) >= n_parts:
        return None
    slot = repeated(np.arange(n_lines), np.diff(bounds.searchsorted(edges)))
    slot += part.astype(np.intp) * n_lines
    # Summing into empty slots is several times as fast in the page as assigning to them.
    tables = (np.bincount(slot, each, n_slots) for each in (starts, np.diff(bounds)))
    runs = Runs(*(table.astype(np.uint32).reshape(n_parts, n_lines) for table in tables))
    return runs if np.count_nonzero(runs.lengths) == len(starts) else None
