"""A finished comparison as the page shows it: histogram, clusters, graph and tornado diagram."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.compare.graph import MAX_EDGES, describe_graph
from tilewave.app.table import Column, Table
from tilewave.app.wording import percent
from tilewave.core.plurals import counted
from tilewave.similarity.measure.clusters import connect, suggest_threshold
from tilewave.similarity.result import CompareResult, is_own_past_work
from tilewave.similarity.review.marks import Verdict
from tilewave.similarity.review.names import OWN_PAST_WORK, Names, labelled

RANKINGS = {"similarity": "Similarity", "joint_share": "Joint share"}
LISTINGS = {
    "all": "All pairs",
    "above": "From the threshold up",
    "follow_up": "To follow up",
    "dismissed": "Dismissed",
    "changed": "Changed since the review",
    "cluster": "In the chosen cluster",
}
_N_BINS = 100
_MAX_CLUSTER_NAMES = 12


@dataclass(frozen=True)
class ViewSettings:
    """What the page's controls say. No `threshold` is the suggested one."""

    ranking: str = "similarity"
    threshold: float | None = None
    listing: str = "all"
    member: int | None = None


class Ranking:
    """A result's pairs in the order of one figure."""

    def __init__(self, result: CompareResult, figure: str) -> None:
        self.result, self.title = result, RANKINGS[figure]
        self.values: NDArray[np.float64] = getattr(result, figure)
        self.order = np.argsort(-self.values, kind="stable")
        self.places = np.empty(len(result), np.int32)
        self.places[self.order] = np.arange(1, len(result) + 1)
        self.is_own = is_own_past_work(result)
        has_tokens = result.n_tokens > 0
        self.suggested = suggest_threshold(self.values[has_tokens[result.a] & has_tokens[result.b]])
        counts = np.histogram(self.values, np.arange(_N_BINS + 1) / _N_BINS)[0]
        heights = (100 * np.log1p(counts) / np.log1p(counts.max())).tolist()
        self._bins = [
            {"height": heights[start], "title": f"{start}–{start + 1}%: {counted(count, 'pair')}"}
            for start, count in enumerate(counts.tolist())
        ]

    def threshold(self, view: ViewSettings) -> float:
        return self.suggested if view.threshold is None else view.threshold

    def above(self, view: ViewSettings) -> NDArray[np.intp]:
        """Return the pairs from the threshold up, best first. Pairs at zero are left out."""
        reaches = (self.values >= self.threshold(view)) & (self.values > 0)
        return self.order[: np.count_nonzero(reaches)]

    def clusters(self, pairs: NDArray[np.intp]) -> list[list[int]]:
        return connect(len(self.result.names), self.result.a[pairs], self.result.b[pairs])

    def overview(self, view: ViewSettings, names: Names) -> dict[str, Any]:
        result, above = self.result, self.above(view)
        clusters, drawn = self.clusters(above), above[:MAX_EDGES]
        columns = (result.a[drawn], result.b[drawn], self.values[drawn], drawn)
        edges = list(zip(*(column.tolist() for column in columns), strict=True))
        note = "A line is a pair from the threshold up. Click one to see its code."
        if len(above) > len(drawn):
            note = f"Only the strongest {len(drawn):,} of {len(above):,} pairs are drawn."
        labels = labelled(names, result.n_current)
        n_pairs = counted(len(above), "similar pair")
        return {
            "graph": describe_graph(labels, result.n_current, edges, note),
            "histogram": {
                "bins": self._bins,
                "threshold": self.threshold(view),
                "suggestion": f"Suggested: {self.suggested:.0%}",
            },
            "counts": f"{n_pairs} in {counted(len(clusters), 'cluster')}",
            "clusters": [_describe_cluster(members, labels) for members in clusters],
        }

    def listed(self, view: ViewSettings, verdicts: Mapping[int, Verdict]) -> NDArray[np.bool_]:
        """Mark the pairs that the view lists."""
        is_listed = np.full(len(self.result), view.listing == "all")
        if view.listing == "above":
            is_listed[self.above(view)] = True
        elif view.listing == "cluster":
            members = next((c for c in self.clusters(self.above(view)) if view.member in c), [])
            is_listed = np.isin(self.result.a, members) & np.isin(self.result.b, members)
        elif view.listing == "changed":
            is_listed[[pair for pair, v in verdicts.items() if v.is_changed]] = True
        else:
            is_listed[[pair for pair, v in verdicts.items() if v.mark == view.listing]] = True
        return is_listed


class PairTable(Table):
    """A row per pair. Names stay numbers until a row is drawn: there may be millions of rows."""

    def __init__(
        self, ranking: Ranking, view: ViewSettings, names: Names, verdicts: Mapping[int, Verdict]
    ) -> None:
        result, self._listed = ranking.result, ranking.listed(view, verdicts)
        # Each name has a second spelling, for the rows in which it is A's own past work.
        labels = labelled(names, result.n_current) + labelled(
            names, result.n_current, OWN_PAST_WORK
        )
        self._sides = (result.a, np.where(ranking.is_own, result.b + len(names.shown), result.b))
        self._names = [name.casefold() for name in labels]
        alphabetical = np.argsort(self._names).argsort()
        spelled = {pair: f"{x.label}{' ✎' * bool(x.note)}".strip() for pair, x in verdicts.items()}
        words = sorted({"", *spelled.values()}, key=lambda each: (each.strip("✎ "), each))
        reviews = np.zeros(len(result), np.int8)
        for pair, each in spelled.items():
            reviews[pair] = words.index(each)

        def name(key: str, members: NDArray[Any]) -> Column:
            spell = labels.__getitem__
            return Column(key, key.upper(), members, spell, "name", sort_by=alphabetical[members])

        def share(key: str, values: NDArray[Any], one: str, other: str) -> Column:
            about = f"How much of {one} is found in {other}"
            return Column(key, f"Share of {one}", values, percent, "share", about, True)

        columns = [
            Column("rank", "#", ranking.places, "{:,}".format, "index"),
            name("a", result.a),
            share("share_a", result.share_a, "A", "B"),
            share("share_b", result.share_b, "B", "A"),
            name("b", self._sides[1]),
            Column("figure", ranking.title, ranking.values, percent, largest_first=True),
            Column("review", "Review", reviews, words.__getitem__, largest_first=True),
        ]
        super().__init__(columns, "pair")

    def _matches(self, search: str) -> NDArray[np.bool_]:
        """Names hold spaces, so only commas separate those of a list."""
        wanted = [part.strip() for part in search.casefold().split(",") if part.strip()] or [""]
        is_found = np.array([any(part in name for part in wanted) for name in self._names])
        found: NDArray[np.bool_] = is_found[self._sides[0]] | is_found[self._sides[1]]
        return found & self._listed


def _describe_cluster(members: list[int], labels: list[str]) -> dict[str, Any]:
    listed = sorted(labels[member] for member in members)[:_MAX_CLUSTER_NAMES]
    words = ", ".join(listed) + ", …" * (len(members) > len(listed))
    return {"size": f"{len(members):,}", "names": words, "member": members[0]}
