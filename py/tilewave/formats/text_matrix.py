"""A matrix as CSV or TSV, with names in its header and first column. Only non-zeros are kept."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import SparseMatrix, as_float32
from tilewave.formats.expression_file import GENES_IN_ROWS
from tilewave.formats.orientation import settle_orientation
from tilewave.formats.plain_file import PlainFile
from tilewave.formats.sheets import SAMPLE_LINES, decode, find_separator, split_fields
from tilewave.formats.streams import Source, open_source, require_room, whole_lines

MAX_NAMES = 5_000_000
_CHARACTERS_PER_BATCH = 2 << 20
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_NOT_A_NAME = re.compile(r"[\d\s.,+-]*|NA|NaN|[+-]?Inf|[\d.,+-]+E[+-]?\d+", re.IGNORECASE)
# A comma that cannot be grouping thousands.
_DECIMAL_COMMA = re.compile(r",(?!\d{3}(?!\d|[eE]))|(?<!\d)0,|\d{4},")
_GROUPING_POINT = re.compile(r"(?<!\d)[1-9]\d{0,2}\.\d{3}(?![\deE])")
_TOTAL = re.compile(r"(grand )?totals?", re.IGNORECASE)
_NOT_A_MATRIX = (
    "This is not a matrix that Tilewave reads. Choose an .h5ad, 10x or .loom file, or a CSV or TSV "
    "table of numbers with names in its header and first column."
)

# A line's number, from 1, and its text.
_Line = tuple[int, str]


async def open_text_matrix(
    source: Source, orientation: str | None, barcodes: Sequence[str]
) -> PlainFile:
    with open_source(source) as stream:
        lines = _filled_lines(stream)
        head = list(islice(lines, SAMPLE_LINES))
        table, first = _start_table(head)
        for batch in _batches(chain(head[first:], lines)):
            table.add(batch)
            await asyncio.sleep(0)
        _require_names([row[0] for row in table.names], "row", "first column")
    rows = {name: [row[at] for row in table.names] for at, name in enumerate(table.name_headings)}
    row_names, notes = next(iter(rows.values())), []
    if orientation is None:
        orientation, note = settle_orientation(source.name, row_names, table.columns, barcodes)
        notes.append(note)
    by_gene = orientation == GENES_IN_ROWS
    cells, genes = (table.columns, rows) if by_gene else (row_names, {"names": table.columns})
    return PlainFile(source.name, cells, {None: (table.matrix(by_gene), genes)}, notes)


@dataclass
class _Table:
    """Each row starts with a name under each of `name_headings`, and has a value in `columns`."""

    separator: str
    name_headings: list[str]
    columns: list[str]
    names: list[list[str]] = field(default_factory=list)
    _parts: list[tuple[NDArray[Any], ...]] = field(default_factory=list)
    _n_stored: int = 0
    _has_decimal_commas: bool = False
    _has_decimal_points: bool = False

    def add(self, batch: list[_Line]) -> None:
        cut = [self._cut(text) for _, text in batch]
        self.names += [names for names, _ in cut]
        if len(self.names) > MAX_NAMES:
            raise InputError(f"The table has over {MAX_NAMES:,} rows, the limit. Save it as .h5ad.")
        numbers = [rest for _, rest in cut]
        if self.separator == ";":
            self._refuse_grouping_points("\n".join(numbers))
        if self.separator != "," and any("," in text for text in numbers):
            self._has_decimal_commas |= any(map(_DECIMAL_COMMA.search, numbers))
            if self._has_decimal_commas:
                numbers = [text.replace(",", ".") for text in numbers]
        values = self._parse(numbers)
        if values is None:
            row = next(at for at, text in enumerate(numbers) if self._parse([text]) is None)
            raise self._fault(batch[row][0], numbers[row])
        kept = values != 0
        places = np.flatnonzero(kept)
        self._n_stored += len(places)
        require_room(self._n_stored)
        indices = (places % len(self.columns)).astype(np.int32)
        self._parts.append((values.ravel()[places], indices, np.count_nonzero(kept, axis=1)))

    def matrix(self, by_gene: bool) -> SparseMatrix:
        values, indices, lengths = map(np.concatenate, zip(*self._parts, strict=True))
        pointers = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        n_rows, n_columns = len(self.names), len(self.columns)
        shape = (n_columns, n_rows) if by_gene else (n_rows, n_columns)
        return SparseMatrix(values, indices, pointers, shape, by_gene=by_gene)

    def _refuse_grouping_points(self, text: str) -> None:
        """Where semicolons separate fields, spreadsheets write a thousand as 1.000."""
        if self._has_decimal_points or "." not in text:
            return
        doubtful = _GROUPING_POINT.findall(text)
        if len(doubtful) == text.count("."):
            raise InputError(
                f"{doubtful[0]!r} could have a decimal point or a thousands separator. Save the "
                "table without thousands separators, or with commas between its fields."
            )
        self._has_decimal_points = True

    def _cut(self, text: str) -> tuple[list[str], str]:
        """Return a line's names and the rest of it, without splitting the rest."""
        names = []
        text = text.lstrip(" ")
        for _ in self.name_headings:
            closing = text.find('"' + self.separator, 1) if text.startswith('"') else -1
            if closing > 0:
                name, text = text[1:closing].replace('""', '"'), text[closing + 2 :]
            else:
                name, _, text = text.partition(self.separator)
            names.append(name.strip())
        return names, text.rstrip(self.separator + " ")

    def _parse(self, numbers: list[str]) -> NDArray[np.float32] | None:
        # NumPy would pass over a blank line, and read on past the end of one with an open quote.
        if not all(map(str.strip, numbers)) or any(map(_leaves_quote_open, numbers)):
            return None
        separator = None if self.separator == " " else self.separator
        # Counts parse faster as integers.
        are_counts = not "".join(numbers).encode().translate(None, b'0123456789\t;,| "')
        dtype = np.int64 if are_counts else np.float64
        try:
            values = np.loadtxt(
                numbers, dtype, comments=None, delimiter=separator, quotechar='"', ndmin=2
            )
        except ValueError:
            return None
        return as_float32(values) if values.shape == (len(numbers), len(self.columns)) else None

    def _fault(self, line: int, text: str) -> InputError:
        if _leaves_quote_open(text):
            return InputError(
                f"Line {line:,} opens a quote and does not close it. Check that the file is whole, "
                "and that line."
            )
        fields = _fields(text, self.separator)
        for column, value in zip(self.columns, fields, strict=False):
            if "," in value or not _NUMBER.fullmatch(value):
                return InputError(
                    f"Line {line:,} has {repr(value[:40]) if value else 'nothing'} under "
                    f"{column!r}. Write a plain number in every field, such as 0, 1234 or 1.5."
                )
        if len(fields) == len(self.columns):
            return InputError(
                f"Line {line:,} has a number that is too long, or an invisible character. "
                "Write a plain number in every field, such as 0, 1234 or 1.5."
            )
        return InputError(
            f"Line {line:,} has {len(fields):,} values, but the header names "
            f"{len(self.columns):,} columns. Check that the file is whole, and that line."
        )


