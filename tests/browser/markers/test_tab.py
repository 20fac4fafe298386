from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from playwright.sync_api import expect
from scipy import sparse

from support.markers_tab import MarkersTab
from tilewave.runtime.backends import TITLES

PBMC = Path(sc.__file__).parent / "datasets" / "10x_pbmc68k_reduced.h5ad"


@pytest.fixture
def tab(cpu_app):
    tab = MarkersTab(cpu_app)
    tab.load_example()
    return tab


def write_h5ad(path, matrix, labels, genes=None):
    cells = [f"cell{number}" for number in range(len(labels))]
    obs = pd.DataFrame({"kind": pd.Categorical(labels)}, index=cells)
    var = pd.DataFrame(index=genes or [f"gene{number}" for number in range(matrix.shape[1])])
    anndata.AnnData(matrix, obs=obs, var=var).write_h5ad(path)
    return path


def assert_agrees_with_scanpy(found, **options):
    adata = sc.datasets.pbmc68k_reduced()
    sc.tl.rank_genes_groups(adata, "bulk_labels", method="wilcoxon", **options)
    group = options["groups"][0] if "groups" in options else None
    expected = sc.get.rank_genes_groups_df(adata, group)
    expected = expected.assign(group=group or expected["group"].astype(str))
    both = found.merge(expected, on=["group", "names"], suffixes=("", "_scanpy"))
    assert len(both) == len(found) == len(expected)
    for column in ("scores", "logfoldchanges"):
        np.testing.assert_allclose(both[column], both[f"{column}_scanpy"], rtol=1e-4, atol=1e-4)
    for column in ("pvals", "pvals_adj"):
        np.testing.assert_allclose(both[column], both[f"{column}_scanpy"], rtol=1e-4)


def test_a_dropped_file_gives_scanpys_markers(cpu_app):
    tab = MarkersTab(cpu_app)
    tab.drop(PBMC)
    expect(tab.panel.get_by_role("heading", name=PBMC.name)).to_be_visible()
    expect(tab.panel).to_contain_text("Using raw")
    assert tab.panel.get_by_role("definition").all_inner_texts() == ["700", "765", "Sparse (CSR)"]
    tab.field("Group by").select_option("bulk_labels")
    tab.run()
    found = tab.download()
    assert_agrees_with_scanpy(found, tie_correct=True)

    tab.field("Markers of").select_option("CD19+ B")
    expect(tab.panel).to_contain_text("95 cells against the other 605")
    best = found[found["group"] == "CD19+ B"].head(10)
    rows = tab.rows()[:10]
    assert [row[1] for row in rows] == list(best["names"])
    assert [float(row[2]) for row in rows] == pytest.approx(list(best["scores"]), abs=0.006)
    assert [float(row[4]) for row in rows] == pytest.approx(list(best["pvals"]), rel=0.05, abs=0)


def test_every_option_reaches_the_run(open_app, tmp_path):
    tab = MarkersTab(open_app("?backend=cpu"))
    tab.choose(PBMC)
    tab.field("Compare against").select_option("Dendritic")
    for summary in ("Groups to test", "Filters", "Statistics", "Advanced"):
        tab.unfold(summary)
    tab.button("None").click()
    tab.button("Run").click()
    expect(tab.error).to_contain_text("No group is ticked")
    tab.panel.get_by_role("checkbox", name="CD19+ B").check()
    tab.field("Tie correction").uncheck()
    tab.field("P-value adjustment").select_option("bonferroni")
    tab.field("Mode").select_option("streaming")
    tab.field("Memory budget (MB)").fill("8")
    tab.run()
    expect(tab.panel).to_contain_text("streaming mode")
    expect(tab.panel).to_contain_text("95 cells against the 240 of Dendritic")
    assert_agrees_with_scanpy(
        tab.download(), groups=["CD19+ B"], reference="Dendritic", corr_method="bonferroni"
    )

    tab.field("Matrix").select_option("X")
    tab.field("Top genes per group").fill("7")
    tab.run()
    assert len(tab.rows()) == 7
    # X is scaled, so its fold changes are not defined.
    expect(tab.panel.get_by_role("status").filter(has_text="Warning")).to_contain_text("fold")

    tab.choose(write_h5ad(tmp_path / "tiny.h5ad", np.eye(4, dtype="f4"), list("aabb")))
    tab.page.get_by_label("Backend").select_option("webgpu")
    tab.field("Sort").select_option("radix")
    tab.run()
    expect(tab.panel).to_contain_text("radix sort")


