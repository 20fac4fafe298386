"""A separate table of labels, with a row for each cell."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import UNLABELLED, Labels, natural_order
from tilewave.formats.expression.file import (
    ExpressionFile,
    LabelColumn,
    numbers_in_rows,
    plain_numbers,
)
from tilewave.formats.expression.gene_names import mostly
from tilewave.formats.expression.non_genes import is_summary
from tilewave.formats.expression.r.frames import read_columns
from tilewave.formats.expression.r.stream import is_r_file
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.barcodes import (
    BARCODE,
    NO_ROW,
    CellMatch,
    are_row_numbers,
    match_cells,
    repeats,
)
from tilewave.formats.tables.coordinates import Coordinates, find_axes, read_maps, read_number
from tilewave.formats.tables.csv_writer import unguarded
from tilewave.formats.tables.missing_values import unmarked, without_missing
from tilewave.formats.tables.number_columns import plain_number_columns
from tilewave.formats.tables.sample_sheet import rows_of_samples
from tilewave.formats.tables.sheets import Row, read_sheets
from tilewave.host.files import naming_file

_CELL_COLUMN = re.compile(r"(cell.?)?(barcodes?|ids?|names?)|cells?|obs.names", re.IGNORECASE)
_SAMPLE_COLUMN = re.compile(
    r"(sample|library|batch|donor|patient|lane|channel|gsm|dataset).?(ids?|names?)?|orig.ident"
    r"|(geo.)?accession",
    re.IGNORECASE,
)
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})([.,]0+)?")
_FRACTION = re.compile(r"^[+-]?\d*[.,]0*[1-9]\d*([eE][+-]?\d+)?$")
_DECIMAL = re.compile(r"-?\d+(\.\d+)?")
_DIGITS = re.compile(r"\d+")
# Subclusters may be numbered 3.1 and 3.2, but measurements take many more values.
_MOST_FRACTIONAL_LABELS = 50
_HEAD_ROWS = 50


@dataclass(frozen=True)
class LabelTable:
    """`barcodes` names each row's cell, and `columns` holds the other columns' text.

    A missing value is empty. `heading` stands over the barcodes.
    """

    name: str
    barcodes: Sequence[str]
    columns: Mapping[str, Sequence[str]]
    heading: str = ""

    @cached_property
    def axes(self) -> dict[str, tuple[str, str]]:
        """The headings that look like those of a map's two axes."""
        return find_axes(list(self.columns), self.name)

    @cached_property
    def maps(self) -> dict[str, Coordinates]:
        """The embeddings that pairs of columns hold, as rows x 2."""
        return read_maps(self.columns, self.axes)

    @cached_property
    def label_columns(self) -> tuple[LabelColumn, ...]:
        """The columns that can serve as groups, plain integers last."""
        found = []
        on_maps = {axis for name in self.maps for axis in self.axes[name]}
        for name, values in self.columns.items():
            if name in on_maps:
                continue
            distinct = list(set(values) - {""})
            is_measured = len(distinct) > _MOST_FRACTIONAL_LABELS and mostly(_FRACTION, values)
            if len(distinct) < len(values) - values.count("") and not is_measured:
                found.append((_are_whole(distinct), LabelColumn(name, len(distinct))))
        return tuple(column for _, column in sorted(found, key=lambda item: item[0]))

    @cached_property
    def _plain_numbers(self) -> dict[str, str]:
        return plain_number_columns(self.columns)

    @property
    def number_columns(self) -> tuple[str, ...]:
        return tuple(self._plain_numbers)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Return one of `number_columns`, with NaN for an empty field."""
        return np.array(list(map(read_number, self._plain_numbers[column].split("\n"))))

    def labels(self, column: str, rows: Sequence[int] | None = None) -> Labels:
        """Return the labels of these rows, or of all. `NO_ROW` and an empty field have none."""
        choices = [choice.name for choice in self.label_columns]
        if column not in choices:
            raise InputError(
                f"{self.name}: There is no label column {column!r}. "
                f"Choose from {list_names(choices)}."
            )
        values = self.columns[column]
        of_cells = values if rows is None else ["" if r == NO_ROW else values[r] for r in rows]
        spelling = {
            v: normalize("NFC", " ".join(unguarded(v).split())) for v in set(of_cells) - {""}
        }
        if are_whole := _are_whole(spelling):
            # pandas writes cluster 1 as 1.0 in a column that has a gap. NFKC mends wide digits.
            spelling = {
                value: normalize("NFKC", _WHOLE_NUMBER.sub(r"\1", value)) for value in spelling
            }
        names = sorted(set(spelling.values()), key=natural_order)
        if are_whole or all(map(_DECIMAL.fullmatch, names)):
            names.sort(key=float)
        code_of_name = {name: code for code, name in enumerate(names)}
        code_of = {value: code_of_name[name] for value, name in spelling.items()}
        codes = np.array([code_of.get(value, UNLABELLED) for value in of_cells], np.int32)
        return Labels(codes, tuple(names))

    def join(self, cell_names: Sequence[str], samples: Iterable[Labels] = ()) -> "JoinedLabels":
        """Match the rows with a matrix's cells, or else with the names in one of `samples`."""
        with naming_file(self.name):
            cells, are_ids = list(cell_names), bool(_CELL_COLUMN.fullmatch(self.heading))
            if repeated := repeats(self.barcodes):
                if list(self.barcodes) == cells:
                    return JoinedLabels(self, np.arange(len(cells)), "")
                raise InputError(
                    f"Some cells have several rows: {list_names(repeated, 3)}. Keep one row for "
                    "each cell, with its barcode in the first column."
                )
            try:
                match = match_cells(cells, self.barcodes, are_ids)
            except InputError:
                if by_sample := self._match_by_sample(cells):
                    return JoinedLabels(self, *by_sample)
                if (rows := self._rows_of_samples(samples)) is None:
                    raise
                return JoinedLabels(self, rows, "", is_of_samples=True)
            return JoinedLabels(self, *match)

    def _rows_of_samples(self, samples: Iterable[Labels]) -> NDArray[np.intp] | None:
        # R's row numbers would fit any samples that are numbered.
        is_counting = self.heading == "column 1" and are_row_numbers(self.barcodes)
        columns = [self.barcodes, *self.columns.values()][is_counting:]
        found = (rows_of_samples(labels, columns) for labels in samples)
        return next((rows for rows in found if rows is not None), None)

    def _match_by_sample(self, cells: Sequence[str]) -> CellMatch | None:
        """Barcodes may have their sample beside them, where the matrix has it before them."""
        for names in _with_samples(self.barcodes, self.columns):
            with suppress(InputError):
                return match_cells(cells, names, True)
        return None


