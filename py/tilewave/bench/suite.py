"""The workloads by name, and which of them run on which backend at what size."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import product

from tilewave.bench import alignment, classroom, markers
from tilewave.bench.sizing import grow
from tilewave.bench.timing import Measurement, Workload, measure
from tilewave.core.errors import BackendError, InputError, require_choice
from tilewave.core.run import Progress, RunOptions
from tilewave.gpu.pool import GPU_BACKENDS
from tilewave.runtime.backends import TITLES, Backend, open_backend
from tilewave.runtime.session import Session

_SUITE_SECONDS = 60
# Of a workload's time: what making and running it once may take, when sizing must end, and how
# long it is then repeated. The rest is for checking its answer.
_TRIAL_SHARE, _SIZING_SHARE, _REPEATING_SHARE = 0.25, 0.5, 0.25


@dataclass(frozen=True)
class _Entry:
    """`least_scale` gives the workload's smallest useful form."""

    summary: str
    prepare: Callable[[float], Workload]
    least_scale: float


WORKLOADS = {
    "expression": _Entry("Markers of cell types", markers.expression, 2e-3),
    "screen": _Entry("Markers against a control", markers.screen, 1e-3),
    "dna_batch": _Entry("DNA, all against all", alignment.dna_batch, 2e-7),
    "protein_search": _Entry("Protein database search", alignment.protein_search, 1.5e-6),
    "related_dna": _Entry("Two bacterial genomes", alignment.genomes, 1e-8),
    "best_block": _Entry("Rearranged genomes, the best block", alignment.best_block, 1e-8),
    "all_blocks": _Entry("Rearranged genomes, every block", alignment.all_blocks, 1e-8),
    "viruses": _Entry("Two viral genomes", alignment.viruses, 2.5e-4),
    "classroom": _Entry("A class's submissions", classroom.classroom, 1e-4),
}


async def run_suite(
    names: Sequence[str], options: RunOptions, scale: float | None = None
) -> AsyncIterator[Measurement]:
    """Measure the named workloads, or all.

    Without a scale, named ones run at full size on a hardware GPU, and the rest are sized by the
    clock. With neither names nor a scale, `auto` means each hardware GPU and then the CPU.
    """
    for name in names:
        require_choice("workload", name, WORKLOADS)
    if scale is not None and not 0 < scale <= 100:
        raise InputError(f"The scale must be above 0 and at most 100, not {scale}.")
    deadline = time.perf_counter() + _SUITE_SECONDS
    async with open_backend(options.backend) as chosen:
        backends = [chosen.name]
        if names and scale is None and _is_hardware(chosen):
            scale = 1
    if options.backend == "auto" and not names and scale is None:
        backends = [*await _hardware_gpus(), "cpu"]
    steps = list(product(names or WORKLOADS, backends))
    session = Session(None, 0, options.progress)
    for n_done, (name, backend) in enumerate(steps):
        stage = f"{name} on {TITLES[backend]}"
        await session.report(stage, n_done / len(steps))
        on_backend = replace(options, backend=backend, progress=None)
        if scale is None:
            share = max(deadline - time.perf_counter(), 0) / (len(steps) - n_done)
            yield await _measure_for(min(share, _SUITE_SECONDS / len(WORKLOADS)), name, on_backend)
        else:
            if options.progress is not None:
                on_backend = replace(on_backend, progress=partial(_relay, options.progress, stage))
            measured = await measure(name, WORKLOADS[name].prepare(scale), on_backend)
            yield replace(measured, scale=scale)


async def _measure_for(seconds: float, name: str, options: RunOptions) -> Measurement:
    entry, deadline = WORKLOADS[name], time.perf_counter() + _SIZING_SHARE * seconds
    prepare = lru_cache(maxsize=1)(entry.prepare)

    async def trial(scale: float) -> float:
        started = time.perf_counter()
        await prepare(scale).run(options)
        return time.perf_counter() - started

    if options.backend != "cpu":
        # Compiling kernels says nothing about how fast they run.
        await trial(entry.least_scale)
    scale = await grow(trial, entry.least_scale, _TRIAL_SHARE * seconds, deadline)
    measured = await measure(name, prepare(scale), options, _REPEATING_SHARE * seconds)
    return replace(measured, scale=scale)


def _relay(listener: Callable[[Progress], None], stage: str, progress: Progress) -> None:
    listener(Progress(stage, progress.fraction))


async def _hardware_gpus() -> list[str]:
    found = []
    for name in GPU_BACKENDS:
        # The doctor says why a backend is missing.
        with suppress(BackendError):
            async with open_backend(name) as backend:
                if _is_hardware(backend):
                    found.append(name)
    return found


def _is_hardware(backend: Backend) -> bool:
    return backend.device is not None and not backend.device.adapter.is_software
