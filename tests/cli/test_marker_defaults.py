"""Which values, cells and genes a run of `tilewave markers` takes."""

import io

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from support.marker_oracles import log_normalised
from tilewave.cli.main import main

RNG = np.random.default_rng(0)
GROUPS = np.arange(120) % 2
# One group is sequenced deeper, so that counts as they are give other signs.
COUNTS = RNG.poisson(RNG.lognormal(0, 0.7, (2, 30))[GROUPS] * (1 + 3 * GROUPS[:, None]))
EVEN_COUNTS = np.rint(COUNTS / COUNTS.sum(axis=1, keepdims=True) * 100)
LOGGED = log_normalised(COUNTS)
VALUES = {
    "counts": COUNTS.astype(np.float32),
    "log": LOGGED,
    "log2": LOGGED / np.log(2),
    "cpm": COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e6,
    "scaled": stats.zscore(LOGGED),
    "uncentred": LOGGED / LOGGED.std(axis=0, ddof=1),
    "zeros": 0 * LOGGED,
    "log of counts": np.log1p(COUNTS),
    "log of even counts": np.log1p(EVEN_COUNTS),
    "0 to 1": LOGGED / LOGGED.max(axis=0),
    "ambient": (COUNTS > 12).astype(np.float32),
    "counts and a score": np.column_stack([COUNTS, np.linspace(-3, 3, 120)]),
    "noise": RNG.random(COUNTS.shape),
}


@pytest.fixture
def markers(capsys):
    def run(*arguments):
        status = main(["markers", "--backend", "cpu", *map(str, arguments)])
        csv, messages = capsys.readouterr()
        table = None if status else pd.read_csv(io.StringIO(csv), dtype={"group": str})
        return table, messages

    return run


@pytest.fixture
def h5ad(tmp_path):
    def write(X, raw=None, labels=GROUPS, uns=None, **layers):
        def stored(kind):
            return sparse.csr_matrix(VALUES[kind])

        data = anndata.AnnData(stored(X), uns=uns, layers={n: stored(k) for n, k in layers.items()})
        data.obs["g"] = pd.Categorical(labels)
        if raw:
            data.raw = anndata.AnnData(stored(raw))
        data.write_h5ad(tmp_path / "cells.h5ad")
        return tmp_path / "cells.h5ad", "--groupby", "g"

    return write


def assert_is_test_of(table, values, own=GROUPS == 0, other=GROUPS == 1, folds=True):
    found = table[table["group"] == "0"].sort_values("names")
    own, other = values[own].astype(float), values[other].astype(float)
    test = stats.mannwhitneyu(own, other, method="asymptotic", use_continuity=False)
    np.testing.assert_allclose(found["pvals"], test.pvalue, rtol=1e-6)
    if folds:
        expected = np.log2(np.expm1(own.mean(axis=0)) / np.expm1(other.mean(axis=0)))
        np.testing.assert_allclose(found["logfoldchanges"], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("matrices", "flags", "used", "done"),
    [
        ({"X": "counts"}, [], "X", "Counts were normalised"),
        ({"X": "cpm"}, [], "X", "linear scale were normalised"),
        ({"X": "log", "raw": "counts"}, [], "X", "as they are"),
        ({"X": "counts", "lognorm": "log"}, [], "layer lognorm", "as they are"),
        ({"X": "counts", "imputed": "noise"}, [], "X", "Counts were normalised"),
        ({"X": "scaled", "raw": "log", "counts": "counts"}, [], "raw", "as they are"),
        ({"X": "zeros", "n": "counts"}, [], "layer n", "Counts were normalised"),
        ({"X": "scaled", "raw": "counts"}, [], "raw", "Counts were normalised"),
        ({"X": "uncentred", "a": "cpm", "b": "counts"}, [], "layer b", "Counts were normalised"),
        ({"X": "log", "counts": "counts"}, ["--layer", "counts"], "layer counts", "normalised to"),
        ({"X": "log", "raw": "counts"}, ["--layer", "raw"], "raw", "Counts were normalised"),
        ({"X": "counts", "raw": "log"}, ["--no-raw"], "X", "Counts were normalised"),
        ({"X": "log", "umi": "counts"}, ["--normalize"], "layer umi", "Counts were normalised"),
        ({"X": "log", "raw": "log of counts"}, [], "X", "Log-normalised"),
        ({"X": "log of counts", "n": "counts"}, [], "layer n", "Counts were normalised"),
        ({"X": "log of counts"}, [], "X", "turned back into counts"),
        ({"X": "counts", "scvi_normalized": "noise"}, [], "X", "Counts were normalised"),
        ({"X": "0 to 1", "raw": "counts"}, [], "raw", "Counts were normalised"),
        ({"X": "scaled", "a_counts": "ambient", "counts": "counts"}, [], "layer counts", "Counts"),
        ({"X": "scaled", "a": "ambient", "b": "counts"}, ["--normalize"], "layer b", "Counts"),
        ({"X": "log2", "raw": "log", "uns": {"log1p": {"base": 2}}}, [], "raw", "natural log"),
        ({"X": "log2"}, [], "X", "base 2, judging by the values"),
        ({"X": "log2", "uns": {"log1p": {"base": 2}}}, [], "X", "base 2, as the file records"),
        ({"X": "log2"}, ["--log-base", 2], "X", "base 2, as given"),
        ({"X": "counts", "uns": {"log1p": {"base": 2}}}, [], "X", "Counts were normalised"),
    ],
)
def test_every_way_of_storing_the_data_gives_one_table(markers, h5ad, matrices, flags, used, done):
    table, messages = markers(*h5ad(**matrices), *flags)
    line = messages.splitlines()[0]
    assert line.startswith(f"Using {used} of") and done in line
    assert "Warning" not in messages
    assert_is_test_of(table, LOGGED)


