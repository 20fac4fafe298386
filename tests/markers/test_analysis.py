"""Normalising, subsets, filters and presets."""

import warnings

import anndata
import numpy as np
import pytest
import scanpy
from scipy import sparse, stats

from support import marker_cases as cases
from support import marker_oracles as oracles
from tilewave import InputError
from tilewave.core.labels import Labels
from tilewave.runtime.blocking import wait

RNG = np.random.default_rng(0)
LABELS = np.arange(900) % 3
COUNTS = RNG.poisson(RNG.lognormal(-1, 1, (3, 40))[LABELS]).astype(np.float32)
COUNTS[7] = 0


def run(dense, backend="cpu", layout="csr", labels=LABELS, **options):
    return wait(cases.run_markers(dense, labels, backend, layout, **options))


@pytest.fixture(scope="module")
def logged():
    data = anndata.AnnData(sparse.csc_matrix(COUNTS))
    with warnings.catch_warnings(action="ignore"):
        scanpy.pp.normalize_total(data, target_sum=1e4)
    scanpy.pp.log1p(data)
    return data.X.toarray()


@pytest.mark.parametrize("layout", [*cases.LAYOUTS[:5], "file"])
def test_normalising_in_chunks_makes_scanpys_ties(backend, logged, layout):
    result = run(COUNTS, backend, layout, normalize=True, max_memory_mb=0.2)
    cases.assert_same_sums(cases.sums_of(result), cases.sums_of(run(logged)))
    assert not result.warnings


def test_normalising_what_is_not_counts_is_questioned(logged):
    assert "do not look like counts" in run(logged, normalize=True).warnings[0]
    with pytest.raises(InputError, match="negative values"):
        run(COUNTS - 1, normalize=True)


def test_a_nan_is_named_where_it_stands_before_normalising():
    counts = COUNTS.copy()
    counts[5, 30] = np.nan
    with pytest.raises(InputError, match="gene '30' in cell at index 5"):
        run(counts, layout="csc", normalize=True, max_memory_mb=0.2)


@pytest.mark.parametrize("reference", ["rest", "1"])
def test_a_subset_is_as_if_the_other_cells_were_not_there(backend, logged, reference):
    included = np.arange(900) % 7 < 3
    labels = Labels.of(LABELS).restricted_to(included)
    actual = run(logged, backend, labels=labels, reference=reference)
    expected = run(logged[included], labels=LABELS[included], reference=reference)
    cases.assert_same_sums(cases.sums_of(actual), cases.sums_of(expected))
    assert actual.to_pandas().equals(expected.to_pandas())


def test_filters_apply_before_the_top_genes(logged):
    whole = run(logged).to_pandas("0")
    kept = whole.query("pvals_adj <= 1e-3 and logfoldchanges >= 1 and pct_nz_group >= 0.5")
    filtered = run(logged, max_padj=1e-3, min_logfc=1, min_pct=0.5, n_genes=len(kept) - 1)
    assert 2 < len(kept) < 20
    assert filtered.to_pandas("0").equals(kept[:-1].reset_index(drop=True))


def test_the_scanpy_preset_gives_scanpys_defaults(logged):
    result = run(logged, preset="scanpy")
    tables = {group: cases.in_gene_order(result, group) for group in result.groups}
    oracles.assert_matches_scanpy(tables, logged, LABELS)


@pytest.mark.parametrize("reference", ["rest", "1"])
def test_the_seurat_preset_follows_seurat_5(backend, logged, reference):
    options = {"preset": "seurat", "reference": reference, "normalize": True, "max_memory_mb": 0.2}
    columns = cases.in_gene_order(run(COUNTS, backend, **options), "0")
    own = logged[LABELS == 0].astype(float)
    other = logged[LABELS != 0 if reference == "rest" else LABELS == 1].astype(float)
    p = stats.mannwhitneyu(own, other, method="asymptotic", use_continuity=True).pvalue
    levels = [np.log2((np.expm1(side).sum(axis=0) + 1) / len(side)) for side in (own, other)]
    np.testing.assert_allclose(columns["pvals"], p, rtol=1e-9)
    np.testing.assert_allclose(columns["pvals_adj"], np.minimum(p * 40, 1), rtol=1e-9)
    np.testing.assert_allclose(columns["logfoldchanges"], levels[0] - levels[1], atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_raw_counts_under_the_seurat_preset_earn_only_our_own_warning():
    result = run(COUNTS * 1000, preset="seurat")
    assert len(result.to_pandas()) == 3 * 40
    assert [warning[:27] for warning in result.warnings] == ["The values look like counts"]
