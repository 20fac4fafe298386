"""Gives micropip the wheels that are here in place of the network. It loads only in a browser."""

import json
import logging
from typing import Any
from urllib.parse import quote

import micropip
from micropip.package_index import ProjectInfo
from micropip.wheelinfo import WheelInfo
from pyodide.http import pyfetch

from tilewave.core.errors import InputError
from tilewave.host.page import site_url

__all__ = ["LocalWheels", "micropip"]

_REMEDY = (
    "The page fetches nothing from elsewhere: drop the wheel on this tab, or bundle it with "
    "`tilewave build --wheel`, and install again."
)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage())


class LocalWheels:
    """Wheels by file name: those that were `dropped`, and those that the site bundles."""

    def __init__(self) -> None:
        self.dropped: dict[str, bytes] = {}
        # micropip has no setting for this. These are all its ways out, in the version that is
        # pinned: the index, Pyodide's own list of packages, and a wheel's address.
        micropip.package_index.query_package = self._releases
        ways_out = micropip.compatibility_layer
        ways_out.lockfile_packages = {}
        ways_out.fetch_bytes = self._read
        # Its own handler keeps the standard output of start-up, which the user never sees.
        logging.getLogger("micropip").handlers = [_Printer()]

    async def file_names(self) -> list[str]:
        return sorted({*json.loads(await _fetch_bundled("index.json")), *self.dropped})

    async def _releases(self, project: str, *_indexes: object, **_options: object) -> Any:
        releases: dict[object, list[Any]] = {}
        for wheel in map(WheelInfo.from_url, await self.file_names()):
            if wheel.name == project:
                releases.setdefault(wheel.version, []).append(wheel)
        if not releases:
            raise InputError(f"{project} is needed, and there is no wheel of it here. {_REMEDY}")
        return ProjectInfo(project, releases)

    async def _read(self, address: str, _options: object) -> bytes:
        if address in self.dropped:
            return self.dropped[address]
        if address not in await self.file_names():
            raise InputError(f"{address} is not among the wheels here. {_REMEDY}")
        return await _fetch_bundled(address)


async def _fetch_bundled(name: str) -> bytes:
    response = await pyfetch(site_url(f"bundled/{quote(name)}"))
    response.raise_for_status()
    return bytes(await response.bytes())
