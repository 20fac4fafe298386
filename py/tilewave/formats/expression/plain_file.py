"""A file of matrices and names. Only a table of text can have labels among its numbers."""

from collections.abc import Callable, Mapping, Sequence

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import Matrix
from tilewave.formats.expression.file import ExpressionFile, LabelColumn, MatrixInfo, Storage
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import GeneColumns, default_first, name_genes
from tilewave.formats.tables.label_table import LabelTable
from tilewave.host.files import naming_file

# Sparse matrices with their genes, by layer. The layer of X is None.
Layers = Mapping[str | None, tuple[Matrix, GeneColumns]]


class PlainFile(ExpressionFile):
    def __init__(
        self,
        name: str,
        cell_names: Sequence[str],
        layers: Layers,
        notes: Sequence[str] = (),
        on_close: Callable[[], None] = lambda: None,
        labels: LabelTable | None = None,
    ) -> None:
        self.name, self.n_cells = name, len(cell_names)
        self._cell_names, self._labels, self._on_close = cell_names, labels, on_close
        self._layers, all_notes = {}, list(notes)
        for layer, (matrix, columns) in layers.items():
            genes = GeneList(columns)
            self._layers[layer] = genes.narrow(matrix), genes.columns
            all_notes += genes.notes
        self.notes = tuple(dict.fromkeys(all_notes))
        self.matrices = tuple(_describe(layer, m) for layer, (m, _) in self._layers.items())

    @property
    def label_columns(self) -> tuple[LabelColumn, ...]:
        return self._labels.label_columns if self._labels else ()

    def labels(self, column: str) -> Labels:
        if self._labels and self.label_columns:
            return self._labels.labels(column)
        raise InputError(
            f"{self.name}: There is no label column {column!r}, since the file holds no "
            "labels. Add a table of barcodes and labels (--labels on the command line)."
        )

    def gene_name_columns(self, info: MatrixInfo) -> tuple[str, ...]:
        return default_first(self._layers[info.layer][1])

    def expression(self, info: MatrixInfo, gene_names: str | None = None) -> Expression:
        matrix, genes = self._layers[info.layer]
        with naming_file(self.name):
            return Expression(matrix, name_genes(genes, gene_names), self._cell_names)

    def close(self) -> None:
        self._on_close()


def _describe(layer: str | None, matrix: Matrix) -> MatrixInfo:
    storage: Storage = "CSC" if matrix.by_gene else "CSR"
    n_stored = int(matrix.line_starts()[-1])
    return MatrixInfo(layer or "X", layer, False, matrix.n_genes, storage, n_stored)
