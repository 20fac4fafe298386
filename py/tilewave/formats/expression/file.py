"""What every file of expression data offers, whatever its format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import Matrix
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import default_first, name_genes
from tilewave.host.files import naming_file

Storage = Literal["dense", "CSR", "CSC"]
GENES_IN_ROWS, CELLS_IN_ROWS = ORIENTATIONS = ("genes-in-rows", "cells-in-rows")
MOST_COLUMNS_LISTED = 40
# Returns a number for each cell, with NaN for a cell that has none.
ReadNumbers = Callable[[], NDArray[Any]]


class AmbiguousOrientationError(InputError):
    """Nothing tells whether a table's rows are genes or cells. It holds the first few names."""

    def __init__(self, message: str, row_names: Sequence[str], column_names: Sequence[str]) -> None:
        super().__init__(message)
        self.row_names, self.column_names = row_names, column_names


@dataclass(frozen=True)
class MatrixInfo:
    """One of a file's matrices. `name` is for people.

    `n_stored` counts the stored values, with those of any features that are kept apart.
    """

    name: str
    layer: str | None
    is_raw: bool
    n_genes: int
    storage: Storage
    n_stored: int
    # Antibodies, peaks and an object's other assays are tested only when they are asked for.
    is_of_genes: bool = True
    log_base: float | None = None


@dataclass(frozen=True)
class LabelColumn:
    """A column that can group the cells. `n_groups` counts the labels that have a cell."""

    name: str
    n_groups: int


