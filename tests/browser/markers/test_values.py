"""What the Markers tab does with a file's values and cells when it is left to itself."""

import anndata
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import sparse, stats

from support.markers_tab import MarkersTab

RANDOM = np.random.default_rng(0)
KINDS = np.array(["deep"] * 30 + ["shallow"] * 30 + [None] * 20)
GENES = [f"g{number}" for number in range(12)]
# g0 has more counts in the deep cells, but is a smaller part of them.
MEANS = np.where(KINDS[:, None] == "deep", [20] + [40] * 11, [10] + [4] * 11)
COUNTS = RANDOM.poisson(MEANS).astype("f4")
PER_10K = COUNTS.astype("f8") * 1e4 / COUNTS.sum(axis=1, keepdims=True)
LOGS = np.log1p(PER_10K).astype("f4")
SCALED = stats.zscore(LOGS).astype("f4")


@pytest.fixture
def open_cells(cpu_app, tmp_path):
    def open_cells(matrix, raw=None):
        obs = pd.DataFrame({"kind": pd.Categorical(KINDS)}).rename(index=str)
        adata = anndata.AnnData(matrix, obs, pd.DataFrame(index=GENES))
        if raw is not None:
            adata.raw = anndata.AnnData(sparse.csr_matrix(raw), var=adata.var)
        adata.write_h5ad(tmp_path / "cells.h5ad")
        tab.choose(tmp_path / "cells.h5ad")
        expect(tab.button("Run")).to_be_enabled()
        return tab

    tab = MarkersTab(cpu_app)
    yield open_cells
    # These outlast the data, and the page is shared.
    for summary in ("Filters", "Statistics"):
        tab.unfold(summary)
    for limit in ("log₂ FC at least", "% of group at least"):
        tab.field(limit).fill("")
    tab.field("Direction").select_option("both")
    tab.field("Preset").select_option("")


def deep_markers(tab):
    tab.run()
    return tab.download().query("group == 'deep'").set_index("names")


def assert_tested(found, values, rest=slice(30, 60)):
    group, others = values[:30], values[rest]
    test = stats.mannwhitneyu(group, others, method="asymptotic", use_continuity=False)
    np.testing.assert_allclose(found.loc[GENES, "pvals"], test.pvalue, rtol=1e-4)
    if values is LOGS:
        fold = np.log2(np.expm1(group.mean(axis=0)) / np.expm1(others.mean(axis=0)))
        np.testing.assert_allclose(found.loc[GENES, "logfoldchanges"], fold, atol=1e-4)


def figure_table(tab, view, title):
    tab.button(view).click()
    tab.figure(title)
    return pd.read_csv(tab.save("Save figure as CSV"))


def test_counts_are_normalised_and_unlabelled_cells_left_out_in_table_and_figures(open_cells):
    tab = open_cells(SCALED, raw=COUNTS)
    expect(tab.panel).to_contain_text("Using raw: its counts will be normalised.")
    assert_tested(deep_markers(tab), LOGS)
    expect(tab.panel.locator(".result-head")).to_contain_text("Counts were normalised")
    expect(tab.panel).to_contain_text("30 cells against the other 30")
    expect(tab.panel).not_to_contain_text("Warning")
    tab.unfold("Methods")
    for part in ("60 cells", "normalised to 10,000", "20 unlabelled cells"):
        assert part in tab.copied("Copy methods")

    tab.table.get_by_role("cell", name="g0", exact=True).click()
    means = [LOGS[:30, 0].mean(), LOGS[30:60, 0].mean()]
    assert list(figure_table(tab, "Distribution", "g0")["mean"]) == pytest.approx(means)
    dots = figure_table(tab, "Dot plot", "Top markers by kind").query("names == 'g0'")
    assert list(dots["mean"]) == pytest.approx(means, rel=1e-5)

    tab.field("Count unlabelled cells among the rest").check()
    assert_tested(deep_markers(tab), LOGS, rest=slice(30, 80))
    tab.field("Count unlabelled cells among the rest").uncheck()
    tab.unfold("Normalising")
    tab.field("Normalise").select_option("no")
    assert_tested(deep_markers(tab), COUNTS)

    tab.load_example()
    expect(tab.panel).to_contain_text("Closed with the data before: the settings under Normalising")
    expect(tab.field("Count unlabelled cells among the rest")).to_be_hidden()


def test_logarithms_come_before_raw_counts_but_for_scanpy_and_filters_go_both_ways(open_cells):
    tab = open_cells(np.log2(1 + PER_10K).astype("f4"), raw=COUNTS)
    expect(tab.panel).to_contain_text("Using X: its log-normalised values")
    tab.unfold("Normalising")
    tab.field("Log base").fill("2")
    assert_tested(deep_markers(tab), LOGS)
    expect(tab.panel).to_contain_text("base 2, as given")

    tab.unfold("Filters")
    tab.field("log₂ FC at least").fill("1.5")
    assert list(deep_markers(tab).index) == ["g0"]
    tab.field("Direction").select_option("up")
    assert deep_markers(tab).empty
    tab.field("Direction").select_option("down")
    assert list(deep_markers(tab).index) == ["g0"]
    tab.button("Volcano").click()
    expect(tab.figure("deep against shallow")).to_contain_text("fold change ≤ -1.5")
    tab.button("Dot plot").click()
    expect(tab.figure("Lowest genes by kind")).to_contain_text("g0")

    tab.unfold("Statistics")
    tab.field("Preset").select_option("scanpy")
    expect(tab.panel).to_contain_text("Using raw: its counts will be tested as they are.")
    tab.run()
    expect(tab.panel).to_contain_text("30 cells against the other 50")
    expect(tab.panel).to_contain_text("can have the wrong sign")


def test_scaled_values_have_ranks_but_no_shares_or_fold_changes(open_cells):
    tab = open_cells(SCALED)
    found = deep_markers(tab)
    assert_tested(found, SCALED)
    assert found[["logfoldchanges", "pct_nz_group"]].isna().all(axis=None)
    expect(tab.button("Volcano")).to_have_count(0)
    for view, title in (("Distribution", found.index[0]), ("Dot plot", "Top markers by kind")):
        assert figure_table(tab, view, title)["pct_nz"].isna().all()
        assert "expressing" not in tab.figure(title).text_content().lower()
    tab.unfold("Filters")
    tab.field("% of group at least").fill("10")
    tab.button("Run").click()
    expect(tab.error).to_contain_text("no shares of cells or fold changes to filter by")
    expect(tab.out_of_date).to_be_visible()


def test_the_readers_notes_are_shown(cpu_app, tmp_path):
    genes = ["ACTB", "GAPDH", "1-Mar", "2-Sep", "__no_feature"]
    cells = [f"{''.join(each)}-1" for each in RANDOM.choice(list("ACGT"), (8, 16))]
    pd.DataFrame(COUNTS[:8, :5].T.astype(int), genes, cells).to_csv(tmp_path / "htseq.csv")
    tab = MarkersTab(cpu_app)
    tab.choose(tmp_path / "htseq.csv")
    expect(tab.panel).to_contain_text("__no_feature")
    expect(tab.panel.get_by_role("status").filter(has_text="Warning")).to_contain_text("1-Mar")
