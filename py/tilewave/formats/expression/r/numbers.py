"""R's numeric vectors, held in far less memory than R needs for them."""

import sys
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError

# A page has 4 GB in all, and the test needs its share.
IS_MEMORY_SMALL = sys.maxsize < 1 << 32
MAX_HELD_BYTES = 2_500_000_000 if IS_MEMORY_SMALL else 64_000_000_000
_INTEGER_NA = -(1 << 31)
_LARGEST_EXACT_FLOAT32 = 1 << 24
# Short vectors, such as a factor's numeric levels, keep every digit.
_LONGEST_UNROUNDED = 4096
_BLOCK_BYTES = 32 << 20

Piece = NDArray[Any] | range


class Numbers:
    """A vector in pieces, each of the narrowest type that holds it. NA is NaN.

    A slice is int32 if all values are whole. A matrix's fractions are rounded to float32.
    """

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces: list[Piece] = []
        self._starts = [0]
        self.dtype: np.dtype[Any] = np.dtype(np.int32)
        for piece in pieces:
            self.append(piece)

    def append(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self._starts.append(self._starts[-1] + len(piece))
        if not isinstance(piece, range) and piece.dtype.kind == "f":
            is_wider = self.dtype.kind == "i" or piece.itemsize > self.dtype.itemsize
            self.dtype = piece.dtype if is_wider else self.dtype

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self),)

    def __getitem__(self, span: slice, /) -> NDArray[Any]:
        start, stop, _ = span.indices(len(self))
        values = np.empty(max(stop - start, 0), self.dtype)
        at, number = start, bisect_right(self._starts, start) - 1
        while at < stop:
            first = self._starts[number]
            part = self.pieces[number][at - first : stop - first]
            values[at - start : at - start + len(part)] = part
            at, number = at + len(part), number + 1
        return values


class Holdings:
    """Counts what is kept of one file, and keeps equal pieces once.

    Counts and their logarithms have the same indices, and in some objects the same values.
    """

    def __init__(self) -> None:
        self._n_bytes = 0
        self._pieces: dict[bytes, NDArray[Any]] = {}
        self._room = np.empty(0, np.uint64)

    def add(self, n_bytes: int) -> None:
        self._n_bytes += n_bytes
        if self._n_bytes > MAX_HELD_BYTES:
            raise InputError(
                f"Its matrices take more than {MAX_HELD_BYTES / 1e9:g} GB of memory, the limit "
                "here for an R file. Keep one assay with DietSeurat(), or save the object as "
                ".h5ad, which is read in slices."
            )

    def keep(self, values: NDArray[Any], *, may_round: bool) -> NDArray[Any]:
        piece = _narrowed(values, may_round and len(values) > _LONGEST_UNROUNDED)
        if len(piece) <= _LONGEST_UNROUNDED:
            self.add(piece.nbytes)
            return piece
        sample = piece[:: len(piece) // 64 + 1].tobytes()
        if (known := self._pieces.get(sample)) is not None and np.array_equal(known, piece):
            return known
        self.add(piece.nbytes)
        piece = self._packed(piece)
        self._pieces.setdefault(sample, piece)
        return piece

    def _packed(self, piece: NDArray[Any]) -> NDArray[Any]:
        """Copy it into a large block. Left among the reader's short-lived arrays, the pieces
        would keep gaps of over half their size from being used.
        """
        n_words = -(-piece.nbytes // 8)
        if n_words > len(self._room):
            self._room = np.empty(max(n_words, min(self._n_bytes, _BLOCK_BYTES) // 8), np.uint64)
        copy = self._room[:n_words].view(piece.dtype)[: len(piece)]
        copy[:], self._room = piece, self._room[n_words:]
        return copy


def _narrowed(stored: NDArray[Any], rounds: bool) -> NDArray[Any]:
    values = stored.astype(stored.dtype.newbyteorder("="))
    # R's NA is a signalling NaN.
    with np.errstate(invalid="ignore"):
        least, most = values.min(), values.max()
        if values.dtype.kind == "i" and least == _INTEGER_NA:
            values = np.where(values == _INTEGER_NA, np.nan, values)
        elif least > _INTEGER_NA and most < -_INTEGER_NA:
            kind = np.int32 if least < 0 or most > 0xFFFF else np.min_scalar_type(int(most))
            whole = values.astype(kind, copy=False)
            if values.dtype.kind == "i" or (whole == values).all():
                return whole
        if not rounds or (np.abs(values) > _LARGEST_EXACT_FLOAT32).any():
            return np.where(np.isnan(values), np.nan, values)
        return values.astype(np.float32)
