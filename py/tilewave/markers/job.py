"""The marker job: checks its input, runs the test that was asked for, and warns."""

from collections.abc import Mapping, Sized
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.run import RunInfo, RunOptions
from tilewave.markers.input.reader import MatrixReader
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.markers.input.treatment import Treatment, treat
from tilewave.markers.options import MarkerOptions
from tilewave.markers.parts import Parts
from tilewave.markers.result import MarkerResult, Outcome
from tilewave.markers.samples.job import SampleJob
from tilewave.markers.statistics import Statistics
from tilewave.markers.stratified import StratifiedJob
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.sums.kept import KeptMatrix
from tilewave.markers.sums.known_answer import ranks_genes
from tilewave.markers.sums.on_cluster import scale_on_worker, sum_on_cluster
from tilewave.markers.sums.plan import check_size
from tilewave.markers.sums.summing import SummingJob
from tilewave.runtime.runner import run_job


async def find_markers(
    expression: Expression,
    labels: Labels,
    options: MarkerOptions,
    run: RunOptions,
    scale: Scale | None = None,
    columns: Mapping[str, Labels] | None = None,
    kept: KeptMatrix | None = None,
) -> MarkerResult:
    """Test every gene in every chosen group. `scale` is the matrix's, if it is known already.

    `columns` has the labels of each of `options.columns`, under the same key. With `kept`, a
    matrix that fits the budget stays loaded there for the next run.
    """
    columns = {option: (columns or {})[option] for option in options.columns}
    _check_lengths(expression, labels, columns)
    labels, options = options.pooling(labels)
    parts = Parts(labels, columns, options)

    async def decide() -> Treatment:
        nonlocal scale
        if run.client is not None and expression.matrix.is_chunked:
            scale = await scale_on_worker(expression.matrix, run)
        scale = scale or await scale_of(expression.matrix)
        return treat(expression, scale, options)

    def borrowed() -> AbstractAsyncContextManager[None]:
        return nullcontext() if kept is None else kept.of(expression.matrix, treatment)

    if options.sample is not None:
        samples = SampleJob(parts, columns["sample"], columns.get("pair"))
        treatment = await decide()
        statistics, info = await samples.run(expression, options, treatment, run)
        mode, sort = "streaming", "none"
    elif columns:
        treatment = await decide()
        reader = MatrixReader(treatment.input_of(expression), treatment.normalizes)
        strata = StratifiedJob(reader, parts, columns.get("block"), options, treatment)
        async with borrowed():
            statistics, info = strata.statistics, await strata.run(run, kept)
        mode, sort = strata.last.mode, strata.last.sort
    else:
        check_size(expression.matrix, parts.contrasts[None])
        # A result that cannot be held is refused before anything is read.
        sums = GroupSums.empty(
            parts.contrasts[None], expression.matrix.n_genes, options.conventions
        )
        treatment = await decide()
        reader = MatrixReader(treatment.input_of(expression), treatment.normalizes)
        job = SummingJob(reader, sums, options, treatment.log_base, kept)
        async with borrowed():
            info = await _sum(job, parts, run)
        statistics = {None: Statistics(sums, options, treatment)}
        mode, sort = job.mode, job.sort

    warnings = [*treatment.warnings, *parts.warnings, *parts.skipped(), *info.recoveries]
    is_scaled = scale is not None and scale.kind == "scaled"
    if not is_scaled and any(each.sums.has_negative_means() for each in statistics.values()):
        warnings.append(
            "Some means are negative, which log-normalised values never are. "
            "Those fold changes are empty or meaningless."
        )
    outcome = Outcome(expression.gene_names, info, mode, sort, parts.summary, warnings)
    return MarkerResult(statistics, outcome)


async def _sum(job: SummingJob, parts: Parts, run: RunOptions) -> RunInfo:
    if run.client is None:
        async with aclosing(job.reader):
            info = await run_job(job, run, ranks_genes, job.kept)
    else:
        info = await sum_on_cluster(job, run)
    if job.reader.why_not_spilled:
        parts.warn(
            None,
            f"The file was read {job.n_passes} times, not once: {job.reader.why_not_spilled}. "
            "The result is not affected.",
        )
    return info


def _check_lengths(expression: Expression, labels: Labels, columns: Mapping[str, Labels]) -> None:
    matrix = expression.matrix
    shape = f"The matrix has {matrix.n_cells:,} cells (rows) and {matrix.n_genes:,} genes (columns)"
    if not matrix.n_cells or not matrix.n_genes:
        raise InputError(f"{shape}, so there is nothing to test.")
    lengths: list[tuple[str, Sized | None, int]] = [
        ("labels", labels.codes, matrix.n_cells),
        *((f"labels in {name}", own.codes, matrix.n_cells) for name, own in columns.items()),
        ("gene names", expression.gene_names, matrix.n_genes),
        ("cell names", expression.cell_names, matrix.n_cells),
    ]
    for what, given, expected in lengths:
        if given is not None and len(given) != expected:
            raise InputError(
                f"{shape}, but there are {len(given):,} {what}. Give {expected:,}, "
                "or transpose the matrix if its rows are genes."
            )
