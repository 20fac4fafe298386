"""One input's records, with what a search asks of all of them at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import overload

import numpy as np
from numpy.typing import NDArray

from tilewave.core.sequences import Record, Trace


class Records(Sequence[Record]):
    """Going through a database is slow, so its reader gives these answers without making any."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    @staticmethod
    def of(records: Sequence[Record]) -> "Records":
        return records if isinstance(records, Records) else Records(records)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | Sequence[Record]:
        return self._records[index]

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, map(attrgetter("letters"), self)), np.int64, len(self))

    @cached_property
    def is_circular(self) -> NDArray[np.bool_]:
        return np.frombuffer(bytes([record.is_circular for record in self]), bool)

    @property
    def traces(self) -> list[Trace]:
        return [record.trace for record in self if record.trace]

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(record.source for record in self))

    def names(self, span: slice) -> list[str]:
        return [record.name for record in self[span]]

    def joined_letters(self, places: NDArray[np.intp], gap: int) -> bytes:
        """Return these records' letters with `gap` zeros between. Only ASCII stays a letter."""
        records = self._records
        letters = ("\0" * gap).join([records[place].letters for place in places.tolist()])
        return letters.encode("ascii", "replace")
