"""What the passes ask of a backend: a batch of tiles, held in planes that kernels read and fill."""

from dataclasses import dataclass
from typing import Literal, Protocol

from tilewave.alignment.classic.records import Cells, ClassicSettings

Kernel = Literal["initializeSpace", "smithwaterman", "chain"]
# `fixed` is what every pass reads: the seeds, or the settled cells. The last two take turns.
Plane = Literal["borders", "fixed", "even", "odd"]
PLANES: tuple[Plane, ...] = ("borders", "fixed", "even", "odd")
CELL_BYTES = 16


@dataclass(frozen=True)
class TileBatchShape:
    """Tiles of one shape. A border holds a row, a column, a corner and the tile's origin."""

    n_tiles: int
    height: int
    width: int

    @property
    def n_cells(self) -> int:
        return self.n_tiles * self.height * self.width

    @property
    def n_passes(self) -> int:
        return self.height + self.width

    def shape(self, plane: Plane) -> tuple[int, ...]:
        if plane == "borders":
            return (self.n_tiles, self.width + self.height + 2, 4)
        return (self.n_tiles, self.height, self.width, 4)

    def kernel_params(self, settings: ClassicSettings) -> dict[str, int]:
        """Return the numbers that the shaders take, by name."""
        return {
            "n_cells": self.n_cells,
            "height": self.height,
            "width": self.width,
            "match_score": int(settings.match),
            "mismatch_score": int(settings.mismatch),
            "skip": int(settings.skip),
            "terminus": int(settings.terminus),
        }


class TileBatch(Protocol):
    def write(self, plane: Plane, cells: Cells) -> None: ...

    def run(self, kernel: Kernel, result: Plane, **sources: Plane) -> None:
        """Compute every cell of `result`. `sources` go to the kernel's inputs of those names."""

    async def read(self, plane: Plane) -> Cells: ...

    async def finish(self) -> None:
        """Wait for the kernels that were started."""
