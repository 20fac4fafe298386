"""Labels that the user has changed. The file's own columns stay as they are, beside the copies."""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.formats.expression.file import LabelColumn
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.formats.tables.label_table import LabelTable
from tilewave.formats.tables.missing_values import is_missing
from tilewave.markers.options import REST
from tilewave.markers.selection import LabelledFile

_SUFFIX = "_edited"
_MOST_UNDONE = 100


@dataclass(frozen=True)
class _Edit:
    """`column` became `copy`, which may be the same. `before` has the edited columns until then."""

    column: str | None
    copy: str
    before: dict[str, Labels]


@dataclass
class EditedFile(LabelledFile):
    """`edited` is replaced by each edit, never changed. Columns are read only once."""

    edited: dict[str, Labels] = field(default_factory=dict)
    history: deque[_Edit] = field(default_factory=lambda: deque(maxlen=_MOST_UNDONE))
    _read: dict[str, Labels] = field(default_factory=dict)

    @cached_property
    def selection_column(self) -> str:
        """The name under which a run is asked for the selected cells."""
        return self._free_name("selection")

    def join(self, table: LabelTable, *, hides_own: bool = False) -> None:
        taken = {*self.edited, self.selection_column}
        columns = {
            f"{name} ({table.name})" if name in taken else name: values
            for name, values in table.columns.items()
        }
        own = replace(table, columns=columns) if taken & set(table.columns) else table
        super().join(own, hides_own=hides_own)
        self._read.clear()

    def columns(self) -> list[LabelColumn]:
        own = (LabelColumn(n, int(np.count_nonzero(of.sizes()))) for n, of in self.edited.items())
        return [*own, *super().columns()]

    def labels(self, column: str) -> Labels:
        if column not in self.edited and column not in self._read:
            self._read[column] = super().labels(column)
        return self.edited.get(column) or self._read[column]

    def name_cells(self, column: str | None, cells: NDArray[np.bool_], name: str) -> str:
        """Put cells in the group `name`, in a copy of a column or a new one. Return its name.

        This renames a group if they are all of it, and merges if the name is in use.
        """
        name = _readable(name)
        if not cells.any():
            raise InputError("No cell is selected. Select some, then name them.")
        blank = Labels(np.zeros(len(cells), np.int32), ("Unassigned",))
        labels = blank if column is None else self.labels(column)
        names = list(labels.names)
        if name not in names:
            left = labels.restricted_to(~cells).sizes()
            # Taking the place of a group that is now empty keeps its colour.
            emptied = np.flatnonzero((labels.sizes() > 0) & (left == 0))
            place = emptied[0] if len(emptied) else len(names)
            names[place : place + 1] = [name]
        _require_distinct(name, names)
        codes = np.where(cells, np.int32(names.index(name)), labels.codes)
        copy = column if column in self.edited else None
        copy = copy or self._free_name((column or "group").split(_SUFFIX)[0] + _SUFFIX)
        self.history.append(_Edit(column, copy, self.edited))
        self.edited = self.edited | {copy: Labels(codes, tuple(names))}
        return copy

    def undo(self) -> tuple[str, str | None]:
        """Take back the last edit. Return the column that it made, and the one before it."""
        if not self.history:
            raise InputError("There is nothing to undo.")
        edit = self.history.pop()
        self.edited = edit.before
        return edit.copy, edit.column

    def table(self) -> dict[str, NDArray[Any]]:
        """Return a row for each cell, with its barcode and its edited labels."""
        columns = {name: labels.texts() for name, labels in self.edited.items()}
        return {"barcode": np.array(self.file.cell_names, object), **columns}

    def _free_name(self, wanted: str) -> str:
        taken = {*(column.name for column in self.columns()), *self.number_columns()}
        names = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
        return next(name for name in names if name not in taken)


def successors(before: Labels, after: Labels) -> dict[str, list[str]]:
    """Return the groups that now hold the cells of each group that is gone."""
    left = set(after.names_in_use())
    gone = (code for code in np.flatnonzero(before.sizes()) if before.names[code] not in left)
    now = {before.names[code]: np.unique(after.codes[before.codes == code]) for code in gone}
    return {name: [after.names[c] for c in codes if c != UNLABELLED] for name, codes in now.items()}


def _require_distinct(name: str, names: list[str]) -> None:
    """Refuse a name that a table would give back as another group's, as `2.0` is `2`."""
    codes = LabelTable("", [], {"": names * 2}).labels("").codes
    own = codes[names.index(name)]
    if twins := [n for n, code in zip(names, codes, strict=False) if code == own and n != name]:
        raise InputError(
            f"A group cannot be named {name!r}: in a table it would be read as {twins[0]!r}. "
            "Choose another name."
        )


def _readable(name: str) -> str:
    """Return the name as a table of labels would give it back, or refuse one that it would not."""
    name = normalize("NFC", " ".join(name.split()))
    written = "".join(csv_chunks([{"": np.array([name], object)}])).strip().lstrip('"')
    if not name:
        raise InputError("Type a name for the selected cells.")
    if is_missing(name):
        why = "R and pandas would read it as no label"
    elif name == REST:
        why = "it stands for all other cells"
    elif written.startswith("'") and not name.lstrip('"').startswith("'"):
        why = "a spreadsheet would run it as a formula"
    else:
        return name
    raise InputError(f"A group cannot be named {name!r}: {why}. Choose another name.")
