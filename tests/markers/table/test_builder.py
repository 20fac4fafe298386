"""Tables made in blocks: their order, and that neither block size nor threads change them."""

import io

import numpy as np
import pandas as pd
import pytest

from support import marker_cases as cases
from tilewave.markers import result as statistics
from tilewave.markers.sums import group_sums
from tilewave.markers.sums.record import RECORD, tie_terms
from tilewave.markers.table.order import best_first, row_starts, sort_by_size
from tilewave.runtime.blocking import wait

OPTIONS = [
    {},
    {"n_genes": 3, "rankby_abs": True},
    {"preset": "seurat"},
    {"preset": "scanpy", "genes": (9, 2, 30, 4)},
    {"max_padj": 0.9, "min_logfc": 0.1, "min_pct": 0.3, "n_genes": 2},
    {"genes": ()},
]


def cells():
    rng = np.random.default_rng(0)
    dense = np.log1p(rng.poisson(rng.random(40), (230, 40))).astype(np.float32)
    return dense, rng.integers(0, 12, 230)


@pytest.mark.parametrize("by_abs", [False, True])
@pytest.mark.parametrize("n_genes", [1, 2, 255, 256, 3000])
def test_the_order_is_a_stable_sorts_even_for_scores_a_last_bit_apart(n_genes, by_abs):
    rng, shape = np.random.default_rng(n_genes), (5, n_genes)
    z = rng.integers(-9, 10, shape) * (1 + rng.integers(0, 4, shape) * 2.0**-52)
    z[0], z[1] = rng.normal(size=n_genes), rng.integers(-2, 3, n_genes)
    expected = np.argsort(-np.abs(z) if by_abs else -z, kind="stable")
    places, leads = sort_by_size(z, by_abs)
    order = best_first(leads)
    np.testing.assert_array_equal(np.abs(z).take(places), np.sort(np.abs(z)))
    np.testing.assert_array_equal(leads, by_abs | (z.take(places) > 0))
    np.testing.assert_array_equal(places.take(order) - row_starts(z), expected)


@pytest.mark.parametrize("reference", ["rest", "1"])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_all_tables_are_each_groups_own_whatever_the_block(monkeypatch, options, reference):
    result = wait(cases.run_markers(*cells(), "cpu", reference=reference, **options))
    tables = list(map(result.to_pandas, result.groups))
    # pandas 3 cannot tell that an empty column is text.
    expected = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    for n_records in 1, 200, 10_000:
        monkeypatch.setattr(statistics, "_MOST_RECORDS", n_records)
        pd.testing.assert_frame_equal(result.to_pandas(), expected, check_exact=True)
        written = pd.read_csv(io.StringIO("".join(result.csv_chunks())), dtype=str)
        assert written[["group", "names"]].values.tolist() == expected.values[:, :2].tolist()


@pytest.mark.parametrize("reference", ["rest", "1"])
@pytest.mark.parametrize("group", [None, 0, 1, 11])
def test_a_negative_mean_is_noticed_in_any_block(monkeypatch, group, reference):
    monkeypatch.setattr(group_sums, "_RECORDS_PER_SCAN", 100)
    dense, labels = cells()
    dense[labels == group, 7] = -0.1
    result = wait(cases.run_markers(dense, labels, "cpu", reference=reference))
    assert any("negative" in warning for warning in result.warnings) == (group is not None)


def test_a_negative_mean_is_noticed_among_untested_cells():
    dense, labels = cells()
    dense[:, 7] = np.where(labels == 0, 5, -0.1)
    result = wait(cases.run_markers(dense, labels, "cpu", groups=("0",)))
    assert any("negative" in warning for warning in result.warnings)
    assert np.isnan(cases.in_gene_order(result, "0")["logfoldchanges"]).nonzero()[0].tolist() == [7]


@pytest.mark.parametrize("term", [2**40 + 5, 2**63 + 2**20, 2**70 + 2**33])
def test_tie_terms_of_any_width_are_added(term):
    sums = np.zeros((1, 1), RECORD)
    sums["ties"] = [term >> shift & 0xFFFFFFFF for shift in (0, 32, 64)]
    assert 2.0**30 + tie_terms(sums, term) == term + 2**30
