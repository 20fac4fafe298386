"""The classic kernels against a scalar oracle, and their traced run."""

import asyncio

import numpy as np
import pytest

from support import classic_cases as cases
from support import classic_oracle as oracle
from tilewave.alignment.classic.records import NORTH_WEST, WEST, ClassicSettings
from tilewave.alignment.classic.search import find_chains
from tilewave.alignment.classic.trace import candidates, trace_classic
from tilewave.core.errors import DeviceLostError
from tilewave.core.run import RunOptions

on_each_backend = pytest.mark.parametrize("backend", ["cpu", "webgpu"])
CPU = RunOptions("cpu")


def traced(first, second, **settings):
    pair = map(cases.tokens, (first, second))
    return asyncio.run(trace_classic(*pair, ClassicSettings(**settings), CPU))


def test_the_oracle_on_a_grid_solved_by_hand():
    cells, n_fired = oracle.settle([1, 2], [1, 1, 2, 3, 3], ClassicSettings(terminus=3))
    assert [cell[3] for cell in cells.values()] == [2, 3, 1, 0, 0, 0, 1, 5, 3, 0]
    assert n_fired == 1
    assert oracle.resolve(cells)[1] == [(5, 5, [[0, 0], [0, 1], [1, 2]])]


@on_each_backend
@pytest.mark.parametrize("seed", range(4))
def test_tiled_equals_whole_with_the_terminus_firing(backend, seed):
    assert asyncio.run(cases.check_tiles(backend, seed, (19, 26), [None, 1, 2, 3, 7, 16, 25])) > 0


@on_each_backend
def test_worked_cells(backend):
    asyncio.run(cases.check_worked_cells(backend))


@on_each_backend
@pytest.mark.parametrize(("tile", "budget"), [(None, None), (5, None), (None, 0.004)])
def test_pairs_of_any_shape_share_a_batch(backend, tile, budget):
    shapes = [(0, 4), (1, 1), (1, 30), (70, 2), (17, 23), (8, 8), (3, 0)]
    asyncio.run(cases.check_batch(backend, shapes, tile, budget))


@pytest.mark.parametrize("shapes", [[], [(0, 3)]])
def test_no_cells_give_no_chains(shapes):
    asyncio.run(cases.check_batch("cpu", shapes, None))


def test_chains_can_be_cut_by_count_and_by_score():
    def find(**limits):
        pairs = [cases.seeded_pair(0, 30, 30)]
        return cases.plain(asyncio.run(find_chains(pairs, cases.SETTINGS[0], CPU, **limits))[0][0])

    every = find()
    assert find(most=3) == every[:3]
    assert find(min_score=6) == [chain for chain in every if chain[0] >= 6] != every


def test_a_lost_device_costs_only_the_unfinished_pairs():
    pairs = [cases.seeded_pair(seed, 16, 16) for seed in range(6)]
    fractions = []

    def fail_once(progress):
        fractions.append(progress.fraction)
        if sum(fraction > 0.6 for fraction in fractions) == 1 and progress.fraction > 0.6:
            raise DeviceLostError("gone")

    found, info = asyncio.run(
        find_chains(pairs, ClassicSettings(), RunOptions("cpu", 0.03, fail_once))
    )
    expected, _ = asyncio.run(find_chains(pairs, ClassicSettings(), CPU))
    assert list(map(cases.plain, found)) == list(map(cases.plain, expected))
    failed = next(index for index, fraction in enumerate(fractions) if fraction > 0.6)
    assert len(info.recoveries) == 1
    assert min(fractions[failed:]) >= 0.5


@on_each_backend
def test_cancel_stops_within_a_tile(backend):
    fractions = []

    def cancel(progress):
        fractions.append(progress.fraction)
        asyncio.current_task().cancel()

    run = RunOptions(backend, progress=cancel)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(find_chains([cases.seeded_pair(0, 300, 300)], ClassicSettings(tile=300), run))
    assert len(fractions) == 1
    assert fractions[0] < 0.1


def test_frames_show_the_wave_settling_each_tile():
    trace = traced("coelecanth", "pellican", tile=6)
    assert [frame.pass_number for frame in trace.frames] == [
        number for n_passes in (12, 8, 10, 6) for number in range(n_passes + 1)
    ]
    n_unsettled = 0
    for frame in trace.frames:
        agrees = (frame.cells == trace.cells[np.ix_(frame.rows, frame.columns)]).all(axis=-1)
        assert agrees[np.indices(agrees.shape).sum(axis=0) < frame.pass_number].all()
        n_unsettled += (~agrees).sum()
    assert n_unsettled > 0


def test_every_table_explains_the_cell_that_was_read_back():
    trace = traced("coelecanth", "pellican", tile=3, terminus=2)
    for index, frame in enumerate(trace.frames):
        for row, column in np.ndindex(frame.cells.shape[:2]) if frame.pass_number else ():
            *offers, result = candidates(trace, index, frame.rows[row], frame.columns[column])
            best = max(offers, key=lambda offer: (offer.score, offer.direction))
            lives = best.score > 0 and best.terminus < 2
            assert result[2:] == (best[2:] if lives else (best.match, 0, 0, 0))


def test_a_table_at_a_tiles_edge_has_the_seed():
    assert candidates(traced("A", "AAA", tile=2), -1, 0, 2) == [
        ("here", 3, 2, 0, WEST, 4),
        ("north", None, 2, 0, 1, 1),
        ("west", None, 2, 0, WEST, 1),
        ("north-west", None, 2, 0, NORTH_WEST, 2),
        ("result", 3, 2, 0, WEST, 4),
    ]
