"""Loom files: a dense genes x cells matrix, with attributes for its rows and columns."""

import html
import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from tilewave.core.expression import Expression
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.matrix import DenseMatrix
from tilewave.formats.expression.file import MatrixInfo
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import default_first, name_genes
from tilewave.formats.expression.hdf5.annotated_file import AnnotatedFile, naming_columns
from tilewave.formats.expression.hdf5.h5ad_frame import Column, RowNames
from tilewave.host.files import naming_file
from tilewave.host.hdf5 import Dataset, Hdf5File

_FIRST_AXIS = re.compile(r"(.*(?:umap|sne|pca?).*?|)_?([1X])", re.IGNORECASE)
_SECOND_AXIS = {"1": "2", "X": "Y", "x": "y"}
# Loom cannot store a missing label, so Python's writers spell it out.
_NO_LABEL = ("", "nan", "<NA>", "None")


class _Attributes:
    def __init__(self, file: Hdf5File, path: str, n_rows: int) -> None:
        self._file, self._path, self._n_rows = file, path, n_rows
        self.datasets = {
            name: file.dataset(f"{path}/{name}")
            for name in file.children(path)
            if file.kind(f"{path}/{name}") == "dataset"
        }
        self.column_names = sorted(self.datasets)

    def column(self, name: str) -> Column | None:
        dataset = self.datasets.get(name)
        if dataset is None or dataset.shape[1:] not in ((), (1,)):
            return None
        if dataset.shape[:1] != (self._n_rows,):
            raise self._file.damaged(f"{dataset.path!r} has the wrong length")
        return Column(dataset)

    def names(self, *usual: str) -> tuple[str, Sequence[str]]:
        """Return the first of these attributes that exists, or else numbers, as anndata does."""
        for name in usual:
            if (column := self.column(name)) is not None:
                return name, RowNames(column)
        return "index", list(map(str, range(self._n_rows)))


def _gene_list(attributes: _Attributes) -> GeneList:
    index, names = attributes.names("Gene", "var_names", "gene_names", "Accession")
    columns = {index: names, **naming_columns(attributes)}
    return GeneList({name: list(map(html.unescape, values)) for name, values in columns.items()})


class LoomFile(AnnotatedFile):
    def __init__(self, file: Hdf5File) -> None:
        shape = file.dataset("matrix").shape
        if len(shape) != 2:
            raise file.damaged("'matrix' is not a matrix")
        n_genes, n_cells = shape
        self._cells = _Attributes(file, "col_attrs", n_cells)
        self._genes = _gene_list(_Attributes(file, "row_attrs", n_genes))
        self._shape, self.notes = shape, tuple(self._genes.notes)
        super().__init__(file, self._cells, n_cells)
        self.matrices = tuple(
            MatrixInfo(name, layer, False, self._genes.n_genes, "dense", n_genes * n_cells)
            for name, layer in [("X", None), *((f"layer {n}", n) for n in file.children("layers"))]
        )

    def labels(self, column: str) -> Labels:
        labels = super().labels(column)
        kept = np.array([name not in _NO_LABEL for name in labels.names] + [False])
        codes = np.where(kept, np.cumsum(kept) - 1, UNLABELLED).astype(np.int32)[labels.codes]
        # Loom 2 spells what is not ASCII as XML does.
        return Labels(codes, tuple(map(html.unescape, compress(labels.names, kept))))

    def gene_name_columns(self, info: MatrixInfo) -> tuple[str, ...]:
        return default_first(self._genes.columns)

    def expression(self, info: MatrixInfo, gene_names: str | None = None) -> Expression:
        values = self._file.dataset("matrix" if info.layer is None else f"layers/{info.layer}")
        if values.shape != self._shape:
            raise self._file.damaged(f"{values.path!r} does not fit the matrix")
        with naming_file(self.name):
            genes = name_genes(self._genes.columns, gene_names)
        _, cells = self._cells.names("CellID", "obs_names", "cell_names", "cell_id", "Barcode")
        return Expression(self._genes.narrow(DenseMatrix(values, by_gene=True)), genes, cells)

    def _coordinates(self) -> dict[str, list[Dataset]]:
        datasets = self._cells.datasets
        found = {name: [dataset] for name, dataset in datasets.items()}
        for name, first in datasets.items():
            if match := _FIRST_AXIS.fullmatch(name):
                second = datasets.get(name[:-1] + _SECOND_AXIS[match[2]])
                found[match[1].strip("_") or "XY"] = [first, second] if second else []
        return found