def test_logarithms_are_not_normalised_again(markers, h5ad):
    table, messages = markers(*h5ad("log"), "--normalize")
    assert "not normalised again" in messages
    assert_is_test_of(table, LOGGED)


@pytest.mark.parametrize(
    ("values", "flags"), [("log of even counts", []), ("log of counts", ["--no-normalize"])]
)
def test_logarithms_of_counts_stay_if_of_one_depth_or_if_asked(markers, h5ad, values, flags):
    table, messages = markers(*h5ad(values), *flags)
    assert "Logarithms of whole numbers (natural log) were tested as they are" in messages
    assert ("Warning" in messages) == bool(flags)
    assert_is_test_of(table, VALUES[values].astype(np.float32))


def test_logarithms_of_even_counts_are_normalised_if_asked(markers, h5ad):
    table, _ = markers(*h5ad("log of even counts"), "--normalize")
    assert_is_test_of(table, log_normalised(EVEN_COUNTS))


def test_counts_beside_a_signed_column_are_refused_by_its_name(markers, h5ad):
    table, messages = markers(*h5ad("counts and a score"))
    assert table is None and "holds counts, but '30' has negative values" in messages


def test_a_given_base_makes_small_whole_numbers_logarithms(markers, h5ad):
    assert "(base 2, as given) were tested" in markers(*h5ad("ambient"), "--log-base", 2)[1]


def test_the_share_of_a_gene_that_goes_down_is_that_of_the_others(markers, h5ad):
    down = markers(*h5ad("log"), "--direction", "down")[0]
    kept = markers(*h5ad("log"), "--direction", "down", "--min-pct", 0.8)[0]
    assert kept["names"].tolist() == down.query("pct_nz_reference >= 0.8")["names"].tolist()
    assert kept["pct_nz_group"].min() < 0.8


def test_no_normalize_keeps_counts_and_says_what_that_costs(markers, h5ad):
    table, messages = markers(*h5ad("counts"), "--no-normalize")
    assert "can have the wrong sign" in messages
    assert_is_test_of(table, COUNTS, folds=False)


@pytest.mark.parametrize("kind", ["scaled", "uncentred"])
def test_scaled_values_alone_have_no_shares_or_fold_changes(markers, h5ad, kind):
    table, messages = markers(*h5ad(kind))
    assert messages.count("Warning") == 1
    assert table[["logfoldchanges", "pct_nz_group", "pct_nz_reference"]].isna().all(axis=None)
    assert_is_test_of(table, VALUES[kind].astype(np.float32), folds=False)
    for flag in ("--min-logfc", "--min-pct"):
        assert "no shares of cells or fold changes" in markers(*h5ad(kind), flag, 0.5)[1]
    assert (markers(*h5ad(kind), "--direction", "down")[0]["scores"] < 0).all()


def test_unlabelled_cells_are_left_out_unless_kept(markers, h5ad):
    is_labelled = np.arange(120) >= 30
    file = h5ad("log", labels=np.where(is_labelled, GROUPS.astype(str), None))
    own = is_labelled & (GROUPS == 0)
    table, messages = markers(*file)
    assert "Left out 30 unlabelled cells" in messages
    assert_is_test_of(table, LOGGED, own, is_labelled & ~own)
    assert_is_test_of(markers(*file, "--keep-unlabelled")[0], LOGGED, own, ~own)
    assert "rest includes 30 unlabelled cells" in markers(*file, "--preset", "scanpy")[1]