@dataclass(frozen=True)
class JoinedLabels:
    """A table's labels in the order of a matrix's cells."""

    table: LabelTable
    _rows: NDArray[np.intp]
    _ignored: str
    is_of_samples: bool = False

    @property
    def n_matched(self) -> int:
        return int(np.count_nonzero(self._rows != NO_ROW))

    @property
    def summary(self) -> str:
        """What matched, in words."""
        matched, n_cells, n_rows = self.n_matched, len(self._rows), len(self.table.barcodes)
        text = f"{self.table.name} matches {matched:,} of {n_cells:,} cells"
        text += " by their samples" if self.is_of_samples else ""
        text += f", ignoring {self._ignored}." if self._ignored else "."
        if matched < n_cells:
            text += " The others have no label."
        if n_unused := n_rows - len(np.unique(self._rows[self._rows != NO_ROW])):
            text += f" No cell matches {n_unused:,} of its {n_rows:,} rows."
        if unread := [
            axis for m, axes in self.table.axes.items() if m not in self.table.maps for axis in axes
        ]:
            text += f" {list_names(unread)} give no map, since they hold more than numbers."
        return text

    def labels(self, column: str) -> Labels:
        """Return each cell's label. A cell without a row, or with an empty field, has none."""
        return self.table.labels(column, self._rows.tolist())

    def numbers(self, column: str) -> NDArray[Any]:
        """Return each cell's value in one of the table's `number_columns`."""
        return plain_numbers(numbers_in_rows(partial(self.table.numbers, column), self._rows))

    def embedding(self, name: str) -> Coordinates:
        """Return each cell's place on one of the table's maps, or NaN."""
        has_row = (self._rows != NO_ROW)[:, None]
        return np.where(has_row, self.table.maps[name][self._rows], np.float32("nan"))


def samples_of(file: ExpressionFile) -> Iterator[Labels]:
    """Yield the file's columns that may say which sample each cell is from."""
    for column in file.label_columns:
        if _SAMPLE_COLUMN.fullmatch(column.name):
            yield file.labels(column.name)


def read_label_table(file: ReadableFile) -> LabelTable:
    """Read a CSV, TSV, xlsx or .rds file with a column of cell names, and labels or coordinates."""
    with naming_file(file.name):
        if not is_r_file(file):
            header, rows = _split_header(_only_table(read_sheets(file)))
            return table_of_columns(file.name, _named_columns(header, rows))
        if not (columns := read_columns(file)):
            raise InputError(
                "This R file is not a data frame of labels alone. Save the table with write.csv()."
            )
        return table_of_columns(file.name, columns)


