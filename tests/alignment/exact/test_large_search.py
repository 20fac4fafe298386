"""A search of a large database: encoded and scored a block at a time, and read a block late."""

import asyncio

import numpy as np
import pytest

import tilewave
from support import exact_cases as cases
from support import exact_oracles as oracles
from tilewave import InputError
from tilewave.alignment.exact.records import SearchOptions
from tilewave.alignment.exact.search import job as search
from tilewave.alignment.exact.search import pair_blocks
from tilewave.alignment.exact.webgpu.engine import WebGpuEngine
from tilewave.alignment.input import encoding
from tilewave.core.run import RunOptions
from tilewave.gpu import pool
from tilewave.gpu.native import NativeBinding
from tilewave.runtime.blocking import wait

pytestmark = pytest.mark.filterwarnings("ignore:Skipped target records")
BACKENDS = pytest.mark.parametrize("backend", ["cpu", "webgpu"])


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(encoding, "_LETTERS_AT_ONCE", 50)
    monkeypatch.setattr(pair_blocks, "MANY_PAIRS", 40)


def database():
    """Three queries, and 60 targets of which one is empty and one very long."""
    rng = np.random.default_rng(0)
    lengths = [30, 45, 70, *rng.integers(1, 60, 60)]
    lengths[20], lengths[40] = 0, 900
    letters = ["".join(rng.choice(list("ACGU"), length)) for length in lengths]
    return letters[:3], letters[3:]


@BACKENDS
@pytest.mark.parametrize("mode", ["local", "global"])
def test_blocks_change_no_hit(request, backend, mode):
    expected = list(tilewave.align(*database(), mode=mode, top=4, backend="cpu"))
    request.getfixturevalue("small_blocks")
    assert list(tilewave.align(*database(), mode=mode, top=4, backend=backend)) == expected
    assert len(expected) == 12


@BACKENDS
@pytest.mark.parametrize("stray", ["-", "\0", "É"])
def test_the_first_stray_letter_is_named_whichever_block_comes_first(small_blocks, backend, stray):
    queries, targets = database()
    for place in (5, 55):
        targets[place] = f"AC{stray}GT"
    with pytest.raises(InputError, match=r"'target_6' has .* at position 3"):
        tilewave.align(queries, targets, alphabet="dna", backend=backend)


def test_a_long_search_looks_ahead_for_stray_letters(small_blocks, monkeypatch):
    monkeypatch.setattr(search, "_UNCHECKED_SECONDS", 0)
    queries, targets = database()
    targets[0], fractions = "AC-GT", []
    with pytest.raises(InputError, match="'target_1' has '-'"):
        tilewave.align(queries, targets, backend="cpu", progress=fractions.append)
    assert fractions[-1].fraction < 0.1


def test_one_long_query_does_not_keep_the_others_from_being_streamed(small_blocks, monkeypatch):
    streamed, stream = [], WebGpuEngine._stream

    async def counted(engine, queries, targets):
        streamed.append(len(queries) * len(targets))
        return await stream(engine, queries, targets)

    monkeypatch.setattr(WebGpuEngine, "_stream", counted)
    case = cases.seeded_case(1, "table", 12, 6, lengths=(5, 17))
    wait(cases.run_case(case, "webgpu"))
    case.queries, streamed[:] = [[np.tile(case.queries[0][0], 40), *case.queries[0]]], []
    monkeypatch.setattr(WebGpuEngine, "streams", lambda self, lengths, _: lengths.max() < 99)
    assert wait(cases.run_case(case, "webgpu", top=1)) == wait(cases.run_case(case, "cpu", top=1))
    assert sum(streamed) == 12 * 6


def test_streamed_and_tiled_blocks_may_alternate(small_blocks, monkeypatch):
    monkeypatch.setattr(WebGpuEngine, "streams", lambda self, _, lengths: lengths.sum() % 3 > 0)
    case = cases.seeded_case(1, "table", 2, 70, lengths=(5, 17, 33))
    assert wait(cases.run_case(case, "webgpu", top=3)) == oracles.naive_search(case, top=3)


@pytest.mark.parametrize("n_reports", [2, 4, 5])
def test_unread_blocks_are_scored_again_on_a_new_device(small_blocks, n_reports):
    case, reports = cases.seeded_case(1, "table", 2, 70, lengths=(5, 17, 33)), []
    expected, device = wait(cases.run_case(case, "webgpu")), pool._idle[-1]

    def lose_once(progress):
        reports.append(progress)
        if len(reports) == n_reports:
            device.close()

    run = RunOptions("webgpu", None, lose_once)
    found, info = wait(search.search(case.inputs(), SearchOptions(), run))
    assert len(info.recoveries) == 1
    assert [(each.query, each.target, each.path.score) for each in found] == [
        (row[0], row[2], row[3]) for row in expected
    ]


def test_cancelling_frees_the_unread_block(small_blocks, monkeypatch):
    case, reports, held = cases.seeded_case(1, "table", 2, 70, lengths=(5, 17, 33)), [], set()
    wait(cases.run_case(case, "webgpu"))
    allocate, free = NativeBinding.allocate, NativeBinding.free

    def hold(*arguments):
        held.add(buffer := allocate(*arguments))
        return buffer

    def release(binding, buffer):
        held.remove(buffer)
        free(binding, buffer)

    def cancel_soon(progress):
        reports.append(progress)
        if len(reports) == 4:
            asyncio.current_task().cancel()

    monkeypatch.setattr(NativeBinding, "allocate", hold)
    monkeypatch.setattr(NativeBinding, "free", release)
    run = RunOptions("webgpu", None, cancel_soon)
    with pytest.raises(asyncio.CancelledError):
        wait(search.search(case.inputs(), SearchOptions(), run))
    assert not held


def test_uneven_lengths_on_both_sides_change_no_hit(monkeypatch):
    monkeypatch.setattr(pair_blocks, "_SMALL_CELLS", 0)
    case = cases.seeded_case(1, "table", 8, 8, lengths=(5, 17))
    case.queries = [[np.tile(case.queries[0][0], 30), *case.queries[0]]]
    case.targets.append(np.tile(case.targets[0], 30))
    assert wait(cases.run_case(case, "cpu", top=2)) == oracles.naive_search(case, top=2)
