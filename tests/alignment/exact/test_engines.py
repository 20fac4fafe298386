"""The exact engine against a naive Gotoh (whole paths) and Biopython (scores)."""

import asyncio

import numpy as np
import pytest

from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave import InputError
from tilewave.alignment.exact.records import WALL, Costs, SearchOptions
from tilewave.alignment.exact.search.job import search
from tilewave.alignment.exact.webgpu.engine import WebGpuEngine
from tilewave.alignment.exact.webgpu.tracer import WebGpuTracer
from tilewave.core.run import RunOptions
from tilewave.gpu import pool
from tilewave.runtime.blocking import wait

pytestmark = pytest.mark.parametrize("backend", ["cpu", "webgpu"])

VARIANTS = [
    ("table", "local"),
    ("table", "global"),
    ("table", "semiglobal"),
    ("wide table", "local"),
    ("tokens", "global"),
    ("tokens", "semiglobal"),
    ("walls", "local"),
]


def run(case, backend, **options):
    return wait(cases.run_case(case, backend, **options))


@pytest.mark.parametrize(("kind", "mode"), VARIANTS)
def test_batches_match_the_oracles_at_every_tile_size(backend, kind, mode):
    for seed in range(4):
        case = cases.seeded_case(seed, kind, 3, 4)
        expected = oracles.naive_search(case, mode)
        for tile in (16, 32, 64, None) if backend == "webgpu" else (None,):
            assert run(case, backend, mode=mode, tile=tile) == expected
        if kind != "walls":
            oracles.assert_scores_match_biopython(case, expected, mode)


@pytest.mark.parametrize(("kind", "mode"), VARIANTS)
def test_no_budget_changes_a_path(backend, kind, mode):
    for seed in range(2):
        case = cases.seeded_case(seed, kind, lengths=(255, 256, 257, 290))
        expected = oracles.naive_search(case, mode)
        for budget_mb in (0.036, 0.05, None):
            assert run(case, backend, mode=mode, max_memory_mb=budget_mb) == expected
            if backend == "webgpu" and budget_mb:
                assert pool._idle[-1].peak_bytes <= budget_mb * 2**20


@pytest.mark.parametrize("seed", range(3))
def test_skipping_hopeless_tiles_and_widening_blocks_changes_no_path(backend, seed):
    rng = np.random.default_rng(seed)
    query = rng.integers(1, 5, 900).astype(np.uint8)
    # A repeat gives equal ends and a second alignment, and the lead an off-centre path.
    target = np.concatenate([query[-40 * seed - 9 :], cases.mutated(rng, query, query)])
    case = cases.Case([[query]], [target], Costs(7, 2, np.eye(5, dtype=np.int32) * 5 - 3))
    plan = {"alignments": 2, "tile": 16, "max_memory_mb": 0.1 + 0.1 * seed}
    rows = run(case, backend, **plan)
    assert rows == run(case, "cpu", alignments=2)
    oracles.assert_scores_match_biopython(case, rows, "local")


@pytest.mark.parametrize("mode", ["local", "global"])
def test_a_path_may_leave_the_blocks_that_were_filled_in_for_it(backend, mode, monkeypatch):
    monkeypatch.setattr(WebGpuEngine, "leaf_cells", 1 << 14)
    monkeypatch.setattr(WebGpuTracer, "max_block_side", 64)
    rng = np.random.default_rng(0)
    a, b, c, inserted, deleted = (rng.integers(1, 5, n, np.uint8) for n in (300, 350, 700, 150, 90))
    query = np.concatenate([a, inserted, b, c])
    target = np.concatenate([a[7:], b, deleted, cases.mutated(rng, c, c)])
    case = cases.Case([[query]], [target], Costs(7, 1, np.eye(5, dtype=np.int32) * 5 - 3))
    rows = run(case, backend, mode=mode)
    assert "I" * 140 in rows[0][-1]
    assert rows == run(case, "cpu", mode=mode)
    oracles.assert_scores_match_biopython(case, rows, mode)


def test_a_batch_falls_back_on_checkpoints_for_what_does_not_fit(backend):
    case = cases.seeded_case(1, "table", 2, 3, lengths=(20, 300))
    assert run(case, backend, max_memory_mb=0.03) == oracles.naive_search(case)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2)])
