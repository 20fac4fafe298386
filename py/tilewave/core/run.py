"""How a job is to be run, how far it has come, and what ran it."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from tilewave.core.errors import InputError, require_choice

BACKENDS = ("auto", "webgpu", "webgl2", "cpu")
# WebGL2 exists only in the page.
NATIVE_BACKENDS = tuple(name for name in BACKENDS if name != "webgl2")
MEBIBYTE = 1 << 20
# The stages in which a job stands still.
COMPILING, AWAITING_WORKER = "Compiling for the GPU", "Waiting for a worker"


@dataclass(frozen=True)
class Progress:
    """`stage` says what is going on, in words; `fraction` is the whole job's, from 0 to 1."""

    stage: str
    fraction: float


@dataclass(frozen=True)
class RunOptions:
    """The options that every job takes. None of them changes a result.

    `client` is a dask.distributed client or a scheduler's address, whose workers do the work.
    """

    backend: str = "auto"
    max_memory_mb: float | None = None
    progress: Callable[[Progress], None] | None = None
    client: Any = None

    def __post_init__(self) -> None:
        require_choice("backend", self.backend, BACKENDS)
        budget = self.max_memory_mb
        if budget is not None and not (isinstance(budget, Real) and 0 < budget < float("inf")):
            raise InputError(f"The memory budget must be a positive number of MB, not {budget!r}.")


@dataclass(frozen=True)
class RunInfo:
    """What ran a job.

    `reason` says why `auto` chose that backend, and is empty for a named one. `recoveries` has a
    sentence for each fault that the run survived. `peak_gpu_mb` is the most that the GPU held.
    On a cluster, `workers` has the addresses of those that did the work, and `lost_workers` of
    those that died and left theirs to others.
    """

    backend: str
    adapter: str
    reason: str
    max_memory_mb: float
    seconds: float
    recoveries: tuple[str, ...] = ()
    peak_gpu_mb: float = 0
    workers: tuple[str, ...] = ()
    lost_workers: tuple[str, ...] = ()
