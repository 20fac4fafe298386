"""The Markers tab's other inputs, and its figures."""

import struct
from xml.etree import ElementTree

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from playwright.sync_api import expect
from scipy import io, sparse

from support.markers_tab import MarkersTab

BARCODES = [
    f"{''.join(each)}-1" for each in np.random.default_rng(0).choice(list("ACGT"), (40, 16))
]
COUNTS = np.random.default_rng(1).poisson(3, (40, 5))


@pytest.fixture
def tab(cpu_app):
    return MarkersTab(cpu_app)


def test_a_clicked_gene_links_the_views_and_figures_export(tab):
    tab.load_example()
    tab.run()
    assert tab.copied("Copy genes").split("\n")[:10] == tab.genes()[:10]
    tab.table.get_by_role("cell", name="AMBER-5", exact=True).click()
    expect(tab.field("Chosen gene")).to_have_text("AMBER-5")
    tab.button("Distribution").click()
    expect(tab.figure("AMBER-5")).to_contain_text("Fern cells")
    assert pd.read_csv(tab.save("Save figure as CSV"))["cells"].sum() == 2400

    tab.button("Volcano").click()
    volcano = tab.figure("Amber cells against all other cells")
    volcano.get_by_text("AMBER-3", exact=True).click()
    expect(tab.field("Chosen gene")).to_have_text("AMBER-3")
    drawing = ElementTree.parse(tab.save("Save figure as SVG")).getroot()
    assert {"AMBER-3", "log₂ fold change"} <= set(drawing.itertext())
    size = tuple(3 * int(drawing.get(side)) for side in ("width", "height"))
    assert struct.unpack(">II", tab.save("Save figure as PNG").read_bytes()[16:24]) == size
    volcano.locator("[data-gene]").last.click()
    expect(tab.field("Chosen gene")).not_to_have_text("AMBER-3")
    again = ElementTree.parse(tab.save("Save figure as SVG")).getroot()
    assert ElementTree.tostring(again) == ElementTree.tostring(drawing)

    tab.button("Dot plot").click()
    dots = tab.figure("Top markers by cell_type")
    last = dots.locator("[data-gene]").last.text_content()
    dots.get_by_text(last, exact=True).click()
    expect(tab.field("Chosen gene")).to_have_text(last)
    dots.locator('[aria-label="dot"] circle').first.click(force=True, delay=50)
    expect(tab.field("Chosen gene")).not_to_have_text(last)
    tab.field("Genes to plot").fill("rise-1; Fall-2 nothing")
    tab.field("Split by").select_option("condition")
    tab.button("Heatmap").click()
    heatmap = tab.figure("Expression by cell_type and condition")
    expect(heatmap.locator("[data-gene]")).to_have_text(["RISE-1", "FALL-2"])
    expect(heatmap.locator('[aria-label="cell"] rect')).to_have_count(24)
    expect(tab.panel).to_contain_text("Not found: 'nothing'")
    tab.field("Split by").select_option("")
    tab.field("Genes to plot").fill("")
    tab.figure("Top markers by cell_type")


def test_a_gene_picked_in_a_plot_is_brought_into_view_in_the_table(tab):
    tab.load_example()
    tab.run()
    tab.field("Search genes").fill("amber")
    tab.button("Volcano").click()
    # It is lower in this group, and so far beyond the table's first page.
    name = tab.figure("Amber cells against all other cells").get_by_text("BIRCH-1", exact=True)
    # Slowly enough for the tip of another gene to appear over the name.
    name.click(delay=100)
    expect(tab.field("Chosen gene")).to_have_text("BIRCH-1")
    tab.button("Table").click()
    chosen = tab.table.locator("tr[aria-current]")
    expect(chosen).to_contain_text("BIRCH-1")
    expect(chosen).to_be_in_viewport()
    tab.field("Rows").press("ArrowUp")
    expect(tab.field("Chosen gene")).not_to_have_text("BIRCH-1")
    assert int(chosen.get_attribute("aria-rowindex")) > 200


def test_a_10x_folder_with_a_label_table_normalised_within_a_subset(tab, tmp_path):
    folder = tmp_path / "filtered"
    folder.mkdir()
    io.mmwrite(folder / "matrix.mtx", sparse.coo_array(COUNTS.T))
    (folder / "barcodes.tsv").write_text("\n".join(BARCODES))
    (folder / "genes.tsv").write_text("".join(f"ENSG{n:011}\t<b>G{n}\n" for n in range(5)))
    obs = pd.DataFrame({"kind": ["T"] * 30 + ["B"] * 10, "dose": ["none", "high"] * 20}, BARCODES)
    obs[:-2][::-1].to_csv(tmp_path / "labels.csv")

    tab.field("Choose a folder of expression data").set_input_files(folder)
    expect(tab.panel).to_contain_text("This file has no labels")
    expect(tab.button("Run")).to_be_disabled()
    expect(tab.panel.get_by_text("its counts will be normalised")).to_be_visible()
    tab.field("Choose or drop a label table").set_input_files(tmp_path / "labels.csv")
    expect(tab.panel).to_contain_text("matches 38 of 40 cells")
    tab.field("Group by").select_option("dose")
    for summary in ("Subset of cells", "Statistics", "Filters"):
        tab.unfold(summary)
    tab.field("Subset by").select_option("kind")
    tab.field("Keep only").select_option("T")
    expect(tab.panel).to_contain_text("2 groups in 30 cells")
    tab.run()
    tab.unfold("Methods")
    tab.field("Preset").select_option("scanpy")
    expect(tab.panel).to_contain_text("its counts will be tested as they are")
    tab.unfold("Normalising")
    tab.field("Normalise").select_option("yes")
    tab.field("Direction").select_option("up")
    tab.run()
    expect(tab.panel).to_contain_text("15 cells against the other 15")
    assert tab.saved_name("Download CSV").startswith("filtered_labels_X_by_dose_kind=T")
    assert "where kind is T" in tab.copied("Copy methods")

    adata = anndata.AnnData(COUNTS[:30].astype("f4"), obs[:30].astype("category"))
    adata.var_names = [f"<b>G{n}" for n in range(5)]
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    sc.tl.rank_genes_groups(adata, "dose", method="wilcoxon")
    expected = sc.get.rank_genes_groups_df(adata, None).query("scores > 0").set_index("names")
    found = tab.download().set_index("names")
    assert sorted(found.index) == sorted(expected.index)
    for column in ("scores", "logfoldchanges", "pvals_adj"):
        np.testing.assert_allclose(found[column], expected.loc[found.index, column], atol=1e-4)

    tab.button("Dot plot").click()
    expect(tab.figure("Top markers by dose")).to_contain_text("<b>G0")
    tab.button("Table").click()
    tab.field("Preset").select_option("")
    tab.field("Direction").select_option("both")
    tab.field("Gene names").select_option(index=1)
    tab.run()
    assert tab.genes()[0].startswith("ENSG")


def test_the_page_asks_which_way_a_table_lies(tab, tmp_path):
    names = ["one", "two", "three", "four", "five"]
    pd.DataFrame(COUNTS[:3], ["red", "green", "blue"], names).to_csv(tmp_path / "which.csv")
    tab.choose(tmp_path / "which.csv")
    expect(tab.panel).to_contain_text("What are the rows of which.csv? They start red, green, blue")
    tab.button("Rows are genes").click()
    expect(tab.panel.get_by_role("heading", name="which.csv")).to_be_visible()
    assert tab.panel.get_by_role("definition").all_inner_texts()[:2] == ["5", "3"]
