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
    Bytes,
    Clear,
    Command,
    Copy,
    Dispatch,
    Fence,
    Filler,
    Handle,
    Region,
    Usage,
)
from tilewave.host.page import import_module

# Out of memory comes first: a buffer that could not be made also invalidates what uses it.
_SCOPES = (
    ("out-of-memory", GpuMemoryError, "The GPU is out of memory"),
    ("validation", GpuValidationError, "The GPU refused a command"),
    ("internal", GpuValidationError, "The GPU could not compile a kernel"),
)
# So much stays in the cache between being made and being sent.
_FILLED_BYTES = 1 << 20


def _object(**fields: Any) -> Any:
    return to_js(fields, dict_converter=js.Object.fromEntries, create_pyproxies=False)


def _fields(region: Region) -> tuple[Handle, int, int]:
    return region.buffer, region.offset, region.size


async def open_binding() -> "BrowserBinding":
    gpu = getattr(js.navigator, "gpu", None)
    if not gpu:
        raise BackendError("this browser has no WebGPU")
    adapter = await gpu.requestAdapter(_object(powerPreference="high-performance"))
    if not adapter:
        raise BackendError("this browser offers no WebGPU adapter")
    limits = {name: getattr(adapter.limits, name) for name in binding.RAISED_LIMITS}
    try:
        device = await adapter.requestDevice(_object(requiredLimits=limits))
    except JsException as error:
        raise BackendError(f"this browser refused a WebGPU device ({error.message})") from error
    return BrowserBinding(adapter.info, device, await import_module("js/bridge/webgpu.js"))


class BrowserBinding:
    """Browsers report errors later, so error scopes stay open and are collected at every wait."""

    def __init__(self, info: Any, device: Any, bridge: Any) -> None:
        self._device, self._queue, self._bridge = device, device.queue, bridge
        self._state = bridge.watchLoss(device)
        name = info.description or f"{info.vendor} {info.architecture}".strip() or "WebGPU adapter"
        self.adapter = Adapter(name, is_software=bool(getattr(info, "isFallbackAdapter", False)))
        self.max_buffer_bytes: int = min(
            device.limits.maxBufferSize, device.limits.maxStorageBufferBindingSize
        )
        self._open_scopes()

    def allocate(self, size: int, usage: Usage) -> Handle:
        return self._bridge.allocate(self._device, size, int(usage))

    def free(self, buffer: Handle) -> None:
        buffer.destroy()

    def write(self, buffer: Handle, offset: int, data: Bytes) -> None:
        self._bridge.writeBuffer(self._queue, buffer, offset, data)

    def fill(self, region: Region, filler: Filler) -> None:
        piece = np.empty(min(region.size, _FILLED_BYTES), np.uint8)
        for at in range(0, region.size, _FILLED_BYTES):
            part = piece[: region.size - at]
            filler(part, at)
            self.write(region.buffer, region.offset + at, part)

    def compile(self, label: str, code: str, entry_point: str) -> Handle:
        module = self._device.createShaderModule(_object(label=label, code=code))
        stage = {"module": module, "entryPoint": entry_point}
        return self._device.createComputePipeline(
            _object(label=label, layout="auto", compute=stage)
        )

    def bind(self, pipeline: Handle, regions: Mapping[int, Region]) -> Handle:
        flat = (field for slot, region in regions.items() for field in (slot, *_fields(region)))
        return self._bridge.bind(self._device, pipeline, *flat)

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
        self._bridge.submit(self._device, to_js(flat, depth=1, create_pyproxies=False))

    def fence(self) -> Fence:
        done = self._queue.onSubmittedWorkDone()
        caught = [self._device.popErrorScope() for _ in _SCOPES]
        self._open_scopes()

        async def wait() -> None:
            try:
                # Cancelling a wait must not cancel futures that the browser will still settle.
                *errors, _ = await asyncio.shield(asyncio.gather(*caught, done))
            except JsException as rejection:
                raise DeviceLostError(f"The GPU was lost: {rejection.message}") from rejection
            if self._state.lost:
                raise DeviceLostError(f"The GPU was lost: {self._state.message}")
            for error, (_, exception, what) in zip(errors, _SCOPES, strict=True):
                if error:
                    raise exception(f"{what}: {error.message}")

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

    def _open_scopes(self) -> None:
        for scope, _, _ in reversed(_SCOPES):
            self._device.pushErrorScope(scope)
