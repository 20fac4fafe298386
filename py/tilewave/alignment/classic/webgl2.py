"""The classic kernels on WebGL2, where a plane is an RGBA32I texture that holds a list of cells."""

from math import prod

import numpy as np

from tilewave.alignment.classic.records import Cells, ClassicSettings
from tilewave.alignment.classic.tile_batch import PLANES, Kernel, Plane, TileBatchShape
from tilewave.gpu.webgl2.context import GlArena, GlContext
from tilewave.gpu.webgl2.program import load_program


class WebGl2TileBatch:
    def __init__(
        self, layout: TileBatchShape, settings: ClassicSettings, context: GlContext, arena: GlArena
    ) -> None:
        self._context, self._layout = context, layout
        self._params = layout.kernel_params(settings)
        self._planes = {
            plane: arena.zeros_list(prod(layout.shape(plane)[:-1]), np.int32) for plane in PLANES
        }

    def write(self, plane: Plane, cells: Cells) -> None:
        texture = self._planes[plane]
        self._context.write(texture, np.resize(cells, (texture.height, texture.width, 4)))

    def run(self, kernel: Kernel, result: Plane, **sources: Plane) -> None:
        program, target = load_program(f"alignment/classic/{kernel}"), self._planes[result]
        textures = {name: self._planes[plane] for name, plane in sources.items()}
        self._context.run(program, target, result_width=target.width, **textures, **self._params)

    async def read(self, plane: Plane) -> Cells:
        shape = self._layout.shape(plane)
        texels = await self._context.read(self._planes[plane])
        return texels.reshape(-1)[: prod(shape)].reshape(shape)

    async def finish(self) -> None:
        await self._context.finish()
