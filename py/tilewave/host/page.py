"""The worker's end of the bridge to the page (web/js/python.js). It loads only in a browser."""

import asyncio
import json
from collections.abc import Iterable
from typing import Any, Protocol

import js
from polyscript import config
from pyodide.code import run_js
from pyodide.ffi import create_proxy, to_js

from tilewave.host.files import UserFile, from_browser


def site_url(path: str) -> str:
    """Return the full address of one of the site's files. A worker has no base to resolve by."""
    return str(js.URL.new(path, config.site).href)


async def import_module(path: str) -> Any:
    """Import one of the site's ES modules into the worker."""
    return await run_js("url => import(url)")(site_url(path))


class Listener(Protocol):
    def start(self, call_id: int, name: str, args: str, files: list[UserFile]) -> None: ...

    def cancel(self, call_id: int) -> None: ...


class Page:
    """The far end of a `MessagePort`. Messages are copied across, so no proxy outlives one."""

    def __init__(self, port: Any) -> None:
        self._port = port

    def listen(self, listener: Listener) -> None:
        def receive(event: Any) -> None:
            message = event.data
            if message.type == "cancel":
                listener.cancel(message.id)
            else:
                files = [from_browser(file) for file in message.files]
                listener.start(message.id, message.name, message.args, files)

        self._port.onmessage = create_proxy(receive)

    def send_progress(self, call_id: int, value: object) -> None:
        self._post(type="progress", id=call_id, json=json.dumps(value, allow_nan=False))

    def send_result(self, call_id: int, value: object) -> None:
        self._post(type="result", id=call_id, json=json.dumps(value, allow_nan=False))

    def send_error(self, call_id: int, message: str) -> None:
        self._post(type="error", id=call_id, message=message)

    async def send_file(
        self, call_id: int, name: str, media_type: str, chunks: Iterable[str | bytes]
    ) -> None:
        parts = js.Array.new()
        for chunk in chunks:
            # As a Blob, a chunk leaves the worker's heap; the pause lets a cancellation in.
            parts.push(js.Blob.new(to_js([chunk])))
            await asyncio.sleep(0)
        file = js.File.new(parts, name, type=media_type)
        self._post(type="file", id=call_id, file=file)

    def _post(self, **message: object) -> None:
        self._port.postMessage(to_js(message, create_pyproxies=False))
