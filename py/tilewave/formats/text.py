"""Turns the bytes of a user's file into text."""

import codecs
import math
from collections.abc import Iterator
from itertools import chain

# UTF-16 needs its byte-order mark. Latin-1 fits any bytes, so there is always an answer.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Return text as editors, Excel and Windows save it, without a byte-order mark."""
    from charset_normalizer import from_bytes

    # The first encoding that fits all the bytes wins. Left to judge by how the text looks, the
    # library takes some valid UTF-8 for cp1252, so it is given only one character to look at.
    fits = from_bytes(
        data.removeprefix(codecs.BOM_UTF8),
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    return str(fits.best())


def decode_pieces(pieces: Iterator[bytes]) -> Iterator[str]:
    """Decode a stream too large to hold, whose pieces each end with the byte of a line feed."""
    first = next(pieces, b"")
    pieces = chain([first], pieces)
    # In UTF-16 that byte is half a character, and only the first piece has the mark.
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.iterdecode(pieces, "utf_16", "replace")
    return map(decode, pieces)
