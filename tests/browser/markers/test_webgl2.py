"""What is particular to markers on WebGL2. test_marker_kernels.py runs on it too."""

import numpy as np
import pytest

from support import marker_cases as cases
from support import marker_oracles as oracles


@pytest.mark.parametrize(("seed", "limit"), [(3, 32), (6, 100)])
def test_a_low_texture_limit_tiles_genes_and_changes_nothing(in_worker, seed, limit):
    async def tiled(seed, limit):
        from support.marker_cases import run_markers, seeded_case, sums_of
        from support.webgl2 import texture_limit

        async with texture_limit(limit) as context:
            result = await run_markers(*seeded_case(seed), "webgl2", reference="1")
        assert context.peak_bytes > context.bytes_in_use == 0
        return sums_of(result)

    sums = in_worker(tiled, seed=seed, limit=limit)
    oracles.assert_sums_match_scipy(sums, *cases.seeded_case(seed), "1")


def test_a_gene_of_200_000_cells_gives_equal_integers_on_every_backend(in_worker):
    async def on_each(dense, labels):
        from support.marker_cases import run_markers, sums_of

        backends = ("cpu", "webgpu", "webgl2")
        return [sums_of(await run_markers(dense, labels, name, "csc")) for name in backends]

    rng = np.random.default_rng(0)
    dense = np.round(rng.normal(0, 3, (200_000, 1)), 2).astype(np.float32)
    dense[rng.random(200_000) < 0.4] = 0
    labels = rng.integers(0, 3, 200_000)
    on_cpu, *on_gpus = in_worker(on_each, dense=dense, labels=labels)
    oracles.assert_sums_match_scipy(on_cpu, dense, labels, "rest")
    for sums in on_gpus:
        cases.assert_same_sums(sums, on_cpu)


@pytest.mark.parametrize("reference", ["rest", "1"])
def test_long_unsorted_rows_with_subnormals_and_stored_zeros_in_several_passes(
    in_worker, reference
):
    async def sums_of_shuffled(dense, labels, reference):
        import numpy as np

        import tilewave
        from support.marker_cases import sums_of
        from tilewave.core.matrix import SparseMatrix

        order = np.random.default_rng(0).random(dense.shape).argsort(axis=1)
        values = np.take_along_axis(dense, order, 1).ravel()
        pointers = np.arange(len(dense) + 1) * dense.shape[1]
        matrix = SparseMatrix(values, order.ravel(), pointers, dense.shape)
        stages = set()
        result = await tilewave.aio.rank_genes_groups(
            matrix,
            labels,
            backend="webgl2",
            reference=reference,
            max_memory_mb=0.35,
            progress=lambda progress: stages.add(progress.stage),
        )
        assert any("pass 2" in stage for stage in stages)
        return sums_of(result)

    levels = np.float32([0, -0.0, 1e-45, -1e-45, 3e-45, 1e-39, 2, -2, 3e38])
    dense = np.random.default_rng(0).choice(levels, (120, 500))
    case = {"dense": dense, "labels": np.arange(120) % 3, "reference": reference}
    oracles.assert_sums_match_scipy(in_worker(sums_of_shuffled, **case), **case)


def test_a_lost_context_is_replaced_and_the_result_stands(in_worker):
    async def survive(dense, labels):
        import tilewave
        from support.gpu_checks import spare_gpus
        from support.marker_cases import sums_of
        from tilewave.gpu.pool import borrow_context

        def lose_midway(progress):
            if progress.fraction > 0.6:
                context.close()

        options = {"backend": "webgl2", "progress": lose_midway}
        with spare_gpus():
            async with borrow_context() as context:
                pass
            result = await tilewave.aio.rank_genes_groups(dense, labels, **options)
        return [sums_of(result), result.run.recoveries]

    dense, labels = cases.seeded_case(1)
    sums, (recovery,) = in_worker(survive, dense=dense, labels=labels)
    assert "The GPU was lost" in recovery
    oracles.assert_sums_match_scipy(sums, dense, labels, "rest")


def test_without_webgpu_auto_takes_hardware_webgl2_or_says_why_not(in_worker):
    async def choices(dense, labels):
        from dataclasses import replace
        from unittest.mock import patch

        from pyodide.code import run_js

        from support.marker_cases import run_markers, sums_of
        from tilewave.gpu import pool

        async with pool.borrow_context() as context:
            hardware = replace(context.adapter, is_software=False)
        run_js("Object.defineProperty(navigator, 'gpu', { value: undefined, configurable: true })")
        try:
            with patch.object(pool, "_idle", []):
                results = [await run_markers(dense, labels, "auto")]
                with patch.object(context, "adapter", hardware):
                    results.append(await run_markers(dense, labels, "auto"))
        finally:
            run_js("delete navigator.gpu")
        return [[each.run.backend, each.run.reason, sums_of(each)] for each in results]

    dense, labels = cases.seeded_case(1)
    software, hardware = in_worker(choices, dense=dense, labels=labels)
    assert software[0] == "cpu"
    assert software[1].startswith("this browser has no WebGPU; WebGL2 here is a software adapter")
    assert hardware[0] == "webgl2"
    assert hardware[1] == "this browser has no WebGPU; a hardware WebGL2 adapter is present"
    cases.assert_same_sums(hardware[2], software[2])


@pytest.mark.parametrize("by_gene", [False, True])
def test_the_marks_show_duplicates_stray_indices_and_values_that_are_not_finite(in_worker, by_gene):
    async def outcomes(lines, by_gene):
        import numpy as np

        import tilewave
        from support.marker_cases import sums_of
        from tilewave.core.matrix import SparseMatrix

        async def outcome(values, indices):
            pointers = np.array([0] + [len(values)] * 8)
            arrays = np.float32(values), np.array(indices, np.int64), pointers
            matrix = SparseMatrix(*arrays, (8, 8), by_gene=by_gene)
            try:
                result = await tilewave.aio.rank_genes_groups(
                    matrix, [0, 1] * 4, backend="webgl2", normalize=False
                )
            except tilewave.InputError as error:
                return str(error)
            return sums_of(result)["total"][0].sum().item()

        return [await outcome(*line) for line in lines]

    # A bit that is added 2, 256 or 300 times carries, wraps or saturates.
    lines = [[np.ones(n), np.zeros(n, int)] for n in (2, 256, 300)]
    lines += [[np.ones(1), np.array([index])] for index in (-1, 8, 1 << 32)]
    lines += [[np.array([value]), np.array([3])] for value in (np.nan, -np.inf)]
    *totals, low, high, huge, nan, infinite = in_worker(outcomes, lines=lines, by_gene=by_gene)
    assert totals == [2, 256, 300]
    assert all("outside its shape" in message for message in (low, high, huge))
    assert "NaN" in nan
    assert "infinity" in infinite
