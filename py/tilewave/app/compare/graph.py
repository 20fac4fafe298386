"""What web/js/compare/graph.js draws: the strongest pairs, during a run and after it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.similarity.measure.clusters import suggest_threshold

MAX_EDGES = 1500
MAX_UNFINISHED = 300
# Until the run ends, the threshold is suggested from this many of the first pairs.
_SAMPLE_PAIRS = 20_000


def describe_graph(
    names: Sequence[str],
    n_current: int,
    edges: Sequence[Sequence[Any]],
    note: str,
    unfinished: Sequence[Sequence[int]] = (),
) -> dict[str, Any]:
    """An edge is its two ends, its figure, and its row in the result if there is one yet."""
    linked = {end for edge in edges for end in edge[:2]}
    nodes = [
        {"name": name, "past": member >= n_current, "linked": member in linked}
        for member, name in enumerate(names)
    ]
    if len(names) > n_current:
        note += " Squares are from past years."
    return {"nodes": nodes, "edges": edges, "unfinished": unfinished, "note": note}


class GrowingGraph:
    """Keeps the best pairs so far, and which pairs are still to come."""

    def __init__(self, n_current: int, n_members: int) -> None:
        self._n_current = n_current
        self._waiting = np.triu(np.ones((n_current, n_members), bool), 1)
        self._n_pairs = int(self._waiting.sum())
        self._ends: NDArray[np.int32] = np.empty((0, 2), np.int32)
        self._values: NDArray[np.float64] = np.empty(0)
        self._sample: NDArray[np.float64] = np.empty(0)
        # One fixed sample of the pairs, so that orange lines go out rather than flicker.
        places = np.flatnonzero(self._waiting)
        rng = np.random.default_rng(0)
        self._watched = rng.choice(places, min(len(places), MAX_UNFINISHED), replace=False)

    def add(self, pairs: NDArray[np.int32], similarity: NDArray[np.float64]) -> None:
        self._waiting[pairs.min(axis=1), pairs.max(axis=1)] = False
        self._sample = np.concatenate([self._sample, similarity])[:_SAMPLE_PAIRS]
        values = np.concatenate([self._values, similarity])
        best = np.argsort(-values, kind="stable")[:MAX_EDGES]
        self._ends, self._values = np.concatenate([self._ends, pairs])[best], values[best]

    def describe(self, names: Sequence[str]) -> dict[str, Any]:
        is_shown = self._values >= suggest_threshold(self._sample)
        shown = zip(self._ends[is_shown].tolist(), self._values[is_shown].tolist(), strict=True)
        watched = self._watched[self._waiting.flat[self._watched]]
        unfinished = np.column_stack(np.unravel_index(watched, self._waiting.shape)).tolist()
        n_waiting = int(self._waiting.sum())
        note = f"{self._n_pairs - n_waiting:,} of {self._n_pairs:,} pairs are finished."
        if n_waiting > len(unfinished):
            note += " A sample of the rest is drawn."
        edges = [[*ends, value, None] for ends, value in shown]
        return describe_graph(names, self._n_current, edges, note, unfinished)
