import base64
from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import tilewave
from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.result import similar_pairs_of
from tilewave.app.align import plot as align_plot
from tilewave.app.align import views as align_views
from tilewave.app.align.example import EXAMPLE_ALIGNMENTS, example_pair
from tilewave.app.align.text import HitText
from tilewave.core.sequences import Record

QUERY, TARGET = example_pair()


@pytest.fixture(scope="module")
def hits():
    return tilewave.align(
        QUERY.letters, TARGET.letters, alignments=EXAMPLE_ALIGNMENTS, backend="cpu"
    )


def test_the_example_has_an_inversion_and_a_repeat(hits):
    assert sorted(hit.strand for hit in hits) == ["+", "+", "+", "-"]
    assert sum(hit.target_start < 250 < hit.target_end for hit in hits) == 2


@pytest.mark.parametrize("width", [10, 60])
def test_each_block_holds_the_letters_at_its_positions(hits, width):
    for hit in hits:
        text = HitText(hit, frozenset())
        blocks = text.blocks(0, 3, width) + text.blocks(3, 1000, width)
        assert "".join(block["marks"] for block in blocks).count("|") == hit.matches
        assert sum(len(block["query"]) for block in blocks) == hit.length
        for block in blocks:
            query, target = (block[side].replace("-", "") for side in ("query", "target"))
            at_query, at_target = (
                int(block[key].replace(",", "")) for key in ("query_start", "target_start")
            )
            assert TARGET.letters[at_target - 1 :].startswith(target)
            if hit.strand == "+":
                assert QUERY.letters[at_query - 1 :].startswith(query)
            else:
                assert reverse_complement(QUERY.letters[:at_query]).startswith(query)


def test_a_nearly_perfect_identity_is_not_rounded_up(hits):
    facts = dict(align_views.hit_facts(replace(hits[0], matches=29_997, length=30_000))["facts"])
    assert facts["Identity"] == "29,997 of 30,000 (99.9%)"


def test_similar_residues_are_told_from_mismatches():
    result = tilewave.align("WWKWWDWW", "WWRWWLWW", backend="cpu")
    [block] = HitText(result[0], similar_pairs_of(result)).blocks(0, 1, 10)
    assert block["marks"] == "||:||.||"


def test_a_simplified_path_keeps_its_ends_and_only_true_corners(hits, monkeypatch):
    whole = [align_plot.simplified_path(hit) for hit in hits]
    monkeypatch.setattr(align_plot, "MOST_PATH_POINTS", 8)
    for hit, corners in zip(hits, whole, strict=True):
        path = align_plot.simplified_path(hit)
        ends = [hit.query_start - 1, hit.query_end][:: 1 if hit.strand == "+" else -1]
        assert [path[0], path[-1]] == [[hit.target_start - 1, ends[0]], [hit.target_end, ends[1]]]
        assert len(path) <= 8
        assert all(point in corners for point in path)


def test_the_minus_layer_is_turned_over_and_shows_the_wave():
    plot = align_plot.PairPlot(Record("q", "A" * 20), Record("t", "A" * 30), "+-")
    plot.add(TilePlot(1, 16, 16, np.array([[32, 2], [2, -1]], np.int32)))
    [layer] = plot.layers()
    assert (layer["strand"], layer["corners"]) == ("minus", [[0, 20], [32, -12]])
    strong, weak, _, unreached = base64.b64decode(layer["levels"])
    assert strong > weak > unreached == 0
