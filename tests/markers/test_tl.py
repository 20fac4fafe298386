"""`tilewave.tl.rank_genes_groups` and the presets, held against scanpy."""

import subprocess
import sys

import anndata
import matplotlib
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from scipy import sparse

import tilewave
from support.marker_oracles import log_normalised
from tilewave import InputError
from tilewave.markers import result as statistics

KEY = "rank_genes_groups"
ODD_GENES = np.arange(30) % 2 == 1


def counts_and_labels():
    rng = np.random.default_rng(3)
    codes = rng.integers(0, 4, 240)
    counts = rng.poisson(rng.gamma(1, 2, (4, 30))[codes]).astype(np.float32)
    return counts, np.array(["10", "2", "T cell", "B"])[codes]


def cells(store=sparse.csr_matrix):
    counts, labels = counts_and_labels()
    logged = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 100)
    adata = anndata.AnnData(store(logged), layers={"root": store(np.sqrt(counts))})
    adata.var_names = [f"g{gene}" for gene in range(30)]
    adata.obs["kind"], adata.var["odd"] = labels, ODD_GENES
    adata.raw = anndata.AnnData(store(np.log1p(counts)), var=adata.var)
    return adata


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    assert ours["params"] == theirs["params"]
    for name in ours.keys() - {"params"}:
        found, expected = ours[name], theirs[name]
        assert type(found) is type(expected)
        if name.startswith("pts"):
            pd.testing.assert_frame_equal(found, expected)
            continue
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        for group in found.dtype.names:
            if name == "names":
                assert list(found[group]) == list(expected[group])
            else:
                slack = 1e-5 if name == "logfoldchanges" else 0
                np.testing.assert_allclose(found[group], expected[group], rtol=1e-6, atol=slack)


