"""What Seurat's and Bioconductor's objects have in common, and how it fills in a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.core.matrix import DenseMatrix, Matrix, as_float32
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo, Storage
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.joined_matrix import ABSENT, JoinedMatrix, MatrixPart, places_among
from tilewave.formats.expression.r.matrices import as_matrix, matrix_shape
from tilewave.formats.expression.r.stream import damaged
from tilewave.formats.expression.r.tables import as_labels, holds_numbers
from tilewave.formats.expression.r.values import RValue


@dataclass(frozen=True)
class Layer:
    """One matrix for people, though it may be stored as one for each sample.

    Each of `parts` is an R matrix with the places of its rows among `genes`, which rise. `cells`
    names the columns of all parts, end to end.
    """

    name: str
    genes: GeneList
    n_rows: int
    cells: Sequence[str]
    parts: Sequence[tuple[RValue, NDArray[np.int32]]]
    log_base: float | None = None


def whole_layer(
    name: str,
    matrix: RValue,
    genes: GeneList,
    n_rows: int,
    cells: Sequence[str],
    log_base: float | None = None,
) -> Layer:
    rows = np.arange(n_rows, dtype=np.int32)
    return Layer(name, genes, n_rows, cells, [(matrix, rows)], log_base)


@dataclass(frozen=True)
class Dataset:
    """`columns` have a row for each of `cells`. `own` are the layers that may be the default."""

    cells: Sequence[str]
    own: Sequence[Layer]
    others: Sequence[Layer]
    columns: Mapping[str, RValue]
    embeddings: Mapping[str, RValue]
    grouping: str | None
    notes: Sequence[str] = field(default_factory=list)


class RFile(ExpressionFile):
    """Its cells are those of the default matrix, since one that a matrix lacks has no values."""

    def __init__(self, name: str, data: Dataset) -> None:
        opened, problems = _open_layers([*data.own, *data.others])
        own = [layer for layer in data.own if layer.name in opened]
        if not own:
            first = data.own[0].name
            raise InputError(f"The matrix {first!r} cannot be read. {problems[first]}")
        default = max(own, key=lambda layer: len(layer.cells))
        rows = np.flatnonzero(places_among(data.cells, default.cells) != ABSENT)
        if not len(rows):
            raise damaged("its matrix and its table of cells have no cell in common")
        super().__init__(name, [data.cells[row] for row in rows.tolist()], data.notes)
        if self.n_cells < len(data.cells):
            self.notes += (
                f"{default.name} holds {self.n_cells:,} of the object's {len(data.cells):,} "
                "cells. The others are left out.",
            )
        for layer in (default, *data.own, *data.others):
            parts, is_own = opened.pop(layer.name, None), any(layer is each for each in own)
            if parts and not self._add_layer(layer, parts, is_own):
                problems[layer.name] = "It lacks some of the cells."
        self.default_matrices = tuple(info for info in self.matrices if info.is_of_genes)
        for problem in dict.fromkeys(problems.values()):
            names = [name for name in problems if problems[name] == problem]
            self.notes += (f"Left out: {list_names(names)}. {problem}",)
        self._add_columns(data, rows)
        for key, coordinates in data.embeddings.items():
            self._add_map(key, coordinates, data.cells, rows)

    def matrix_info(self, layer: str | None = None, use_raw: bool = True) -> MatrixInfo:
        """Also take "counts" for the default assay's, and an assay's name for its first layer."""
        whole = (info for info in self.matrices if layer in (None, "X", info.name))
        partly = (info for info in self.matrices if layer in info.name.split("/", 1))
        if found := next(whole, None) or next(partly, None):
            return found
        return super().matrix_info(layer, use_raw)

    def _add_layer(self, layer: Layer, parts: list[MatrixPart], is_own: bool) -> bool:
        lines = places_among(self.cell_names, layer.cells)
        if (lines == ABSENT).any():
            return False
        matrix: Matrix = parts[0].matrix
        is_plain = np.array_equal(lines, np.arange(matrix.n_cells)) and len(parts) == 1
        if not is_plain or matrix.n_genes < layer.n_rows:
            matrix = JoinedMatrix(parts, lines, layer.n_rows)
        storage: Storage = "dense" if isinstance(matrix, DenseMatrix) else "CSR"
        n_stored = int(matrix.line_starts()[-1])
        info = MatrixInfo(layer.name, layer.name, False, layer.genes.n_genes, storage, n_stored)
        info = replace(info, is_of_genes=is_own, log_base=layer.log_base)
        self.add(info, lambda: matrix, layer.genes)
        return True

    def _add_columns(self, data: Dataset, rows: NDArray[np.intp]) -> None:
        # Plain numbers are more often counts than clusters.
        def is_number(name: str) -> bool:
            return data.columns[name].kind == "numeric" and not data.columns[name].has("levels")

        for name, column in data.columns.items():
            if holds_numbers(column, len(data.cells)):
                self.add_numbers(name, partial(_in_rows, column, rows))
        for name in sorted(data.columns, key=is_number):
            if labels := as_labels(data.columns[name], len(data.cells)):
                codes = labels.codes[rows]
                self.add_labels(name, Labels(codes, labels.names))
                if name == data.grouping and len(np.unique(codes[codes != UNLABELLED])) > 1:
                    self.default_grouping = name if name in self._labels else None

    def _add_map(
        self, name: str, value: RValue, cells: Sequence[str], rows: NDArray[np.intp]
    ) -> None:
        n_rows, n_axes = matrix_shape(value) or (0, 0)
        try:
            axes = as_matrix(value) if n_axes > 1 else None
        except InputError:
            return
        if not isinstance(axes, DenseMatrix):
            return
        # Only Seurat's maps may leave cells out, and it always names their rows.
        named = value.dimnames(0)
        places = places_among(cells, named)[rows] if len(named) == n_rows else np.array([ABSENT])
        if (places == ABSENT).all():
            if n_rows != len(cells):
                return
            places = rows
        columns = [column.numbers[:] for column in value.items[:2]]
        both = np.concatenate(columns) if columns else (value.numbers or value["x"].numbers)
        points = as_float32(both[: 2 * n_rows]).reshape(2, n_rows).T[places]
        points[places == ABSENT] = np.nan
        self.add_embedding(name, partial(np.array, points))


def _in_rows(column: RValue, rows: NDArray[np.intp]) -> NDArray[Any]:
    return column.numbers[:][rows]


def _open_layers(layers: Sequence[Layer]) -> tuple[dict[str, list[MatrixPart]], dict[str, str]]:
    """Return the parts of each layer that can be read, and what is wrong with each other one."""
    opened, problems = {}, {}
    for layer in layers:
        try:
            parts = [MatrixPart(as_matrix(value), rows) for value, rows in layer.parts]
            if sum(part.matrix.n_cells for part in parts) != len(layer.cells) or any(
                part.matrix.n_genes != len(part.genes) for part in parts
            ):
                raise damaged("a matrix does not fit the names of its genes and cells")
            opened[layer.name] = parts
        except InputError as error:
            problems[layer.name] = str(error)
    return opened, problems
