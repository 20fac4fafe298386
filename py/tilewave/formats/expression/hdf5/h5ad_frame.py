"""The `obs` and `var` tables of an .h5ad file, in each layout that anndata has written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import UNLABELLED, Labels
from tilewave.formats.expression.file import plain_numbers
from tilewave.host.hdf5 import Hdf5Array, Hdf5File

_EVERY_ROW = slice(None)
_INDEXES = ("_index", "index")


@dataclass(frozen=True)
class StoredColumn:
    """`values` are codes if there are `categories`. `missing` is true where there is no value."""

    values: Hdf5Array
    categories: "StoredColumn | None" = None
    missing: Hdf5Array | None = None

    def __len__(self) -> int:
        return self.values.shape[0] if self.values.shape else 1

    def labels(self, rows: slice = _EVERY_ROW) -> Labels:
        """Return these rows as categories."""
        values = self.values[rows].ravel()
        if self.categories is not None:
            names = self.categories.text()
            if values.dtype.kind not in "iu" or (values >= len(names)).any():
                raise self.values.file.damaged(f"{self.values.path!r} does not fit its categories")
            return Labels(np.maximum(values.astype(np.int32), UNLABELLED), tuple(names))
        known = values == values if self.missing is None else self.missing[rows] == 0
        if values.dtype.kind == "f":
            known &= values == values
            labels = Labels.of(plain_numbers(values[known]))
        else:
            labels = Labels.of(values[known])
        codes = np.full(len(values), UNLABELLED, np.int32)
        codes[known] = labels.codes
        return Labels(codes, labels.names)

    def numbers(self) -> NDArray[Any]:
        values = self.values[:].ravel()
        return values if self.missing is None else np.where(self.missing[:], np.nan, values)

    def text(self, rows: slice = _EVERY_ROW) -> list[str]:
        """Return these rows spelled out, with nothing for a missing value."""
        if self.categories is None and self.missing is None:
            return list(map(str, self.values[rows].ravel()))
        labels = self.labels(rows)
        return [labels.names[code] if code != UNLABELLED else "" for code in labels.codes.tolist()]


class RowNames(Sequence[str]):
    """A table's index, left in the file: a million barcodes are slow to read and rarely needed."""

    def __init__(self, index: StoredColumn) -> None:
        self._index = index

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[str]:
        return iter(self._index.text())

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        if isinstance(row, slice):
            return self._index.text()[row]
        start = range(len(self))[row]
        return self._index.text(slice(start, start + 1))[0]


class H5adFrame:
    """A table: a group of columns since anndata 0.7, and one compound dataset before."""

    def __init__(self, file: Hdf5File, path: str) -> None:
        self._file, self._path = file, path
        self._records = None if file.kind(path) == "group" else file.dataset(path)
        if self._records is None:
            # SeuratDisk leaves these attributes off some tables.
            stored = file.children(path)
            index_names = file.attribute(path, "_index") or [n for n in _INDEXES if n in stored]
            others = (name for name in stored if name not in index_names)
            self.column_names = list(map(str, file.attribute(path, "column-order") or others))
        else:
            fields = list(self._records.dtype.names or ())
            index_names, self.column_names = fields[:1], fields[1:]
        index = self._find(str(index_names[0])) if index_names else None
        if index is None or len(index.values.shape) > 1:
            raise file.damaged(f"{path!r} has no index")
        self.index = index

    def column(self, name: str) -> StoredColumn | None:
        """Return a column, or None unless it holds one plain value for each row."""
        column = self._find(name) if name in self.column_names else None
        if column is None or len(column.values.shape) > 1:
            return None
        if len(column) != len(self.index):
            raise self._file.damaged(f"column {name!r} of {self._path!r} has the wrong length")
        return self._with_unlinked_categories(name, column)

    def _find(self, name: str) -> StoredColumn | None:
        if self._records is not None:
            return StoredColumn(self._records.column(name))
        return _column_at(self._file, f"{self._path}/{name}")

    def _with_unlinked_categories(self, name: str, column: StoredColumn) -> StoredColumn:
        """Before anndata 0.7 they lay in `uns`, and SeuratDisk may leave out the link to them."""
        is_old = self._records is not None
        path = f"uns/{name}_categories" if is_old else f"{self._path}/__categories/{name}"
        may_be_codes = column.categories is None and column.values.dtype.kind in "iu"
        if not may_be_codes or self._file.kind(path) != "dataset":
            return column
        categories = StoredColumn(self._file.dataset(path))
        # obs and var shared these keys, so the categories may be the other table's.
        fits = (column.values[:] < len(categories)).all()
        return replace(column, categories=categories) if fits else column


def _column_at(file: Hdf5File, path: str) -> StoredColumn | None:
    if file.kind(path) == "dataset":
        # anndata 0.7 links codes to their categories by an object reference.
        links = file.attribute(path, "categories")
        return StoredColumn(
            file.dataset(path), StoredColumn(file.dataset(str(links[0]))) if links else None
        )
    parts = set(file.children(path))
    if parts >= {"codes", "categories"}:
        return StoredColumn(file.dataset(f"{path}/codes"), _column_at(file, f"{path}/categories"))
    if parts >= {"values", "mask"}:
        values, missing = file.dataset(f"{path}/values"), file.dataset(f"{path}/mask")
        if values.shape != missing.shape:
            raise file.damaged(f"{path!r} does not fit its mask")
        return StoredColumn(values, missing=missing)
    return None
