"""A WebGL2 context as the engines see it: typed textures, and programs called by uniform name."""

import asyncio
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tilewave.core.errors import BackendError, DeviceLostError, GpuMemoryError, GpuValidationError
from tilewave.gpu.binding import Adapter
from tilewave.gpu.webgl2.program import Program
from tilewave.gpu.webgl2.texture import Rect, Texture

Uniform = Texture | int | float | Sequence[int] | NDArray[Any]

_SOFTWARE = re.compile("swiftshader|llvmpipe|softpipe|software|basic render", re.I)
# Browsers reuse their staging memory for writes this small, and map fresh memory for large ones.
_WRITE_BYTES = 2 << 20
_FAULTS = {
    "lost": (DeviceLostError, "The GPU was lost"),
    "memory": (GpuMemoryError, "The GPU is out of memory"),
    "invalid": (GpuValidationError, "The GPU refused a command"),
}


async def open_context() -> "GlContext":
    """Return a new context. Raises `BackendError` where there is no WebGL2."""
    if sys.platform != "emscripten":
        raise BackendError("it exists only in the page, which `tilewave serve` opens")
    else:
        from tilewave.host.page import import_module

        bridge = (await import_module("js/bridge/webgl2.js")).Bridge.new()
        if bridge.missing:
            raise BackendError(f"this browser has no {bridge.missing}")
        return GlContext(bridge)


