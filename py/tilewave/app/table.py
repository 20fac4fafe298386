"""A table that the page shows a few rows at a time: sorted, searched and formatted here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tilewave.core.plurals import counted


@dataclass(frozen=True)
class Column:
    """`spell` turns one of `values` into text, and `about` explains the heading.

    `kind` chooses the look. "text" columns are searched, and sort without regard to case;
    a "share" is spelled as a percentage and drawn as a bar; a "name" is a number spelled as text.
    Rows sort by `sort_by` if it is given, else by `values`.
    """

    key: str
    title: str
    values: NDArray[Any]
    spell: Callable[[Any], str] = str
    kind: Literal["index", "text", "name", "number", "share"] = "number"
    about: str = ""
    largest_first: bool = False
    sort_by: NDArray[Any] | None = None

    @cached_property
    def folded(self) -> list[str]:
        return [str(value).casefold() for value in self.values.tolist()]

    def order(self, *, descending: bool) -> NDArray[np.intp]:
        """Return the rows in order. Either way, ties keep their places and NaN comes last."""
        if self.kind == "text":
            rows = sorted(range(len(self.values)), key=self.folded.__getitem__, reverse=descending)
            return np.array(rows, np.intp)
        keys = np.asarray(self.values if self.sort_by is None else self.sort_by, np.float64)
        return np.argsort(-keys if descending else keys, kind="stable")

    def heading(self) -> dict[str, Any]:
        shown = ("key", "title", "kind", "about", "largest_first")
        return {name: getattr(self, name) for name in shown}


@dataclass(frozen=True)
class Query:
    """Which rows the page wants, and the id of one to `locate` among all that match.

    `sort` is a column's key, or None for the first column.
    """

    start: int
    count: int
    sort: str | None = None
    descending: bool = False
    search: str = ""
    locate: int | None = None


class Table:
    """Columns of one length. `noun` is what a row is, in the singular."""

    def __init__(self, columns: Sequence[Column], noun: str) -> None:
        self._columns = {column.key: column for column in columns}
        self._first = columns[0]
        self._noun = noun
        self._last_view: tuple[tuple[str, bool, str], NDArray[np.intp]] | None = None

    def page(self, query: Query) -> dict[str, Any]:
        """Return what web/js/ui/virtual-table.js draws."""
        sort = query.sort or self._first.key
        view = (sort, query.descending, query.search)
        # Scrolling asks for one view many times over.
        if self._last_view is None or self._last_view[0] != view:
            order = self._columns[sort].order(descending=query.descending)
            self._last_view = (view, order[self._matches(query.search)[order]])
        rows = self._last_view[1]
        wanted = rows[query.start : query.start + query.count]
        places = [] if query.locate is None else np.flatnonzero(rows == query.locate).tolist()
        columns = self._columns.values()
        cells = [map(column.spell, column.values[wanted].tolist()) for column in columns]
        return {
            "columns": [column.heading() for column in columns],
            "sort": sort,
            "n_rows": len(rows),
            "tally": self._tally(len(rows)),
            "located": places[0] if places else -1,
            "ids": wanted.tolist(),
            "rows": [list(row) for row in zip(*cells, strict=True)],
        }

    def _matches(self, search: str) -> NDArray[np.bool_]:
        """Mark the rows whose text holds any of the words, so that a pasted list works."""
        words = search.casefold().replace(",", " ").split()
        found = np.full(len(self._first.values), not words)
        for column in self._columns.values():
            if column.kind == "text":
                for word in words:
                    found |= np.array([word in text for text in column.folded], bool)
        return found

    def _tally(self, n_found: int) -> str:
        n_rows = len(self._first.values)
        whole = counted(n_rows, self._noun)
        return whole if n_found == n_rows else f"{n_found:,} of {whole}"
