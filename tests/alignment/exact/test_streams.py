"""WebGPU's kernel for many pairs. Every pair's best cell must be NumPy's, ties included."""

import numpy as np
import pytest

from support import exact_cases as cases
from tilewave.alignment.exact.webgpu import streams
from tilewave.runtime.blocking import wait


@pytest.mark.parametrize(("seed", "threads"), [(0, 1), (1, 200), (2, 1 << 17), (3, 1 << 17)])
def test_no_division_into_bands_and_streams_changes_an_end(monkeypatch, seed, threads):
    monkeypatch.setattr(streams, "_WANTED_THREADS", threads)
    monkeypatch.setattr(streams, "_LEAST_LANE_LETTERS", 6)
    case = cases.seeded_case(seed, "table", 7, 21, lengths=(1, 2, 31, 32, 33, 95, 256, 257, 530))
    assert wait(cases.best_cells(case, "webgpu")) == wait(cases.best_cells(case, "cpu"))


def test_scores_that_the_kernel_cannot_hold_are_left_to_the_tiles():
    table = np.eye(5, dtype=np.int32) * 127 - 1
    short, long = np.array([300]), np.array([40_000])
    assert streams.suits_streams(cases.Costs(255, 1, table), short, short)
    assert not streams.suits_streams(cases.Costs(256, 1, table), short, short)
    assert not streams.suits_streams(cases.Costs(9, 1, table), long.repeat(999), long.repeat(999))
    query = np.random.default_rng(0).integers(1, 5, 300).astype(np.uint8)
    for gap_open in (255, 256):
        case = cases.Case([[query]], [query, np.delete(query, 99)], cases.Costs(gap_open, 0, table))
        scores = [row[3] for row in wait(cases.run_case(case, "webgpu"))]
        assert scores == [300 * 126, 299 * 126 - gap_open]


def test_the_highest_score_that_the_kernel_holds_is_exact():
    costs = cases.Costs(255, 255, np.eye(5, dtype=np.int32) * 128 - 1)
    n_letters = (streams._SCORE_LIMIT - 1) // 127
    query = np.random.default_rng(0).integers(1, 5, n_letters).astype(np.uint8)
    case = cases.Case([[query]], [query, query[::-1]], costs)
    ends = wait(cases.best_cells(case, "webgpu"))
    assert ends == wait(cases.best_cells(case, "cpu"))
    assert ends[0] == [127 * n_letters, n_letters, n_letters]
    assert not streams.suits_streams(costs, *[np.array([n_letters + 1])] * 2)


def test_reads_and_one_reference_are_left_to_the_tiles():
    """One target would be one stream, and one query one band."""
    costs = cases.Costs(7, 2, np.eye(5, dtype=np.int32) * 5 - 3)
    reads, virus = np.full(100_000, 150), np.array([30_000])
    assert not streams.suits_streams(costs, reads, virus)
    assert not streams.suits_streams(costs, virus, reads[:1000])
    assert streams.suits_streams(costs, reads, virus.repeat(20))
