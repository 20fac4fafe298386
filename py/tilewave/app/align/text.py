"""One hit's letters, a few blocks at a time."""

import re
from typing import Any

import numpy as np

from tilewave.app.align.plot import points_at
from tilewave.core.hits import Hit, HitColumns

_KINDS = {"|": "match", ":": "similar", ".": "mismatch", " ": "gap", "?": "unread"}
_RUN = re.compile(r"(.)\1*")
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

    def place_of(self, column: int) -> list[int]:
        """Return where a column lies in the dot plot."""
        return points_at(self._hit, self._columns, np.array([column]))[0]