def test_the_example_is_labelled_and_its_table_sorts_and_searches(tab):
    expect(tab.panel.get_by_role("heading", name="Simulated example")).to_be_visible()
    tab.run()
    tab.field("Markers of").select_option("Coral cells")
    assert tab.genes()[0].startswith("CORAL-")

    tab.button("Gene").click()
    assert tab.genes()[:3] == ["AMBER-1", "AMBER-10", "AMBER-11"]
    tab.button("Z-score").click()
    tab.button("Z-score").click()
    scores = [float(row[2]) for row in tab.rows()]
    assert scores == sorted(scores)
    assert scores[0] < 0
    heading = tab.table.get_by_role("columnheader", name="Z-score")
    expect(heading).to_have_attribute("aria-sort", "ascending")

    tab.field("Search genes").press_sequentially("fern-1")
    assert tab.genes() == ["FERN-1"]
    tab.field("Search genes").press_sequentially("*")
    assert sorted(tab.genes()) == ["FERN-1", "FERN-10", "FERN-11", "FERN-12"]
    expect(tab.panel).to_contain_text("4 of 240 genes")
    tab.field("Search genes").fill("no-such-gene")
    assert tab.rows() == []


def test_thousands_of_genes_are_drawn_a_screen_at_a_time(tab, tmp_path):
    matrix = sparse.random_array((8, 30_000), density=0.01, dtype="f4", format="csr", rng=0)
    tab.choose(write_h5ad(tmp_path / "wide.h5ad", matrix, list("aaaabbbb")))
    tab.run()
    for start_again in (tab.run, lambda: tab.field("Markers of").select_option("b")):
        tab.field("Rows").press("End")
        expect(tab.table.get_by_role("cell", name="30,000")).to_be_in_viewport()
        assert len(tab.rows()) < 60
        start_again()
        expect(tab.table.get_by_role("cell", name="1", exact=True)).to_be_in_viewport()


def test_one_of_thousands_of_groups_can_be_found_and_tested(tab, tmp_path):
    matrix = np.zeros((4000, 3), "f4")
    matrix[-2:, 2] = 0.5
    labels = [f"guide{cell // 2:04}" for cell in range(4000)]
    tab.choose(write_h5ad(tmp_path / "screen.h5ad", matrix, labels))
    tab.run()
    tab.field("Markers of").select_option("guide1999")
    assert tab.genes()[0] == "gene2"

    tab.unfold("Groups to test")
    tab.button("None").click()
    tab.field("Filter groups to test").fill("GUIDE199")
    tab.button("All").click()
    tab.run()
    assert tab.field("Markers of").locator("option").all_inner_texts() == labels[-20::2]


