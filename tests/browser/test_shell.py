import pytest
from playwright.sync_api import expect

from support import tour
from support.hosting import plain_host
from support.markers_tab import MarkersTab

ADD_THREE_TABS = """async () => {
  const { tabs } = await import(new URL("js/ui/tabs.js", location));
  const [list, panels] = [document.createElement("div"), document.createElement("div")];
  document.body.replaceChildren(list, panels);
  const entries = ["a", "b", "c"].map((id) => ({ id, label: id }));
  tabs(list, panels, entries, (id, panel) => panel.append(`filled ${id}`));
}"""
REFUSALS = """async (url) => {
  const refused = new Promise((resolve) =>
    addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective)));
  await fetch(url, { mode: "no-cors" }).catch(() => {});
  return refused;
}"""


@pytest.fixture
def held_page(new_page, app_url):
    """The page, and its request for Python's list of files, which has no answer yet."""
    page, held = new_page(), []
    page.route("**/boot.json", lambda route: held.append(route))
    page.goto(app_url)
    expect(MarkersTab(page).button("Load example")).to_be_enabled()
    return page, held[0]


def test_the_address_presets_the_backend(app, backend):
    expect(app.get_by_label("Backend")).to_be_enabled()
    expect(app.get_by_label("Backend")).to_have_value(backend)


def test_the_policy_keeps_the_page_and_its_worker_from_other_origins(cpu_app, tmp_path):
    # A request that got past the policy would fail the test as a blocked one.
    with plain_host(tmp_path) as other:
        assert cpu_app.evaluate(REFUSALS, other.url) == "connect-src"
        console = tour.show(cpu_app, "Console")
        console.field("Python code").fill(f"import js\nawait js.fetch('{other.url}')")
        console.button("Run").click()
        expect(console.panel.get_by_role("log")).to_contain_text("Failed to fetch")
    tour.show(cpu_app, "Markers")
    assert not other.seen


def test_a_file_dropped_during_start_up_opens_when_python_is_ready(held_page, tmp_path):
    page, request = held_page
    expect(page.get_by_role("progressbar", name="Start-up")).to_be_visible()
    (tmp_path / "early.h5ad").touch()
    tab = MarkersTab(page)
    tab.drop(tmp_path / "early.h5ad")
    expect(tab.panel).to_contain_text("Opening early.h5ad")
    request.continue_()
    expect(tab.error).to_contain_text("early.h5ad: The file is empty")
    expect(page.get_by_role("progressbar", name="Start-up")).to_be_hidden()
    assert "Tilewave" in page.title()
    assert len(page.workers) == 1


def test_a_failed_start_is_reported(held_page):
    page, request = held_page
    request.fulfill(status=404)
    expect(page.get_by_role("alert")).to_contain_text("Python could not start")


def test_tabs_follow_the_arrow_keys_and_fill_once(held_page):
    page, _ = held_page
    page.evaluate(ADD_THREE_TABS)
    page.get_by_role("tab", name="a").focus()
    for key, name in [("ArrowLeft", "c"), ("ArrowRight", "a"), ("End", "c"), ("ArrowLeft", "b")]:
        page.keyboard.press(key)
        expect(page.get_by_role("tab", name=name, selected=True)).to_be_focused()
        expect(page.get_by_role("tabpanel")).to_have_text(f"filled {name}")


def test_a_run_by_keyboard_on_a_narrow_screen_with_an_unknown_backend(open_app):
    page = open_app("?backend=abacus", viewport={"width": 360, "height": 740})
    expect(page.get_by_role("status").filter(has_text="abacus")).to_be_visible()
    tab = MarkersTab(page)

    def tab_to(name):
        expect(tab.button(name)).to_be_enabled()
        for _ in range(15):
            page.keyboard.press("Tab")
            if tab.button(name).evaluate("(button) => button === document.activeElement"):
                return
        pytest.fail(f"Tab never reached {name}")

    for name in ("Load example", "Run"):
        tab_to(name)
        page.keyboard.press("Enter")
    expect(tab.table.get_by_role("cell", name="AMBER-1", exact=True)).to_be_in_viewport()
    expect(tab.button("Run")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(tab.panel).to_contain_text("chosen automatically")
