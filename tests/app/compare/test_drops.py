import asyncio

import pytest

from tilewave.app.compare.drops import take_files
from tilewave.app.compare.inputs import CompareInputs, TitledUpload
from tilewave.host.files import from_path
from tilewave.similarity.intake.upload import read_upload

FOLDERS = ["hw/ann/main.py", "hw/bob/main.py"]
CANVAS = ["leeann_1_11_a.py", "wubo_2_12_a.py"]


@pytest.fixture
def drop(tmp_path):
    inputs = CompareInputs()

    def drop(paths, answer=None, layout=None):
        """Return the question's answers, or else each student's number of files."""
        files = []
        for path in paths:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(f"print({path!r})")
            files.append((path, from_path(tmp_path / path)))
        before = inputs.submissions()
        opened = TitledUpload(asyncio.run(read_upload(files)), "title")
        if question := take_files(inputs, "submissions", opened, answer, layout):
            assert inputs.submissions() == before
            return [each["value"] for each in question["answers"]]
        return {each.name: len(each.files) for each in inputs.submissions()}

    drop.inputs = inputs
    return drop


@pytest.mark.parametrize(
    ("first", "late", "added"),
    [
        (FOLDERS, ["zoe.py"], {"zoe.py": 1}),
        (FOLDERS, ["zoe/main.py", "zoe/util.py"], {"zoe": 2}),
        (FOLDERS, FOLDERS, {}),
        (CANVAS, ["oakfern_LATE_3_13_a.py", "oakfern_LATE_3_14_b.py"], {"oakfern": 2}),
        (["lab-1-ann/a.py", "lab-1-bob/a.py"], ["lab-1-zoe/a.py"], {"zoe": 1}),
    ],
)
def test_late_work_is_added(drop, first, late, added):
    before = drop(first)
    assert drop(late) == before | added


@pytest.mark.parametrize(
    ("late", "outcomes"),
    [
        (["ann.py"], {"add": {"ann": 2, "bob": 1}, "apart": {"ann": 1, "bob": 1, "ann.py": 1}}),
        (
            ["x/cy.py", "x/di.py"],
            {
                "add": {"ann": 1, "bob": 1, "cy.py": 1, "di.py": 1},
                "one": {"ann": 1, "bob": 1, "x": 2},
                "replace": {"cy.py": 1, "di.py": 1},
            },
        ),
    ],
)
def test_what_is_unclear_is_asked(drop, late, outcomes):
    for answer, expected in outcomes.items():
        drop(FOLDERS, "replace")
        assert drop(late) == list(outcomes)
        assert drop(late, answer) == expected


def test_edits_and_numbers_outlast_late_work_and_late_work_a_new_layout(drop):
    drop([*FOLDERS, "hw/cy/main.py"])
    inputs = drop.inputs
    ann, _, cy = inputs.snapshot().aliases
    inputs.grouping.edit(0, "Zelda", None)
    inputs.grouping.edit(1, None, False)
    drop(["cy/longer_than_the_first.py"], "add")
    assert drop(["aaron.py"]) == {"Zelda": 1, "cy": 2, "aaron.py": 1}
    assert inputs.snapshot().aliases[:2] == [ann, cy]
    inputs.choose_layout("files")
    assert inputs.snapshot().aliases[0] == ann
    assert "aaron.py" in [each.name for each in inputs.submissions()]


def test_past_years_add_up_and_their_namesakes_stay_apart(drop):
    inputs = CompareInputs()
    for year in ("2024", "2025", "2025"):
        drop([f"{year}/ann.py", f"{year}/bob.py"], "replace")
        inputs.add("archive", drop.inputs.opened["submissions"][0])
    assert [each.name for each in inputs.archive()] == ["ann.py", "bob.py", "ann.py′", "bob.py′"]


def test_an_unclear_layout_is_asked(drop):
    paths = ["li/ann/a.py", "li/bob/a.py", "wu/cy/a.py", "wu/di/a.py"]
    assert drop(paths) == ["children", "sections"]
    assert list(drop(paths, layout="sections")) == ["ann", "bob", "cy", "di"]
