"""Reads R's serialisation format, which "R Internals" describes. Nothing is evaluated.

Each method is a generator that yields another to have a nested value read, or None to let the
page breathe. So no depth of nesting uses Python's stack.
"""

import time
from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.expression.r.numbers import Holdings, Numbers
from tilewave.formats.expression.r.stream import RStream, damaged
from tilewave.formats.expression.r.values import NULL, RValue
from tilewave.formats.streams import ReadableFile
from tilewave.formats.text import decode

# R's types, and the codes that only its files have.
_SYMBOL, _PAIRLIST, _ENVIRONMENT, _STRING, _LOGICAL, _INTEGER, _DOUBLE = 1, 2, 4, 9, 10, 13, 14
_STRINGS, _BYTECODE, _POINTER, _WEAK_REFERENCE, _S4, _ALTREP, _REFERENCE = (
    16,
    21,
    22,
    23,
    25,
    238,
    255,
)
_PAIRS = {_PAIRLIST, 3, 5, 6, 17}  # Also a closure, a promise, a call and `...`.
_LISTS = {19, 20}
_OPAQUE_WIDTHS = {7: 1, 8: 1, 15: 16, 24: 1}  # Built-in functions' names, complex and raw.
_CONSTANTS = {241, 242, 250, 251, 252, 253, 254}  # NULL, the global environment and the like.
_NAMED_ENVIRONMENTS = {247, 248, 249}
_CODE_PAIRS, _CODE_PAIRS_WITH_ATTRIBUTES, _CODE_REPEAT, _CODE_FIRST = {2, 6}, {239, 240}, 243, 244
_HAS_ATTRIBUTES, _HAS_TAG, _IS_LATIN1, _IS_UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15

_UNUSED_SLOTS = {
    *("scale.data", "graphs", "neighbors", "images", "commands", "tools", "misc", "jackstraw"),
    *("feature.loadings", "feature.loadings.projected", "snn", "calc.params"),
    *("fragments", "motifs", "annotation", "metadata", "int_metadata", "factors", "unlistData"),
    *("feature.attributes", "cell.attributes", "arguments"),
}
_TABLES_OF_CELLS = ("meta.data", "colData")
_VALUES_PER_PIECE = 1 << 17
_STRINGS_PER_STEP = 1 << 12
_LONGEST_STRING = 1 << 16
_BYTES_PER_VALUE = 400
_MAX_DEPTH = 100_000
_SECONDS_PER_REPORT = 0.05

_Steps = Generator[Any, Any, RValue]


async def read_r_value(file: ReadableFile, report: ReportShare) -> RValue:
    """Return what an .rds holds, or the named list of what an .RData does, less what is no data."""
    # Closing frees what was read at once, if the user cancels.
    with closing(_reading(file)) as steps:
        while not isinstance(step := next(steps), RValue):
            await report(step)
    return step


def read_small_r_value(file: ReadableFile) -> RValue:
    """Do as `read_r_value`, without a pause."""
    return next(step for step in _reading(file) if isinstance(step, RValue))


def _reading(file: ReadableFile) -> Generator[float | RValue, None, None]:
    """Yield the share that has been read, now and then, and at last the value."""
    parser = _Parser(RStream(file))
    value = yield from parser.run(parser.value(keep=True))
    parser.stream.finish()
    if parser.postponed:
        parser.stream = RStream(file)
        yield from parser.run(parser.postponed_numbers())
    yield value


