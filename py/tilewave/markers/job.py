"""The marker job: checks its input, has it summed here or on a cluster, and warns."""

from contextlib import aclosing

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.run import RunOptions
from tilewave.markers.input.reader import MatrixReader
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.markers.input.treatment import treat
from tilewave.markers.methods.rank_sum import rank_sum_test
from tilewave.markers.options import MarkerOptions
from tilewave.markers.result import MarkerResult, Statistics
from tilewave.markers.sums.contrast import make_contrast
from tilewave.markers.sums.group_sums import GroupSums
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
) -> MarkerResult:
    """Test every gene in every chosen group. `scale` is the matrix's, if it is known already."""
    _check_lengths(expression, labels)
    contrast = make_contrast(labels, options)
    check_size(expression.matrix, contrast)
    # A result that cannot be held is refused before anything is read.
    sums = GroupSums.empty(contrast, expression.matrix.n_genes, options.conventions)
    if run.client is not None and expression.matrix.is_chunked:
        scale = await scale_on_worker(expression.matrix, run)
    scale = scale or await scale_of(expression.matrix)
    treatment = treat(expression, scale, options)
    reader = MatrixReader(treatment.input_of(expression), treatment.normalizes)
    job = SummingJob(reader, sums, options, treatment.log_base)
    if run.client is None:
        async with aclosing(reader):
            info = await run_job(job, run, ranks_genes)
    else:
        info = await sum_on_cluster(job, run)
    statistics = Statistics(sums, rank_sum_test, options, treatment)
    warnings = [*treatment.warnings, *contrast.warnings, *info.recoveries]
    if reader.why_not_spilled:
        warnings.append(
            f"The file was read {job.n_passes} times, not once: {reader.why_not_spilled}. "
            "The result is not affected."
        )
    if scale.kind != "scaled" and sums.has_negative_means():
        warnings.append(
            "Some means are negative, which log-normalised values never are. "
            "Those fold changes are empty or meaningless."
        )
    return MarkerResult(statistics, expression.gene_names, info, job.mode, job.sort, warnings)


def _check_lengths(expression: Expression, labels: Labels) -> None:
    matrix = expression.matrix
    shape = f"The matrix has {matrix.n_cells:,} cells (rows) and {matrix.n_genes:,} genes (columns)"
    if not matrix.n_cells or not matrix.n_genes:
        raise InputError(f"{shape}, so there is nothing to test.")
    for what, given, expected in (
        ("labels", labels.codes, matrix.n_cells),
        ("gene names", expression.gene_names, matrix.n_genes),
        ("cell names", expression.cell_names, matrix.n_cells),
    ):
        if given is not None and len(given) != expected:
            raise InputError(
                f"{shape}, but there are {len(given):,} {what}. Give {expected:,}, "
                "or transpose the matrix if its rows are genes."
            )
