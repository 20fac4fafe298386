"""Tables written as CSV, a piece at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.formats.tables.missing_values import is_missing

ColumnsByName = Mapping[str, NDArray[Any]]

_ROWS_PER_CHUNK = 16_384
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@]")
# Signed numbers, and labels made of signs alone such as "+" or "-/-", run nothing.
_PLAIN_LABEL = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+\-/]+")
# Semicolons and tabs separate the fields in some spreadsheets.
_NEEDS_QUOTES = {",": re.compile(r'[",;\t\r\n]'), "\t": re.compile(r'["\t\r\n]')}


def csv_chunks(tables: Iterable[ColumnsByName], separator: str = ",") -> Iterator[str]:
    """Yield the first table's header and then all their rows, in pieces that end at a line's end.

    NaN is an empty field, and floats read back exactly. Text that a spreadsheet would run as a
    formula gets a leading apostrophe.
    """
    for number, table in enumerate(tables):
        if not number:
            yield separator.join(_text_field(separator, name) for name in table) + "\n"
        for start in range(0, max(map(len, table.values())), _ROWS_PER_CHUNK):
            rows = slice(start, start + _ROWS_PER_CHUNK)
            fields = [_fields(column[rows], separator) for column in table.values()]
            yield "\n".join(map(separator.join, zip(*fields, strict=True))) + "\n"


def _fields(values: NDArray[Any], separator: str) -> list[str]:
    if values.dtype.kind not in "biuf":
        return list(map(cache(partial(_text_field, separator)), map(str, values.tolist())))
    # Python prints numbers faster than NumPy, but would give a float32 seventeen digits.
    is_narrow_float = values.dtype.kind == "f" and values.itemsize < 8
    fields = list(map(str, values if is_narrow_float else values.tolist()))
    for row in np.flatnonzero(np.isnan(values)).tolist():
        fields[row] = ""
    return fields


def unguarded(text: str) -> str:
    """Take away the apostrophe that keeps a spreadsheet from running a name."""
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text, 1) else text


def _text_field(separator: str, text: str) -> str:
    if _FORMULA_START.match(text) and not _PLAIN_LABEL.fullmatch(text):
        text = "'" + text
    # Bare, a name such as NA would be read as no value.
    if _NEEDS_QUOTES[separator].search(text) or (separator == "," and text and is_missing(text)):
        return '"' + text.replace('"', '""') + '"'
    return text
