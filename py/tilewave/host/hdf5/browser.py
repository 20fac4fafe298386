"""HDF5 through h5wasm: in the page's worker, and for large reads in its helpers."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pyodide.ffi import JsException, to_js

from tilewave.core.errors import TilewaveError
from tilewave.host.files import BrowserFile
from tilewave.host.hdf5.contract import Hdf5Array, Hdf5File, Kind, as_text
from tilewave.host.page import import_module

# HDF5's classes of type.
_INTEGER, _FLOAT, _STRING, _COMPOUND, _REFERENCE, _ENUM, _ARRAY = 0, 1, 3, 6, 7, 8, 10
_BOOLEAN_MEMBERS = {"FALSE": 0, "TRUE": 1}
# Less than this is read sooner than a helper starts.
_LEAST_FETCHED_BYTES = 1 << 20

# h5wasm's description of a type, and of a shape if it has one.
_Metadata = dict[str, Any]


class BrowserHdf5File(Hdf5File):
    _failures = (JsException, TypeError, ValueError, OverflowError)

    @classmethod
    async def open(cls, file: BrowserFile) -> Self:
        with ExitStack() as on_failure:
            try:
                bridge = await import_module("js/bridge/hdf5.js")
                binaries = await bridge.load()
                ahead = bridge.startReadAhead(binaries, file.blob)
                on_failure.callback(ahead.close)
                reader = await bridge.startReader(binaries, file.blob)
            except JsException as error:
                raise _not_loaded(error) from error
            opened = cls(file, reader, ahead)
            on_failure.pop_all()
        return opened

    def __init__(self, file: BrowserFile, reader: Any, ahead: Any) -> None:
        super().__init__(file.name)
        self._file, self._reader, self._ahead = file, reader, ahead
        with self._opening():
            reader.open()

    async def fetch(self, dataset: Hdf5Array, span: slice) -> NDArray[Any]:
        rows = range(dataset.shape[0])[span]
        shape, dtype = (len(rows), *dataset.shape[1:]), dataset.dtype
        n_bytes = math.prod(shape) * dtype.itemsize
        if n_bytes < _LEAST_FETCHED_BYTES or dtype.kind not in "biuf" or dataset.field is not None:
            return dataset[span]
        path = f"/{dataset.path}"
        with self._reading_values(dataset), self._explaining_failure():
            fill = await self._ahead.fetch(path, self._reader.describe(path), rows.start, rows.stop)
            raw = np.empty(n_bytes, np.uint8)
            fill(raw)
        return raw.view(dtype).reshape(shape)

    def close(self) -> None:
        self._ahead.close()
        self._reader.close()

    def _kind(self, path: str) -> Kind | None:
        kind: Kind | None = self._reader.kind(path)
        return None if kind == "dataset" and _is_null(self._describe(path)) else kind

    def _children(self, path: str) -> list[Any]:
        return list(self._reader.children(path))

    def _attribute(self, path: str, name: str) -> list[Any]:
        if name not in list(self._reader.attributes(path)):
            return []
        stored = self._reader.describeAttribute(path, name).to_py()
        if _is_null(stored) or not (count := math.prod(stored["shape"])):
            return []
        view = self._reader.loadAttribute(path, name, count * stored["size"])
        values = self._unload(view, stored, None).tolist()
        if stored["type"] == _REFERENCE:
            return [str(self._reader.referencedPath(to_js(list(values[0])))).removeprefix("/")]
        return [as_text(value) if isinstance(value, bytes) else value for value in values]

    def _layout(self, path: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        stored = self._describe(path)
        if stored["type"] == _COMPOUND:
            dtype = np.dtype([(name, _dtype(part)) for name, part in _members(stored).items()])
        else:
            dtype = _dtype(stored)
        return tuple(map(int, stored["shape"])), dtype

    def _filters(self, path: str) -> list[int]:
        return list(self._reader.filters(path))

    def _read(self, dataset: Hdf5Array, rows: range) -> NDArray[Any]:
        path = f"/{dataset.path}"
        with self._explaining_failure():
            stored = self._describe(path)
            shape = [len(rows), *map(int, stored["shape"][1:])] if stored["shape"] else []
            n_bytes = math.prod(shape) * stored["size"]
            view = self._reader.loadBox(path, to_js(shape), to_js([rows.start]), n_bytes)
        return self._unload(view, stored, dataset.field)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        """Tell apart the failures that are no fault of the file's contents."""
        try:
            yield
        except JsException as error:
            if error.name == "RangeError":
                raise MemoryError(str(error)) from error
            if error.name == "HelperError":
                raise _not_loaded(error) from error
            # If the file has moved or changed since it was chosen, this says so.
            self._file.read(0, 1)
            raise

    def _describe(self, path: str) -> _Metadata:
        return dict(self._reader.describe(path).to_py())

    def _unload(self, view: Any, stored: _Metadata, field: str | None) -> NDArray[Any]:
        """Return the values that the bridge has loaded, or one field of them, and free them."""
        members = _members(stored)
        wanted = stored if field is None else members[field]
        stride, offset = stored["size"], wanted.get("offset", 0)
        count = view.length // stride
        try:
            if wanted["vlen"]:
                strings = self._reader.strings(count, stride, offset).to_bytes()
                return np.array(strings.decode(errors="replace").split("\0")[:-1], object)
            raw = np.empty(view.length, np.uint8)
            view.assign_to(raw)
        finally:
            self._reader.release(any(part["vlen"] for part in (stored, *members.values())))
        dtype = _dtype(wanted)
        # h5wasm turns everything little-endian, except a compound of mixed byte orders.
        if not wanted.get("array_type", wanted)["littleEndian"] and any(
            part["littleEndian"] for part in members.values()
        ):
            dtype = dtype.newbyteorder(">")
        return np.ascontiguousarray(np.ndarray(count, dtype, raw, offset, (stride,)))


def _not_loaded(error: JsException) -> TilewaveError:
    return TilewaveError(f"The HDF5 reader did not load ({error}). Reload the page.")


def _is_null(stored: _Metadata) -> bool:
    return not isinstance(stored["shape"], list)


def _members(stored: _Metadata) -> dict[str, _Metadata]:
    members = stored["compound_type"]["members"] if stored["type"] == _COMPOUND else []
    return {member["name"]: member for member in members}


def _dtype(stored: _Metadata) -> np.dtype[Any]:
    kind, size = stored["type"], stored["size"]
    if kind == _ARRAY:
        element = stored["array_type"]
        return np.dtype((_dtype(element), tuple(map(int, element["shape"]))))
    if kind == _STRING:
        return np.dtype(object if stored["vlen"] else f"S{size}")
    if kind == _ENUM and size == 1 and stored["enum_type"]["members"] == _BOOLEAN_MEMBERS:
        return np.dtype(bool)
    if kind in (_INTEGER, _ENUM):
        return np.dtype(f"{'i' if stored['signed'] else 'u'}{size}")
    return np.dtype(f"{'f' if kind == _FLOAT and size <= 8 else 'V'}{size}")
