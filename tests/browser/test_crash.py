"""Python's worker crashes, dies, or finds no storage."""

from playwright.sync_api import expect

from support import tour
from support.markers_tab import MarkersTab

NO_STORAGE = """Object.defineProperty(globalThis, "indexedDB", {
  get() { throw new DOMException("Site data is blocked.", "SecurityError"); } });"""


def test_a_crash_costs_results_but_no_file_setting_or_review(open_app, faults, tmp_path):
    page = open_app("?backend=cpu")
    tour.open_files(page, tour.write_files(tmp_path))
    before = tour.run_jobs(page)
    tour.show(page, "Compare").button("Follow up").click()
    expect(tour.show(page, "Compare").table).to_contain_text("Follow up")
    console = tour.show(page, "Console")
    notice = page.get_by_role("alert").filter(has_text="has been started again")
    doomed = set(page.workers)
    assert len(doomed) > 1, "The file is too small to start a helper."

    # The first is fatal to Pyodide. The second ends the worker without a word.
    for source in (
        "import os; os.abort()",
        "import js, asyncio; js.close(); await asyncio.Future()",
    ):
        doomed.update(page.workers)
        console.field("Python code").fill(source)
        console.button("Run").click()
        expect(console.panel.locator("article").last).to_contain_text("Python stopped before")
        expect(notice).to_contain_text("your files are open again.")
        notice.get_by_role("button", name="Dismiss").click()
    # Pyodide throws its fatal error on, for nobody to catch.
    faults[:] = [fault for fault in faults if not fault.startswith("Uncaught")]

    for name in ("Markers", "Align", "Compare"):
        expect(tour.show(page, name).button("Download CSV")).to_be_disabled()
    # The new result has the number that the lost one had.
    markers = MarkersTab(page)
    markers.run()
    assert markers.genes()[0] == "secret3"
    before[2] = before[2].replace(",,,\n", ",follow_up,,\n", 1)
    assert tour.run_jobs(page) == before
    expect(tour.show(page, "Compare").table).to_contain_text("Follow up")
    assert doomed.isdisjoint(page.workers)


def test_python_starts_without_indexeddb(new_page, app_url):
    def deny(route):
        route.fulfill(body=NO_STORAGE + route.fetch().text(), content_type="text/javascript")

    page = new_page()
    # This is the first of the site's files that the worker runs.
    page.context.route("**/pyodide/pyodide.js", deny)
    page.goto(app_url)
    tour.wait_until_ready(page)
    assert page.workers[0].evaluate("() => { try { indexedDB } catch ({ name }) { return name } }")