def test_the_scanpy_preset_takes_raw_as_it_is_and_warns(markers, h5ad):
    table, messages = markers(*h5ad("log", raw="counts"), "--preset", "scanpy")
    assert "Using raw" in messages and "can have the wrong sign" in messages
    ranks = stats.ranksums(COUNTS[GROUPS == 0], COUNTS[GROUPS == 1])
    found = table[table["group"] == "0"].sort_values("names")
    np.testing.assert_allclose(found["scores"], ranks.statistic)


def test_filters_go_both_ways_unless_a_direction_is_given(markers, h5ad):
    def genes(*flags):
        return markers(*h5ad("log"), "--groups", 0, *flags)[0]["names"].tolist()

    whole = markers(*h5ad("log"), "--groups", 0)[0]
    up = whole.query("scores > 0 and logfoldchanges >= 2")["names"].tolist()
    down = whole.query("scores < 0 and logfoldchanges <= -2")["names"].tolist()
    assert len(up) and len(down) > 2
    assert genes("--min-logfc", 2) == whole.query("abs(logfoldchanges) >= 2")["names"].tolist()
    assert genes("--min-logfc", 2, "--direction", "up") == up
    assert genes("--min-logfc", 2, "--direction", "down", "--n-genes", 2) == down[::-1][:2]
    assert "direction 'down'" in markers(*h5ad("log"), "--min-logfc", -1)[1]


def test_real_counts_give_the_figures_of_normalising_them(markers, shared_data):
    path = shared_data("expression/h5ad/pbmc4k_counts_csc.h5ad")
    table = markers(path, "--groupby", "cluster", "--groups", 6)[0].set_index("names")
    assert table.loc["g697", "scores"] == pytest.approx(-16.3, abs=0.05)
    assert table.loc["g827", "logfoldchanges"] == pytest.approx(-0.07, abs=0.005)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("FindAllMarkers_unfiltered", ""),
        ("FindAllMarkers_onlypos_0.25", "--direction up --min-pct 0.25 --min-logfc 0.25"),
        ("FindMarkers_0_vs_2", "--groups 0 --reference 2"),
    ],
)
def test_the_seurat_preset_gives_seurats_own_tables(markers, shared_data, name, flags):
    folder = shared_data("expression/r")
    data = [folder / "ps_counts.csv", "--labels", folder / "ps_meta.csv"]
    table, _ = markers(*data, "--groupby", "RNA_snn_res.1", "--preset", "seurat", *flags.split())
    theirs = pd.read_csv(folder / f"seurat551_{name}.csv", index_col=0, dtype={"cluster": str})
    if "gene" not in theirs:
        theirs = theirs.assign(gene=theirs.index, cluster="0")
    if "onlypos" in name:
        # FindAllMarkers also cuts its table at return.thresh.
        table = table[table["pvals"] < 0.01]
    both = table.merge(theirs, left_on=["group", "names"], right_on=["cluster", "gene"])
    assert len(both) == len(table) == len(theirs)
    np.testing.assert_allclose(both["pvals"], both["p_val"].fillna(1), rtol=1e-9)
    np.testing.assert_allclose(both["pvals_adj"], both["p_val_adj"].fillna(1), rtol=1e-9)
    np.testing.assert_allclose(both["logfoldchanges"], both["avg_log2FC"], atol=1e-5)


@pytest.mark.parametrize("flags", [["--min-logfc", 1], ["--direction", "up"]])
def test_a_gene_that_a_group_lacks_is_no_marker_of_it(markers, shared_case, flags):
    path = shared_case("markers/seurat-absent-gene/b.h5ad")
    table, _ = markers(path, "--groupby", "g", "--groups", "tiny", "--preset", "seurat", *flags)
    assert table["names"].tolist() == [1]


def test_a_numeric_column_named_by_groupby_is_labels_and_no_gene(markers, tmp_path):
    frame = pd.DataFrame(COUNTS).add_prefix("GENE").rename(index="cell{}".format)
    frame.assign(stim=GROUPS).to_csv(path := tmp_path / "m.csv")
    table, _ = markers(path, "--groupby", "stim", "--orientation", "cells-in-rows")
    assert_is_test_of(table.assign(names=table["names"].str[4:].astype(int)), LOGGED)
