"""The results of conditions in the page."""

import zipfile
from xml.etree import ElementTree

from playwright.sync_api import expect

from support.markers_tab import MarkersTab


def test_the_example_leads_from_cell_types_to_a_gene_in_each_donor(cpu_app):
    tab = MarkersTab(cpu_app)
    tab.load_example()
    tab.run()
    expect(tab.panel).to_contain_text("Next, set Group by to condition")
    expect(tab.button("Sums for DESeq2")).to_have_count(0)
    tab.field("Group by").select_option("condition")
    expect(tab.panel).to_contain_text("Next, set Repeat within to cell_type")
    expect(tab.field("Effect of")).to_have_value("treated")
    tab.field("Repeat within").select_option("cell_type")
    overview = tab.figure("treated against control, in each cell_type")
    tab.button("Table").click()
    assert {row[2] for row in tab.rows()[:3]} == {"Amber cells"}

    tab.button("Overview").click()
    overview.locator('[data-within="Coral cells"]').click()
    expect(tab.field("Show within")).to_have_value("Coral cells")
    expect(tab.panel).to_contain_text("6 samples against the other 6, paired")
    expect(tab.table.get_by_role("columnheader", name="cell_type")).to_have_count(0)
    gene = tab.genes()[0]
    assert gene.startswith("RISE-")
    tab.button("Samples").click()
    figure = tab.figure(f"{gene} in Coral cells")
    expect(figure.locator('[aria-label="link"] path')).to_have_count(6)
    tab.field("Show within").select_option("")
    expect(tab.figure(gene).locator('[aria-label="dot"] circle')).to_have_count(72)
    drawing = ElementTree.parse(tab.save("Save figure as SVG")).getroot()
    assert "samples by donor, within cell_type" in "".join(drawing.itertext())

    with zipfile.ZipFile(tab.save("Sums for DESeq2")) as sums:
        assert len(sums.read("samples.csv").splitlines()) == 1 + 72
    expect(tab.panel).to_contain_text("Samples are the replicates.")