def test_a_large_download_shows_its_progress_and_can_be_cancelled(tab, tmp_path):
    matrix = sparse.random_array((400, 3000), density=0.01, dtype="f4", format="csr", rng=0)
    tab.choose(write_h5ad(tmp_path / "large.h5ad", matrix, np.arange(400) // 2))
    tab.run()
    tab.button("Download CSV").click()
    bar = tab.panel.get_by_role("progressbar", name="Download")
    expect(bar).not_to_have_js_property("value", 0)
    tab.button("Cancel download").click()
    expect(bar).to_have_count(0)
    expect(tab.button("Download CSV")).to_be_focused()
    expect(tab.error).to_have_count(0)


def test_cancel_keeps_the_last_result_and_run_works_again(app, backend, tmp_path):
    tab = MarkersTab(app)
    obs = pd.DataFrame({"cell_type": list("aabbcc"), "batch": ["Batch 1", "Batch 2"] * 3})
    matrix = np.random.default_rng(0).random((6, 3), "f4")
    anndata.AnnData(matrix, obs.rename(index=str)).write_h5ad(tmp_path / "batches.h5ad")
    tab.choose(tmp_path / "batches.h5ad")
    tab.run()
    expect(tab.panel).to_contain_text(f"Ran on {TITLES[backend]}")
    before = tab.download()
    # Other values are never tested without a press of Run.
    tab.unfold("Normalising")
    tab.field("Normalise").select_option("no")
    tab.field("Group by").select_option("batch")
    expect(tab.button("Run")).to_be_enabled()
    # Both in one turn of the page, so that the run cannot finish first.
    tab.button("Run").evaluate(
        "async (run) => { run.click(); await null; run.nextSibling.click(); }"
    )
    expect(tab.panel).to_contain_text("Cancelled.")
    expect(tab.error).to_have_count(0)
    expect(tab.out_of_date).to_contain_text("have changed")
    tab.field("Group by").select_option("cell_type")
    expect(tab.button("Run")).to_be_enabled()
    tab.field("Normalise").select_option("")
    expect(tab.panel).to_contain_text("Finished.")
    pd.testing.assert_frame_equal(tab.download(), before)
    tab.field("Group by").select_option("batch")
    expect(tab.field("Markers of")).to_have_value("Batch 1")
    assert set(tab.download()["group"]) == {"Batch 1", "Batch 2"}


def test_bad_files_are_named_and_the_page_keeps_what_it_had(tab, tmp_path):
    tab.run()
    before = tab.rows()[:10]
    (tmp_path / "empty.h5ad").touch()
    (tmp_path / "notes.h5ad").write_text("gene,cell\n")
    (tmp_path / "cut.h5ad").write_bytes(PBMC.read_bytes()[:50_000])
    for path in sorted(tmp_path.iterdir()):
        tab.choose(path)
        expect(tab.error).to_contain_text(f"{path.name}: ")
        expect(tab.error).not_to_contain_text("Unexpected")
    assert tab.rows()[:10] == before
    tab.run()
    assert tab.rows()[:10] == before


def test_nan_is_refused_with_its_gene_and_cell(tab, tmp_path):
    matrix = np.ones((6, 3), "f4")
    matrix[4, 1] = np.nan
    tab.choose(write_h5ad(tmp_path / "holed.h5ad", matrix, list("aaabbb")))
    tab.button("Run").click()
    for part in ("holed.h5ad", "gene1", "cell4"):
        expect(tab.error).to_contain_text(part)
    expect(tab.button("Download CSV")).to_be_disabled()
    tab.load_example()
    tab.run()
    assert len(tab.rows()) > 10


def test_names_that_look_like_markup_stay_text(tab, tmp_path):
    genes = ["<img src=x onerror=alert(1)>", "=1+1", "&amp;"]
    labels = ["<b>bold</b>"] * 4 + ["</select><i>"] * 4 + ["<u>alone</u>"]
    matrix = np.random.default_rng(0).random((9, 3), "f4")
    tab.choose(write_h5ad(tmp_path / "<s>name.h5ad", matrix, labels, genes))
    tab.run()
    assert sorted(tab.genes()) == sorted(genes)
    assert set(tab.field("Markers of").locator("option").all_inner_texts()) == set(labels[:8])
    expect(tab.panel.get_by_role("status").filter(has_text="Warning")).to_contain_text(labels[8])
    expect(tab.panel.get_by_role("heading", name="<s>name.h5ad")).to_be_visible()
    assert tab.panel.locator("img, b, i, u, s").count() == 0
    assert not tab.download()["names"].str.startswith("=").any()
