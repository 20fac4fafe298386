from types import SimpleNamespace

import numpy as np

from tilewave.app.compare.graph import MAX_EDGES, MAX_UNFINISHED, GrowingGraph
from tilewave.app.compare.views import PairTable, Ranking, ViewSettings
from tilewave.app.table import Query
from tilewave.core.submissions import Submission
from tilewave.similarity.review.marks import Verdict
from tilewave.similarity.review.names import Names

N = 1000
NAMES = Names([Submission(f"s {number:03}", ()) for number in range(N)])


class Figures(SimpleNamespace):
    """The columns of a result, without the half a million alignments."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.names, self.n_current, self.n_tokens = NAMES.shown, N, np.ones(N)
        self.a, self.b = np.triu_indices(N, 1)
        self.share_a, self.share_b = rng.random((2, len(self.a)))
        self.similarity = np.maximum(self.share_a, self.share_b)
        self.joint_share = (self.share_a + self.share_b) / 2

    def __len__(self):
        return len(self.a)


def test_a_large_class_is_capped_in_the_graph_and_whole_in_the_tornado():
    figures = Figures()
    ranking, view = Ranking(figures, "joint_share"), ViewSettings(threshold=0.5)
    graph = ranking.overview(view, NAMES)["graph"]
    best = np.sort(figures.joint_share)[::-1]
    assert [edge[2] for edge in graph["edges"]] == best[:MAX_EDGES].tolist()
    assert f"of {np.sum(best >= 0.5):,} pairs" in graph["note"]

    table = PairTable(ranking, view, NAMES, {})
    assert table.page(Query(499_499, 5))["ids"] == [figures.joint_share.argmin()]
    assert table.page(Query(0, 1, search="S 007"))["n_rows"] == N - 1
    verdicts = {5: Verdict("dismissed"), 6: Verdict("follow_up")}
    assert PairTable(ranking, ViewSettings(listing="dismissed"), NAMES, verdicts).page(Query(0, 9))[
        "ids"
    ] == [5]


def test_unfinished_pairs_go_out_as_the_graph_grows():
    graph, names = GrowingGraph(2, 4), ["a", "b", "past 1", "past 2"]
    assert sorted(graph.describe(names)["unfinished"]) == [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3]]
    pairs = np.array([[1, 0], [0, 2], [3, 1]], np.int32)
    graph.add(pairs, np.array([0.9, 0.1, 0.0]))
    drawn = graph.describe(names)
    assert sorted(drawn["unfinished"]) == [[0, 3], [1, 2]]
    assert drawn["edges"] == [[1, 0, 0.9, None]]
    assert len(GrowingGraph(N, N).describe(NAMES.shown)["unfinished"]) == MAX_UNFINISHED
