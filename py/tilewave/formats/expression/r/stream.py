"""The bytes of an .rds or .RData file, unpacked and in order."""

import bz2
import gzip
import io
import lzma
import re
import struct
import zlib
from collections.abc import Callable
from typing import IO, Any

from tilewave.core.errors import InputError
from tilewave.formats.archives import SliceStream
from tilewave.formats.streams import ReadableFile

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)
# save() writes the first part. Then come the form, big-endian, little-endian or text, and version.
_START = re.compile(rb"(RD[XBA][23]\r?\n)?(X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n)")
_BUFFER_BYTES = 1 << 16
_LONGEST_ENCODING_NAME = 63


def damaged(cause: str) -> InputError:
    return InputError(
        f"The R file is damaged or incomplete ({cause}). Download, copy or save it again."
    )


def is_r_file(file: ReadableFile) -> bool:
    try:
        return bool(_START.match(_unpacked(_packed(file, _BUFFER_BYTES)).read(16)))
    except _DAMAGE:
        return False


def _packed(file: ReadableFile, buffer_bytes: int) -> IO[bytes]:
    # A file that R is still writing grows meanwhile, and is then refused as incomplete.
    def read(start: int, count: int) -> bytes:
        return file.read(start, min(count, file.size - start))

    return io.BufferedReader(SliceStream(read, file.size), buffer_bytes)


def _unpacked(stream: Any) -> Any:
    # GEO gzips files that R has compressed already.
    for _ in range(2):
        start = stream.peek(8)
        for signature, decompress in _DECOMPRESSORS.items():
            if start.startswith(signature):
                stream = io.BufferedReader(decompress(stream), _BUFFER_BYTES)
    return stream


class RStream:
    """Starts after the header of a file that `is_r_file`. `order` is its numbers' byte order."""

    def __init__(self, file: ReadableFile) -> None:
        self._size, self._packed = file.size, _packed(file, 1 << 20)
        self._stream, self.position = _unpacked(self._packed), 0
        form = self.read(2)
        if form == b"RD":
            form = self.read(5)[3:]
        if form not in (b"X\n", b"B\n"):
            raise InputError("R saved this file as text. Save it again without ascii = TRUE.")
        self.order = ">" if form == b"X\n" else "<"
        self._integer = struct.Struct(f"{self.order}i").unpack
        version, _, _ = self.integer(), self.integer(), self.integer()
        if version == 3:
            self.read(self.count(_LONGEST_ENCODING_NAME))

    @property
    def share_read(self) -> float:
        return self._packed.tell() / self._size

    def read(self, count: int) -> bytes:
        if len(data := self._read_up_to(count)) < count:
            raise damaged("it ends too soon")
        self.position += count
        return data

    def integer(self) -> int:
        number: int = self._integer(self.read(4))[0]
        return number

    def count(self, most: int = 1 << 31) -> int:
        if not 0 <= (number := self.integer()) <= most:
            raise damaged("a length is impossible")
        return number

    def length(self) -> int:
        """Return a vector's length, which takes two more words from 2^31 on."""
        if (number := self.integer()) == -1:
            return self.count() << 32 | self.integer() & 0xFFFFFFFF
        if number < 0:
            raise damaged("a length is impossible")
        return number

    def finish(self) -> None:
        """Read past the end, which is when the compression's checksum is tested."""
        if self._read_up_to(1):
            raise damaged("more follows its end")

    def _read_up_to(self, count: int) -> bytes:
        try:
            data: bytes = self._stream.read(count)
        except _DAMAGE as error:
            raise damaged("it cannot be unpacked") from error
        return data
