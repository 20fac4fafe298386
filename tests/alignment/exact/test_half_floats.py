"""The kernel that scores in half floats, and the reruns in 32 bits. The answers are NumPy's."""

from dataclasses import replace

import numpy as np
import pytest

from support import exact_cases as cases
from tilewave import BackendError
from tilewave.alignment.exact.search import job, pair_blocks
from tilewave.alignment.exact.webgpu import engine, half_floats, streams
from tilewave.gpu import pool
from tilewave.runtime import known_answer
from tilewave.runtime.blocking import wait

SCALED = np.eye(5, dtype=np.int32) * 128 - 64


@pytest.fixture(autouse=True)
def raw_scores(monkeypatch):
    """Have small searches use the kernel, on a software adapter too, and gather what it gives."""

    async def borrow():
        async with pool.borrow_device() as device:
            return device

    device, gathered = wait(borrow()), []
    if not device.adapter.has_f16:
        pytest.skip("needs an adapter with shader-f16")
    monkeypatch.setattr(device, "adapter", replace(device.adapter, is_software=False))
    monkeypatch.setattr(job, "_LONG_SCAN_CELLS", 0)
    monkeypatch.setattr(job, "_FEW_TRACED", 1)

    def gather(*arguments):
        gathered.append(arguments[-1])
        return half_floats.exact_ends(*arguments)

    monkeypatch.setattr(engine, "exact_ends", gather)
    return gathered


@pytest.mark.parametrize(("seed", "threads"), [(0, 1), (1, 200), (2, 1 << 17)])
def test_no_division_into_bands_and_streams_changes_a_score(monkeypatch, raw_scores, seed, threads):
    monkeypatch.setattr(streams, "_WANTED_THREADS", threads)
    monkeypatch.setattr(streams, "_LEAST_LANE_LETTERS", 12)
    case = cases.seeded_case(seed, "table", 7, 9, lengths=(1, 2, 16, 33, 95, 128, 129, 270))
    wait(cases.best_cells(case, "webgpu", traces_few=True))
    expected = [score for score, *_ in wait(cases.best_cells(case, "cpu"))]
    assert raw_scores[0].ravel().tolist() == expected


def test_scores_around_the_ceiling_are_exact(raw_scores):
    table = SCALED.copy()
    table[2, 2], table[3, 3] = 63, 65
    queries = [np.array([1] * 31 + [last], np.uint8) for last in (2, 1, 3)]
    case = cases.Case([queries], queries, cases.Costs(255, 255, table))
    scores = [score for score, *_ in wait(cases.best_cells(case, "webgpu", traces_few=True))]
    assert scores == [score for score, *_ in wait(cases.best_cells(case, "cpu"))]
    assert scores[::4] == [2047, 2048, 2049]
    assert raw_scores[0].diagonal().tolist() == [2047, 2048, 2048]


@pytest.mark.parametrize("options", [{}, {"alignments": 2}])
def test_hits_and_their_order_are_those_of_numpy(monkeypatch, raw_scores, options):
    """Many pairs tie, and some of the best overflow."""
    monkeypatch.setattr(pair_blocks, "MANY_PAIRS", 60)
    case = cases.seeded_case(4, "table", 4, 30, lengths=(5, 17, 18, 48))
    case.costs = cases.Costs(101, 33, np.eye(6, dtype=np.int32) * 128 - 64)
    found = wait(cases.run_case(case, "webgpu", top=4, **options))
    assert found == wait(cases.run_case(case, "cpu", top=4, **options))
    assert min(row[3] for row in found) < max(scores.max() for scores in raw_scores) == 2048


def test_a_search_of_close_relatives_is_left_to_the_integers(raw_scores):
    letters = np.random.default_rng(0).integers(1, 5, 40).astype(np.uint8)
    case = cases.Case([[letters] * 8], [letters] * 8, cases.Costs(99, 9, SCALED))
    assert wait(cases.best_cells(case, "webgpu", traces_few=True)) == [[2560, 40, 40]] * 64
    assert not raw_scores


def test_the_known_answer_catches_a_gpu_that_drops_the_last_bit(monkeypatch):
    def coarsen(*arguments):
        return half_floats.exact_ends(*arguments[:-1], arguments[-1] // 2 * 2)

    monkeypatch.setattr(engine, "exact_ends", coarsen)
    monkeypatch.setattr(known_answer, "_passed", {})
    with pytest.raises(BackendError, match="a test problem came out wrong"):
        wait(cases.run_case(cases.seeded_case(0, "table", 2, 2), "webgpu", top=1))
