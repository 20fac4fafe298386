"""The Console tab's actions: the user's own Python, and wheels for it."""

import asyncio
import builtins
import io
import traceback
from contextlib import redirect_stderr, redirect_stdout
from itertools import dropwhile
from pprint import pprint
from typing import Any

import numpy as np

import tilewave
from tilewave.app.console.names import offered_names
from tilewave.app.worker import Call, action
from tilewave.core.errors import TilewaveError
from tilewave.formats.wheels import project_of, read_wheel
from tilewave.host.distribution import BundledPackages
from tilewave.host.evaluation import evaluate, is_users
from tilewave.host.packages import LocalWheels, micropip

MAX_OUTPUT_CHARACTERS = 100_000
_MODULES = {"np": np, "tilewave": tilewave, "micropip": micropip}

# The tabs' names lie among the builtins, so a variable of the user's hides one and is never lost.
_builtins = vars(builtins) | _MODULES
_variables: dict[str, Any] = {"__name__": "__main__", "__builtins__": _builtins}
_wheels = LocalWheels()
_packages = BundledPackages()
# A cancelled entry may still be cleaning up when the next one arrives.
_turn = asyncio.Lock()


class _Output(io.TextIOBase):
    """Sends the page what one entry writes to one stream, up to a limit."""

    def __init__(self, call: Call, kind: str) -> None:
        self._call, self._kind, self._room = call, kind, MAX_OUTPUT_CHARACTERS

    def write(self, text: str) -> int:
        if self._room >= 0:
            shown, self._room = text[: self._room], self._room - len(text)
            if self._room < 0:
                shown += f"\n… Only the first {MAX_OUTPUT_CHARACTERS:,} characters are shown.\n"
            self._call.send({"kind": self._kind, "text": shown})
        return len(text)


@action
async def describe(call: Call) -> dict[str, Any]:
    names = [[name, each.about] for name, each in offered_names().items()]
    wheels = [{"file": file, "code": _install([file])} for file in await _wheels.file_names()]
    names.append([", ".join(_MODULES), "Already imported"])
    if modules := sorted(await _packages.providers()):
        names.append([", ".join(modules), "Loaded from this site when you import them"])
    return {"names": names, "wheels": wheels}


@action
async def add_wheels(call: Call) -> str:
    """Keep the files, or none if one is refused. Return the code that installs them."""
    wheels = {file.name: read_wheel(file, file.name) for file in call.files}
    _wheels.dropped.update(wheels)
    return _install(list(wheels))


@action
async def run(call: Call, *, source: str, cancel_url: str) -> None:
    """Run one entry. What it prints, its value and its traceback go to the page as they come."""
    async with _turn:
        offered = {name: each.value for name, each in offered_names().items()}
        _builtins.update(offered)
        # Python would otherwise warn only once for all entries that share a line number.
        _variables.pop("__warningregistry__", None)
        try:
            with redirect_stdout(_Output(call, "out")), redirect_stderr(_Output(call, "warning")):
                await _packages.load_imports(source)
                value = await evaluate(source, _variables, cancel_url)
                if value is not None:
                    _variables["_"] = value
                    pprint(value, width=100, compact=True, sort_dicts=False)
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            _Output(call, "error").write(_traceback_of(error))
        finally:
            # Kept, they would hold on to data that its tab has let go of.
            for name in offered:
                del _builtins[name]


@action
async def wait_until_idle(call: Call) -> None:
    """Return once no entry is running. A cancelled one can catch that, and go on."""
    async with _turn:
        return


def _install(files: list[str]) -> str:
    projects = [project_of(file) for file in files]
    wanted = projects[0] if len(projects) == 1 else projects
    return f"await micropip.install({wanted!r}, verbose=True)"


def _traceback_of(error: BaseException) -> str:
    """Start at the user's code, and leave Tilewave's own frames out of a refusal."""
    report = traceback.TracebackException.from_exception(error)
    frames = list(dropwhile(lambda frame: not is_users(frame.filename), report.stack))
    is_refusal = isinstance(error, TilewaveError)
    report.stack[:] = [frame for frame in frames if is_users(frame.filename) or not is_refusal]
    return "".join(report.format(chain=not is_refusal)).replace(f"{TilewaveError.__module__}.", "")
