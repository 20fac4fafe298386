"""WebGPU in a browser worker, through proxies of `navigator.gpu`."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import js
import numpy as np
from pyodide.ffi import JsException, to_js

from tilewave.core.errors import BackendError, DeviceLostError, GpuMemoryError, GpuValidationError
from tilewave.gpu import binding
from tilewave.gpu.binding import (
    Adapter,
    BufferRange,
    Bytes,
    Clear,
    Command,
    Copy,
    Dispatch,
    Fence,
    Filler,
    Handle,
    Usage,
)
from tilewave.host.page import import_module

_FAULTS = {
    "lost": (DeviceLostError, "The GPU was lost"),
    "out-of-memory": (GpuMemoryError, "The GPU is out of memory"),
    "validation": (GpuValidationError, "The GPU refused a command"),
    "internal": (GpuValidationError, "The GPU could not compile a kernel"),
}
# So much stays in the cache between being made and being sent.
_FILLED_BYTES = 1 << 20


def _object(**fields: Any) -> Any:
    return to_js(fields, dict_converter=js.Object.fromEntries, create_pyproxies=False)


def _fields(region: BufferRange) -> tuple[Handle, int, int]:
    return region.buffer, region.offset, region.size


async def open_binding() -> "BrowserBinding":
    gpu = getattr(js.navigator, "gpu", None)
    if not gpu:
        raise BackendError("this browser has no WebGPU")
    adapter = await gpu.requestAdapter(_object(powerPreference="high-performance"))
    if not adapter:
        raise BackendError("this browser offers no WebGPU adapter")
    limits = {name: getattr(adapter.limits, name) for name in binding.RAISED_LIMITS}
    features, f16_bytes = [], binding.F16_LIMIT_BYTES
    if (
        adapter.features.has(binding.F16)
        and getattr(adapter.limits, binding.F16_LIMIT) >= f16_bytes
    ):
        features, limits[binding.F16_LIMIT] = [binding.F16], f16_bytes
    needs = _object(requiredFeatures=features, requiredLimits=limits)
    try:
        device = await adapter.requestDevice(needs)
    except JsException as error:
        raise BackendError(f"this browser refused a WebGPU device ({error.message})") from error
    module = await import_module("js/bridge/webgpu.js")
    return BrowserBinding(adapter.info, device, module.Bridge.new(device))


class BrowserBinding:
    """Calls return at once, and their errors arrive at the next fence."""

    def __init__(self, info: Any, device: Any, bridge: Any) -> None:
        self._device, self._bridge = device, bridge
        name = info.description or f"{info.vendor} {info.architecture}".strip() or "WebGPU adapter"
        is_software = bool(getattr(info, "isFallbackAdapter", False))
        self.adapter = Adapter(name, is_software, bool(device.features.has(binding.F16)))
        self.max_buffer_bytes: int = min(
            device.limits.maxBufferSize, device.limits.maxStorageBufferBindingSize
        )

    @property
    def is_compiling(self) -> bool:
        return bool(self._bridge.isCompiling)

    def allocate(self, size: int, usage: Usage) -> Handle:
        return self._bridge.allocate(size, int(usage))

    def free(self, buffer: Handle) -> None:
        self._bridge.free(buffer)

    def write(self, buffer: Handle, offset: int, data: Bytes) -> None:
        self._bridge.write(buffer, offset, data)

    def fill(self, region: BufferRange, filler: Filler) -> None:
        piece = np.empty(min(region.size, _FILLED_BYTES), np.uint8)
        for at in range(0, region.size, _FILLED_BYTES):
            part = piece[: region.size - at]
            filler(part, at)
            self.write(region.buffer, region.offset + at, part)

    def compile(self, label: str, code: str, entry_point: str) -> Handle:
        return self._bridge.compile(label, code, entry_point)

    def bind(self, pipeline: Handle, regions: Mapping[int, BufferRange]) -> Handle:
        flat = (field for slot, region in regions.items() for field in (slot, *_fields(region)))
        return self._bridge.bind(pipeline, *flat)

    def submit(self, commands: Sequence[Command]) -> None:
        flat: list[object] = []
        for command in commands:
            match command:
                case Dispatch(pipeline, bind_group, n_workgroups):
                    flat += "dispatch", pipeline, bind_group, n_workgroups
                case Copy(source, target):
                    flat += "copy", *_fields(source), target.buffer, target.offset
                case Clear(region):
                    flat += "clear", *_fields(region)
        self._bridge.submit(to_js(flat, depth=1, create_pyproxies=False))

    def fence(self) -> Fence:
        outcome = self._bridge.fence()

        async def wait() -> None:
            # Cancelling a wait must not cancel futures that the browser will still settle.
            if fault := await asyncio.shield(outcome()):
                exception, what = _FAULTS[fault.kind]
                raise exception(f"{what}: {fault.message}")

        return wait

    def start_reading(self, buffer: Handle, target: Bytes, filled: Fence) -> Fence:
        async def arrive() -> None:
            mapped = self._bridge.mapForReading(buffer, len(target))
            await filled()
            if not await asyncio.shield(mapped):
                raise DeviceLostError("The GPU was lost while its results were being read.")
            js.Uint8Array.new(buffer.getMappedRange(0, len(target))).assign_to(target)
            buffer.unmap()

        return arrive

    def close(self) -> None:
        self._device.destroy()