def table_of_columns(table_name: str, given: Mapping[str, Sequence[str]]) -> LabelTable:
    """Find the column that names the cells, among columns with nothing for a missing value."""
    columns = dict(given)
    names = columns.pop(heading := _cell_column(columns))
    # A last row of totals is no cell.
    n_rows = len(names) - is_summary(names[-1])
    if not all(names) or n_rows < len(names):
        kept = [row for row in range(n_rows) if names[row]]
        names = [names[row] for row in kept]
        columns = {name: [values[row] for row in kept] for name, values in columns.items()}
    if repeats(names):
        names = next((n for n in _with_samples(names, columns) if not repeats(n)), names)
    table = LabelTable(table_name, names, columns, heading)
    if not table.label_columns and not table.maps:
        raise InputError(
            "No column puts the cells in groups. Give a table with the barcodes in its first "
            "column and a cluster or cell type beside each."
        )
    return table


def _with_samples(
    names: Sequence[str], columns: Mapping[str, Sequence[str]]
) -> Iterator[Sequence[str]]:
    """Yield the names with their samples before them, for each column that may hold samples."""
    for heading in filter(_SAMPLE_COLUMN.fullmatch, columns):
        yield list(map("_".join, zip(columns[heading], names, strict=True)))


def _are_whole(values: Iterable[str]) -> bool:
    return all(map(_WHOLE_NUMBER.fullmatch, values))


def _has_barcode(row: Row) -> bool:
    return any(map(BARCODE.search, row))


def _only_table(sheets: Mapping[str, list[Row]]) -> list[Row]:
    """Return the sheet with barcodes, or else the one with several rows and columns."""
    heads = {name: rows[:_HEAD_ROWS] for name, rows in sheets.items()}
    tables = [name for name, head in heads.items() if sum(len(row) > 1 for row in head) > 1]
    tables = [name for name in tables if any(map(_has_barcode, heads[name]))] or tables
    if not tables:
        raise InputError(
            "This is not a table of labels. It needs a row for each cell, with its barcode and "
            "its label separated by a comma, a semicolon or a tab."
        )
    if len(tables) > 1:
        raise InputError(
            f"Several sheets could hold the labels: {list_names(tables)}. Save the right one alone."
        )
    return sheets[tables[0]]


def _split_header(rows: list[Row]) -> tuple[Row, list[Row]]:
    """Return the header, which may be missing or lie under a title, and the rows below it."""
    head = rows[:_HEAD_ROWS]
    first = next((at for at, row in enumerate(head) if _has_barcode(row)), None)
    if first is None:
        width = sorted(map(len, head))[len(head) // 2]
        # A title fills only its first field.
        first = next((at for at, row in enumerate(head) if any(row[max(1, width - 1) :])), 0)
        under_short_header = first > 0 and sum(map(bool, rows[first - 1])) == width - 1 > 1
        patterns = {_DIGITS.sub("0", row[0]) for row in rows[first : first + 2]}
        if len(patterns) > 1 and not under_short_header:
            first += 1
    # Titles above the header, and remarks below it, fill fewer fields.
    header = max(rows[:first][::-1], key=lambda row: sum(map(bool, row)), default=[])
    body = rows[first:]
    # R puts no heading over the row names.
    if header and all(len(row) == len(header) + 1 for row in body[:_HEAD_ROWS]):
        header = ["", *header]
    body = [row for row in body if row != header]
    if header and (long := next((row for row in body if any(row[len(header) :])), None)):
        raise InputError(
            f"The row of {long[0]!r} has {len(long)} fields, but the header has {len(header)}. "
            "Give every column a heading, and put quotes around a label that holds the separator."
        )
    return header, body


def _named_columns(header: Row, rows: list[Row]) -> dict[str, Sequence[str]]:
    columns: dict[str, Sequence[str]] = {}
    for at, fields in enumerate(zip_longest(*rows, fillvalue="")):
        name = unmarked("".join(header[at : at + 1])) or f"column {at + 1}"
        if any(values := without_missing(fields)):
            columns[f"{name} (column {at + 1})" if name in columns else name] = values
    if not columns:
        raise InputError("The table has no rows under its header. Export it again.")
    return columns


def _cell_column(columns: Mapping[str, Sequence[str]]) -> str:
    with_barcodes = (name for name, values in columns.items() if mostly(BARCODE, values))
    named = (
        name
        for name, values in columns.items()
        # Row names come first, unless they only count the rows.
        if (_CELL_COLUMN.fullmatch(name) and not repeats(values))
        or (name == "column 1" and not _are_whole(values))
    )
    # A table with a row for each sample may start with the condition.
    of_samples = (n for n in columns if _SAMPLE_COLUMN.fullmatch(n) and not repeats(columns[n]))
    first = next(iter(columns))
    fallback = next(of_samples, first) if repeats(columns[first]) else first
    return next(with_barcodes, None) or next(named, None) or fallback
