"""Disguises, which pairs are aligned, and accuracy on labelled sets."""

import csv
import re
import zipfile

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import tilewave
from support.compare_cases import by_names, disguised, function, program
from tilewave.bench.classroom import programs
from tilewave.runtime.blocking import wait
from tilewave.similarity.measure import screening
from tilewave.similarity.measure.clusters import suggest_threshold
from tilewave.similarity.measure.seeds import SeedIndex, find_windows

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")


def compare(work, **options):
    return tilewave.compare(work, backend="cpu", **options)


@pytest.mark.parametrize(
    ("pattern", "replacement", "least"),
    [
        (r"(?m)^    (?=\w)", r"    unused = max(1, 2)\n    ", 0.9),
        (r"(?m)^    (?=\w)", r"    log.debug('here', v3)\n    ", 0.8),
        (r"\b(\d+)\b", r"1\1", 0.6),
    ],
)
def test_inserted_statements_and_changed_literals_do_not_hide_a_reordered_copy(
    pattern, replacement, least
):
    work = [program(n, n + 1, n + 2, n + 3) for n in range(0, 40, 4)]
    result = compare([*work, re.sub(pattern, replacement, program(2, 0, 3, 1))])
    assert {result.a[0], result.b[0]} == {0, 10}
    assert result.similarity[0] >= max(least, result.threshold)


def test_one_shared_line_ranks_below_a_real_copy():
    starter = program(1, 2, 3)
    changed = starter + "print(v1 ** 2, sorted(v2))\n"
    work = {"a": changed, "b": changed, "c": starter + program(4, 5), "e": starter + program(7, 8)}
    work |= {"d": starter + disguised(program(4, 5)) + function(6), "f": starter + program(9, 10)}
    found = by_names(compare(work, starter=starter))
    assert found[frozenset("cd")][0] > found[frozenset("ab")][0]


@pytest.mark.parametrize("n_given", [3, 12])
@pytest.mark.parametrize("n_others", [0, 4])
def test_so_it_does_in_a_small_class_whose_starter_is_not_given(n_given, n_others):
    starter = program(*range(100, 100 + n_given))
    changed = starter.replace("):\n", "):\n    print(v1 ** 2, sorted(v2))\n", 1)
    work = {"a": changed, "b": changed, "c": starter + program(1, 2, 3)}
    work |= {"d": starter + disguised(program(2, 1, 4))}
    work |= {str(n): starter + program(10 + n, 20 + n, 30 + n) for n in range(n_others)}
    found = by_names(compare(work))
    assert max(found, key=lambda pair: found[pair][0]) == {"c", "d"}


def test_the_threshold_lies_above_the_likeness_of_those_who_chose_one_exercise():
    pairs = np.transpose(np.triu_indices(200, 1))
    is_same_exercise = np.equal(*(pairs % 10).T)
    similarity = np.random.default_rng(0).normal(0.35, 0.06, len(pairs)) * is_same_exercise
    is_copy = (np.diff(pairs)[:, 0] == 100) & (pairs[:, 0] < 60)
    similarity[is_copy] = 0.8
    assert ((similarity >= suggest_threshold(similarity, pairs)) == is_copy).all()


def test_renaming_members_changes_nothing_in_short_programs():
    text = "class A:\n  def add(self, x):\n    self.sum = x\n    return self.add(x.real) + self.sum"
    renamed = text.replace("add", "plus").replace("sum", "total")
    assert compare([text, renamed], preset="short").similarity[0] == 1


def test_pairs_left_unaligned_lie_below_the_threshold_and_open_exactly(monkeypatch):
    texts = ["\n".join(text.split("\n\n")[3:7]) for text in programs(20)]
    texts += [texts[3], texts[5] + function(1)]
    whole = by_names(compare(texts))
    monkeypatch.setattr(screening, "_TOKENS_TO_HANDLE", 0)
    result, turned = compare(texts), compare(texts[::-1])
    assert len(result) == 22 * 21 // 2
    assert result.similarity.tolist() == turned.similarity.tolist()
    assert result.aligned[result.similarity >= result.threshold].all()
    assert result.aligned.mean() < 0.6
    for row in (2, np.flatnonzero(~result.aligned)[0]):
        a, b = result.names[result.a[row]], result.names[result.b[row]]
        shares = whole[frozenset((a, b))][1]
        assert wait(result.shares(row))[:2] == (shares[a], shares[b])
        assert wait(result.passages(row))


