"""Makes a file of bytes that lay in an archive, for readers that need a real one."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tilewave.core.errors import InputError
from tilewave.host.files import BrowserFile, DiskFile, UserFile


@contextmanager
def temporary_file(name: str, pieces: Iterable[bytes]) -> Iterator[UserFile]:
    """Yield a file of these bytes, which messages call `name`."""
    if sys.platform == "emscripten":
        from js import Blob, File
        from pyodide.ffi import to_js

        blob = File.new(to_js([Blob.new(to_js([piece])) for piece in pieces]), "unpacked")
        yield BrowserFile(name, int(blob.size), blob)
    else:
        with TemporaryDirectory(prefix="tilewave-") as folder:
            try:
                with (path := Path(folder, "unpacked")).open("wb") as stream:
                    stream.writelines(pieces)
            except OSError as error:
                raise InputError(
                    f"{name}: It cannot be unpacked to {folder} ({error.strerror}). Unpack the "
                    "archive yourself, and give the folder."
                ) from error
            yield DiskFile(name, path.stat().st_size, path)
