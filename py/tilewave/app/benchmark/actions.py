"""The Benchmark tab's actions, and the measurements that it keeps for download."""

from dataclasses import asdict
from typing import Any

from tilewave.app.wording import label_of
from tilewave.app.worker import Call, Download, action
from tilewave.bench.doctor import PASSED, Diagnosis, diagnose
from tilewave.bench.suite import WORKLOADS, run_suite
from tilewave.bench.timing import Measurement, as_json
from tilewave.core.run import RunOptions

_ALL = ""
_measurements: list[Measurement] = []


@action
async def list_workloads(call: Call) -> list[dict[str, str]]:
    named = [{"value": name, "label": entry.summary} for name, entry in WORKLOADS.items()]
    return [{"value": _ALL, "label": "All, in about a minute"}, *named]


@action
async def describe_machine(call: Call, *, backend: str) -> list[dict[str, Any]]:
    return [_describe_backend(diagnosis) for diagnosis in await diagnose([backend])]


@action
async def run(call: Call, *, workload: str, backend: str) -> None:
    """Send each measurement as a row, so that Cancel or an error keeps the finished ones."""
    _measurements.clear()
    names = [] if workload == _ALL else [workload]
    async for measured in run_suite(names, RunOptions(backend, progress=call.progress)):
        _measurements.append(measured)
        call.send({"row": _describe_measurement(measured)})


@action
async def download_json(call: Call) -> Download:
    return Download("tilewave_benchmark.json", "application/json", [as_json(_measurements)])


def _describe_measurement(measured: Measurement) -> dict[str, Any]:
    lexing = (
        f"; lexing took {_duration(measured.lexing_seconds)} more"
        if measured.lexing_seconds
        else ""
    )
    return {
        "name": measured.workload,
        "summary": WORKLOADS[measured.workload].summary,
        "backend": label_of(measured.backend),
        "size": f"{measured.size.replace(' x ', ' × ')}{lexing}",
        "budget": f"{measured.max_memory_mb:,g} MB budget",
        "time": _duration(measured.seconds),
        "speed": measured.speed,
        "stages": [
            {"name": name, "time": _duration(seconds), "share": seconds / measured.seconds}
            for name, seconds in measured.stages.items()
        ],
    }


def _describe_backend(diagnosis: Diagnosis) -> dict[str, Any]:
    if diagnosis.problem:
        note = f"Not available: {diagnosis.problem}."
    elif diagnosis.is_software:
        note = "A software adapter, slower than the CPU. Checked and timed only when chosen above."
    else:
        note = "Chosen automatically." if diagnosis.is_automatic else ""
    checks = [
        {"name": f"Known answer, {job}", "outcome": outcome, "failed": outcome != PASSED}
        for job, outcome in diagnosis.checks.items()
    ]
    return asdict(diagnosis) | {"note": note, "checks": checks}


def _duration(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.0f} ms"
