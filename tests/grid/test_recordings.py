"""Recordings hold what independent implementations compute, on each native backend."""

import asyncio
import random
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

import tilewave
from support.grid_oracle import local_scores
from tilewave.core.run import RunOptions
from tilewave.grid.gene import gene_recording
from tilewave.grid.recording import SETTLED, SETTLING, UNTOUCHED
from tilewave.grid.samples import GENES, TEXTS
from tilewave.grid.texts import text_recording

on_each_backend = pytest.mark.parametrize("backend", ["cpu", "webgpu"])


def recording_of(first, second, scheme, backend="cpu", **scores):
    return asyncio.run(text_recording(first, second, scheme, None, scores, RunOptions(backend)))


def random_texts(*lengths):
    rng = random.Random(1)
    return ["".join(rng.choices("abcé", k=length)) for length in lengths]


@on_each_backend
def test_exact_cells_are_gotohs_and_the_path_is_aligns(backend):
    first, second = random_texts(35, 20)
    recording = recording_of(first, second, "exact", backend, gap_open=3)
    end = recording.layers_at(len(recording.frames) - 1, "score")
    assert end["value"].tolist() == local_scores(first, second, 2, -1, 3, 1)
    [hit] = tilewave.align(
        first, second, alphabet="text", match=2, mismatch=-1, gap_open=3, gap_extend=1
    )
    assert end["value"][end["lit"] > 0][-1] == hit.score
    assert np.isnan(recording.layers_at(1, "score")["value"]).sum() == 35 * 20 - 16 * 16


@pytest.mark.parametrize("scheme", ["classic", "exact"])
def test_the_winning_candidate_is_the_best_and_is_the_cell(scheme):
    recording = recording_of(*random_texts(18, 19), scheme)
    last = len(recording.frames) - 1
    for (row, column), score in np.ndenumerate(recording.layers_at(last, "score")["value"]):
        table = recording.explain(last, row, column)
        *offers, result = [int(line[-1]) for line in table.rows]
        assert result == score
        assert score == 0 or offers[table.winner] == max(offers) == score


@on_each_backend
def test_a_classic_cell_called_settled_never_changes_again(backend):
    recording = recording_of("coelecanth", "pellican", "classic", backend)
    final = recording.layers_at(len(recording.frames) - 1, "score")
    for step in range(len(recording.frames)):
        now = recording.layers_at(step, "score")
        settled = now["state"] == SETTLED
        assert (now["value"][settled] == final["value"][settled]).all()
    assert (final["state"] == SETTLED).all()
    assert set(recording.layers_at(5, "score")["state"].flat) == {UNTOUCHED, SETTLING, SETTLED}


@on_each_backend
@pytest.mark.parametrize(
    "texts", [*(gene[1:] for gene in GENES), ("-1 0 -2.5", "3 -1"), ("0 1", "0 0")]
)
def test_a_gene_ends_with_scipys_ranks_and_p_value(backend, texts):
    recording = asyncio.run(gene_recording(*texts, RunOptions(backend)))
    a, b = ([float(word) for word in text.split()] for text in texts)
    ranks = stats.rankdata(a + b)
    shown = recording.layers_at(len(recording.frames) - 1, "number")["value"]
    row = shown[recording.rows.index("Rank")]
    assert row[~np.isnan(row)].tolist() == sorted(ranks[np.array(a + b) != 0])
    assert shown[-1, 0] == ranks[: len(a)].sum()
    p = stats.mannwhitneyu(a, b, use_continuity=False, method="asymptotic").pvalue
    assert dict(recording.frames[-1].facts)["p-value"] == f"{p:.3g}"


@pytest.mark.parametrize("text", ["1,5 2,5", "1,5; 2,5", "1,5, 2,5", "1.5,2.5", "1.5, 2.5,"])
def test_a_comma_marks_decimals_unless_it_is_the_separator(text):
    recording = asyncio.run(gene_recording(text, "3 4", RunOptions("cpu")))
    assert recording.layers_at(0, "number")["value"][0].tolist() == [1.5, 2.5, 3, 4]


@pytest.mark.parametrize("text", ["1,2,3 4,5", "1,200 3", "1.5,2 3"])
def test_a_comma_with_two_readings_is_refused(text):
    with pytest.raises(tilewave.InputError, match="more than one way"):
        asyncio.run(gene_recording(text, "3 4", RunOptions("cpu")))


@on_each_backend
def test_the_zeros_rank_is_shown_and_completes_the_rank_sum(backend):
    recording = asyncio.run(gene_recording("-1 0 0 5", "0 -2 3 0", RunOptions(backend)))
    assert stats.rankdata([-1, 0, 0, 5, 0, -2, 3, 0])[1] == 4.5
    assert dict(recording.frames[-1].facts)["Rank of each zero"] == "4.5"
    assert recording.frames[-2].caption.endswith("10 + 2 × 4.5 = 19.")


def test_a_parent_across_a_tiles_edge_is_said_to_arrive_as_here():
    recording = recording_of("the same thing", "the same thing", "classic")
    last = len(recording.frames) - 1
    table = recording.explain(last, 8, 8)
    parent = recording.layers_at(last, "score")["value"][7, 7]
    assert [row[1] for row in table.rows[:4]] == [f"{parent:g}", *["see here"] * 3]
    assert "arrives once, as “here”" in table.note
    assert "arrives" not in recording.explain(last, 0, 0).note + recording.explain(last, 7, 7).note


@pytest.mark.parametrize("texts", [("1", "1 2"), ("1 x", "1 2"), ("1 nan", "1 2"), ("0 0", "0 0")])
def test_bad_genes_are_refused(texts):
    with pytest.raises(tilewave.InputError):
        asyncio.run(gene_recording(*texts, RunOptions("cpu")))


def test_the_long_chain_crosses_many_tiles():
    recording = recording_of(*TEXTS[3][1:], "classic")
    lit = recording.layers_at(len(recording.frames) - 1, "score")["lit"]
    assert len({tuple(cell // recording.tile) for cell in np.argwhere(lit == 2)}) >= 5


def test_text_and_html_show_the_same_numbers_and_typed_text_stays_text():
    drawing = tilewave.draw_grid("<b>&", "<b>", scheme="exact", backend="cpu")
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(drawing._repr_html_())
    assert tags == {"p", "br", "table", "tr", "th", "td"}
    assert texts[-4:] == str(drawing).splitlines()[-1].split()
    assert texts[-1] == "↑4"
    assert "NumPy's arrays" in str(drawing)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first": "a" * 65}, "at most 64"),
        ({"second": ""}, "second text is empty"),
        ({"first": b"ab"}, "must be a string"),
        ({"scheme": "exact", "tile": 8}, "16, 32, 64"),
        ({"scheme": "exact", "skip": 0}, "no 'skip'"),
        ({"scheme": "exact", "gap_open": 0}, "at least as much"),
        ({"match": 1.5}, "whole number"),
        ({"channel": "pink"}, "Unknown channel"),
        ({"step": 99}, "no step 99"),
    ],
)
def test_bad_requests_are_explained(options, message):
    with pytest.raises(tilewave.InputError, match=message):
        tilewave.draw_grid(**{"first": "ab", "second": "ab", "backend": "cpu"} | options)
