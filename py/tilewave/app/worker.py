"""Runs the page's calls: each names an action, and each is a task that the page can cancel."""

import asyncio
import importlib
import json
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tilewave.core.errors import TilewaveError
from tilewave.core.run import Progress
from tilewave.core.time_left import TimeLeft, time_left_words
from tilewave.host.files import UserFile

if TYPE_CHECKING:
    from tilewave.host.page import Page

PROGRESS_INTERVAL_SECONDS = 0.05
_NO_MEMORY = (
    "This needs more memory than the page can have. Use the command line, which can have more."
)

Action = TypeVar("Action", bound=Callable[..., Awaitable[object]])
_actions: set[object] = set()


def action(function: Action) -> Action:
    """Let the page call `async def function(call, **args)` as "module.function"."""
    _actions.add(function)
    return function


@dataclass(frozen=True)
class Download:
    """A result that reaches the page as a `File`. Text is written as UTF-8."""

    name: str
    media_type: str
    chunks: Iterable[str | bytes]


class Call:
    """One call from the page: the files it brought, and `send`, which its `onProgress` hears."""

    def __init__(self, files: list[UserFile], send: Callable[[dict[str, Any]], None]) -> None:
        self.files = files
        self.send = send
        self._stage: str | None = None
        self._quiet_until = 0.0
        self._time_left = TimeLeft()

    def progress(self, progress: Progress) -> None:
        """Report progress, no faster than a page can show it. A new stage and the end always go."""
        now = time.monotonic()
        if now >= self._quiet_until or progress.stage != self._stage or progress.fraction >= 1:
            self._stage, self._quiet_until = progress.stage, now + PROGRESS_INTERVAL_SECONDS
            news = asdict(progress)
            if (seconds := self._time_left.seconds(progress)) is not None:
                news |= {"seconds_left": seconds, "left": time_left_words(seconds)}
            self.send(news)


class Dispatcher:
    """Starts and cancels the page's calls, and sends back how each one ended."""

    def __init__(self, page: "Page") -> None:
        self._page = page
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def start(self, call_id: int, name: str, args: str, files: list[UserFile]) -> None:
        task = asyncio.ensure_future(self._answer(call_id, name, args, files))
        self._tasks[call_id] = task
        task.add_done_callback(lambda _: self._tasks.pop(call_id))

    def cancel(self, call_id: int) -> None:
        if task := self._tasks.get(call_id):
            task.cancel()

    async def _answer(self, call_id: int, name: str, args: str, files: list[UserFile]) -> None:
        call = Call(files, lambda value: self._page.send_progress(call_id, value))
        try:
            result = await _find_action(name)(call, **json.loads(args))
            if isinstance(result, Download):
                await self._page.send_file(call_id, result.name, result.media_type, result.chunks)
            else:
                self._page.send_result(call_id, result)
        except asyncio.CancelledError:
            # The page ignores this if it asked. If another action did, the page is still waiting.
            self._page.send_error(call_id, "Cancelled.")
            raise
        except TilewaveError as error:
            self._page.send_error(call_id, str(error))
        except MemoryError:
            self._page.send_error(call_id, _NO_MEMORY)
        except Exception as error:
            traceback.print_exc()
            self._page.send_error(call_id, f"Unexpected error: {type(error).__name__}: {error}")


def _find_action(name: str) -> Callable[..., Awaitable[object]]:
    """In "markers.run", the first name is a module, or a tab's folder with an `actions.py`."""
    place, _, function_name = name.rpartition(".")
    module = importlib.import_module(f"tilewave.app.{place}")
    if hasattr(module, "__path__"):
        module = importlib.import_module(f"{module.__name__}.actions")
    function = getattr(module, function_name)
    if function not in _actions:
        raise LookupError(f"{name} is not an action.")
    return cast(Callable[..., Awaitable[object]], function)
