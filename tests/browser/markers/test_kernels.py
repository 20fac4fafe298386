"""The WebGPU binding and the marker kernels in Chromium, against SciPy and scanpy."""

import numpy as np
import pytest

from support import gpu_checks
from support import marker_cases as cases
from support import marker_oracles as oracles


def test_data_makes_the_round_trip(in_worker):
    async def round_trips():
        from support.gpu_checks import check_round_trips

        return await check_round_trips()

    assert in_worker(round_trips) == 0


def test_a_reading_holds_what_the_buffer_held_when_it_started(in_worker):
    async def late_readings():
        from support.gpu_checks import check_late_readings

        return await check_late_readings()

    assert in_worker(late_readings) == [[3, 0], [1, 0], [4, 0]]


@pytest.mark.parametrize(("fault", "exception"), gpu_checks.FAULTS.items())
def test_faults_become_exceptions(in_worker, fault, exception):
    async def outcome(fault):
        from support.gpu_checks import provoke

        return await provoke(fault)

    assert in_worker(outcome, fault=fault) == exception


@pytest.mark.parametrize("seed", [0, 2, 5, 6, 7])
def test_every_layout_sort_mode_and_budget_gives_scipys_integers(in_worker, backend, seed):
    if (backend, seed) == ("webgl2", 7):
        pytest.skip("slow on a software adapter, and seed 6 has as many groups")

    async def every_way(seed, backend):
        from support.marker_cases import check_every_way

        return await check_every_way(seed, backend)

    sums = in_worker(every_way, seed=seed, backend=backend)
    oracles.assert_sums_match_scipy(sums, *cases.seeded_case(seed), "rest" if seed % 3 else "1")


@pytest.mark.parametrize("reference", ["rest", "Dendritic"])
def test_pbmc68k_matches_scanpy_and_scipy(in_worker, backend, reference):
    async def tables_of(dense, labels, backend, reference):
        from support.marker_cases import in_gene_order, run_markers, with_options

        result = await run_markers(dense, labels, backend, reference=reference)
        both = (result, with_options(result, tie_correct=False))
        return [{group: in_gene_order(each, group) for group in each.groups} for each in both]

    dense, labels = oracles.pbmc68k()
    # A software adapter is slow, and test_tab.py runs all the genes on NumPy.
    dense = dense[:, ::6]
    corrected, plain = in_worker(
        tables_of, dense=dense, labels=labels.tolist(), backend=backend, reference=reference
    )
    oracles.assert_matches_scanpy(corrected, dense, labels, reference=reference, tie_correct=True)
    oracles.assert_matches_scanpy(plain, dense, labels, reference=reference, tie_correct=False)
    own = labels == "CD19+ B"
    other = ~own if reference == "rest" else labels == reference
    oracles.assert_matches_mannwhitneyu(corrected["CD19+ B"], dense[own], dense[other])


def test_sums_beyond_32_bits_and_duplicate_entries(in_worker, backend):
    async def sums_of_halves(dense, labels, backend, reference):
        import numpy as np

        import tilewave
        from support.marker_cases import sums_of
        from tilewave.core.matrix import SparseMatrix

        values = np.repeat(dense[:, 0] / 2, 2)
        pointers = np.arange(0, len(values) + 1, 2)
        matrix = SparseMatrix(values, np.zeros(len(values), np.int32), pointers, dense.shape)
        options = {"backend": backend, "reference": reference}
        return sums_of(await tilewave.aio.rank_genes_groups(matrix, labels, **options))

    dense = np.random.default_rng(0).choice(np.float32([0, 0, 0, 0.5, 1.5]), (100_000, 1))
    labels = np.arange(100_000) % 2
    for reference in ("rest", "1"):
        case = {"dense": dense, "labels": labels, "reference": reference}
        sums = in_worker(sums_of_halves, backend=backend, **case)
        oracles.assert_sums_match_scipy(sums, **case)


def test_a_result_too_large_for_the_page_is_refused(in_worker):
    async def refusal():
        import numpy as np

        import tilewave

        matrix = tilewave.ChunkedMatrix(10_000, 20_000, None)
        try:
            await tilewave.aio.rank_genes_groups(matrix, np.arange(10_000) // 2)
        except tilewave.InputError as error:
            return str(error)

    assert "5,000 groups x 20,000 genes needs 3,052 MB" in in_worker(refusal)
