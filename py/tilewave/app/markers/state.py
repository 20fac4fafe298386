"""What the Markers tab keeps between its actions."""

from dataclasses import dataclass, field

from tilewave.app.markers.finding import Finding
from tilewave.app.markers.matrices import Matrices
from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.markers.selection import LabelledFile

# The page lists every group, and a column with more is one of identifiers.
MOST_GROUPS = 10_000


@dataclass
class MarkersState:
    """The open data, the matrix that a run would test, and results by the page's numbers."""

    data: LabelledFile | None = None
    matrix: MatrixInfo | None = None
    findings: dict[int, Finding] = field(default_factory=dict)
    matrices: Matrices = field(default_factory=Matrices)

    def opened(self) -> LabelledFile:
        if self.data is None:
            raise InputError("No file is open. Choose an expression file, or load the example.")
        return self.data

    @property
    def file(self) -> ExpressionFile | None:
        return None if self.data is None else self.data.file

    def adopt(self, file: ExpressionFile) -> None:
        if self.file is not None:
            self.file.close()
        self.matrices.kept.release()
        self.matrices = Matrices()
        self.data, self.matrix, self.findings = LabelledFile(file), None, {}

    def labels(self, column: str, subset: list[str] | None = None) -> Labels:
        """`subset` is another column and the one of its values to keep."""
        data = self.opened()
        labels = data.select(column, [(subset[0], subset[1])] if subset else [])
        if len(labels.names) > MOST_GROUPS:
            [name] = data.tables_behind([column]) or [data.file.name]
            raise InputError(
                f"{name}: {column!r} has {len(labels.names):,} groups, and the page takes "
                f"at most {MOST_GROUPS:,}. Choose a column of cell types or clusters."
            )
        return labels


state = MarkersState()
