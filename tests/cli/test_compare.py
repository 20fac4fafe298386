"""`tilewave compare`, from folders to a table and a report."""

import re
from pathlib import Path

import pytest

import tilewave
from support.compare_cases import disguised, program
from tilewave.cli.main import main


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "class/ada/main.py": program(0, 1),
        "class/<b>bo/main.py": disguised(program(0, 1)),
        "class/cy/main.py": program(0, 2),
        "class/cy/photo.png": "\0",
        "past/di.py": program(2),
        "past/ed.py": program(3),
        "given.py": program(0),
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return lambda *flags: (main(["compare", *flags]), *capsys.readouterr())


def test_the_table_goes_out_and_the_story_to_standard_error(compare):
    status, out, err = compare("class", "--starter", "given.py", "--archive", "past")
    header, *rows = (line.split(",") for line in out.splitlines())
    assert status == 0
    assert header[:6] == ["a", "b", "similarity", "share_a", "share_b", "longest"]
    assert len(rows) == 3 + 3 * 2
    assert [row[:2] for row in rows if row[2] == "1.0"] == [["ada", "<b>bo"], ["cy", "di.py"]]
    for part in ("3 submissions", "Layout: One folder", "photo.png", "threshold", "Ran on cpu"):
        assert part in err


def test_the_report_shows_the_code_and_keeps_names_as_text(compare):
    assert compare("class", "--report", "r.html", "-o", "pairs.csv")[:2] == (0, "")
    page = Path("r.html").read_text("utf-8")
    assert "&lt;b&gt;bo" in page
    assert "<b>bo" not in page
    assert "value_1" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["missing"], "missing"),
        (["given.py"], "at least two"),
        (["class", "--report", "class"], "Give --report"),
        (["class", "--report", "same", "-o", "same"], "a place each"),
        (["class", "--hide-names", "--key", "class/../same", "--report", "same"], "a place each"),
        (["class", "--key", "key.csv"], "go with --hide-names"),
    ],
)
def test_bad_input_exits_with_one_message(compare, flags, message):
    status, out, err = compare(*flags)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize("flag", ["-o", "--report", "--key"])
@pytest.mark.parametrize(
    "target", ["class/ada/main.py", "past/di.py", "given.py", "link/main.py", "away.py", "hard.py"]
)
def test_no_output_replaces_a_submission(compare, flag, target):
    Path("link").symlink_to("class/ada")
    Path("away.py").write_text(program(5))
    Path("class/eve.py").symlink_to("../away.py")
    Path("hard.py").hardlink_to("class/cy/main.py")
    before = Path(target).read_text()
    flags = ["--starter", "given.py", "--archive", "past", "--hide-names", flag, target]
    status, _, err = compare("class", *flags)
    assert (status, Path(target).read_text()) == (2, before)
    assert "would replace the input" in err


@pytest.mark.parametrize("folder", ["class", "class/ada", "class/results"])
@pytest.mark.parametrize("table", ["pairs.csv", "pairs.tsv", "pairs.csv.gz", "pairs"])
def test_our_own_files_among_the_class_are_set_aside(compare, folder, table):
    expected = compare("class")[1]
    Path(folder).mkdir(exist_ok=True)
    review = Path(__file__).parents[1] / "similarity/review/review-v1.json"
    Path(folder, "marks.json").write_bytes(review.read_bytes())
    flags = ["--report", f"{folder}/r.html", "-o", f"{folder}/{table}", "--key", f"{folder}/k.csv"]
    assert [compare("class", "--hide-names", *flags)[0] for _ in range(2)] == [0, 0]
    _, out, err = compare("class")
    assert out == expected
    assert sorted(re.findall(r"Set aside: a (\w+)", err)) == ["key", "report", "review", "table"]
    for other_kind in ("marks.json", "k.csv"):
        assert compare("class", "-o", f"{folder}/{other_kind}")[0] == 2


def test_the_file_of_a_redirection_is_no_student(compare):
    Path("class/pairs.csv").touch()
    assert "3 submissions" in compare("class")[2]


def test_the_report_says_what_it_came_from(compare):
    compare("class/", "--starter", "given.py", "--archive", "past", "--report", "r.html")
    page = Path("r.html").read_text("utf-8")
    for words in ("report: class</h1>", "<dd>given.py<", "<dd>past<", "<dd>default<"):
        assert words in page


def test_hidden_names_are_only_in_the_key(compare):
    Path("class/ada/main.py").write_text(program(0, 1) + "print('for Di')  # Thanks, Ada, Nick\n")
    flags = ["class", "--archive", "past", "--report", "r.html", "--hide-names", "--key", "key.csv"]
    _, out, err = compare(*flags)
    page = Path("r.html").read_text("utf-8")
    assert not re.search(r"(?i)\b(ada|bo|cy|di|ed|nick|main|photo)\b", out + err + page)
    key = dict(line.split(",")[:2] for line in Path("key.csv").read_text().splitlines()[1:])
    assert sorted(key.values()) == ["<b>bo", "ada", "cy", "di.py", "ed.py"]
    assert set(re.findall(r"Person \d+", page)) <= set(key)

    def figures(table, names):
        rows = (line.split(",") for line in table.splitlines()[1:])
        return {frozenset(names.get(x, x) for x in row[:2]): row[2] for row in rows}

    assert figures(out, key) == figures(compare("class", "--archive", "past")[1], {})
    compare(*flags, "--keep-comments")
    assert "# Thanks, •••, Nick" in Path("r.html").read_text("utf-8")


def test_numbers_outlast_late_work_and_with_the_key_new_work_too(compare):
    def key(name):
        compare("class", "--hide-names", "--key", name)
        return set(Path(name).read_text().splitlines())

    first = key("first.csv")
    Path("class/aaron.py").write_text(program(0, 1))
    Path("class/ada/late.py").write_text("print(1)")
    second = key("second.csv")
    assert first < second
    Path("class/ada/main.py").write_text(program(7))
    assert key("second.csv") == second


@pytest.mark.parametrize(
    ("file", "cause"),
    [("nick.pdf", "such a document is not read"), ("nick.py", "only one, Person")],
)
def test_a_refusal_keeps_names_hidden(compare, file, cause):
    Path("alone/nick").mkdir(parents=True)
    Path("alone/nick", file).write_text(program(1))
    status, _, err = compare("alone", "--hide-names")
    assert status == 2
    with pytest.raises(tilewave.InputError) as refusal:
        tilewave.compare(Path("alone"), hide_names=True)
    for message in (err, str(refusal.value)):
        assert cause in message
        assert "nick" not in message
