"""A matrix as CSV or TSV, with names in its header and first column."""

import asyncio
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

from tilewave.core.errors import InputError, list_names
from tilewave.formats.expression.file import GENES_IN_ROWS, ExpressionFile
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import default_first, mostly
from tilewave.formats.expression.non_genes import is_label_heading, is_neither_gene_nor_cell
from tilewave.formats.expression.text.layout import (
    NOT_A_MATRIX,
    NUMBER,
    Line,
    TextLayout,
    could_name,
    fields_of,
    filled_lines,
    find_layout,
    is_row_of_words,
    is_word,
)
from tilewave.formats.expression.text.numbers import NumberRows
from tilewave.formats.expression.text.numeric_annotations import find_numeric_annotations
from tilewave.formats.expression.text.orientation import settle_orientation
from tilewave.formats.expression.text.table_kind import holds_labels
from tilewave.formats.streams import ReadableFile, open_source
from tilewave.formats.tables.barcodes import BARCODE, are_row_numbers
from tilewave.formats.tables.label_table import LabelTable
from tilewave.formats.tables.missing_values import without_missing
from tilewave.formats.tables.sheets import SAMPLE_LINES

MAX_NAMES = 5_000_000
_MOST_OTHER_ROWS = 1000
_CHARACTERS_PER_BATCH = 2 << 20
# A letter that no number has.
_LETTER = re.compile(r"[^\W\d_eE]")
_IS_LABEL_TABLE = (
    "This is a table of labels, not a matrix of expression. Give the matrix first, and this table "
    "as its labels (--labels on the command line)."
)

# What is written along one side of the numbers, by heading. The first entry holds the names.
_Margin = Mapping[str, Sequence[str]]


async def open_text_matrix(
    source: ReadableFile,
    orientation: str | None,
    barcodes: Sequence[str],
    label_names: Collection[str],
) -> ExpressionFile:
    known_cells = set(barcodes)
    with open_source(source) as stream:
        lines = filled_lines(stream)
        head = list(islice(lines, SAMPLE_LINES))
        layout = find_layout(head, known_cells)
        # To give an orientation is to say that it is a matrix.
        may_be_labels = orientation is None or len(layout.value_columns) < 2
        if may_be_labels and holds_labels(layout, known_cells):
            raise InputError(_IS_LABEL_TABLE)
        table = _LineSorter(layout, known_cells)
        for batch in _batches(chain(head[layout.first_row :], lines)):
            table.add(batch)
            await asyncio.sleep(0)
        rows, columns = table.margins()
    notes = []
    if orientation is None:
        orientation, note = settle_orientation(source.name, _names(rows), _names(columns), barcodes)
        notes.append(note)
    by_gene = orientation == GENES_IN_ROWS
    of_cells, of_genes = (columns, rows) if by_gene else (rows, columns)
    matrix, genes = table.numbers.matrix(by_gene), _gene_columns(of_genes)
    # A label table may well have a column named after a gene, as in CD4: high or low.
    label_names = [name for name in label_names if not (barcodes and name[:1].isupper())]
    as_labels, measures = await find_numeric_annotations(matrix, _names(genes), label_names)
    labels = _label_table(source.name, of_cells, as_labels)
    grouping = [column.name for column in labels.label_columns]
    used = {next(iter(of_cells)), next(iter(of_genes)), default_first(genes)[0]}
    aside = [name for name in (*rows, *columns) if name not in used]
    file = ExpressionFile(source.name, _names(of_cells), notes)
    for column in labels.label_columns:
        file.add_labels(column.name, labels.labels(column.name))
    for name in labels.number_columns:
        file.add_numbers(name, partial(labels.numbers, name))
    file.add_sparse(matrix, GeneList(genes, non_genes=[*as_labels, *measures], left_out=aside))
    if grouping:
        file.notes += (f"{list_names(grouping)} can group the cells.",)
    return file


