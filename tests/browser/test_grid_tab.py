"""The Grid tab: its controls on the CPU, and its read-backs on each backend."""

import re

import pytest
from playwright.sync_api import expect

import tilewave
from support.grid_oracle import local_scores

TOP_LEVEL_RULES = """() => {
  const rules = (sheet) => [...sheet.cssRules].flatMap(
    (rule) => (rule.styleSheet ? rules(rule.styleSheet) : [rule.selectorText]));
  const linked = [...document.styleSheets].filter((sheet) => sheet.href);
  return Object.fromEntries(linked.map((sheet) => [sheet.href.split("/").pop(), rules(sheet)]));
}"""


def trace(page, subject, *texts):
    page.get_by_role("tab", name="Grid").click()
    panel = page.get_by_role("tabpanel", name="Grid")
    panel.get_by_label("Subject").select_option(subject)
    for box, text in zip(panel.locator("textarea").all(), texts, strict=True):
        box.fill(text)
    if subject != "gene":
        expect(panel.locator(".cells th")).to_have_text(["", *texts[1], *texts[0]])
    expect(panel.locator(".viewer")).to_have_attribute("data-status", "current")
    return panel


def expect_numbers(panel, rows):
    texts = [f"{number:g}".replace("nan", "") for row in rows for number in row]
    expect(panel.get_by_role("grid").locator("td")).to_have_text(texts)


@pytest.fixture
def animals(cpu_app):
    return trace(cpu_app, "classic", "coelecanth", "pellican")


def test_scrubbing_stepping_and_channels_show_draw_grids_numbers(animals):
    def expect_step(step, channel="score"):
        drawing = tilewave.draw_grid(
            "coelecanth", "pellican", step=step, channel=channel, backend="cpu"
        )
        expect_numbers(animals, drawing.values)

    expect_step(-1)
    expect(animals.locator("td.best").first).to_be_visible()
    animals.get_by_role("slider").fill("4")
    animals.get_by_role("button", name="Next").click()
    expect_step(5)
    for state in ("settled", "settling", "untouched"):
        expect(animals.locator(f"td.{state}").first).to_be_visible()
    animals.get_by_role("button", name="Back").click()
    animals.get_by_label("Channel").select_option("match")
    expect_step(4, "match")
    animals.get_by_label("Channel").select_option("score")


def test_play_starts_again_and_pause_holds(animals):
    animals.get_by_role("slider").press("End")
    animals.get_by_role("button", name="Play").click()
    expect(animals.locator(".counter")).to_have_text(re.compile(r"Step [1-9] of"))
    animals.get_by_role("button", name="Pause").click()
    held = animals.locator(".counter").inner_text()
    animals.page.wait_for_timeout(1000)
    assert animals.locator(".counter").inner_text() == held


def test_a_click_or_the_keyboard_shows_a_cells_candidates(animals):
    table = animals.get_by_role("region", name="Chosen cell")
    animals.get_by_role("grid").locator("td").nth(2 * 8 + 1).click()
    expect(table.locator("tbody th")).to_have_text(
        ["here", "north", "west", "north-west", "result"]
    )
    animals.page.keyboard.press("ArrowDown")
    expect(table.get_by_role("heading")).to_have_text("Cell [3, 1]: “l” against “e”")


def test_typed_markup_stays_text_and_the_limit_is_explained(cpu_app):
    panel = trace(cpu_app, "exact", "<b>x</b>", "<img>")
    panel.locator("textarea").first.fill("a" * 65)
    expect(panel.get_by_role("alert")).to_contain_text("at most 64")
    expect(panel.get_by_text("Out of date")).to_be_visible()
    expect(panel.locator("b, img")).to_have_count(0)


def test_no_tab_styles_another(cpu_app):
    panel = trace(cpu_app, "gene", "3 0 2", "1 2 0")
    table = panel.get_by_role("grid")
    expect(table).to_have_class("stages")
    before = table.bounding_box()
    for tab in cpu_app.get_by_role("tab").all():
        tab.click()
        expect(cpu_app.get_by_role("tabpanel").locator(".job")).to_be_visible()
    cpu_app.get_by_role("tab", name="Grid").click()
    assert table.bounding_box() == before
    sheets = cpu_app.evaluate(TOP_LEVEL_RULES)
    for tab in ("markers", "align", "compare", "grid", "console", "benchmark"):
        assert set(sheets[f"{tab}.css"]) == {f":where(#panel-{tab})"}


def test_each_subject_is_read_back_from_the_chosen_backend(app, backend):
    panel = trace(app, "classic", "wave", "weave")
    expect_numbers(panel, tilewave.draw_grid("wave", "weave", backend="cpu").values)
    trace(app, "exact", "tile", "title")
    expect_numbers(panel, local_scores("tile", "title", 2, -1, 2, 1))
    trace(app, "gene", "3 0 2", "1 2 0")
    expect(panel.locator(".facts dd").first).to_have_text("12")
    ranks = panel.get_by_role("row", name=re.compile(r"^Rank (?!sum)")).locator("td.settled")
    expect(ranks).to_have_text(["3", "4.5", "4.5", "6"])
    expect(panel.locator(".facts")).to_contain_text("Rank of each zero1.5")
    trace(app, "gene", "0 1,5", "0 0")
    expect(panel.locator(".facts dd").first).to_have_text("6")
    source = "NumPy's arrays" if backend == "cpu" else f"GPU memory. Ran on {backend}"
    expect(panel.locator(".source")).to_have_text(re.compile(source, re.IGNORECASE))
