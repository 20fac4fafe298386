"""What the Markers tab keeps between its actions."""

from dataclasses import dataclass, field, replace

from tilewave.app.markers.finding import Finding
from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.formats.expression.opening import ExpressionFile, LabelColumn, MatrixInfo
from tilewave.formats.tables.label_table import JoinedLabels
from tilewave.markers.selection import restrict

# The page lists every group, and a column with more is one of identifiers.
MOST_GROUPS = 10_000


@dataclass
class Session:
    """The open file, its label tables, and results by the numbers that the page knows them by."""

    source: ExpressionFile | None = None
    # The one that a run would test.
    matrix: MatrixInfo | None = None
    tables: dict[str, JoinedLabels] = field(default_factory=dict)
    findings: dict[int, Finding] = field(default_factory=dict)
    # By the name that the page shows: a table, and its column's own name. A name is never reused.
    _origins: dict[str, tuple[str, str]] = field(default_factory=dict)

    def opened(self) -> ExpressionFile:
        if self.source is None:
            raise InputError("No file is open. Choose an expression file, or load the example.")
        return self.source

    def adopt(self, source: ExpressionFile) -> None:
        if self.source is not None:
            self.source.close()
        self.source, self.tables, self.findings, self._origins = source, {}, {}, {}
        self.matrix = None

    def add_table(self, joined: JoinedLabels) -> None:
        """Add a table's columns to the others. It replaces a table of the same name."""
        table = joined.table
        self.tables[table.name] = joined
        taken = {*self._origins, *(column.name for column in self.opened().label_columns)}
        for column in table.label_columns:
            if (origin := (table.name, column.name)) not in self._origins.values():
                name = f"{column.name} ({table.name})" if column.name in taken else column.name
                self._origins[name] = origin

    def table_columns(self) -> dict[str, LabelColumn]:
        """Return the label tables' columns, under names that no other column has."""
        shown = {origin: name for name, origin in self._origins.items()}
        columns = (
            replace(column, name=shown[name, column.name])
            for name, joined in self.tables.items()
            for column in joined.table.label_columns
        )
        return {column.name: column for column in columns}

    def columns_from(self, table: str) -> list[str]:
        """Return the names of all columns that a table of this name has brought so far."""
        return [name for name, (origin, _) in self._origins.items() if origin == table]

    def tables_behind(self, columns: list[str]) -> list[str]:
        """Return the names of the label tables that these columns come from."""
        return sorted({self._origins[name][0] for name in columns if name in self._origins})

    def labels(self, column: str) -> Labels:
        if column in self._origins:
            name, own_name = self._origins[column]
            labels = self.tables[name].labels(own_name)
        else:
            name, labels = self.opened().name, self.opened().labels(column)
        if len(labels.names) > MOST_GROUPS:
            raise InputError(
                f"{name}: {column!r} has {len(labels.names):,} groups, and the page takes "
                f"at most {MOST_GROUPS:,}. Choose a column of cell types or clusters."
            )
        return labels

    def labels_within(self, column: str, subset: list[str] | None) -> Labels:
        """`subset` is another column and the one of its values to keep."""
        labels = self.labels(column)
        if subset is None:
            return labels
        return restrict(labels, [(subset[0], subset[1])], self.labels)


session = Session()
