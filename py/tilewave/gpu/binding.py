"""The little that Tilewave asks of a WebGPU implementation."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

# What every WebGPU device offers. Kernels are written for these, and natively they are enforced.
DEFAULT_LIMITS = {
    "maxBufferSize": 256 << 20,
    "maxStorageBufferBindingSize": 128 << 20,
    "maxStorageBuffersPerShaderStage": 8,
    "maxComputeWorkgroupStorageSize": 16384,
    "maxComputeInvocationsPerWorkgroup": 256,
    "maxComputeWorkgroupsPerDimension": 65535,
    "minStorageBufferOffsetAlignment": 256,
    "minUniformBufferOffsetAlignment": 256,
}
# Only sizes are raised to what the adapter offers: plans adapt to them, kernels need not.
RAISED_LIMITS = ("maxBufferSize", "maxStorageBufferBindingSize")
# The one optional feature, and the limit that goes with it. A kernel that uses them is only a
# quicker way to another's result.
F16 = "shader-f16"
F16_LIMIT, F16_LIMIT_BYTES = "maxComputeWorkgroupStorageSize", 32768

Handle = Any
Bytes = NDArray[np.uint8]
Fence = Callable[[], Awaitable[None]]
# Writes some whole words of an upload, given where they start in it. Several may run at once.
Filler = Callable[[Bytes, int], None]


class Usage(IntFlag):
    """WebGPU's `GPUBufferUsage`."""

    MAP_READ = 1
    MAP_WRITE = 2
    COPY_SRC = 4
    COPY_DST = 8
    UNIFORM = 64
    STORAGE = 128


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a program that imitates one."""

    name: str
    is_software: bool
    has_f16: bool = False


@dataclass(frozen=True)
class BufferRange:
    """Bytes of a buffer."""

    buffer: Handle
    offset: int
    size: int


@dataclass(frozen=True)
class Dispatch:
    pipeline: Handle
    bind_group: Handle
    n_workgroups: int


@dataclass(frozen=True)
class Copy:
    source: BufferRange
    target: BufferRange


@dataclass(frozen=True)
class Clear:
    region: BufferRange


Command = Dispatch | Copy | Clear


class Binding(Protocol):
    """One WebGPU device.

    Failures are `GpuValidationError`, `GpuMemoryError` or `DeviceLostError`. They are raised by
    the call that caused them, or else by the next fence.
    """

    adapter: Adapter
    max_buffer_bytes: int

    @property
    def is_compiling(self) -> bool:
        """Whether the queued work is waiting for a kernel that compiles in the background."""

    def allocate(self, size: int, usage: Usage) -> Handle:
        """Return a buffer of zeros."""

    def free(self, buffer: Handle) -> None:
        """Release a buffer once the submitted work is done with it."""

    def write(self, buffer: Handle, offset: int, data: Bytes) -> None:
        """Copy bytes in, after all submitted work. `data` may change as soon as this returns."""

    def fill(self, region: BufferRange, filler: Filler) -> None:
        """As `write`, for bytes that are made on the way."""

    def compile(self, label: str, code: str, entry_point: str) -> Handle:
        """Return a compute pipeline, which may be used at once."""

    def bind(self, pipeline: Handle, regions: Mapping[int, BufferRange]) -> Handle:
        """Return a bind group with a region in each of the pipeline's slots."""

    def submit(self, commands: Sequence[Command]) -> None:
        """Queue commands."""

    def fence(self) -> Fence:
        """Return a function that waits for the work submitted so far."""

    def start_reading(self, buffer: Handle, target: Bytes, filled: Fence) -> Fence:
        """Return what waits for `filled`, then fills `target` from a `MAP_READ` buffer's start.

        It does not wait for later work. If it is never called, the buffer may still be freed.
        """

    def close(self) -> None:
        """Destroy the device."""