class _LineSorter:
    """Sorts each line's fields into numbers and margins."""

    def __init__(self, layout: TextLayout, known_cells: set[str]) -> None:
        if not layout.value_columns:
            raise InputError(NOT_A_MATRIX)
        _require_names(layout.value_headings, "column", "header")
        self.numbers = NumberRows(layout.separator, layout.value_headings)
        self._layout, self._known_cells = layout, known_cells
        self._headings = [layout.header[at] for at in layout.text_columns]
        self._name_at = _naming([layout.sample_of(at) for at in layout.text_columns])
        self._texts: list[list[str]] = []
        self._other_rows = [("names", layout.value_headings)]

    def add(self, batch: list[Line]) -> None:
        kept = []
        for number, line in batch:
            texts, rest = self._layout.cut(line)
            name = texts[self._name_at] or texts[0]
            if (fields := self._fields_of_other_row(name, rest)) is None:
                self._texts.append(texts)
                kept.append((number, rest))
            elif fields != self.numbers.columns:
                self._other_rows.append((name or f"line {number}", fields))
        if len(self._texts) > MAX_NAMES:
            raise InputError(f"The table has over {MAX_NAMES:,} rows, the limit. Save it as .h5ad.")
        if len(self._other_rows) > _MOST_OTHER_ROWS:
            raise InputError(NOT_A_MATRIX)
        if kept:
            self.numbers.add(kept)

    def margins(self) -> tuple[_Margin, _Margin]:
        """Return what is written of each row, and of each column."""
        if not self._texts:
            raise InputError(NOT_A_MATRIX)
        texts = zip(self._headings, zip(*self._texts, strict=True), strict=True)
        rows = _margin([(name or "names", list(text)) for name, text in texts], self._name_at)
        rows = {name: text for at, (name, text) in enumerate(rows.items()) if not at or any(text)}
        _require_names(_names(rows), "row", "first column")
        width = len(self.numbers.columns)
        others = [(name, (row + [""] * width)[:width]) for name, row in self._other_rows]
        return rows, _margin(others, _naming([row for _, row in others]))

    def _fields_of_other_row(self, name: str, rest: str) -> list[str] | None:
        """Return the fields of a row of totals, labels or remarks, or None for any other."""
        is_remark = not name and not any(map(str.isdigit, rest))
        if is_remark or (name not in self._known_cells and is_neither_gene_nor_cell(name)):
            return fields_of(rest, self._layout.separator)
        # A single word could be the last gene of a file that was cut short.
        if not rest and " " in name:
            return []
        if _LETTER.search(rest, 0, 200):
            fields = fields_of(rest, self._layout.separator)
            return fields if is_row_of_words(fields) else None
        return None


def _naming(choices: Sequence[Sequence[str]]) -> int:
    """Return which list holds the names: barcodes, or the first unless it only counts rows."""
    for at, names in enumerate(choices):
        if mostly(BARCODE, names):
            return at
    first = choices[0]
    if are_row_numbers(first) or 2 * len(set(first) - {""}) <= len(first):
        return next((at for at, names in enumerate(choices) if could_name(names)), 0)
    return 0


def _margin(entries: list[tuple[str, list[str]]], name_at: int) -> _Margin:
    margin: dict[str, list[str]] = {}
    for heading, values in [entries[name_at], *entries[:name_at], *entries[name_at + 1 :]]:
        margin[f"{heading} ({len(margin) + 1})" if heading in margin else heading] = values
    return margin


def _names(margin: _Margin) -> Sequence[str]:
    return next(iter(margin.values()))


def _gene_columns(margin: _Margin) -> _Margin:
    index, *others = margin
    filled = {heading: without_missing(margin[heading]) for heading in others}
    return {index: margin[index]} | {h: text for h, text in filled.items() if could_name(text)}


def _label_table(file_name: str, margin: _Margin, numeric: _Margin) -> LabelTable:
    _, *others = margin
    columns = {
        heading: without_missing(margin[heading])
        for heading in others
        if is_label_heading(heading) or any(map(is_word, margin[heading]))
    }
    return LabelTable(file_name, _names(margin), {**columns, **numeric})


def _batches(lines: Iterator[Line]) -> Iterator[list[Line]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        if (size := size + len(line[1])) > _CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _require_names(names: Sequence[str], what: str, place: str) -> None:
    are_ids = all(map(str.isdigit, names)) and len(set(names)) == len(names)
    if not all(names) or (all(map(NUMBER.fullmatch, names)) and not are_ids):
        raise InputError(f"The table has no {place} that names every {what}. Add the names.")
