"""The page's choice of test, and its answers to new choices without a press of Run."""

import anndata
import numpy as np
import pandas as pd
from playwright.sync_api import expect

import tilewave
from support.condition_cases import study
from support.markers_tab import MarkersTab


def test_each_choice_of_test_gives_the_librarys_table(cpu_app, tmp_path):
    counts, obs = study(paired=True, effect=1.5)
    obs["kind"] = np.array(list("abcd"))[np.arange(len(counts)) % 4]
    anndata.AnnData(counts, pd.DataFrame(obs).rename(index=str)).write_h5ad(tmp_path / "s.h5ad")
    tab = MarkersTab(cpu_app)

    def assert_shows(words, column, **options):
        expect(tab.panel.locator(".result-head")).to_contain_text(words)
        expect(tab.panel).to_contain_text("Finished.")
        options = {name: obs.get(str(value), value) for name, value in options.items()}
        expected = tilewave.rank_genes_groups(counts, obs[column], backend="cpu", **options)
        found, expected = tab.download(), expected.to_pandas()
        assert list(found) == list(expected)
        assert list(found["group"]) == list(expected["group"])
        np.testing.assert_allclose(found["scores"], expected["scores"], rtol=1e-9)

    tab.choose(tmp_path / "s.h5ad")
    expect(tab.field("Group by")).to_have_value("cell_type")
    expect(tab.field("Samples")).to_be_hidden()
    tab.field("Group by").select_option("condition")
    expect(tab.panel).to_contain_text("which 'donor' pairs. So samples are tested, not cells.")
    expect(tab.panel).to_contain_text("its counts will be summed for each sample")
    tab.run()
    assert_shows("paired by donor", "condition", sample="sample", pair="donor")
    tab.field("Paired by").select_option("")
    assert_shows("unpaired", "condition", sample="sample")
    tab.field("Paired by").select_option("cell_type")
    expect(tab.error).to_contain_text("cannot be paired")
    expect(tab.button("Download CSV")).to_be_disabled()
    tab.field("Samples").select_option("")
    expect(tab.panel).to_contain_text("Testing the cells takes each for a replicate")
    tab.field("Batches").select_option("donor")
    assert_shows("batches by donor", "condition", block="donor")

    tab.field("Group by").select_option("kind")
    assert_shows("grouped by kind", "kind")
    tab.field("Compare against").select_option(label="Several groups, pooled…")
    for name in "cd":
        tab.field("Groups to compare against").get_by_role("checkbox", name=f"{name} 120").check()
    tab.unfold("Groups to test")
    tab.field("Pool the ticked groups as one").check()
    expect(tab.field("Markers of")).to_have_value("a + b")
    assert_shows("against c + d", "kind", groups=[["a", "b"]], reference=["c", "d"])

    # A group keeps its place in the comparison when it is renamed.
    tab.field("Batches").select_option("donor")
    tab.button("Show cells").click()
    tab.button("c 120").click()
    tab.field("Name of the selected cells").fill("see")
    tab.button("Rename").click()
    head = tab.panel.locator(".result-head")
    expect(head).to_contain_text("kind_edited, against see + d, batches by donor")
    tab.button("Undo").click()
    expect(head).to_contain_text("by kind, against c + d, batches by donor")

    # Pools of samples are conditions, though their column is none.
    tab.field("Group by").select_option("sample")
    assert_shows("grouped by sample, against the rest", "sample")
    tab.field("Pool the ticked groups as one").check()
    for box in tab.field("Groups to test").get_by_role("checkbox").all()[:2]:
        box.uncheck()
    expect(head).to_contain_text("samples by")
