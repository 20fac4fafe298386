"""Uses threads where the host has them. A page has none."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

HAS_THREADS = sys.platform != "emscripten"
_N_CORES = (os.cpu_count() or 1) if HAS_THREADS else 1


def map_in_order(
    function: Callable[[Item], Result], items: Sequence[Item], max_threads: int = 32
) -> Iterator[Result]:
    """Like `map`, but threads work ahead of the caller, by one item each."""
    n_threads = min(max_threads, _N_CORES, len(items))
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
