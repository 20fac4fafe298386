"""Fetches packages of Pyodide's own distribution, such as SciPy, for `tilewave build`."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from http.client import HTTPException
from typing import Any
from urllib.parse import quote
from urllib.request import urlopen

from tilewave.cli.output import report
from tilewave.core.errors import InputError, TilewaveError, list_names
from tilewave.formats.wheels import MAX_WHEEL_BYTES, project_of

# Pyodide looks for its packages beside its lock file.
_FOLDER = "vendor/pyodide"
LOCK = f"{_FOLDER}/pyodide-lock.json"
# host/distribution.py reads this.
LISTING = "bundled/packages.json"
_PATIENCE_SECONDS = 60


def fetch_packages(
    site: Mapping[str, bytes], names: Iterable[str], address: str | None
) -> dict[str, bytes]:
    """Return the files that add these packages to a site, with all that they need and it lacks.

    The site's lock file comes from the pinned npm package, so `address` need not be trusted.
    """
    packages = json.loads(site[LOCK])["packages"]
    own = {_canonical(project_of(name[7:])) for name in site if name.startswith("wheels/")}
    needed = _with_dependencies(packages, names)
    address = address or default_address(site)
    files = {
        f"{_FOLDER}/{packages[name]['file_name']}": _fetch(address, packages[name])
        for name in sorted(needed - own)
    }
    listing = {"bundled": sorted(needed - own), "installed": sorted(needed & own)}
    return files | {LISTING: json.dumps(listing).encode()}


def default_address(site: Mapping[str, bytes]) -> str:
    """Return where the site's version of Pyodide says that its packages are published."""
    loader = site[f"{_FOLDER}/pyodide.js"].decode()
    [version] = re.findall(r'="(\d+\.\d+\.\d+)"', loader)
    [(before, after)] = re.findall(r"`(https://[^`$]+/v)\$\{\w+\}(/full/)`", loader)
    return f"{before}{version}{after}"


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _with_dependencies(packages: Mapping[str, Any], names: Iterable[str]) -> set[str]:
    found, left = set[str](), list(names)
    while left:
        name = _canonical(left.pop())
        if name not in packages:
            providers = [key for key, each in packages.items() if name in each["imports"]]
            alike = providers or get_close_matches(name, packages, cutoff=0.75)
            remedy = (
                f"Did you mean {list_names(alike)}?" if alike else "Add its wheel with --wheel."
            )
            raise InputError(f"Pyodide's distribution has no package {name!r}. {remedy}")
        if name not in found:
            found.add(name)
            left += packages[name]["depends"]
    return found


def _fetch(address: str, package: Mapping[str, Any]) -> bytes:
    url = f"{address.rstrip('/')}/{quote(package['file_name'])}"
    report(f"Fetching {package['name']} {package['version']}...")
    try:
        with urlopen(url, timeout=_PATIENCE_SECONDS) as response:
            content: bytes = response.read(MAX_WHEEL_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise TilewaveError(
            f"{url} could not be fetched ({error}). Check the connection, or name a copy of "
            "Pyodide's distribution with --package-url."
        ) from error
    if hashlib.sha256(content).hexdigest() != package["sha256"]:
        raise TilewaveError(
            f"{url} is not the file that this version of Pyodide published: its hash differs. "
            "Nothing was written. Try again, or name another copy with --package-url."
        )
    return content
