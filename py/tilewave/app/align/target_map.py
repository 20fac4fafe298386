"""A stretch of the target as a map: its features, the queries on it, and where they differ.

Places are shares of the stretch's width.
"""

import heapq
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tilewave.alignment.changes.records import MIXED, NOT_COVERED, UNKNOWN, Change, Span, outside
from tilewave.alignment.changes.report import Listing
from tilewave.app.align.changes import ChangeView
from tilewave.core.sequences import Feature

# About as many as the map has pixels.
_STEPS = 600
_MOST_FEATURES, _MOST_FEATURE_LANES = 300, 3
_MOST_NAMED_READS, _MOST_READ_LANES = 16, 40
_NARROWEST = 40
# A query that covers less of its target than this would be lost in a map of the whole.
_LEAST_SHARE = 0.05


def describe_map(view: ChangeView, window: Sequence[int] | None) -> dict[str, Any]:
    length = len(view.target)
    start, stop = window or _usual_window(view)
    width = min(max(stop - start, _NARROWEST), length)
    start = min(max(start, 0), length - width)
    scale = _Scale(start, start + width)
    features, n_features = _features(view.annotation.features, scale)
    reads, n_reads = _reads(view, scale)
    hidden = [f"{n:,} {noun}" for n, noun in ((n_features, "features"), (n_reads, "reads")) if n]
    return {
        "window": [scale.start, scale.stop],
        "ticks": scale.ticks(),
        "features": features,
        "coverage": _coverage(view, scale),
        "reads": reads,
        "note": f"{' and '.join(hidden)} not drawn" if hidden else "",
    }


class _Scale:
    def __init__(self, start: int, stop: int) -> None:
        self.start, self.stop, self.width = start, stop, stop - start

    def shows(self, span: Sequence[int]) -> bool:
        return span[0] < self.stop and span[1] > self.start

    def place(self, span: Sequence[int]) -> list[float]:
        return [round(min(max((edge - self.start) / self.width, 0), 1), 5) for edge in span[:2]]

    def ticks(self) -> list[tuple[float, str]]:
        steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
        step = next(each for each in steps if each * 8 >= self.width)
        positions = range((self.start // step + 1) * step, self.stop - step // 3, step)
        return [((at - 0.5 - self.start) / self.width, f"{at:,}") for at in positions]


def _usual_window(view: ChangeView) -> Span:
    start, stop = view.extent
    if stop - start >= _LEAST_SHARE * len(view.target):
        return 0, len(view.target)
    return start - (stop - start) // 4, stop + (stop - start) // 4


def _lanes(spans: Sequence[Span]) -> list[int]:
    """Return for each span the first lane in which it touches no other."""
    lanes, free, busy = [0] * len(spans), list[int](), list[tuple[int, int]]()
    for at in sorted(range(len(spans)), key=lambda at: (spans[at][0], -spans[at][1])):
        while busy and busy[0][0] <= spans[at][0]:
            heapq.heappush(free, heapq.heappop(busy)[1])
        lanes[at] = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (spans[at][1], lanes[at]))
    return lanes


def _features(features: Sequence[Feature], scale: _Scale) -> tuple[list[dict[str, Any]], int]:
    """Return the parts of features that there is room for, and how many there is none for."""
    coding = {each.name for each in features if each.is_coding}
    # A gene and the notes on its protein repeat its coding region's name.
    parts = [
        (feature, part)
        for feature in features
        if feature.is_coding or feature.name not in coding
        for part in feature.parts
        if scale.shows(part)
    ]
    drawn = sorted(parts, key=lambda each: each[1].start - each[1].stop)[:_MOST_FEATURES]
    # Genes that share a few bases stay in one lane.
    slack = scale.width // _STEPS
    lanes = _lanes([(part.start, max(part.stop - slack, part.start + 1)) for _, part in drawn])
    found = [
        {
            "name": feature.name,
            "about": f"{feature.name}, {feature.kind}, {part.start + 1:,}–{part.stop:,}",
            "is_coding": feature.is_coding,
            "strand": part.strand,
            "place": scale.place(part),
            "lane": lane,
        }
        for (feature, part), lane in zip(drawn, lanes, strict=True)
        if lane < _MOST_FEATURE_LANES
    ]
    return found, len(parts) - len(found)


def _coverage(view: ChangeView, scale: _Scale) -> dict[str, Any] | None:
    if not view.clone:
        return None
    depth = view.clone.depth[scale.start : scale.stop]
    edges = np.unique(np.linspace(0, scale.width, _STEPS, endpoint=False).astype(int))
    means = np.add.reduceat(depth, edges) / np.diff(edges, append=scale.width)
    most = max(int(depth.max()), 1)
    return {
        "most": most,
        "heights": (means / most).round(2).tolist(),
        "marks": _marks(view.changes, scale),
    }


def _reads(view: ChangeView, scale: _Scale) -> tuple[list[dict[str, Any]], int]:
    bars = [(each, _bars(each)) for each in view.listings]
    bars = [(each, spans) for each, spans in bars if any(map(scale.shows, spans))]
    bars.sort(key=lambda each: each[1][0])
    is_named = len(bars) <= _MOST_NAMED_READS
    extents = [(spans[0][0], spans[-1][1] + scale.width // 100) for _, spans in bars]
    lanes = range(len(bars)) if is_named else _lanes(extents)
    found = [
        {
            "name": each.pair.query.record.name,
            "strand": each.pair.strand,
            "lane": lane,
            "places": [scale.place(span) for span in spans if scale.shows(span)],
            "marks": _marks(each.changes, scale) if is_named else [],
            "is_named": is_named,
        }
        for (each, spans), lane in zip(bars, lanes, strict=True)
        if each.pair and lane < _MOST_READ_LANES
    ]
    return found, len(bars) - len(found)


def _bars(listing: Listing) -> list[Span]:
    pair = listing.pair
    return outside(pair.uncovered, (0, len(pair.target))) if pair else []


def _marks(changes: Iterable[Change], scale: _Scale) -> list[tuple[str, float, float]]:
    """Return each change's look and place, but only one of those that would cover each other."""
    marks = {}
    for change in changes:
        span = change.start, max(change.stop, change.start + 1)
        if change.effect != NOT_COVERED and scale.shows(span):
            look = change.kind if change.kind in (MIXED, UNKNOWN) else "change"
            look = "turned" if change.is_rearrangement else look
            start, stop = scale.place(span)
            marks[look, int(start * _STEPS), int(stop * _STEPS)] = look, start, stop
    return list(marks.values())
