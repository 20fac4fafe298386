"""What a score is worth where the letters are biased, and so match by chance more often.

Karlin-Altschul statistics rest on the lambda at which a chance pair of letters has a mean
exp(lambda * score) of 1. Biased letters raise that mean, and there are two ways to bring it back:

- Multiply each pair's score by the biased lambda over the standard one (Schäffer et al. 2001).
  This suits distant relatives, but leaves nothing where chance pairs score 0 or more on average.
- Subtract log(mean) / lambda from each pair's score. This holds for any bias.

Gap costs stay as they are, so gaps grow dearer beside pairs, and chance alignments do not run on
without end as they do under the raw scores. A path is worth its best stretch under either way.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.hits.path_columns import PathColumns
from tilewave.alignment.input.alphabets import LETTERED

# What BLAST's parameters assume: equal bases, and Robinson and Robinson's amino acids per 1,000.
_PER_THOUSAND = (
    "78.05 19.25 53.64 62.95 38.56 73.77 21.99 51.42 57.44 90.19 "
    "22.43 44.87 52.03 42.64 51.29 71.20 58.41 64.41 13.30 32.16"
)
_STANDARD = {
    "dna": dict.fromkeys("ACGT", 1.0),
    "protein": dict(zip("ACDEFGHIKLMNPQRSTVWY", map(float, _PER_THOUSAND.split()), strict=True)),
}
# Composition is counted around each hit, since a balanced genome has biased stretches too. Flanks
# would hide a short one, so a hit is also judged by its own letters alone. But a few letters often
# look biased by luck, so those must stray from the standard by this many standard deviations.
_FLANK, _DEVIATIONS = 100, 6
# Ordinary sequences stray this far from the standard lambda, and keep BLAST's values. The
# allowance is phased in from the first ratio to the second.
_ORDINARY, _BIASED = 0.95, 0.90
# Adjusted scores are whole numbers of such steps, so their sums are exact in any batch.
_STEPS_PER_POINT = 1024


class Composition:
    """Rescores paths under `costs`, whose table is for this alphabet."""

    def __init__(self, costs: Costs, alphabet: str) -> None:
        assert costs.table is not None
        self._table = costs.table
        standard = np.array(
            [_STANDARD[alphabet].get(x, 0) for x in " " + LETTERED[alphabet].letters]
        )
        self._is_counted = standard > 0
        table = costs.table[np.ix_(self._is_counted, self._is_counted)]
        self._scores = np.unique(table)
        self._pairs_scoring = (table == self._scores[:, None, None]).astype(float)
        self._shares = shares = standard[None, self._is_counted] / standard.sum()
        # No lambda exceeds this, as the best pair alone would then pass a mean of 1.
        limit = -np.log(shares.min() ** 2) / table.max()
        self._lambda = float(self._lambdas(self._pair_counts(shares, shares), limit)[0])

    def adjusted_scores(
        self, columns: PathColumns, points: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        """Return what each path's best stretch would score between unbiased sequences."""
        plain = _best_stretches(columns, points).astype(float)
        counts = [columns.letter_counts(len(self._is_counted), flank) for flank in (_FLANK, 0)]
        around, within = (np.array(each, float)[..., self._is_counted] for each in counts)
        scores = self._adjusted(columns, points, plain, around)
        if (is_unusual := self._is_unusual(within.mean(0))).any():
            by_own_letters = self._adjusted(columns, points, plain, within)
            scores = np.where(is_unusual, np.minimum(scores, by_own_letters), scores)
        return scores

    def _is_unusual(self, counts: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether each row of letter counts fails a G-test against the standard shares."""
        expected = counts.sum(1, keepdims=True) * self._shares
        g = 2 * (counts * np.log(np.maximum(counts, 1e-9) / np.maximum(expected, 1e-9))).sum(1)
        freedom = counts.shape[1] - 1
        is_unusual: NDArray[np.bool_] = g > freedom + _DEVIATIONS * (2 * freedom) ** 0.5
        return is_unusual

    def _adjusted(
        self,
        columns: PathColumns,
        points: NDArray[np.int32],
        plain: NDArray[np.float64],
        letters: NDArray[np.float64],
    ) -> NDArray[np.float64]:
        """Lower the `plain` scores where `letters` (sides x paths x codes) are biased."""
        biased, chances = self._biased(columns, *letters)
        if not len(biased):
            return plain
        ratios, shifts = np.ones(len(plain)), np.zeros(len(plain))
        ratios[biased] = self._lambdas(chances, self._lambda) / self._lambda
        shifts[biased] = np.log(self._means(chances, self._lambda)) / self._lambda
        scaled = points * np.repeat(ratios, columns.lengths)
        shifted = points - np.repeat(shifts, columns.lengths)
        best = np.zeros(len(plain))
        for pairs in (scaled, shifted):
            steps = np.rint(np.where(columns.is_paired, pairs, points) * _STEPS_PER_POINT)
            best = np.maximum(best, _best_stretches(columns, steps) / _STEPS_PER_POINT)
        weights = np.clip((_ORDINARY - ratios) / (_ORDINARY - _BIASED), 0, 1)
        adjusted: NDArray[np.float64] = plain - weights * np.maximum(plain - best, 0)
        return adjusted

    def _biased(
        self, columns: PathColumns, query: NDArray[np.float64], target: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Return the paths among biased letters, and how often those letters pair to each score."""
        is_counted, n_paths, n_scores = self._is_counted, len(columns.starts), len(self._scores)
        # The path's own pairs are no chance ones: they would make any short match look biased.
        is_own = is_counted[columns.query] & is_counted[columns.target]
        cells = np.repeat(np.arange(n_paths) * n_scores, columns.lengths)[is_own]
        cells += np.searchsorted(self._scores, self._table[columns.query, columns.target][is_own])
        own = np.bincount(cells, minlength=n_paths * n_scores).reshape(n_paths, n_scores)
        # Lambda is below the ordinary one where the mean at that one is above 1.
        excess = np.expm1(_ORDINARY * self._lambda * self._scores)
        pair_excess = np.tensordot(excess, self._pairs_scoring, 1)
        biased = np.flatnonzero(((query @ pair_excess) * target).sum(1) - own @ excess > 1e-6)
        counts = self._pair_counts(query[biased], target[biased]) - own[biased]
        return biased, counts / counts.sum(1, keepdims=True)

    def _pair_counts(self, query: NDArray[Any], target: NDArray[Any]) -> NDArray[np.float64]:
        return np.stack([((query @ pairs) * target).sum(1) for pairs in self._pairs_scoring], 1)

    def _means(self, chances: NDArray[np.float64], lambdas: Any) -> NDArray[np.float64]:
        means: NDArray[np.float64] = (chances * np.exp(np.outer(lambdas, self._scores))).sum(1)
        return means

    def _lambdas(self, chances: NDArray[np.float64], limit: float) -> NDArray[np.float64]:
        """Return each row's lambda, by bisection below `limit`, or 0 where it has none."""
        lambdas = np.zeros(len(chances))
        for step in limit / 2 ** np.arange(1, 15):
            lambdas += step * (self._means(chances, lambdas + step) < 1)
        return lambdas


def _best_stretches(columns: PathColumns, points: NDArray[Any]) -> NDArray[np.int64]:
    """Return the largest sum of consecutive columns in each path."""
    points = points.astype(np.int64)
    # A fall that no path can make up for keeps a stretch from reaching into the path before.
    falls = np.zeros_like(points)
    falls[columns.starts] = np.abs(points).sum()
    totals = np.cumsum(points - falls)
    gains = totals - np.minimum.accumulate(totals - points)
    best: NDArray[np.int64] = np.maximum(np.maximum.reduceat(gains, columns.starts), 0)
    return best
