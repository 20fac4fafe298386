"""Where a matrix saved as text has its header, its names and its numbers."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO

from tilewave.core.errors import InputError
from tilewave.formats.expression.gene_names import are_mostly_distinct
from tilewave.formats.expression.non_genes import is_neither_gene_nor_cell
from tilewave.formats.streams import MAX_LINE_BYTES, whole_lines
from tilewave.formats.tables.barcodes import BARCODE, are_row_numbers
from tilewave.formats.tables.missing_values import is_missing
from tilewave.formats.tables.sheets import Row, find_separator, split_fields
from tilewave.formats.text import decode_pieces

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
NOT_A_MATRIX = (
    "This is not a matrix that Tilewave reads. Choose an .h5ad, 10x or .loom file, or a CSV or TSV "
    "table of numbers with names in its header and first column."
)
_ID_HEADING = re.compile(
    r"|x|v1|#|n[or]\.?|rows?|genes?|cells?|(.*[\W_])?id|entrez.*", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W\d_]")
_NUMBER_WITH_LETTERS = re.compile(r"[+-]?Inf(inity)?|[\d.,+-]+E[+-]?\d+", re.IGNORECASE)

# A line's number, from 1, and its text.
Line = tuple[int, str]


@dataclass(frozen=True)
class TextLayout:
    """`text_columns` are those of names and annotations. `sample` starts at line `first_row`."""

    separator: str
    header: Row
    text_columns: list[int]
    first_row: int
    sample: list[Row]

    @cached_property
    def value_columns(self) -> list[int]:
        return sorted(set(range(len(self.header))) - set(self.text_columns))

    @cached_property
    def value_headings(self) -> list[str]:
        return [self.header[at] for at in self.value_columns]

    def sample_of(self, column: int) -> list[str]:
        return _column(self.sample, column)

    def cut(self, line: str) -> tuple[list[str], str]:
        """Return a line's text fields, and its numbers still joined by the separator."""
        separator = self.separator
        if self.text_columns[-1] >= len(self.text_columns):
            return self._cut_anywhere(line)
        # The text comes first, so the numbers need not be split.
        texts = []
        for _ in self.text_columns:
            line = line.lstrip(" ")
            closing = line.find('"' + separator, 1) if line.startswith('"') else -1
            if closing > 0:
                text, line = line[1:closing].replace('""', '"'), line[closing + 2 :]
            else:
                text, _, line = line.partition(separator)
            texts.append(text.strip())
        return texts, line.rstrip(separator + " ")

    def _cut_anywhere(self, line: str) -> tuple[list[str], str]:
        [fields] = split_fields([line.rstrip(self.separator + " ")], self.separator)
        fields += [""] * (self.text_columns[-1] + 1 - len(fields))
        texts = [fields.pop(at).strip() for at in reversed(self.text_columns)][::-1]
        numbers = self.separator.join(fields)
        if numbers.count(self.separator) >= len(fields):
            numbers = self.separator.join(f'"{field}"' for field in fields)
        return texts, numbers


def filled_lines(stream: IO[bytes]) -> Iterator[Line]:
    """Yield the lines that are neither blank nor comments."""
    for number, line in enumerate(_lines(stream), 1):
        if line.strip(' \t,;|"') and not line.startswith(("# ", "```")):
            yield number, line


def fields_of(line: str, separator: str) -> Row:
    [fields] = split_fields([line.rstrip(separator + " ")], separator)
    return [value.strip() for value in fields]


def is_word(value: str) -> bool:
    """Return whether a field is text, and no attempt at a number."""
    return bool(_LETTER.search(value)) and not (
        is_missing(value) or _NUMBER_WITH_LETTERS.fullmatch(value)
    )


def is_row_of_words(fields: Row) -> bool:
    distinct = set(fields)
    return not any(map(NUMBER.fullmatch, distinct)) and any(map(is_word, distinct))


def find_layout(head: list[Line], known_cells: Collection[str]) -> TextLayout:
    """Work out a table's layout from its first lines."""
    if any("\0" in text for _, text in head):
        raise InputError(NOT_A_MATRIX)
    separator = find_separator([text for _, text in head])
    rows = [fields_of(text, separator) for _, text in head]
    width = sorted(map(len, rows))[len(rows) // 2] if rows else 0
    # A title is shorter than the header, which R leaves one field short.
    at = next((at for at, row in enumerate(rows) if len(row) >= max(2, width - 1)), len(rows))
    if at + 1 >= len(rows):
        raise InputError(NOT_A_MATRIX)
    header, body = rows[at], rows[at + 1 :]
    if len(header) == max(map(len, body[:3])) - 1:
        header = ["", *header]
    # An empty column counts as text, so that it is not parsed.
    empty = {at for at, name in enumerate(header) if not name and not any(_column(body, at))}
    with_words = empty | _columns_of_words(
        [row for row in body if not is_row_of_words(row[1:])] or body
    )
    text_columns = [
        column
        for column, name in enumerate(header)
        if (column in with_words or is_neither_gene_nor_cell(name))
        and name not in known_cells
        and not BARCODE.search(name)
    ]
    layout = TextLayout(separator, header, text_columns, at + 1, body)
    named_elsewhere = any(could_name(layout.sample_of(column)) for column in text_columns)
    if 0 in text_columns or (named_elsewhere and not _are_ids(header[0], layout.sample_of(0))):
        return layout
    first, second = (re.sub(r"\d+", "0", BARCODE.sub("A", name)) for name in (*header, "")[:2])
    is_like_next = first == second and is_word(first) and not _ID_HEADING.fullmatch(header[0])
    if is_like_next and not any(map(is_word, layout.sample_of(0))):
        raise InputError("The table has no first column that names every row. Add the names.")
    return replace(layout, text_columns=[0, *text_columns])


def could_name(values: Sequence[str]) -> bool:
    return are_mostly_distinct(values) and any(map(is_word, values))


def _column(rows: list[Row], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row)]


def _are_ids(heading: str, values: Sequence[str]) -> bool:
    """Return whether a first column without words holds row numbers or IDs, and not values."""
    return (
        bool(_ID_HEADING.fullmatch(heading)) or are_row_numbers(values) or any(map(is_word, values))
    )


def _columns_of_words(rows: list[Row]) -> set[int]:
    """Return the columns with words, and with no more numbers than Excel's dates explain."""
    n_words = Counter[int]()
    for row in rows:
        if words := set(filter(is_word, set(row))):
            n_words.update(at for at, value in enumerate(row) if value in words)
    return {
        at
        for at, count in n_words.items()
        if 4 * sum(bool(NUMBER.fullmatch(value)) for value in _column(rows, at)) <= count
    }


def _lines(stream: IO[bytes]) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    for piece in decode_pieces(whole_lines(stream)):
        *lines, rest = (rest + newlines.decode(piece)).split("\n")
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(NOT_A_MATRIX)
        yield from lines
    yield rest
