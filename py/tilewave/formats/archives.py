"""Lists and unpacks zips and tarballs in memory. Nothing is ever written to disk."""

import bz2
import gzip
import io
import lzma
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, cast

from tilewave.core.errors import InputError
from tilewave.formats.zip_names import decode_names

MAX_ENTRIES = 1_000_000
MAX_TAR_BYTES = 4 << 30
# Source code packs about five to one. An archive is a bomb if it passes both of these.
BOMB_BYTES = 256 << 20
BOMB_RATIO = 200

# Canvas renames a second work.tar.gz to work.tar-1.gz.
ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|(tar(-\d+)?\.)?(gz|bz2|xz))$", re.IGNORECASE)
FOREIGN_ARCHIVE = "Only zip and tar archives can be opened. Unpack this one, or ask for a zip."

_FOREIGN_STARTS = (b"Rar!", b"7z\xbc\xaf")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_CHUNK_BYTES = 1 << 16
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    IndexError,
)

# Takes a start and a count, and stops at the file's end.
ReadSlice = Callable[[int, int], bytes]


class LimitError(InputError):
    """The whole input is refused, where any other InputError costs only one file."""


@dataclass(frozen=True, slots=True)
class Member:
    """A folder's `path` ends in a slash. `read` never returns more than `size` bytes.

    In a tar that is not compressed, a file's bytes lie in the archive as they are, from `start`.
    """

    path: str
    size: int
    read: Callable[[], bytes]
    start: int | None = None


def list_members(read_slice: ReadSlice, size: int) -> Iterator[Member]:
    """Yield an archive's members, whatever its name claims. Read them in this order."""
    start = read_slice(0, 8)
    if start.startswith(_FOREIGN_STARTS):
        raise InputError(FOREIGN_ARCHIVE)
    stream = io.BufferedReader(SliceStream(read_slice, size), _CHUNK_BYTES)
    members = _zip_members(stream) if start.startswith(b"PK") else _tar_members(stream, start, size)
    with _explaining_damage():
        for count, member in enumerate(members, 1):
            if count > MAX_ENTRIES:
                raise LimitError(
                    f"This archive has more than {MAX_ENTRIES:,} entries, the limit. Unpack it, "
                    "and give the folder."
                )
            yield member


def slices_of(data: bytes) -> ReadSlice:
    return lambda start, count: data[start : start + count]


def refuse_bomb(unpacked_size: int, packed_size: int) -> None:
    if unpacked_size > max(BOMB_BYTES, BOMB_RATIO * packed_size):
        raise LimitError(
            f"The archive unpacks to more than {BOMB_BYTES >> 20} MB and {BOMB_RATIO} times its "
            "own size, the limit against archive bombs. Remove it, or its largest files."
        )


def _zip_members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    # Where the zip gives no encoding, zipfile takes it for cp437.
    unsaid = {
        info: info.orig_filename.encode("cp437")
        for info in archive.infolist()
        if not info.flag_bits & _UTF8_FLAG and info.filename == info.orig_filename
    }
    decoded = decode_names(unsaid.values())
    for info in archive.infolist():
        path = decoded[unsaid[info]] if info in unsaid else info.filename.replace("\\", "/")
        yield Member(path, info.file_size, partial(_unzip, archive, info))


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & _ENCRYPTED_FLAG:
        raise InputError("This needs a password. Unpack the zip, or ask for one without.")
    if stat.S_ISLNK(info.external_attr >> 16):
        raise InputError("A link, not a file.")
    # zipfile puts no bound on what the other methods unpack at once.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("This is packed by an unusual method. Unpack the zip first.")
    with _explaining_damage(), archive.open(info) as stream:
        return stream.read(info.file_size + 1)


def _tar_members(stream: IO[bytes], start: bytes, size: int) -> Iterator[Member]:
    is_plain = not start.startswith(tuple(_DECOMPRESSORS))
    for magic, decompress in _DECOMPRESSORS.items():
        if start.startswith(magic):
            stream = decompress(stream)
    bounded = _BoundedStream(stream, size, is_plain)
    archive = tarfile.TarFile(fileobj=cast(IO[bytes], bounded), errors="backslashreplace")
    while info := archive.next():
        if info.size < 0 or archive.offset <= info.offset:
            raise tarfile.ReadError
        at = info.offset_data if is_plain and info.isreg() and not info.issparse() else None
        yield Member(info.name + "/" * info.isdir(), info.size, partial(_untar, archive, info), at)
    # tarfile takes a cut or a broken header for the end, and stops short of the checksum.
    if bounded.tell() != archive.offset + tarfile.BLOCKSIZE or any(bounded.last_read):
        raise tarfile.ReadError
    while bounded.read(_CHUNK_BYTES):
        pass


def _untar(archive: tarfile.TarFile, info: tarfile.TarInfo) -> bytes:
    with _explaining_damage():
        if not info.isreg() or not (stream := archive.extractfile(info)):
            raise InputError("A link, not a file.")
        return stream.read()


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            "The archive is cut short, damaged, or neither zip nor tar. Fetch it again."
        ) from error


class SliceStream(io.RawIOBase):
    """A seekable stream over a file that stays where it is."""

    def __init__(self, read_slice: ReadSlice, size: int) -> None:
        self._read_slice, self._size, self._position = read_slice, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if not 0 <= position <= self._size:
            raise OSError("Outside the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._read_slice(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _BoundedStream:
    """A tarball has no index, so even listing it unpacks it. This refuses before each step."""

    def __init__(self, stream: IO[bytes], packed_size: int, is_plain: bool) -> None:
        self._stream, self._packed_size = stream, packed_size
        # Without compression, what is passed over is not read.
        self._most_bytes = max(MAX_TAR_BYTES, packed_size) if is_plain else MAX_TAR_BYTES
        self.last_read = b""

    def tell(self) -> int:
        return self._stream.tell()

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> int:
        self._require_within(position)
        return self._stream.seek(position)

    def read(self, count: int) -> bytes:
        if count < 0:
            raise tarfile.ReadError
        self._require_within(self.tell() + count)
        self.last_read = self._stream.read(count)
        return self.last_read

    def _require_within(self, position: int) -> None:
        refuse_bomb(position, self._packed_size)
        if position > self._most_bytes:
            raise LimitError(
                f"This tarball holds more than {MAX_TAR_BYTES >> 30} GB, the limit. Unpack it, "
                "and give the folder."
            )
