"""Runs of a fixed number of tokens, and the weight that their rarity gives a token."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import WALL

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Weights are whole numbers of this fraction, so their sums are exact in any order. The heaviest
# submission within the limits still fits in 31 bits.
_WEIGHT_STEPS = 1 << 10


def hash_ngrams(codes: NDArray[Any], size: int) -> NDArray[np.uint64]:
    """Return a hash of the run that starts at each token where a whole run fits."""
    if size == 1:
        return codes.astype(np.uint64) * _MIXER
    # A run is its two halves, which overlap by a token if its size is odd.
    halves, shift = hash_ngrams(codes, (size + 1) // 2), size // 2
    hashes: NDArray[np.uint64] = (halves ^ halves >> 29)[:-shift] * _MIXER + halves[shift:]
    return hashes


def is_whole(codes: NDArray[Any], size: int) -> NDArray[np.bool_]:
    """Mark the runs of `hash_ngrams` that hold no wall."""
    walls = np.concatenate([[0], (codes == WALL).cumsum()])
    marks: NDArray[np.bool_] = walls[size:] == walls[:-size]
    return marks


def rarities(n_submissions: int) -> NDArray[np.int64]:
    """Return a run's weight for each number of submissions that may hold it."""
    by_holders = np.log((n_submissions + 1) / np.maximum(np.arange(n_submissions + 1), 2))
    weights: NDArray[np.int64] = np.maximum(np.rint(by_holders * _WEIGHT_STEPS), 1).astype(np.int64)
    return weights


def sum_per_token(per_ngram: NDArray[Any], size: int, n_tokens: int) -> NDArray[np.int64]:
    """Return for each token the sum over the runs that cover it."""
    sums = np.zeros(n_tokens, np.int64)
    for place in range(size):
        sums[place : place + len(per_ngram)] += per_ngram
    return sums


def rarity_weights(sequences: Sequence[NDArray[np.int32]], size: int) -> list[NDArray[np.int64]]:
    """Weigh each token by the mean of ln((N + 1) / max(2, holders)) over the runs that cover it.

    A token in a file too short for a run weighs as much as the rarest.
    """
    ngrams = [np.unique(hash_ngrams(codes, size), return_inverse=True) for codes in sequences]
    known, holders = np.unique(np.concatenate([own for own, _ in ngrams]), return_counts=True)
    by_holders, weights = rarities(len(sequences)), []
    for codes, (own, places) in zip(sequences, ngrams, strict=True):
        whole = is_whole(codes, size)
        rarity = by_holders[holders[known.searchsorted(own)]][places] * whole
        sums, counts = (sum_per_token(each, size, len(codes)) for each in (rarity, whole))
        weights.append(np.where(counts, sums // np.maximum(counts, 1), by_holders[0]))
    return weights
