"""Inputs that have broken other tools."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import tilewave
from support import marker_cases as cases
from support import marker_oracles as oracles
from tilewave import InputError, TilewaveWarning


def log_counts(n_cells, n_genes=4, density=0.6, seed=0):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 6, (n_cells, n_genes)) * (rng.random((n_cells, n_genes)) < density)
    return np.log1p(counts).astype(np.float32)


@pytest.fixture
def rank(backend):
    return lambda *args, **options: tilewave.rank_genes_groups(*args, backend=backend, **options)


def test_a_gene_of_mostly_zeros_is_tie_corrected(rank):
    dense, labels = log_counts(600, density=0.05), np.arange(600) % 3
    columns = cases.in_gene_order(rank(dense, labels), 0)
    oracles.assert_matches_mannwhitneyu(columns, dense[labels == 0], dense[labels != 0])


def test_swapping_group_and_reference_flips_z(rank):
    dense, labels = log_counts(90), np.array(list("ABC") * 30)
    forth = cases.in_gene_order(rank(dense, labels, reference="B"), "A")
    back = cases.in_gene_order(rank(dense, labels, reference="A"), "B")
    assert forth["scores"].any()
    assert forth["scores"].tolist() == (-back["scores"]).tolist()
    assert forth["pvals"].tolist() == back["pvals"].tolist()


@pytest.mark.parametrize("reference", ["rest", 1])
def test_empty_and_constant_genes_are_not_markers(rank, reference):
    table = rank(np.tile([0, 1.5, 0], (40, 1)), np.arange(40) % 2, reference=reference).table(0)
    assert table["scores"].tolist() == table["neg_log10_pval"].tolist() == [0, 0, 0]
    assert table["pvals"].tolist() == [1, 1, 1]
    assert table["logfoldchanges"].tolist() == [0, 0, 0]


def test_a_matrix_that_stores_nothing(rank):
    assert rank(sparse.csr_array((6, 2)), list("aaabbb")).table("a")["pvals"].tolist() == [1, 1]


@pytest.mark.parametrize("sort", ["bitonic", "radix"])
def test_fifty_thousand_against_fifty_thousand(rank, sort):
    dense, labels = log_counts(100_000, 2), np.arange(100_000) % 2
    columns = cases.in_gene_order(rank(dense, labels, reference=1, sort=sort), 0)
    oracles.assert_matches_mannwhitneyu(columns, dense[::2], dense[1::2])


@pytest.mark.parametrize(("reference", "n_tied"), [("rest", 5_000_000), ("True", 2_700_000)])
def test_ten_million_cells_with_millions_of_ties(rank, reference, n_tied):
    n_cells, n_first = 10_000_001, n_tied * 4 // 5
    assert n_tied**3 - n_tied > 2**64
    dense = np.zeros((n_cells, 1), np.float32)
    dense[:n_tied] = 1.5
    result = rank(dense, np.arange(n_cells) >= n_first, groups=[False], reference=reference)
    sums, n_zeros = cases.sums_of(result), n_cells - n_tied
    assert sums["rank_sum"][1, 0] == n_first * (2 * n_zeros + n_tied + 1)
    ties = n_tied**3 - n_tied + n_zeros**3 - n_zeros
    assert sums["ties"][:, 0].astype(object).sum(axis=0) @ [1, 2**32, 2**64] == ties > 2**64
    variance = (
        n_first * (n_cells - n_first) * (n_cells + 1) / 12 * (1 - ties / (n_cells**3 - n_cells))
    )
    z = n_first * n_zeros / 2 / variance**0.5
    assert result.table(False)["scores"][0] == pytest.approx(z, rel=1e-12)


def test_perfect_markers_keep_a_finite_and_distinct_log_p(rank):
    labels = np.arange(3000) // 1500
    dense = np.stack([(np.arange(3000) < n) * 1.5 for n in (1500, 1400, 800, 700, 20)], axis=1)
    table = rank(dense, labels).table(0)
    assert table["pvals"][0] == 0
    expected = -(np.log(2) + stats.norm.logsf(table["scores"])) / np.log(10)
    np.testing.assert_allclose(table["neg_log10_pval"], expected, rtol=1e-12)


def test_a_small_group_is_skipped_and_stays_in_the_rest(rank):
    dense = log_counts(41)
    labels = pd.Categorical(["a"] * 20 + ["b"] * 20 + ["c"], ["a", "b", "c", "unused"])
    with pytest.warns(TilewaveWarning, match="fewer than 2 cells: 'c'\\."):
        result = rank(dense, labels)
    assert result.groups == ("a", "b")
    oracles.assert_matches_mannwhitneyu(cases.in_gene_order(result, "a"), dense[:20], dense[20:])


@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical, pd.array])
def test_unlabelled_cells_are_left_out_and_na_is_a_label(rank, container):
    dense, labels = log_counts(40), container(["NA"] * 10 + ["x"] * 10 + [None, np.nan] * 10)
    result, kept = rank(dense, labels), rank(dense, labels, keep_unlabelled=True)
    assert result.group_sizes == {"NA": 10, "x": 10}
    assert result.summary.endswith("Left out 20 unlabelled cells.")
    oracles.assert_matches_mannwhitneyu(cases.in_gene_order(result, "NA"), dense[:10], dense[10:20])
    oracles.assert_matches_mannwhitneyu(cases.in_gene_order(kept, "NA"), dense[:10], dense[10:])


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ([10, 2] * 5, ("2", "10")),
        (np.array([10, 2] * 5), ("2", "10")),
        ([True, False] * 5, ("False", "True")),
        (pd.array([10, 2] * 4 + [None, 2], "Int64"), ("2", "10")),
    ],
)
def test_integers_and_booleans_are_categories(rank, labels, groups):
    assert rank(log_counts(10), labels).groups == groups


@pytest.mark.parametrize("reference", ["rest", 0])
def test_one_chosen_group_gets_the_numbers_of_the_full_run(rank, reference):
    dense, labels = log_counts(200), np.arange(200) % 5
    chosen = rank(dense, labels, groups=[3], reference=reference).to_pandas()
    full = rank(dense, labels, reference=reference).to_pandas(3)
    pd.testing.assert_frame_equal(chosen, full, check_exact=True)


@pytest.mark.parametrize("layout", cases.LAYOUTS)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_values_without_a_rank_are_refused_by_name(rank, layout, value, word):
    dense = log_counts(3000)
    dense[[2900, 2000, 5], [1, 1, 3]] = value
    names = {"gene_names": ["A", "B", "C", "D"], "cell_names": [f"c{i}" for i in range(3000)]}
    with pytest.raises(InputError, match=f"{word}, first for gene 'B' in cell 'c2000'"):
        rank(cases.in_layout(dense, layout), np.arange(3000) % 2, max_memory_mb=0.5, **names)


def test_scaled_data_keeps_its_ranks_and_loses_its_fold_changes(rank):
    dense, labels = stats.zscore(log_counts(60)), np.arange(60) % 2
    with pytest.warns(TilewaveWarning, match="values are scaled") as caught:
        columns = cases.in_gene_order(rank(dense, labels), 0)
    assert len(caught) == 1
    assert np.isnan(columns["logfoldchanges"]).all()
    oracles.assert_matches_mannwhitneyu(columns, dense[::2], dense[1::2])


@pytest.mark.parametrize("scale", [1, 0.25], ids=["whole", "fractional"])
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csc_array])
def test_counts_give_the_result_of_normalising_them(rank, container, scale):
    counts, labels = np.random.default_rng(0).poisson([1, 2000, 30], (50, 3)), np.arange(50) % 2
    result = rank(container(counts * scale), labels)
    assert "normalised to 10,000 per cell" in result.summary
    assert result.to_pandas().equals(rank(oracles.log_normalised(counts), labels).to_pandas())


def test_a_subset_never_changes_what_is_done_to_the_values(rank):
    dense = log_counts(40)
    dense[:20] = np.ceil(dense[:20])
    assert not rank(dense, np.arange(40) % 2, subset=np.arange(40) < 20).normalized


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("duplicates", [False, True])
def test_untidy_sparse_input_equals_dense_and_is_untouched(rank, kind, duplicates):
    rng = np.random.default_rng(1)
    places = [rng.choice(30, 12, replace=duplicates) for _ in range(30)]
    values = rng.choice([0.0, -0.0, 0.5, -0.5, 2.25], 30 * 12).astype(np.float32)
    matrix = kind((values, np.concatenate(places), np.arange(31) * 12), shape=(30, 30))
    before = [array.tobytes() for array in (matrix.data, matrix.indices, matrix.indptr)]
    labels = np.arange(30) % 3
    with pytest.warns(TilewaveWarning, match="scaled"):
        actual, expected = rank(matrix, labels), rank(matrix.copy().toarray(), labels)
    cases.assert_same_sums(cases.sums_of(actual), cases.sums_of(expected))
    assert before == [array.tobytes() for array in (matrix.data, matrix.indices, matrix.indptr)]


@pytest.mark.parametrize("index", [-1, 4, 2**32 + 1])
def test_a_stray_index_is_refused(rank, index):
    matrix = sparse.csr_array(log_counts(10))
    matrix.indices = matrix.indices.astype(np.int64)
    matrix.indices[3] = index
    with pytest.raises(InputError, match="index lies outside"):
        rank(matrix, np.arange(10) % 2)
