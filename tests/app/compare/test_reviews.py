"""A review through the Compare tab's actions: regrouping, reopening and the exports."""

import asyncio
import csv
import json
from types import SimpleNamespace

import pytest

from support.compare_cases import program
from tilewave.app.compare import actions
from tilewave.core.submissions import SourceFile, Submission
from tilewave.host.files import from_path
from tilewave.similarity.review.identity import identify

CLASS = {
    "hw/ann/main.py": program(1, 2),
    "hw/bob/main.py": program(1, 2, 3),
    "hw/cyd/main.py": program(1, 2),
    "hw/dee/main.py": program(4),
    "hw/eve/main.py": program(5),
}


class Tab:
    def __init__(self, folder):
        self.folder = folder
        self.restart()

    def restart(self):
        actions._tab = actions._CompareTab()

    def call(self, action, files=(), **args):
        call = SimpleNamespace(files=files, send=lambda news: None, progress=None)
        return asyncio.run(getattr(actions, action)(call, **args))

    def drop(self, texts, role="submissions", answer=None):
        for path, text in texts.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        files = [from_path(self.folder / path) for path in texts]
        return self.call("open_files", files, role=role, paths=list(texts), answer=answer)

    def run(self):
        settings = {
            "preset": "default",
            "scheme": "exact",
            "language": "",
            "backend": "cpu",
            "shown": None,
        }
        self.result = self.call("run", **settings)["id"]
        return self.marks()

    def ask(self, action, **args):
        return self.call(action, result=self.result, **args)

    def rows(self):
        page = self.ask("table_page", view={}, query={"start": 0, "count": 99})
        rows = zip(page["ids"], page["rows"], strict=True)
        return {" & ".join(sorted([row[1], row[4]])): (pair, row[6]) for pair, row in rows}

    def marks(self):
        return {names: mark for names, (_, mark) in self.rows().items() if mark}

    def mark(self, names, **changes):
        self.ask("review_pair", pair=self.rows()[names][0], **changes)

    def download(self, action, **args):
        return "".join(self.ask(action, **args).chunks)

    def csv(self):
        return list(csv.DictReader(self.download("download_csv").splitlines(keepends=True)))


@pytest.fixture
def tab(tmp_path, monkeypatch):
    monkeypatch.setattr(actions, "_tab", None)
    tab = Tab(tmp_path)
    tab.drop(CLASS)
    tab.run()
    tab.mark("ann & bob", mark="dismissed")
    return tab


def test_a_mark_follows_a_new_layout_and_not_the_identical_copy(tab):
    tab.call("choose_layout", layout="files")
    assert tab.run() == {"ann/main.py & bob/main.py": "Dismissed"}
    tab.drop({"hw/bob/util.py": program(6), **CLASS}, answer="replace")
    tab.call("choose_layout", layout="children")
    assert tab.run() == {"ann & bob": "Dismissed, changed"}


def test_a_changed_pair_is_reported_until_its_dismissal_is_confirmed(tab):
    tab.drop(CLASS | {"hw/ann/main.py": program(1, 2, 3)}, answer="replace")
    assert tab.run() == {"ann & bob": "Dismissed, changed"}
    assert [row["changed"] for row in tab.csv() if row["mark"]] == ["yes"]
    assert "Dismissed, changed" in tab.download("download_report", view={}, which="above", pair=0)
    tab.mark("ann & bob")
    assert tab.marks() == {"ann & bob": "Dismissed"}
    assert "Dismissed" not in tab.download("download_report", view={}, which="above", pair=0)


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("review_first", [False, True])
def test_the_grouping_comes_back_with_the_review(tab, hidden, review_first):
    tab.call("choose_layout", layout="files")
    tab.call("edit_submission", index=0, name="Zelda")
    tab.call("edit_submission", index=2, included=False)
    tab.call("edit_submission", index=4, name="dee/main.py")
    tab.call("hide_names", hidden=hidden, comments=False)
    review = tab.download("save_review")
    assert ("Zelda" in review, "main.py" in review) == (not hidden, not hidden)
    tab.restart()
    for texts in [CLASS, {"review.json": review}][:: -1 if review_first else 1]:
        said = tab.drop(texts)["reviews"]
    assert "Restored the layout and your changes" in said[0]
    first = "ann/main.py" if hidden else "Zelda"
    assert tab.run() == {f"{first} & bob/main.py": "Dismissed"}
    assert len(tab.rows()) == 3


