"""The shape of a batch's tiles.

A team of threads, called its lanes, takes a tile. Many short pairs get small teams, which waste
little on padding. One long pair gets large ones, which need fewer dispatches.
"""

from dataclasses import dataclass
from math import ceil

from tilewave.alignment.exact.traceback.checkpoints import MAX_TILE
from tilewave.alignment.exact.windows import CELL
from tilewave.gpu.shader import load_shader

THREADS = load_shader("alignment/exact/webgpu/tile").constants["THREADS"]
_ROWS, _COLUMNS = CELL["ROWS"], CELL["COLUMNS"]

# The threads that fill a large GPU. A smaller one loses little to tiles chosen for this many.
BUSY_THREADS = 1 << 16
# What a dispatch, and what a lane's share of the borders, cost in steps of a lone thread.
_DISPATCH_STEPS = 100
_BORDER_STEPS = 0.7


@dataclass(frozen=True)
class Tiling:
    """Tiles of `lanes` threads by `width` columns, over windows of at most this size."""

    n_rows: int
    n_columns: int
    lanes: int
    width: int

    @property
    def height(self) -> int:
        return self.lanes * _ROWS

    @property
    def shape(self) -> tuple[int, int]:
        return ceil(self.n_rows / self.height), ceil(self.n_columns / self.width)

    @property
    def n_diagonals(self) -> int:
        return sum(self.shape) - 1

    @property
    def n_slots(self) -> int:
        return min(self.shape)

    @property
    def steps(self) -> int:
        return ceil(min(self.width, self.n_columns) / _COLUMNS) + self.lanes - 1

    def slots_on(self, diagonal: int) -> int:
        return min(diagonal + 1, self.n_slots, self.n_diagonals - diagonal)

    def estimated_steps(self, n_windows: int) -> float:
        """Tall tiles idle while their lanes start; flat ones need more dispatches and borders."""
        n_tile_rows, n_tile_columns = self.shape
        # Of windows with various heights, each wastes half a tile on average.
        mean_tile_rows = n_tile_rows if n_windows == 1 else max(self.n_rows / self.height + 0.5, 1)
        threads = n_windows * mean_tile_rows * n_tile_columns * self.lanes / self.n_diagonals
        crowding = 1 + threads / BUSY_THREADS * (1 + _BORDER_STEPS / self.lanes)
        return self.n_diagonals * (self.steps * crowding + _DISPATCH_STEPS)


def choose_tiling(
    n_windows: int, n_rows: int, n_columns: int, tile: int | None, divides: tuple[int, int]
) -> Tiling:
    """Return the fastest tiling, or that of a named side. Its sides divide those of `divides`."""
    max_height, max_width = (min(side & -side, MAX_TILE) for side in divides)
    max_lanes = min(max_height // _ROWS, THREADS)
    if tile is not None:
        side = max(1 << (int(tile) - 1).bit_length(), _ROWS)
        return Tiling(n_rows, n_columns, min(side // _ROWS, max_lanes), min(side, max_width))
    tilings = [
        Tiling(n_rows, n_columns, 1 << lane_bits, max_width >> halvings)
        for lane_bits in range(max_lanes.bit_length())
        for halvings in range(4)
        if max_width >> halvings >= _ROWS
    ]
    return min(tilings, key=lambda tiling: tiling.estimated_steps(n_windows))
