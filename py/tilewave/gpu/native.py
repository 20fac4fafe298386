"""WebGPU on CPython, through wgpu."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np
import wgpu

from tilewave.core.errors import DeviceLostError, GpuMemoryError, GpuValidationError
from tilewave.gpu import staging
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
from tilewave.gpu.native_start import open_device


@contextmanager
def _translated() -> Iterator[None]:
    """wgpu reports some losses and shortages as validation errors, so the words decide."""
    try:
        yield
    except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError) as error:
        words = str(error)
        if re.search(r"device (is|was) lost|Could not map buffer|work done status", words, re.I):
            raise DeviceLostError(f"The GPU was lost: {words}") from error
        if isinstance(error, wgpu.GPUOutOfMemoryError) or "not enough memory" in words.lower():
            raise GpuMemoryError(f"The GPU is out of memory: {words}") from error
        raise GpuValidationError(f"The GPU refused a command: {words}") from error


@contextmanager
def _outside_event_loop() -> Iterator[None]:
    """A promise calls back on the loop that wgpu finds, which may be closed by then."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, None)
    try:
        yield
    finally:
        sys.set_asyncgen_hooks(*hooks)


async def open_binding(place: int = 0) -> "NativeBinding":
    return NativeBinding(*open_device(place))


class NativeBinding:
    """Waits block the thread. Submissions are short, so the event loop is never held for long."""

    is_compiling = False

    def __init__(self, device: Any, adapter: Adapter) -> None:
        self._device, self.adapter = device, adapter
        self._staging = staging.Staging(device, self.submit)
        self._layouts: dict[Handle, Handle] = {}
        self.max_buffer_bytes: int = min(
            device.limits["max-buffer-size"], device.limits["max-storage-buffer-binding-size"]
        )

    @_translated()
    def allocate(self, size: int, usage: Usage) -> Handle:
        return self._device.create_buffer(size=size, usage=int(usage))

    def free(self, buffer: Handle) -> None:
        # `destroy` waits for the GPU, so most buffers are left to go with their last reference.
        if buffer.size >= staging.WORTHWHILE_BYTES and buffer.usage & Usage.STORAGE:
            buffer.destroy()

    @_translated()
    @_outside_event_loop()
    def write(self, buffer: Handle, offset: int, data: Bytes) -> None:
        if len(data) >= staging.WORTHWHILE_BYTES:
            self._staging.fill(BufferRange(buffer, offset, len(data)), _copier(data))
        else:
            self._device.queue.write_buffer(buffer, offset, data)

    @_translated()
    @_outside_event_loop()
    def fill(self, region: BufferRange, filler: Filler) -> None:
        if region.size >= staging.WORTHWHILE_BYTES:
            self._staging.fill(region, filler)
        else:
            filler(data := np.empty(region.size, np.uint8), 0)
            self.write(region.buffer, region.offset, data)

    @_translated()
    def compile(self, label: str, code: str, entry_point: str) -> Handle:
        module = self._device.create_shader_module(label=label, code=code)
        pipeline = self._device.create_compute_pipeline(
            label=label, layout="auto", compute={"module": module, "entry_point": entry_point}
        )
        # Asking for it at each binding would be slow.
        self._layouts[pipeline] = pipeline.get_bind_group_layout(0)
        return pipeline

    @_translated()
    def bind(self, pipeline: Handle, regions: Mapping[int, BufferRange]) -> Handle:
        entries = [{"binding": slot, "resource": vars(region)} for slot, region in regions.items()]
        return self._device.create_bind_group(layout=self._layouts[pipeline], entries=entries)

    @_translated()
    def submit(self, commands: Sequence[Command]) -> None:
        encoder = self._device.create_command_encoder()
        for kind, run in groupby(commands, type):
            compute: Any = encoder.begin_compute_pass() if kind is Dispatch else None
            for command in run:
                match command:
                    case Dispatch(pipeline, bind_group, n_workgroups):
                        compute.set_pipeline(pipeline)
                        compute.set_bind_group(0, bind_group)
                        compute.dispatch_workgroups(n_workgroups)
                    case Copy(source, target):
                        encoder.copy_buffer_to_buffer(
                            source.buffer, source.offset, target.buffer, target.offset, source.size
                        )
                    case Clear(region):
                        encoder.clear_buffer(region.buffer, region.offset, region.size)
            if compute is not None:
                compute.end()
        self._device.queue.submit([encoder.finish()])

    @_translated()
    @_outside_event_loop()
    def fence(self) -> Fence:
        done = self._device.queue.on_submitted_work_done_async()

        async def wait() -> None:
            with _translated():
                done.sync_wait()

        return wait

    @_translated()
    @_outside_event_loop()
    def start_reading(self, buffer: Handle, target: Bytes, filled: Fence) -> Fence:
        # Asked later, wgpu would wait for later work too.
        mapping = buffer.map_async(wgpu.MapMode.READ, 0, len(target))

        async def arrive() -> None:
            await filled()
            with _translated():
                mapping.sync_wait()
                mapped = np.frombuffer(buffer.read_mapped(copy=False), np.uint8)
                if len(target) >= staging.WORTHWHILE_BYTES:
                    self._staging.fill_on_threads(target, 0, _copier(mapped))
                else:
                    target[:] = mapped
                buffer.unmap()

        return arrive

    def close(self) -> None:
        self._staging.close()
        self._device.destroy()


def _copier(source: Bytes) -> Filler:
    return lambda part, first: np.copyto(part, source[first : first + len(part)])
