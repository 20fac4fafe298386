"""Times a workload, as a whole and stage by stage."""

import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict, dataclass, replace

from tilewave.core.errors import WrongAnswerError
from tilewave.core.run import MEBIBYTE, Progress, RunInfo, RunOptions
from tilewave.host.memory import peak_memory_bytes

_WARM_RUNS = 5
# Long workloads are not repeated past this.
_PATIENCE_SECONDS = 10.0
# Lexing may stretch that this far.
_WITH_LEXING = 2
_LAST_STAGE = "Finishing"


@dataclass(frozen=True)
class Trial:
    """One run. `is_right` checks its answer, outside the timing. Lexing is timed apart."""

    run: RunInfo
    is_right: Callable[[], Awaitable[bool]]
    lexing_seconds: float | None = None


@dataclass(frozen=True)
class Workload:
    """Input that is ready in memory. A run does `amount` of work, so its rate is in `unit`."""

    size: str
    amount: float
    unit: str
    run: Callable[[RunOptions], Awaitable[Trial]]


@dataclass(frozen=True)
class Measurement:
    """`seconds` is the median warm run's, or the first run's where there was no other.

    `stages` divides that run's seconds. `scale` is the share of the workload's full size.
    `peak_host_mb` is the whole process's so far, input included: for one workload's, run it alone.
    """

    workload: str
    size: str
    backend: str
    adapter: str
    max_memory_mb: float
    first_seconds: float
    seconds: float
    stages: dict[str, float]
    rate: float
    unit: str
    peak_gpu_mb: float
    peak_host_mb: float | None
    lexing_seconds: float | None = None
    scale: float = 1

    @property
    def speed(self) -> str:
        """The rate in words. Backends differ by a factor of a million."""
        number = f"{self.rate:,.0f}" if self.rate >= 99.5 else f"{self.rate:#.3g}"
        return f"{number} {self.unit}"


def as_json(measurements: Iterable[Measurement]) -> str:
    return json.dumps([asdict(each) for each in measurements], indent=2) + "\n"


class _Stopwatch:
    """A progress report ends a step, so the time since the last one belongs to its stage."""

    def __init__(self, listener: Callable[[Progress], None] | None) -> None:
        self._listener = listener
        self._started = self._last = time.perf_counter()
        self.stages: defaultdict[str, float] = defaultdict(float)
        self.seconds = 0.0

    def hear(self, progress: Progress) -> None:
        # What follows a comma counts the passes of one stage.
        self._charge(progress.stage.partition(",")[0])
        if self._listener is not None:
            self._listener(progress)

    def stop(self, lexing_seconds: float | None) -> None:
        self._charge("Finished")
        self.stages[_LAST_STAGE] = self.stages.pop("Finished")
        self.stages.pop("Lexing", None)
        self.seconds = self._last - self._started - (lexing_seconds or 0)

    def _charge(self, stage: str) -> None:
        now = time.perf_counter()
        self.stages[stage] += now - self._last
        self._last = now


async def measure(
    name: str, workload: Workload, options: RunOptions, patience: float = _PATIENCE_SECONDS
) -> Measurement:
    """Repeat a workload for `patience` seconds, lexing apart. A wrong answer raises."""
    deadline = time.perf_counter() + _WITH_LEXING * patience
    runs: list[_Stopwatch] = []
    while True:
        runs.append(watch := _Stopwatch(options.progress))
        outcome = await workload.run(replace(options, progress=watch.hear))
        watch.stop(outcome.lexing_seconds)
        has_had_time = sum(run.seconds for run in runs) >= patience
        if len(runs) > _WARM_RUNS or has_had_time or time.perf_counter() > deadline:
            break
        # A page has no room for two large results.
        del outcome
    run, host_bytes = outcome.run, peak_memory_bytes()
    if not await outcome.is_right():
        raise WrongAnswerError(f"{run.backend} ({run.adapter}) gave a wrong answer for {name}.")
    warm = sorted(runs[1:] or runs, key=lambda each: each.seconds)
    typical = warm[len(warm) // 2]
    return Measurement(
        name,
        workload.size,
        run.backend,
        run.adapter,
        run.max_memory_mb,
        runs[0].seconds,
        typical.seconds,
        dict(typical.stages),
        workload.amount / typical.seconds,
        workload.unit,
        run.peak_gpu_mb,
        host_bytes and host_bytes / MEBIBYTE,
        outcome.lexing_seconds,
    )
