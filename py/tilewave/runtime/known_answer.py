"""Tries a GPU on a tiny problem before its first real one: drivers are sometimes silently wrong."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from tilewave.core.errors import WrongAnswerError
from tilewave.core.run import MEBIBYTE
from tilewave.runtime.backends import Backend, open_backend
from tilewave.runtime.session import Session

# Solves a fixed problem with a job's kernels, and says whether the answer is the known one.
KnownAnswer = Callable[[Session], Awaitable[bool]]

_BUDGET = 64 * MEBIBYTE
_passed: WeakKeyDictionary[object, set[KnownAnswer]] = WeakKeyDictionary()


async def require_known_answer(backend: Backend, known_answer: KnownAnswer) -> None:
    """Raise `WrongAnswerError` if the backend's GPU fails the problem. A pass is remembered."""
    device = backend.device
    if device is None or known_answer in _passed.setdefault(device, set()):
        return
    if not await known_answer(Session(device, _BUDGET)):
        raise WrongAnswerError("a test problem came out wrong")
    _passed[device].add(known_answer)
    device.peak_bytes = 0


@contextmanager
def checking_meanwhile(backend: str, known_answer: KnownAnswer) -> Iterator[None]:
    """Natively, start the GPU and compile a job's kernels on a thread, while its input is read.

    Whatever fails there fails again in the job, which says so.
    """

    async def check() -> None:
        async with open_backend(backend) as opened:
            await require_known_answer(opened, known_answer)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, check())
        yield
