"""The Python of question_costs.py. A copy of the site has it as tilewave.app.peers."""

import inspect
import time
from collections import Counter

from tilewave.app import worker
from tilewave.app.markers.state import state
from tilewave.app.wording import ran_on
from tilewave.app.worker import action
from tilewave.core.run import RunOptions
from tilewave.gpu.browser import BrowserBinding
from tilewave.gpu.device import Device
from tilewave.markers.job import find_markers
from tilewave.markers.result import statistics_of
from tilewave.markers.sums.passes import SpanPasses
from tilewave.markers.sums.summing import SummingJob
from tilewave.runtime.session import Session

# What is timed within the job. Some of these hold others.
PARTS = {
    SpanPasses: ["_count", "_run_pass"],
    Device: ["_wait_for", "run"],
    BrowserBinding: ["allocate", "free", "write", "bind", "submit"],
    SummingJob: ["store"],
    Session: ["report"],
}

_answers, _seconds, _calls = [], Counter(), Counter()


def _timed(name, function):
    def note(started):
        _seconds[name] += time.perf_counter() - started
        _calls[name] += 1

    def plain(*args, **keywords):
        started, found = time.perf_counter(), function(*args, **keywords)
        note(started)
        return found

    async def awaited(*args, **keywords):
        started, found = time.perf_counter(), await function(*args, **keywords)
        note(started)
        return found

    return awaited if inspect.iscoroutinefunction(function) else plain


@action
async def time_parts(call):
    """From now on, time each action and each of `PARTS`."""
    for owner, names in PARTS.items():
        for name in names:
            setattr(owner, name, _timed(f"{owner.__name__}.{name}", getattr(owner, name)))
    find = worker._find_action
    worker._find_action = lambda name: _timed(name, find(name))


@action
async def forget_times(call):
    _seconds.clear()
    _calls.clear()


@action
async def note_answer(call):
    _answers.append(finding := [*state.findings.values()][-1])
    parts = {name: [_seconds[name], _calls[name]] for name in _calls if "peers" not in name}
    run = finding.result.run
    return {"job_seconds": run.seconds, "ran_on": ran_on(run), "parts": parts}


@action
async def compare_with_fresh_runs(call, *, backend):
    """A fresh run is slow, so this takes the first answer, the last, and two between them."""
    same = []
    for kept in (_answers[(len(_answers) - 1) * third // 3] for third in range(4)):
        fresh = await find_markers(kept.expression, kept.labels, kept.options, RunOptions(backend))
        own, other = (statistics_of(result).sums.records for result in (kept.result, fresh))
        same.append(own.tobytes() == other.tobytes())
    return same
