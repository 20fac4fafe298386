"""Chooses the pairs to align: the likeliest by the index, and all that then look similar."""

from collections.abc import AsyncIterator, Awaitable, Callable

import numpy as np
from numpy.typing import NDArray

from tilewave.similarity.measure.clusters import suggest_threshold
from tilewave.similarity.measure.corpus import Corpus
from tilewave.similarity.measure.figures import PairFigures
from tilewave.similarity.measure.index import estimate_shares

# The likeliest pairs are aligned until their tokens and the class's are this many, so that classes
# take about equally long. One that is larger aligns half as many tokens as it has.
_TOKENS_TO_HANDLE = 800_000
_PAIR_OVERHEAD = 100
# Pairs from all along the index's ranking, which show what its estimates are worth.
_SAMPLE = 64
# An estimate this near to the threshold is checked, if no more do than there are people.
_NEAR = 0.9


async def rows_to_align(
    corpus: Corpus, figures: PairFigures, takes_all: bool, pause: Callable[[], Awaitable[None]]
) -> AsyncIterator[NDArray[np.intp]]:
    """Yield rows, which are to be aligned before the next are asked for. The rest get estimates."""
    rows = figures.open_rows()
    pairs = figures.pairs[rows]
    costs = corpus.n_tokens[pairs].min(axis=1).astype(np.int64) + _PAIR_OVERHEAD
    n_tokens = int(corpus.n_tokens.sum())
    budget = max(_TOKENS_TO_HANDLE - n_tokens, n_tokens // 2)
    by_size = [await estimate_shares(corpus, pairs, n, pause) for n in corpus.method.index_ngrams]
    estimates = np.mean(by_size, axis=0)
    figures.note_vocabulary(rows, estimates)
    if takes_all or costs.sum() <= budget:
        yield rows
        return
    turns = np.full(len(rows), len(rows))
    for shares in (*by_size, estimates):
        figures.estimate(rows, shares)
        order = np.argsort(-figures.similarity(rows), kind="stable")
        # A copy buried in other code has a small share, but is still its source's best match.
        places = _places(corpus.ranks[pairs], figures.joint_shares(rows))
        turns = np.minimum(turns, np.minimum(order.argsort(), len(corpus.codes) // 2 * places))
    queue = turns.argsort(kind="stable")
    is_chosen = np.zeros(len(rows), bool)
    is_chosen[queue[costs[queue].cumsum() <= budget]] = True
    is_chosen[order[np.linspace(0, len(rows) - 1, _SAMPLE).astype(np.intp)]] = True
    yield rows[is_chosen]
    # An estimate becomes the share that has the same rank among those of the aligned pairs.
    scale = np.sort(estimates[is_chosen], None), np.sort(figures.shares(rows[is_chosen]), None)
    rows = rows[~is_chosen]
    figures.estimate(rows, np.interp(estimates[~is_chosen], *scale))
    has_tokens = (corpus.n_tokens[figures.pairs] > 0).all(axis=1)
    while True:
        is_chosen = np.zeros(len(rows), bool)
        for values in (figures.similarity(), figures.joint_shares()):
            threshold = suggest_threshold(values[has_tokens], figures.pairs[has_tokens])
            is_near = values[rows] >= _NEAR * threshold
            is_chosen |= (values[rows] >= threshold) | is_near & (
                is_near.sum() <= len(corpus.codes)
            )
        if not is_chosen.any():
            return
        yield rows[is_chosen]
        rows = rows[~is_chosen]


def _places(pairs: NDArray[np.int32], values: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return each pair's better place, from 0, among the pairs of either of its sides."""
    sides = pairs.reshape(-1)
    order = np.lexsort((-values.repeat(2), sides))
    places = np.empty(len(sides), np.intp)
    places[order] = np.arange(len(sides)) - sides[order].searchsorted(sides[order])
    return np.asarray(places.reshape(-1, 2).min(axis=1), np.intp)
