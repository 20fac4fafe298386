"""Data frames and the like that lie outside an object: tables about cells, or of counts."""

from dataclasses import replace

import numpy as np

from tilewave.formats.expression.non_genes import is_no_gene
from tilewave.formats.expression.r.matrices import matrix_shape
from tilewave.formats.expression.r.parser import read_small_r_value
from tilewave.formats.expression.r.stream import RStream
from tilewave.formats.expression.r.tables import is_text, spelled
from tilewave.formats.expression.r.values import MAX_NAMES, RValue, spell_number
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.coordinates import find_axes

# The type and flags of a list that has a class.
_CLASSED_LIST = 0x313
# A wider frame is a matrix, and a larger file takes too long to read just to tell.
_MOST_COLUMNS = 200
_MOST_BYTES = 64 << 20


def holds_table_of_cells(file: ReadableFile) -> bool:
    """Whether an R file holds just a data frame about cells, such as an object's meta.data."""
    return bool(read_columns(file))


def read_columns(file: ReadableFile) -> dict[str, list[str]]:
    """Return the columns of a file that `holds_table_of_cells`, and of any other none."""
    stream = RStream(file)
    is_list = stream.integer() & 0xFFF == _CLASSED_LIST
    if not is_list or stream.length() > _MOST_COLUMNS or file.size > _MOST_BYTES:
        return {}
    value = read_small_r_value(file)
    return {} if not value.is_frame or _is_of_counts(value) else as_columns(value, "")


def _is_of_counts(frame: RValue) -> bool:
    """Whether it holds numbers alone, most under names that are no measure's, label's or axis'."""
    named = with_row_names(frame)
    others = [name for name in named.dimnames(1) if not is_no_gene(name)]
    return matrix_shape(named) is not None and len(others) > max(2, len(named.items) / 2)


def with_row_names(value: RValue) -> RValue:
    """Take a data frame's first column for the names of its rows, if only that one holds text."""
    if not value.is_frame or len(value.items) < 2 or not is_text(first := value.items[0]):
        return value
    names = {
        "row.names": RValue("character", strings=[*spelled(first, first.length)]),
        "names": RValue("character", strings=value["names"].strings[1:]),
    }
    rest = replace(value, items=value.items[1:], attributes=value.attributes | names)
    return rest if matrix_shape(rest) else value


def as_columns(value: RValue, name: str, most_rows: int = MAX_NAMES) -> dict[str, list[str]]:
    """Return a data frame, a map's matrix or a named vector as text. Row names are "column 1"."""
    names = value["row.names"] if value.is_frame else value["names"]
    columns = value.named() if value.is_frame else {name: value} if is_text(value) else {}
    if not value.is_frame and (shape := matrix_shape(value)) and shape[0] <= most_rows:
        return _as_axes(value, name)
    # Only text proves a length: a few bytes can stand for 1:n.
    texts = [each for each in (names, *columns.values()) if each.strings or each.has("levels")]
    if not texts or texts[0].length > most_rows or not 0 < len(columns) <= _MOST_COLUMNS:
        return {}
    columns = {"column 1": names} | columns if names.strings else columns
    return {key: text for key, each in columns.items() if (text := spelled(each, texts[0].length))}


def _as_axes(matrix: RValue, name: str) -> dict[str, list[str]]:
    cells, headings = matrix.dimnames(0), matrix.dimnames(1)[:2] or [f"{name}_1", f"{name}_2"]
    if not (find_axes(headings, name) and 0 < 2 * len(cells) <= len(matrix.numbers)):
        return {}
    axes = (list(map(spell_number, axis)) for axis in np.split(matrix.numbers[: 2 * len(cells)], 2))
    return {"column 1": cells, **dict(zip(headings, axes, strict=True))}
