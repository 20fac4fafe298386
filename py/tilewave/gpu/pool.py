"""Opens the GPU on this host, and keeps it with its compiled kernels between jobs."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TypeVar

from tilewave.core.errors import BackendError
from tilewave.gpu.device import Device
from tilewave.gpu.webgl2.context import GlContext, open_context

Gpu = TypeVar("Gpu", Device, GlContext)

# The backends that this host could have, fastest first.
GPU_BACKENDS = ("webgpu", "webgl2") if sys.platform == "emscripten" else ("webgpu",)

_idle: list[Device] = []
_idle_contexts: list[GlContext] = []
_place = 0


def take_place(place: int) -> None:
    """Use the GPU that falls to the process at this place among those that share a machine."""
    global _place
    if place != _place:
        _place = place
        while _idle:
            _idle.pop().close()


def wake_drivers() -> None:
    """Natively, begin to load the GPU's driver, which can go on while a job's files are read."""
    from tilewave.gpu import vulkan

    vulkan.start_loading_drivers()


def borrow_device() -> AbstractAsyncContextManager[Device]:
    """Lend a device that no other job is using. Raises `BackendError` where there is no WebGPU."""
    return _borrow(_idle, _open_device)


def borrow_context() -> AbstractAsyncContextManager[GlContext]:
    """Lend a context that no other job is using. Raises `BackendError` where there is no WebGL2."""
    # Browsers take contexts away from tabs in the background.
    _idle_contexts[:] = [context for context in _idle_contexts if not context.is_lost]
    return _borrow(_idle_contexts, open_context)


@asynccontextmanager
async def _borrow(idle: list[Gpu], open_gpu: Callable[[], Awaitable[Gpu]]) -> AsyncIterator[Gpu]:
    gpu = idle.pop() if idle else await open_gpu()
    gpu.peak_bytes = 0
    try:
        yield gpu
    except BackendError:
        # What failed may have left invalid buffers or pipelines behind.
        gpu.close()
        raise
    except BaseException:
        idle.append(gpu)
        raise
    idle.append(gpu)


async def _open_device() -> Device:
    if sys.platform == "emscripten":
        from tilewave.gpu import browser

        return Device(await browser.open_binding())
    wake_drivers()
    from tilewave.gpu import native

    return Device(await native.open_binding(_place))