class GlContext:
    """Queues work in order. Faults are raised by the next `finish` or `read`.

    `max_texture_size` is the longest side that a texture may have, and may be lowered.
    `on_compiling` is called before a program is compiled.
    """

    def __init__(self, bridge: Any) -> None:
        self._bridge = bridge
        self.adapter = Adapter(bridge.renderer, bool(_SOFTWARE.search(bridge.renderer)))
        self.max_texture_size: int = bridge.maxTextureSize
        self.bytes_in_use = 0
        self.peak_bytes = 0
        self.on_compiling: Callable[[], None] | None = None
        self._programs: dict[tuple[str, str], int] = {}

    @property
    def is_lost(self) -> bool:
        return bool(self._bridge.isLost())

    @contextmanager
    def arena(self) -> Iterator["GlArena"]:
        """Lend an allocator whose textures last until the block ends."""
        arena = GlArena(self)
        try:
            yield arena
        finally:
            for texture in list(arena.textures):
                arena.free(texture)

    def run(
        self,
        program: Program,
        targets: Texture | Sequence[Texture],
        viewport: Rect | None = None,
        /,
        **uniforms: Uniform,
    ) -> None:
        """Run a program for each texel of `viewport`, by default the whole of the targets.

        Targets are of one size, in the order of their `location`. Texels outside the viewport, or
        discarded, keep their values. Uniforms that the program does not use are ignored.
        """
        drawn = [targets] if isinstance(targets, Texture) else targets
        self._draw(program, drawn, viewport or drawn[0].whole, uniforms, None)

    def scatter(
        self, program: Program, target: Texture, points: range, /, **uniforms: Uniform
    ) -> None:
        """Run a program of `load_points` for each point. Texels that none reaches are kept."""
        uniforms |= {"first_point": points.start, "target_size": (target.width, target.height)}
        self._draw(program, [target], target.whole, uniforms, len(points))

    def write(self, texture: Texture, array: NDArray[Any], x: int = 0, y: int = 0) -> None:
        """Copy in a height x width (x channels) array, from column `x` and row `y` on."""
        if array.size:
            height, width = array.shape[:2]
            data = np.ascontiguousarray(array, texture.dtype)
            step = max(_WRITE_BYTES * height // data.nbytes, 1)
            for top in range(0, height, step):
                rows = data[top : top + step]
                self._bridge.write(
                    texture.handle, int(x), int(y) + top, width, len(rows), rows.reshape(-1)
                )

    async def read(self, texture: Texture) -> NDArray[Any]:
        """Return texels as height x width x channels, once all earlier work is done."""
        x, y, width, height = texture.whole
        await self.finish()
        # Only reads of four channels work everywhere.
        words = np.empty((height, width, 4), texture.dtype)
        _raise(self._bridge.read(texture.handle, x, y, width, height, words.reshape(-1)))
        return np.ascontiguousarray(words[..., : texture.channels])

    async def finish(self) -> None:
        """Wait for all queued work, without blocking the worker."""
        # Cancelling a wait must not cancel a future that the browser will still settle.
        _raise(await asyncio.shield(self._bridge.finish()))

    def close(self) -> None:
        self._bridge.close()

    def _draw(
        self,
        program: Program,
        targets: Sequence[Texture],
        viewport: Rect,
        uniforms: dict[str, Uniform],
        n_points: int | None,
    ) -> None:
        sources = program.code, program.vertex_code
        if sources not in self._programs:
            if self.on_compiling is not None:
                self.on_compiling()
            self._programs[sources] = self._bridge.compile(program.name, *sources)
        handles = [target.handle for target in targets]
        # One string crosses to JavaScript far faster than its parts would.
        draw = [self._programs[sources], handles, viewport, uniforms, n_points]
        self._bridge.draw(json.dumps(draw, default=_as_json))

    def _allocate(
        self,
        width: int,
        height: int,
        dtype: np.dtype[Any],
        channels: int,
        n_layers: int = 0,
    ) -> Texture:
        if max(width, height) > self.max_texture_size:
            raise GpuValidationError(
                f"A texture of {width:,} x {height:,} passes this GPU's limit of "
                f"{self.max_texture_size:,} a side. Choose another backend."
            )
        handle = self._bridge.allocate(width, height, dtype.name, channels, n_layers)
        texture = Texture(handle, width, height, dtype, channels, n_layers)
        self.bytes_in_use += texture.nbytes
        self.peak_bytes = max(self.peak_bytes, self.bytes_in_use)
        return texture


class GlArena:
    """Allocates textures that are freed together."""

    def __init__(self, context: GlContext) -> None:
        self._context = context
        self.textures: list[Texture] = []

    def zeros(
        self, width: int, height: int, dtype: DTypeLike = np.uint32, channels: int = 4
    ) -> Texture:
        size = max(int(width), 1), max(int(height), 1)
        self.textures.append(self._context._allocate(*size, np.dtype(dtype), channels))
        return self.textures[-1]

    def stack(self, width: int, height: int, n_layers: int) -> Texture:
        """Return layers of four uint32 channels, which programs read as a `usampler2DArray`."""
        dtype = np.dtype(np.uint32)
        self.textures.append(self._context._allocate(width, height, dtype, 4, n_layers=n_layers))
        return self.textures[-1]

    def free(self, texture: Texture) -> None:
        self.textures.remove(texture)
        self._context._bridge.free(texture.handle)
        self._context.bytes_in_use -= texture.nbytes

    def zeros_list(self, length: int, dtype: DTypeLike = np.uint32, channels: int = 4) -> Texture:
        """Return a near-square texture for a list, row after row (see shared/list.glsl)."""
        return self.zeros(*_list_size(length), dtype, channels)

    def additive_list(self, length: int) -> Texture:
        """Return a list of four bytes a texel, to which draws add, up to 255.

        Only programs can read it, as fractions of 255.
        """
        size = _list_size(length)
        self.textures.append(self._context._allocate(*size, np.dtype(np.uint8), 4))
        return self.textures[-1]

    def upload_list(self, items: NDArray[Any], dtype: DTypeLike | None = None) -> Texture:
        """Return such a texture of a length (x channels) array."""
        channels = items.shape[1] if items.ndim > 1 else 1
        texture = self.zeros_list(len(items), items.dtype if dtype is None else dtype, channels)
        self._fill(texture, items)
        return texture

    def upload_words(self, words: NDArray[np.uint32]) -> Texture:
        """Return a list of four words a texel, without copying the array to pad it."""
        texture = self.zeros_list(-(-len(words) // 4))
        full, rest = np.split(words, [len(words) // 4 * 4])
        self._fill(texture, full.reshape(-1, 4))
        if len(rest):
            y, x = divmod(len(full) // 4, texture.width)
            self._context.write(texture, np.resize(rest, (1, 1, 4)), x, y)
        return texture

    def _fill(self, texture: Texture, items: NDArray[Any]) -> None:
        n_rows = len(items) // texture.width
        full, rest = np.split(items, [n_rows * texture.width])
        self._context.write(texture, full.reshape(n_rows, texture.width, texture.channels))
        self._context.write(texture, rest[None], 0, n_rows)


def _list_size(length: int) -> tuple[int, int]:
    length = max(int(length), 1)
    width = isqrt(length - 1) + 1
    return width, -(-length // width)


def _as_json(value: Any) -> Any:
    return value.handle if isinstance(value, Texture) else value.tolist()


def _raise(fault: Any) -> None:
    if fault:
        exception, what = _FAULTS[fault.kind]
        raise exception(f"{what}: {fault.message}")
