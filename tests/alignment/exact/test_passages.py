"""Repeated alignment with walled-off spans, against a naive version."""

from functools import cache

import numpy as np
import pytest

from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave.runtime.blocking import wait

pytestmark = pytest.mark.parametrize("backend", ["cpu", "webgpu"])


@cache
def expected(seed):
    return oracles.naive_passages(cases.shuffled_relatives(seed, 3), cases.PASSAGE_COSTS, 10)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("plan", [{}, {"max_memory_mb": 0.025}])
def test_passages_are_those_of_the_naive_search(backend, seed, plan):
    rows = wait(cases.run_passages(cases.shuffled_relatives(seed, 3), backend, **plan))
    assert len(rows) > 12
    assert rows == expected(seed)


def test_a_long_copy_is_one_passage_and_strangers_have_none(backend):
    tokens = np.arange(700, dtype=np.int32)
    rows = wait(cases.run_passages([tokens, tokens + 1000, tokens[5:]], backend))
    assert rows == [[1, 1390, [5, 0], [695, 695], [sum(range(6, 701)), sum(range(1, 696))]]]


def test_ties_and_walls_in_repetitive_code_are_settled_as_in_the_naive_search(backend):
    sequences = np.random.default_rng(0).choice([-1, 0, 1], (8, 40), p=[0.04, 0.48, 0.48])
    sequences = list(sequences.astype(np.int32))
    rows = wait(cases.run_passages(sequences, backend))
    assert rows == oracles.naive_passages(sequences, cases.PASSAGE_COSTS, 10)