@pytest.mark.parametrize("period", [1, 7, 5000, 50_000])
def test_the_cells_to_align_grow_with_the_length_even_of_repetitive_code(period):
    a = np.resize(np.random.default_rng(0).integers(0, 30, period), 50_000).astype(np.int32)
    b = np.insert(np.roll(a, 1234), np.arange(0, len(a), 500), 99)
    windows = np.array(find_windows(SeedIndex(a), SeedIndex(b), 16))
    sizes = windows[:, 2:] - windows[:, :2]
    assert 0.9 * len(a) < sizes[:, 0].sum() <= len(a)
    assert sizes.prod(axis=1).sum() < 100 * len(a)


def test_invisible_and_look_alike_letters_do_not_hide_prose():
    text = "A hash table stores each record in a slot chosen from its key. " * 2
    hidden = text.replace("s", "s\u200b").replace("o", "\u043e").replace("A", "\u0391")
    assert compare({"a.txt": text, "b.txt": hidden.replace("k", "\uff4b")}).similarity[0] == 1


def test_opcodes_are_not_names():
    def listing(opcodes, register):
        return "".join(f" {each} {register}0, {register}1, {register}2\n" for each in opcodes * 3)

    first, second = ["add", "mul", "sub", "div"], ["xor", "and", "sll", "or"]
    work = {"a.s": listing(first, "a"), "b.s": listing(first, "t"), "c.s": listing(second, "a")}
    assert compare(work).similarity.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("case", "low", "high"),
    [("dead-statements", 0.9, 1), ("essay-zero-width", 0.95, 1), ("assembly-unrelated", 0, 0.1)],
)
def test_the_cases(shared_case, case, low, high):
    found = by_names(compare(shared_case(f"compare/{case}/class")))
    [figures] = (x for pair, x in found.items() if {name[:3] for name in pair} == {"ann", "bob"})
    assert low <= figures[0] <= high


def texts_in(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}


def under(texts, folder):
    return {n: text for n, text in texts.items() if n.startswith(folder) and n.endswith(".java")}


def auc(scored):
    copies, others = ([value for value, label in scored if label is x] for x in (True, False))
    return mannwhitneyu(copies, others).statistic / len(copies) / len(others)


def test_ir_plag(shared_data):
    texts, scored = texts_in(shared_data("submissions/ir-plag-cases-01-03.zip")), []
    for case in ("case-01", "case-02", "case-03"):
        for pair, (value, *_) in by_names(tilewave.compare(under(texts, case))).items():
            if "/original/" in (names := "".join(pair)):
                scored.append((value, "/non-plagiarized/" not in names))
    assert len(scored) == 191
    assert auc(scored) >= 0.85


@pytest.mark.parametrize(("kind", "least"), [("raw", 0.96), ("no-templates", 0.975)])
def test_conplag(shared_data, kind, least):
    texts, scored = texts_in(shared_data("submissions/conplag-7-problems.zip")), []
    labels = list(csv.DictReader(texts["labels.csv"].splitlines()))
    for problem in {row["problem"] for row in labels}:
        found = by_names(compare(under(texts, f"{kind}/{problem}/")))
        for row in (row for row in labels if row["problem"] == problem):
            pair = frozenset(f"{kind}/{problem}/{row[side]}.java" for side in "ab")
            scored.append((found[pair][0], row["copied"] == "1"))
    assert auc(scored) >= least


def test_in_a_pooled_class_padded_copies_stand_out_and_other_problems_do_not(shared_data):
    work = under(texts_in(shared_data("submissions/conplag-7-problems.zip")), "no-templates/")
    sources = sorted(work)[::12]
    for name in sources:
        work[f"{name}.java"] = re.sub(r";\s*\n", lambda x: f";int u{x.start()} = 1;\n", work[name])
    result = compare(work)
    is_similar = {pair: x[0] >= result.threshold for pair, x in by_names(result).items()}
    assert np.mean([is_similar[frozenset((name, f"{name}.java"))] for name in sources]) >= 0.8
    apart = [x for pair, x in is_similar.items() if len({n.split("/")[1] for n in pair}) == 2]
    assert np.mean(apart) < 0.01
