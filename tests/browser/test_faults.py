"""Faults in the middle of a run, and many runs, for each job in a real worker."""

import pytest

JOBS = ["markers", "align", "compare"]


@pytest.mark.parametrize("gpu", ["webgpu", "webgl2"])
def test_fifty_runs_leave_nothing_behind(in_worker, gpu):
    async def repeat(gpu, jobs):
        from support.page_faults import counting_holdings
        from support.tiny_jobs import run

        counts = []
        with counting_holdings() as holdings:
            for n_rounds in (2, 9, 9):
                for job in jobs * n_rounds:
                    await run(job, gpu)
                counts.append(await holdings())
        return counts

    warm, halfway, last = in_worker(repeat, gpu=gpu, jobs=JOBS)
    assert last["gpu_made"] > warm["gpu_made"] + 50
    for kind in ("gpu_alive", "python_proxies", "js_proxies", "heap_bytes"):
        assert last[kind] <= warm[kind], kind
    # A cache fills once. One object kept by each run of one job would add nine to both halves.
    assert min(halfway["objects"] - warm["objects"], last["objects"] - halfway["objects"]) < 9


# Each fault costs the GPU its compiled kernels, so these come last. A lack of memory takes the same
# way through a job on either GPU, whereas each GPU shows a loss in its own way.
@pytest.mark.parametrize(
    ("gpu", "job", "fault"),
    [
        ("webgpu", "markers", "lost"),
        ("webgpu", "align", "lost"),
        ("webgpu", "align", "full"),
        ("webgpu", "compare", "lost"),
        ("webgpu", "compare", "full"),
        ("webgl2", "compare", "lost"),
        ("webgl2", "align", "lost"),
        ("webgl2", "markers", "lost"),
        ("webgl2", "markers", "full"),
    ],
)
def test_the_user_is_told_of_a_fault_and_the_result_is_the_same(in_worker, gpu, job, fault):
    async def survive(gpu, job, fault):
        from support.page_faults import FAULTS, run_through
        from support.tiny_jobs import run

        expected, _ = await run(job, "cpu")
        return expected, await run_through(FAULTS[gpu][fault], job, gpu)

    expected, (table, warnings) = in_worker(survive, gpu=gpu, job=job, fault=fault)
    assert table == expected
    words = {"lost": "The GPU was lost", "full": "Memory ran out"}[fault]
    assert sum(words in warning for warning in warnings) == 1
