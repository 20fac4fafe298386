"""Budgets and limits: what is planned fits them, and what cannot fit is refused."""

import re

import numpy as np
import pytest

import tilewave
from support import marker_cases as cases
from tilewave import InputError
from tilewave.gpu import binding, native_start, pool
from tilewave.runtime.blocking import wait

RNG = np.random.default_rng(0)
DENSE = (RNG.random((3000, 120)) * (RNG.random((3000, 120)) < 0.3)).astype(np.float32)
LABELS = np.arange(3000) % 4


@pytest.fixture(scope="module")
def expected():
    return cases.sums_of(wait(cases.run_markers(DENSE, LABELS, "cpu")))


@pytest.mark.parametrize("layout", ["rows", "csr", "csc"])
@pytest.mark.parametrize("budget_mb", [0.5, 1.5, 4])
def test_gpu_memory_stays_within_the_budget(expected, layout, budget_mb):
    result = wait(cases.run_markers(DENSE, LABELS, "webgpu", layout, budget_mb))
    cases.assert_same_sums(cases.sums_of(result), expected)
    assert result.mode == "streaming"
    assert 0 < pool._idle[-1].peak_bytes <= budget_mb * 2**20
    assert pool._idle[-1].bytes_in_use == 0


def test_passes_over_a_matrix_that_does_not_fit_are_announced(backend):
    reports = []
    options = {"backend": backend, "max_memory_mb": 0.7, "progress": reports.append}
    tilewave.rank_genes_groups(DENSE, LABELS, **options)
    assert any(re.search(r"pass 2 of \d+", report.stage) for report in reports)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[-2] == pytest.approx(1)


def test_default_limits_and_small_buffers_give_the_same_sums(expected, monkeypatch):
    monkeypatch.setattr(pool, "_idle", [])
    monkeypatch.setattr(native_start, "RAISED_LIMITS", ())
    monkeypatch.setitem(binding.DEFAULT_LIMITS, "maxStorageBufferBindingSize", 1 << 17)
    result = wait(cases.run_markers(DENSE, LABELS, "webgpu", max_memory_mb=64))
    cases.assert_same_sums(cases.sums_of(result), expected)
    with pytest.raises(InputError, match=r"Standard mode would need a buffer.*streaming"):
        wait(cases.run_markers(DENSE, LABELS, "webgpu", mode="standard"))


@pytest.mark.parametrize(("mode", "budget_mb"), [("auto", 0.01), ("standard", 1)])
def test_too_small_a_budget_names_one_that_works(backend, expected, mode, budget_mb):
    with pytest.raises(InputError, match="too small") as refusal:
        wait(cases.run_markers(DENSE, LABELS, backend, max_memory_mb=budget_mb, mode=mode))
    enough = int(re.search(r"at least (\d+) MB", str(refusal.value))[1])
    result = wait(cases.run_markers(DENSE, LABELS, backend, max_memory_mb=enough, mode=mode))
    cases.assert_same_sums(cases.sums_of(result), expected)


@pytest.mark.parametrize(("n_cells", "sort"), [(9_999, "bitonic"), (10_000, "radix")])
def test_the_automatic_choices_are_recorded(n_cells, sort):
    result = wait(cases.run_markers(np.full((n_cells, 1), 0.5), np.arange(n_cells) % 2, "webgpu"))
    assert (result.sort, result.mode) == (sort, "standard")


def test_too_many_tests_are_refused_before_reading():
    matrix = tilewave.ChunkedMatrix(20_000, 30_000, pytest.fail)
    with pytest.raises(InputError, match="10,000 groups x 30,000 genes"):
        tilewave.rank_genes_groups(matrix, np.arange(20_000) // 2)


def test_a_boundless_budget_is_as_good_as_a_large_one(expected):
    result = wait(cases.run_markers(DENSE, LABELS, "cpu", max_memory_mb=1e30))
    cases.assert_same_sums(cases.sums_of(result), expected)
