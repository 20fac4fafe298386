"""Regions must give what repeating the whole alignment gives. Tiny squares make many of them."""

import numpy as np
import pytest

from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave.alignment.exact.records import ALL, SearchOptions
from tilewave.alignment.exact.search.job import search
from tilewave.alignment.exact.several.boxes import Box, boxes_around
from tilewave.alignment.exact.several.refill import Refiller
from tilewave.alignment.exact.several.regions import PairRegions
from tilewave.core.run import RunOptions
from tilewave.runtime.blocking import wait

SMALL, WHOLE = (16, 16), (4096, 4096)


def run(case, backend="cpu", alignments=ALL, square=SMALL, **options):
    return wait(cases.run_case(case, backend, alignments=alignments, square=square, **options))


@pytest.mark.parametrize(("seed", "kind"), [(0, "table"), (7, "tokens")])
def test_all_alignments_are_those_of_naive_repetition(seed, kind):
    case = cases.scattered_case(seed, 110, kind)
    expected = oracles.naive_search(case, alignments=ALL)
    assert len(expected) > 4
    assert run(case) == run(case, square=WHOLE) == expected
    assert run(case, "webgpu", square=(32, 16), tile=16) == expected


@pytest.mark.parametrize("seed", range(4))
def test_no_square_or_budget_changes_the_alignments(seed):
    case = cases.scattered_case(seed, 200, threshold=24)
    expected = run(case, square=WHOLE)
    assert run(case, ["cpu", "webgpu"][seed % 2], max_memory_mb=0.05) == expected
    case.threshold = 1
    more = run(case, alignments=len(expected) + 3)
    assert more[:-3] == expected
    assert more == run(case, alignments=len(more), square=WHOLE)


def test_regions_that_claim_the_same_cells_are_done_again(monkeypatch):
    reopened, reopen = [], PairRegions._reopen_conflicts

    def watched(pair):
        reopened.append(reopen(pair))
        return reopened[-1]

    monkeypatch.setattr(PairRegions, "_reopen_conflicts", watched)
    for seed in range(3):
        case = cases.hilly_case(seed)
        expected = run(case, square=WHOLE)
        assert run(case) == expected
        assert run(case, alignments=2) == expected[:2]
    assert sum(reopened) >= 3


def test_many_alignments_cost_few_rounds_and_about_one_fill(monkeypatch):
    rounds, fill = [], Refiller._fill

    def watched(refiller, tasks):
        rounds.append(sum(len(task.fill.rows) * len(task.fill.columns) for task in tasks))
        return fill(refiller, tasks)

    monkeypatch.setattr(Refiller, "_fill", watched)
    target = np.arange(2400, dtype=np.int32)
    query = target.reshape(120, 20)[np.arange(120) * 37 % 120].ravel()
    case = cases.Case([[query]], [target], cases.Costs(7, 2, match=2, mismatch=-3), 30)
    for alignments in (ALL, 110):
        rounds.clear()
        assert [row[3] for row in run(case, alignments=alignments)] == [40] * min(alignments, 120)
        assert len(rounds) < 12
        assert sum(rounds) < 1.3 * 2400**2


def test_a_fault_among_the_regions_loses_nothing():
    case, stages = cases.scattered_case(4, 110), []

    def fail_once(progress):
        stages.append(progress.stage)
        if stages.count("Finding further alignments") == 3 and len(stages) == len(seen) + 1:
            raise MemoryError
        seen.append(progress)

    seen, options = [], SearchOptions(alignments=ALL, square=SMALL)
    found, info = wait(search(case.inputs(), options, RunOptions("cpu", None, fail_once)))
    assert len(info.recoveries) == 1
    assert [each.path.score for each in found] == [row[3] for row in run(case)]


def test_boxes_hold_every_high_square_and_do_not_touch():
    rng = np.random.default_rng(0)
    for share in (0.02, 0.06, 0.1, 0.3):
        is_high, outer = rng.random((30, 40)) < share, Box(5, 7, 35, 47)
        held, grown = np.zeros((2, 31, 41), int)
        for box in boxes_around(is_high, outer):
            held[box.within(outer)] += 1
            grown[box._replace(bottom=box.bottom + 1, right=box.right + 1).within(outer)] += 1
        assert held[:30, :40][is_high].all()
        assert grown.max() == 1
