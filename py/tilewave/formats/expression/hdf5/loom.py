"""Loom files: a dense genes x cells matrix, with attributes for its rows and columns."""

import html
import re
from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.matrix import DenseMatrix
from tilewave.formats.expression.file import MatrixInfo
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.hdf5.annotated_file import (
    AnnotatedFile,
    feature_types,
    naming_columns,
)
from tilewave.formats.expression.hdf5.h5ad_frame import RowNames, StoredColumn
from tilewave.host.hdf5 import Hdf5Array, Hdf5File

_FIRST_AXIS = re.compile(r"(.*(?:umap|sne|pca?).*?|)_?([1X])", re.IGNORECASE)
_SECOND_AXIS = {"1": "2", "X": "Y", "x": "y"}
# Loom cannot store a missing label, so Python's writers spell it out.
_NO_LABEL = ("", "nan", "<NA>", "None")


class _LoomAttributes:
    def __init__(self, file: Hdf5File, path: str, n_rows: int) -> None:
        self._file, self._path, self._n_rows = file, path, n_rows
        self.datasets = {
            name: file.dataset(f"{path}/{name}")
            for name in file.children(path)
            if file.kind(f"{path}/{name}") == "dataset"
        }
        self.column_names = sorted(self.datasets)

    def column(self, name: str) -> StoredColumn | None:
        dataset = self.datasets.get(name)
        if dataset is None or dataset.shape[1:] not in ((), (1,)):
            return None
        if dataset.shape[:1] != (self._n_rows,):
            raise self._file.damaged(f"{dataset.path!r} has the wrong length")
        return StoredColumn(dataset)

    def names(self, *usual: str) -> tuple[str, Sequence[str]]:
        """Return the first of these attributes that exists, or else numbers, as anndata does."""
        for name in usual:
            if (column := self.column(name)) is not None:
                return name, RowNames(column)
        return "index", list(map(str, range(self._n_rows)))


def _gene_list(attributes: _LoomAttributes) -> GeneList:
    index, names = attributes.names("Gene", "var_names", "gene_names", "Accession")
    columns = {index: names, **naming_columns(attributes)}
    columns = {name: list(map(html.unescape, values)) for name, values in columns.items()}
    return GeneList(columns, feature_types(attributes))


class LoomFile(AnnotatedFile):
    def __init__(self, file: Hdf5File) -> None:
        shape = file.dataset("matrix").shape
        if len(shape) != 2:
            raise file.damaged("'matrix' is not a matrix")
        n_genes, n_cells = shape
        self._cells = _LoomAttributes(file, "col_attrs", n_cells)
        _, cells = self._cells.names("CellID", "obs_names", "cell_names", "cell_id", "Barcode")
        super().__init__(file, self._cells, cells)
        genes = _gene_list(_LoomAttributes(file, "row_attrs", n_genes))
        for layer in (None, *file.children("layers")):
            name, path = (f"layer {layer}", f"layers/{layer}") if layer else ("X", "matrix")
            info = MatrixInfo(name, layer, False, genes.n_genes, "dense", n_genes * n_cells)
            with self.optional(f"the {name}"):
                self._matrix(path, shape)
                self.add(info, partial(self._matrix, path, shape), genes)
        self._add_embeddings(self._coordinates())

    def _read_labels(self, column: str) -> Labels:
        labels = super()._read_labels(column)
        kept = np.array([name not in _NO_LABEL for name in labels.names] + [False])
        codes = np.where(kept, np.cumsum(kept) - 1, UNLABELLED).astype(np.int32)[labels.codes]
        # Loom 2 spells what is not ASCII as XML does.
        return Labels(codes, tuple(map(html.unescape, compress(labels.names, kept))))

    def _matrix(self, path: str, shape: tuple[int, ...]) -> DenseMatrix:
        if (values := self._file.dataset(path)).shape != shape:
            raise self._file.damaged(f"{path!r} does not fit the matrix")
        return DenseMatrix(values, by_gene=True)

    def _coordinates(self) -> dict[str, list[Hdf5Array]]:
        datasets = self._cells.datasets
        found = {name: [dataset] for name, dataset in datasets.items()}
        for name, first in datasets.items():
            if match := _FIRST_AXIS.fullmatch(name):
                second = datasets.get(name[:-1] + _SECOND_AXIS[match[2]])
                found[match[1].strip("_") or "XY"] = [first, second] if second else []
        return found
