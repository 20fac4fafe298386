"""Keeps large buffers for a moment after use, in case the same size is wanted again.

A driver takes about as long to allocate and free a buffer as we take to fill it. The cache never
raises the memory held above the most that was lately in use at once.
"""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tilewave.gpu.binding import Binding, BufferRange, Usage
from tilewave.host.threads import Timer, call_later

SMALLEST_KEPT_BYTES = 4 << 20
KEPT_SECONDS = 1.0


class BufferCache:
    """Hands out whole storage buffers."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self.bytes_in_use = self._most_in_use = 0
        self._kept: list[tuple[BufferRange, float]] = []
        # Natively, the timer runs on another thread.
        self._lock = threading.Lock()
        self._timer: Timer | None = None
        self._is_held = False
        atexit.register(self.close)

    @property
    def bytes_kept(self) -> int:
        return sum(buffer.size for buffer, _ in self._kept)

    def take(self, least: int, most: float) -> BufferRange | None:
        """Return a kept buffer of a size in this range, with whatever it holds."""
        with self._lock:
            for index, (buffer, _) in enumerate(self._kept):
                if least <= buffer.size <= most:
                    del self._kept[index]
                    self.bytes_in_use += buffer.size
                    return buffer
        return None

    def allocate(self, size: int) -> BufferRange:
        """Return a new buffer of zeros, after making room for it."""
        with self._lock:
            in_use = self.bytes_in_use + size
            while self._kept and in_use + self.bytes_kept > self._most_in_use:
                self._binding.free(self._kept.pop(0)[0].buffer)
            handle = self._binding.allocate(size, Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST)
            self.bytes_in_use, self._most_in_use = in_use, max(self._most_in_use, in_use)
        return BufferRange(handle, 0, size)

    def give_back(self, buffer: BufferRange) -> None:
        with self._lock:
            self.bytes_in_use -= buffer.size
            if buffer.size < SMALLEST_KEPT_BYTES:
                self._binding.free(buffer.buffer)
                return
            self._kept.append((buffer, time.monotonic() + KEPT_SECONDS))
            self._kept.sort(key=lambda kept: kept[0].size)
            self._timer = self._timer or call_later(KEPT_SECONDS, self._expire)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Let nothing expire until the block ends."""
        self._is_held = True
        try:
            yield
        finally:
            with self._lock:
                self._is_held = False
                self._timer = self._timer or call_later(KEPT_SECONDS, self._expire)

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            self._kept.clear()

    def _expire(self) -> None:
        with self._lock:
            if self._is_held:
                self._timer = None
                return
            now = time.monotonic()
            expired = [buffer for buffer, expiry in self._kept if expiry <= now]
            self._kept = [(buffer, expiry) for buffer, expiry in self._kept if expiry > now]
            for buffer in expired:
                self._binding.free(buffer.buffer)
                self._most_in_use = self.bytes_in_use + self.bytes_kept
            self._timer = call_later(KEPT_SECONDS, self._expire) if self._kept else None
