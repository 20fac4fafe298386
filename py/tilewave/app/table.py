"""A table that the page shows a few rows at a time: sorted, searched and formatted here."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tilewave.app.pasted_names import split_names
from tilewave.core.errors import list_names
from tilewave.core.plurals import counted

_POSITION = re.compile(r"\d{1,12}")
_MOST_NAMES_LISTED = 40


@dataclass(frozen=True)
class Column:
    """`spell` turns one of `values` into text, and `about` explains the heading.

    `kind` chooses the look. "text" columns are searched, and sort without regard to case;
    so do those of "prose", where a search finds the rows that hold all its words;
    a "share" is spelled as a percentage and drawn as a bar; a "name" is a number spelled as text.
    Rows sort by `sort_by` if it is given, else by `values`. A column of positions is
    searched too if it has `covers`, which says whether each row covers a position.
    """

    key: str
    title: str
    values: NDArray[Any]
    spell: Callable[[Any], str] = str
    kind: Literal["index", "text", "prose", "name", "number", "share"] = "number"
    about: str = ""
    largest_first: bool = False
    sort_by: NDArray[Any] | None = None
    covers: Callable[[int], NDArray[np.bool_]] | None = None

    @cached_property
    def folded(self) -> list[str]:
        return [str(value).casefold() for value in self.values.tolist()]

    def order(self, *, descending: bool) -> NDArray[np.intp]:
        """Return the rows in order. Either way, ties keep their places and NaN comes last."""
        if self.kind in ("text", "prose"):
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
    """Columns of one length. `noun` is what a row is, in the singular.

    A search is for whole names, in any letter case. Only a lone word that is no name, or one that
    ends in *, finds parts of names. `all_names` includes those that filters kept out of the table.
    """

    def __init__(
        self, columns: Sequence[Column], noun: str, all_names: Collection[str] = ()
    ) -> None:
        self._columns = {column.key: column for column in columns}
        self._first, self._noun, self._all_names = columns[0], noun, all_names
        self._searched = [each for each in columns if each.kind == "text"]
        self._last_view: tuple[tuple[str, bool, str], NDArray[np.intp]] | None = None

    def rows(self, query: Query) -> NDArray[np.intp]:
        """Return all rows that match, in their order."""
        # The page keeps its sort from one table to the next, which may lack that column.
        sort = query.sort if query.sort in self._columns else self._first.key
        view = (sort, query.descending, query.search)
        # Scrolling asks for one view many times over.
        if self._last_view is None or self._last_view[0] != view:
            order = self._columns[sort].order(descending=query.descending)
            self._last_view = (view, order[self._matches(query.search)[order]])
        return self._last_view[1]

    def page(self, query: Query) -> dict[str, Any]:
        """Return what web/js/ui/virtual-table.js draws."""
        rows = self.rows(query)
        wanted = rows[query.start : query.start + query.count]
        places = [] if query.locate is None else np.flatnonzero(rows == query.locate).tolist()
        columns = self._columns.values()
        cells = [map(column.spell, column.values[wanted].tolist()) for column in columns]
        tally = counted(len(self._first.values), self._noun)
        if len(rows) < len(self._first.values):
            tally = f"{len(rows):,} of {tally}"
        return {
            "columns": [column.heading() for column in columns],
            "sort": query.sort if query.sort in self._columns else self._first.key,
            "n_rows": len(rows),
            "tally": tally + self._remarks(query.search),
            "located": places[0] if places else -1,
            "ids": wanted.tolist(),
            "rows": [list(row) for row in zip(*cells, strict=True)],
        }

    def _matches(self, search: str) -> NDArray[np.bool_]:
        if not search.strip():
            return np.ones(len(self._first.values), bool)
        terms = split_names(search, self._known)
        keys = {key for term in terms for key in self._keys_found(term, is_alone=len(terms) == 1)}
        found = np.zeros(len(self._first.values), bool)
        for column in self._searched:
            found |= np.array([text in keys for text in column.folded], bool)
        for term in terms:
            found |= self._rows_covering(term)
        return found | self._rows_describing(search)

    def _rows_describing(self, search: str) -> NDArray[np.bool_]:
        words = [word.removesuffix("*") for word in search.casefold().split()]
        found = np.zeros(len(self._first.values), bool)
        for column in self._columns.values():
            if words and column.kind == "prose":
                found |= [all(word in text for word in words) for text in column.folded]
        return found

    def _rows_covering(self, term: str) -> NDArray[np.bool_]:
        found, digits = np.zeros(len(self._first.values), bool), term.replace(",", "")
        if _POSITION.fullmatch(digits):
            for column in self._columns.values():
                found |= column.covers(int(digits)) if column.covers else False
        return found

    def _keys_found(self, term: str, *, is_alone: bool) -> Collection[str]:
        """Return the names in the table that a term stands for."""
        key = term.casefold()
        if key in self._known:
            return self._texts & {key}
        if key.endswith("*"):
            return [name for name in self._texts if name.startswith(key[:-1])]
        if is_alone:
            return [name for name in self._texts if key in name]
        # 101,205 may be a list of two.
        return self._texts.intersection(key.split(","))

    def _remarks(self, search: str) -> str:
        """Say which of the names asked for have no row, and how to widen a whole name."""
        if self._rows_describing(search).any():
            return ""
        terms = split_names(search, self._known) if search and self._searched else []
        missing = [term for term in terms if not self._keys_found(term, is_alone=len(terms) == 1)]
        missing = [term for term in missing if not self._rows_covering(term).any()]
        absent = [term for term in missing if term.casefold() not in self._known]
        filtered = [term for term in missing if term.casefold() in self._known]
        remarks = [
            f" · {why}: {list_names(names, _MOST_NAMES_LISTED)}"
            for why, names in (("Not found", absent), ("Left out by the filters", filtered))
            if names
        ]
        if len(terms) == 1 and (key := terms[0].casefold()) in self._known:
            n_longer = sum(name != key and name.startswith(key) for name in self._texts)
            if n_longer:
                remarks.append(f" · {terms[0]}* finds {n_longer:,} more")
        elif len(terms) == 1 and len(self._all_names) and not missing and key[-1] != "*":
            remarks.append(f" · None is named {terms[0]!r}; these contain it")
        return "".join(remarks)

    @cached_property
    def _texts(self) -> set[str]:
        return {text for each in self._searched for text in each.folded}

    @cached_property
    def _known(self) -> set[str]:
        return self._texts | {str(name).casefold() for name in self._all_names}
