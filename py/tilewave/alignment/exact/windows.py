"""Packed sequences, and windows: rectangles of their pairs' matrices, as arrays of records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import WALL, Costs
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.gpu.shader import load_shader

_SHADER = load_shader("alignment/exact/webgpu/window")
CELL = _SHADER.constants
# Sequences and windows start at multiples of this.
ALIGN = CELL["ROWS"]

WINDOW = np.dtype([(field, np.int32) for field in _SHADER.fields("Window")])
# A best cell, counting from 1 in its window. Row 0 means that there is none.
END = np.dtype([("score", np.int32), ("row", np.int32), ("column", np.int32)])

_MAX_PADDING = 6
_CHEAP_CELLS = 1 << 36

Windows = NDArray[Any]
Ends = NDArray[Any]
Size = TypeVar("Size", int, NDArray[Any])


def padded(size: Size) -> Size:
    rounded: Size = (size + (ALIGN - 1)) & -ALIGN
    return rounded


@dataclass(frozen=True)
class Packed:
    """Sequences end to end, each padded with a token that scores below zero."""

    tokens: NDArray[Any]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, sequences: Sequence[bytes], costs: Costs) -> "Packed":
        size = costs.token_type.itemsize
        lengths = EncodedSequences(sequences, costs).lengths
        spans = padded(lengths)
        fill = np.int8(pad_token(costs)).tobytes()
        pairs = zip(sequences, (spans * size).tolist(), strict=True)
        joined = b"".join([sequence.ljust(span, fill) for sequence, span in pairs])
        return cls(np.frombuffer(joined, costs.token_type), spans.cumsum() - spans, lengths)


def pad_token(costs: Costs) -> int:
    return WALL if costs.table is None else 0


def padded_table(table: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return a table in which the padding code scores below zero."""
    table = table.astype(np.int32)
    table[0] = table[:, 0] = -1
    return table


def whole_windows(rows: Packed, columns: Packed, row_ix: Any, column_ix: Any) -> Windows:
    """Return the whole matrices of these pairs. The two arrays of indices are broadcast."""
    windows = np.zeros(np.broadcast_shapes(np.shape(row_ix), np.shape(column_ix)), WINDOW)
    windows["row_start"], windows["n_rows"] = rows.starts[row_ix], rows.lengths[row_ix]
    windows["column_start"] = columns.starts[column_ix]
    windows["n_columns"] = columns.lengths[column_ix]
    return windows.reshape(-1)


def copied(windows: Windows) -> Windows:
    """`copy` goes field by field, ten times slower."""
    return windows.take(np.arange(len(windows)))


def areas(windows: Windows) -> NDArray[np.int64]:
    cells: NDArray[np.int64] = windows["n_rows"].astype(np.int64) * windows["n_columns"]
    return cells


def keep_last(windows: Windows, reach: Any) -> None:
    """Cut the windows down to about their last `reach` rows and columns."""
    for start, size in (("top", "n_rows"), ("left", "n_columns")):
        cut = np.maximum(windows[size] - reach, 0) // ALIGN * ALIGN
        windows[start] += cut
        windows[size] -= cut


def size_classes(windows: Windows, ratio: float) -> Iterator[NDArray[np.intp]]:
    """Yield the indices of windows whose sides are within about `ratio` of each other's."""
    classes = [
        (np.log(np.maximum(windows[side], 2 * ALIGN)) / np.log(ratio)).astype(np.int16)
        for side in ("n_rows", "n_columns")
    ]
    kinds = classes[0] * np.int16(128) + classes[1]
    order = np.argsort(kinds, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)


def dispatch_groups(windows: Windows) -> list[NDArray[np.intp]]:
    """Return the windows to run together. A batch costs time, and so do tiles that only pad one."""
    if not len(windows):
        return []
    largest = int(windows["n_rows"].max()) * int(windows["n_columns"].max())
    is_alike = len(windows) * largest <= max(_MAX_PADDING * areas(windows).sum(), _CHEAP_CELLS)
    groups = [np.arange(len(windows))] if is_alike else size_classes(windows, 2)
    # Neighbours run in step, so they should be equally wide. Sorting 16 bits is the quickest.
    widths = np.minimum(windows["n_columns"], 0xFFFF).astype(np.uint16)
    return [group[np.argsort(widths[group], kind="stable")] for group in groups]


def unpack_moves(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the moves in these bytes, lowest bits first."""
    shifts = np.arange(0, 8, CELL["MOVE_BITS"], dtype=np.uint8)
    return (packed[:, None] >> shifts & np.uint8((1 << CELL["MOVE_BITS"]) - 1)).reshape(-1)


def best_ends(candidates: Ends) -> Ends:
    """Reduce the last axis: the highest score, then the smallest column, then the smallest row."""
    if candidates.shape[-1] == 1:
        return candidates[..., 0]
    scores = np.where(candidates["row"] > 0, candidates["score"], np.iinfo(np.int32).min)
    places = candidates["column"].astype(np.int64) << 32 | candidates["row"]
    places[scores < scores.max(axis=-1, keepdims=True)] = np.iinfo(np.int64).max
    return np.take_along_axis(candidates, places.argmin(axis=-1)[..., None], -1)[..., 0]
