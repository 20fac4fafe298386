"""What every file of expression data offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels

Storage = Literal["dense", "CSR", "CSC"]
GENES_IN_ROWS, CELLS_IN_ROWS = ORIENTATIONS = ("genes-in-rows", "cells-in-rows")
MOST_COLUMNS_LISTED = 40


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


@dataclass(frozen=True)
class LabelColumn:
    """A column that can group the cells. `n_groups` counts the labels that have a cell."""

    name: str
    n_groups: int


class ExpressionFile(ABC):
    """An open file, which its matrices read from until it is closed.

    `matrices` starts with the one that scanpy would test: raw when the file has it. `notes` are
    sentences for the user on what was decided or left out while reading.
    """

    name: str
    n_cells: int
    matrices: tuple[MatrixInfo, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def cell_names(self) -> Sequence[str]:
        return self.expression(self.matrices[0]).cell_names or ()

    @property
    def embeddings(self) -> tuple[str, ...]:
        """The names of the stored maps of the cells, UMAP first."""
        return ()

    def embedding(self, name: str) -> NDArray[np.float32]:
        """Return the first two coordinates of each cell in one of `embeddings`."""
        raise InputError(f"{self.name}: There is no embedding {name!r}.")

    def gene_name_columns(self, info: MatrixInfo) -> tuple[str, ...]:
        """Return the columns that can name this matrix's genes, the default first."""
        return ()

    @property
    @abstractmethod
    def label_columns(self) -> tuple[LabelColumn, ...]:
        """The columns that can serve as groups, plain integers last."""

    @abstractmethod
    def labels(self, column: str) -> Labels:
        """Return each cell's label in this column."""

    @abstractmethod
    def expression(self, info: MatrixInfo, gene_names: str | None = None) -> Expression:
        """Return one of `matrices` with its names. Its values are read on demand."""

    @abstractmethod
    def close(self) -> None:
        """Release the file."""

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
