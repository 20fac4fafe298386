import re

import pytest
from playwright.sync_api import expect

from support.compare_cases import program
from support.compare_tab import fresh_tab, write_zip

CODE = "def f(a):\n    for i in range(3, 9):\n        a[i] += i * 2 - 1\n    return '<b>x</b>'\n"
OTHER = "while True:\n    print(input().upper(), end='!')\n    assert not done or tries < 5\n"
MARKUP, FORMULA = "<img src=x onerror=alert(1)>", "=1+cmd"
# How far below the top of its pane each side's first mark of a passage lies.
DEPTHS = """(panes, passage) => panes.map((pane) =>
  pane.querySelector(`[data-passage="${passage}"]`).offsetTop - pane.scrollTop)"""
# A drop can only be given real folders by the system, so this one brings entries of the same shape.
DROP_FOLDER = """(place, text) => {
  const file = (fullPath) => ({
    isFile: true, fullPath, file: (give) => give(new File([text], "main.py")) });
  const batches = [[file("/class/one/main.py")], [file("/class/two/main.py")], []];
  const folder = {
    isDirectory: true, createReader: () => ({ readEntries: (give) => give(batches.shift()) }) };
  const items = [{ kind: "file", webkitGetAsEntry: () => folder, getAsFile: () => null }];
  const event = new Event("drop", { bubbles: true, cancelable: true });
  place.dispatchEvent(Object.assign(event, { dataTransfer: { types: ["Files"], items } }));
}"""
LONG_TABLE = """async () => {
  const { virtualTable } = await import(new URL("js/ui/virtual-table.js", location));
  const table = virtualTable({ label: "Long", searchLabel: "Find", onError: reportError });
  const n_rows = 2_000_000;
  table.element.id = "long";
  table.element.style.height = "400px";
  document.body.append(table.element);
  await table.show(async ({ start, count }) => {
    const ids = Array.from({ length: Math.min(count, n_rows - start) }, (_, i) => start + i);
    const columns = [{ key: "n", title: "N", kind: "number" }];
    return { columns, sort: "n", n_rows, tally: "", ids, rows: ids.map((id) => [`${id}`]) };
  });
}"""


@pytest.fixture
def tab(cpu_app):
    yield from fresh_tab(cpu_app)


def test_the_example_shows_its_copies_in_every_view(tab):
    tab.load_example()
    tab.says("Made-up example")
    tab.run()
    assert tab.pairs()[:2] == [{"student-02", "student-06"}, {"student-04", "student-11"}]
    tab.says("4 similar pairs in 2 clusters")
    assert len(tab.csv_rows()) == 66

    tab.panel.get_by_role("button", name=re.compile("^1 · ")).click()
    before = tab.panes.evaluate_all(DEPTHS, 1)
    tab.panes.first.hover()
    tab.page.mouse.wheel(0, -60)
    tab.page.wait_for_timeout(500)
    after = tab.panes.evaluate_all(DEPTHS, 1)
    assert after[0] > before[0]
    assert after[1] == pytest.approx(after[0], abs=2)

    tab.panel.get_by_role("button", name="student-04, student-11").click()
    tab.says("1 of 66 pairs")
    tab.field("Show").select_option("above")
    tab.field("Threshold").fill("95")
    tab.says("1 similar pair in 1 cluster")
    tab.field("Rank by").select_option("joint_share")
    expect(tab.table).to_contain_text("Joint share")
    tab.says("4 of 66 pairs")


def test_a_review_is_saved_and_reopened_and_names_can_be_hidden(tab, tmp_path):
    tab.load_example()
    tab.run()
    tab.button("Follow up").click()
    tab.field("Note").fill("Ask student-02 <b>why</b>")
    tab.field("Note").press("Enter")
    expect(tab.table).to_contain_text("Follow up ✎")

    tab.hide.check()
    expect(tab.panes.first).to_contain_text("File 1.py")
    expect(tab.table).to_contain_text("Person")
    report = tab.report("Pairs to follow up")
    assert "&lt;b&gt;why" not in report
    tab.field("Show comments and notes").check()
    expect(tab.field("Note")).to_have_value("Ask ••• <b>why</b>")
    report = tab.report("Pairs to follow up")
    assert "&lt;b&gt;why" in report
    for text in (tab.panel.inner_html(), report, str(tab.csv_rows())):
        assert not re.search(r"student-\d|weather\.py", text)
    review = tab.save("Save review")
    assert "student-06" not in review.read_text()

    tab.hide.uncheck()
    expect(tab.field("Note")).to_be_editable()
    tab.button("Follow up").click()
    tab.says("0 to follow up")
    damaged = tmp_path / "cut.json"
    damaged.write_bytes(review.read_bytes()[:50])
    tab.field("Open review").set_input_files(damaged)
    expect(tab.error).to_contain_text(re.compile("cut.json.*damaged"))
    tab.field("Open review").set_input_files(review)
    tab.says("1 to follow up")
    expect(tab.button("Follow up")).to_have_attribute("aria-pressed", "true")