def test_further_alignments_share_no_aligned_cell(backend, shape):
    for seed in range(4 // shape[0]):
        case = cases.seeded_case(seed, "table", *shape, lengths=(33, 64, 150))
        expected = oracles.naive_search(case, alignments=4)
        assert len(expected) == 4 * shape[0] * shape[1]
        assert run(case, backend, alignments=4, tile=16) == expected
        assert run(case, backend, alignments=4, max_memory_mb=0.02) == expected


@pytest.mark.parametrize("alignments", [1, 2])
def test_top_keeps_each_querys_best_targets(backend, alignments):
    case = cases.seeded_case(3, "table", 3, 12, lengths=(5, 17, 33))
    expected = oracles.naive_search(case, top=3, alignments=alignments)
    for budget_mb in (0.005, None):
        assert run(case, backend, top=3, alignments=alignments, max_memory_mb=budget_mb) == expected


@pytest.mark.parametrize("shape", [(1, 1), (3, 4)])
def test_a_query_may_have_many_variants_of_different_lengths(backend, shape):
    case = cases.seeded_case(5, "table", *shape, lengths=(20, 33, 64))
    case.queries += [[query[cut:] for query in case.queries[0]] for cut in (3, 17)]
    case.queries.reverse()
    for alignments in (1, 3):
        expected = oracles.naive_search(case, top=2, alignments=alignments)
        assert run(case, backend, top=2, alignments=alignments) == expected


@pytest.mark.parametrize("mode", ["local", "semiglobal"])
def test_many_short_queries_keep_the_tie_rules(backend, mode):
    """WebGPU puts the targets along the rows here."""
    case = cases.seeded_case(2, "table", 70, 0, lengths=(3, 4, 7))
    case.targets = cases.seeded_case(2, "table", 0, 2, lengths=(40, 70)).targets
    assert run(case, backend, mode=mode, tile=16) == oracles.naive_search(case, mode)


def test_short_reads_are_traced_near_their_ends(backend):
    rng = np.random.default_rng(0)
    target = rng.integers(1, 5, 1500).astype(np.uint8)
    reads = [cases.mutated(rng, target[at : at + 40], target) for at in (0, 700, 1460)]
    case = cases.Case([reads], [target], Costs(3, 1, np.eye(5, dtype=np.int32) * 5 - 3))
    assert run(case, backend) == oracles.naive_search(case)


def test_no_gap_crosses_a_wall(backend):
    tokens = np.arange(70_000, 70_040, dtype=np.int32)
    costs = Costs(1, 0, match=2, mismatch=-9)
    for token, score in ((5, 79), (WALL, 50)):
        broken = np.insert(tokens, 25, token)
        for query, target in ((tokens, broken), (broken, tokens)):
            assert run(cases.Case([[query]], [target], costs), backend)[0][3] == score


def test_scores_near_32_bits_are_exact_and_beyond_are_refused(backend):
    tokens = np.arange(1000, dtype=np.int32)
    case = cases.Case([[tokens]], [tokens], Costs(5, 1, match=2_000_001, mismatch=-7))
    assert run(case, backend)[0][3] == 2_000_001_000
    case.costs = Costs(5, 1, match=2_200_000, mismatch=-7)
    with pytest.raises(InputError, match="32 bits"):
        run(case, backend)


def test_too_small_a_budget_is_refused(backend):
    case = cases.seeded_case(0, "table", lengths=(3000,))
    with pytest.raises(InputError, match="too small"):
        run(case, backend, max_memory_mb=0.05)


def test_the_plot_shows_where_score_is_gained(backend):
    rng = np.random.default_rng(0)
    query, target = rng.integers(0, 1000, (2, 200), np.int32)
    target[128:160] = query[32:64]
    plots, costs = [], Costs(7, 2, match=2, mismatch=-3)
    sequences = cases.Case([[query]], [target], costs).inputs()
    wait(search(sequences, SearchOptions(), RunOptions(backend), plots.append))
    gains = plots[-1].gains
    assert (plots[-1].query_step, gains.shape, gains.min()) == (16, (13, 13), 0)
    assert np.argwhere(gains > 10).tolist() == [[2, 8], [3, 9]]
    assert gains[2, 8] == gains[3, 9] == 32


def test_a_long_pair_reports_progress_and_can_be_cancelled(backend):
    case, fractions = cases.seeded_case(0, "table", lengths=(60_000,)), []

    def cancel_soon(progress):
        fractions.append(progress.fraction)
        if len(fractions) == 3:
            asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        wait(search(case.inputs(), SearchOptions(), RunOptions(backend, None, cancel_soon)))
    assert 0 < fractions[0] < fractions[1] < fractions[2] < 1


def test_a_lost_gpu_does_not_change_a_search(backend):
    case = cases.seeded_case(4, "table", 4, 4)
    expected, reports = run(case, backend), []
    device = pool._idle[-1] if backend == "webgpu" else None

    def fail_once(progress):
        reports.append(progress)
        if len(reports) == 3 and device is None:
            raise MemoryError
        if len(reports) == 3:
            device.close()

    options = RunOptions(backend, 0.2, fail_once)
    found, info = wait(search(case.inputs(), SearchOptions(), options))
    assert len(info.recoveries) == 1
    assert [(each.query, each.target, each.path.score) for each in found] == [
        (row[0], row[2], row[3]) for row in expected
    ]
