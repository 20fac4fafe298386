"""A file of matrices with their genes and cells. Every reader fills one in."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import Matrix
from tilewave.formats.expression.file import ExpressionFile, LabelColumn, MatrixInfo, Storage
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import default_first, name_genes
from tilewave.formats.tables.label_table import LabelTable
from tilewave.host.files import naming_file


class MatrixFile(ExpressionFile):
    """`labels` has a row for each cell, in the order of `cell_names`."""

    def __init__(
        self,
        name: str,
        cell_names: Sequence[str],
        notes: Sequence[str] = (),
        on_close: Callable[[], None] = lambda: None,
        labels: LabelTable | None = None,
    ) -> None:
        self.name, self.n_cells, self.notes, self.matrices = name, len(cell_names), (*notes,), ()
        self.cell_names, self._labels, self._on_close = cell_names, labels, on_close
        self._contents: dict[MatrixInfo, tuple[Callable[[], Matrix], GeneList]] = {}

    def add(self, info: MatrixInfo, open_matrix: Callable[[], Matrix], genes: GeneList) -> None:
        """Offer a matrix's genes, and each other type of feature as a layer, once."""
        if genes.n_genes or not genes.other_types:
            self._contents[info] = open_matrix, genes
        self.matrices = tuple(self._contents)
        self.notes = tuple(dict.fromkeys([*self.notes, *genes.notes]))
        for name, features in genes.other_types.items():
            if all(other.layer != name for other in self.matrices):
                layer = replace(info, name=name, layer=name, is_raw=False, n_genes=features.n_genes)
                self.add(layer, open_matrix, features)

    def add_sparse(self, matrix: Matrix, genes: GeneList, layer: str | None = None) -> None:
        """Offer a sparse matrix that is open already, as X or as a layer."""
        storage: Storage = "CSC" if matrix.by_gene else "CSR"
        n_stored = int(matrix.line_starts()[-1])
        info = MatrixInfo(layer or "X", layer, False, genes.n_genes, storage, n_stored)
        self.add(info, lambda: matrix, genes)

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
        return default_first(self._contents[info][1].columns)

    def expression(self, info: MatrixInfo, gene_names: str | None = None) -> Expression:
        open_matrix, genes = self._contents[info]
        with naming_file(self.name):
            matrix, names = genes.narrow(open_matrix()), name_genes(genes.columns, gene_names)
            return Expression(matrix, names, self.cell_names, self._log_base())

    def close(self) -> None:
        self._on_close()

    def _log_base(self) -> float | None:
        return None
