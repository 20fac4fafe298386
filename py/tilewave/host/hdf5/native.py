"""HDF5 through h5py."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.host.files import DiskFile, from_path
from tilewave.host.hdf5.contract import Hdf5Array, Hdf5File, Kind, as_text
from tilewave.host.hdf5.heaps import HeapCheckingFile


class NativeHdf5File(Hdf5File):
    _failures = (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError)

    def __init__(self, file: DiskFile) -> None:
        super().__init__(file.name)
        self.origin = DiskFile(file.name, file.size, file.path.absolute())
        with self._opening(), ExitStack() as handles:
            # Locks fail on many network drives, and on a file that a notebook holds open.
            self._unchecked = handles.enter_context(h5py.File(file.path, "r", locking=False))
            checked = handles.enter_context(HeapCheckingFile(file.path))
            self._file = handles.enter_context(h5py.File(checked, "r"))
            # HDF5 calls Python to close such a file, so that must happen before Python ends.
            self._close = weakref.finalize(self, handles.pop_all().close)

    def close(self) -> None:
        self._close()

    def _kind(self, path: str) -> Kind | None:
        if path not in self._file:
            return None
        node = self._file[path]
        if isinstance(node, h5py.Group):
            return "group"
        return "dataset" if isinstance(node, h5py.Dataset) and node.shape is not None else None

    def _children(self, path: str) -> list[Any]:
        return list(self._file[path])

    def _attribute(self, path: str, name: str) -> list[Any]:
        attributes = self._file[path].attrs
        if name not in attributes:
            return []
        _require_plain(attributes.get_id(name).dtype)
        if isinstance(stored := attributes[name], h5py.Empty):
            return []
        if isinstance(stored, h5py.Reference):
            if (target := self._file[stored].name) is None:
                raise KeyError("The reference leads to nothing that has a name.")
            return [target.removeprefix("/")]
        values = np.ravel(stored).tolist()
        return [as_text(value) if isinstance(value, bytes) else value for value in values]

    def _layout(self, path: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        stored = self._file[path]
        return stored.shape, stored.dtype

    def _filters(self, path: str) -> list[int]:
        return list(self._file[path].filter_ids)

    def _read(self, dataset: Hdf5Array, rows: range) -> NDArray[Any]:
        # Numbers lie in no heap, so they are read at full speed.
        file = self._file if dataset.dtype.hasobject or dataset.field else self._unchecked
        stored = file[dataset.path]
        _require_plain(stored.dtype)
        if dataset.field is not None:
            stored = stored.fields(dataset.field)
        return np.asarray(stored[slice(rows.start, rows.stop) if dataset.shape else ()])


def _require_plain(dtype: np.dtype[Any]) -> None:
    """HDF5 crashes on text whose type is damaged. h5py shows that type as a ragged array."""
    if h5py.check_vlen_dtype(dtype.base) not in (None, str, bytes):
        raise TypeError("No format that is read here has ragged arrays.")
    for name in dtype.base.names or ():
        _require_plain(dtype.base[name])


def reduce_to_path(value: object) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
    """Return how pickle is to open this file or h5py dataset elsewhere. None if it is neither."""
    if isinstance(value, NativeHdf5File):
        return _reopen, (value.origin,)
    if not isinstance(value, h5py.Dataset):
        return None
    value.file.flush()
    name = value.file.filename
    file = DiskFile(name, from_path(name).size, Path(name).absolute())
    return _reopen_dataset, (file, value.name)


def _reopen(file: DiskFile) -> NativeHdf5File:
    with _requiring_same(file):
        return NativeHdf5File(file)


def _reopen_dataset(file: DiskFile, path: str) -> Any:
    with _requiring_same(file):
        return h5py.File(file.path, "r", locking=False)[path]


@contextmanager
def _requiring_same(file: DiskFile) -> Iterator[None]:
    """Check after opening, and after failing to: a file can go between a check and its use."""
    try:
        yield
    finally:
        if not _is_same(file):
            raise InputError(
                f"{file.name}: A worker finds no such file at {file.path}, or a different one. "
                "Put it where every worker sees it under that path."
            )


def _is_same(file: DiskFile) -> bool:
    try:
        return from_path(file.path).size == file.size
    except InputError:
        return False
