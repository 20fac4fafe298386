"""Reads the cells of an Excel workbook, through openpyxl."""

import io
import warnings
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from itertools import islice

from tilewave.core.errors import InputError
from tilewave.formats.archives import list_members, slices_of

MAX_XML_BYTES = 256 << 20
MAX_FIELDS = 50_000_000
_LAST_ROW = 1 << 20
_DAMAGED = "This is not an .xlsx workbook, or it is damaged. Save the table again as .xlsx or CSV."


def read_xlsx(data: bytes) -> dict[str, list[list[str]]]:
    """Return the text of each visible sheet's rows. A formula gives its saved value."""
    if sum(part.size for part in list_members(slices_of(data), len(data))) > MAX_XML_BYTES:
        raise InputError(
            f"The workbook unpacks to more than {MAX_XML_BYTES >> 20} MB, the limit. "
            "Save the sheet as CSV."
        )
    from openpyxl import load_workbook

    sheets = {}
    try:
        # Its warnings are about styles and extensions, which it would lose on saving.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(
                load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            ) as book,
        ):
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    # Many writers state a wrong size, which would cut rows off.
                    sheet.reset_dimensions()
                    sheets[sheet.title] = _as_text(islice(sheet.values, _LAST_ROW))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no exception of its own for a damaged file.
        raise InputError(_DAMAGED) from error
    if not sheets:
        raise InputError(_DAMAGED)
    return sheets


def _as_text(rows: Iterable[tuple[object, ...]]) -> list[list[str]]:
    filled, width = [], 0
    for row in filter(None, rows):
        filled.append([_spell(value) for value in row])
        width = max(width, len(row))
        if width * len(filled) > MAX_FIELDS:
            raise InputError(
                f"A sheet spans more than {MAX_FIELDS:,} cells, the limit. Save it as CSV."
            )
    # A workbook leaves out empty cells, where text would have empty fields.
    return [row + [""] * (width - len(row)) for row in filled]


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
