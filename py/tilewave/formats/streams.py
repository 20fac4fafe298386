"""Reads a file or a member of an archive from start to end, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, cast

from tilewave.core.errors import InputError
from tilewave.formats.archives import ReadSlice, SliceStream
from tilewave.host.files import UserFile, naming_file

_GZIP_SIGNATURE = b"\x1f\x8b"
# The empty block that ends every whole bgzip file. All blocks start alike, but for time and system.
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
CHUNK_BYTES = 4 << 20
_START_BYTES = 512
MAX_LINE_BYTES = 64 << 20
MAX_TEXT_BYTES = 8 << 30
MAX_STORED = 100_000_000


@dataclass(frozen=True)
class UnpackedFile:
    """A member of an archive."""

    name: str
    size: int
    read: ReadSlice


ReadableFile = UserFile | UnpackedFile


@contextmanager
def open_source(source: ReadableFile, buffer_bytes: int = 0) -> Iterator[IO[bytes]]:
    """Yield the unpacked bytes. Any InputError raised meanwhile gains the source's name."""
    stream = io.BufferedReader(SliceStream(source.read, source.size), buffer_bytes or CHUNK_BYTES)
    with naming_file(source.name):
        _require_bgzip_end(source)
        try:
            is_packed = source.read(0, 2) == _GZIP_SIGNATURE
            yield cast(IO[bytes], gzip.open(stream)) if is_packed else stream  # noqa: SIM115
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(
                "The compressed file is damaged or incomplete. Download or copy it again."
            ) from error


def _require_bgzip_end(file: ReadableFile) -> None:
    """Refuse a bgzip file that was cut between two blocks, which gzip alone takes for whole."""
    head, end_at = file.read(0, 16), max(file.size - len(_BGZIP_END), 0)
    is_bgzip = head[:4] == _BGZIP_END[:4] and head[12:] == _BGZIP_END[12:16]
    if is_bgzip and file.read(end_at, len(_BGZIP_END)) != _BGZIP_END:
        raise InputError(
            "The compressed file is incomplete: bgzip's end marker is missing. Download or copy "
            "it again."
        )


def read_start(file: ReadableFile) -> bytes:
    """Return enough unpacked bytes to tell a file's format."""
    with open_source(file, _START_BYTES) as stream:
        return stream.read(_START_BYTES)


def read_whole(file: ReadableFile, max_bytes: int, too_large: str) -> bytes:
    """Return the unpacked bytes, or refuse them with this message as soon as they are too many."""
    with open_source(file) as stream:
        if file.size > max_bytes:
            raise InputError(too_large)
        if not isinstance(stream, gzip.GzipFile):
            return file.read(0, file.size)
        whole = io.BytesIO()
        while piece := stream.read(CHUNK_BYTES):
            whole.write(piece)
            if whole.tell() > max_bytes:
                raise InputError(too_large)
        return whole.getvalue()


def whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the rest of a stream in large pieces, each ending where a line does."""
    while chunk := stream.read(CHUNK_BYTES):
        tail = stream.readline(MAX_LINE_BYTES)
        if len(tail) == MAX_LINE_BYTES or stream.tell() > MAX_TEXT_BYTES:
            raise InputError(
                f"The text passes the limit of {MAX_TEXT_BYTES >> 30} GB, or of "
                f"{MAX_LINE_BYTES >> 20} MB for a line. Save the matrix as .h5ad."
            )
        yield chunk + tail


def require_room(n_stored: int) -> None:
    if n_stored > MAX_STORED:
        raise InputError(
            f"The matrix has over {MAX_STORED:,} non-zero values, the limit for text, which is "
            "held in memory. Use it as .h5ad or 10x .h5, which are read in slices."
        )
