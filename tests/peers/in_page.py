"""The browser rows' Python. A copy of the site has it as tilewave.app.peers."""

import time
from dataclasses import asdict

from tilewave.alignment.job import align_records
from tilewave.alignment.options import AlignOptions
from tilewave.app.worker import action
from tilewave.bench.markers import make_every_table
from tilewave.bench.suite import WORKLOADS
from tilewave.bench.timing import Trial, Workload, measure
from tilewave.core.errors import WrongAnswerError
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record
from tilewave.formats.expression.opening import open_expression
from tilewave.markers.options import REST
from tilewave.runtime.backends import open_backend

# Long enough for a warm run to follow a first one that misses its target.
PATIENCE_SECONDS = 20


@action
async def time_workload(call, *, name, scale, backend):
    """Return the measurement, or None for a wrong answer."""
    workload = WORKLOADS[name].prepare(scale)
    try:
        measured = asdict(await measure(name, workload, RunOptions(backend), PATIENCE_SECONDS))
    except WrongAnswerError:
        return None
    async with open_backend(backend) as opened:
        if opened.device and opened.device.adapter.has_f16:
            measured["adapter"] += " with half floats"
    return measured


@action
async def time_file(call, *, backend, budget, genes, groups):
    """Time from opening the file to every table. The caller checks the scores."""
    scores = []

    async def run(options):
        with await open_expression(call.files) as file:
            data = file.expression(file.matrices[0])
            result = await make_every_table(data, file.labels("group"), REST, options)

        async def gather_scores():
            for table in map(result.table, groups):
                z = dict(zip(table["names"], table["scores"].tolist(), strict=True))
                scores.append([z[gene] for gene in genes])
            return True

        return Trial(result.run, gather_scores)

    workload = Workload("", call.files[0].size / 1e6, "MB/s", run)
    measured = await measure("h5ad", workload, RunOptions(backend, budget))
    return asdict(measured) | {"scores": scores}


@action
async def time_pair(call, *, query, target, alignments):
    """Align on the CPU with a plot, as the tab does."""
    sides, started = ([Record("0", letters)] for letters in (query, target)), time.perf_counter()
    options = AlignOptions(alignments=alignments)
    hit, *_ = await align_records(*sides, options, RunOptions("cpu"), lambda plot: None)
    return {"seconds": time.perf_counter() - started, "score": hit.score, "cigar": hit.cigar}
