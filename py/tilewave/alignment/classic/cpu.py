"""The NumPy twins of the three kernels. The shaders of the same names state the invariants.

Arrays here are (channel, row, column, tile), so that NumPy's inner loops run over whole rows.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.classic.records import (
    DIRECTION,
    MATCH,
    NORTH_WEST,
    NULL,
    PEAK_COLUMN,
    PEAK_ROW,
    SCORE,
    STEPS,
    TERMINUS,
    Cells,
    ClassicSettings,
)
from tilewave.alignment.classic.tile_batch import PLANES, Kernel, Plane, TileBatchShape

Channels = NDArray[np.int32]


class CpuTileBatch:
    def __init__(self, layout: TileBatchShape, settings: ClassicSettings) -> None:
        self._layout, self._settings = layout, settings
        self._planes: dict[Plane, Channels] = {}
        for plane in PLANES:
            self.write(plane, np.zeros(layout.shape(plane), np.int32))

    def write(self, plane: Plane, cells: Cells) -> None:
        self._planes[plane] = np.ascontiguousarray(cells.swapaxes(0, -1))

    def run(self, kernel: Kernel, result: Plane, **sources: Plane) -> None:
        twins: dict[Kernel, Callable[..., Channels]] = {
            "initializeSpace": self._initialize_space,
            "smithwaterman": self._smithwaterman,
            "chain": self._chain,
        }
        inputs = {name: self._planes[plane] for name, plane in sources.items()}
        self._planes[result] = twins[kernel](**inputs)

    async def read(self, plane: Plane) -> Cells:
        return self._planes[plane].swapaxes(0, -1)

    async def finish(self) -> None:
        """NumPy has finished when `run` returns."""

    def _initialize_space(self, borders: Channels) -> Channels:
        settings, framed = self._settings, self._framed(0, borders)
        first, second = framed[MATCH, 1:, :1], framed[MATCH, :1, 1:]
        here = np.zeros_like(framed[:, 1:, 1:])
        here[MATCH] = np.where((first == second) & (first >= 0), settings.match, settings.mismatch)
        for direction, (down, right) in STEPS.items():
            parent = self._window(framed, 1 - down, 1 - right)
            offer = candidate(parent, direction, here[MATCH], settings.skip)
            _replace(here, offer, _beats(offer, here) & (parent[DIRECTION] != NULL))
        return here

    def _smithwaterman(self, seeds: Channels, previous: Channels) -> Channels:
        best, framed = seeds.copy(), self._framed(0)
        framed[:, 1:, 1:] = previous
        for direction, (down, right) in STEPS.items():
            parent = self._window(framed, 1 - down, 1 - right)
            offer = candidate(parent, direction, best[MATCH], self._settings.skip)
            _replace(best, offer, _beats(offer, best))
        best[TERMINUS:] *= (best[SCORE] > 0) & (best[TERMINUS] < self._settings.terminus)
        return best

    def _chain(self, cells: Channels, borders: Channels, previous: Channels) -> Channels:
        best, framed = cells.copy(), self._framed(-1, borders)
        framed[:, :-1, :-1] = previous
        best[PEAK_ROW] = borders[PEAK_ROW, -1] + np.arange(self._layout.height)[:, None, None]
        best[PEAK_COLUMN] = borders[PEAK_COLUMN, -1] + np.arange(self._layout.width)[:, None]
        for direction, (down, right) in STEPS.items():
            child = self._window(framed, down, right)
            _replace(best, child, (child[DIRECTION] == direction) & _outranks(child, best))
        best[DIRECTION] = cells[DIRECTION]
        best *= cells[DIRECTION] != NULL
        return best

    def _framed(self, side: int, borders: Channels | None = None) -> Channels:
        """Return null tiles with one more row and column, at `side`, which hold the borders."""
        height, width = self._layout.height, self._layout.width
        framed = np.zeros((4, height + 1, width + 1, self._layout.n_tiles), np.int32)
        if borders is not None:
            along = slice(1, None) if side == 0 else slice(-1)
            framed[:, side, along] = borders[:, :width]
            framed[:, along, side] = borders[:, width:-2]
            framed[:, side, side] = borders[:, -2]
        return framed

    def _window(self, framed: Channels, top: int, left: int) -> Channels:
        return framed[:, top : top + self._layout.height, left : left + self._layout.width]


def candidate(parent: Channels, direction: int, match: Channels, skip: int) -> Channels:
    """Return the complete cells that following these parents would give."""
    gain = match if direction == NORTH_WEST else match - skip
    offer = np.empty(parent.shape, np.int32)
    offer[MATCH], offer[DIRECTION] = match, direction
    offer[TERMINUS] = np.maximum(parent[TERMINUS] - gain, 0)
    offer[SCORE] = parent[SCORE] + gain
    return offer


def _beats(one: Channels, other: Channels) -> NDArray[np.bool_]:
    wins_tie = (one[SCORE] == other[SCORE]) & (one[DIRECTION] > other[DIRECTION])
    return np.asarray((one[SCORE] > other[SCORE]) | wins_tie)


def _outranks(one: Channels, other: Channels) -> NDArray[np.bool_]:
    is_above = (one[PEAK_COLUMN] == other[PEAK_COLUMN]) & (one[PEAK_ROW] < other[PEAK_ROW])
    is_earlier = (one[PEAK_COLUMN] < other[PEAK_COLUMN]) | is_above
    return np.asarray((one[SCORE] > other[SCORE]) | ((one[SCORE] == other[SCORE]) & is_earlier))


def _replace(kept: Channels, offer: Channels, where: NDArray[np.bool_]) -> None:
    # Arithmetic is several times faster than a masked copy, whose branches cannot be predicted.
    kept += (offer - kept) * where
