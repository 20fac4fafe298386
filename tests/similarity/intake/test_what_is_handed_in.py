"""From a download to who is compared on what, through the library and the command."""

import random
import warnings

import pytest

import tilewave
from support.packing import zipped
from tilewave.cli.main import main
from tilewave.core.errors import InputError
from tilewave.core.submissions import SourceFile, Submission
from tilewave.formats.zip_names import decode_names
from tilewave.similarity.intake.repeaters import repeaters
from tilewave.similarity.reading.class_languages import with_languages


def program(seed):
    pick = random.Random(seed)
    lines = ("x = y {} {}", "print(x {} {})", "z = [y {} {}]")
    return "\n".join(
        pick.choice(lines).format(pick.choice("+-*%"), pick.randrange(999)) for _ in range(20)
    )


def compare(work, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return tilewave.compare(work, backend="cpu", **options)


def files_of(result):
    return {each.name: [file.path for file in each.files] for each in result.submissions}


@pytest.fixture
def packed(tmp_path):
    def packed(files, name="class.zip"):
        (tmp_path / name).write_bytes(zipped(files))
        return tmp_path / name

    return packed


def test_blackboards_receipts_give_names_and_are_set_aside(packed):
    files = {}
    for login, name in (("a_li", "Ann Li"), ("bo1", "Bo Wu"), ("bo2", "Bo Wu")):
        stem = f"TP 1_{login}_tentative_2026-02-20-00-30-07"
        files |= {f"{stem}.txt": f"Nom : {name} ({login})\nDevoir : TP 1\n", f"{stem}_a.py": login}
    found = files_of(compare(packed(files)))
    assert list(found) == ["Ann Li", "Bo Wu (bo1)", "Bo Wu (bo2)"]
    assert found["Ann Li"] == ["2026-02-20-00-30-07/a.py"]
    assert len(files_of(compare(packed(files), keep="receipts"))["Ann Li"]) == 2


def test_an_answer_typed_into_a_receipt_is_compared(packed):
    form = "Name: {0} ({0})\n\nSubmission Field:\n{1}\n\nComments:\nNone.\n\nFiles:\nNone.\n"
    texts = {"ann": program(1), "bob": program(1), "cy": "No text."}
    files = {f"A_{x}_attempt_2026-02-20-00-30-07.txt": form.format(x, texts[x]) for x in texts}
    found = [[file.text for file in each.files] for each in compare(packed(files)).submissions]
    assert found == [[program(1)], [program(1)], []]


def test_moodle_numbers_students_anew_for_each_exercise(packed):
    folders = ("ex1/Ann_1", "ex1/Bo_2", "ex2/Ann_3", "ex2/Bo_4")
    files = {f"{x}_assignsubmission_file/a.py": program(x) for x in folders}
    assert compare(packed(files)).names == ("Ann", "Bo")


def test_gradescope_names_its_submitters(packed):
    entry = "submission_{}:\n  :submitters:\n  - :name: {}\n    :email: {}@x.edu\n"
    entry += "  :results:\n    - :name: t\n"
    people = [(1, "Ann", "a"), (2, "'Bo O''Wu'", "b"), (3, "Ann", "a")]
    files = {f"x/submission_{n}/a{n}.py": program(n) for n, _, _ in people}
    path = packed(files | {"x/submission_metadata.yml": "".join(entry.format(*x) for x in people)})
    assert files_of(compare(path)) == {"Ann": ["a1.py", "a3.py"], "Bo O'Wu": ["a2.py"]}
    assert len(compare(path, keep="index").names) == 3


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("cp932", "能登 能見 田中"),
        ("gbk", "王伟 张敏 李娜"),
        ("cp949", "김민준 이서연"),
        ("cp950", "許功 陳怡君 林志豪"),
        ("cp866", "Иванов Петрова"),
        ("cp850", "Müller Möller José"),
        ("utf-8", "Müller 能登"),
    ],
)
@pytest.mark.parametrize("separator", "/\\")
def test_zip_names_in_any_code_page(page, names, separator):
    paths = {f"{x}{separator}a.py".encode(page): f"{x}/a.py" for x in names.split()}
    assert decode_names(paths) == paths


def test_an_unclear_layout_is_refused_until_it_is_named(packed, capsys):
    people = ("ann", "bob", "cy")
    files = {f"sorting/{x}.py": f"{x} = sorted(items)" for x in people}
    path = packed(files | {f"graphs/{x}.py": f"walk(edges, nodes, {x}2)" for x in people})
    assert main(["compare", str(path), "--backend", "cpu"]) != 0
    assert "--layout exercises" in capsys.readouterr().err
    assert main(["compare", str(path), "--backend", "cpu", "--layout", "exercises"]) == 0
    assert "This class: 3 submissions" in capsys.readouterr().err
    with pytest.raises(InputError, match="layout='exercises'"):
        compare(path)


