"""Runs the marker kernels in submissions that stay short on any GPU: see `Pacer`."""

import weakref

from tilewave.gpu.device import Buffer, Device
from tilewave.gpu.shader import load_shader
from tilewave.runtime.pacing import Pacer

# Work is counted in the items that a kernel goes through. The slowest adapter of each kind does
# this many in a fraction of a second.
_LEAST_QUOTA, _LEAST_SOFTWARE_QUOTA = 1 << 25, 1 << 19
# A workgroup takes as long as this many items, however few it has.
_WORKGROUP_ITEMS = load_shader("markers/webgpu/layout").constants["THREADS"]
# What an item of these kernels counts as. The others take about as long as each other.
_WEIGHTS = {"merge_within": 4}

# Finding a fast GPU's pace takes several waits, so a device keeps it for its next run. That must be
# on as many cells, since the tiny dispatches of a small job make any GPU seem fast.
_pacers: weakref.WeakKeyDictionary[Device, tuple[int, Pacer]] = weakref.WeakKeyDictionary()


class Kernels:
    def __init__(self, device: Device, n_cells: int) -> None:
        if device not in _pacers or _pacers[device][0] != n_cells:
            least = _LEAST_SOFTWARE_QUOTA if device.adapter.is_software else _LEAST_QUOTA
            unheld = weakref.proxy(device)
            _pacers[device] = n_cells, Pacer(lambda: Device.keep_pace(unheld), least, lags=True)
        self._device, self._pacer = device, _pacers[device][1]

    async def run(
        self, file: str, step: str, n_workgroups: int, n_items: int, /, **arguments: Buffer | int
    ) -> None:
        """As `Device.run`, for a kernel in this file of shaders/markers/webgpu/."""
        shader, done = load_shader(f"markers/webgpu/{file}"), 0
        each = _WEIGHTS.get(step, 1) * max(n_items / max(n_workgroups, 1), _WORKGROUP_ITEMS)
        while done < n_workgroups:
            count = min(int(self._pacer.room // each) + 1, n_workgroups - done)
            self._device.run(shader, step, count, first_workgroup=done, **arguments)
            await self._pacer.spend(count * each)
            done += count