class ExpressionFile:
    """An open file, which its matrices read from until it is closed. Every reader fills one in.

    `matrices` starts with the one that the file's own program would test: for scanpy, raw. `notes`
    are sentences for the user on what was decided or left out while reading. `default_grouping` is
    the label column to use when the user names none, if the file says which that is. Likewise
    `default_matrices` are the one to test and then, for a run that is to normalise, its counts.
    """

    def __init__(
        self,
        name: str,
        cell_names: Sequence[str],
        notes: Sequence[str] = (),
        on_close: Callable[[], None] = lambda: None,
    ) -> None:
        self.name, self.cell_names, self.n_cells = name, cell_names, len(cell_names)
        self.notes, self.close = tuple(notes), on_close
        self.matrices: tuple[MatrixInfo, ...] = ()
        self.default_matrices: tuple[MatrixInfo, ...] = ()
        self.default_grouping: str | None = None
        self._contents: dict[MatrixInfo, tuple[Callable[[], Matrix], GeneList]] = {}
        self._labels: dict[str, Labels] = {}
        self._numbers: dict[str, ReadNumbers] = {}
        self._embeddings: dict[str, Callable[[], NDArray[np.float32]]] = {}

    def add(self, info: MatrixInfo, open_matrix: Callable[[], Matrix], genes: GeneList) -> None:
        """Offer a matrix's genes, and each other type of feature as a layer, once."""
        if genes.n_genes or not genes.other_types:
            self._contents[info] = open_matrix, genes
        self.matrices = tuple(self._contents)
        self.notes = tuple(dict.fromkeys([*self.notes, *genes.notes]))
        for name, features in genes.other_types.items():
            if all(other.layer != name for other in self.matrices):
                layer = replace(info, name=name, layer=name, is_raw=False, n_genes=features.n_genes)
                self.add(replace(layer, is_of_genes=False), open_matrix, features)

    def add_sparse(self, matrix: Matrix, genes: GeneList, layer: str | None = None) -> None:
        """Offer a sparse matrix that is open already, as X or as a layer."""
        storage: Storage = "CSC" if matrix.by_gene else "CSR"
        n_stored = int(matrix.line_starts()[-1])
        info = MatrixInfo(layer or "X", layer, False, genes.n_genes, storage, n_stored)
        self.add(info, lambda: matrix, genes)

    @contextmanager
    def optional(self, part: str) -> Iterator[None]:
        """Leave out a part that cannot be read, with a warning, and keep the rest of the file."""
        try:
            yield
        except InputError as error:
            cause = str(error).removeprefix(f"{self.name}: ")
            self.notes += (f"Warning: Left out {part}. {cause}",)

    def add_labels(self, column: str, labels: Labels) -> None:
        """Offer a label for each cell, unless no two cells share one."""
        if (labels.sizes() > 1).any():
            self._labels[column] = labels

    def add_numbers(self, column: str, read: ReadNumbers) -> None:
        """Offer a column of numbers about the cells, which may be offered as labels too."""
        self._numbers[column] = read

    @property
    def number_columns(self) -> tuple[str, ...]:
        return tuple(self._numbers)

    def numbers(self, column: str) -> NDArray[Any]:
        """Return one of `number_columns`."""
        if column not in self._numbers:
            raise InputError(f"{self.name}: There is no column of numbers {column!r}.")
        return plain_numbers(self._numbers[column]())

    def add_embedding(self, name: str, read: Callable[[], NDArray[np.float32]]) -> None:
        """Offer a map of the cells. `read` returns cells x 2, with NaN for a cell not on it."""
        self._embeddings[name] = read

    @property
    def embeddings(self) -> tuple[str, ...]:
        """The names of the stored maps of the cells, UMAP first."""
        return tuple(sorted(self._embeddings, key=_umap_first))

    def embedding(self, name: str) -> NDArray[np.float32]:
        """Return the first two coordinates of each cell in one of `embeddings`."""
        if name not in self._embeddings:
            raise InputError(f"{self.name}: There is no embedding {name!r}.")
        return self._embeddings[name]()

    @property
    def label_columns(self) -> tuple[LabelColumn, ...]:
        """The columns that can serve as groups, plain integers last."""
        added = (
            LabelColumn(name, int(np.count_nonzero(labels.sizes())))
            for name, labels in self._labels.items()
        )
        return (*added, *(each for each in self._stored_columns if each.name not in self._labels))

    def labels(self, column: str) -> Labels:
        """Return each cell's label in this column."""
        return self._labels.get(column) or self._read_labels(column)

    @cached_property
    def _stored_columns(self) -> tuple[LabelColumn, ...]:
        """The columns that a reader leaves in the file, for its `_read_labels`."""
        return ()

    def _read_labels(self, column: str) -> Labels:
        problem = f"{self.name}: There is no label column {column!r}"
        if choices := [each.name for each in self.label_columns]:
            raise InputError(f"{problem}. Choose from {list_names(choices, MOST_COLUMNS_LISTED)}.")
        raise InputError(
            f"{problem}, since the file holds no labels. Add a table of barcodes and labels "
            "(--labels on the command line)."
        )

    def gene_name_columns(self, info: MatrixInfo) -> tuple[str, ...]:
        """Return the columns that can name this matrix's genes, the default first."""
        return default_first(self._contents[info][1].columns)

    def expression(self, info: MatrixInfo, gene_names: str | None = None) -> Expression:
        """Return one of `matrices` with its names. Its values are read on demand."""
        open_matrix, genes = self._contents[info]
        with naming_file(self.name):
            matrix, names = genes.narrow(open_matrix()), name_genes(genes.columns, gene_names)
            return Expression(matrix, names, self.cell_names, self._log_base(info))

    def _log_base(self, info: MatrixInfo) -> float | None:
        return info.log_base

    def matrix_info(self, layer: str | None = None, use_raw: bool = True) -> MatrixInfo:
        """Return the named layer, or else raw if it is wanted and there, or else X.

        Unless a layer has that name, "raw" and "X" name those matrices.
        """
        for info in self.matrices:
            if info.layer == layer and (use_raw or not info.is_raw):
                return info
        for info in self.matrices:
            if info.name == layer:
                return info
        missing = "X matrix" if layer is None else f"layer {layer!r}"
        layers = [info.layer for info in self.matrices if info.layer is not None]
        remedy = (
            f"Choose a layer from {list_names(layers)}."
            if layers
            else f"The file has no layers: use {list_names([m.name for m in self.matrices])}."
        )
        raise InputError(f"{self.name}: There is no {missing}. {remedy}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def plain_numbers(values: NDArray[Any]) -> NDArray[Any]:
    """Return int64 if all are whole, and otherwise float64."""
    is_whole = (
        values.dtype.kind in "iu"
        or ((values == values.round()) & (abs(values) < np.float64(2**53))).all()
    )
    return values.astype(np.int64 if is_whole else np.float64)


def numbers_in_rows(read: ReadNumbers, rows: NDArray[np.intp]) -> NDArray[Any]:
    """Return the numbers in these rows, with NaN for the row -1."""
    values = read()[rows]
    return np.where(rows < 0, np.nan, values) if (rows < 0).any() else values


def _umap_first(name: str) -> tuple[bool, bool, int, str]:
    return "umap" not in name.lower(), "sne" not in name.lower(), len(name), name
