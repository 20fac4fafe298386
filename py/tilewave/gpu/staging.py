"""Large native uploads: several threads fill mapped buffers while the GPU copies out of others.

`write_buffer` copies on one thread, into memory that it maps anew each time. For marker genes the
upload is most of the run. A staging buffer is one that the host can write and the GPU copy from.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import wgpu

from tilewave.gpu.binding import BufferRange, Bytes, Command, Copy, Filler, Handle, Usage
from tilewave.host.threads import N_CORES

WORTHWHILE_BYTES = 4 << 20
# Each buffer costs a round of the threads, but large ones pin memory that few jobs need.
_USUAL_BYTES, _LARGE_BYTES = 32 << 20, 64 << 20
_N_BUFFERS = 3
_N_THREADS = min(N_CORES, 8)
_CACHE_LINE_BYTES = 64


class Staging:
    def __init__(self, device: Any, submit: Callable[[Sequence[Command]], None]) -> None:
        self._device, self._submit = device, submit
        self._threads = ThreadPoolExecutor(_N_THREADS, "tilewave-upload")
        # Oldest first, each with the promise of its being mapped, unless it is new.
        self._ring: deque[tuple[Handle, Any]] = deque()
        self._buffer_bytes = _USUAL_BYTES

    def fill(self, region: BufferRange, filler: Filler) -> None:
        if self._buffer_bytes < min(region.size, _LARGE_BYTES):
            self._buffer_bytes = _LARGE_BYTES
            while self._ring:
                self._ring.pop()[0].destroy()
        for at in range(0, region.size, self._buffer_bytes):
            size = min(region.size - at, self._buffer_bytes)
            staging = self._take_mapped()
            try:
                # A private method, so wgpu is pinned. The public `write_mapped` copies on one
                # thread: on an H100, `tilewave bench expression` takes 0.28 s with it, not 0.17.
                mapped = np.frombuffer(staging._experimental_get_mapped_range(0, size), np.uint8)
                self.fill_on_threads(mapped, at, filler)
            finally:
                staging.unmap()
            landing = BufferRange(region.buffer, region.offset + at, size)
            self._submit([Copy(BufferRange(staging, 0, size), landing)])
            self._ring.append((staging, staging.map_async(wgpu.MapMode.WRITE)))

    def fill_on_threads(self, target: Bytes, first: int, filler: Filler) -> None:
        step = -(-len(target) // (_N_THREADS * _CACHE_LINE_BYTES)) * _CACHE_LINE_BYTES
        parts = [
            self._threads.submit(filler, target[at : at + step], first + at)
            for at in range(0, len(target), step)
        ]
        try:
            for part in parts:
                part.result()
        finally:
            # No thread may go on once the memory is unmapped.
            wait(parts)

    def close(self) -> None:
        self._threads.shutdown()

    def _take_mapped(self) -> Handle:
        # All are made at once. Two alone fill one of wgpu's blocks of memory to the brim, and then
        # every small write allocates a block and frees it again.
        while len(self._ring) < _N_BUFFERS:
            usage = int(Usage.MAP_WRITE | Usage.COPY_SRC)
            made = self._device.create_buffer(
                size=self._buffer_bytes, usage=usage, mapped_at_creation=True
            )
            self._ring.appendleft((made, None))
        staging, mapping = self._ring.popleft()
        if mapping is not None:
            mapping.sync_wait()
        return staging
