"""Parses the numbers of a matrix saved as text. Only non-zeros are kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import SparseMatrix, as_float32
from tilewave.formats.expression.text.layout import NUMBER, Line, fields_of
from tilewave.formats.expression.text.number_marks import NumberMarks
from tilewave.formats.streams import require_room


class NumberRows:
    """Rows that each have a value in every one of `columns`."""

    def __init__(self, separator: str, columns: list[str]) -> None:
        self.columns, self._separator, self._marks = columns, separator, NumberMarks(separator)
        self._parts: list[tuple[NDArray[Any], ...]] = []
        self._n_stored = 0

    def add(self, batch: list[Line]) -> None:
        """Add these lines, from which the names have been cut."""
        text, separator = "\n".join(line for _, line in batch), self._separator
        if separator == ",":
            # Only the commas in quotes are left, which are inside numbers.
            pieces, separator = text.replace("\t", " ").split('"'), "\t"
            pieces[::2] = [piece.replace(",", "\t") for piece in pieces[::2]]
            text = '"'.join(pieces)
        numbers = self._marks.plain(text).split("\n")
        values = self._parse(numbers, separator)
        if values is None:
            at = next(at for at, row in enumerate(numbers) if self._parse([row], separator) is None)
            (number, line), plain = batch[at], fields_of(numbers[at], separator)
            raise InputError(f"Line {number:,} {self._fault(line, plain)}")
        kept = values != 0
        places = np.flatnonzero(kept)
        self._n_stored += len(places)
        require_room(self._n_stored)
        indices = (places % len(self.columns)).astype(np.int32)
        self._parts.append((values.ravel()[places], indices, np.count_nonzero(kept, axis=1)))

    def matrix(self, by_gene: bool) -> SparseMatrix:
        values, indices, lengths = map(np.concatenate, zip(*self._parts, strict=True))
        pointers = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        n_rows, n_columns = len(lengths), len(self.columns)
        shape = (n_columns, n_rows) if by_gene else (n_rows, n_columns)
        return SparseMatrix(values, indices, pointers, shape, by_gene=by_gene)

    def _parse(self, numbers: list[str], separator: str) -> NDArray[np.float32] | None:
        # NumPy would pass over a blank line, and read on past the end of one with an open quote.
        if not all(map(str.strip, numbers)) or any(map(_leaves_quote_open, numbers)):
            return None
        delimiter = None if separator == " " else separator
        # Counts parse faster as integers.
        are_counts = not "".join(numbers).encode().translate(None, b'0123456789\t;,| "')
        dtype = np.int64 if are_counts else np.float64
        try:
            values = np.loadtxt(
                numbers, dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=2
            )
        except ValueError:
            return None
        return as_float32(values) if values.shape == (len(numbers), len(self.columns)) else None

    def _fault(self, text: str, plain: list[str]) -> str:
        """Say what is wrong with a line, in words that follow its number."""
        check = "Check that the file is whole, and that line."
        rewrite = "Write a plain number in every field, such as 0, 1234 or 1.5."
        if _leaves_quote_open(text):
            return f"opens a quote and does not close it. {check}"
        fields, width = fields_of(text, self._separator), len(self.columns)
        for column, value, number in zip(self.columns, fields, plain, strict=False):
            if not NUMBER.fullmatch(number):
                return f"has {repr(value[:40]) if value else 'nothing'} under {column!r}. {rewrite}"
        if len(fields) == width:
            return f"has a number that is too long, or an invisible character. {rewrite}"
        return f"has {len(fields):,} values, but the header names {width:,} columns. {check}"


def _leaves_quote_open(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1
