"""A WebGPU device as the engines see it: typed buffers, and kernels called by argument name."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tilewave.gpu.binding import (
    DEFAULT_LIMITS,
    Binding,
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
from tilewave.gpu.buffer_cache import BufferCache
from tilewave.gpu.shader import Shader
from tilewave.host.threads import map_in_order

BINDING_ALIGNMENT = DEFAULT_LIMITS["minStorageBufferOffsetAlignment"]
_MAX_WORKGROUPS = DEFAULT_LIMITS["maxComputeWorkgroupsPerDimension"]
_PARAMS_STRIDE = DEFAULT_LIMITS["minUniformBufferOffsetAlignment"]
# Also the most dispatches that are recorded before the GPU gets to start on them.
_PARAMS_SLOTS = 16
# A binding must hold one element of its array, even where the kernel reads none.
_MIN_BUFFER_BYTES = 64
# Shaders index with 32-bit integers, which some drivers treat as signed byte offsets.
_MAX_BUFFER_BYTES = (1 << 31) - 256
_READ_PIECE_BYTES = 16 << 20
# How much larger than is asked for a reused buffer may be.
REUSE_TOLERANCE = 1.06


@dataclass(frozen=True)
class Buffer:
    """An array in GPU memory. Items are whole 32-bit words."""

    region: BufferRange
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def part(self, items: range) -> BufferRange:
        size = self.dtype.itemsize
        return BufferRange(
            self.region.buffer, self.region.offset + items.start * size, len(items) * size
        )

    def cut(self, n_bytes: int) -> tuple["Buffer", "Buffer"]:
        """Return buffers that hold this one's first `n_bytes`, or a little more, and the rest."""
        first = -(-n_bytes // BINDING_ALIGNMENT) * BINDING_ALIGNMENT // self.dtype.itemsize
        halves = range(first), range(first, prod(self.shape))
        head, tail = (Buffer(self.part(half), (len(half),), self.dtype) for half in halves)
        return head, tail


class Device:
    """Records work in order, and submits it when something needs the outcome.

    `on_compiling` is called before any wait for a kernel to compile.
    """

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self.adapter = binding.adapter
        self.max_buffer_bytes = min(binding.max_buffer_bytes, _MAX_BUFFER_BYTES)
        self._cache = BufferCache(binding)
        self.peak_bytes = 0
        self.on_compiling: Callable[[], None] | None = None
        self._pipelines: dict[tuple[str, str], Handle] = {}
        self._bind_groups: dict[object, Handle] = {}
        self._commands: list[Command] = []
        self._params = np.zeros((_PARAMS_SLOTS, _PARAMS_STRIDE // 4), np.uint32)
        self._n_params = 0
        self._params_buffer = binding.allocate(self._params.nbytes, Usage.UNIFORM | Usage.COPY_DST)
        self._fences: deque[Fence] = deque()
        self._last_batch: Fence | None = None
        # An idle GPU gets its first dispatches in small batches.
        self._batch_size = 1

    @property
    def bytes_in_use(self) -> int:
        return self._cache.bytes_in_use

    @contextmanager
    def arena(self) -> Iterator["Arena"]:
        """Lend an allocator whose buffers last until the block ends."""
        arena = Arena(self)
        try:
            yield arena
            self._submit()
        finally:
            self._commands, self._n_params = [], 0
            self._bind_groups.clear()
            for whole in arena.held:
                self._cache.give_back(whole)

    def expecting_more(self) -> AbstractContextManager[None]:
        """Keep the large buffers of finished work for the next, however long it is in coming."""
        return self._cache.held()

    def compile(self, *shaders: Shader) -> None:
        """Compile these kernels side by side, which is quicker than each at its first dispatch."""
        kernels = [(shader, name) for shader in shaders for name in shader.entry_points]
        missing = [each for each in kernels if (each[0].code, each[1]) not in self._pipelines]
        if missing:
            self._announce_compiling()
        list(map_in_order(self._compile, missing))

    def run(
        self, shader: Shader, entry_point: str, n_workgroups: int, **arguments: Buffer | int
    ) -> None:
        """Dispatch a kernel. Buffers go to the bindings of their names, and numbers to `params`.

        A dispatch may be split, so kernels add `params.first_workgroup` to their workgroup's ID.
        As an argument, that is where to begin.
        """
        if (shader.code, entry_point) not in self._pipelines:
            self._announce_compiling()
            self._compile((shader, entry_point))
        pipeline, bindings, numbers = self._pipelines[shader.code, entry_point], {}, {}
        for name, argument in arguments.items():
            if isinstance(argument, Buffer):
                bindings[shader.bindings[name]] = argument.region
            else:
                numbers[name] = int(argument) & 0xFFFFFFFF
        start = numbers.get("first_workgroup", 0)
        for first in range(0, n_workgroups, _MAX_WORKGROUPS):
            numbers["first_workgroup"] = start + first
            params = self._stage_params([numbers[name] for name in shader.params])
            count = int(min(_MAX_WORKGROUPS, n_workgroups - first))
            slots = {**bindings, shader.bindings["params"]: params}
            self._commands.append(Dispatch(pipeline, self._bind(pipeline, slots), count))
            if self._n_params >= self._batch_size:
                self._batch_size = min(4 * self._batch_size, _PARAMS_SLOTS)
                self._submit()

    def write(self, buffer: Buffer, array: NDArray[Any], first: int = 0) -> None:
        """Copy an array in, starting at item `first`."""
        self._submit()
        if array.size:
            data = _as_bytes(np.ascontiguousarray(array, buffer.dtype))
            landing = buffer.part(range(first, first))
            self._binding.write(landing.buffer, landing.offset, data)

    def fill(self, buffer: Buffer, filler: Filler) -> None:
        """Fill a buffer with bytes that are made on the way."""
        self._submit()
        if n_items := prod(buffer.shape):
            self._binding.fill(buffer.part(range(n_items)), filler)

    def copy(self, source: Buffer, items: range, target: Buffer, first: int) -> None:
        """Copy items from one buffer to another, where they start at item `first`."""
        landing = range(first, first + len(items))
        self._commands.append(Copy(source.part(items), target.part(landing)))

    async def read(self, buffer: Buffer, items: range | None = None) -> NDArray[Any]:
        """Return a buffer's contents, or some of its items, once all earlier work is done."""
        array = np.empty(buffer.shape if items is None else len(items), buffer.dtype)
        offset = (buffer.region if items is None else buffer.part(items)).offset
        target = _as_bytes(array)
        size = min(len(target), _READ_PIECE_BYTES)
        staging = self._binding.allocate(size, Usage.MAP_READ | Usage.COPY_DST)
        try:
            for at in range(0, len(target), _READ_PIECE_BYTES):
                piece = target[at : at + size]
                await self._stage(buffer.region.buffer, offset + at, staging, piece)()
        finally:
            self._binding.free(staging)
        self._batch_size = 1
        return array

    def start_reading(self, buffer: Buffer) -> "Reading":
        """As `read`, but later work may be queued, and the buffer freed, before it is taken."""
        array = np.empty(buffer.shape, buffer.dtype)
        staging = self._binding.allocate(array.nbytes, Usage.MAP_READ | Usage.COPY_DST)
        with ExitStack() as held:
            held.callback(self._binding.free, staging)
            region = buffer.region
            arrive = self._stage(region.buffer, region.offset, staging, _as_bytes(array))
            return Reading(array, arrive, held.pop_all().close)

    async def keep_pace(self) -> None:
        """Submit the recorded work and wait for the batch before it, so the GPU never idles."""
        previous, self._last_batch = self._last_batch, self._fence()
        await self._wait_for(previous)

    async def finish(self) -> None:
        """Submit the recorded work and wait for all of it."""
        await self._wait_for(self._fence())
        self._batch_size = 1

    def close(self) -> None:
        self._cache.close()
        self._binding.close()

    def _allocate(self, size: int, at_most: float | None, *, clear: bool) -> BufferRange:
        """Return a whole buffer of `size` bytes or more."""
        most = size * REUSE_TOLERANCE if at_most is None else max(at_most, size)
        if whole := self._cache.take(size, most):
            if clear:
                self._commands.append(Clear(BufferRange(whole.buffer, 0, size)))
        elif at_most is None:
            whole = self._cache.allocate(size)
        else:
            # A little extra, because the next use is often a little larger.
            roomy = min(size + min(size, most - size) / 8, self.max_buffer_bytes)
            whole = self._cache.allocate(max(size, int(roomy) // 4 * 4))
        self.peak_bytes = max(self.peak_bytes, self.bytes_in_use)
        return whole

    def _compile(self, kernel: tuple[Shader, str]) -> None:
        shader, entry_point = kernel
        pipeline = self._binding.compile(f"{shader.name}:{entry_point}", shader.code, entry_point)
        self._pipelines[shader.code, entry_point] = pipeline

    def _announce_compiling(self) -> None:
        if self.on_compiling is not None:
            self.on_compiling()

    def _bind(self, pipeline: Handle, regions: dict[int, BufferRange]) -> Handle:
        """A wave of tiles binds the same buffers thousands of times, and binding is slow."""
        key = (id(pipeline), *((slot, id(r.buffer), r.offset) for slot, r in regions.items()))
        if key not in self._bind_groups:
            self._bind_groups[key] = self._binding.bind(pipeline, regions)
        return self._bind_groups[key]

    def _stage(self, source: Handle, offset: int, staging: Handle, target: Bytes) -> Fence:
        """Queue a copy to `staging`, and return what brings it from there to `target`."""
        size = len(target)
        self._commands.append(
            Copy(BufferRange(source, offset, size), BufferRange(staging, 0, size))
        )
        return self._binding.start_reading(staging, target, partial(self._wait_for, self._fence()))

    def _fence(self) -> Fence:
        self._submit()
        self._fences.append(self._binding.fence())
        return self._fences[-1]

    async def _wait_for(self, fence: Fence | None) -> None:
        """Earlier fences come first, so that a failure is reported before its consequences."""
        if fence in self._fences and self._binding.is_compiling:
            self._announce_compiling()
        while fence in self._fences:
            await self._fences.popleft()()

    def _stage_params(self, words: list[int]) -> BufferRange:
        self._params[self._n_params, : len(words)] = words
        self._n_params += 1
        return BufferRange(
            self._params_buffer, (self._n_params - 1) * _PARAMS_STRIDE, _PARAMS_STRIDE
        )

    def _submit(self) -> None:
        commands, self._commands = self._commands, []
        n_params, self._n_params = self._n_params, 0
        if n_params:
            self._binding.write(self._params_buffer, 0, _as_bytes(self._params[:n_params]))
        if commands:
            self._binding.submit(commands)


@dataclass(frozen=True)
class Reading:
    """A buffer's contents on their way to the host. It must be taken or closed."""

    _array: NDArray[Any]
    _arrive: Fence
    close: Callable[[], None]

    async def take(self) -> NDArray[Any]:
        try:
            await self._arrive()
        finally:
            self.close()
        return self._array


class Arena:
    """Allocates buffers that are freed together."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.held: list[BufferRange] = []

    def zeros(
        self,
        shape: int | tuple[int, ...],
        dtype: DTypeLike = np.uint32,
        at_most: float | None = None,
    ) -> Buffer:
        return self._allocate(shape, dtype, at_most, clear=True)

    def empty(
        self, shape: int | tuple[int, ...], dtype: DTypeLike, at_most: float | None = None
    ) -> Buffer:
        """Return a buffer with whatever its last user left in it.

        With `at_most`, it may take up that many bytes, so that one buffer serves many sizes.
        """
        return self._allocate(shape, dtype, at_most, clear=False)

    def upload(self, array: NDArray[Any], dtype: DTypeLike | None = None) -> Buffer:
        buffer = self.empty(array.shape, array.dtype if dtype is None else dtype)
        self._device.write(buffer, array)
        return buffer

    def _allocate(
        self, shape: int | tuple[int, ...], dtype: DTypeLike, at_most: float | None, *, clear: bool
    ) -> Buffer:
        shape, dtype = shape if isinstance(shape, tuple) else (shape,), np.dtype(dtype)
        size = max(int(prod(shape)) * dtype.itemsize, _MIN_BUFFER_BYTES)
        self.held.append(self._device._allocate(size, at_most, clear=clear))
        return Buffer(BufferRange(self.held[-1].buffer, 0, size), shape, dtype)


def _as_bytes(array: NDArray[Any]) -> Bytes:
    return array.reshape(-1).view(np.uint8)
