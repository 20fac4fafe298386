"""The weight of the tokens that a path pairs with equal ones: the twin of weigh.wgsl."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Costs
from tilewave.alignment.exact.windows import Packed
from tilewave.gpu.shader import load_shader

_CONSTANTS = load_shader("alignment/exact/webgpu/weigh").constants
_DROP_MATCHES = _CONSTANTS["DROP_MATCHES"]
# The weights of a path that scores less than it should, because its window cut it short.
SHORT = _CONSTANTS["SHORT"]

# A row for each path: where its kept stretch starts on both sides, then its matched weights.
Weighings = NDArray[np.int32]


def weigh_paths(
    weighted: Packed, ends: NDArray[Any], paths: Sequence[NDArray[Any]], costs: Costs
) -> Weighings:
    """The second half of `weighted.tokens` holds the weights of the first.

    `ends` has a row for each path: the two places there where it stops, and the score that it
    should have, twice. A path has moves, the last first.
    """
    tokens, weights = weighted.tokens.reshape(2, -1)
    moves, counts = np.concatenate(paths), np.fromiter(map(len, paths), np.intp, len(paths))
    firsts = counts.cumsum() - counts
    places = []
    for side, standing in enumerate((DELETION, INSERTION)):
        consumed = (moves != standing).cumsum()
        before = consumed[firsts] - (moves[firsts] != standing)
        places.append((ends[:, side] + before).repeat(counts) - consumed)
    is_match = (moves == DIAGONAL) & (tokens[places[0]] == tokens[places[1]])
    paired = np.where(is_match, costs.match, costs.mismatch)
    scores = np.where(moves == DIAGONAL, paired, -costs.gap_open)
    lasts = _last_kept(scores, firsts, counts, _DROP_MATCHES * costs.match)
    is_match &= np.arange(len(moves)) <= lasts.repeat(counts)
    is_short = np.add.reduceat(scores, firsts) < ends[:, 2]
    sums = [
        np.where(is_short, SHORT, np.add.reduceat(weights[own] * is_match, firsts))
        for own in places
    ]
    return np.stack([*(own[lasts] for own in places), *sums], axis=1).astype(np.int32)


def _last_kept(scores: NDArray[Any], firsts: NDArray[Any], counts: NDArray[Any], drop: int) -> Any:
    """Return each path's move at which its running score peaks before it first drops too far."""
    steps = scores.astype(np.int64)
    # Each path starts above all before it, so one running maximum serves them all.
    steps[firsts] += 1 << 32
    levels = steps.cumsum()
    peaks = np.maximum.accumulate(levels)
    n_dropped = (levels < peaks - drop).cumsum()
    is_record = (np.diff(peaks, prepend=0) > 0) & (n_dropped == n_dropped[firsts].repeat(counts))
    return np.maximum.reduceat(np.arange(len(scores)) * is_record, firsts)
