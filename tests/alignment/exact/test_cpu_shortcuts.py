"""The CPU engine's shortcuts, made to work on small pairs, against a naive Gotoh and plain rows."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import tilewave
from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave.alignment.exact.cpu import engine, opal, seams, tracer
from tilewave.alignment.exact.cpu.band import bounds, strips
from tilewave.alignment.exact.records import Costs, SearchOptions
from tilewave.alignment.exact.search import job
from tilewave.alignment.input.alphabets import PROTEIN
from tilewave.bench.sequences import protein_sets, related_pair
from tilewave.core.run import RunOptions
from tilewave.runtime.blocking import wait

DNA = Costs(7, 2, np.eye(5, dtype=np.int32) * 5 - 3)
needs_opal = pytest.mark.skipif(not opal.is_installed(), reason="pyopal has no wheel here")
with_and_without_opal = pytest.mark.parametrize(
    "has_opal", [False, pytest.param(True, marks=needs_opal)]
)


def run(case, **options):
    return wait(cases.run_case(case, "cpu", **options))


def search(case, progress=None, on_plot=None):
    options = SearchOptions(), RunOptions("cpu", None, progress)
    return wait(job.search(case.inputs(), *options, on_plot))


def run_shrunk(case, has_opal=True, *settings, **options):
    with pytest.MonkeyPatch.context() as patch:
        for setting in (
            (opal, "is_installed", lambda: has_opal),
            (opal, "_LEAST_CELLS", 1),
            (opal, "_STEPS_PER_CALL", 1 << 12),
            (tracer, "_LEAST_CELLS", 1),
            (tracer, "_LEAST_SIDE", 1),
            (bounds, "_TILE_SIDES", (16, 16)),
            (strips, "_STRIP_ROWS", 8),
            (strips, "_KEPT_COLUMNS", 24),
            (seams, "_SEAM", 24),
            (seams, "_STEPS", (32, 32)),
            *settings,
        ):
            patch.setattr(*setting)
        return run(case, **options)


def dna_case(seed):
    """Pieces and repeats on either variant, with either sequence the longer, and uneven scores."""
    rng = np.random.default_rng(seed)
    case = cases.scattered_case(seed, int(rng.integers(100, 400)))
    query, target = case.queries[0][0], case.targets[0]
    if seed % 3 == 0:
        query = cases.mutated(rng, target, target)
    elif seed % 3 == 1:
        query = query[: rng.integers(5, 100)]
    if rng.random() < 0.5:
        query, target = target, query
    table = case.costs.table - np.triu(rng.integers(0, 3, (5, 5), np.int32), seed % 2)
    variants = [[query], [query[::-1]]][:: rng.choice([1, -1])]
    return cases.Case(variants, [target], replace(case.costs, table=table))


@with_and_without_opal
def test_a_band_or_a_stretch_changes_no_path(has_opal):
    for seed in range(8):
        case = cases.seeded_case(seed, "table", lengths=(17, 64, 129))
        assert run_shrunk(case, has_opal) == oracles.naive_search(case)
    for case in map(dna_case, range(15)):
        assert run_shrunk(case, has_opal) == run(case)


@with_and_without_opal
def test_many_pairs_keep_their_ends_and_paths(has_opal):
    """With a wide table, only the shorter pairs fit 16 bits."""
    for seed, kind in enumerate(["table", "table", "table", "wide table"]):
        case = cases.seeded_case(seed, kind, 2, 50, lengths=(1, 3, 17, 33))
        assert run_shrunk(case, has_opal, top=9) == oracles.naive_search(case, top=9)


@needs_opal
def test_scores_beyond_8_and_16_bits_and_queries_too_long_for_opal():
    case = cases.seeded_case(1, "table", 3, 8, lengths=(1, 3, 40, 400))
    case.targets.append(np.ones(500, np.uint8))
    case.queries = [[*case.queries[0], case.targets[-1][:400], case.targets[-1]]]
    case.costs = Costs(127, 9, np.eye(6, dtype=np.int32) * 254 - 127)
    rows = run_shrunk(case, True, (opal, "_MAX_QUERY", 400))
    assert rows == run(case)
    assert {127, 127 * 400, 127 * 500} <= {row[3] for row in rows}


@needs_opal
@pytest.mark.parametrize("scoring", [{}, {"match": 2, "mismatch": -1}])
def test_opal_takes_every_protein_letter_and_the_stops_of_translated_dna(monkeypatch, scoring):
    rng = np.random.default_rng(0)
    query = "".join(rng.permutation(list(PROTEIN.letters * 2)))
    proteins = {str(at): query[at:] + "*" for at in range(5)}
    for targets in (proteins, "".join(rng.choice(list("ACGT"), 600))):
        plain = tilewave.align(query, targets, backend="cpu", **scoring)
        with monkeypatch.context() as patch:
            patch.setattr(opal, "_LEAST_CELLS", 1)
            by_opal = tilewave.align(query, targets, backend="cpu", **scoring)
        assert by_opal.run.adapter == "NumPy and Opal"
        assert list(by_opal) == list(plain)


@needs_opal
@pytest.mark.parametrize("n_letters", [26, 27])
def test_letters_that_differ_only_as_targets_stay_apart(n_letters):
    rng = np.random.default_rng(0)
    table = rng.integers(-5, 5, (n_letters + 1, n_letters + 1), np.int32)
    table[1] = table[2]
    query, *targets = rng.integers(1, n_letters + 1, (5, 200), np.uint8)
    case = cases.Case([[query]], targets, Costs(7, 2, table))
    assert run_shrunk(case) == run(case)


@needs_opal
def test_a_small_stretch_is_traced_through_a_band(monkeypatch):
    target = np.random.default_rng(0).integers(1, 5, 40_000, np.uint8)
    case = cases.Case([[np.delete(target[9000:9300], [100, 101])]], [target], DNA)
    with monkeypatch.context() as patch:
        patch.setattr(opal, "is_installed", lambda: False)
        expected = run(case)
    monkeypatch.setattr(engine, "RowRecurrence", None)
    assert run(case) == expected


def test_a_band_too_wide_for_the_budget_gives_way():
    case = cases.scattered_case(0, 600)
    no_work = (tracer, "_working_bytes", lambda *_: 0), (strips, "_STRIP_ROWS", 1)
    assert run_shrunk(case, False, *no_work, max_memory_mb=0.1) == run(case)


@pytest.mark.parametrize(
    ("kind", "mode", "alignments"),
    [
        *(("table", mode, 1) for mode in ("local", "global", "semiglobal")),
        ("table", "local", 3),
        ("walls", "local", 1),
    ],
)
def test_a_tall_matrix_keeps_its_ties_and_checkpoints(kind, mode, alignments):
    for seed in range(2):
        case = cases.seeded_case(seed, kind, lengths=(330,))
        case.targets = [case.targets[0][200:270]]
        expected = oracles.naive_search(case, mode, alignments)
        for budget_mb in (0.03, None):
            assert run(case, mode=mode, alignments=alignments, max_memory_mb=budget_mb) == expected


def test_a_tall_matrix_takes_a_step_for_each_column_and_plots_the_right_way_up(monkeypatch):
    steps, plots, advance = [], [], engine.RowRecurrence.advance
    monkeypatch.setattr(engine.RowRecurrence, "advance", lambda *x: steps.append(advance(*x)))
    query = np.random.default_rng(0).integers(1, 5, 4000, np.uint8)
    search(cases.Case([[query]], [query[1600:1632]], DNA), on_plot=plots.append)
    assert len(steps) < 100
    assert np.argwhere(plots[-1].gains > 25).tolist() == [[100, 0], [101, 1]]


def test_a_band_reports_progress_and_plots_an_inversion_outside_it(monkeypatch):
    monkeypatch.setattr(engine, "RowRecurrence", None)
    target = np.random.default_rng(0).integers(1, 5, 8192, np.uint8)
    query = np.concatenate([target[:7680], target[:7679:-1]])
    reports, plots = [], []
    case = cases.Case([[query], [query[::-1]]], [target], DNA)
    (found,), _ = search(case, reports.append, plots.append)
    assert found.path.score >= 2 * 7680
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions) and len(set(fractions)) > 50
    plus, minus = (np.argwhere(plot.gains > 50).tolist() for plot in plots)
    assert plus == [[at, at] for at in range(240)]
    assert minus == [[at, 240 + at] for at in range(16)]


@needs_opal
def test_a_run_names_opal_only_if_it_took_part():
    queries, targets = protein_sets(300)
    targets = dict(zip(map(str, range(300)), targets, strict=True))
    assert tilewave.align(queries[0], targets, top=1, backend="cpu").run.adapter == "NumPy and Opal"
    assert tilewave.align(*related_pair(100), backend="cpu").run.adapter == "NumPy"


@needs_opal
def test_opal_reports_progress_and_can_be_cancelled():
    rng, fractions = np.random.default_rng(0), []
    query, *targets = rng.integers(1, 5, (2000, 2000), np.uint8)

    def cancel_soon(progress):
        fractions.append(progress.fraction)
        if len(fractions) == 3:
            asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        search(cases.Case([[query]], targets, DNA), cancel_soon)
    assert 0 == fractions[0] < fractions[1] < fractions[2] < 0.1


@needs_opal
def test_jobs_side_by_side_each_get_large_stacks_and_leave_the_setting_alone(monkeypatch):
    parts, sizes, usual = opal._parts, [], threading.stack_size()

    def slow_parts(*sides):
        time.sleep(0.05)
        # It cannot be read without being set.
        sizes.append(threading.stack_size(opal._STACK_BYTES))
        return parts(*sides)

    monkeypatch.setattr(opal, "_parts", slow_parts)
    monkeypatch.setattr(opal, "_LEAST_CELLS", 1)
    query, *targets = np.random.default_rng(0).integers(1, 5, (5, 20), np.uint8)
    with ThreadPoolExecutor(3) as jobs:
        list(jobs.map(search, [cases.Case([[query]], targets, DNA)] * 3))
    assert sizes == [opal._STACK_BYTES] * 3
    assert threading.stack_size() == usual
