"""Parses the numbers of a matrix saved as text. Only non-zeros are kept."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.core.matrix import SparseMatrix, as_float32
from tilewave.formats.expression.text.layout import NUMBER, Line, fields_of
from tilewave.formats.streams import require_room

# A comma that cannot be grouping thousands.
_DECIMAL_COMMA = re.compile(r",(?!\d{3}(?!\d|[eE]))|(?<!\d)0,|\d{4},")
_GROUPING_POINT = re.compile(r"(?<!\d)[1-9]\d{0,2}\.\d{3}(?![\deE])")


@dataclass
class Numbers:
    """Rows that each have a value in every one of `columns`."""

    separator: str
    columns: list[str]
    _parts: list[tuple[NDArray[Any], ...]] = field(default_factory=list)
    _n_stored: int = 0
    _has_decimal_commas: bool = False
    _has_decimal_points: bool = False

    def add(self, batch: list[Line]) -> None:
        """Add these lines, from which the names have been cut."""
        numbers = [text for _, text in batch]
        if self.separator == ";":
            self._refuse_grouping_points("\n".join(numbers))
        if self.separator != "," and any("," in text for text in numbers):
            self._has_decimal_commas |= any(map(_DECIMAL_COMMA.search, numbers))
            if self._has_decimal_commas:
                numbers = [text.replace(",", ".") for text in numbers]
        values = self._parse(numbers)
        if values is None:
            row = next(at for at, text in enumerate(numbers) if self._parse([text]) is None)
            raise self._fault(batch[row][0], numbers[row])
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

    def _refuse_grouping_points(self, text: str) -> None:
        """Where semicolons separate fields, spreadsheets write a thousand as 1.000."""
        if self._has_decimal_points or "." not in text:
            return
        doubtful = _GROUPING_POINT.findall(text)
        if len(doubtful) == text.count("."):
            raise InputError(
                f"{doubtful[0]!r} could have a decimal point or a thousands separator. Save the "
                "table without thousands separators, or with commas between its fields."
            )
        self._has_decimal_points = True

    def _parse(self, numbers: list[str]) -> NDArray[np.float32] | None:
        # NumPy would pass over a blank line, and read on past the end of one with an open quote.
        if not all(map(str.strip, numbers)) or any(map(_leaves_quote_open, numbers)):
            return None
        separator = None if self.separator == " " else self.separator
        # Counts parse faster as integers.
        are_counts = not "".join(numbers).encode().translate(None, b'0123456789\t;,| "')
        dtype = np.int64 if are_counts else np.float64
        try:
            values = np.loadtxt(
                numbers, dtype, comments=None, delimiter=separator, quotechar='"', ndmin=2
            )
        except ValueError:
            return None
        return as_float32(values) if values.shape == (len(numbers), len(self.columns)) else None

    def _fault(self, line: int, text: str) -> InputError:
        if _leaves_quote_open(text):
            return InputError(
                f"Line {line:,} opens a quote and does not close it. Check that the file is whole, "
                "and that line."
            )
        fields = fields_of(text, self.separator)
        for column, value in zip(self.columns, fields, strict=False):
            if "," in value or not NUMBER.fullmatch(value):
                return InputError(
                    f"Line {line:,} has {repr(value[:40]) if value else 'nothing'} under "
                    f"{column!r}. Write a plain number in every field, such as 0, 1234 or 1.5."
                )
        if len(fields) == len(self.columns):
            return InputError(
                f"Line {line:,} has a number that is too long, or an invisible character. "
                "Write a plain number in every field, such as 0, 1234 or 1.5."
            )
        return InputError(
            f"Line {line:,} has {len(fields):,} values, but the header names "
            f"{len(self.columns):,} columns. Check that the file is whole, and that line."
        )


def _leaves_quote_open(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1
