"""Chooses a backend and its default memory budget."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from tilewave.core.errors import BackendError
from tilewave.core.run import MEBIBYTE
from tilewave.gpu.device import Device
from tilewave.gpu.pool import GPU_BACKENDS, borrow_context, borrow_device
from tilewave.gpu.webgl2.context import GlContext
from tilewave.host.machine import installed_memory_bytes

TITLES = {"webgpu": "WebGPU", "webgl2": "WebGL2", "cpu": "CPU"}
_CPU_BUDGET = 1024 * MEBIBYTE
# WebGL2 says nothing of memory, and part of its work is held in the page's own 4 GB.
_WEBGL2_BUDGET = 1024 * MEBIBYTE
_MAX_GPU_BUDGET = 2048 * MEBIBYTE
# WebGPU does not report memory. Small buffers mean a small GPU, but on Windows none are small.
_BUFFERS_PER_BUDGET = 4
# A laptop's GPU works in ordinary memory, beside the system, the browser, the data and the result.
_BUDGETS_PER_MEMORY = 8
_ASSUMED_MEMORY = 8192 * MEBIBYTE


@dataclass(frozen=True)
class Backend:
    """`reason` says why `auto` chose it."""

    name: str
    device: Device | GlContext | None = None
    reason: str = ""

    @property
    def adapter(self) -> str:
        return "NumPy" if self.device is None else self.device.adapter.name

    @property
    def default_budget(self) -> int:
        memory = installed_memory_bytes() or _ASSUMED_MEMORY
        return min(self._largest_budget, memory // _BUDGETS_PER_MEMORY)

    @property
    def _largest_budget(self) -> int:
        if self.device is None:
            return _CPU_BUDGET
        if isinstance(self.device, GlContext):
            return _WEBGL2_BUDGET
        return min(_BUFFERS_PER_BUDGET * self.device.max_buffer_bytes, _MAX_GPU_BUDGET)


@asynccontextmanager
async def open_backend(
    name: str, given_up: Mapping[str, str] | None = None
) -> AsyncIterator[Backend]:
    """Lend the named backend, or for `auto` the fastest one. A named one must exist.

    `auto` passes over the backends in `given_up`, which has a reason for each.
    """
    async with AsyncExitStack() as stack:
        yield await (_choose(stack, given_up or {}) if name == "auto" else _open_named(name, stack))


async def _open_named(name: str, stack: AsyncExitStack) -> Backend:
    if name == "cpu":
        return Backend(name)
    try:
        return Backend(name, await _borrow(name, stack))
    except BackendError as error:
        raise BackendError(
            f"{TITLES[name]} is not available: {error}. Choose the backend 'auto' or 'cpu'."
        ) from error


async def _choose(stack: AsyncExitStack, given_up: Mapping[str, str]) -> Backend:
    """Return the first hardware GPU or else NumPy, and say what was passed over."""
    reasons = []
    for name in GPU_BACKENDS:
        if name in given_up:
            reasons.append(given_up[name])
            continue
        async with AsyncExitStack() as trial:
            try:
                device = await _borrow(name, trial)
            except BackendError as error:
                reasons.append(str(error))
                continue
            if not device.adapter.is_software:
                stack.push_async_exit(trial.pop_all())
                reasons.append(f"a hardware {TITLES[name]} adapter is present")
                return Backend(name, device, "; ".join(reasons))
        reasons.append(f"{TITLES[name]} here is a software adapter, which is slower than NumPy")
    return Backend("cpu", reason="; ".join(reasons))


async def _borrow(name: str, stack: AsyncExitStack) -> Device | GlContext:
    if name == "webgl2":
        return await stack.enter_async_context(borrow_context())
    return await stack.enter_async_context(borrow_device())
