"""What each backend is on this machine, and whether it gets known answers right."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tilewave.alignment.classic.search import finds_chains
from tilewave.alignment.exact.known_answer import aligns_tokens, ranks_letters
from tilewave.core.errors import BackendError
from tilewave.core.run import MEBIBYTE
from tilewave.gpu.binding import DEFAULT_LIMITS, F16_LIMIT, F16_LIMIT_BYTES
from tilewave.gpu.device import Device
from tilewave.gpu.pool import GPU_BACKENDS
from tilewave.markers.sums.known_answer import ranks_genes
from tilewave.runtime.backends import TITLES, Backend, open_backend
from tilewave.runtime.known_answer import require_known_answer

_CHECKS = {
    "Markers": ranks_genes,
    "Align": ranks_letters,
    "Compare": aligns_tokens,
    "Classic": finds_chains,
}
PASSED = "passed"


@dataclass
class Diagnosis:
    """`problem` says why the backend is missing. A check is `PASSED`, or says what went wrong."""

    backend: str
    title: str
    problem: str = ""
    adapter: str = ""
    is_software: bool = False
    is_automatic: bool = False
    limits: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)


async def diagnose(named: Collection[str] = GPU_BACKENDS) -> list[Diagnosis]:
    """Return this host's backends, fastest first.

    A software adapter can take a minute to compile the checks, so it does them only if `named`.
    """
    async with open_backend("auto") as automatic:
        chosen = automatic.name
    return [await _diagnose(name, name == chosen, name in named) for name in (*GPU_BACKENDS, "cpu")]


async def _diagnose(name: str, is_automatic: bool, is_named: bool) -> Diagnosis:
    diagnosis = Diagnosis(name, TITLES[name], is_automatic=is_automatic)
    try:
        async with open_backend(name) as backend:
            diagnosis.adapter, diagnosis.limits = backend.adapter, _limits(backend)
            if backend.device is None:
                return diagnosis
            diagnosis.is_software = backend.device.adapter.is_software
    except BackendError as error:
        diagnosis.problem = str(error.__cause__ or error)
        return diagnosis
    if diagnosis.is_software and not is_named:
        return diagnosis
    for job, known_answer in _CHECKS.items():
        try:
            async with open_backend(name) as backend:
                await require_known_answer(backend, known_answer)
            diagnosis.checks[job] = PASSED
        except BackendError as error:
            diagnosis.checks[job] = f"failed: {error}"
    return diagnosis


def _limits(backend: Backend) -> dict[str, str]:
    limits = {"Default memory budget": f"{backend.default_budget / MEBIBYTE:,.0f} MB"}
    if isinstance(backend.device, Device):
        limits["Largest buffer"] = f"{backend.device.max_buffer_bytes / MEBIBYTE:,.0f} MB"
        has_f16 = backend.device.adapter.has_f16
        shared_bytes = F16_LIMIT_BYTES if has_f16 else DEFAULT_LIMITS[F16_LIMIT]
        limits["Workgroup memory used"] = f"{shared_bytes:,} bytes"
        limits["Half floats"] = "yes" if has_f16 else "no"
    elif backend.device is not None:
        limits["Largest texture"] = f"{backend.device.max_texture_size:,} texels a side"
    return limits
