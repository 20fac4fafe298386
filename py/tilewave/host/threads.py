"""Uses threads where the host has them. A page has none."""

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache, partial
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Timer = threading.Timer | asyncio.TimerHandle

HAS_THREADS = sys.platform != "emscripten"
# A batch system or a container may allow a program only some of the machine's cores.
_N_ALLOWED = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
N_CORES = (_N_ALLOWED or 1) if HAS_THREADS else 1
_MAX_THREADS = 32
_this_thread = threading.local()


class WorkAhead(Generic[Item, Result]):
    """Has threads work on the items that will be asked for next, one each. It must be closed."""

    def __init__(self, function: Callable[[Item], Result], max_threads: int) -> None:
        self._function, self._n_threads = function, min(max_threads, N_CORES)
        self._expected: deque[Item] = deque()
        self._begun: deque[tuple[Item, Future[Result]]] = deque()

    def expect(self, items: Iterable[Item]) -> None:
        # Threads of the pool that waited for others could leave none to do the work.
        if self._n_threads > 1 and not hasattr(_this_thread, "is_pooled"):
            self._expected += items
            self._begin_more()

    def take(self, item: Item) -> Result:
        """An item that is not the next one expected is worked on now."""
        if not self._begun or self._begun[0][0] != item:
            return self._function(item)
        _, work = self._begun.popleft()
        self._begin_more()
        return work.result()

    def close(self) -> None:
        """Forget what is expected. It may be used again."""
        self._expected.clear()
        wait([work for _, work in self._begun if not work.cancel()])
        self._begun.clear()

    def _begin_more(self) -> None:
        while self._expected and len(self._begun) < self._n_threads:
            item = self._expected.popleft()
            self._begun.append((item, _pool(os.getpid()).submit(self._function, item)))


def map_in_order(
    function: Callable[[Item], Result], items: Sequence[Item], max_threads: int = _MAX_THREADS
) -> Generator[Result, None, None]:
    """Like `map`, but threads work ahead of the caller, by one item each.

    Exhaust or close it. The garbage collector would wait for its threads, perhaps holding a lock.
    """
    work = WorkAhead[int, Result](lambda at: function(items[at]), min(max_threads, len(items)))
    with closing(work):
        work.expect(range(len(items)))
        yield from map(work.take, range(len(items)))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Starting a thread can take longer than its work. A forked process needs its own."""
    mark = partial(setattr, _this_thread, "is_pooled", True)
    return ThreadPoolExecutor(min(N_CORES, _MAX_THREADS), "tilewave", mark)


def call_later(seconds: float, function: Callable[[], None]) -> Timer:
    """Call on another thread, or in the page on its event loop, which never ends."""
    if not HAS_THREADS:
        return asyncio.get_event_loop().call_later(seconds, function)
    timer = threading.Timer(seconds, function)
    timer.daemon = True
    timer.start()
    return timer
