"""Nobody is paired with themselves or merged with another, unless the teacher is asked."""

import pytest

from tilewave.core.submissions import SourceFile
from tilewave.similarity.intake import layouts
from tilewave.similarity.intake.entries import UploadEntry

PEOPLE = ("ann", "bob", "cy", "dee", "eve", "josé")
WHEN = "2026-02-20-00-30-07"


def read(patterns, extra=None):
    """Each file's text is its owner and its path. `extra` has more paths, with their owners."""
    owners = {
        pattern.format(x=name, n=n + 10, s=n % 2): name
        for pattern in patterns.split("|")
        for n, name in enumerate(PEOPLE)
    } | (extra or {})
    texts = {path: f"{owners[path]}:{n}" for n, path in enumerate(sorted(owners))}
    return [UploadEntry(("hw", *x.split("/")), SourceFile(x, texts[x])) for x in texts]


def assert_one_each(items, layout):
    found = [{x.text.partition(":")[0] for x in own.files} for own in layouts.group(items, layout)]
    owners = {item.source.text.partition(":")[0] for item in items}
    assert sorted(map(sorted, found)) == sorted([name] for name in owners)


@pytest.mark.parametrize(
    ("patterns", "extra"),
    [
        ("{x}/a.py", {"late/Ann/a.py": "ann", "late/jose\u0301/a.py": "josé"}),
        ("{x}.py", {"_late/ann.py": "ann", "hw1-late/bob.py": "bob", "Late (2 d)/cy.py": "cy"}),
        ("submissions/{x}/a.py", {"late/ann/a.py": "ann", "late/gus/a.py": "gus"}),
        ("section{s}/s{s}{n}/a.py", {"late/section0/s010/a.py": "ann"}),
        ("section{s}/{x}/a.py", {"section1/late/ann/a.py": "another ann"}),
        ("section{s}/ex1/{x}.py|section{s}/ex2/{x}.py", {"section1/ex1/ann.py": "another ann"}),
        ("ex1/section{s}/{x}.py|ex2/section{s}/{x}.py", {"late/ex2/bob.py": "bob"}),
        ("Übung 1/{x}/a.py|Übung 2/{x}/a.py", {"Übung 1/verspätet/ann/a.py": "ann"}),
        ("{x}_{n}_assignsubmission_file/a.py", {"late/ann_99_assignsubmission_file/a.py": "ann"}),
        ("{x}_{n}_5{n}_a.py", {"late/ann.py": "ann", "late/bob_77_777_a.py": "another bob"}),
        ("{x}_{n}_5{n}_a.py", {"_77_701_a.py": "nameless", "_77_702_b.py": "nameless"}),
        ("{n}-9 - {x} - 1 May 2026 1159 - a.py", {"ann/a.py": "ann"}),
        (f"L_1_{{x}}_attempt_{WHEN}_a.py|L_2_{{x}}_poging_{WHEN}_a.py", {}),
    ],
)
def test_recognised(patterns, extra):
    items = read(patterns, extra)
    layout, doubt = layouts.recognise(items, "children")
    assert not doubt or not doubt.is_even
    assert_one_each(items, layout)


@pytest.mark.parametrize(
    ("patterns", "extra"),
    [
        ("{x} Lee - main.py|{x} Lee - util.py", {}),
        ("main_{x}.py|util_{x}.py", {}),
        ("{x}.py", {"ann (1).py": "ann", "bob_v2.py": "bob"}),
        ("Gruppe {s}/{x}.py", {}),
        ("1/{x}.py|2/{x}.py", {}),
        ("sorting/sorting-{x}/a.py|graphs/graphs-{x}/a.py", {}),
    ],
)
def test_asked_about(patterns, extra):
    items = read(patterns, extra)
    assert_one_each(items, layouts.recognise(items, "children")[1].other)


def test_names_in_file_names_keep_their_spelling():
    found = layouts.group(read("{x}-{n} - main.py|{x}-{n} - util.py"), "names")
    assert found[0].name == "ann-10"


@pytest.mark.parametrize("patterns", ["{x}_lee.py", "lab_{s}_{x}.py", "{x}/a.py|{x}/ex1/b.py"])
def test_a_plain_class_raises_no_question(patterns):
    assert layouts.recognise(read(patterns), "children") == ("children", None)
