"""An HDF5 file with tables about its cells and genes: what .h5ad and Loom share."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import Labels
from tilewave.core.matrix import SparseMatrix, as_float32
from tilewave.formats.expression.file import (
    MOST_COLUMNS_LISTED,
    ExpressionFile,
    LabelColumn,
    plain_numbers,
)
from tilewave.formats.expression.gene_list import name_feature_types
from tilewave.formats.expression.gene_names import are_mostly_distinct
from tilewave.formats.expression.hdf5.h5ad_frame import StoredColumn
from tilewave.host.hdf5 import Hdf5Array, Hdf5File

# A column whose first cells all differ is taken for an identifier, and read no further.
_IDENTIFIER_SAMPLE = slice(20_000)
# Totals of counts are whole too, but few cells share one.
_MOST_FLOAT_LABELS, _LEAST_CELLS_PER_FLOAT_LABEL = 1000, 4
_ROWS_PER_READ = 65_536
# anndata adds a suffix when it joins samples.
_TYPE_COLUMN = re.compile(r"(feature.?)?types?(-.+)?|modality|assay", re.IGNORECASE)


class AnnotationTable(Protocol):
    column_names: list[str]

    def column(self, name: str) -> StoredColumn | None: ...


class AnnotatedFile(ExpressionFile):
    def __init__(self, file: Hdf5File, obs: AnnotationTable, cell_names: Sequence[str]) -> None:
        super().__init__(file.name, cell_names, on_close=file.close)
        self._file, self._obs = file, obs
        for name in obs.column_names:
            # Listing the label columns tells of one that cannot be read.
            with suppress(InputError):
                if (
                    (column := obs.column(name))
                    and column.categories is None
                    and _kind(column) in "iuf"
                ):
                    self.add_numbers(name, column.numbers)

    @cached_property
    def _stored_columns(self) -> tuple[LabelColumn, ...]:
        found = []
        for name in self._obs.column_names:
            with self.optional(f"the column {name!r}"):
                column = self._obs.column(name)
                if column is not None and _is_discrete(column) and (count := _count_groups(column)):
                    is_number = column.categories is None and _kind(column) in "iuf"
                    found.append((is_number, LabelColumn(name, count)))
        # Plain integers are more often counts than clusters.
        return tuple(column for _, column in sorted(found, key=lambda item: item[0]))

    def _read_labels(self, column: str) -> Labels:
        stored = self._obs.column(column)
        if stored is None:
            problem = f"There is no label column {column!r}."
        elif not _is_discrete(stored):
            problem = f"Column {column!r} holds measurements, not labels."
        elif _forms_groups(labels := stored.labels()):
            return labels
        else:
            problem = f"No two cells share a label in column {column!r}."
        choices = [choice.name for choice in self.label_columns]
        remedy = (
            f"Choose from {list_names(choices, MOST_COLUMNS_LISTED)}."
            if choices
            else "No column can group the cells: add a table of labels."
        )
        raise InputError(f"{self.name}: {problem} {remedy}")

    def _add_embeddings(self, candidates: Mapping[str, list[Hdf5Array]]) -> None:
        """Offer those that are maps of the cells. Each is one array, or one for each axis."""
        for name, parts in candidates.items():
            fits = all(p.shape[:1] == (self.n_cells,) and p.dtype.kind in "iuf" for p in parts)
            if fits and sum(math.prod(part.shape[1:]) for part in parts) > 1:
                self.add_embedding(name, partial(_coordinates, parts))


def sparse_matrix(
    file: Hdf5File, group: str, shape: tuple[int, int], *, by_gene: bool = False
) -> SparseMatrix:
    """Return the CSR or CSC matrix in a group. `shape` is cells x genes."""
    values, indices, pointers = parts = [
        file.dataset(f"{group}/{part}") for part in ("data", "indices", "indptr")
    ]
    if (
        any(len(part.shape) != 1 for part in parts)
        or any(part.dtype.kind not in "iu" for part in (indices, pointers))
        or pointers.shape[0] != shape[by_gene] + 1
    ):
        raise file.damaged(f"the indices of {group!r} do not fit it")
    return SparseMatrix(values, indices, pointers[:], shape, by_gene=by_gene)


def naming_columns(genes: AnnotationTable) -> dict[str, list[str]]:
    """Return the columns of text in which most genes that have a value have their own."""
    texts = {}
    for name in genes.column_names:
        with suppress(InputError):
            if (column := genes.column(name)) and _kind(column.categories or column) in "SO":
                texts[name] = column.text()
    return {name: text for name, text in texts.items() if are_mostly_distinct(text)}


def feature_types(genes: AnnotationTable) -> list[str]:
    """Return the column that tells genes from antibodies and the like, or nothing."""
    for name in filter(_TYPE_COLUMN.fullmatch, genes.column_names):
        with suppress(InputError):
            if (column := genes.column(name)) and name_feature_types(types := column.text()):
                return types
    return []


def _coordinates(parts: list[Hdf5Array]) -> NDArray[np.float32]:
    return np.hstack([_first_columns(part) for part in parts])


def _first_columns(dataset: Hdf5Array) -> NDArray[np.float32]:
    """Reading in pieces keeps a million cells' fifty components out of memory."""
    starts = range(0, dataset.shape[0], _ROWS_PER_READ)
    pieces = (dataset[start : start + _ROWS_PER_READ] for start in starts)
    return np.concatenate([as_float32(rows.reshape(len(rows), -1)[:, :2]) for rows in pieces])


def _kind(column: StoredColumn) -> str:
    return column.values.dtype.kind


def _is_discrete(column: StoredColumn) -> bool:
    if column.categories is None and _kind(column) == "f":
        # A gap, or a way through R, turns donor 101 into 101.0.
        most = min(_MOST_FLOAT_LABELS, len(column) // _LEAST_CELLS_PER_FLOAT_LABEL)
        parts = slice(_MOST_FLOAT_LABELS), slice(None)
        return all(_are_whole_and_few(column.values[rows], most) for rows in parts)
    return column.categories is not None or _kind(column) in "biuSO"


def _are_whole_and_few(values: NDArray[np.generic], most: int) -> bool:
    distinct = np.unique(values[values == values])
    return len(distinct) <= most and plain_numbers(distinct).dtype.kind == "i"


def _forms_groups(labels: Labels) -> bool:
    return bool((labels.sizes() > 1).any())


def _count_groups(column: StoredColumn) -> int:
    """Return how many labels have a cell, or 0 if the column identifies cells."""
    if column.categories is None:
        sample = column.labels(_IDENTIFIER_SAMPLE)
        if len(sample.names) == len(sample.codes):
            return 0
    labels = column.labels()
    return int(np.count_nonzero(labels.sizes())) if _forms_groups(labels) else 0
