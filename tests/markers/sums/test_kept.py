import asyncio

import numpy as np
import pytest

from support import marker_cases as cases
from support.kept_cases import Asker, check_questions
from tilewave.core.errors import DeviceLostError
from tilewave.markers.sums.webgpu.engine import WebGpuEngine


@pytest.mark.parametrize("layout", ["file", "csc", "rows"])
def test_later_questions_read_nothing_and_get_a_fresh_runs_integers(backend, layout):
    asyncio.run(check_questions(backend, layout))


def test_what_changes_the_values_or_the_blocks_reads_them_again(backend):
    async def questions():
        asker = Asker(backend, "csc")
        await asker.ask(asker.groups(2))
        assert await asker.ask(asker.groups(2), normalize=False)
        assert await asker.ask(asker.groups(2), budget=1, normalize=True)
        # Means on linear scale are summed from the file, and need each cell's total.
        assert await asker.ask(asker.groups(2), budget=1, normalize=True, preset="seurat")
        assert await asker.ask(asker.groups(2), budget=1) == 0
        # Too large to keep.
        assert await asker.ask(asker.groups(2), budget=0.035)
        assert await asker.gene(0) is None

    asyncio.run(questions())


def test_another_job_takes_the_memory(backend):
    async def questions():
        asker = Asker(backend)
        await asker.ask(asker.groups(2))
        device = asker.kept.device
        await cases.run_markers(*cases.seeded_case(0), backend)
        assert not asker.kept.blocks
        assert device is None or device.bytes_in_use == 0
        assert await asker.ask(asker.groups(2))
        asker.kept.release()

    asyncio.run(questions())


def test_strata_are_ranked_on_the_kept_matrix():
    async def questions():
        asker = Asker("webgpu")
        await asker.ask(asker.groups(2))
        for option in ("within", "block"):
            columns = {option: asker.groups(3)}
            assert await asker.ask(asker.groups(2), columns=columns, **{option: "x"}) == 0
        asker.kept.release()

    asyncio.run(questions())


@pytest.mark.parametrize("n_steps", [1, 3, 8, 14])
def test_a_cancelled_run_or_a_closed_file_leaves_nothing_wrong(n_steps):
    async def questions():
        asker = Asker("webgpu")
        for interrupt in (asyncio.Task.cancel, lambda _: asker.kept.release()):
            task = asyncio.ensure_future(asker.ask(asker.groups(2)))
            for _ in range(n_steps):
                await asyncio.sleep(0)
            interrupt(task)
            await asyncio.wait([task])
            assert task.cancelled() or task.result() is not None
            await asker.ask(asker.groups(3))
        asker.kept.release()

    asyncio.run(questions())


def test_a_lost_gpu_takes_the_matrix_and_no_answer(monkeypatch):
    def lose(*_, **__):
        monkeypatch.undo()
        raise DeviceLostError("The GPU was lost")

    async def questions():
        asker = Asker("webgpu")
        await asker.ask(asker.groups(2))
        monkeypatch.setattr(WebGpuEngine, "transpose", lose)
        assert await asker.gene(0) is None
        await asker.ask(asker.groups(2))
        monkeypatch.setattr(WebGpuEngine, "transpose", lose)
        assert await asker.ask(asker.groups(3))
        assert "GPU was lost" in asker.result.warnings[0]
        await asker.ask(asker.groups(3))
        assert np.any(await asker.gene(0))
        asker.kept.release()

    asyncio.run(questions())
