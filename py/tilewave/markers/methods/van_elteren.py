"""The rank-sum test stratified by batch: van Elteren (1960), Bull. Int. Stat. Inst. 37:351.

Cells are ranked within their batch, and the symbols of rank_sum.py are then a batch's own. Its rank
sum counts 1 / (N + 1), which gives it the weight n m / (N + 1) in the AUC. Means and shares get the
same weights, so that a group's uneven spread over the batches shows in no column.
"""

import numpy as np

from tilewave.core.matrix import Floats
from tilewave.markers.methods.normal_tail import two_sided_tail
from tilewave.markers.methods.rank_sum import tie_factor
from tilewave.markers.sums.group_sums import Comparison, SideSums


class BatchTotals:
    """Adds up batches one at a time, as tested groups x genes."""

    def __init__(self, n_groups: int, n_genes: int, tie_correct: bool) -> None:
        self._tie_correct = tie_correct
        self._weight = np.zeros((n_groups, 1))
        self._excess, self._variance = np.zeros((2, n_groups, n_genes))
        # Of the group, and then of the others.
        self._n_cells = np.zeros((2, n_groups, 1))
        self._means, self._shares = np.zeros((2, 2, n_groups, n_genes))

    def add(self, batch: Comparison) -> None:
        """Take all groups' sums in a batch. One that lacks a side there gains nothing."""
        n, m = batch.n.astype(float), batch.m.astype(float)
        N = n + m
        weight = n * m / (N + 1)
        self._weight += weight
        self._excess += (batch.rank_sums() - n * (N + 1) / 2) / (N + 1)
        self._variance += weight / 12 * (tie_factor(batch) if self._tie_correct else 1)
        for side, sums in enumerate(batch.sides()):
            per_cell = weight / np.maximum(sums.n_cells, 1)
            self._n_cells[side] += sums.n_cells * (weight > 0)
            with np.errstate(invalid="ignore"):
                self._means[side] += np.where(weight > 0, per_cell * sums.total, 0)
            self._shares[side] += per_cell * sums.nonzero

    def test(self, groups: slice) -> dict[str, Floats]:
        """Return Z, p and the AUC."""
        excess = self._excess[groups]
        Z = excess / np.sqrt(self._variance[groups])
        p, neg_log10_p = two_sided_tail(Z)
        auc = 0.5 + excess / self._weight[groups]
        return {"scores": Z, "pvals": p, "neg_log10_pval": neg_log10_p, "auc": auc}

    def sides(self, groups: slice) -> tuple[SideSums, SideSums]:
        """Return the sums that the two sides would have, were both spread as the weights are."""

        def side(index: int) -> SideSums:
            n, weight = self._n_cells[index, groups], self._weight[groups]
            means, shares = (each[index, groups] / weight for each in (self._means, self._shares))
            return SideSums(means * n, np.minimum(shares, 1) * n, n)

        return side(0), side(1)
