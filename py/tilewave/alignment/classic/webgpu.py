"""The classic kernels on WebGPU, where a plane is a storage buffer."""

import numpy as np

from tilewave.alignment.classic.records import Cells, ClassicSettings
from tilewave.alignment.classic.tile_batch import PLANES, Kernel, Plane, TileBatchShape
from tilewave.gpu.device import Arena, Device
from tilewave.gpu.shader import load_shader


class WebGpuTileBatch:
    def __init__(
        self, layout: TileBatchShape, settings: ClassicSettings, device: Device, arena: Arena
    ) -> None:
        self._device, self._n_cells = device, layout.n_cells
        self._params = layout.kernel_params(settings)
        self._planes = {plane: arena.zeros(layout.shape(plane), np.int32) for plane in PLANES}

    def write(self, plane: Plane, cells: Cells) -> None:
        self._device.write(self._planes[plane], cells)

    def run(self, kernel: Kernel, result: Plane, **sources: Plane) -> None:
        shader = load_shader(f"alignment/classic/{kernel}")
        buffers = {name: self._planes[plane] for name, plane in sources.items()}
        n_workgroups = -(-self._n_cells // shader.constants["WORKGROUP_SIZE"])
        self._device.run(
            shader, "main", n_workgroups, result=self._planes[result], **buffers, **self._params
        )

    async def read(self, plane: Plane) -> Cells:
        return await self._device.read(self._planes[plane])

    async def finish(self) -> None:
        await self._device.finish()
