"""Which cells a run takes and how they are grouped, for the page, the command and the library."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import Labels
from tilewave.formats.expression.file import MOST_COLUMNS_LISTED, ExpressionFile, LabelColumn
from tilewave.formats.tables.label_table import JoinedLabels, LabelTable, samples_of


@dataclass
class LabelledFile:
    """An open file and the label tables that were joined to it, by their names."""

    file: ExpressionFile
    tables: dict[str, JoinedLabels] = field(default_factory=dict)
    # By the name that a column is asked for: its table, and its name there. None is ever reused.
    _origins: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Likewise for the tables' maps, which the file offers among its own.
    _maps: dict[tuple[str, str], str] = field(default_factory=dict)

    def join(self, table: LabelTable, *, hides_own: bool = False) -> None:
        """Add a table's columns to the others. It replaces a table of the same name.

        A column whose name is taken gets the table's name too, unless it `hides_own`, the file's.
        """
        joined = self.tables[table.name] = table.join(self.file.cell_names, samples_of(self.file))
        for name in table.maps:
            free = f"{name} ({table.name})" if name in self.file.embeddings else name
            shown = self._maps.setdefault((table.name, name), free)
            self.file.add_embedding(shown, partial(joined.embedding, name))
        own = {*(column.name for column in self.file.label_columns), *self.file.number_columns}
        taken = {*self._origins, *(() if hides_own else own)}
        for name in (*(column.name for column in table.label_columns), *table.number_columns):
            if (origin := (table.name, name)) not in self._origins.values():
                self._origins[f"{name} ({table.name})" if name in taken else name] = origin

    def columns(self) -> list[LabelColumn]:
        """Return the columns that can group the cells, the tables' first."""
        shown = {origin: name for name, origin in self._origins.items()}
        in_tables = (
            replace(column, name=shown[name, column.name])
            for name, joined in self.tables.items()
            for column in joined.table.label_columns
        )
        return [*in_tables, *(c for c in self.file.label_columns if c.name not in self._origins)]

    def number_columns(self) -> list[str]:
        """Return the columns of numbers, the tables' first. Some are among `columns` too."""
        in_tables = (
            name
            for name, (table, own_name) in self._origins.items()
            if own_name in self.tables[table].table.number_columns
        )
        return [*in_tables, *(n for n in self.file.number_columns if n not in self._origins)]

    def numbers(self, column: str) -> NDArray[Any]:
        """Return one of `number_columns`: int64, or else float64 with NaN for no value."""
        if column in self._origins:
            table, own_name = self._origins[column]
            return self.tables[table].numbers(own_name)
        return self.file.numbers(column)

    def columns_from(self, table: str) -> list[str]:
        """Return the names of all columns that a table of this name has brought so far."""
        return [name for name, (origin, _) in self._origins.items() if origin == table]

    def tables_behind(self, columns: Iterable[str]) -> list[str]:
        """Return the names of the label tables that these columns come from."""
        return sorted({self._origins[name][0] for name in columns if name in self._origins})

    def labels(self, column: str) -> Labels:
        if column in self._origins:
            table, own_name = self._origins[column]
            return self.tables[table].labels(own_name)
        if self.tables and column not in (choices := [each.name for each in self.columns()]):
            raise InputError(
                f"{' and '.join(self.tables)}: There is no label column {column!r}, here or in "
                f"{self.file.name}. Choose from {list_names(choices, MOST_COLUMNS_LISTED)}."
            )
        return self.file.labels(column)

    def select(self, groupby: str, conditions: Iterable[tuple[str, str]] = ()) -> Labels:
        """Group the cells that, in every column of `conditions`, have a value given for it."""
        labels = self.labels(groupby)
        wanted: dict[str, list[str]] = {}
        for column, value in conditions:
            wanted.setdefault(column, []).append(value)
        for column, values in wanted.items():
            other = self.labels(column)
            if unknown := [value for value in values if value not in other.names]:
                raise InputError(
                    f"Column {column!r} has no value {list_names(unknown)}. "
                    f"Choose from {list_names(other.names)}."
                )
            codes = list(map(other.names.index, values))
            labels = labels.restricted_to(np.isin(other.codes, codes))
        if labels.included is not None and not labels.included.any():
            raise InputError(
                f"No cell is in the subset of {list_names(wanted)}. Choose other values."
            )
        return labels
