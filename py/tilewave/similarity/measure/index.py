"""Estimates the shares of all pairs from an index of who holds each run of tokens."""

from collections.abc import Awaitable, Callable

import numpy as np
from numpy.typing import NDArray

from tilewave.similarity.measure.corpus import Corpus
from tilewave.similarity.measure.ngrams import hash_ngrams, is_whole, rarities


async def estimate_shares(
    corpus: Corpus, pairs: NDArray[np.int32], size: int, pause: Callable[[], Awaitable[None]]
) -> NDArray[np.float64]:
    """Return for each side of each pair the share of its runs, by rarity, that the other holds."""
    n = len(corpus.codes)
    held = []
    for each in corpus.sequences:
        hashes = hash_ngrams(each.codes, size)
        held.append(np.unique(hashes[is_whole(each.codes, size) & each.is_own[: len(hashes)]]))
    hashes = np.concatenate(held)
    holders = np.arange(n, dtype=np.int32).repeat(list(map(len, held)))[hashes.argsort()]
    known, counts = np.unique(hashes, return_counts=True)
    firsts, weights = counts.cumsum() - counts, rarities(n)[counts].astype(np.float64)
    wholes = np.array([weights[known.searchsorted(own)].sum() for own in held])
    # The side with more pairs looks them all up at once, so a large archive adds little work.
    n_pairs = np.bincount(pairs.reshape(-1), minlength=n)[pairs]
    askers, others = np.where(n_pairs[:, :1] >= n_pairs[:, 1:], pairs, pairs[:, ::-1]).T
    order, shared = askers.argsort(), np.zeros(len(pairs))
    for rows in np.split(order, np.flatnonzero(np.diff(askers[order], prepend=-1)))[1:]:
        await pause()
        own = known.searchsorted(held[askers[rows[0]]])
        sizes = counts[own]
        places = np.arange(sizes.sum()) + (firsts[own] - sizes.cumsum() + sizes).repeat(sizes)
        # The weights are whole numbers, so their sums are exact in any order.
        shared[rows] = np.bincount(holders[places], weights[own].repeat(sizes), n)[others[rows]]
    shares: NDArray[np.float64] = shared[:, None] / np.maximum(wholes[pairs], 1)
    return shares