def test_version_1_finds_students_who_were_grouped_otherwise(tab):
    def side(path):
        who = identify(Submission(path.removeprefix("hw/"), (SourceFile("", CLASS[path]),)))
        return {"content_digest": who.content_digest, "name_digest": who.name_digest, "name": None}

    pair = {"a": side("hw/cyd/main.py"), "b": side("hw/dee/main.py"), "mark": "none", "note": "x"}
    review = json.dumps({"format": "tilewave-review", "version": 1, "pairs": [pair]})
    tab.restart()
    tab.drop({"review.json": review})
    tab.drop({**CLASS, "hw/dee/util.py": program(6)})
    assert tab.run() == {"cyd & dee": "Changed ✎"}


def test_a_mark_does_not_pass_to_whoever_holds_the_students_file(tab):
    others = {path: text for path, text in CLASS.items() if "ann" not in path}
    tab.drop(others | {"hw/zoe/ann/main.py": CLASS["hw/ann/main.py"]}, answer="replace")
    assert tab.run() == {}


def test_the_csv_has_marks_and_notes_as_text(tab):
    tab.mark("bob & cyd", mark="follow_up", note="=ask Ann,\nsoon")
    found = {row["mark"]: ({row["a"], row["b"]}, row["note"]) for row in tab.csv()}
    assert found["dismissed"] == ({"ann", "bob"}, "")
    assert found["follow_up"] == ({"bob", "cyd"}, "'=ask Ann,\nsoon")
    tab.call("hide_names", hidden=True, comments=False)
    assert "soon" not in tab.download("download_csv")
    assert sorted(row["mark"] for row in tab.csv() if row["mark"]) == ["dismissed", "follow_up"]


def test_a_backup_restores_every_class(tab):
    backup = tab.folder / "backup"
    backup.write_text("".join(tab.call("back_up_review").chunks))
    tab.restart()
    tab.drop(CLASS | {"hw/ann/main.py": program(7)})
    tab.call("restore_review", [from_path(backup)], unsaved=True)
    assert tab.run() == {"ann & bob": "Dismissed, changed"}


@pytest.mark.parametrize("hidden", [False, True])
def test_past_students_are_labelled_everywhere(tab, hidden):
    past = {"old/Fay Wu/a.py": program(4), "old/Gus Ray/a.py": program(8)}
    tab.drop(past, "archive")
    tab.drop(CLASS | {"hw/Gus Ray/main.py": program(8)}, answer="replace")
    tab.call("hide_names", hidden=hidden, comments=False)
    tab.run()
    view = tab.ask("describe_view", view={})
    report = tab.download("download_report", view={}, which="above", pair=0)
    assert sum("(past year)" in node["name"] for node in view["graph"]["nodes"]) == 2
    assert sum("(past year)" in cluster["names"] for cluster in view["clusters"]) == 2
    groups = [row["b_group"] for row in tab.csv()]
    for label, group, count in [("past year", "past years", 11), ("own past work",) * 2 + (1,)]:
        pairs = [pair for names, (pair, _) in tab.rows().items() if f"({label})" in names]
        assert len(pairs) == groups.count(group) == count
        assert label in tab.ask("describe_pair", pair=pairs[0])["sides"][1]["name"]
        assert f"({label})" in report


def test_a_past_year_gets_its_grouping_back_whenever_it_is_dropped(tab):
    past = {"old/fay/a.py": program(4), "old/gus/a.py": program(8)}
    tab.drop(past, "archive")
    tab.call("edit_submission", index=0, name="Fay Wu", year=0)
    tab.call("edit_submission", index=1, included=False, year=0)
    tab.run()
    tab.mark("Fay Wu (past year) & dee", mark="follow_up")
    review = tab.download("save_review")
    tab.restart()
    tab.drop({"review.json": review})
    tab.drop(CLASS)
    tab.drop(past, "archive")
    assert tab.run() == {"ann & bob": "Dismissed", "Fay Wu (past year) & dee": "Follow up"}
    assert len(tab.rows()) == 15


def test_a_mark_on_identical_work_finds_students_whose_names_are_in_no_path(tab):
    entry = "submission_{}:\n  :submitters:\n  - :name: {}\n"
    export = {f"x/submission_{n}/a.py": program(max(n, 2)) for n in (1, 2, 3)}
    export["x/submission_metadata.yml"] = "".join(map(entry.format, "123", ["Al", "Bo", "Cy"]))
    tab.drop(export, answer="replace")
    tab.call("choose_layout", layout="children")
    tab.run()
    tab.mark("submission_1 & submission_2", mark="follow_up")
    tab.call("choose_layout", layout="gradescope")
    assert tab.run() == {"Al & Bo": "Follow up"}


def test_late_work_under_another_spelling_of_a_name_is_asked_about(tab):
    tab.drop({"José Díaz.py": program(7)})
    assert "already has a student" in tab.drop({"diaz_jose.py": program(8)})["question"]["title"]
