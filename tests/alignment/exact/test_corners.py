"""Tracing in a corner of the matrix must give the whole matrix's path, ties included."""

from itertools import product

import numpy as np
import pytest

from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave.alignment.exact.webgpu import tracer
from tilewave.alignment.exact.webgpu.tracer import WebGpuTracer
from tilewave.runtime.blocking import wait


@pytest.fixture
def outcomes(monkeypatch):
    """Whether each corner that was tried held its path."""
    seen, try_corners = [], WebGpuTracer._try_corners

    async def watched(*arguments):
        is_done = await try_corners(*arguments)
        seen.extend(is_done.tolist())
        return is_done

    monkeypatch.setattr(WebGpuTracer, "_try_corners", watched)
    return seen


@pytest.mark.parametrize("has_table", [True, False])
def test_corners_that_are_too_small_change_no_path(monkeypatch, outcomes, has_table):
    """Few letters and cheap gaps make ties, and long paths of low score."""
    monkeypatch.setattr(tracer, "_LEAST_SAVING", 1.1)
    rng = np.random.default_rng(0)
    for gaps, gap_open in product([1, 2, 3], [3, 5]):
        monkeypatch.setattr(tracer, "_CORNER_GAPS", gaps)
        table = np.eye(4, dtype=np.int32) * 3 - 2 if has_table else None
        costs = cases.Costs(gap_open, 1, table, match=1, mismatch=-2)
        queries, targets = (list(rng.integers(1, 4, (3, n), costs.token_type)) for n in (60, 75))
        case = cases.Case([queries], targets, costs)
        found = wait(cases.run_case(case, "webgpu"))
        assert found == oracles.naive_search(case)
    assert 0.1 < np.mean(outcomes) < 0.9


def test_a_gap_from_beyond_the_corner_is_not_missed(monkeypatch, outcomes):
    """Eight letters before a gap of 14 add a point, nothing, or less than nothing."""
    monkeypatch.setattr(tracer, "_CORNER_GAPS", 0)
    tokens = np.arange(1, 200, dtype=np.int32)
    query, target = tokens[:100], np.concatenate([tokens[80:88], tokens[120:134], tokens[88:100]])
    target = np.concatenate([tokens[140:], target])
    for gap_open, start in ((2, 80), (3, 88), (4, 88)):
        case = cases.Case([[query]], [target], cases.Costs(gap_open, 1, match=2, mismatch=-9))
        found = wait(cases.run_case(case, "webgpu"))
        assert found == oracles.naive_search(case)
        assert found[0][4] == [start, 100]
    assert outcomes[-3:] == [False] * 3


def test_chance_hits_are_traced_in_their_corners(outcomes):
    rng, table = np.random.default_rng(0), np.eye(5, dtype=np.int32) * 5 - 3
    queries, targets = (list(rng.integers(1, 5, (3, size), np.uint8)) for size in (900, 1200))
    case = cases.Case([queries], targets, cases.Costs(7, 2, table))
    assert wait(cases.run_case(case, "webgpu")) == wait(cases.run_case(case, "cpu"))
    assert len(outcomes) > 4
    assert all(outcomes)
