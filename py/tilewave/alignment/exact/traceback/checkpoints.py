"""Borders kept while a window is filled in, from which any block of it can be filled in again."""

from dataclasses import dataclass
from math import ceil
from typing import Any

from tilewave.alignment.exact.windows import ALIGN, Size, padded

# H, and E or F.
BYTES_PER_CELL = 8
# Spacings are multiples of a tile's side, and no tile is wider.
MAX_TILE = 2048


@dataclass(frozen=True)
class StoredBorder:
    """A border in a backend's storage, from cell `start` on."""

    storage: Any
    start: int


@dataclass(frozen=True)
class Borders:
    """What enters a window. Where none is stored, the matrix starts afresh."""

    north: StoredBorder | None = None
    west: StoredBorder | None = None


FRESH = Borders()


@dataclass(frozen=True)
class CheckpointGrid:
    """Lines every `spacing` cells inside a window, stored north ones first."""

    n_rows: int
    n_columns: int
    spacing: int

    @property
    def west_start(self) -> int:
        return (self.n_rows - 1) // self.spacing * padded(self.n_columns)

    @property
    def n_cells(self) -> int:
        return self.west_start + (self.n_columns - 1) // self.spacing * padded(self.n_rows)

    def north_line(self, row: Size) -> Size:
        start: Size = (row // self.spacing - 1) * padded(self.n_columns)
        return start

    def west_line(self, column: Size) -> Size:
        start: Size = self.west_start + (column // self.spacing - 1) * padded(self.n_rows)
        return start


@dataclass(frozen=True)
class Checkpoints:
    """With `for_best_path`, cells that no best path crosses may be kept lower than they are."""

    grid: CheckpointGrid
    storage: Any
    for_best_path: bool = False

    def borders_of(self, row: int, column: int, outer: Borders) -> Borders:
        """Return the borders of the block that starts here, in a window whose own are `outer`."""
        north = StoredBorder(self.storage, self.grid.north_line(row)) if row else outer.north
        west = StoredBorder(self.storage, self.grid.west_line(column)) if column else outer.west
        return Borders(
            north and StoredBorder(north.storage, north.start + column),
            west and StoredBorder(west.storage, west.start + row),
        )


def finest_grid(n_rows: int, n_columns: int, least_spacing: int, n_bytes: float) -> CheckpointGrid:
    """Return the finest grid that fits, or else the one that just halves the longer side."""
    longer = max(n_rows, n_columns)
    grid = CheckpointGrid(n_rows, n_columns, least_spacing)
    n_blocks = ceil(longer / least_spacing)
    while n_blocks > 2 and grid.n_cells * BYTES_PER_CELL > n_bytes:
        n_blocks = max(n_blocks * 9 // 10, 2)
        side = ceil(longer / n_blocks)
        unit = min(max(1 << side.bit_length() >> 3, ALIGN), MAX_TILE)
        grid = CheckpointGrid(n_rows, n_columns, ceil(side / unit) * unit)
    return grid
