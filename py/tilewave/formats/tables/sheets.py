"""The rows of a table that was saved as text or as an Excel workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from tilewave.core.errors import InputError
from tilewave.formats.streams import ReadableFile, read_whole
from tilewave.formats.tables.missing_values import mark_quoted_words
from tilewave.formats.tables.xlsx import read_xlsx
from tilewave.formats.text import decode

MAX_TABLE_BYTES = 256 << 20
SAMPLE_LINES = 50
# In order of trust: commas also mark decimals, and spaces also lie inside names.
_SEPARATORS = "\t;,| "
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_TOO_LARGE = (
    f"The table is larger than {MAX_TABLE_BYTES >> 20} MB, the limit. "
    "Keep only the rows and columns that you need."
)

Row = list[str]


def read_sheets(file: ReadableFile) -> dict[str, list[Row]]:
    """Return each sheet's rows, with fields trimmed and blank rows left out. Text is one sheet."""
    data = read_table_bytes(file)
    if data.startswith(OLD_EXCEL):
        raise InputError("This workbook is an old .xls, or locked. Save it as .xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        return {name: _tidied(rows) for name, rows in read_xlsx(data).items()}
    lines = io.StringIO(mark_quoted_words(table_text(data)), newline=None).readlines()
    return {"": _tidied(split_fields(lines, find_separator(lines[:SAMPLE_LINES])))}


def read_table_bytes(source: ReadableFile) -> bytes:
    return read_whole(source, MAX_TABLE_BYTES, _TOO_LARGE)


def table_text(data: bytes) -> str:
    if _CONTROL_CHARACTER.search(text := decode(data)):
        raise InputError("This is not a table of text, or it is damaged. Save or copy it again.")
    return text


def find_separator(lines: Sequence[str]) -> str:
    """Return the separator that cuts most of these lines into one number of fields."""
    lines = [line for line in lines if line.strip()]

    def agreeing(separator: str) -> int:
        unquoted = ("".join(line.strip("\r\n ").split('"')[::2]) for line in lines)
        counts = Counter(line.count(separator) for line in unquoted)
        return max((n_lines for count, n_lines in counts.items() if count), default=0)

    # A field may hold a list, as in chr1;chr1, but then the header has commas and no semicolon.
    choices = _SEPARATORS.replace(";", "") if agreeing(",") > agreeing(";") else _SEPARATORS
    trusted = (separator for separator in choices if 2 * agreeing(separator) > len(lines))
    return next(trusted, None) or max(_SEPARATORS, key=agreeing)


def split_fields(lines: Iterable[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return list(reader)
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num:,} is not a row of a table ({error}). Export the table again."
        ) from error


def _tidied(rows: Iterable[Row]) -> list[Row]:
    trimmed = (list(map(str.strip, row)) for row in rows)
    return [row for row in trimmed if any(row) and not row[0].startswith("```")]
