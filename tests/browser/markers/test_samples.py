"""Folders and several samples, from the drop to the map."""

import pandas as pd
import scanpy as sc
from playwright.sync_api import expect

from support import sample_layouts as layouts
from support.markers_tab import MarkersTab


def test_a_cell_ranger_folder_and_then_geos_files_with_a_table_of_coordinates(cpu_app, tmp_path):
    tab = MarkersTab(cpu_app)
    expected = layouts.cell_ranger(folder := tmp_path / "pbmc")
    tab.field("Choose a folder of expression data").set_input_files(folder)
    expect(tab.panel.get_by_role("heading", name="pbmc", exact=True)).to_be_visible()
    expect(tab.field("Group by")).to_have_value("graphclust")
    tab.run()
    data = sc.read_10x_h5(folder / "outs/filtered_feature_bc_matrix.h5")
    data.obs["cluster"] = pd.Categorical(expected["labels"]["graphclust"])
    shares = (data.to_df() > 0).groupby(data.obs["cluster"], observed=True).mean().stack()
    found = tab.download().set_index(["group", "names"])["pct_nz_group"]
    assert found.to_dict() == shares.to_dict()
    tab.button("Show cells and map").click()
    assert len(pd.read_csv(tab.save("Save map as CSV"))) == 30

    cells = layouts.geo_triples(folder := tmp_path / "geo")["cells"]
    names = [cell.partition("_")[2] for cell in cells]
    places = pd.DataFrame({"UMAP_1": range(54), "UMAP_2": [1.5, 2.5] * 27}, names)
    places.to_csv(folder / "map.csv")
    tab.choose(sorted(folder.iterdir()))
    expect(tab.panel).to_contain_text("Joined 2 samples: 'GSM1_ctrl', 'GSM2_stim'.")
    expect(tab.panel).to_contain_text("map.csv matches 54 of 54 cells")
    tab.field("Group by").select_option("sample")
    tab.run()
    expect(tab.panel).to_contain_text("30 cells against the other 24")
    tab.button("Show cells and map").click()
    assert len(pd.read_csv(tab.save("Save map as CSV"))) == 54