def _filled_lines(stream: IO[bytes]) -> Iterator[_Line]:
    lines = (line for chunk in whole_lines(stream) for line in chunk.splitlines())
    for number, line in enumerate(lines, 1):
        if line.strip(b' \t,;|"') and not line.startswith(b"# "):
            yield number, decode(line)


def _batches(lines: Iterator[_Line]) -> Iterator[list[_Line]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        if (size := size + len(line[1])) > _CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _leaves_quote_open(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1


def _fields(text: str, separator: str) -> list[str]:
    [fields] = split_fields([text.rstrip(separator + " ")], separator)
    return [value.strip() for value in fields]


def _require_names(names: list[str], what: str, place: str) -> None:
    are_ids = all(map(str.isdigit, names)) and len(set(names)) == len(names)
    if not all(names) or (all(map(_NUMBER.fullmatch, names)) and not are_ids):
        raise InputError(f"The table has no {place} that names every {what}. Add the names.")
    if total := next(filter(_TOTAL.fullmatch, names), None):
        raise InputError(f"The {what} {total!r} is neither a gene nor a cell. Remove it.")


def _start_table(head: list[_Line]) -> tuple[_Table, int]:
    """Return an empty table, and which of these lines is its first row."""
    separator = find_separator([text for _, text in head])
    rows = [_fields(text, separator) for _, text in head]
    width = sorted(map(len, rows))[len(rows) // 2] if rows else 0
    # A title is shorter than the header, which R leaves one field short.
    at = next((at for at, row in enumerate(rows) if len(row) >= max(2, width - 1)), len(rows))
    if at + 1 >= len(rows):
        raise InputError(_NOT_A_MATRIX)
    header, body = rows[at], rows[at + 1 :]
    if len(header) == len(body[0]) - 1:
        header = ["", *header]
    n_names = 1
    while n_names < len(body[0]) and all(
        not _NOT_A_NAME.fullmatch("".join(row[n_names : n_names + 1])) for row in body[:3]
    ):
        n_names += 1
    columns = header[n_names:]
    if not columns:
        raise InputError(_NOT_A_MATRIX)
    _require_names(columns, "column", "header")
    headings = [name or "names" for name in header[:n_names]]
    return _Table(separator, headings, columns), at + 1
