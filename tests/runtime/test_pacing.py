"""The pacer against a clock that a simulated queue moves."""

import asyncio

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
