"""A nameless file for what does not fit in memory. It is deleted as its run ends."""

import asyncio
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import TilewaveError
from tilewave.core.runs import Integers, Runs, places_in_runs, runs_by_high_bits

# So many arrays may be on their way to the page's helper, while Python makes the next.
_WRITES_IN_FLIGHT = 3


class NoScratchError(Exception):
    """There is no scratch storage, or not enough. The message says which."""


class ScratchFile(ABC):
    """Numbered parts, which grow side by side. After `finish` they can be read, best in order."""

    def __init__(self) -> None:
        self._sizes: list[NDArray[np.int64]] = []

    def find_runs(self, items: Integers, edges: Integers, bits: int, n_parts: int) -> Runs | None:
        """As `runs_by_high_bits`, in the way that is quickest on this host."""
        return runs_by_high_bits(items, edges, bits, n_parts)

    async def append(
        self, array: NDArray[Any], starts: Integers, lengths: Integers, low_bits: int | None = None
    ) -> None:
        """Add runs of an array's items to each part. `starts` and `lengths` are parts x runs.

        All arrays must be contiguous, and of one type, of four bytes. With `low_bits`, only so many
        bits of each item are kept, and it is read back as `np.uint16`.
        """
        self._dtype = array.dtype if low_bits is None else np.dtype(np.uint16)
        self._mask = None if low_bits is None else (1 << low_bits) - 1
        self._sizes.append(lengths.sum(axis=1, dtype=np.int64))
        await self._write(array, starts, lengths)

    async def finish(self) -> None:
        # An extent is what one `append` added to one part. They are read part by part, as if they
        # lay end to end from `_bounds[i]` to `_bounds[i + 1]`, and are really at `_places[i]`.
        sizes = np.array(self._sizes)
        self._places = (sizes.cumsum().reshape(sizes.shape) - sizes).T.ravel()
        self._bounds = np.append(0, sizes.T.cumsum())
        self._part_starts = self._bounds[:: len(sizes)]

    async def read(self, part: int, items: range) -> NDArray[Any]:
        array = np.empty(len(items), self._dtype)
        if items:
            await self._read_into(array, int(self._part_starts[part]) + items.start)
        return array

    @abstractmethod
    async def aclose(self) -> None:
        """Delete the file."""

    @abstractmethod
    async def _write(self, array: NDArray[Any], starts: Integers, lengths: Integers) -> None: ...

    @abstractmethod
    async def _read_into(self, array: NDArray[Any], start: int) -> None: ...


@asynccontextmanager
async def open_scratch(*sizes: int) -> AsyncIterator[list[ScratchFile]]:
    """Lend empty files with room for about these many bytes each, or raise `NoScratchError`."""
    async with AsyncExitStack() as files:
        yield [await files.enter_async_context(aclosing(await _open(n, sum(sizes)))) for n in sizes]


async def _open(n_bytes: int, n_bytes_in_all: int) -> ScratchFile:
    if sys.platform == "emscripten":
        return await _BrowserScratch.open(n_bytes, n_bytes_in_all)
    folder, needed = tempfile.gettempdir(), n_bytes_in_all / 1e9
    if needed > (free := shutil.disk_usage(folder).free / 1e9):
        raise NoScratchError(f"{folder} has {free:.1f} GB free of {needed:.1f} needed")
    return _DiskScratch()


class _DiskScratch(ScratchFile):
    def __init__(self) -> None:
        super().__init__()
        # The system deletes it even if the program is killed.
        self._file = tempfile.TemporaryFile(prefix="tilewave-")  # noqa: SIM115

    async def aclose(self) -> None:
        # Closing the raw file does not retry a write that failed.
        self._file.raw.close()

    async def _write(self, array: NDArray[Any], starts: Integers, lengths: Integers) -> None:
        items = array.take(places_in_runs(starts, lengths))
        if self._mask is not None:
            items = items.astype(np.uint16) & self._mask
        try:
            self._file.write(items.data)
            self._file.flush()
        except OSError as error:
            raise NoScratchError(f"the temporary folder refused more ({error.strerror})") from error

    async def _read_into(self, array: NDArray[Any], start: int) -> None:
        extent = int(self._bounds.searchsorted(start, "right")) - 1
        while len(array):
            part = array[: self._bounds[extent + 1] - start]
            self._file.seek((self._places[extent] + start - self._bounds[extent]) * array.itemsize)
            self._file.readinto(part.view(np.uint8).data)
            array, start, extent = array[len(part) :], start + len(part), extent + 1


class _BrowserScratch(ScratchFile):
    """A helper worker writes behind Python, and reads ahead of it."""

    @classmethod
    async def open(cls, n_bytes: int, n_bytes_in_all: int) -> ScratchFile:
        from tilewave.host.page import import_module

        file = cls((await import_module("js/bridge/scratch.js")).Scratch.new())
        try:
            if not await asyncio.shield(file._bridge.open()):
                raise NoScratchError("this browser gives the page no scratch storage")
            if not await asyncio.shield(file._bridge.reserve(float(n_bytes))):
                size = n_bytes_in_all / 1e9
                raise NoScratchError(f"the browser refused {size:.1f} GB of scratch storage")
        except BaseException:
            await file.aclose()
            raise
        return file

    def __init__(self, bridge: Any) -> None:
        super().__init__()
        self._bridge = bridge
        self._writes: deque[Any] = deque()

    def find_runs(self, items: Integers, edges: Integers, bits: int, n_parts: int) -> Runs | None:
        if items.dtype != np.int32 or not items.flags.c_contiguous:
            return super().find_runs(items, edges, bits, n_parts)
        tables = np.zeros((2, n_parts, len(edges) - 1), np.uint32)
        has_runs = self._bridge.findRuns(items, edges.astype(np.int32), bits, tables)
        return Runs(*tables) if has_runs else None

    async def finish(self) -> None:
        await super().finish()
        await self._await_writes(0)
        self._bridge.arrange(self._places.astype(float), self._bounds.astype(float))

    async def aclose(self) -> None:
        self._bridge.remove()

    async def _write(self, array: NDArray[Any], starts: Integers, lengths: Integers) -> None:
        await self._await_writes(_WRITES_IN_FLIGHT - 1)
        runs = (table.astype(np.uint32).ravel() for table in (starts, lengths))
        self._writes.append(self._bridge.append(array.view(np.int32), *runs, self._mask))

    async def _await_writes(self, n_left: int) -> None:
        while len(self._writes) > n_left:
            if not await asyncio.shield(self._writes.popleft()):
                raise NoScratchError("the browser refused this site more storage")

    async def _read_into(self, array: NDArray[Any], start: int) -> None:
        span = float(start), float(start + len(array))
        if not (fill := await asyncio.shield(self._bridge.fetch(*span))):
            raise TilewaveError("The browser lost this run's scratch storage. Run it again.")
        fill(array.view(np.uint8))
