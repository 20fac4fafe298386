"""What SciPy and scanpy say about a marker test."""

import warnings

import anndata
import numpy as np
import pandas as pd
import scanpy
from scipy import stats

SCANPY_COLUMNS = ("scores", "pvals", "pvals_adj", "logfoldchanges")


def log_normalised(counts):
    """Return log1p of counts per 10,000, from exact fractions."""
    totals = np.maximum(counts.sum(axis=1, keepdims=True, dtype=float), 1)
    return np.log1p(counts.astype(float) * 10_000 / totals).astype(np.float32)


def scipy_sums(dense, labels, reference):
    """Return twice each group's rank sums and its tie terms, as Python integers."""
    rank_sums, ties, ranked = [], [], None
    for group in np.unique(labels):
        if str(group) == reference:
            continue
        cells = (labels == group) | (reference == "rest" or labels == int(reference))
        if not np.array_equal(cells, ranked):
            ranked, ranks = cells, stats.rankdata(dense[cells].astype(float), axis=0)
            runs = [np.unique(gene, return_counts=True)[1].tolist() for gene in dense[cells].T]
            terms = [sum(t**3 - t for t in lengths) for lengths in runs]
        rank_sums.append([int(2 * total) for total in ranks[labels[cells] == group].sum(axis=0)])
        ties.append(terms)
    return rank_sums, ties


def assert_sums_match_scipy(sums, dense, labels, reference):
    rank_sums, ties = scipy_sums(dense, labels, reference)
    assert sums["rank_sum"][1:].tolist() == rank_sums
    terms = sums["ties"].astype(object) @ np.array([1, 2**32, 2**64], object)
    assert (terms[1:] + terms[0]).tolist() == ties


def assert_matches_mannwhitneyu(columns, own, other):
    with warnings.catch_warnings(action="ignore"):
        test = stats.mannwhitneyu(
            own.astype(float), other.astype(float), method="asymptotic", use_continuity=False
        )
    p = np.nan_to_num(test.pvalue, nan=1)
    np.testing.assert_allclose(columns["pvals"], p, rtol=1e-9, atol=1e-300)
    np.testing.assert_allclose(columns["pvals_adj"], stats.false_discovery_control(p), rtol=1e-9)
    np.testing.assert_allclose(columns["auc"], test.statistic / (len(own) * len(other)))
    np.testing.assert_array_equal(np.sign(columns["scores"]), np.sign(columns["auc"] - 0.5))
    is_scaled = min(own.min(), other.min()) < 0
    for name, cells in ("pct_nz_group", own), ("pct_nz_reference", other):
        np.testing.assert_allclose(
            columns[name], np.nan if is_scaled else (cells != 0).mean(axis=0)
        )


def pbmc68k():
    """Return the log-scale matrix and the cell types of the file that scanpy ships."""
    with warnings.catch_warnings(action="ignore"):
        data = scanpy.datasets.pbmc68k_reduced()
    return data.raw.X.toarray(), data.obs["bulk_labels"].to_numpy(str)


def assert_matches_scanpy(tables, dense, labels, log_base=None, **options):
    """`tables` maps each group to its columns in gene order."""
    with warnings.catch_warnings(action="ignore"):
        obs = pd.DataFrame({"group": pd.Categorical(labels.astype(str))})
        data = anndata.AnnData(dense.astype(float), obs, uns={"log1p": {"base": log_base}})
        scanpy.tl.rank_genes_groups(data, "group", method="wilcoxon", **options)
    assert set(tables) == set(data.uns["rank_genes_groups"]["names"].dtype.names)
    for group, columns in tables.items():
        expected = scanpy.get.rank_genes_groups_df(data, group)
        expected = expected.iloc[np.argsort(expected["names"].astype(int).to_numpy())]
        for name in SCANPY_COLUMNS:
            # scanpy stores scores and fold changes as float32.
            atol = 0 if name.startswith("pvals") else 1e-6
            np.testing.assert_allclose(columns[name], expected[name], 1e-6, atol, err_msg=name)
