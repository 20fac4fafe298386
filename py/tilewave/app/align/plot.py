"""What the dot plot draws. A point is [target, query], in letters from each forward 5' end."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import TilePlot
from tilewave.core.hits import DELETED, INSERTED, Hit, HitColumns
from tilewave.core.sequences import Record

STRAND_NAMES = {"+": "plus", "-": "minus"}
MOST_PATH_POINTS = 4096
# Unrelated tiles gain something too. Colour is full only this many times above their usual gain.
_CONTRAST = 3
_USUAL_PERCENTILE = 70
_FAINTEST, _FULLEST = 1, 230


class PairPlot:
    """The latest tile scores of each strand of one pair."""

    def __init__(self, query: Record, target: Record, strands: str) -> None:
        self._query, self._strands = query, strands
        self._plots: dict[int, TilePlot] = {}
        self.axes = describe_axes(query, target)

    def add(self, plot: TilePlot) -> None:
        self._plots[plot.variant] = plot

    def layers(self) -> list[dict[str, Any]]:
        """Return a byte per tile: 0 where the wave has not been, else its gain on one scale."""
        plots = [self._plots[variant] for variant in sorted(self._plots)]
        # Beside a strong path tiles gain nothing, which says nothing of the usual gain.
        gained = np.concatenate([plot.gains[plot.gains > 0] for plot in plots] + [[]])
        usual = float(np.percentile(gained, _USUAL_PERCENTILE)) if gained.size else 0
        highest = max(float(gained.max(initial=1)), _CONTRAST * usual)
        return [self._layer(plot, usual, highest) for plot in plots]

    def _layer(self, plot: TilePlot, usual: float, highest: float) -> dict[str, Any]:
        # Logarithms keep a short repeat visible beside a long diagonal; the square quiets noise.
        above = np.log1p(np.maximum(plot.gains, usual)) - np.log1p(usual)
        shares = (above / (np.log1p(highest) - np.log1p(usual))) ** 2
        levels = np.where(plot.gains < 0, 0, _FAINTEST + shares * (_FULLEST - _FAINTEST))
        rows, columns = plot.gains.shape
        strand = self._strands[plot.variant]
        top, bottom = 0, rows * plot.query_step
        if strand == "-":
            top, bottom = len(self._query.letters), len(self._query.letters) - bottom
        name = STRAND_NAMES[strand]
        return {
            "strand": name,
            "label": f"{name.capitalize()} strand" if self._strands != "+" else "Tile score",
            "levels": base64.b64encode(levels.astype(np.uint8).tobytes()).decode(),
            "rows": rows,
            "columns": columns,
            "corners": [[0, top], [columns * plot.target_step, bottom]],
        }


def describe_axes(query: Record, target: Record) -> dict[str, Any]:
    sides = {"query": query, "target": target}
    return {side: {"name": each.name, "length": len(each.letters)} for side, each in sides.items()}


def points_at(hit: Hit, columns: HitColumns, edges: NDArray[np.integer]) -> list[list[int]]:
    """Return where the path stands before each of the columns `edges`."""
    query, target = columns.consumed(edges)
    down = hit.query_start - 1 + query if hit.strand == "+" else hit.query_end - query
    points = np.stack([hit.target_start - 1 + target, down], axis=1)
    lengths = np.array([hit.target_length, hit.query_length])
    wrapped: list[list[int]] = np.where(points > lengths, points - lengths, points).tolist()
    return wrapped


def simplified_path(hit: Hit) -> list[list[int]]:
    """Return a path's corners. Of too many gaps, the longest and an even sample are kept."""
    columns = HitColumns(hit)
    gaps = np.flatnonzero(np.isin(columns.operations, [INSERTED, DELETED]))
    share = MOST_PATH_POINTS // 4 - 1
    if len(gaps) > 2 * share:
        longest = gaps[np.argsort(columns.lengths[gaps])[-share:]]
        gaps = np.union1d(longest, gaps[np.linspace(0, len(gaps) - 1, share).astype(np.intp)])
    starts = columns.starts[gaps]
    edges = np.unique(np.concatenate([[0, hit.length], starts, starts + columns.lengths[gaps]]))
    return points_at(hit, columns, edges)
