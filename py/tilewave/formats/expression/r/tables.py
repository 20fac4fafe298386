"""The columns of R's data frames, as labels of cells and as names of genes."""

from collections.abc import Mapping, Sequence

import numpy as np

from tilewave.core.labels import UNLABELLED, Labels
from tilewave.formats.expression.gene_list import GeneList, name_feature_types
from tilewave.formats.expression.gene_names import are_mostly_distinct
from tilewave.formats.expression.r.values import RValue, spell_number

# Subclusters may be numbered 3.1 and 3.2, but measurements take many more values.
_MOST_FRACTIONAL_LABELS = 50
_TIME_UNITS = {"Date": "datetime64[D]", "POSIXct": "datetime64[s]"}


def columns_of(frame: RValue) -> dict[str, RValue]:
    """Return the columns of a data.frame, or of Bioconductor's DataFrame."""
    return frame.named() or frame["listData"].named()


def as_labels(column: RValue, n_rows: int) -> Labels | None:
    """Return a column's categories, or None unless it holds one for each row."""
    if column.class_name == "Rle":
        runs, lengths = column["values"], column["lengths"].numbers
        if lengths.dtype.kind != "i" or not runs.length == len(lengths) <= n_rows:
            return None
        labels = None if runs.class_name == "Rle" else as_labels(runs, runs.length)
        if labels is None or (lengths[:] < 0).any() or lengths[:].sum(dtype=np.int64) != n_rows:
            return None
        return Labels(labels.codes.repeat(lengths[:]), labels.names)
    if column.length != n_rows or column.kind not in ("character", "numeric", "logical"):
        return None
    if column.kind == "character":
        return Labels.of([text or None for text in column.texts()])
    values = column.numbers[:]
    if column.has("levels"):
        return _of_factor(values, column["levels"].texts())
    labels = Labels.of(values)
    distinct = np.unique(values[values == values])
    if column.kind == "logical":
        return Labels(labels.codes, tuple("TRUE" if value else "FALSE" for value in distinct))
    are_whole = ((distinct == distinct.round()) & (abs(distinct) < 2.0**53)).all()
    if are_whole and (unit := _TIME_UNITS.get(column.class_name)):
        times = distinct.astype(np.int64).astype(unit)
        return Labels(labels.codes, tuple(np.datetime_as_string(times, timezone="UTC").tolist()))
    is_measured = len(distinct) > _MOST_FRACTIONAL_LABELS and not are_whole
    return None if is_measured else Labels(labels.codes, tuple(map(spell_number, distinct)))


def is_text(column: RValue) -> bool:
    return column.kind == "character" or column.has("levels")


def spelled(column: RValue, n_rows: int) -> list[str]:
    """Return a column as text, with nothing for NA. It is empty unless it has a value a row."""
    if holds_numbers(column, n_rows) or (column.kind == "character" and column.length == n_rows):
        return column.texts()
    labels = as_labels(column, n_rows)
    return labels.texts().tolist() if labels else []


def holds_numbers(column: RValue, n_rows: int) -> bool:
    """Factors, dates and bit64's integers are stored as numbers too, under a class."""
    is_plain = column.kind == "numeric" and column.class_name in ("", "AsIs", "table")
    return is_plain and column.length == n_rows


def _of_factor(values: np.ndarray, levels: list[str]) -> Labels | None:
    numbers = np.where(values == values, values, 0)
    if ((numbers < 0) | (numbers > len(levels))).any():
        return None
    # addNA() makes a level of NA, which is still no label.
    code_of = {name: code for code, name in enumerate(dict.fromkeys(filter(None, levels)))}
    codes = np.array([code_of.get(name, UNLABELLED) for name in ("", *levels)], np.int32)
    return Labels(codes[numbers.astype(np.intp)], tuple(code_of))


def gene_list(names: Sequence[str], columns: Mapping[str, RValue]) -> GeneList:
    """Return genes by their row names, and by whichever other columns tell them apart."""
    naming, types = {"rownames": list(names)}, list[str]()
    for name, column in columns.items():
        if column.length != len(names) or name in ("var.features", "rownames"):
            continue
        texts = spelled(column, len(names)) if is_text(column) else []
        if are_mostly_distinct(texts):
            naming[name] = texts
        elif name.lower() in ("type", "feature_type", "feature_types") and name_feature_types(
            texts
        ):
            types = texts
    return GeneList(naming, types)
