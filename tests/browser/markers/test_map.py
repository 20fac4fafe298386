"""The Cells card: the map, selections, and labels that must not be lost."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.markers_tab import MarkersTab

BIRCH = (0xE6, 0x9F, 0x00)
IS_LEAVING_REFUSED = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def lasso_birch(tab, painter):
    """Draw around the dots that are painted in the Birch cells' colour, as a user would."""
    plot = tab.panel.get_by_role("img", name="UMAP: Cells by cell_type, 2,400 cells")
    expect(tab.field("Cells")).to_have_attribute("aria-busy", "false")
    expect(plot).to_have_attribute("data-painter", painter)
    pixels = np.array(Image.open(io.BytesIO(plot.screenshot())).convert("RGB"), int)
    rows, columns = np.argwhere(np.abs(pixels - BIRCH).max(axis=2) < 30).T.tolist()
    box, mouse = plot.bounding_box(), tab.page.mouse
    left, right = box["x"] + min(columns) - 2, box["x"] + max(columns) + 3
    top, bottom = box["y"] + min(rows) - 2, box["y"] + max(rows) + 3
    mouse.move(left, top)
    mouse.down()
    for corner in (right, top), (right, bottom), (left, bottom):
        mouse.move(*corner)
    mouse.up()
    expect(tab.button("Remove lasso on UMAP")).to_be_visible()
    tab.button("Birch cells 540").click()
    expect(tab.button("Remove cell_type is Birch cells")).to_be_visible()
    assert "540 cells" in tab.field("Selection").inner_text()


@pytest.mark.parametrize("backend", ["webgl2"], indirect=True)
def test_webgl_paints_the_cells_where_the_lasso_finds_them(app):
    tab = MarkersTab(app)
    tab.load_example()
    lasso_birch(tab, "webgl")


def test_cells_are_chosen_tested_named_and_kept(open_app):
    tab = MarkersTab(open_app("?backend=cpu"))
    tab.load_example()
    drawing = ElementTree.parse(tab.save("Save map as SVG")).getroot()
    assert {"Birch cells", "Birch cells (540)", "UMAP 1"} <= set(drawing.itertext())
    lasso_birch(tab, "pixels")
    selected = ElementTree.parse(tab.save("Save map as SVG")).getroot()
    assert ElementTree.tostring(selected) == ElementTree.tostring(drawing)
    tab.run()
    assert tab.genes()[0].startswith("BIRCH-")

    # From here on, every choice is answered by itself.
    tab.field("Against").check()
    tab.button("Fern cells 150").click()
    expect(tab.panel).to_contain_text("540 cells against the 150 of Second selection")
    tab.field("Test").check()
    tab.table.get_by_role("cell", name="BIRCH-4", exact=True).click()
    tab.field("Pick above").fill("0")
    tab.field("Pick above").press("Enter")
    expect(tab.panel.locator(".result-head")).to_contain_text("BIRCH-4 > 0; second selection")
    cells = pd.read_csv(tab.save("Save map as CSV"), index_col="barcode")

    def name(text, button):
        tab.field("Name of the selected cells").fill(text)
        tab.button(button).click()
        expect(tab.field("Selection")).to_be_hidden()

    name("<i>High", "Keep as group")
    expect(tab.field("Group by")).to_have_value("cell_type_edited")
    for group in "Ember cells 240", "Fern cells 150":
        tab.button(group).click()
    name("Small", "Merge")
    tab.button("Small 390").click()
    name("Mistake", "Rename")
    expect(tab.field("Markers of")).to_contain_text("Mistake")
    tab.button("Undo").click()
    expect(tab.field("Markers of")).to_contain_text("Small")

    assert tab.page.evaluate(IS_LEAVING_REFUSED)
    tab.button("Load example").click()
    tab.button("Keep them").click()
    tab.page.evaluate("python.restartPython()")
    labels = pd.read_csv(tab.save("Export labels"), index_col="barcode")["cell_type_edited"]
    assert (labels == "Small").sum() == 390
    assert (cells["value"][labels == "<i>High"] > 0).all()
    assert (cells["value"][labels == "Birch cells"] == 0).all()
    assert labels.isin(["<i>High", "Birch cells"]).sum() == 540
    assert not tab.page.evaluate(IS_LEAVING_REFUSED)
