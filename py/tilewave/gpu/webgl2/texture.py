"""Textures and the rectangles in them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np


class Rect(NamedTuple):
    """Texels from column `x` and row `y` on. Row 0 is an array's first row."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Texture:
    """A height x width x channels array in GPU memory.

    It has 1, 2 or 4 channels, of int32 or uint32, unless it is an `additive_list`. A stack has
    `n_layers` such arrays: programs read it whole, and draw into its `layers`.
    """

    handle: int
    width: int
    height: int
    dtype: np.dtype[Any]
    channels: int
    n_layers: int = 0

    @property
    def layers(self) -> list["Texture"]:
        handles = range(self.handle + 1, self.handle + 1 + self.n_layers)
        return [replace(self, handle=handle, n_layers=0) for handle in handles]

    @property
    def whole(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def nbytes(self) -> int:
        n_texels = self.width * self.height * max(self.n_layers, 1)
        return n_texels * self.channels * self.dtype.itemsize


@dataclass
class PingPong:
    """Two like textures, since a pass cannot read what it draws: read `front`, draw `back`."""

    front: Texture
    back: Texture

    def swap(self) -> None:
        self.front, self.back = self.back, self.front
