"""Estimates the shares of all pairs from an index of who holds each run of tokens."""

from collections.abc import Awaitable, Callable

import numpy as np
from numpy.typing import NDArray

from tilewave.similarity.measure.corpus import Corpus
from tilewave.similarity.measure.ngrams import hash_ngrams, is_whole, rarities

# A run is common if more than one in this many submissions hold it.
_COMMON = 16


async def estimate_shares(
    corpus: Corpus, pairs: NDArray[np.int32], size: int, pause: Callable[[], Awaitable[None]]
) -> NDArray[np.float64]:
    """Return for each side of each pair the share of its runs, by rarity, that the other holds."""
    n = len(corpus.codes)
    held = []
    for each in corpus.sequences:
        hashes = hash_ngrams(each.codes, size)
        hashes = np.sort(hashes[is_whole(each.codes, size) & each.is_own[: len(hashes)]])
        held.append(np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1])))
    hashes, sizes = np.concatenate(held), np.array(list(map(len, held)))
    _, runs, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    holders, weights = np.arange(n, dtype=np.int32).repeat(sizes), rarities(n)[counts]
    # The weights are whole numbers, so their sums are exact in any order.
    wholes = np.bincount(holders, weights[runs], n)
    # A common run has a row with its weight for each holder. A rare one has a list of them.
    is_common = counts * _COMMON > n
    table_rows, is_tabled = is_common.cumsum() - 1, is_common[runs]
    table = np.zeros((is_common.sum(), n), np.uint16)
    table[table_rows[runs[is_tabled]], holders[is_tabled]] = weights[runs[is_tabled]]
    counts[is_common | (counts == 1)] = 0
    is_listed = counts[runs] > 0
    lists, firsts = holders[is_listed][runs[is_listed].argsort()], counts.cumsum() - counts
    own_runs = np.split(runs, sizes.cumsum()[:-1])
    # The side with more pairs looks them all up at once, so a large archive adds little work.
    n_pairs = np.bincount(pairs.reshape(-1), minlength=n)[pairs]
    askers, others = np.where(n_pairs[:, :1] >= n_pairs[:, 1:], pairs, pairs[:, ::-1]).T
    order, shared = askers.argsort(), np.zeros(len(pairs))
    for rows in np.split(order, np.flatnonzero(np.diff(askers[order], prepend=-1)))[1:]:
        await pause()
        own = own_runs[askers[rows[0]]]
        sizes = counts[own]
        places = np.arange(sizes.sum()) + (firsts[own] - sizes.cumsum() + sizes).repeat(sizes)
        common = table[table_rows[own[is_common[own]]]].sum(axis=0, dtype=np.int32)
        sums = common + np.bincount(lists[places], weights[own].repeat(sizes), n)
        shared[rows] = sums[others[rows]]
    shares: NDArray[np.float64] = shared[:, None] / np.maximum(wholes[pairs], 1)
    return shares
