"""The figures of every pair, added up as its passages arrive.

A class has millions of passages, so only these few numbers a pair are kept. `CompareResult` aligns
a pair again when someone looks at it. A passage weighs only its tokens that are paired with equal
ones: it also spans those that differ, and they are the rare, heavy ones.
"""

from math import ceil
from statistics import median_high
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.passages import Passages
from tilewave.similarity.measure.corpus import Corpus
from tilewave.similarity.measure.ngrams import rarities

# A pair must share a part of a typical submission's weight for its share to count in full. The
# larger the class, the likelier it is that a small program is found in another by chance.
_CLASS_SIZES, _ENOUGH = (100, 200), (1 / 4, 1 / 2)
# Code is taken for a starter's if this part of the class holds it, and at least so many.
_NEARLY_ALL, _FEWEST_HOLDERS = 3 / 4, 4


class PairFigures:
    """`pairs` has two submissions a row, in the order of their content.

    A row `is_aligned` if its figures are exact, and otherwise has the index's estimates. Rows that
    hold the same two contents share their figures, and only one of them is ever worked on.
    """

    def __init__(self, corpus: Corpus, n_current: int) -> None:
        self._corpus = corpus
        # Each submission meets all before it, so a graph of finished pairs grows node by node.
        later, earlier = np.nonzero(np.tri(len(corpus.ranks), n_current, -1, bool))
        self.pairs = _in_content_order(corpus, np.stack([earlier, later], axis=1).astype(np.int32))
        self._wholes = corpus.whole_weights[self.pairs]
        self._matched = np.zeros_like(self._wholes)
        self._longest = np.zeros(len(self.pairs), np.int32)
        is_identical = corpus.ranks[earlier] == corpus.ranks[later]
        self._matched[is_identical] = self._wholes[is_identical]
        longest_pieces = np.array(
            [
                np.diff(corpus.own_before[offset + sequence.pieces()]).max(initial=0)
                for offset, sequence in zip(corpus.offsets, corpus.sequences, strict=False)
            ]
        )
        self._longest[is_identical] = longest_pieces[later[is_identical]]
        self._is_aligned = is_identical | (self._wholes == 0).any(axis=1)
        contents = corpus.ranks[self.pairs].astype(np.int64) @ [len(corpus.ranks), 1]
        _, self._distinct, kinds = np.unique(contents, return_index=True, return_inverse=True)
        self._twins = self._distinct[kinds]
        self._vocabulary = np.zeros(len(self.pairs))
        self._vocabulary[is_identical] = 1
        weights = corpus.whole_weights[np.unique(corpus.ranks, return_index=True)[1]]
        self._typical = np.median(weights[weights > 0]) if weights.any() else 0
        self._credits = _credits(corpus)

    @property
    def is_aligned(self) -> NDArray[np.bool_]:
        return np.asarray(self._is_aligned[self._twins], bool)

    @property
    def longest(self) -> NDArray[np.int32]:
        return self._longest[self._twins]

    def open_rows(self) -> NDArray[np.intp]:
        """Return the rows that are still to be aligned or estimated, in the order of content."""
        return np.extract(~self._is_aligned[self._distinct], self._distinct)

    def estimate(self, rows: NDArray[np.intp], shares: NDArray[np.float64]) -> None:
        self._matched[rows] = shares * self._wholes[rows]

    def note_vocabulary(self, rows: NDArray[np.intp], shares: NDArray[np.float64]) -> None:
        self._vocabulary[rows] = shares.max(axis=1)

    def add(self, rows: NDArray[np.intp], batch: range, passages: Passages) -> None:
        """Take the passages of a batch of these rows."""
        corpus, rows = self._corpus, rows[batch.start : batch.stop]
        self._is_aligned[rows], self._matched[rows] = True, 0
        bounds = passages["pair"].searchsorted(np.arange(batch.start, batch.stop + 1, dtype="i4"))
        counts = np.diff(bounds)
        rows = rows[counts > 0]
        firsts, counts = bounds[:-1][counts > 0], counts[counts > 0]
        self._matched[rows] = np.add.reduceat(passages["weight"], firsts, dtype=np.int32)
        sizes = passages["length"]
        if corpus.has_starter_lines:
            starts = corpus.offsets[self.pairs[rows]].repeat(counts, axis=0) + passages["start"]
            sizes = corpus.own_before[starts + sizes] - corpus.own_before[starts]
        self._longest[rows] = np.maximum.reduceat(np.minimum(*sizes.T), firsts)

    def shares(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        return _ratio(self._matched[self._twins[rows]], self._wholes[rows])

    def joint_shares(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        return _ratio(np.add(*self._matched[self._twins[rows]].T), np.add(*self._wholes[rows].T))

    def similarity(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        """The larger share, which padding does not lower. It shrinks where little is shared.

        Little is measured against a typical submission, or against all that the two hold.
        """
        shares, wholes = np.maximum(*self.shares(rows).T), np.minimum(*self._wholes[rows].T)
        if self._corpus.method.is_short:
            shares = (shares + self._vocabulary[self._twins[rows]]) / 2
        greatest = np.maximum(*self._corpus.greatest_weights[self.pairs[rows]].T)
        part = np.interp(len(self._corpus.ranks), _CLASS_SIZES, _ENOUGH)
        enough = part * np.minimum(greatest, self._typical)
        values: NDArray[np.float64] = shares * np.sqrt(_ratio(shares * wholes, enough).clip(max=1))
        values *= np.minimum(*self._credits[self.pairs[rows]].T)
        return values


def _credits(corpus: Corpus) -> NDArray[np.float64]:
    """Return what a match with each submission counts for: less than 1 if it adds little.

    One that is mostly what nearly everybody holds is found whole in others, without any copying.
    So it is weighed as if it had added half as much as a typical one, and that had not matched.
    One of which a quarter is its own counts in full.
    """
    n, wholes = len(corpus.ranks), corpus.whole_weights
    if n < _FEWEST_HOLDERS or not wholes.any():
        return np.ones(n)
    by_holders = rarities(n)
    heaviest = by_holders[max(ceil(_NEARLY_ALL * n), _FEWEST_HOLDERS)]
    added = [weights[weights > heaviest] for weights in corpus.weights]
    own = np.array([each.sum() for each in added], np.int64)
    # Short programs are weighed by single tokens, and most of those are common without a starter.
    if corpus.method.is_short:
        most = wholes - 2 * own
    else:
        n_added = np.array(list(map(len, added)))
        most = (corpus.n_tokens - n_added / (1 - _NEARLY_ALL)) * by_holders[0]
    missing = np.minimum(median_high(own[wholes > 0]) / 2 - own, most)
    return _ratio(wholes, wholes + missing.clip(0))


def _in_content_order(corpus: Corpus, pairs: NDArray[np.int32]) -> NDArray[np.int32]:
    """Which side is the query decides between equal alignments, so names must not choose it."""
    ranks = corpus.ranks[pairs]
    return np.where(ranks[:, :1] > ranks[:, 1:], pairs[:, ::-1], pairs)


def _ratio(parts: NDArray[Any], wholes: NDArray[Any]) -> NDArray[np.float64]:
    ratios: NDArray[np.float64] = parts / np.maximum(wholes, 1)
    return ratios
