"""The method, against a naive version of it, and what must never change a result."""

import math
import subprocess
import sys
import time
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import tilewave
from support.compare_cases import by_names, disguised, function, program, small_class
from support.exact_oracles import naive_alignment
from tilewave.alignment.exact.records import WALL, Costs
from tilewave.core.run import RunOptions
from tilewave.core.submissions import SourceFile, Submission
from tilewave.runtime.blocking import wait
from tilewave.similarity.job import compare_submissions
from tilewave.similarity.measure.clusters import connect, suggest_threshold
from tilewave.similarity.options import CompareOptions

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")


def naive_shares(texts, gram, min_score):
    """Yield each pair's matched and whole weights. The texts are numbers, read as words."""
    words = [tuple(map(int, text.split())) for text in texts]
    grams = [[own[at : at + gram] for at in range(len(own) - gram + 1)] for own in words]
    holders = Counter(each for own in grams for each in set(own))
    rarity = {each: math.log((len(texts) + 1) / max(2, n)) for each, n in holders.items()}
    weights = [
        [np.mean([rarity[g] for g in runs[max(at - gram + 1, 0) : at + 1]]) for at in range(len(w))]
        for w, runs in zip(words, grams, strict=True)
    ]
    for a, b in combinations(range(len(texts)), 2):
        sides, matched = [np.array(words[a]), np.array(words[b])], np.zeros(2)
        costs = Costs(4, 4, match=2, mismatch=-4)
        while (best := naive_alignment(*sides, costs, "local")) and best[0] >= min_score:
            for i, j in best[4]:
                if sides[0][i - 1] == sides[1][j - 1]:
                    matched += weights[a][i - 1], weights[b][j - 1]
            for side, (start, stop) in zip(sides, best[1:3], strict=True):
                side[start:stop] = WALL
        yield str(a), str(b), matched, np.array([sum(weights[a]), sum(weights[b])])


@pytest.mark.parametrize("backend", ["cpu", "webgpu"])
@pytest.mark.parametrize(("preset", "gram"), [("default", 4), ("short", 1)])
def test_shares_are_those_of_the_naive_method(backend, preset, gram):
    rng = np.random.default_rng(0)
    blocks, texts = rng.permutation(150).reshape(5, 30), []
    for _ in range(4):
        words = rng.permutation(blocks).reshape(-1)
        words[rng.choice(5, 3) * 30 + 14] = rng.integers(150, 999, 3)
        texts.append(" ".join(map(str, np.delete(words, rng.integers(5) * 30 + 14))))
    named = {str(number): text for number, text in enumerate(texts)}
    found = by_names(tilewave.compare(named, preset=preset, backend=backend))
    for a, b, matched, whole in naive_shares(texts, gram, 8):
        similarity, shares, _ = found[frozenset((a, b))]
        assert [shares[a], shares[b]] == pytest.approx(matched / whole, abs=1e-3)
        if preset == "default":
            assert similarity == pytest.approx(max(matched / whole), abs=1e-3)
    assert sum(0 < figures[0] < 1 for figures in found.values()) >= 3


@pytest.mark.parametrize("scheme", ["exact", "classic"])
def test_a_disguised_copy_ranks_first_on_every_backend(scheme):
    texts = small_class()[::3]
    cpu, gpu = (tilewave.compare(texts, scheme=scheme, backend=name) for name in ("cpu", "webgpu"))
    assert by_names(cpu) == by_names(gpu)
    assert {cpu.a[0], cpu.b[0]} == {0, 3}
    assert cpu.similarity[0] > 0.9 > cpu.similarity[1]
    assert ("classic" in "".join(cpu.csv_chunks())) == (scheme == "classic")
    assert wait(cpu.passages(0)) == wait(gpu.passages(0)) != []


def test_names_and_order_change_nothing():
    texts = small_class()
    first = tilewave.compare(texts)
    second = tilewave.compare({f"{99 - n}": text for n, text in enumerate(texts[::-1])})
    for column in ("similarity", "share_a", "share_b", "joint_share", "longest"):
        assert getattr(first, column).tolist() == getattr(second, column).tolist()
    assert (first.a + second.a == 9).all()
    assert first.clusters() == second.clusters() == [[0, 9]]


@pytest.mark.parametrize("preset", ["default", "short"])
@pytest.mark.parametrize("text", ["x = 1", program(1, 2)])
def test_identical_submissions_score_one(preset, text):
    result = tilewave.compare([text, text, program(3)], preset=preset)
    assert (result.similarity[0], result.share_a[0], result.share_b[0]) == (1, 1, 1)
    [passage] = wait(result.passages(0))
    assert text[passage.a.start : passage.a.stop] == text.strip()
    assert passage.tokens == result.longest[0] == result.n_tokens[0]


