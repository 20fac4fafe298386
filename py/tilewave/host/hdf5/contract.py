"""What a reader may ask of an HDF5 file, whichever library is behind it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import Fetchable

Kind = Literal["group", "dataset"]

# HDF5's numbers for gzip, shuffle, Fletcher-32, szip, n-bit, scale-offset and LZF.
_KNOWN_FILTERS = frozenset({1, 2, 3, 4, 5, 6, 32000})


@dataclass(frozen=True)
class Hdf5Array(Fetchable):
    """An array in a file, or one `field` of a compound one. Slicing it reads those rows.

    Text of every kind arrives as an object array of `str`, and numbers in native byte order.
    """

    file: "Hdf5File"
    path: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    field: str | None = None

    def column(self, field: str) -> "Hdf5Array":
        dtype = self.dtype[field]
        return replace(self, shape=self.shape + dtype.shape, dtype=dtype.base, field=field)

    def __getitem__(self, span: slice, /) -> NDArray[Any]:
        """Return these rows. A scalar counts as one row."""
        n_rows, *row_shape = self.shape or (1,)
        rows = range(n_rows)[span]
        if not rows or 0 in row_shape:
            values = np.empty((len(rows), *row_shape), self.dtype)
        else:
            values = self.file.read(self, rows).reshape(len(rows), *row_shape)
        if values.dtype.kind in "SO":
            text = [as_text(value) for value in values.ravel().tolist()]
            return np.array(text, object).reshape(values.shape)
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    async def fetch(self, span: slice) -> NDArray[Any]:
        return await self.file.fetch(self, span)


class Hdf5File(ABC):
    """An open file. Paths have no leading slash. Whatever cannot be read raises InputError."""

    # What the binding's library raises when it cannot make sense of the file.
    _failures: ClassVar[tuple[type[Exception], ...]]

    def __init__(self, name: str) -> None:
        self.name = name

    def kind(self, path: str) -> Kind | None:
        """Return what lies at `path`, or None if nothing does or it is a null dataset."""
        parent = path.rpartition("/")[0]
        if parent and self.kind(parent) != "group":
            return None
        with self._reading(path):
            return self._kind(f"/{path}")

    def children(self, path: str) -> list[str]:
        """Return the names in a group, or none if `path` is no group."""
        if self.kind(path) != "group":
            return []
        with self._reading(path):
            return [as_text(name) for name in self._children(f"/{path}")]

    def attribute(self, path: str, name: str) -> list[Any]:
        """Return an attribute's values, or none if it is absent. A reference gives its path."""
        with self._reading(path):
            return self._attribute(f"/{path}", name)

    def dataset(self, path: str) -> Hdf5Array:
        if self.kind(path) != "dataset":
            raise self.damaged(f"{path!r} is missing")
        with self._reading(path):
            return Hdf5Array(self, path, *self._layout(f"/{path}"))

    def read(self, dataset: Hdf5Array, rows: range) -> NDArray[Any]:
        """Return at least one row, in any shape, with text as `bytes` or `str`."""
        with self._reading_values(dataset):
            return self._read(dataset, rows)

    async def fetch(self, dataset: Hdf5Array, span: slice) -> NDArray[Any]:
        """Return `dataset[span]`. A binding that can read ahead does so here."""
        return dataset[span]

    def damaged(self, cause: str) -> InputError:
        """Return the error for a file that breaks the rules of its format."""
        return InputError(
            f"{self.name}: The file is damaged or incomplete ({cause}). "
            "Download, copy or save it again."
        )

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except self._failures as error:
            raise self.damaged(
                f"{repr(path) if path else 'its list of contents'} cannot be read"
            ) from error

    @contextmanager
    def _reading_values(self, dataset: Hdf5Array) -> Iterator[None]:
        with self._reading(dataset.path):
            try:
                yield
            except self._failures as error:
                if _KNOWN_FILTERS.issuperset(self._filters(f"/{dataset.path}")):
                    raise
                raise InputError(
                    f"{self.name}: {dataset.path!r} is compressed with an HDF5 plugin that "
                    "Tilewave does not have. Save the file again with gzip, LZF or no compression."
                ) from error

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            raise self.damaged("it starts as HDF5 but does not open") from error

    @abstractmethod
    def close(self) -> None:
        """Release the file. Closing twice does nothing."""

    @abstractmethod
    def _kind(self, path: str) -> Kind | None: ...

    @abstractmethod
    def _children(self, path: str) -> list[Any]: ...

    @abstractmethod
    def _attribute(self, path: str, name: str) -> list[Any]: ...

    @abstractmethod
    def _layout(self, path: str) -> tuple[tuple[int, ...], np.dtype[Any]]: ...

    @abstractmethod
    def _filters(self, path: str) -> list[int]: ...

    @abstractmethod
    def _read(self, dataset: Hdf5Array, rows: range) -> NDArray[Any]: ...


def as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
