"""One hit's letters, a few blocks at a time, and the list of its differences."""

import re
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.align.plot import points_at
from tilewave.app.table import Column, Table
from tilewave.core.hits import DELETED, DIFFERENT, INSERTED, Hit, HitColumns, steps_of

_KINDS = {"|": "match", ":": "similar", ".": "mismatch", " ": "gap", "?": "unread"}
_DIFFERENCES = {DIFFERENT: "Mismatch", INSERTED: "Insertion", DELETED: "Deletion"}
_RUN = re.compile(r"(.)\1*")
_MOST_LETTERS_SHOWN = 4
# In plain text, these would break the columns.
_VISIBLE = str.maketrans("\n\t", "¶»")


class HitText:
    """`similar` holds the pairs of letters that score above 0, such as "KR"."""

    def __init__(self, hit: Hit, similar: frozenset[str]) -> None:
        self._hit, self._similar = hit, {pair for pair in similar if pair[0] != pair[1]}
        self._columns = HitColumns(hit)

    def layout(self) -> dict[str, Any]:
        hit = self._hit
        occurs = {"similar": bool(self._similar), "unread": hit.unread > 0}
        kinds = [kind for kind in _KINDS.values() if occurs.get(kind, True)]
        return {
            "n_columns": hit.length,
            "digits": len(f"{max(hit.query_end, hit.target_end):,}"),
            "kinds": [[kind, kind.capitalize()] for kind in kinds],
        }

    def blocks(self, start: int, count: int, width: int) -> list[dict[str, Any]]:
        """Return `count` blocks of `width` columns. Each is numbered by its first letters."""
        hit = self._hit
        firsts = np.arange(start * width, min((start + count) * width, hit.length), width)
        on_query, on_target = self._columns.positions(firsts)
        places = points_at(hit, self._columns, firsts)
        blocks = []
        for index, first in enumerate(firsts.tolist()):
            rows = self._columns.rows(first, first + width)
            marks = rows.marks(self._similar)
            blocks.append(
                {
                    "query": rows.query.translate(_VISIBLE),
                    "target": rows.target.translate(_VISIBLE),
                    "marks": marks,
                    "runs": [[_KINDS[run[1]], *run.span()] for run in _RUN.finditer(marks)],
                    "query_start": f"{on_query[index]:,}" if rows.operations.strip("D") else "",
                    "target_start": f"{on_target[index]:,}" if rows.operations.strip("I") else "",
                    "place": places[index],
                }
            )
        return blocks

    @cached_property
    def differences(self) -> Table:
        columns = self._columns
        runs = columns.difference_runs
        on_query, on_target = columns.positions(columns.starts[runs])
        hit, lengths, operations = self._hit, columns.lengths[runs], columns.operations[runs]
        kinds = np.empty(len(runs), object)
        for operation, name in _DIFFERENCES.items():
            kinds[operations == operation] = name
        n_query, n_target = (np.where(operations == gap, 1, lengths) for gap in (DELETED, INSERTED))
        down, across = steps_of(hit)
        in_query = partial(_covers, on_query, n_query * down, hit.query_length)
        in_target = partial(_covers, on_target, n_target * across, hit.target_length)
        spell = "{:,}".format
        where = "Position in the {}; in a gap, that of the next letter".format
        change = Column(
            "change",
            "Change",
            np.arange(len(runs)),
            self._spell_change,
            about="From the target to the query, along the target. Sorts by length",
            largest_first=True,
            sort_by=lengths,
        )
        table = [
            Column("target", "Target", on_target, spell, about=where("target"), covers=in_target),
            Column("query", "Query", on_query, spell, about=where("query"), covers=in_query),
            Column("kind", "Kind", kinds, kind="text", about="An insertion is in the query alone"),
            change,
        ]
        return Table(table, "difference")

    def columns_of(self, difference: int) -> range:
        run = self._columns.difference_runs[difference]
        start = self._columns.starts.item(run)
        return range(start, start + self._columns.lengths.item(run))

    def place_of(self, column: int) -> list[int]:
        """Return where a column lies in the dot plot."""
        return points_at(self._hit, self._columns, np.array([column]))[0]

    def _spell_change(self, difference: int) -> str:
        span = self.columns_of(difference)
        rows = self._columns.rows(span.start, min(span.stop, span.start + _MOST_LETTERS_SHOWN))
        operation, is_long = rows.operations[0], len(span) > _MOST_LETTERS_SHOWN
        if operation == "X":
            return f"{len(span):,} letters" if is_long else f"{rows.target}→{rows.query}"
        sign, letters = ("+", rows.query) if operation == "I" else ("−", rows.target)
        return f"{sign}{len(span):,}" if is_long else sign + letters


def _covers(firsts: NDArray[Any], counts: NDArray[Any], length: int, at: int) -> NDArray[np.bool_]:
    """Whether each run of positions holds `at`. It falls if its count is negative.

    On a circle, one may go on past the origin.
    """
    is_within = ((at - firsts) * np.sign(counts) % length < abs(counts)) & (1 <= at <= length)
    covers: NDArray[np.bool_] = is_within | (firsts == at)
    return covers
