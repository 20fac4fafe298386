"""The lists that name a Matrix Market file's cells and genes, with or without a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tilewave.formats.expression.gene_list import name_feature_types
from tilewave.formats.expression.gene_names import (
    ENSEMBL_ID,
    SYMBOL_COLUMN,
    are_mostly_distinct,
    mostly,
)
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.barcodes import BARCODE, are_row_numbers
from tilewave.formats.tables.missing_values import without_missing
from tilewave.formats.tables.sheets import (
    SAMPLE_LINES,
    Row,
    find_separator,
    read_table_bytes,
    split_fields,
    table_text,
)
from tilewave.host.files import naming_file

_WORD = r"barcodes?|bc|wells|cells?|genes?|features?|ids?|names?|symbols?|index|ensembl|short|hgnc"
# R heads a bare list x, V1 or rownames(counts).
_HEADING = re.compile(rf"(({_WORD})[\s._-]?)+|(?-i:x|V1)|(row|col)names.*", re.IGNORECASE)
_OTHER_FEATURES = re.compile(r".* Capture|Peaks")
_PLAINLY_A_NAME = re.compile(f"{BARCODE.pattern}|{ENSEMBL_ID.pattern}")
_MOST_TITLE_ROWS = 10
_NUMBER = re.compile(r"^[\d.,+-]+$")


@dataclass(frozen=True)
class NameList:
    """`header` is empty where the list has none. `columns` has at least one."""

    header: Sequence[str]
    columns: Sequence[Sequence[str]]

    def __len__(self) -> int:
        return len(self.columns[0])

    def cell_names(self) -> Sequence[str]:
        return next((each for each in self.columns if mostly(BARCODE, each)), self.columns[0])

    def gene_columns(self) -> dict[str, Sequence[str]]:
        ids = next((each for each in self.columns if mostly(ENSEMBL_ID, each)), self.columns[0])
        others = [
            (heading, column)
            for heading, column in zip_longest(self.header, self.columns, fillvalue="")
            if column is not ids and any(column) and not mostly(_NUMBER, column)
        ]
        named = (column for heading, column in others if SYMBOL_COLUMN.fullmatch(str(heading)))
        # Without a header, the symbols are in one of the first two columns.
        leading = (each for _, each in others if each in self.columns[: 1 if self.header else 2])
        symbols = next(named, None) or next(filter(are_mostly_distinct, leading), ids)
        # A table from R has NA for a gene without a symbol. In a bare list, nan is a fly's gene.
        given = without_missing(symbols) if self.header else symbols
        filled = [symbol or own for symbol, own in zip(given, ids, strict=True)]
        return {"gene_symbols": filled, "gene_ids": ids}

    def feature_types(self) -> Sequence[str]:
        """Return the column that tells genes from antibodies. Others hold chromosomes, say."""
        for at, column in enumerate(self.columns):
            has_types = name_feature_types(column) or any(
                map(_OTHER_FEATURES.fullmatch, set(column))
            )
            if has_types and (at > 1 or not are_mostly_distinct(column)):
                return column
        return ()


def read_name_list(source: ReadableFile) -> NameList:
    with naming_file(source.name):
        lines = [line for line in table_text(read_table_bytes(source)).splitlines() if line.strip()]
        lines = [line for line in lines if not line.startswith("```")]
        del lines[: _count_titles(lines[:SAMPLE_LINES])]
        head = lines[:SAMPLE_LINES]
        separator = _separator(head)
        if not any(separator in line or '"' in line for line in head):
            # The barcodes of a raw matrix are millions, too many to hold a row for each.
            names = [line.strip() for line in lines]
            n_above = int(_is_header([[name] for name in names[:2]]))
            return NameList(names[:n_above], [names[n_above:]])
        rows = [list(map(str.strip, row)) for row in split_fields(lines, separator)]
    rows = _below_title([row for row in rows if any(row)])
    header = rows.pop(0) if _is_header(rows[:2]) else []
    columns: list[Sequence[str]] = list(zip_longest(*rows, fillvalue="")) or [()]
    if separator == " " and not header and len(columns) > 3:
        columns[2:] = [[" ".join(row[2:]) for row in rows]]
    # R puts no heading over the row names.
    if header and len(header) == len(columns) - 1:
        header = ["", *header]
    if len(columns) > 1 and (header or len(columns[0]) > 1) and are_row_numbers(columns[0]):
        header, columns = header[1:], columns[1:]
    return NameList(header[: len(columns)], columns)


def _separator(lines: Sequence[str]) -> str:
    """A mark inside the names, as in "cell 1" or "S1|AAAC", would leave their starts alike."""
    separator = find_separator(lines)
    starts = [line.strip().partition(separator)[0] for line in lines]
    return separator if separator in ",;" or are_mostly_distinct(starts) else "\t"


def _count_titles(lines: Sequence[str]) -> int:
    """Count the lines of words above a list of barcodes or IDs that has no header."""
    first = next((at for at, line in enumerate(lines) if _PLAINLY_A_NAME.match(line)), 0)
    # Under other separators than tabs, such a line could be the header.
    is_bare = first and ("\t" in lines[first] or not re.search("[,; ]", lines[first].strip()))
    are_titles = all(" " in line and "\t" not in line.strip() for line in lines[:first])
    return first if is_bare and are_titles else 0


def _below_title(rows: list[Row]) -> list[Row]:
    """A title fills fewer fields than the header under it."""
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if at and _is_header(rows[at : at + 2]):
            width = sum(map(bool, row))
            if all(
                sum(map(bool, above)) < width or above[0].startswith("#") for above in rows[:at]
            ):
                return rows[at:]
    return rows


def _is_header(rows: Sequence[Sequence[str]]) -> bool:
    if len(rows) < 2:
        return False
    first, second = rows
    own = [field for field in first if field not in second]
    # pandas numbers the columns that have no names.
    is_numbered = list(first) == ["0"] and not second[0].isdigit()
    return is_numbered or (not first[0] and bool(second[0])) or any(map(_HEADING.fullmatch, own))
