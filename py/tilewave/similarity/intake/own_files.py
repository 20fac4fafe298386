"""Recognises the files that Compare writes, which are nobody's work wherever they are saved."""

import re
import zlib
from contextlib import suppress

from tilewave.formats.text import decode

KEY_COLUMNS = ("person", "name", "group")
HEAD_BYTES = 2048


def _header(*columns: str) -> str:
    """A spreadsheet may have saved it again, with quotes or another separator."""
    return '"?' + '"?[,;\t]"?'.join(columns) + r'[\w",;\t]*\r?\n'


_OPENINGS = {
    "report": r"(?i:<!doctype html>).*default-src 'none'.*<title>Similarity report",
    "table": _header("a", "b", "similarity", "share_a", "share_b", "longest"),
    "key": _header(*KEY_COLUMNS) + r'"?Person \d',
    "review": r'\s*\{\s*("version"\s*:\s*\d+\s*,\s*)?"format"\s*:\s*"tilewave-review"',
}


def own_kind(data: bytes) -> str | None:
    """Return "report", "table", "key" or "review" if a file begins as one does."""
    if data.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            data = zlib.decompressobj(wbits=31).decompress(data[:HEAD_BYTES], HEAD_BYTES)
    head = decode(data[:HEAD_BYTES])
    return next((kind for kind, x in _OPENINGS.items() if re.match(x, head, re.DOTALL)), None)