def test_passages_point_at_the_text_on_both_sides():
    copy = disguised(function(2))
    result = tilewave.compare(
        {"a": {"x.py": "import os", "y.py": f"[]\n{function(2)}[]"}, "b": {"z.py": f"pass\n{copy}"}}
    )
    [passage] = wait(result.passages(0))
    texts = [
        result.submissions[side].files[span.file].text[span.start : span.stop]
        for side, span in ((result.a[0], passage.a), (result.b[0], passage.b))
    ]
    assert texts == [function(2).strip(), copy.removesuffix("  # note\n\n")]


def test_past_years_meet_only_this_class():
    past = {"a": disguised(program(1)), "old": program(5), "older": program(5)}
    result = tilewave.compare({"a": program(1), "b": program(2)}, archive=past)
    assert len(result) == 1 + 2 * 3
    assert (result.a < 2).all()
    assert result.to_pandas().loc[0, ["a", "b", "similarity"]].tolist() == ["a", "a (archive)", 1]


@pytest.mark.parametrize("scheme", ["exact", "classic"])
def test_every_pair_is_announced_once(scheme):
    texts = [program(1), program(1), program(1, 2), program(3), ""]
    submissions = [Submission(str(n), (SourceFile("a.py", t),)) for n, t in enumerate(texts)]
    updates, options = [], CompareOptions(scheme=scheme)
    result = wait(
        compare_submissions(
            submissions, options, RunOptions("cpu"), on_pairs=lambda *x: updates.append(x)
        )
    )
    heard = [
        (sorted(pair), value)
        for pairs, values in updates
        for pair, value in zip(pairs.tolist(), values, strict=True)
    ]
    final = zip(result.a.tolist(), result.b.tolist(), result.similarity, strict=True)
    assert sorted(heard) == sorted((sorted(pair), value) for *pair, value in final)


def test_formulas_stay_text_in_the_csv():
    text = "".join(tilewave.compare({"=1+1": "x = 1", "@b,c": "y = 1"}).csv_chunks())
    assert text == (
        "a,b,similarity,share_a,share_b,longest,joint_share\n'=1+1,\"'@b,c\",1.0,1.0,1.0,3,1.0\n"
    )


def test_clusters_are_the_connected_components():
    a, b = np.random.default_rng(0).integers(0, 768, (2, 400))
    _, labels = connected_components(coo_array((np.ones(400), (a, b)), (768, 768)), directed=False)
    groups = [np.flatnonzero(labels == label).tolist() for label in set(labels)]
    assert sorted(connect(768, a, b)) == sorted(group for group in groups if len(group) > 1)


def test_the_threshold_of_a_class_with_no_spread_is_the_lowest():
    assert suggest_threshold(np.array([0] * 80 + [0.2] * 18 + [0.9] * 2)) == 0.3


def test_768_submissions_cluster_quickly():
    a, b = np.triu_indices(768, 1)
    similarity = np.random.default_rng(0).normal(0.3, 0.04, len(a))
    similarity[:20] = 0.8
    started = time.process_time()
    is_edge = similarity >= suggest_threshold(similarity)
    assert connect(768, a[is_edge], b[is_edge]) == [list(range(21))]
    assert connect(768, a, b) == [list(range(768))]
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("submissions", "options", "message"),
    [
        (["x = 1"], {}, "at least two"),
        ([], {"archive": ["a", "b"]}, "none in this class"),
        ("folder", {}, "pathlib.Path"),
        ({"a": 1, "b": 2}, {}, "a: Give a text"),
        ({1: "a", "1": "b"}, {}, "named '1'"),
        (["a", "b"], {"preset": "long"}, "Unknown preset"),
        (["a", "b"], {"language": "nothing"}, "Unknown language"),
        (["a"] * 2001, {}, "2,001,000 pairs"),
        (["a"] * 500, {"scheme": "classic"}, "classic scheme"),
        (["a " * 3000, "b " * 3000], {"scheme": "classic"}, "classic scheme"),
        ({"a": {"big.txt": "a " * 100_001}, "b": ""}, {}, "a: .*100,001 tokens.*big.txt"),
        (["a" * 2_000_001, ""], {}, "characters"),
    ],
)
def test_bad_input_is_refused(submissions, options, message):
    with pytest.raises(tilewave.InputError, match=message):
        tilewave.compare(submissions, **options)


def test_importing_tilewave_does_not_load_pygments():
    check = "import sys, tilewave; sys.exit('pygments' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
