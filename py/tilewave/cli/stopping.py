"""Makes Ctrl-C, `kill` and a closed terminal stop a command at once, yet let it tidy up."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

# Windows has no SIGHUP.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# A shell reports this plus the number of the signal that ended a program.
SIGNALLED = 128

_drafts: set[Path] = set()


class Stopped(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def removed_afterwards(draft: Path) -> Iterator[Path]:
    """Remove a file when the block ends, or the command is stopped inside it."""
    _drafts.add(draft)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def _stop(signal_number: int, frame: FrameType | None) -> None:
    """Raise Stopped, but not into an event loop, which could then wait for ever."""
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    if not any(module.startswith("asyncio") for module in modules):
        raise Stopped(signal_number)
    for draft in _drafts:
        draft.unlink(missing_ok=True)
    if os.isatty(2):
        os.write(2, b"\n")
    os._exit(SIGNALLED + signal_number)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Stop wherever the command is. Left to itself, asyncio would wait for the next `await`."""
    is_main = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, stays so.
    heeded = [each for each in _SIGNALS if is_main and signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, _stop) for each in heeded}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
