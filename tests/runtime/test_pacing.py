"""The pacer against a clock that a simulated queue moves."""

import asyncio
from types import SimpleNamespace

import pytest

from tilewave.runtime import pacing


@pytest.mark.parametrize("lags", [False, True])
@pytest.mark.parametrize("speed", [1e4, 1e9])
def test_batches_settle_at_a_tenth_of_a_second_and_never_overshoot(monkeypatch, lags, speed):
    clock, batches = [0.0], [0.0]
    monkeypatch.setattr(pacing.time, "perf_counter", lambda: clock[0])

    async def wait():
        clock[0] += batches[-1 - lags] / speed

    async def drive():
        pacer = pacing.Pacer(wait, 100, lags)
        for _ in range(20):
            batches.append(pacer.room)
            assert await pacer.spend(pacer.room)

    asyncio.run(drive())
    assert max(batches) / speed == pytest.approx(0.1)
    assert batches[-2:] == pytest.approx([0.1 * speed] * 2)


@pytest.mark.parametrize("tick", [0.1, 0.12])
@pytest.mark.parametrize("lags", [False, True])
def test_a_wait_that_ends_only_on_a_timer_does_not_shrink_the_batches(monkeypatch, lags, tick):
    """The queue does a million units a second, and is seen to have finished at the next tick."""
    clock = SimpleNamespace(now=0.0, queue_ends=0.0, fence=0.0)
    monkeypatch.setattr(pacing.time, "perf_counter", lambda: clock.now)

    async def wait():
        awaited, clock.fence = clock.fence if lags else clock.queue_ends, clock.queue_ends
        clock.now = (max(awaited, clock.now) // tick + 1) * tick + 1e-9

    async def drive():
        pacer, batches = pacing.Pacer(wait, 100, lags), []
        while sum(batches) < 30:
            batches.append(pacer.room / 1e6)
            assert len(batches) < 1000
            clock.queue_ends = max(clock.queue_ends, clock.now) + batches[-1]
            await pacer.spend(pacer.room)
        return batches

    assert max(asyncio.run(drive())) < 0.65
    assert clock.now < 1.4 * 30


@pytest.mark.parametrize("block_seconds", [0.23, 0.5, 2])
def test_reading_a_result_midway_through_a_batch_does_not_inflate_the_next(
    monkeypatch, block_seconds
):
    """The queue does a million units a second. The host takes no time but to wait for it."""
    clock = SimpleNamespace(now=0.0, queue_ends=0.0, fence=0.0)
    monkeypatch.setattr(pacing.time, "perf_counter", lambda: clock.now)

    async def keep_pace():
        clock.now, clock.fence = max(clock.now, clock.fence), clock.queue_ends

    async def longest_dispatch():
        pacer, longest = pacing.Pacer(keep_pace, 100, lags=True), 0
        for _ in range(30):
            left = block_seconds * 1e6
            while left > 0:
                work = min(pacer.room, left)
                left, longest = left - work, max(longest, work / 1e6)
                clock.queue_ends = max(clock.queue_ends, clock.now) + work / 1e6
                await pacer.spend(work)
            clock.now = clock.queue_ends
        return longest

    assert 0.05 < asyncio.run(longest_dispatch()) < 0.21
