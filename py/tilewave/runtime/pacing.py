"""Sizes GPU submissions by the clock, since nothing else says how fast an adapter is."""

import time
from collections.abc import Awaitable, Callable

_TARGET_SECONDS = 0.1
_MAX_GROWTH = 16
# Where even the quickest batch took long, as when a browser looks for finished work on a timer,
# less work would be no quicker. Batches then aim at this multiple of it, up to a limit.
_OVER_QUICKEST, _MAX_TARGET_SECONDS = 3, 0.3
# A dispatch costs time however little it does, so it is charged at least this share of a batch.
_MAX_DISPATCHES = 256
# Much of a GPU idles as a dispatch ends, so a batch runs over by this share and does not split one.
_OVERRUN = 0.25


class Pacer:
    """Waits for the GPU after each `quota` of work, and steers the quota to a tenth of a second.

    That keeps clear of the driver's watchdog, and gives progress and Cancel their turn. With
    `lags`, `wait` is for the batch before the last one, so that the GPU never idles.
    """

    def __init__(
        self, wait: Callable[[], Awaitable[None]], least_quota: int, lags: bool = False
    ) -> None:
        self._wait, self._least_quota, self._lags = wait, least_quota, lags
        self._quota = float(least_quota)
        self._spent = self._spent_before = self._seconds_before = 0.0
        self._started, self._quickest = time.perf_counter(), float("inf")

    @property
    def room(self) -> float:
        """The work that the next dispatch may have."""
        return max(self._quota - self._spent, self._quota * _OVERRUN)

    async def spend(self, work: float) -> bool:
        """Account for a dispatch. Return whether it ended a batch."""
        self._spent += max(work, self._quota / _MAX_DISPATCHES)
        if self._quota - self._spent > self._quota / _MAX_DISPATCHES:
            return False
        await self._wait()
        now = time.perf_counter()
        finished, seconds = self._spent, now - self._started
        if self._lags:
            # Where a result was read in between, most of that batch ran before the last wait.
            finished, seconds = self._spent_before, max(seconds, self._seconds_before)
        if finished:
            self._quickest = min(self._quickest, seconds)
        target = min(max(_TARGET_SECONDS, _OVER_QUICKEST * self._quickest), _MAX_TARGET_SECONDS)
        growth = min(target / max(seconds, 1e-6), _MAX_GROWTH)
        self._seconds_before = now - self._started
        self._quota = max(finished * growth, self._least_quota)
        self._spent_before, self._spent, self._started = self._spent, 0, now
        return True
