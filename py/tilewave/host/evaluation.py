"""Runs the user's code so that even a busy loop can be cancelled. It loads only in a browser."""

import asyncio
import linecache
import signal
import time
import traceback
from itertools import count
from types import FrameType
from typing import Any

import pyodide_js
from pyodide.code import eval_code_async

from tilewave.host.page import import_module

_PREFIX = "<entry "
_NAP_SECONDS = 0.05
_entry_numbers = count(1)
_sleep = time.sleep
_interrupt: Any = None


def is_users(file_name: str) -> bool:
    return file_name.startswith(_PREFIX)


async def evaluate(source: str, names: dict[str, Any], cancel_url: str) -> object:
    """Return the value of the code's last expression. The page revokes `cancel_url` to stop it."""
    global _interrupt
    file_name = f"{_PREFIX}{next(_entry_numbers)}>"
    # This is where tracebacks and warnings look for their lines.
    linecache.cache[file_name] = (len(source), None, source.splitlines(keepends=True), file_name)
    bridge = await import_module("js/bridge/interrupt.js")
    signal.signal(signal.SIGINT, _cancel_users_code)
    time.sleep = _sleep_in_naps  # type: ignore[assignment]
    _interrupt = bridge.interruptWhenRevoked(cancel_url)
    pyodide_js.setInterruptBuffer(_interrupt)
    try:
        return await eval_code_async(source, names, filename=file_name)
    finally:
        _interrupt = None
        pyodide_js.setInterruptBuffer(None)


def _sleep_in_naps(seconds: float, /) -> None:
    """Look for Cancel between naps, since Python looks only between steps and a sleep is one."""
    end = time.monotonic() + seconds
    # Pyodide sleeps on the event loop, which would never wake if the interrupt landed inside it.
    pyodide_js.setInterruptBuffer(None)
    try:
        while seconds:
            if _interrupt is not None and _interrupt.poll():
                raise asyncio.CancelledError
            _sleep(min(seconds, _NAP_SECONDS))
            seconds = max(end - time.monotonic(), 0)
    finally:
        pyodide_js.setInterruptBuffer(_interrupt)


def _cancel_users_code(_signal: int, frame: FrameType | None) -> None:
    # While the user's code awaits, another tab's job may be what is running.
    if frame and any(is_users(each.f_code.co_filename) for each, _ in traceback.walk_stack(frame)):
        raise asyncio.CancelledError
