"""Loads the packages that `tilewave build --package` bundled. It loads only in a browser."""

import json
from contextlib import suppress

import js
import micropip
import pyodide_js
from pyodide.code import find_imports
from pyodide.ffi import create_proxy, to_js
from pyodide.http import pyfetch

from tilewave.core.errors import TilewaveError
from tilewave.host.page import site_url


class BundledPackages:
    """Pyodide's own loader installs them, with what they depend on, and checks their hashes."""

    def __init__(self) -> None:
        self._providers: dict[str, str] | None = None

    async def providers(self) -> dict[str, str]:
        """Return the package of each module that can be imported this way."""
        if self._providers is None:
            response = await pyfetch(site_url("bundled/packages.json"))
            response.raise_for_status()
            listing = await response.json()
            known = json.loads(js.JSON.stringify(pyodide_js.lockfile.packages))
            # The site's own NumPy is in use, and Pyodide must not put its own over it.
            for name in listing["installed"]:
                setattr(pyodide_js.loadedPackages, known[name]["name"], "default channel")
            bundled = {name: known[name] for name in listing["bundled"]}
            # A wheel that needs one of them then gets it too.
            micropip.compatibility_layer.lockfile_packages.update(bundled)
            self._providers = {
                module: name for name, package in bundled.items() for module in package["imports"]
            }
        return self._providers

    async def load_imports(self, source: str) -> None:
        """Load those that the code imports. Running it is what reports a mistake in it."""
        providers, wanted = await self.providers(), set[str]()
        with suppress(ValueError, RecursionError):
            wanted = {providers[each] for each in find_imports(source) if each in providers}
        if not wanted:
            return
        problems: list[str] = []
        ignore, note = create_proxy(lambda _: None), create_proxy(problems.append)
        loading = pyodide_js.loadPackage(
            to_js(sorted(wanted)), messageCallback=ignore, errorCallback=note
        )
        # The loader goes on after Cancel, and may still call these.
        await loading.finally_(lambda: (ignore.destroy(), note.destroy()))
        if problems:
            raise TilewaveError(f"{' '.join(problems)} Check the connection to this site.")
