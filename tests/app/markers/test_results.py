"""The tables, figures, downloads and words of each test's result."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from support.findings import ask, drawn, find, saved, simulated_cells
from tilewave.app.markers.results import actions
from tilewave.app.markers.results.description import describe_result
from tilewave.app.markers.results.methods_text import methods_line
from tilewave.app.markers.state import state

CELLS = simulated_cells()
PAIRED = {"sample": "donor", "within": "kind", "reference": "none"}
QUERY = {"start": 0, "count": 1000}


def test_all_cell_types_make_one_table_from_which_one_opens():
    number = find(CELLS, "dose", **PAIRED)
    result, source = state.findings[number].result, {"result": number, "group": "high"}
    page = ask(actions.table_page, **source, within=None, query=QUERY | {"sort": "auc"})
    assert [column["title"] for column in page["columns"]][:4] == ["Rank", "Gene", "kind", "t"]
    whole = result.to_pandas().sort_values("scores", ascending=False)
    assert [row[1:3] for row in page["rows"]] == whole[["names", "within"]].to_numpy().tolist()
    assert page["rows"][0][1:3] == ["g8", "a"]
    found = ask(actions.find_gene, **source, within=None, row=100)
    assert (found["name"], found["row"]) == (page["rows"][100][1], 100)
    copied = ask(actions.gene_list, **source, within=None, query=QUERY, count=None).split()
    assert copied == list(whole.names.unique())

    page = ask(actions.table_page, **source, within="b", query=QUERY)
    assert [row[1] for row in page["rows"]] == list(result.within["b"].table("high")["names"])
    [group] = describe_result(state.findings[number])["groups"]
    assert group["parts"][1]["comparison"] == "4 samples against the 4 of none, paired"


def test_the_overview_counts_what_the_volcano_colours_and_names_what_it_lacks():
    cells = CELLS[(CELLS.obs.kind != "d") | (CELLS.obs.donor == "d0")].copy()
    number = find(cells, "dose", **PAIRED)
    overview = drawn(number, "high", "overview")
    assert [row["within"] for row in overview["rows"]] == list("abc")
    assert overview["note"] == "Could not be tested: 'd'."
    volcano = drawn(number, "high", "volcano", within="a")
    assert volcano["title"] == "high against none in a"
    lower, higher = (side["count"] for side in volcano["sides"])
    assert (overview["rows"][0]["down"], overview["rows"][0]["up"]) == (lower, higher)
    assert higher >= 1


def test_a_genes_samples_and_the_sums_are_the_cells_counts():
    number = find(CELLS, "dose", **PAIRED)
    sums = (
        CELLS.to_df()
        .groupby([CELLS.obs[key].astype(str) for key in ("kind", "dose", "donor")])
        .sum()
    )
    values = saved(number, "high", "samples", gene=8).set_index(["within", "group", "pair"])
    np.testing.assert_array_equal(values.counts.loc[sums.index], sums.g8)
    [panel] = drawn(number, "high", "samples", gene=8, within="a")["panels"]
    assert [point["side"] for point in panel["points"]] == [1] * 4 + [0] * 4
    fold = state.findings[number].result.within["a"].table("high")["logfoldchanges"][0]
    assert panel["outcome"][0] == f"log₂ FC {fold:+.2f}"

    [packed] = ask(actions.download_sums, result=number).chunks
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        counts, samples = (pd.read_csv(archive.open(f"{n}.csv")) for n in ("counts", "samples"))
    expected = sums.loc[pd.MultiIndex.from_frame(samples[["within", "group", "sample"]])]
    np.testing.assert_array_equal(counts[samples.name].T, expected)


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        (
            {"preset": "seurat", "reference": "none", "min_pct": 0.25, "n_genes": 3},
            ["Seurat preset", "with none", "with continuity", "Bonferroni", "25%", "top 3"],
            ["voom", "Elteren"],
        ),
        ({"preset": "scanpy"}, ["without tie correction"], ["separately"]),
        ({"block": "donor", "preset": "seurat"}, ["by 'donor' (van Elteren", "without cont"], []),
        (
            PAIRED | {"n_genes": 5},
            ["Law et al. 2014", "'donor' as a fixed effect", "4 values of 'kind'", "by t are"],
            ["Wilcoxon", "Z-score", "10,000"],
        ),
    ],
)
def test_the_methods_name_the_test_and_its_settings(options, said, unsaid):
    number = find(CELLS, "dose", **options)
    line = methods_line(state.findings[number])
    assert [part for part in said + unsaid if part in line] == said
