"""The tiles of several pairs' grids, kept on the host between batches."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.classic.records import (
    MATCH,
    PEAK_COLUMN,
    PEAK_ROW,
    UNMATCHED,
    Cells,
    Tokens,
)

Indices = NDArray[np.int64]


class TiledGrids:
    """`cells` and `links` hold each tile, and last a null one for neighbours that do not exist.

    Tiles are numbered pair by pair and row by row. Those at a grid's far edges are padded.
    """

    def __init__(self, pairs: Sequence[tuple[Tokens, Tokens]], height: int, width: int) -> None:
        self.height, self.width = height, width
        self._sizes = np.array([(len(first), len(second)) for first, second in pairs], np.int64)
        self._n_rows, self._n_columns = (-(-self._sizes // (height, width))).T
        counts = self._n_rows * self._n_columns
        self._starts = np.cumsum(counts) - counts
        self._pair = np.repeat(np.arange(len(pairs)), counts)
        self.n_tiles = len(self._pair)
        self._row, self._column = np.divmod(
            np.arange(self.n_tiles) - self._starts[self._pair], self._n_columns[self._pair]
        )
        self._firsts, self._first_at = _in_strips([first for first, _ in pairs], height)
        self._seconds, self._second_at = _in_strips([second for _, second in pairs], width)
        self.cells = np.zeros((self.n_tiles + 1, height, width, 4), np.int32)
        self.links = np.zeros_like(self.cells)

    def waves(self) -> list[Indices]:
        """Return the tiles of each anti-diagonal. None of them depends on another of its wave."""
        diagonals = self._row + self._column
        order = np.argsort(diagonals, kind="stable")
        return np.split(order, np.cumsum(np.bincount(diagonals))[:-1])

    def rectangle(self, tile: int) -> tuple[range, range]:
        """Return the rows and columns of its pair's grid that a tile covers."""
        n_rows, n_columns = self._sizes[self._pair[tile]]
        top, left = self._row[tile] * self.height, self._column[tile] * self.width
        bottom, right = min(top + self.height, n_rows), min(left + self.width, n_columns)
        return range(top, bottom), range(left, right)

    def entry_borders(self, tiles: Indices) -> Cells:
        """Return the cells to the tiles' north and west, with the tokens in red."""
        borders, pair = self._borders(self.cells, tiles, -1), self._pair[tiles]
        borders[:, : self.width, MATCH] = self._seconds[self._second_at[pair] + self._column[tiles]]
        borders[:, self.width : -2, MATCH] = self._firsts[self._first_at[pair] + self._row[tiles]]
        return borders

    def exit_borders(self, tiles: Indices) -> Cells:
        """Return the links to the tiles' south and east."""
        return self._borders(self.links, tiles, 1)

    def keep_cells(self, tiles: Indices, cells: Cells) -> None:
        """Store settled tiles. Padding becomes null, so that no chain peaks there."""
        n_rows, n_columns = self._sizes[self._pair[tiles]].T
        in_rows = np.arange(self.height) < (n_rows - self._row[tiles] * self.height)[:, None]
        in_columns = np.arange(self.width) < (n_columns - self._column[tiles] * self.width)[:, None]
        self.cells[tiles] = cells * (in_rows[:, :, None] & in_columns[:, None])[..., None]

    def grid(self, tiled: Cells, pair: int) -> Cells:
        """Return one pair's share of `cells` or `links` as a (row, column, channel) array."""
        down, across, start = self._n_rows[pair], self._n_columns[pair], self._starts[pair]
        tiles = tiled[start : start + down * across].reshape(down, across, *tiled.shape[1:])
        whole = tiles.swapaxes(1, 2).reshape(down * self.height, across * self.width, 4)
        return whole[: self._sizes[pair, 0], : self._sizes[pair, 1]]

    def _borders(self, tiled: Cells, tiles: Indices, step: int) -> Cells:
        facing = -1 if step < 0 else 0
        borders = np.zeros((len(tiles), self.width + self.height + 2, 4), np.int32)
        borders[:, : self.width] = tiled[self._neighbours(tiles, step, 0), facing]
        borders[:, self.width : -2] = tiled[self._neighbours(tiles, 0, step), :, facing]
        borders[:, -2] = tiled[self._neighbours(tiles, step, step), facing, facing]
        borders[:, -1, PEAK_ROW] = self._row[tiles] * self.height
        borders[:, -1, PEAK_COLUMN] = self._column[tiles] * self.width
        return borders

    def _neighbours(self, tiles: Indices, down: int, right: int) -> Indices:
        pair = self._pair[tiles]
        row, column = self._row[tiles] + down, self._column[tiles] + right
        exists = (row >= 0) & (row < self._n_rows[pair])
        exists &= (column >= 0) & (column < self._n_columns[pair])
        return np.where(exists, tiles + down * self._n_columns[pair] + right, self.n_tiles)


def _in_strips(sequences: Sequence[Tokens], length: int) -> tuple[Tokens, Indices]:
    """Return the sequences cut into padded strips, and where each one's first strip is."""
    counts = np.array([-(-len(tokens) // length) for tokens in sequences], np.int64)
    starts = np.cumsum(counts) - counts
    strips = np.full(counts.sum() * length, UNMATCHED, np.int32)
    for tokens, start in zip(sequences, (starts * length).tolist(), strict=True):
        strips[start : start + len(tokens)] = tokens
    return strips.reshape(-1, length), starts
