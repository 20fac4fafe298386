"""What the Markers tab keeps between its actions."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tilewave.app.markers.choosing.edits import EditedFile
from tilewave.app.markers.choosing.picks import Picker
from tilewave.app.markers.choosing.selection import Selection
from tilewave.app.markers.finding import Finding
from tilewave.app.markers.matrices import Matrices
from tilewave.app.markers.results.shown import Shown
from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.core.matrix import Matrix
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.markers.selection import LabelledFile

# The page lists every group, and a column with more is one of identifiers.
MOST_GROUPS = 10_000
_NO_FILE = "No file is open. Choose an expression file, or load the example."


@dataclass
class MarkersState:
    """The open data, the matrix that a run would test, and results by the page's numbers."""

    data: LabelledFile | None = None
    matrix: MatrixInfo | None = None
    findings: dict[int, Finding] = field(default_factory=dict)
    matrices: Matrices = field(default_factory=Matrices)
    selection: Selection | None = None
    _picker: Picker | None = None

    def opened(self) -> LabelledFile:
        if self.data is None:
            raise InputError(_NO_FILE)
        return self.data

    def picker(self) -> Picker:
        if self._picker is None:
            raise InputError(_NO_FILE)
        return self._picker

    def _top_genes(self, matrix: Matrix) -> Iterator[int]:
        """Yield the best genes of the results on this matrix, from each group in turn."""
        for finding in list(self.findings.values()):
            if finding.expression.matrix is matrix:
                yield from Shown(finding, finding.result.groups[0]).likely_genes()

    def keep_only(self, result: int | None) -> None:
        self.findings = {key: kept for key, kept in self.findings.items() if key == result}

    def selection_in(self, column: str) -> Selection | None:
        """Return the selection, if that is what this column is."""
        return self.selection if self.selection and self.selection.column == column else None

    @property
    def file(self) -> ExpressionFile | None:
        return None if self.data is None else self.data.file

    def adopt(self, file: ExpressionFile) -> None:
        if self.file is not None:
            self.file.close()
        self.matrices.kept.release()
        self.data, self.matrices = EditedFile(file), Matrices()
        self._picker = Picker(self.data, self.matrices, self._top_genes)
        self.matrix, self.selection, self.findings = None, None, {}

    def labels(self, column: str, subset: list[str] | None = None) -> Labels:
        """`subset` is another column and the one of its values to keep."""
        data = self.opened()
        conditions = [(subset[0], subset[1])] if subset else []
        if selection := self.selection_in(column):
            included = data.select(subset[0], conditions).included if subset else None
            return (
                selection.labels if included is None else selection.labels.restricted_to(included)
            )
        labels = data.select(column, conditions)
        if len(labels.names) > MOST_GROUPS:
            [name] = data.tables_behind([column]) or [data.file.name]
            raise InputError(
                f"{name}: {column!r} has {len(labels.names):,} groups, and the page takes "
                f"at most {MOST_GROUPS:,}. Choose a column of cell types or clusters."
            )
        return labels


state = MarkersState()