class _Parser:
    def __init__(self, stream: RStream) -> None:
        self.stream = stream
        self._holdings = Holdings()
        self._references: list[RValue] = []
        self._texts: dict[bytes, str] = {}
        self._n_tables_open = 0
        # The position, type and length of each vector that is left for a second reading.
        self.postponed: dict[RValue, tuple[int, int, int]] = {}

    def run(self, first: _Steps) -> Generator[float, None, RValue]:
        stack, answer, report_at = [first], None, 0.0
        while True:
            try:
                nested, answer = stack[-1].send(answer), None
            except StopIteration as end:
                stack.pop()
                nested, answer = None, end.value
                if not stack:
                    return answer or NULL
            if nested is not None:
                stack.append(nested)
                if len(stack) > _MAX_DEPTH:
                    raise damaged("its values nest without end")
            if time.monotonic() >= report_at:
                yield self.stream.share_read
                report_at = time.monotonic() + _SECONDS_PER_REPORT

    def value(self, keep: bool, flags: int | None = None, role: str = "") -> _Steps:
        """Read the next value. Unless it is to `keep`, only names and references are held."""
        stream = self.stream
        flags = stream.integer() if flags is None else flags
        kind = flags & 0xFF
        if kind in _CONSTANTS:
            return NULL
        if kind == _REFERENCE:
            if not 0 < (number := flags >> 8 or stream.integer()) <= len(self._references):
                raise damaged("a reference leads nowhere")
            return self._references[number - 1]
        if kind in _PAIRS:
            return (yield from self._pairs(flags, keep and kind == _PAIRLIST, role))
        if kind == _ALTREP:
            return (yield from self._alternative(keep))
        value = RValue()
        is_shared = kind in (_SYMBOL, _ENVIRONMENT, _POINTER, _WEAK_REFERENCE, *_NAMED_ENVIRONMENTS)
        if is_shared:
            self._references.append(value)
        if keep or is_shared:
            self._holdings.add(_BYTES_PER_VALUE)
        yield from self._content(value, kind, keep, role)
        if flags & _HAS_ATTRIBUTES:
            value.attributes = (yield self.value(keep, role="attributes")).named()
        if role == "layers":
            self._drop_scaled(value)
        return value if keep or is_shared else NULL

    def _content(
        self, value: RValue, kind: int, keep: bool, role: str
    ) -> Generator[Any, Any, None]:
        stream = self.stream
        if kind in (_LOGICAL, _INTEGER, _DOUBLE):
            value.kind, length = "logical" if kind == _LOGICAL else "numeric", stream.length()
            # Seurat 5 names its layers only after their values, and a dense one is mostly scaled.
            if keep and role == "layer" and length > _VALUES_PER_PIECE:
                self.postponed[value], keep = (stream.position, kind, length), False
            value.numbers = yield from self._numbers(kind, length, keep)
        elif kind == _STRINGS:
            value.kind = "character"
            value.strings = yield from self._strings(stream.length(), keep)
        elif kind in _LISTS:
            value.kind = "list"
            for _ in range(stream.length()):
                item = yield self.value(keep, role="layer" if role == "layers" else "")
                if keep:
                    self._holdings.add(8)
                    value.items.append(item)
        elif kind == _SYMBOL:
            value.kind, value.strings = "symbol", (yield from self._strings(1, keep=True))
        elif kind == _ENVIRONMENT:
            yield from self._environment(value, keep)
        elif kind in _NAMED_ENVIRONMENTS:
            stream.integer()
            yield from self._strings(stream.count(), keep=False)
        elif kind in _OPAQUE_WIDTHS:
            yield from self._skip(stream.length() * _OPAQUE_WIDTHS[kind])
        elif kind == _STRING:
            yield from self._skip(max(stream.integer(), 0))
        elif kind == _POINTER:
            yield self.value(keep=False)
            yield self.value(keep=False)
        elif kind == _BYTECODE:
            stream.integer()
            yield self._bytecode()
        elif kind not in (_S4, _WEAK_REFERENCE):
            raise damaged("a value is of no known type")

    def _skip(self, n_bytes: int) -> Generator[None, None, None]:
        for start in range(0, n_bytes, step := 8 * _VALUES_PER_PIECE):
            self.stream.read(min(step, n_bytes - start))
            yield

    def _numbers(self, kind: int, length: int, keep: bool) -> Generator[None, None, Numbers]:
        dtype = np.dtype(self.stream.order + ("f8" if kind == _DOUBLE else "i4"))
        numbers = Numbers()
        # Memory is taken only for what has been read, so a false length costs nothing.
        for start in range(0, length, _VALUES_PER_PIECE):
            data = self.stream.read(min(_VALUES_PER_PIECE, length - start) * dtype.itemsize)
            if keep:
                values = np.frombuffer(data, dtype)
                numbers.append(self._holdings.keep(values, may_round=not self._n_tables_open))
            yield
        return numbers

    def _strings(self, length: int, keep: bool) -> Generator[None, None, list[str | None]]:
        stream, texts = self.stream, self._texts
        strings: list[str | None] = []
        for at in range(1, length + 1):
            flags, size, text = stream.integer(), stream.integer(), None
            if flags & 0xFF != _STRING or size < -1:
                raise damaged("a text is none")
            if size > _LONGEST_STRING:
                yield from self._skip(size)
            elif size >= 0:
                data = stream.read(size)
                if keep and (text := texts.get(data)) is None:
                    self._holdings.add(2 * size + 150)
                    text = texts[data] = _as_text(data, flags)
            if keep:
                strings.append(text)
            if not at % _STRINGS_PER_STEP:
                self._holdings.add(8 * _STRINGS_PER_STEP * keep)
                yield
        return strings

    def _pairs(self, flags: int, keep: bool, role: str) -> _Steps:
        """Read a chain of pairs as a list. A last value that is no pair is left out."""
        names = RValue("character")
        pairs = RValue("pairlist", attributes={"names": names})
        while flags & 0xFF in _PAIRS:
            if flags & _HAS_ATTRIBUTES:
                yield self.value(keep=False)
            tag = (yield self.value(keep=False)).text if flags & _HAS_TAG else ""
            slot = tag if role == "attributes" else ""
            self._n_tables_open += slot in _TABLES_OF_CELLS
            item = yield self.value(keep and slot not in _UNUSED_SLOTS, role=slot)
            self._n_tables_open -= slot in _TABLES_OF_CELLS
            if keep:
                self._holdings.add(16)
                names.strings.append(tag)
                pairs.items.append(item)
            flags = self.stream.integer()
        yield self.value(keep=False, flags=flags)
        return pairs if keep else NULL

    def _environment(self, value: RValue, keep: bool) -> Generator[Any, Any, None]:
        """Old SingleCellExperiments keep their assays in one."""
        self.stream.integer()
        yield self.value(keep=False)
        frame, table = (yield self.value(keep)), (yield self.value(keep))
        yield self.value(keep=False)
        fields = {key: item for part in (frame, *table.items) for key, item in part.named().items()}
        value.items = list(fields.values())
        value.attributes = {"names": RValue("character", strings=list(fields))}

    def _alternative(self, keep: bool) -> _Steps:
        """Read an ALTREP vector: its class, its state and its attributes."""
        about, state = (yield self.value(keep)), (yield self.value(keep))
        attributes = (yield self.value(keep, role="attributes")).named()
        name = about.items[0].text if about.items else ""
        inner = state.items[0] if state.items else NULL
        if name.startswith("wrap_"):
            return RValue(inner.kind, inner.numbers, inner.strings, inner.items, attributes)
        if name == "deferred_string":
            return RValue("character", inner.numbers, attributes=attributes)
        if name.startswith("compact_") and len(state.numbers) == 3:
            length, first, step = state.numbers[:].tolist()
            if state.numbers.dtype.kind == "i" and abs(step) == 1 and abs(first) + length < 1 << 31:
                numbers = Numbers([range(first, first + length * step, step)])
                return RValue("numeric", numbers, attributes=attributes)
        return NULL

    def _bytecode(self) -> _Steps:
        yield self.value(keep=False)
        for _ in range(self.stream.count()):
            kind = self.stream.integer()
            yield self._bytecode() if kind == _BYTECODE else self._code(kind)
        return NULL

    def _code(self, kind: int) -> _Steps:
        """Pass over a constant of bytecode, in which calls have a form of their own."""
        stream = self.stream
        while kind in (*_CODE_PAIRS, *_CODE_PAIRS_WITH_ATTRIBUTES, _CODE_FIRST):
            if kind == _CODE_FIRST:
                _, kind = stream.integer(), stream.integer()
            if kind in _CODE_PAIRS_WITH_ATTRIBUTES:
                yield self.value(keep=False)
            yield self.value(keep=False)
            yield self._code(stream.integer())
            kind = stream.integer()
        if kind == _CODE_REPEAT:
            stream.integer()
        else:
            yield self.value(keep=False)
        return NULL

    def _drop_scaled(self, layers: RValue) -> None:
        for name, layer in layers.named().items():
            if name.startswith("scale.data"):
                self.postponed.pop(layer, None)

    def postponed_numbers(self) -> _Steps:
        for value, (position, kind, length) in self.postponed.items():
            yield from self._skip(position - self.stream.position)
            value.numbers = yield from self._numbers(kind, length, keep=True)
        return NULL


def _as_text(data: bytes, flags: int) -> str:
    if flags & _IS_LATIN1:
        return data.decode("cp1252", "replace")
    return data.decode(errors="replace") if flags & _IS_UTF8 or data.isascii() else decode(data)
