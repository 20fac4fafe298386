"""Tries a GPU on a tiny problem before its first real one: drivers are sometimes silently wrong."""

from collections.abc import Awaitable, Callable
from weakref import WeakKeyDictionary

from tilewave.core.errors import WrongAnswerError
from tilewave.core.run import MEBIBYTE
from tilewave.runtime.backends import Backend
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
