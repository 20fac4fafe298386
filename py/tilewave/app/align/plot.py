"""What the dot plot draws. A point is [target, query], in letters from each forward 5' end.

Where an axis holds several sequences, they lie end to end, and a path counts from its `origin`.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.hits.coverage import coverage_note
from tilewave.app.align.description import source_names
from tilewave.core.hits import DELETED, INSERTED, Hit, HitColumns
from tilewave.core.sequences import Record

STRAND_NAMES = {"+": "plus", "-": "minus"}
MOST_PATH_POINTS = 4096
# More than this would make zooming slow.
MOST_PATHS, _MOST_POINTS = 10_000, 60_000
# Unrelated tiles gain something too. Colour is full only this many times above their usual gain.
_CONTRAST = 3
_USUAL_PERCENTILE = 70
_FAINTEST, _FULLEST = 1, 230


class PairPlot:
    """The latest tile scores of each strand of one pair."""

    def __init__(self, query: Record, target: Record, strands: str) -> None:
        self._query, self._strands = query, strands
        self._plots: dict[int, TilePlot] = {}
        self.axes = {"query": _axis([query]), "target": _axis([target])}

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


@dataclass(frozen=True)
class HitPlots:
    """A result's hits as paths: each pair's in a plot of its own or, if `is_joint`, all in one."""

    hits: Sequence[Hit]
    queries: Sequence[Record]
    targets: Sequence[Record]
    is_joint: bool
    states_coverage: bool

    def name(self, row: int) -> str:
        """Return a name that the hits of one plot have in common."""
        hit = self.hits[row]
        return "all" if self.is_joint else f"{hit.query_index} {hit.target_index}"

    def describe(self, row: int) -> dict[str, Any]:
        """Describe the plot that holds this row's hit."""
        hits, name = self.hits, self.name(row)
        rows = [each for each in range(len(hits)) if self.name(each) == name]
        queries, targets = [hits[row].query_index], [hits[row].target_index]
        if self.is_joint:
            queries, targets = self._queries_along_targets(), list(range(len(self.targets)))
        down, across = _starts(self.queries, queries), _starts(self.targets, targets)
        axes = {
            "query": _axis([self.queries[index] for index in queries]),
            "target": _axis([self.targets[index] for index in targets]),
        }
        drawn = sorted(rows, key=lambda each: -hits[each].whole.score)[:MOST_PATHS]
        points_per_column = _MOST_POINTS / sum(hits[each].length for each in drawn)
        paths = [
            {
                # The parts of an alignment across an origin go by the first one's row.
                "hit": each - hit.part + 1,
                "strand": STRAND_NAMES[hit.strand],
                "by_chance": hit.by_chance,
                "origin": [across[hit.target_index], down[hit.query_index]],
                "points": simplified_path(hit, int(points_per_column * hit.length)),
            }
            for each, hit in ((each, hits[each]) for each in drawn)
        ]
        notes = []
        if self.states_coverage:
            lengths = (axis["length"] for axis in axes.values())
            notes.append(coverage_note([hits[each] for each in rows], *lengths))
        if len(rows) > len(drawn):
            notes.append(f"The best {len(drawn):,} of {len(rows):,} hits are drawn.")
        return {"axes": axes, "paths": paths, "note": " ".join(notes)}

    def _queries_along_targets(self) -> list[int]:
        """Order the queries by the middle of each one's best hit. Those with none come last."""
        places: dict[int, tuple[int, int]] = {}
        for hit in self.hits:
            if not hit.by_chance:
                places.setdefault(
                    hit.query_index, (hit.target_index, hit.target_start + hit.target_end)
                )
        last = (len(self.targets), 0)
        return sorted(range(len(self.queries)), key=lambda index: places.get(index, last))


def _starts(records: Sequence[Record], order: Sequence[int]) -> dict[int, int]:
    lengths = (len(records[index].letters) for index in order)
    return dict(zip(order, accumulate(lengths, initial=0), strict=False))


def _axis(records: Sequence[Record]) -> dict[str, Any]:
    """`contigs` are each sequence's name, start and end, if there are several."""
    ends = list(accumulate((len(each.letters) for each in records), initial=0))
    if len(records) == 1:
        return {"name": records[0].name, "length": ends[-1], "contigs": []}
    contigs = list(zip((each.name for each in records), ends, ends[1:], strict=False))
    name = f"{source_names(records)}, {len(records):,} sequences"
    return {"name": name, "length": ends[-1], "contigs": contigs}


def points_at(hit: Hit, columns: HitColumns, edges: NDArray[np.integer]) -> list[list[int]]:
    """Return where the path stands before each of the columns `edges`."""
    points = np.stack(columns.edges(edges)[::-1], axis=1)
    lengths = np.array([hit.target_length, hit.query_length])
    wrapped: list[list[int]] = np.where(points > lengths, points - lengths, points).tolist()
    return wrapped


def simplified_path(hit: Hit, most_points: int = MOST_PATH_POINTS) -> list[list[int]]:
    """Return a path's corners. Of too many gaps, the longest and an even sample are kept."""
    columns = HitColumns(hit)
    gaps = np.flatnonzero(np.isin(columns.operations, [INSERTED, DELETED]))
    share = max(min(most_points, MOST_PATH_POINTS) // 4 - 1, 1)
    if len(gaps) > 2 * share:
        longest = gaps[np.argsort(columns.lengths[gaps])[-share:]]
        gaps = np.union1d(longest, gaps[np.linspace(0, len(gaps) - 1, share).astype(np.intp)])
    starts = columns.starts[gaps]
    edges = np.unique(np.concatenate([[0, hit.length], starts, starts + columns.lengths[gaps]]))
    return points_at(hit, columns, edges)
