"""Runs a job to its end: after a fault with less memory, and then on the next backend."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tilewave.core.errors import (
    BackendError,
    DeviceLostError,
    GpuMemoryError,
    GpuValidationError,
    WrongAnswerError,
)
from tilewave.core.run import COMPILING, MEBIBYTE, Progress, RunInfo, RunOptions
from tilewave.runtime.backends import TITLES, Backend, open_backend
from tilewave.runtime.keeping import Keeper, make_room
from tilewave.runtime.known_answer import KnownAnswer, require_known_answer
from tilewave.runtime.session import Job, Session

_MAX_RETRIES = 3
_OTHER_BACKEND = "Close other programs, update the graphics driver, or choose another backend."
_FAULTS = (GpuMemoryError, DeviceLostError, MemoryError, GpuValidationError, WrongAnswerError)


async def run_job(
    job: Job,
    options: RunOptions,
    known_answer: KnownAnswer | None = None,
    keeper: Keeper | None = None,
) -> RunInfo:
    """Finish `job`. Cancel it by cancelling the task that awaits this.

    `keeper` has what the job kept from its last run. What others keep is released.
    """
    started, attempts = time.perf_counter(), _Attempts(options)
    reporter = _Reporter(options.progress)
    while True:
        backend, has_begun = None, False
        try:
            async with open_backend(options.backend, attempts.given_up) as backend:
                make_room(backend.device, keeper)
                with reporter.watching(backend):
                    if known_answer is not None:
                        await require_known_answer(backend, known_answer)
                    session = Session(backend.device, attempts.budget_on(backend), reporter.tell)
                    has_begun = True
                    await job.resume(session)
                await session.report("Finished", 1)
        except _FAULTS as fault:
            if backend is None:
                raise
            attempts.recover(backend, fault, has_begun)
        else:
            return RunInfo(
                backend.name,
                backend.adapter,
                backend.reason,
                session.budget / MEBIBYTE,
                time.perf_counter() - started,
                tuple(attempts.recoveries),
                backend.device.peak_bytes / MEBIBYTE if backend.device else 0,
            )


class _Reporter:
    """Passes a job's progress on, and says so when the job stands still for the GPU's compiler."""

    def __init__(self, listener: Callable[[Progress], None] | None) -> None:
        self._listener, self._fraction = listener, 0.0

    def tell(self, progress: Progress) -> None:
        self._fraction = progress.fraction
        if self._listener is not None:
            self._listener(progress)

    @contextmanager
    def watching(self, backend: Backend) -> Iterator[None]:
        if (device := backend.device) is not None:
            device.on_compiling = lambda: self.tell(Progress(COMPILING, self._fraction))
        try:
            yield
        finally:
            if device is not None:
                device.on_compiling = None


class _Attempts:
    """What has gone wrong so far, and what is tried next."""

    def __init__(self, options: RunOptions) -> None:
        self._options = options
        self._n_halvings: dict[str, int] = {}
        self.given_up: dict[str, str] = {}
        self.recoveries: list[str] = []

    def budget_on(self, backend: Backend) -> int:
        asked = self._options.max_memory_mb
        whole = backend.default_budget if asked is None else int(asked * MEBIBYTE)
        return whole >> self._n_halvings.get(backend.name, 0)

    def recover(self, backend: Backend, fault: Exception, has_begun: bool) -> None:
        """Prepare another attempt, or raise `BackendError` if none is worth making."""
        who = f"{TITLES[backend.name]} ({backend.adapter})"
        if isinstance(fault, WrongAnswerError | GpuValidationError):
            why = f"{who} cannot be trusted here: {str(fault).rstrip('.')}"
            # Units that a wrong GPU finished may be wrong too, so they are not built on.
            if has_begun and isinstance(fault, WrongAnswerError):
                raise WrongAnswerError(f"{why}. {_OTHER_BACKEND}") from fault
            self._give_up(backend, why, fault)
            return
        what = "The GPU was lost" if isinstance(fault, DeviceLostError) else "Memory ran out"
        n_halvings = self._n_halvings[backend.name] = self._n_halvings.get(backend.name, 0) + 1
        if n_halvings > _MAX_RETRIES:
            self._give_up(
                backend, f"{what} on {who}, and retrying with less memory did not help", fault
            )
            return
        self.recoveries.append(
            f"{what}, so the unfinished work was run again within "
            f"{self.budget_on(backend) / MEBIBYTE:g} MB. The result is not affected."
        )

    def _give_up(self, backend: Backend, why: str, fault: Exception) -> None:
        if self._options.backend != "auto" or backend.device is None:
            raise BackendError(f"{why}. {_OTHER_BACKEND}") from fault
        self.given_up[backend.name] = f"{TITLES[backend.name]} failed"
        self.recoveries.append(f"{why}. The next backend did the rest. The result is not affected.")
