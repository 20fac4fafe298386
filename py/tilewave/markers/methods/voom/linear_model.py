"""The model `~ pair + side`, fitted to each gene by weighted least squares.

Taking each pair's weighted mean out of both y and the side leaves a line through the origin, with
the slope and the residuals of the whole model (the Frisch-Waugh-Lovell theorem). So no matrix is
inverted, and a hundred donors cost no more than their samples.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats


@dataclass(frozen=True)
class Design:
    """Each sample's side, and its pair, numbered from 0. Unpaired samples are all of pair 0."""

    is_in_group: NDArray[np.bool_]
    pairs: NDArray[np.intp]

    @property
    def n_pairs(self) -> int:
        return int(self.pairs.max()) + 1

    @property
    def residual_df(self) -> int:
        return len(self.pairs) - self.n_pairs - 1

    def centred(self, values: Floats, weights: Floats) -> Floats:
        """Return each value less the weighted mean of its gene in its pair."""
        values = np.broadcast_to(values, weights.shape).copy()
        for pair in range(self.n_pairs):
            own = self.pairs == pair
            values[:, own] -= np.average(values[:, own], 1, weights[:, own])[:, None]
        return values

    def leverages(self) -> Floats:
        """Return the diagonal of the unweighted model's hat matrix."""
        (x,) = self.centred(self.is_in_group.astype(float), np.ones((1, len(self.pairs))))
        leverages: Floats = 1 / np.bincount(self.pairs)[self.pairs] + x**2 / (x**2).sum()
        return leverages


@dataclass(frozen=True)
class LinearFit:
    """`effect` is group less reference. Its variance is `unscaled_variance` times `variance`."""

    effect: Floats
    unscaled_variance: Floats
    variance: Floats
    fitted: Floats


def least_squares(y: Floats, weights: Floats, design: Design) -> LinearFit:
    x = design.centred(design.is_in_group.astype(float), weights)
    residuals = design.centred(y, weights)
    information = (weights * x * x).sum(axis=1)
    effect = (weights * x * residuals).sum(axis=1) / information
    residuals -= effect[:, None] * x
    variance = (weights * residuals**2).sum(axis=1) / design.residual_df
    return LinearFit(effect, 1 / information, variance, y - residuals)
