"""Where a job's result goes: standard output, or a file that is written whole or not at all."""

import gzip
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from tilewave.cli.stopping import removed_afterwards
from tilewave.core.errors import InputError
from tilewave.formats.tables.csv_writer import ColumnsByName, csv_chunks

# Names that promise something other than text, which their programs would then fail to open.
_NOT_TEXT = frozenset(
    [
        ".xlsx",
        ".xlsm",
        ".xls",
        ".ods",
        ".numbers",
        ".docx",
        ".pdf",
        ".png",
        ".svg",
        ".bam",
        ".cram",
        ".h5ad",
        ".h5",
        ".loom",
        ".rds",
        ".rdata",
        ".parquet",
        ".feather",
        ".pkl",
        ".zip",
        ".tar",
        ".tgz",
        ".bz2",
        ".xz",
        ".zst",
    ]
)


class Output:
    """A destination for UTF-8 text. Make it before the work, so a bad one is refused at once.

    A `target` of None or "-" is standard output, and one that ends in .gz is compressed. No input
    is replaced, nor any file inside an input folder unless `may_replace` allows that file.
    """

    def __init__(
        self,
        target: str | None,
        *,
        inputs: Iterable[str | Path],
        flag: str = "-o",
        may_replace: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self._flag = flag
        self._path = None if target is None or target == "-" else Path(target)
        name = self._path.name.lower() if self._path else ""
        self._is_gzipped = name.endswith(".gz")
        self.suffix = Path(name.removesuffix(".gz")).suffix
        if self.suffix in _NOT_TEXT:
            raise InputError(
                f"{target}: Tilewave writes text, not {self.suffix} files. Give {flag} a name that "
                "says so: .csv for a table, which spreadsheets open, or .sam, .html or .txt."
            )
        if self._path is not None:
            with _explaining_failure(self._path, flag):
                _require_no_input(self._path, map(Path, inputs), may_replace, flag)
                _require_writable(self._path, flag)

    def write_table(self, tables: Iterable[ColumnsByName]) -> None:
        """Write CSV, or the same fields between tabs where the file's name asks for that."""
        self.write(csv_chunks(tables, "\t" if self.suffix in (".tsv", ".tab") else ","))

    def write(self, chunks: Iterable[str]) -> None:
        destination = (
            nullcontext(sys.stdout.buffer) if self._path is None else _open_whole(self._path)
        )
        with (
            _explaining_failure(self._path or "standard output", self._flag),
            destination as file,
            gzip.GzipFile("", "wb", 6, file) if self._is_gzipped else nullcontext(file) as stream,
        ):
            for chunk in chunks:
                stream.write(chunk.encode(errors="backslashreplace"))
            stream.flush()


def report(message: str) -> None:
    """Tell the user something, apart from the result."""
    print(message, file=sys.stderr)


def _require_no_input(
    path: Path, inputs: Iterable[Path], may_replace: Callable[[Path], bool], flag: str
) -> None:
    if not path.is_file():
        return
    for source in inputs:
        if source.is_dir():
            # Links can lead out of the folder, to a file or to another folder.
            places = [source, *source.rglob("*")]
            holders = [path, *path.resolve().parents]
            is_input = any(_is_same(each, place) for place in places for each in holders)
            is_input = is_input and not may_replace(path)
        else:
            is_input = _is_same(path, source)
        if is_input:
            raise InputError(
                f"{path}: The output would replace the input. Give {flag} another name."
            )


def _is_same(path: Path, other: Path) -> bool:
    return os.path.exists(other) and path.samefile(other)


def _require_writable(path: Path, flag: str) -> None:
    if path.is_dir():
        raise InputError(f"{path}: This is a folder. Give {flag} the name of a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path}: The file is read-only. Give {flag} another name.")
    if not _is_stream(path):
        with _draft_beside(path.resolve()) as draft:
            draft.touch()


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/null, must be written to and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _open_whole(path: Path) -> Iterator[BinaryIO]:
    if _is_stream(path):
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    with _draft_beside(target) as draft:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)


def _draft_beside(path: Path) -> AbstractContextManager[Path]:
    return removed_afterwards(path.with_name(f".tilewave-{secrets.token_hex(8)}.part"))


@contextmanager
def _explaining_failure(place: Path | str, flag: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # A reader such as `head` may stop early, which is nobody's mistake.
        raise
    except OSError as error:
        raise InputError(
            f"{place}: The result cannot be written there ({error.strerror}). "
            f"Choose another place with {flag}."
        ) from error
