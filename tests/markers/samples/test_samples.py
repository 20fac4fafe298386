"""The test of samples, against limma: its tables in limma/, and R itself for a real file."""

import shutil
import subprocess
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import tilewave
from support import marker_cases as cases
from support.condition_cases import study
from tilewave.runtime.blocking import wait

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")
LIMMA = Path(__file__).parent / "limma"


def markers(values, labels, **options):
    return tilewave.rank_genes_groups(values, labels, backend="cpu", **options)


def assert_limmas(table, path):
    expected = pd.read_csv(path).dropna()
    ours = table.set_index(table["names"].astype(int)).sort_index()
    assert list(ours.index) == list(expected.index)
    for column in "scores", "logfoldchanges", "pvals", "pvals_adj":
        np.testing.assert_allclose(ours[column], expected[column], rtol=1e-7, err_msg=column)


@pytest.mark.parametrize("path", sorted(LIMMA.glob("*.csv")), ids=lambda path: path.stem)
def test_simulations_agree_with_limma(path):
    table, rng = pd.read_csv(path), np.random.default_rng(0)
    sums = table.filter(like=".s")
    cells = np.concatenate([rng.multinomial(sums[name], [0.1] * 10).T for name in sums])
    side, pair, sample = np.array([name.split(".") for name in sums]).repeat(10, axis=0).T
    pairing = {"pair": pair} if len(set(pair)) > 1 else {}
    result = markers(cells, side, sample=sample, reference="a", **pairing)
    assert_limmas(result.to_pandas(), path)
    gene = table.dropna().index[0]
    values = pd.DataFrame(result.sample_values(gene)).set_index("sample")
    assert values["counts"]["s0"] == sums.iloc[gene, 0]
    assert values["log2_cpm"]["s0"] == pytest.approx(table["first_log2_cpm"][gene])
    if path.stem == "paired":
        # A column of donors alone says as much.
        assert_limmas(markers(cells, side, sample=pair).to_pandas("b"), path)


def test_kang_agrees_with_limma(shared_data, tmp_path):
    data = anndata.read_h5ad(shared_data("expression/h5ad/kang_counts.h5ad"))
    look = ["Rscript", "-e", "find.package('edgeR')"]
    if not shutil.which("Rscript") or subprocess.run(look, capture_output=True).returncode:
        pytest.skip("needs R with edgeR")
    obs, tables = data.obs.astype(str), {}
    donor, side = obs["sample_id"].str[4:], obs["group_id"].map({"ctrl": "a", "stim": "b"})
    for pair in None, donor:
        options = {"sample": obs["sample_id"], "pair": pair, "reference": "a"}
        parts = markers(data.X, side, within=obs["cluster_id"], **options).within
        names = side + "." + ("0" if pair is None else donor) + "." + obs["sample_id"]
        for kind, result in (parts | {None: markers(data.X, side, **options)}).items():
            own = (obs["cluster_id"] == kind) | (kind is None)
            path = tmp_path / f"{len(tables)}.csv"
            data.to_df()[own].groupby(names[own]).sum().T.to_csv(path, index=False)
            tables[path] = result.to_pandas()
    subprocess.run(["Rscript", LIMMA / "voom.R", *tables], check=True)
    assert len(tables) == 12
    for path, table in tables.items():
        assert_limmas(table, path)


@pytest.mark.parametrize("paired", [False, True])
def test_donor_effects_alone_call_next_to_nothing(paired):
    counts, columns = study(10, paired, n_cells=100, n_genes=300)
    options = {"reference": "ctrl", "max_padj": 0.05}
    assert len(markers(counts, columns["condition"], **options).to_pandas()) > 20
    result = markers(counts, columns["condition"], sample=columns["donor"], **options)
    assert len(result.to_pandas()) <= 1
    assert ("unpaired" not in result.summary) == paired


