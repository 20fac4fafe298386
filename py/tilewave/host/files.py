"""A file that the user named on the command line or dropped on the page."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tilewave.core.errors import InputError


@dataclass(frozen=True)
class DiskFile:
    name: str
    size: int
    path: Path

    def read(self, start: int, count: int) -> bytes:
        with _explaining_failure(self.name), self.path.open("rb") as stream:
            stream.seek(start)
            return stream.read(count)


@dataclass(frozen=True)
class BrowserFile:
    """`blob` is a JavaScript `File`. Its bytes stay on disk until a slice of them is read."""

    name: str
    size: int
    blob: Any

    def read(self, start: int, count: int) -> bytes:
        from js import FileReaderSync
        from pyodide.ffi import JsException

        try:
            piece = FileReaderSync.new().readAsArrayBuffer(self.blob.slice(start, start + count))
        except JsException as error:
            raise InputError(
                f"{self.name}: The browser cannot read this file. It may be a folder, or have "
                "been moved or changed since it was chosen. Choose the file again."
            ) from error
        return bytes(piece.to_bytes())


# `name` is what messages call the file, `size` is in bytes, and `read` stops at the file's end.
UserFile = DiskFile | BrowserFile


def from_path(path: str | os.PathLike[str]) -> UserFile:
    """Return the file at `path`, which must be an ordinary one."""
    name = printable(path)
    with _explaining_failure(name):
        status = Path(path).stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "folder" if stat.S_ISDIR(status.st_mode) else "pipe or a device"
        raise InputError(f"{name}: This is a {kind}. Give the path of a file.")
    return DiskFile(name, status.st_size, Path(path))


def printable(path: str | os.PathLike[str]) -> str:
    """Return a file's name as text. Python keeps bytes that are not UTF-8 in a form that is not."""
    return os.fsencode(path).decode(errors="backslashreplace")


def from_browser(js_file: Any) -> UserFile:
    """Return the file behind a JavaScript `File`, without reading it."""
    return BrowserFile(js_file.name, int(js_file.size), js_file)


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Put a file's name before the message of any InputError that does not start with it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise InputError(f"{name}: {error}") from error


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{name}: {error.strerror}. Check the path, and that you may read the file."
        ) from error
