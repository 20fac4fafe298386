"""Uses threads where the host has them. A page has none."""

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Timer = threading.Timer | asyncio.TimerHandle

HAS_THREADS = sys.platform != "emscripten"
# A batch system or a container may allow a program only some of the machine's cores.
_N_ALLOWED = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
N_CORES = (_N_ALLOWED or 1) if HAS_THREADS else 1


def map_in_order(
    function: Callable[[Item], Result], items: Sequence[Item], max_threads: int = 32
) -> Generator[Result, None, None]:
    """Like `map`, but threads work ahead of the caller, by one item each.

    Exhaust or close it. The garbage collector would wait for its threads, perhaps holding a lock.
    """
    n_threads = min(max_threads, N_CORES, len(items))
    if n_threads < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads) as threads:
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(threads.submit(function, item))
            if len(ahead) > n_threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def call_later(seconds: float, function: Callable[[], None]) -> Timer:
    """Call on another thread, or in the page on its event loop, which never ends."""
    if not HAS_THREADS:
        return asyncio.get_event_loop().call_later(seconds, function)
    timer = threading.Timer(seconds, function)
    timer.daemon = True
    timer.start()
    return timer
