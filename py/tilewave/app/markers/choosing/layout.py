"""Where an embedding puts the cells, which of them a lasso holds, and where each group lies."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import UNLABELLED, Labels

# Groups are judged on a grid of this many squares a side, or fewer for few cells.
_MOST_SQUARES = 48
# How far a group must be from mixed with the others (0) towards alone (1), to have a place.
_LEAST_SEPARATION = 0.25


def embedding_label(name: str) -> str:
    """Write the method in capitals, but not a modality before it or a sample after it."""
    method, *sample = re.split(r"( of | \()", name, maxsplit=1)
    modality, colon, method = method.rpartition(":")
    method = method.removeprefix("X_").upper().replace("TSNE", "t-SNE")
    return "".join([modality, colon, method, *sample])


class Layout:
    """`places` is cells x 2, centred and scaled to reach 1 on the longer axis.

    `cells` are those that have a place, and `reach` is how far the places go along each axis.
    """

    def __init__(self, stored: NDArray[np.float32]) -> None:
        self.stored = stored[:, :2]
        is_placed = np.isfinite(self.stored).all(axis=1)
        self.cells = np.flatnonzero(is_placed)
        axes = self.stored[is_placed].T.astype(float) if is_placed.any() else np.zeros((2, 1))
        low, high = axes.min(axis=1), axes.max(axis=1)
        half = float((high - low).max()) / 2 or 1
        self.reach: list[float] = np.maximum((high - low) / 2 / half, 0.01).tolist()
        self.places = ((self.stored - (low + high) / 2) / half).astype(np.float32)
        self.places[~is_placed] = np.nan

    def inside(self, outline: Sequence[Sequence[float]]) -> NDArray[np.bool_]:
        """Mark the cells that the outline winds around, so a loop too many makes no hole."""
        cells, x, y = self._upwards
        windings = np.zeros(len(cells), np.int32)
        for (x0, y0), (x1, y1) in zip(outline, [*outline[1:], *outline[:1]], strict=True):
            # Only the cells level with an edge can have it to their right.
            level = slice(*y.searchsorted(sorted((y0, y1))))
            if y0 != y1:
                is_left = x[level] < x0 + (y[level] - y0) * ((x1 - x0) / (y1 - y0))
                windings[level] += is_left * np.int32(1 if y1 > y0 else -1)
        found = np.zeros(len(self.places), bool)
        found[cells[windings != 0]] = True
        return found

    @cached_property
    def _upwards(self) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
        cells = self.cells[np.argsort(self.places[self.cells, 1])]
        return cells, self.places[cells, 0].astype(float), self.places[cells, 1].astype(float)

    def anchors(self, labels: Labels) -> list[list[float] | None]:
        """Return a point amid each group, or None for one that is mixed with the others."""
        cells = self.cells[labels.codes[self.cells] != UNLABELLED]
        side = int(np.clip(np.sqrt(len(cells)) / 2, 2, _MOST_SQUARES))
        column, row = ((self.places[cells].T + 1) / 2 * side).astype(np.intp).clip(0, side - 1)
        squares, shape = row * side + column, (len(labels.names), side * side)
        counts = np.bincount(
            labels.codes[cells] * shape[1] + squares, minlength=shape[0] * shape[1]
        ).reshape(shape)
        in_all = counts.sum(axis=0)
        # For each cell, the share of the others in its square that are of its group.
        alike = counts * np.where(in_all > 1, (counts - 1) / np.maximum(in_all - 1, 1), 1)
        sizes = counts.sum(axis=1)
        by_chance = sizes / max(len(cells), 1)
        excess = alike.sum(axis=1) / np.maximum(sizes, 1) - by_chance
        fullest = np.column_stack(np.divmod(alike.argmax(axis=1), side))[:, ::-1]
        centres: list[list[float]] = ((fullest + 0.5) / side * 2 - 1).tolist()
        is_apart = excess > _LEAST_SEPARATION * (1 - by_chance)
        return [centre if own else None for centre, own in zip(centres, is_apart, strict=True)]
