"""Large native buffers, kept for a moment after use in case the same size is wanted again.

A driver takes about as long to allocate and free a buffer as we take to fill it. Spares never
raise the memory held above the most that was lately in use at once.
"""

import atexit
import threading
import time

from tilewave.gpu.binding import Handle

WORTHWHILE_BYTES = 4 << 20
KEPT_SECONDS = 1.0
# How much larger than is asked for a spare may be.
_TOLERANCE = 1.06


class Spares:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._expiries: dict[Handle, float] = {}
        self._timer: threading.Timer | None = None
        self._in_use = self._most_in_use = 0
        atexit.register(self.close)

    @property
    def n_bytes(self) -> int:
        return sum(buffer.size for buffer in list(self._expiries))

    def take(self, size: int) -> Handle | None:
        """Return a spare with whatever it holds, or else make room for a new buffer."""
        with self._lock:
            by_size = sorted(self._expiries, key=lambda buffer: buffer.size)
            for buffer in by_size:
                if size <= buffer.size <= size * _TOLERANCE:
                    del self._expiries[buffer]
                    self._count(buffer.size)
                    return buffer
            self._count(size)
            while self._in_use + self.n_bytes > self._most_in_use:
                self._destroy(by_size.pop(0))
            return None

    def keep(self, buffer: Handle) -> None:
        with self._lock:
            self._in_use -= buffer.size
            self._expiries[buffer] = time.monotonic() + KEPT_SECONDS
            if self._timer is None:
                self._look_later()

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            self._expiries.clear()

    def _count(self, size: int) -> None:
        self._in_use += size
        self._most_in_use = max(self._most_in_use, self._in_use)

    def _destroy(self, buffer: Handle) -> None:
        del self._expiries[buffer]
        buffer.destroy()

    def _look_later(self) -> None:
        self._timer = threading.Timer(KEPT_SECONDS, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            now = time.monotonic()
            for buffer in [each for each, expiry in self._expiries.items() if expiry <= now]:
                self._destroy(buffer)
                self._most_in_use = self._in_use + self.n_bytes
            self._timer = None
            if self._expiries:
                self._look_later()
