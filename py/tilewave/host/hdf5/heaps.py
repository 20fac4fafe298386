"""Checks the heaps in which HDF5 keeps text, because it loops for ever on a damaged one.

A heap is a header of two 8-byte words, and then objects. An object has a word that starts with its
number, a word with its size, and its bytes, padded to whole words. Object 0 is the free space, and
its size includes its own two words. web/js/bridge/hdf5-heaps.js does the same for h5wasm.
"""

import io
from typing import Any

import numpy as np

_HEAP_START = b"GCOL\x01"


class HeapCheckingFile(io.FileIO):
    """Fails the read with which HDF5 starts on a damaged heap."""

    def readinto(self, buffer: Any) -> int | None:
        start = self.tell()
        count = super().readinto(buffer)
        if bytes(memoryview(buffer)[: len(_HEAP_START)]) == _HEAP_START:
            after = self.tell()
            self._require_sound_heap(start)
            self.seek(after)
        return count

    def _require_sound_heap(self, start: int) -> None:
        self.seek(start + 8)
        size = int.from_bytes(self.read(8), "little")
        if start + size > self.seek(0, io.SEEK_END):
            raise OSError("A heap of text runs past the end of the file.")
        self.seek(start)
        words = np.frombuffer(self.read(size), "<u8", size // 8).astype(np.uint64).data
        at, end = 2, len(words)
        while at + 2 <= end:
            step = (words[at + 1] + 7) // 8 + 2 if words[at] & 0xFFFF else words[at + 1] // 8
            at += step
            if not step or at > end:
                raise OSError("A heap of text is damaged.")
