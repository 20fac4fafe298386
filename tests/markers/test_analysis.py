"""Normalising, subsets, filters and presets."""

import numpy as np
import pytest
from scipy import stats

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
    return oracles.log_normalised(COUNTS)


@pytest.mark.parametrize("layout", [*cases.LAYOUTS[:5], "file"])
def test_counts_are_normalised_in_any_layout_and_chunks(backend, logged, layout):
    result = run(COUNTS, backend, layout, normalize=None, max_memory_mb=0.2)
    cases.assert_same_sums(cases.sums_of(result), cases.sums_of(run(logged)))
    assert result.normalized and not result.warnings


@pytest.mark.parametrize("layout", [*cases.LAYOUTS[:5], "file"])
def test_equal_proportions_are_ties(backend, layout):
    counts = np.array([[1, 40]] * 10 + [[3, 120]] * 10, np.float32)
    result = run(counts, backend, layout, np.arange(20) // 10, normalize=None)
    assert result.table(0)["scores"].tolist() == [0, 0]
    multiples = COUNTS[:1] * np.arange(1, 901, dtype=np.float32)[:, None]
    assert not run(multiples, backend, layout, normalize=None).to_pandas()["scores"].any()


@pytest.mark.parametrize("layout", cases.LAYOUTS[:5])
@pytest.mark.parametrize("decimals", [1, 2, 3])
def test_equal_proportions_of_estimated_counts_are_ties(layout, decimals):
    whole = np.random.default_rng(decimals).integers(1, 40 * 10**decimals, 40)
    multiples = whole * (1 + np.arange(900)[:, None] % 9)
    estimated = (multiples / 10**decimals).astype(np.float32)
    assert not run(estimated, "cpu", layout, normalize=True).to_pandas()["scores"].any()


def test_counts_per_million_keep_their_ties():
    cpm = (COUNTS / COUNTS.sum(axis=1, keepdims=True, dtype=float).clip(1) * 1e6).astype(np.float32)
    found, expected = (cases.sums_of(run(each, normalize=None)) for each in (cpm, COUNTS))
    np.testing.assert_array_equal(found["rank_sum"], expected["rank_sum"])


def test_normalising_what_is_not_counts_is_questioned(logged):
    assert "do not look like counts" in run(RNG.random((900, 40), "f4"), normalize=True).warnings[0]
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
    kept = whole.query("pvals_adj <= 1e-3 and abs(logfoldchanges) >= 1 and pct_nz_group >= 0.5")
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


def test_seurats_filters_take_either_share_and_no_gene_that_the_group_lacks():
    labels = np.repeat([0, 1], [4, 400])
    values = np.zeros((404, 3), np.float32)
    values[:4, 0], values[4:, 1], values[4:12, 2] = 2.5, 8.5, 0.7

    def genes(**filters):
        return run(values, labels=labels, preset="seurat", **filters).table(0)["names"].tolist()

    whole = cases.in_gene_order(run(values, labels=labels, preset="seurat"), 0)
    assert whole["logfoldchanges"][2] > 1
    assert genes(min_pct=0.5) == genes(min_logfc=1) == ["0", "1"]
    assert (genes(direction="up"), genes(direction="down")) == (["0"], ["1"])


@pytest.mark.filterwarnings("error")
def test_raw_counts_under_the_seurat_preset_earn_only_our_own_warning():
    result = run(COUNTS * 1000, preset="seurat")
    assert len(result.to_pandas()) == 3 * 40
    assert [warning[:27] for warning in result.warnings] == ["The values look like counts"]
