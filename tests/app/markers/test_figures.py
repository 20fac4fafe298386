import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from scipy import special

from support.findings import drawn, find, saved, simulated_cells
from tilewave.app.markers.figures.gene_list import find_genes
from tilewave.app.markers.figures.rows import OTHER_CELLS
from tilewave.app.markers.state import state
from tilewave.core.errors import InputError

COUNTS = simulated_cells()
LOGS = sc.pp.log1p(sc.pp.normalize_total(COUNTS, target_sum=1e4, copy=True), copy=True)
GENES = ["g8", "g0", "g21"]


def cells_of(values, labels):
    obs = pd.DataFrame({"kind": labels}, map(str, range(len(labels))))
    return anndata.AnnData(np.asarray(values, np.float32), obs)


def test_the_volcano_has_no_ceiling_and_ignores_the_filters():
    cells = np.arange(3000)
    values = np.stack([(cells < 1500) & (cells >= lost) for lost in (0, 50, 100)], axis=1)
    result = find(cells_of(np.log1p(values), cells < 1500), "kind", n_genes=1)
    columns = saved(result, "True", "volcano")
    assert not columns["pvals"].any()
    tails = -(special.log_ndtr(-columns["scores"]) + np.log(2)) / np.log(10)
    heights = [point["y"] for point in drawn(result, "True", "volcano")["points"]]
    assert heights == pytest.approx(list(tails), abs=1e-3)
    assert tails[0] > tails[1] > tails[2] > 324


def test_the_volcano_tells_of_genes_that_it_cannot_place():
    values = LOGS.X.toarray()
    values[LOGS.obs.kind == "a", 10:13] = 0
    result = find(cells_of(values, list(LOGS.obs.kind)), "kind")
    figure, folds = drawn(result, "a", "volcano"), saved(result, "a", "volcano").logfoldchanges
    [key] = figure["beyond"]
    assert key["side"] == -1
    assert key["words"].startswith("3 genes off the scale")
    assert f"{-folds.min():.1f} to" in key["words"]
    assert (folds.abs() > figure["edge"]).sum() == 3

    figure = drawn(find(cells_of(values - 9, list(LOGS.obs.kind)), "kind"), "a", "volcano")
    assert figure["points"] == []
    assert "40 genes with no fold change" in figure["note"]


@pytest.mark.parametrize(
    ("layout", "column", "options", "split"),
    [
        ("csr", "kind", {}, None),
        ("csr", "kind", {"preset": "seurat", "reference": "b"}, None),
        ("csr", "kind", {}, "dose"),
        ("csc", "kind", {"block": "donor"}, "dose"),
        ("csr", "dose", {"within": "kind"}, None),
        ("csr", "dose", {"within": "kind", "sample": "donor", "reference": "none"}, None),
    ],
)
def test_a_list_of_genes_has_scanpys_values(layout, column, options, split):
    cells = COUNTS.copy()
    cells.X = cells.X.asformat(layout)
    result = find(cells, column, **options)
    group = state.findings[result].result.groups[0]
    found = saved(result, group, "dots", genes="G8, g0\ng21", split=split)
    by = [column, *filter(None, [split or options.get("within")])]
    expected = sc.pl.DotPlot(LOGS, GENES, by)
    found["row"] = found.group + ("_" + found["split"] if "split" in found else "")
    assert list(found.names[:3]) == GENES
    for key, table in ("mean", expected.dot_color_df), ("pct_nz", expected.dot_size_df):
        ours = found.pivot(index="row", columns="names", values=key)
        assert len(ours) == len(table)
        np.testing.assert_allclose(ours.loc[table.index, GENES], table, rtol=1e-5)


def test_a_list_takes_one_pass_which_the_heatmap_shares(monkeypatch):
    result, lines = find(COUNTS, "kind"), []
    matrix = state.findings[result].expression.matrix
    read = matrix.read
    monkeypatch.setattr(matrix, "read", lambda own: lines.extend(own) or read(own))
    drawn(result, "a", "dots", genes="g*")
    drawn(result, "a", "dots", genes="g1 g2", split="dose")
    assert not lines
    for kind in "dots", "heatmap":
        assert len(drawn(result, "a", kind, genes="g*", split="dose")["marks"]) == 8 * 40
    assert len(lines) == COUNTS.n_obs


@pytest.mark.parametrize(
    "pasted",
    [
        "CD3E HLA-DRA ms4a1 nope",
        "cd3e,hla-dra;MS4A1\tnope\r\nCD3E\r\n",
        'c("CD3E", "HLA-DRA", "MS4A1", "nope")',
        "['CD3E', 'HLA-DRA', 'MS4A1', 'nope']",
        "CD3E|HLA\N{NON-BREAKING HYPHEN}DRA/MS4A1 (nope).",
        "\ufeff- CD3E\n- HLA-DRA\n• MS4A1.\n- nope",
    ],
)
def test_a_list_is_read_as_people_paste_it(pasted):
    assert find_genes(pasted, ["MS4A1", "CD3", "CD3E", "HLA-DRA"]) == ([2, 3, 0], ["nope"])


def test_names_with_signs_or_only_another_case_stay_apart():
    names = ["dl", "Dl", "l(2)gl", "TRAV14/DV4", "CD3 ADT"]
    assert find_genes("Dl l(2)gl trav14/dv4 cd3 adt", names) == ([1, 2, 3, 4], [])
    assert find_genes("DL", names) == ([0, 1], [])
    with pytest.raises(InputError, match="at most 300 genes"):
        find_genes("g*", [f"g{gene}" for gene in range(301)])


@pytest.mark.parametrize("options", [{}, {"reference": "b"}, {"groups": ["a", ["b", "c"]]}])
def test_top_markers_and_violins_equal_pandas_within_a_subset(options):
    result = find(LOGS, "kind", ["dose", "none"], **options)
    kept = LOGS[LOGS.obs.dose == "none"]
    rows = kept.obs.kind.astype(str)
    if "groups" in options:
        rows = rows.replace({"b": "b + c", "c": "b + c", "d": OTHER_CELLS})
    grouped = kept.to_df().groupby(rows)
    means, shares = grouped.mean(), grouped.agg(lambda each: (each != 0).mean())

    dots = saved(result, "a", "dots")
    assert set(dots.group) == set(means.index)
    assert set(dots.names[:2]) == {"g0", "g4"}
    for dot in dots.itertuples():
        expected = means.loc[dot.group, dot.names], shares.loc[dot.group, dot.names]
        assert (dot.mean, dot.pct_nz) == pytest.approx(expected, rel=1e-5)

    violins = saved(result, "a", "distribution", gene=0).set_index("group").sort_index()
    expected = grouped["g0"].describe()[["count", "25%", "50%", "75%", "max"]]
    np.testing.assert_allclose(violins[["cells", "q1", "median", "q3", "max"]], expected, rtol=1e-5)


def test_a_figure_with_no_genes_says_why():
    result = find(LOGS, "kind", min_logfc=99)
    assert drawn(result, "a", "dots")["subtitle"].startswith("No gene passes")
    figure = drawn(result, "a", "heatmap", genes="nope", split="dose")
    assert (figure["is_empty"], figure["remark"]) == (True, "Not found: 'nope'")


def test_one_of_many_groups_is_drawn_with_its_neighbours_and_the_control():
    result = find(cells_of(LOGS.X.toarray(), np.arange(1600) % 200), "kind", reference="0")
    figure = drawn(result, "150", "dots")
    assert [row["name"] for row in figure["rows"]] == ["0", *map(str, range(101, 151))]
    assert "50 of 199 groups" in figure["note"]
