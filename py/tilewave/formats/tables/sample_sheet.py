"""Matches a table that has a row for each sample, such as its condition, with the cells."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import Labels
from tilewave.formats.tables.barcodes import NO_ROW, repeats

_WORD = re.compile(r"[^\W_]+")


def rows_of_samples(samples: Labels, columns: Sequence[Sequence[str]]) -> NDArray[np.intp] | None:
    """Return each cell's row, by the column that names the most samples, if that is over half."""
    choices = (_rows(samples.names, column) for column in columns if not repeats(column))
    best = min(choices, key=lambda rows: rows.count(NO_ROW), default=[])
    if 2 * best.count(NO_ROW) >= len(best) or len(best) < 2:
        return None
    # The code of a cell with no sample, -1, picks the last entry.
    return np.array([*best, NO_ROW], np.intp)[samples.codes]


def _rows(samples: Sequence[str], column: Sequence[str]) -> list[int]:
    """GSM1_ctrl is also found as GSM1 or as ctrl. None is found if two would share a row."""
    row_of = {_words(name): row for row, name in enumerate(column)}
    rows = []
    for words in map(_words, samples):
        forms = [words, words[:1], words[1:]] if re.fullmatch(r"gsm\d+", words[0]) else [words]
        rows.append(next((row_of[form] for form in forms if form in row_of), NO_ROW))
    found = [row for row in rows if row != NO_ROW]
    is_clear = len(set(found)) == len(found) and len(row_of) == len(column)
    return rows if is_clear else [NO_ROW] * len(rows)


def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name.lower())) or (name,)
