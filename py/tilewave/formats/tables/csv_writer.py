"""Tables written as CSV, a piece at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROWS_PER_CHUNK = 16_384
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@]")
# Signed numbers, and labels made of signs alone such as "+" or "-/-", run nothing.
_PLAIN_LABEL = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+\-/]+")
# Semicolons and tabs separate the fields in some spreadsheets.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_chunks(
    columns: Sequence[str], tables: Iterable[Mapping[str, NDArray[Any]]]
) -> Iterator[str]:
    """Yield a header and then the rows of each table, in pieces that end at a line's end.

    NaN is an empty field, and floats read back exactly. Text that a spreadsheet would run as a
    formula gets a leading apostrophe.
    """
    yield ",".join(map(_text_field, columns)) + "\n"
    for table in tables:
        for start in range(0, len(table[columns[0]]), _ROWS_PER_CHUNK):
            fields = [_fields(table[name][start : start + _ROWS_PER_CHUNK]) for name in columns]
            yield "\n".join(map(",".join, zip(*fields, strict=True))) + "\n"


def _fields(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind not in "biuf":
        return list(map(cache(_text_field), map(str, values.tolist())))
    # Python prints numbers faster than NumPy, but would give a float32 seventeen digits.
    is_narrow_float = values.dtype.kind == "f" and values.itemsize < 8
    fields = list(map(str, values if is_narrow_float else values.tolist()))
    for row in np.flatnonzero(np.isnan(values)).tolist():
        fields[row] = ""
    return fields


def _text_field(text: str) -> str:
    if _FORMULA_START.match(text) and not _PLAIN_LABEL.fullmatch(text):
        text = "'" + text
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text
