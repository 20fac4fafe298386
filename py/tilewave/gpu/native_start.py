"""Finds a GPU through wgpu, and opens a device on it."""

import re
import time
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Any

import wgpu
from wgpu.backends.wgpu_native import ffi
from wgpu.backends.wgpu_native.extras import set_instance_extras

from tilewave.core.errors import BackendError
from tilewave.gpu import vulkan
from tilewave.gpu.binding import (
    DEFAULT_LIMITS,
    F16,
    F16_LIMIT,
    F16_LIMIT_BYTES,
    RAISED_LIMITS,
    Adapter,
)

_POLL_SECONDS = 1e-4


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
        features = []
        if F16 in adapter.features and adapter.limits[_wgpu_name(F16_LIMIT)] >= F16_LIMIT_BYTES:
            features, limits[_wgpu_name(F16_LIMIT)] = [F16], F16_LIMIT_BYTES
        device = adapter.request_device_sync(required_features=features, required_limits=limits)
    except RuntimeError as error:
        raise BackendError("no Vulkan, Metal or Direct3D 12 driver offers WebGPU") from error
    _poll_briefly(device)
    return device, Adapter(name, adapter.info["adapter_type"] == "CPU", bool(features))


def _poll_briefly(device: Any) -> None:
    """Have wgpu's thread look for finished work at intervals, and not wait for all of it.

    While it waits nothing can be submitted, so the GPU runs dry whenever the host prepares more.
    The poller is private, so wgpu is pinned.
    """
    poll = device._poller._poll_func

    def poll_and_pause(is_waiting: bool) -> None:
        poll(False)
        if is_waiting:
            time.sleep(_POLL_SECONDS)

    device._poller._poll_func = poll_and_pause


def _peers_of(adapter: Any) -> list[Any]:
    """One GPU may be offered through two APIs, so the API counts as part of its kind."""
    return [
        each
        for each in wgpu.gpu.enumerate_adapters_sync()
        if all(each.info[key] == adapter.info[key] for key in ("adapter_type", "backend_type"))
    ]


@cache
def _start_wgpu() -> None:
    ffi._parser.parse_type = _parse_type
    vulkan.wait_for_drivers()
    # OpenGL drivers are untested, and slow to find. The program may have chosen already.
    with suppress(RuntimeError):
        set_instance_extras(backends=["Primary"])


def _parse_type(text: str) -> Any:
    """Parse a C type among only the declarations that it names. cffi goes through all of them.

    The parser is private, so cffi is pinned. On an H100 host, this takes a process's first job from
    1.3 s to 0.6 s.
    """
    parser, words = copy(ffi._parser), re.findall(r"\w+", text)
    parser._declarations = {
        name: declared
        for name, declared in parser._declarations.items()
        if name.split()[-1] in words
    }
    return type(parser).parse_type(parser, text)


def _wgpu_name(limit: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", limit)
