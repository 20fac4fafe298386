"""The Compare tab leaks no name, loses no work, and passes off no old result as current."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.compare_cases import program
from support.compare_tab import fresh_tab, write_zip

# All in one turn of the page, so that Python cannot answer in between.
STEP_MARK_AND_TYPE = """(panel, [row, text]) => {
  panel.querySelectorAll("tbody tr")[row].click();
  panel.querySelector("button[value=dismissed]").click();
  const note = panel.querySelector("[aria-label=Note]");
  note.value += text;
  note.dispatchEvent(new Event("input"));
}"""
WARNS_ON_LEAVING = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


@pytest.fixture
def tab(cpu_app):
    yield from fresh_tab(cpu_app)


@pytest.fixture
def open_class(tab, tmp_path, request):
    """Drop a class whose first two are alike. No other test has its texts, or marks on them."""

    def open_class(title, names, answer=None, more=""):
        seeds = [(1, 2), (1, 2, 3), (4,), (5,)]
        texts = [f"{program(*x)}{more}print({hash((title, request.node.name))})\n" for x in seeds]
        files = {f"{name}/main.py": text for name, text in zip(names, texts, strict=False)}
        tab.drop(write_zip(tmp_path / title, files))
        if answer:
            tab.button(answer).click()
        expect(tab.field(f"Name of {names[0]}")).to_be_visible()

    return open_class


def write(path, text):
    path.write_text(text)
    return path


def marks(tab):
    return [row[6] for row in tab.rows()]


def test_hidden_names_are_nowhere_but_in_the_key(tab, open_class, tmp_path):
    more = "print('Bo, GARCIA, Zelda, Quinn')  # Nick\nannTotal = max(1, 2)\n"
    open_class("ann.zip", ["Ann Lee", "Max Weber", "José García", "Bo Li"], more=more)
    tab.drop(write(tmp_path / "quinn.py", program(6)), tab.field("Choose or drop past years"))
    tab.run()
    tab.hide.check()
    before = {row["name"]: row["person"] for row in tab.csv_rows("Download key")}
    tab.hide.uncheck()
    tab.button("Show the grouping").click()
    tab.field("Include Bo Li").uncheck()
    tab.field("Name of José García").fill("Zelda")
    tab.field("Name of José García").blur()
    tab.drop(write(tmp_path / "aaron.py", program(7)))
    tab.says("+ 1 added")
    tab.run()
    tab.field("Note").fill("Ask Pat")
    tab.hide.check()
    expect(tab.panes.first).to_contain_text("•••Total = max(1, 2)")
    expect(tab.field("Note")).to_have_value("")

    texts = [tab.panel.inner_html(), tab.report("This pair"), tab.report_name]
    texts += [*tab.download("Download CSV"), tab.download("Save review")[0]]
    for text in texts:
        names = r"(?i)(?<![a-z])(ann|lee|weber|jos|garc|bo\b|zelda|quinn|aaron|nick|pat\b)"
        assert not re.findall(names, text)
    key = {row["name"]: row["person"] for row in tab.csv_rows("Download key")}
    for name in ("Ann Lee", "Max Weber", "quinn.py"):
        assert key[name] == before[name]
    assert key["Zelda"] == before["José García"]
    assert tab.pairs()[0] == {key["Ann Lee"], key["Max Weber"]}
    assert f"{key['Max Weber']} and {key['Ann Lee']}" in texts[1]
    tab.button("Show the grouping").click()
    listed = tab.field("Grouping").get_by_role("textbox").evaluate_all("x => x.map(y => y.value)")
    assert listed == sorted(listed)
    assert before["Bo Li"] in listed


def test_a_mark_and_a_note_go_to_the_pair_that_is_loading(tab, open_class):
    open_class("a.zip", ["ann", "bob", "cy"])
    tab.run()
    tab.rows()
    tab.panel.evaluate(STEP_MARK_AND_TYPE, [1, "first"])
    expect(tab.field("Side by side")).to_have_attribute("aria-busy", "false")
    expect(tab.field("Note")).to_have_value("first")
    tab.panel.evaluate(STEP_MARK_AND_TYPE, [2, ""])
    tab.says("2 dismissed")
    expect(tab.table).to_contain_text("Dismissed ✎")
    assert marks(tab) == ["", "Dismissed ✎", "Dismissed"]
    tab.panel.evaluate(STEP_MARK_AND_TYPE, [1, "second"])
    expect(tab.field("Note")).to_have_value("first | second")
    notes = [pair["note"] for pair in json.loads(tab.download("Save review")[1])["pairs"]]
    assert sorted(notes) == ["", "first | second"]


def test_an_older_review_leaves_newer_marks_wherever_it_is_dropped(tab, open_class, tmp_path):
    open_class("a.zip", ["ann", "bob", "cy"])
    tab.run()
    tab.button("Follow up").click()
    older = write(tmp_path / "marks.json", tab.download("Save review")[1])
    tab.button("Dismiss").click()
    for place in (None, tab.field("Choose or drop starter code")):
        tab.drop(older, place)
        tab.says("Kept 1 mark")
        tab.says("Finished.")
        assert marks(tab) == ["Dismissed", "", ""]
    tab.download("Save review")


def test_each_class_has_its_own_review_and_nothing_is_lost_unasked(tab, open_class):
    open_class("first.zip", ["ann", "bob", "cy"])
    tab.run()
    while tab.button("Discard them").is_visible():
        tab.download("Save them")
        tab.rows()
    assert not tab.page.evaluate(WARNS_ON_LEAVING)
    tab.field("Note").press_sequentially("about Ann")
    assert tab.page.evaluate(WARNS_ON_LEAVING)

    open_class("second.zip", ["di", "bob", "cy"], "Replace the class")
    tab.run()
    tab.says("1 pair of an earlier class are not saved")
    tab.button("Follow up").click()
    name, text = tab.download("Save review")
    assert name == "review_second.zip_preset=default.json"
    assert len(json.loads(text)["pairs"]) == 1
    assert "ann" not in text.lower()
    assert tab.page.evaluate(WARNS_ON_LEAVING)
    name, text = tab.download("Save them")
    assert name == "review_first.zip.json"
    assert [pair["note"] for pair in json.loads(text)["pairs"]] == ["about Ann"]
    assert not tab.page.evaluate(WARNS_ON_LEAVING)


def test_a_drop_adds_or_asks(tab, open_class, tmp_path):
    open_class("a.zip", ["ann", "bob"])
    tab.drop(write_zip(tmp_path / "zoe.zip", {"main.py": program(8), "util.py": program(9)}))
    expect(tab.field("Name of zoe")).to_be_visible()
    other = write_zip(tmp_path / "b.zip", {"di.py": program(6), "ed.py": program(7)})
    tab.drop(other)
    tab.panel.get_by_role("dialog").get_by_text("Cancel").click()
    expect(tab.button("Run")).to_be_enabled()
    tab.says("3 submissions")
    tab.drop(other)
    tab.button("Add to the class").click()
    tab.says("5 submissions")
    tab.run()
    tab.drop(write(tmp_path / "r.html", tab.report("This pair")))
    expect(tab.error).to_contain_text("a report that Tilewave saved")
    tab.says("Finished.")


def test_a_result_says_what_it_came_from_and_when_it_is_out_of_date(tab, open_class, tmp_path):
    stale = tab.panel.get_by_text("Out of date")
    open_class("hw1.zip", ["ann", "bob", "cy"])
    tab.drop(write(tmp_path / "given.py", program(9)), tab.field("Choose or drop starter code"))
    tab.drop(write(tmp_path / "old.py", program(8)), tab.field("Choose or drop past years"))
    tab.says("old.py: 1 submission")
    # The edit is sent only as Run is pressed.
    tab.field("Name of cy").fill("cyril")
    tab.run()
    tab.says("Finished.")
    tab.says("Results for hw1.zip")
    tab.says("Starter code: given.py · Past years: old.py · Default preset")
    origin = "hw1.zip_starter=given.py_past=old.py_preset=default"
    assert tab.download("Download CSV")[0] == f"similarity_{origin}.csv"
    assert "Similarity report: hw1.zip" in tab.report("This pair")
    assert tab.report_name == f"report-pair_{origin}.html"

    tab.field("Preset").select_option("short")
    expect(stale).to_be_visible()
    for name in ("Download CSV", "Report"):
        expect(tab.button(name)).to_be_disabled()
    tab.button("Follow up").click()
    assert tab.download("Save review")[0] == f"review_{origin}.json"
    tab.field("Preset").select_option("default")
    expect(stale).to_be_hidden()

    tab.button("Show the grouping").click()
    tab.field("Include bob").uncheck()
    expect(stale).to_be_visible()
    tab.field("Include bob").check()
    tab.says("Finished.")
    tab.panel.get_by_role("group", name="Past years").get_by_text("Remove").click()
    expect(stale).to_be_visible()

    for name in ("ann", "bob"):
        tab.field(f"Include {name}").uncheck()
    tab.button("Run").click()
    expect(tab.error).to_contain_text("at least two")
    tab.button("Back to the last results").click()
    expect(stale).to_be_visible()
    tab.says("Past years: old.py")
    tab.button("Dismiss").last.click()
    assert json.loads(tab.download("Save review")[1])["pairs"][0]["mark"] == "dismissed"


def test_a_mark_does_not_pass_to_an_identical_copy(tab, tmp_path):
    texts = {"ann.py": program(11, 12), "bob.py": program(11, 12), "cy.py": program(11, 13)}
    tab.drop(write_zip(tmp_path / "twins.zip", texts))
    tab.run()
    tab.panel.evaluate(STEP_MARK_AND_TYPE, [tab.pairs().index({"ann.py", "cy.py"}), ""])
    tab.says("1 dismissed")
    review = write(tmp_path / "review.json", tab.download("Save review")[1])
    tab.button("Show the grouping").click()
    tab.field("Include ann.py").uncheck()
    tab.run()
    tab.drop(review)
    tab.says("Opened a review")
    tab.says("0 dismissed. Also kept: 1 pair")
    assert marks(tab) == [""]
