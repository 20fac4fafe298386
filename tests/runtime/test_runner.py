"""Backend choice, cancellation and recovery, on real marker jobs."""

import asyncio

import numpy as np
import pandas as pd
import pytest

import tilewave
from support.gpu_checks import spare_gpus
from support.marker_cases import watched_chunks
from tilewave import BackendError, TilewaveWarning
from tilewave.core.errors import GpuMemoryError
from tilewave.gpu import pool
from tilewave.gpu.binding import Usage
from tilewave.gpu.native import NativeBinding
from tilewave.host import machine

DENSE = np.random.default_rng(0).random((500, 60))
LABELS = np.arange(500) % 3


def run(matrix=DENSE, **options):
    return tilewave.rank_genes_groups(matrix, LABELS, **{"backend": "webgpu"} | options)


def test_auto_takes_only_a_hardware_adapter():
    run()
    is_software = pool._idle[-1].adapter.is_software
    info = run(backend="auto").run
    assert info.backend == ("cpu" if is_software else "webgpu")
    assert ("software" if is_software else "hardware") in info.reason


def test_a_missing_backend_is_an_error_only_when_named(monkeypatch):
    async def absent():
        raise BackendError("no driver")

    monkeypatch.setattr(pool, "_idle", [])
    monkeypatch.setattr(pool, "_open_device", absent)
    assert run(backend="auto").run.reason == "no driver"
    with pytest.raises(BackendError, match="WebGPU is not available: no driver"):
        run()


@pytest.mark.parametrize(
    ("reported_gb", "budget"), [(3.7, 512), (7.6, 1024), (11.7, 1024), (15.3, 2048), (125, 2048)]
)
def test_the_default_budget_follows_the_memory_where_buffers_are_large(
    monkeypatch, reported_gb, budget
):
    run()
    monkeypatch.setattr(pool._idle[-1], "max_buffer_bytes", 2 << 30)
    monkeypatch.setattr(machine, "_physical_bytes", lambda: int(reported_gb * 2**30))
    assert run().run.max_memory_mb == budget
    assert run(backend="cpu").run.max_memory_mb == min(budget, 1024)
    assert run(max_memory_mb=4000).run.max_memory_mb == 4000


def test_only_a_run_that_compiles_says_so():
    first, second = [], []
    with spare_gpus():
        for heard in (first, second):
            tilewave.align("GATTACA", "GATCACA", backend="webgpu", progress=heard.append)
    assert first[0].stage == "Compiling for the GPU"
    assert first[0].stage not in [each.stage for each in second]
    fractions = [each.fraction for each in first]
    assert fractions == sorted(fractions)


def test_cancelling_stops_the_job_and_frees_its_memory():
    reports = []

    def cancel_midway(progress):
        reports.append(progress.fraction)
        if progress.fraction > 0.6:
            asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        run(max_memory_mb=0.5, progress=cancel_midway)
    assert sum(fraction > 0.6 for fraction in reports) == 1
    assert pool._idle[-1].bytes_in_use == 0
    assert run().groups == ("0", "1", "2")


def test_cancelling_frees_the_sums_that_were_not_yet_read(monkeypatch):
    run()
    start_reading, free, started, unread = NativeBinding.start_reading, NativeBinding.free, [], []

    def note(binding, buffer, *arguments):
        started.append(buffer)
        return start_reading(binding, buffer, *arguments)

    def release(binding, buffer):
        if buffer in started:
            started.remove(buffer)
        free(binding, buffer)

    def cancel_with_one_unread(_):
        unread.extend(started)
        if unread:
            asyncio.current_task().cancel()

    monkeypatch.setattr(NativeBinding, "start_reading", note)
    monkeypatch.setattr(NativeBinding, "free", release)
    with pytest.raises(asyncio.CancelledError):
        run(max_memory_mb=0.5, progress=cancel_with_one_unread)
    assert len(unread) == 1
    assert not started


@pytest.mark.parametrize("fault", ["lost", "out of memory"])
def test_a_fault_keeps_finished_chunks_and_the_result(fault, monkeypatch):
    expected, asked = run().to_pandas(), []
    device = pool._idle[-1]

    def refuse(*_):
        raise GpuMemoryError("injected")

    def watch(start):
        if start >= 30 and max(asked) < 30:
            if fault == "lost":
                device.close()
            else:
                monkeypatch.setattr(device._binding, "allocate", refuse)
        asked.append(start)

    with pytest.warns(TilewaveWarning, match="run again within 0.25 MB"):
        result = run(watched_chunks(DENSE, watch), max_memory_mb=0.5)
    pd.testing.assert_frame_equal(result.to_pandas(), expected, check_exact=True)
    assert asked.count(0) == 1


def test_a_fault_that_persists_ends_in_a_message(monkeypatch):
    allocate = NativeBinding.allocate

    def refuse_large(self, size, usage):
        if size > 1000 and Usage.STORAGE in usage:
            raise GpuMemoryError("injected")
        return allocate(self, size, usage)

    monkeypatch.setattr(NativeBinding, "allocate", refuse_large)
    with pytest.raises(BackendError, match="retrying with less memory did not help"):
        run()


def test_jobs_can_run_side_by_side():
    async def both():
        options = {"backend": "webgpu", "max_memory_mb": 0.5}
        jobs = (tilewave.aio.rank_genes_groups(x, LABELS, **options) for x in (DENSE, DENSE[::-1]))
        return await asyncio.gather(*jobs)

    for result, matrix in zip(asyncio.run(both()), (DENSE, DENSE[::-1]), strict=True):
        pd.testing.assert_frame_equal(result.to_pandas(), run(matrix).to_pandas())


def test_webgl2_is_refused_outside_the_page():
    with pytest.raises(BackendError, match="WebGL2 is not available: it exists only in the page"):
        run(backend="webgl2")
