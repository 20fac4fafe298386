"""How long a job has left, from the speed that it has shown so far."""

import time
from collections import deque
from math import ceil

from tilewave.core.run import AWAITING_WORKER, COMPILING, Progress

# An estimate waits for this much progress to be seen, and follows the pace of the last while.
_SETTLE_SECONDS, _RECENT_SECONDS = 1.0, 20.0


class TimeLeft:
    """Hears the progress of one job."""

    def __init__(self) -> None:
        # Seconds of work so far, and the fraction done by then.
        self._seen: deque[tuple[float, float]] = deque()
        self._worked, self._last_heard, self._stands_still = 0.0, time.monotonic(), False

    def seconds(self, progress: Progress) -> float | None:
        """Return the time left, or None while that cannot be told."""
        now, seen, fraction = time.monotonic(), self._seen, progress.fraction
        if not self._stands_still:
            self._worked += now - self._last_heard
        # Starting up says nothing of the pace, and neither does work that has to be done again.
        if seen and (seen[-1][1] == 0 or fraction < seen[-1][1]):
            seen.clear()
        self._last_heard, self._stands_still = now, progress.stage in (COMPILING, AWAITING_WORKER)
        seen.append((self._worked, fraction))
        while len(seen) > 2 and self._worked - seen[1][0] > _RECENT_SECONDS:
            seen.popleft()
        spent, done = self._worked - seen[0][0], fraction - seen[0][1]
        if spent < _SETTLE_SECONDS or done <= 0 or fraction >= 1:
            return None
        return (1 - fraction) * spent / done


def time_left_words(seconds: float) -> str:
    if seconds <= 10:
        amount = f"{ceil(seconds)} s"
    elif seconds <= 90:
        amount = f"{round(seconds / 5) * 5} s"
    else:
        amount = f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
    return f"about {amount} left"
