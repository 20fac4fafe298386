"""The Python of question_costs.py. A copy of the site has it as tilewave.app.peers."""

from tilewave.app.markers.state import state
from tilewave.app.wording import ran_on
from tilewave.app.worker import action
from tilewave.core.run import RunOptions
from tilewave.markers.job import find_markers
from tilewave.markers.result import statistics_of

_answers = []


@action
async def note_answer(call):
    _answers.append(finding := [*state.findings.values()][-1])
    return {"job_seconds": finding.result.run.seconds, "ran_on": ran_on(finding.result.run)}


@action
async def compare_with_fresh_runs(call, *, backend):
    same = []
    for kept in _answers:
        fresh = await find_markers(kept.expression, kept.labels, kept.options, RunOptions(backend))
        own, other = (statistics_of(result).sums.records for result in (kept.result, fresh))
        same.append(own.tobytes() == other.tobytes())
    return same