def by_scanpy(adata, **options):
    return sc.tl.rank_genes_groups(adata, "kind", method="wilcoxon", copy=True, **options).uns


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_raw": False, "tie_correct": True, "pts": True, "n_genes": 5},
        {"use_raw": False, "layer": "root", "corr_method": "bonferroni", "n_genes": 99},
        {"mask_var": "odd", "pts": True, "rankby_abs": True},
        {"mask_var": ODD_GENES, "corr_method": "bonferroni", "key_added": "other"},
        {"groups": ["T cell", "2"], "pts": True},
        {"groups": [10, 2], "reference": "B", "pts": True, "tie_correct": True},
        {"reference": "10", "pts": True, "n_genes": 7, "rankby_abs": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_it_stores_what_scanpy_stores(options, backend, monkeypatch):
    # Three groups to a block, and one left over.
    monkeypatch.setattr(statistics, "_MOST_RECORDS", 90)
    adata, key = cells(), options.get("key_added", KEY)
    expected = by_scanpy(adata, **options)[key]
    assert tilewave.tl.rank_genes_groups(adata, "kind", backend=backend, **options) is None
    assert_same(adata.uns[key], expected)


def test_the_base_of_the_logarithm_and_unlabelled_cells_count_as_in_scanpy():
    adata = cells(np.array)
    adata.uns["log1p"] = {"base": 2}
    adata.obs.loc[adata.obs_names[:9], "kind"] = None
    with pytest.warns(tilewave.TilewaveWarning, match="rest includes 9 unlabelled cells"):
        copied = tilewave.tl.rank_genes_groups(adata, "kind", pts=True, copy=True)
    assert KEY not in adata.uns
    assert_same(copied.uns[KEY], by_scanpy(adata, pts=True)[KEY])


def test_counts_in_raw_are_tested_as_in_scanpy_with_a_warning():
    adata = cells()
    adata.raw = anndata.AnnData(counts_and_labels()[0], var=adata.var)
    with pytest.warns(tilewave.TilewaveWarning, match="counts.*can have the wrong sign"):
        tilewave.tl.rank_genes_groups(adata, "kind")
    assert_same(adata.uns[KEY], by_scanpy(adata)[KEY])


@pytest.mark.parametrize("reference", ["rest", "2"])
def test_means_can_be_taken_on_linear_scale(backend, reference):
    adata = cells(np.array)
    options = {"reference": reference, "backend": backend, "use": "X", "out": True}
    found = tilewave.tl.rank_genes_groups(adata, "kind", mean_in_log_space=False, **options)
    linear, kind = np.expm1(adata.to_df()), adata.obs["kind"]
    other = kind != "B" if reference == "rest" else kind == reference
    folds = np.log2((linear[kind == "B"].mean() + 1e-9) / (linear[other].mean() + 1e-9))
    np.testing.assert_allclose(found["logfoldchanges"]["B"], folds[found["names"]["B"]], atol=1e-5)


def test_use_mask_and_out_are_the_newer_forms_of_layer_mask_var_and_storing():
    adata = cells()
    found = tilewave.tl.rank_genes_groups(
        adata, "kind", use="layers.root", mask="var.odd", out=True
    )
    assert KEY not in adata.uns
    assert_same(found, by_scanpy(adata, layer="root", use_raw=False, mask_var="odd")[KEY])


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_backed_objects_and_views(store, tmp_path):
    adata = cells(store)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for use_raw in (True, False):
        tilewave.tl.rank_genes_groups(backed, "kind", use_raw=use_raw)
        assert_same(backed.uns[KEY], by_scanpy(adata, use_raw=use_raw)[KEY])
    kept = (adata.obs["kind"] != "B").to_numpy()
    view = adata[kept]
    expected = by_scanpy(view)[KEY]
    tilewave.tl.rank_genes_groups(view, "kind")
    assert_same(view.uns[KEY], expected)
    assert KEY not in adata.uns
    with pytest.raises(InputError, match="copy=True"):
        tilewave.tl.rank_genes_groups(backed[kept], "kind")
    assert_same(tilewave.tl.rank_genes_groups(backed[kept], "kind", copy=True).uns[KEY], expected)


def test_scanpy_reads_filters_plots_and_saves_it(tmp_path):
    matplotlib.use("agg")
    adata, theirs = cells(), cells()
    tilewave.tl.rank_genes_groups(adata, "kind", pts=True)
    sc.tl.rank_genes_groups(theirs, "kind", pts=True, method="wilcoxon")
    adata.write_h5ad(tmp_path / "cells.h5ad")
    saved = anndata.read_h5ad(tmp_path / "cells.h5ad")
    for each in (saved, theirs):
        sc.tl.filter_rank_genes_groups(each, max_out_group_fraction=0.8)
    for key in (KEY, f"{KEY}_filtered"):
        found, expected = (sc.get.rank_genes_groups_df(a, None, key=key) for a in (saved, theirs))
        pd.testing.assert_frame_equal(found, expected, atol=1e-5)
    plot = sc.pl.rank_genes_groups_dotplot(adata, n_genes=1, dendrogram=False, return_fig=True)
    assert list(plot.var_names) == list(theirs.uns[KEY]["names"][0])


def test_the_plain_function_normalises_and_filters_as_scanpy_would():
    counts, labels = counts_and_labels()
    adata = anndata.AnnData(log_normalised(counts))
    adata.obs["kind"] = labels
    sc.tl.rank_genes_groups(adata, "kind", method="wilcoxon", pts=True)
    expected = sc.get.rank_genes_groups_df(adata, "B")
    expected = expected.query(
        "pvals_adj <= 1e-3 and abs(logfoldchanges) >= 1 and pct_nz_group >= 0.95"
    )
    found = tilewave.rank_genes_groups(
        counts, labels, normalize=True, preset="scanpy", max_padj=1e-3, min_logfc=1, min_pct=0.95
    ).table("B")
    assert len(expected)
    assert list(found["names"]) == list(expected["names"])
    np.testing.assert_allclose(found["pvals_adj"], expected["pvals_adj"], rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "t-test"}, "only the Wilcoxon"),
        ({"groupby": "type"}, "Choose from 'kind'"),
        ({"layer": "counts"}, "Choose from 'root'"),
        ({"layer": "root", "use_raw": True}, "two matrices"),
        ({"use": "obsm.X_pca"}, "'layers.name'"),
        ({"out": True, "copy": True}, "cannot go together"),
        ({"mask_var": "even"}, "Choose from 'odd'"),
        ({"mask_var": "odd"}, "adata.raw has 30"),
        ({"mask_var": [1, 2]}, "True or False"),
        ({"reference": "NK"}, "Unknown reference"),
        ({"n_genes": 0}, "1 or more"),
        ({"adata": np.ones((4, 4))}, "Expected an AnnData"),
    ],
)
def test_a_refusal_says_why_and_keeps_earlier_results(options, message):
    adata = cells()[:, :20].copy()
    adata.uns[KEY] = "earlier"
    with pytest.raises(InputError, match=message):
        tilewave.tl.rank_genes_groups(**{"adata": adata, "groupby": "kind"} | options)
    assert adata.uns[KEY] == "earlier"


def test_a_lone_cell_is_skipped_with_a_warning_at_the_callers_line():
    adata = cells()
    adata.obs.loc[adata.obs_names[0], "kind"] = "lone"
    with pytest.warns(tilewave.TilewaveWarning, match="'lone'") as caught:
        tilewave.tl.rank_genes_groups(adata, "kind", pts=True)
    assert caught[0].filename == __file__
    assert list(adata.uns[KEY]["pts"]) == ["2", "10", "B", "T cell"]


def test_it_is_there_without_importing_anndata_or_pandas():
    code = "import sys, tilewave; tilewave.tl.rank_genes_groups; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"anndata", "pandas"} & set(modules)
