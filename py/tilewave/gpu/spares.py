"""Large native buffers, kept for a moment after use in case the same size is wanted again.

A driver takes about as long to allocate and free a buffer as we take to fill it. Spares never
raise the memory held above the most that was in use at once.
"""

import atexit
import threading
from typing import Any

from tilewave.gpu.binding import Handle

WORTHWHILE_BYTES = 4 << 20
KEPT_SECONDS = 1.0
# How much larger than is asked for a spare may be.
_TOLERANCE = 1.06


class Spares:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._buffers: list[Any] = []
        self._timer: threading.Timer | None = None
        self._is_wanted = False
        self._in_use = self._most_in_use = 0
        atexit.register(self.close)

    def take(self, size: int) -> Handle | None:
        """Return a spare with whatever it holds, or else make room for a new buffer."""
        with self._lock:
            spares = self._buffers
            spares.sort(key=lambda buffer: -buffer.size)
            if fitting := [each for each in spares if size <= each.size <= size * _TOLERANCE]:
                spares.remove(fitting[-1])
                size = fitting[-1].size
            self._in_use += size
            self._most_in_use = max(self._most_in_use, self._in_use)
            while self._in_use + sum(each.size for each in spares) > self._most_in_use:
                spares.pop().destroy()
            return fitting[-1] if fitting else None

    def keep(self, buffer: Handle) -> None:
        with self._lock:
            self._in_use -= buffer.size
            self._buffers.append(buffer)
            if self._timer is None:
                self._look_later()
            else:
                self._is_wanted = True

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            self._buffers.clear()

    def _look_later(self) -> None:
        self._is_wanted = False
        self._timer = threading.Timer(KEPT_SECONDS, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            if self._is_wanted:
                self._look_later()
                return
            while self._buffers:
                self._buffers.pop().destroy()
            self._timer, self._most_in_use = None, self._in_use
