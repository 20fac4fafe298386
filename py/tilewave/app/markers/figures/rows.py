"""The rows of a dot plot, a heatmap or a figure of violins: which cells each one shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.results.shown import Shown
from tilewave.core.errors import InputError
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.plurals import counted
from tilewave.markers.options import REST

OTHER_CELLS = "Other cells"
MOST_ROWS = 300


@dataclass(frozen=True)
class Split:
    column: str
    labels: Labels


@dataclass(frozen=True)
class Rows:
    """`of_cell` is each cell's row, or -1. A group of None is the cells that count only as rest.

    `values` are those of the column `split`, or None. Rows come by those first if `is_by_value`.
    """

    of_cell: NDArray[np.intp]
    groups: list[str | None]
    values: list[str | None]
    split: str | None
    is_by_value: bool
    title: str
    note: str

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.of_cell[self.of_cell >= 0], minlength=len(self.groups))

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return the columns that start a figure's CSV."""
        groups = [OTHER_CELLS if group is None else group for group in self.groups]
        split = {} if self.split is None else {"split": np.array(self.values, object)}
        return {"group": np.array(groups, object), **split, "cells": self.sizes}

    def for_page(self) -> list[dict[str, Any]]:
        """A `heading` spans the rows that share it."""
        found, columns = [], self.columns()
        for group, value, size in zip(columns["group"], self.values, self.sizes, strict=True):
            heading, name = (value, group) if self.is_by_value else (group, value)
            if value is None:
                heading, name = None, group
            found.append({"group": group, "heading": heading, "name": name, "cells": int(size)})
        return found


def rows_of(shown: Shown, split: Split | None) -> Rows:
    """All values of `within` are a split already, and take no other."""
    finding, reference = shown.finding, shown.result.reference
    groups: list[str | None] = [*shown.groups, None]
    if reference != REST:
        groups = [reference, *shown.groups]
    place_of = {group: place for place, group in enumerate(groups)}
    n_cells = len(finding.labels.codes)
    group_codes, value_codes = np.full(n_cells, -1), np.zeros(n_cells, int)
    for code, part in enumerate(shown.parts.values()):
        contrast = part.sums.contrast
        cells = np.flatnonzero(contrast.cell_groups < contrast.n_rows)
        own = [None if reference == REST else reference, *contrast.groups]
        places = np.array([place_of.get(group, -1) for group in own])
        group_codes[cells] = places[contrast.cell_groups[cells].astype(np.intp)]
        value_codes[cells] = code

    notes, values, is_by_value = [], list(shown.parts), bool(shown.result.within)
    column = finding.options.within if is_by_value else None
    if len(shown.groups) < (n_tested := len(shown.result.groups)):
        notes.append(f"{len(shown.groups)} of {n_tested:,} groups are shown.")
    if split is not None and not is_by_value:
        column, values, value_codes = split.column, [*split.labels.names], split.labels.codes
        if n_lost := int(((value_codes == UNLABELLED) & (group_codes >= 0)).sum()):
            notes.append(f"Not drawn: {counted(n_lost, 'cell')} with no {column}.")
    cells = np.flatnonzero((group_codes >= 0) & (value_codes >= 0))
    if not len(cells):
        raise InputError(f"None of these cells has a label in {column!r}. Split by another column.")
    codes = group_codes[cells].astype(np.int64), value_codes[cells].astype(np.int64)
    keys = codes[1] * len(groups) + codes[0] if is_by_value else codes[0] * len(values) + codes[1]
    _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) > MOST_ROWS:
        raise InputError(
            f"Split by {column!r}, this figure would have {len(first):,} rows, and it holds "
            f"{MOST_ROWS}. {'Choose one value' if is_by_value else 'Split by another column'}."
        )
    of_cell = np.full(n_cells, -1, np.intp)
    of_cell[cells] = rows
    by = [finding.column, *[column] * (column is not None)][:: -1 if is_by_value else 1]
    return Rows(
        of_cell,
        [groups[code] for code in codes[0][first].tolist()],
        [values[code] for code in codes[1][first].tolist()],
        column,
        is_by_value,
        f"by {' and '.join(map(str, by))}{shown.place}",
        " ".join(notes),
    )
