"""Lists of texels of four integers, laid into textures as lines.glsl reads them."""

from collections.abc import Sequence
from math import ceil, isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.webgl2.context import GlArena, GlContext
from tilewave.gpu.webgl2.program import Program
from tilewave.gpu.webgl2.texture import Rect, Texture

TEXEL_BYTES = 16
# No pass keeps more lists than this.
_MAX_LISTS = 24


class TextureLists:
    """Each list wastes the rest of its last line, so a small budget has short lines."""

    def __init__(self, context: GlContext, budget: int) -> None:
        self.context = context
        longest = min(max(isqrt(budget) // TEXEL_BYTES, 1), context.max_texture_size)
        self._bits = longest.bit_length() - 1
        self._width = 1 << self._bits
        self.max_list_bytes = self._width * context.max_texture_size * TEXEL_BYTES
        self.wasted_bytes = _MAX_LISTS * self._width * TEXEL_BYTES

    def zeros(self, arena: GlArena, n_texels: int) -> Texture:
        return arena.zeros(min(n_texels, self._width), ceil(n_texels / self._width), np.int32)

    def upload(self, arena: GlArena, array: NDArray[Any]) -> Texture:
        """Return a list of the array's bytes, which are whole words."""
        words = np.ascontiguousarray(array).reshape(-1).view(np.int32)
        texture = self.zeros(arena, ceil(words.nbytes / TEXEL_BYTES))
        texels = np.zeros((texture.height, texture.width, texture.channels), np.int32)
        texels.reshape(-1)[: len(words)] = words
        self.context.write(texture, texels)
        return texture

    async def read(self, lists: Sequence[Texture], n_texels: int) -> NDArray[np.int32]:
        """Return lists x texels x channels."""
        arrays = [(await self.context.read(each)).reshape(-1, each.channels) for each in lists]
        return np.stack([array[:n_texels] for array in arrays])

    def run(
        self, program: Program, targets: Sequence[Texture], start: int, stop: int, **uniforms: Any
    ) -> None:
        """Draw the lines that hold these texels. The program discards the others in them."""
        top, x = divmod(start, self._width)
        n_lines = ceil(stop / self._width) - top
        rect = Rect(x, top, stop - start, 1) if n_lines == 1 else Rect(0, top, self._width, n_lines)
        self.context.run(program, targets, rect, line_bits=self._bits, **uniforms)
