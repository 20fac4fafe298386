"""The figures of every pair, added up as its passages arrive.

A class has millions of passages, so only these few numbers a pair are kept. `CompareResult` aligns
a pair again when someone looks at it. A passage weighs only its tokens that are paired with equal
ones: it also spans those that differ, and they are the rare, heavy ones.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.passages.job import Passages
from tilewave.similarity.measure.corpus import Corpus
from tilewave.similarity.options import ComparePreset


class PairFigures:
    """`pairs` has two submissions a row, in the order of their content.

    Only the rows `to_align` need the engine: the rest are identical, or have an empty side.
    """

    def __init__(self, corpus: Corpus, n_current: int, preset: ComparePreset) -> None:
        self._corpus, self._preset = corpus, preset
        # Each submission meets all before it, so a graph of finished pairs grows node by node.
        later, earlier = np.nonzero(np.tri(len(corpus.ranks), n_current, -1, bool))
        self.pairs = _in_content_order(corpus, np.stack([earlier, later], axis=1).astype(np.int32))
        self._wholes = corpus.whole_weights[self.pairs]
        self._matched = np.zeros_like(self._wholes)
        self.longest = np.zeros(len(self.pairs), np.int32)
        is_identical = corpus.ranks[earlier] == corpus.ranks[later]
        self._matched[is_identical] = self._wholes[is_identical]
        longest_pieces = np.array(
            [
                np.diff(corpus.own_before[offset + sequence.pieces()]).max(initial=0)
                for offset, sequence in zip(corpus.offsets, corpus.sequences, strict=False)
            ]
        )
        self.longest[is_identical] = longest_pieces[later[is_identical]]
        is_settled = is_identical | (self._wholes == 0).any(axis=1)
        self.settled, self.to_align = np.flatnonzero(is_settled), np.flatnonzero(~is_settled)

    def add(self, batch: range, passages: Passages) -> None:
        """Take the passages of a run of `to_align`."""
        corpus = self._corpus
        bounds = passages["pair"].searchsorted(np.arange(batch.start, batch.stop + 1, dtype="i4"))
        counts = np.diff(bounds)
        rows = self.to_align[batch.start : batch.stop][counts > 0]
        firsts, counts = bounds[:-1][counts > 0], counts[counts > 0]
        self._matched[rows] = np.add.reduceat(passages["weight"], firsts, dtype=np.int32)
        sizes = passages["length"]
        if corpus.has_starter_lines:
            starts = corpus.offsets[self.pairs[rows]].repeat(counts, axis=0) + passages["start"]
            sizes = corpus.own_before[starts + sizes] - corpus.own_before[starts]
        self.longest[rows] = np.maximum.reduceat(np.minimum(*sizes.T), firsts)

    def shares(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        return _ratio(self._matched[rows], self._wholes[rows])

    def joint_shares(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        return _ratio(np.add(*self._matched[rows].T), np.add(*self._wholes[rows].T))

    def similarity(self, rows: Any = slice(None)) -> NDArray[np.float64]:
        if self._preset.ranks_by_joint_share:
            return self.joint_shares(rows)
        larger: NDArray[np.float64] = np.maximum(*self.shares(rows).T)
        return larger


def _in_content_order(corpus: Corpus, pairs: NDArray[np.int32]) -> NDArray[np.int32]:
    """Which side is the query decides between equal alignments, so names must not choose it."""
    ranks = corpus.ranks[pairs]
    return np.where(ranks[:, :1] > ranks[:, 1:], pairs[:, ::-1], pairs)


def _ratio(parts: NDArray[np.int64], wholes: NDArray[np.int64]) -> NDArray[np.float64]:
    ratios: NDArray[np.float64] = parts / np.maximum(wholes, 1)
    return ratios