def test_no_layout_or_budget_changes_the_table_and_logarithms_of_counts_will_do():
    counts, columns = study()

    def table(values, *how):
        run = cases.run_markers(values, columns["condition"], "cpu", *how, sample=columns["sample"])
        return wait(run).to_pandas()

    expected = table(counts)
    assert "auc" not in expected
    for layout in cases.LAYOUTS:
        pd.testing.assert_frame_equal(table(counts, layout, 0.1), expected, check_exact=True)
    pd.testing.assert_frame_equal(table(np.log1p(counts)), expected, check_exact=True)
    assert len(table(counts * np.float32(0.97))) > 200


def test_of_several_groups_each_is_tested_with_its_reference_alone():
    counts, columns = study(7)
    dose = np.array(["none", "low", "high"] * 2 + ["odd"])[[int(d[1]) for d in columns["donor"]]]
    options = {"sample": columns["donor"], "reference": "none"}
    result = markers(counts, dose, **options)
    assert result.groups == ("high", "low")
    assert result.warnings[0].startswith("Skipped 'odd'. There are too few samples")
    alone = markers(counts, dose, subset=np.isin(dose, ["low", "none"]), **options)
    pd.testing.assert_frame_equal(result.to_pandas("low"), alone.to_pandas())
    table = alone.table("low")
    shares = (counts[dose == "low"] > 0).mean(axis=0)[table["names"].astype(int)]
    np.testing.assert_allclose(table["pct_nz_group"], shares)


def test_a_sample_of_few_cells_is_left_out_of_the_test_and_of_the_sums():
    counts, columns = study()
    donor, condition = columns["donor"], columns["condition"]
    few = (donor != "d0") | (np.cumsum(donor == "d0") < 10)
    result = markers(counts, condition, sample=donor, subset=few, reference="ctrl")
    assert result.warnings == ("Left out 1 sample of fewer than 10 cells: 'd0' in 'ctrl'.",)
    without = markers(counts, condition, sample=donor, subset=donor != "d0", reference="ctrl")
    pd.testing.assert_frame_equal(result.to_pandas(), without.to_pandas())
    sums, samples = result.sample_sums()
    assert list(sums) == ["gene", *samples["name"]] == ["gene", "d2", "d4", "d1", "d3", "d5"]
    np.testing.assert_array_equal(sums["d3"], counts[donor == "d3"].sum(axis=0))


COUNTS, COLUMNS = study()
DONOR = COLUMNS["donor"]
NORMALISED = COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e4


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (COUNTS, {"sample": COLUMNS["condition"]}, "too few samples: 'ctrl' has 1 sample"),
        (COUNTS, {"sample": np.arange(240)}, "0 samples of 10 cells or more, and 120 with fewer"),
        (COUNTS, {"pair": DONOR}, "no donor or batch has samples of both"),
        (COUNTS, {"pair": np.where(DONOR == "d1", "d0", DONOR)}, "only one donor or batch"),
        (COUNTS, {"pair": COLUMNS["cell_type"]}, "has cells of several donors or batches"),
        (np.log1p(NORMALISED), {}, "needs raw counts, and the values are log-normalised"),
        (NORMALISED, {}, "needs raw counts, and the values are normalised"),
        (COUNTS - COUNTS.mean(axis=0), {}, "needs raw counts, and the values are scaled"),
        (COUNTS * (np.arange(120) == 0), {}, "too few counts"),
        (COUNTS * (DONOR != "d2")[:, None], {}, "no counts at all"),
        (np.ones_like(COUNTS), {}, "do not vary"),
        (np.where(np.arange(120) == 3, -1, COUNTS), {}, "'3' has negative values"),
        (COUNTS, {"sample": None, "pair": DONOR}, "name their column too"),
        (COUNTS, {"per_cell": True}, "cannot go with the test of cells"),
        (COUNTS, {"block": DONOR}, "cannot go with --block"),
        (COUNTS, {"preset": "seurat"}, "cannot go with a preset"),
        (COUNTS, {"sample": "donor"}, "a label for each cell"),
        (COUNTS, {"sample": DONOR[1:]}, "239 labels in sample"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_tested_is_explained(values, options, message):
    with pytest.raises(tilewave.InputError, match=message):
        markers(values, COLUMNS["condition"], **{"sample": DONOR} | options)
