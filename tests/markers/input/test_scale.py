"""Telling counts, logarithms and scaled values apart."""

import numpy as np
import pytest

from support import marker_cases as cases
from tilewave.bench.expression import simulate_expression
from tilewave.core.matrix import SparseMatrix
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.runtime.blocking import wait


def per_cell(values, total):
    return values / values.sum(axis=1, keepdims=True) * total


def kinds_of_values(n_cells, n_genes):
    """Return matrices by name, each with its kind and the base of its logarithm."""
    rng = np.random.default_rng(n_cells)
    means = rng.lognormal(0, 0.4, (n_cells, 1)) * rng.lognormal(-1, 1.3, n_genes)
    counts = rng.poisson(means).astype(float)
    shallow = rng.poisson(np.minimum(means, 1.5)).astype(float)
    corrected = shallow * rng.uniform(0.8, 1, counts.shape)
    tpm = per_cell(counts * rng.lognormal(0, 0.7, n_genes), 1e6)
    logged = np.log1p(per_cell(counts, 1e4))
    first_empty = counts.copy()
    first_empty[: n_cells // 2], first_empty[:, : n_genes // 2] = 0, 0
    return {
        "counts": (counts, "counts", None),
        "zeros and ones": (counts.clip(0, 1), "counts", None),
        "first cells and genes empty": (first_empty, "counts", None),
        "corrected shallow counts": (corrected, "linear", None),
        "halved shallow counts": (shallow / 2, "linear", None),
        "shared reads": (shallow + (rng.random(counts.shape) < 0.05) * means % 1, "linear", None),
        "CPM": (per_cell(counts, 1e6), "linear", None),
        "TPM": (tpm, "linear", None),
        "shallow, to the median depth": (per_cell(shallow, shallow.sum(1).mean()), "linear", None),
        "log": (logged, "log", None),
        "log, some genes": (logged[:, ::3], "log", None),
        "log, rounded": (logged.round(2), "log", None),
        "log, coarsely rounded": (logged.round(1), "log", None),
        "log of corrected counts": (np.log1p(per_cell(corrected, 1e4))[:, ::2], "log", None),
        "log TPM": (np.log1p(tpm), "log", None),
        "log2": (logged / np.log(2), "log", 2),
        "log2 of counts": (np.log2(1 + counts), "log", 2),
        "log2 by size factors": (np.log2(1 + counts / means[:, :1] * means[0, 0]), "log", 2),
        "log2 TPM/10": (np.log2(1 + tpm / 10), "log", 2),
        "log10": (logged / np.log(10), "log", 10),
        "scaled": ((logged - logged.mean(axis=0)) / logged.std(axis=0).clip(1e-9), "scaled", None),
        "scaled, not centred": (
            (logged / logged.std(axis=0, ddof=1).clip(1e-9)).clip(0, 10),
            "scaled",
            None,
        ),
    }


@pytest.mark.parametrize("shape", [(80, 200), (1000, 600)], ids=["read whole", "sampled"])
@pytest.mark.parametrize("layout", ["rows", "csr", "csc", "chunked"])
def test_every_kind_of_values_is_told_in_every_layout(layout, shape):
    kinds = kinds_of_values(*shape)
    found = {
        name: wait(scale_of(cases.in_layout(values.astype(np.float32), layout)))
        for name, (values, *_) in kinds.items()
    }
    assert {name: (scale.kind, scale.log_base) for name, scale in found.items()} == {
        name: (kind, base) for name, (_, kind, base) in kinds.items()
    }


def test_some_cells_of_long_genes_tell_as_much():
    kinds = kinds_of_values(20_000, 60)
    for name in ("first cells and genes empty", "log", "log2", "scaled, not centred"):
        values, *expected = kinds[name]
        scale = wait(scale_of(cases.in_layout(values.astype(np.float32), "csc")))
        assert [scale.kind, scale.log_base] == expected, name


@pytest.mark.parametrize("layout", ["rows", "columns", "csr"])
def test_values_that_the_first_sample_misses_are_found(layout):
    counts = np.zeros((1000, 1000), np.float32)
    counts[-5:, -5:] = 3
    assert wait(scale_of(cases.in_layout(counts, layout))) == Scale("counts")


def test_a_large_matrix_is_judged_by_a_small_part():
    (values, indices, pointers), _ = simulate_expression(1500, 20_000, 2)
    on_disk = cases.OnDisk(values)
    assert wait(scale_of(SparseMatrix(on_disk, indices, pointers, (1500, 20_000)))) == Scale("log")
    assert on_disk.n_read < 150_000 < len(values) / 10


@pytest.mark.parametrize("rows", [[[0, 1, 2, 3.5], [1, 2, 0, 0.5]], [[1, 2, 2.5], [1, 3, 0]]])
def test_round_logarithms_prove_no_base(rows):
    scale = wait(scale_of(cases.in_layout(np.tile(np.float32(rows), (20, 1)), "rows")))
    assert scale == Scale("log", is_proven=False)
