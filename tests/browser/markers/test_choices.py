"""The Markers tab keeps the user's choices and work, and says what a result came from."""

from xml.etree import ElementTree

import anndata
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import stats

from support.markers_tab import MarkersTab

RANDOM = np.random.default_rng(0)
BARCODES = [f"{''.join(each)}-1" for each in RANDOM.choice(list("ACGT"), (60, 16))]
GENES = ["CD4", "CD47", "CD40LG", "CD8A", "ACTB"]
VALUES = np.log1p(RANDOM.gamma(2, 1, (60, 5))).astype("f4")
# NK cells were never left untreated.
OBS = pd.DataFrame(
    {
        "cell_type": ["T"] * 24 + ["B"] * 24 + ["NK"] * 12,
        "dose": ["none", "low", "high"] * 16 + ["low", "high"] * 6,
    },
    BARCODES,
)
CLUSTERS = pd.DataFrame({"Barcode": BARCODES, "Cluster": [1, 2, 3, 4] * 15})


@pytest.fixture
def cells(tmp_path):
    anndata.AnnData(VALUES, OBS, pd.DataFrame(index=GENES)).write_h5ad(tmp_path / "cells.h5ad")
    return tmp_path / "cells.h5ad"


@pytest.fixture
def clusters(tmp_path):
    CLUSTERS.to_csv(tmp_path / "clusters.csv", index=False)
    return tmp_path / "clusters.csv"


@pytest.fixture
def tab(cpu_app, cells):
    tab = MarkersTab(cpu_app)
    tab.load_example()
    tab.choose(cells)
    expect(tab.panel).to_contain_text("3 groups")
    return tab


def compare_high_with_none_in(tab, cell_type):
    tab.field("Group by").select_option("dose")
    tab.field("Compare against").select_option("none")
    tab.unfold("Groups to test")
    tab.panel.get_by_role("checkbox", name="low").uncheck()
    tab.unfold("Subset of cells")
    tab.field("Subset by").select_option("cell_type")
    tab.field("Keep only").select_option(cell_type)


def test_the_reference_and_the_ticks_outlast_a_subset_a_table_and_another_column(tab, clusters):
    compare_high_with_none_in(tab, "NK")
    expect(tab.panel).to_contain_text("“none” has no cells in this subset")
    tab.button("Run").click()
    expect(tab.error).to_contain_text("reference group 'none'")
    tab.field("Keep only").select_option("T")
    tab.drop(clusters)
    expect(tab.panel).to_contain_text("clusters.csv matches 60 of 60 cells")
    expect(tab.field("Group by")).to_have_value("dose")
    tab.field("Group by").select_option("Cluster")
    expect(tab.panel).to_contain_text("4 groups in 24 cells")
    tab.field("Group by").select_option("dose")
    tab.run()
    expect(tab.panel).not_to_contain_text("has no cells")

    found = tab.download().set_index("names")
    assert set(found["group"]) == {"high"}
    high, none = (VALUES[:24][OBS["dose"][:24] == dose] for dose in ("high", "none"))
    expected = stats.mannwhitneyu(high, none, method="asymptotic", use_continuity=False)
    np.testing.assert_allclose(found.loc[GENES, "pvals"], expected.pvalue, rtol=1e-5)


def test_a_result_and_its_downloads_say_what_they_came_from(tab):
    compare_high_with_none_in(tab, "T")
    tab.run()
    subject = "cells.h5ad, matrix X, grouped by dose, where cell_type is T, against none"
    expect(tab.panel.locator(".result-head")).to_contain_text(subject)
    tab.unfold("Methods")
    assert subject in tab.copied("Copy methods")
    stem = "cells_X_by_dose_cell_type=T_vs_none"
    assert tab.saved_name("Download CSV") == f"{stem}_markers.csv"
    tab.button("Volcano").click()
    tab.figure("high against none")
    for kind in ("SVG", "PNG", "CSV"):
        assert tab.saved_name(f"Save figure as {kind}") == f"{stem}_high_volcano.{kind.lower()}"
    assert subject in ElementTree.parse(tab.save("Save figure as SVG")).getroot().itertext()