def test_a_handout_is_set_aside_and_a_solution_that_all_copied_is_not():
    given = program("given")
    work = {f"s{n}": {"a.py": program(n), "given.py": given} for n in range(10)}
    plain, kept = compare(work), compare(work, keep="given.py")
    assert [files_of(x)["s0"] for x in (plain, kept)] == [["a.py"], ["a.py", "given.py"]]
    assert ["may have copied" in "".join(x.warnings) for x in (plain, kept)] == [True, False]
    copied = {f"s{n}": {"a.py": given, "notes.txt": f"I am number {n}"} for n in range(10)}
    assert files_of(compare(copied))["s0"] == ["a.py", "notes.txt"]


@pytest.mark.parametrize("hidden", [False, True])
def test_a_file_that_a_few_hold_is_named_and_can_be_set_aside(hidden):
    work = {name: {"a.py": program(name)} for name in ("annika", "bob", "cyril")}
    for name in ("annika", "cyril"):
        work[name]["lib/draw.py"] = program("draw")
    result = compare(work, hide_names=hidden)
    (note,) = (x for x in result.warnings if x.startswith("Shared"))
    assert [word in note for word in ("annika", "cyril", "draw")] == [not hidden] * 3
    after = compare(work, set_aside=note.split("'")[-2])
    assert {len(each.files) for each in after.submissions} == {1}
    with pytest.raises(InputError, match="fits nothing"):
        compare(work, set_aside="a.py")


def test_chunks_are_code_and_only_their_own_knitted_page_is_set_aside(packed):
    source = f"# Lab\nWords.\n```{{python one}}\n{program(1)}\n```\nMore.\n"
    files = {"ann/lab.qmd": source, "ann/lab.html": "<p>1</p>", "bob/lab.html": "<p>1</p>"}
    result = compare(packed(files | {"cy/lab.Rmd": source.replace("x", "total")}))
    assert files_of(result) == {"ann": ["lab.qmd"], "bob": ["lab.html"], "cy": ["lab.Rmd"]}
    assert result.similarity[0] == 1


PROLOG, ESSAY = "p(X) :- q(X).\nq(a).", "It was late; we left.\nThen (at last) it rained."


@pytest.mark.parametrize(
    ("files", "given", "expected"),
    [
        ({"a.pl": PROLOG, "b.pl": PROLOG, "c.pl": "% none"}, None, ["prolog"] * 3),
        ({"a.pl": "my $x = 1;"}, "prolog", ["prolog"]),
        ({"a.m": "#import <a.h>", "a.h": "@end"}, None, ["objective-c"] * 2),
        ({"a.c": "int x;", "a.h": "int class;"}, None, [None, "c"]),
        ({"a.asm": ".text\nli $t0, 4 # four"}, None, ["gas"]),
        ({"a.R": "x <- 1", "b.txt": "y <- f(2)", "c.txt": ESSAY}, None, [None, "r", None]),
        ({"a.txt": program(1), "b": program(2)}, None, ["python"] * 2),
        ({"a.txt": "(define x 1)", "b.py": "x"}, "racket", ["racket", None]),
    ],
)
def test_languages_are_chosen_for_the_class_in_any_order(files, given, expected):
    work = [Submission(path, (SourceFile(path, text),)) for path, text in files.items()]
    for step in (1, -1):
        settled, _ = with_languages(work[::step], [], given)
        assert [each.files[0].language for each in settled] == expected[::step]


def test_someone_who_repeats_the_course_is_recognised(packed):
    past = ["2024/lee_ann.py (archive)", "student-01", "Bo", "main.py"]
    assert repeaters(["Cy", "Ann Lée", "student-01", "main.py"], past) == {0: 1}
    assert repeaters(["Ann Lee", "Bo O'Wu"], ["owubo", "Lee, Ann(alee)"]) == {0: 1, 1: 0}
    now = packed({"ann/a.py": program(1), "bob/a.py": program(2)})
    years = [packed({"ann.py": program(1), "cy.py": program(n)}, f"{n}.zip") for n in (24, 25)]
    assert "own earlier work: 'ann'." in "".join(compare(now, archive=years).warnings)


@pytest.mark.parametrize(
    "name",
    [
        *("blackboard-numeric-ids", "blackboard-receipts", "brightspace", "gradescope", "sections"),
        *("late-folder", "not-canvas", "shift-jis-names", "stock-readme"),
    ],
)
def test_downloads_that_broke_other_tools(shared_case, name):
    result = compare(shared_case(f"compare/layouts/{name}.zip"))
    assert len(result.names) == 5
    # Brightspace's two share one of their two files, and wrote the other themselves.
    assert result.similarity[0] == pytest.approx(0.5 if name == "brightspace" else 1, abs=0.02)
    assert result.similarity[1] < 0.1


@pytest.mark.parametrize("name", ["code-as-txt", "rmd-renamed", "arm-comments", "matlab-signature"])
def test_copies_that_a_suffix_hid(shared_case, name):
    assert compare(shared_case(f"compare/{name}/class")).similarity[0] > 0.95