def test_the_grouping_is_changed_and_names_stay_text(tab, tmp_path):
    files = {f"{MARKUP}/a.py": CODE, f"{FORMULA}/a.py": CODE, "more/b.py": OTHER}
    files |= {"tutor/a.py": CODE, "tutor/photo.png": b"\x89PNG\0\0"}
    tab.drop(write_zip(tmp_path / "class.zip", files))
    tab.says("4 submissions")
    tab.unfold("Skipped")
    tab.says("photo.png")
    tab.field("Include tutor").uncheck()
    tab.field("Name of more").fill(FORMULA)
    tab.field("Name of more").blur()
    tab.says("Merged")
    past = write_zip(tmp_path / "past.zip", {"old-1/a.py": OTHER, "old-2/a.py": "pass\n"})
    tab.drop(past, tab.field("Choose or drop past years"))
    tab.says("past.zip: 2 submissions")
    tab.run()
    assert {MARKUP, FORMULA} in tab.pairs()
    assert not tab.panel.locator("img, b").count()
    found = {frozenset([row["a"], row["b"]]): row["similarity"] for row in tab.csv_rows()}
    assert len(found) == 5
    assert float(found[frozenset([f"'{FORMULA}", "old-1"])]) == 1
    assert {FORMULA, "old-1 (past year)"} in tab.pairs()


def test_folders_are_picked_and_dropped(tab, tmp_path):
    for path in ("x/a.py", "x/b.py", "y/a.py", "z/a.py"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(CODE)
    tab.field("Folder of submissions").set_input_files(tmp_path)
    tab.says("3 submissions")
    tab.field("Layout").select_option("files")
    tab.says("4 submissions")
    tab.page.locator("body").evaluate(DROP_FOLDER, CODE)
    tab.button("Replace the class").click()
    expect(tab.field("Name of two")).to_have_value("two")


def test_a_run_grows_its_graph_and_can_be_cancelled(tab, tmp_path):
    tab.load_example()
    tab.run()
    files = {f"s{n}.py": "".join(f"a = b * {n * i % 7}\n" for i in range(200)) for n in range(90)}
    files = {name: f"{text}c = '{name}'\n" for name, text in files.items()}
    tab.field("Choose or drop submissions").set_input_files(write_zip(tmp_path / "a.zip", files))
    tab.says("90 submissions")
    tab.button("Run").click()
    tab.says("of 4,005 pairs are finished")
    tab.says("Not finished")
    tab.button("Cancel").click()
    tab.says("Cancelled.")
    expect(tab.field("Layout")).to_be_visible()
    tab.button("Back to the last results").click()
    tab.says("Out of date")
    tab.says("Results for Made-up example")
    expect(tab.button("Download CSV")).to_be_disabled()


def test_a_table_taller_than_a_browser_allows_scrolls_to_its_end(cpu_app):
    cpu_app.evaluate(LONG_TABLE)
    view = cpu_app.locator("#long")
    view.scroll_into_view_if_needed()
    view.get_by_role("group").evaluate("(rows) => { rows.scrollTop = rows.scrollHeight }")
    expect(view.get_by_role("cell", name="1999999")).to_be_in_viewport()
    view.evaluate("(element) => element.remove()")


def test_long_names_are_whole_and_a_long_passage_prints_from_its_first_page(
    tab, tmp_path, new_page
):
    names = ["Maria-Fernanda Oyelaran-Whitcombe", "Konstantinos Papadopoulos"]
    text = program(*range(20, 40))
    tab.drop(write_zip(tmp_path / "long.zip", {f"{name}/a.py": text for name in names}))
    tab.run()
    assert tab.pairs() == [set(names)]
    fits = "x => x.map(y => y.scrollWidth <= y.clientWidth && y.scrollHeight <= y.clientHeight + 1)"
    assert tab.table.locator("td.name").evaluate_all(fits) == [True, True]
    assert tab.table.locator("tbody tr").bounding_box()["height"] == 34

    page = new_page()
    page.set_content(tab.report("This pair"))
    page.emulate_media(media="print")
    # Columns break where pages do, and unlike pages they can be measured.
    page.add_style_tag(content="section { height: 900px; columns: 1; column-fill: auto }")
    first, last = (page.locator("section > .code div").nth(n).bounding_box() for n in (0, -1))
    assert first["x"] < page.viewport_size["width"] / 2 < page.viewport_size["width"] < last["x"]