def test_a_result_is_out_of_date_until_the_form_fits_it_again(tab, clusters):
    tab.drop(clusters)
    expect(tab.field("Group by")).to_have_value("Cluster")
    tab.run()
    expect(tab.panel).to_contain_text("against the rest, with labels from clusters.csv")
    expect(tab.out_of_date).to_have_count(0)
    tab.unfold("Groups to test")
    tab.unfold("Normalising")
    # Half a choice, and one that reads the file again, wait for Run.
    for change, undo in (
        (tab.button("None").click, tab.button("All").click),
        [lambda to=to: tab.field("Normalise").select_option(to) for to in ("no", "")],
    ):
        change()
        expect(tab.out_of_date).to_be_visible()
        expect(tab.button("Download CSV")).to_be_disabled()
        expect(tab.button("Copy genes")).to_be_disabled()
        expect(tab.panel).not_to_contain_text("Finished.")
        undo()
        expect(tab.panel).to_contain_text("Finished.")
        expect(tab.out_of_date).to_have_count(0)

    CLUSTERS.assign(Cluster=[1, 2] * 30).to_csv(clusters, index=False)
    tab.drop(clusters)
    expect(tab.field("Markers of").locator("option")).to_have_text(["1", "2"])
    assert set(tab.download()["group"]) == {"1", "2"}


def test_a_pasted_list_shows_and_copies_only_its_genes(tab):
    tab.run()
    tab.field("Search genes").fill("CD4, cd8a, FOXP3")
    assert sorted(tab.genes()) == ["CD4", "CD8A"]
    expect(tab.panel).to_contain_text("2 of 5 genes · Not found: 'FOXP3'")
    assert sorted(tab.copied("Copy genes").split()) == ["CD4", "CD8A"]
    tab.field("Search genes").fill("CD4")
    tab.run()
    assert tab.genes() == ["CD4"]
    assert tab.copied("Copy genes") == "CD4"


def test_a_dropped_table_leaves_the_data_and_the_result(tab, clusters, tmp_path):
    tab.field("Group by").select_option("dose")
    tab.run()
    before = tab.rows()
    strangers = CLUSTERS.assign(Barcode=[barcode[-3::-1] + "-1" for barcode in BARCODES])
    strangers.to_csv(tmp_path / "other.csv", index=False)
    tab.drop(tmp_path / "other.csv")
    expect(tab.error).to_contain_text("other.csv")
    expect(tab.out_of_date).to_have_count(0)
    tab.drop(clusters)
    expect(tab.panel).to_contain_text("clusters.csv matches 60 of 60 cells")

    # Two genes, or two ways to cluster?
    runs = pd.DataFrame({"Coarse": [0, 1] * 30, "Fine": [0, 1, 2] * 20}, BARCODES)
    runs.to_csv(tmp_path / "runs.csv")
    tab.drop(tmp_path / "runs.csv")
    expect(tab.panel).to_contain_text("What does runs.csv hold?")
    tab.button("Labels for the cells").click()
    expect(tab.field("Group by").locator("option")).to_have_text(
        ["Cluster", "Coarse", "Fine", "cell_type", "dose"]
    )
    expect(tab.panel.get_by_role("heading", name="cells.h5ad")).to_be_visible()
    assert tab.rows() == before


def test_labels_may_come_before_the_matrix_or_with_it(open_app, cells, clusters):
    tab = MarkersTab(open_app("?backend=cpu"))
    tab.drop(clusters)
    expect(tab.panel).to_contain_text("Labels waiting for their expression data: clusters.csv")
    tab.drop(cells)
    expect(tab.field("Group by")).to_have_value("Cluster")
    expect(tab.panel).not_to_contain_text("Labels waiting")

    tab.load_example()
    expect(tab.panel).to_contain_text("Closed with the data before: clusters.csv")
    tab.choose([clusters, cells])
    expect(tab.field("Group by")).to_have_value("Cluster")
    tab.run()
    assert set(tab.download()["group"]) == set("1234")
