"""Finds a GPU through wgpu, and opens a device on it."""

import os
import re
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import wgpu
from wgpu.backends.wgpu_native import ffi
from wgpu.backends.wgpu_native.extras import set_instance_extras

from tilewave.core.errors import BackendError
from tilewave.gpu.binding import DEFAULT_LIMITS, RAISED_LIMITS, Adapter

# The C types that loading the driver uses, and those that opening a device and running a kernel do.
_INSTANCE_STRUCTS = "StringView InstanceExtras InstanceDescriptor ChainedStruct"
_LATER_STRUCTS = (
    "RequestAdapterOptions RequestAdapterCallbackInfo AdapterInfo NativeLimits Limits "
    "QueueDescriptor DeviceExtras DeviceLostCallbackInfo UncapturedErrorCallbackInfo "
    "DeviceDescriptor RequestDeviceCallbackInfo BufferDescriptor ShaderSourceWGSL "
    "ShaderModuleDescriptor ComputeState ComputePipelineDescriptor BindGroupEntry "
    "BindGroupDescriptor CommandEncoderDescriptor ComputePassDescriptor CommandBufferDescriptor "
    "QueueWorkDoneCallbackInfo BufferMapCallbackInfo"
)


def open_device(place: int) -> tuple[Any, Adapter]:
    """Return a device on the best kind of GPU. `place` counts through those, cyclically."""
    _start_wgpu()
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
        name = adapter.info["device"]
        if place and (index := place % len(peers := _peers_of(adapter))):
            adapter = peers[index]
            name = f"{adapter.info['device']} #{index + 1}"
        limits = {_wgpu_name(limit): value for limit, value in DEFAULT_LIMITS.items()}
        limits |= {limit: adapter.limits[limit] for limit in map(_wgpu_name, RAISED_LIMITS)}
        device = adapter.request_device_sync(required_limits=limits)
    except RuntimeError as error:
        raise BackendError("no Vulkan, Metal or Direct3D 12 driver offers WebGPU") from error
    return device, Adapter(name, is_software=adapter.info["adapter_type"] == "CPU")


def _peers_of(adapter: Any) -> list[Any]:
    """One GPU may be offered through two APIs, so the API counts as part of its kind."""
    return [
        each
        for each in wgpu.gpu.enumerate_adapters_sync()
        if all(each.info[key] == adapter.info[key] for key in ("adapter_type", "backend_type"))
    ]


@cache
def _start_wgpu() -> None:
    _quieten_mesa()
    # cffi takes 15 ms to parse each type at its first use. It can do that while the driver loads.
    _parse_types(_INSTANCE_STRUCTS)
    threading.Thread(target=_parse_types, args=[_LATER_STRUCTS]).start()
    # OpenGL drivers are untested, and slow to find. The program may have chosen already.
    with suppress(RuntimeError):
        set_instance_extras(backends=["Primary"])


def _parse_types(structs: str) -> None:
    for struct in structs.split():
        ffi.typeof(f"WGPU{struct} *")


def _quieten_mesa() -> None:
    """Turn off Mesa's layer that finds the display's GPU where it could only print an error."""
    needs_layer = {"XDG_RUNTIME_DIR", "DRI_PRIME", "MESA_VK_DEVICE_SELECT"} & os.environ.keys()
    if sys.platform == "linux" and not needs_layer:
        os.environ.setdefault("NODEVICE_SELECT", "1")


def _wgpu_name(limit: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", limit)
