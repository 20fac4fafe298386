"""The Markers job's Python face."""

from collections.abc import Callable, Iterable
from typing import Any

from tilewave.core.errors import InputError
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels, spell_names
from tilewave.core.run import Progress, RunOptions
from tilewave.formats.expression.gene_list import GeneList
from tilewave.markers.input.arrays import as_mask, as_matrix
from tilewave.markers.input.chunked import ChunkedMatrix, ChunkReader
from tilewave.markers.job import find_markers
from tilewave.markers.options import COLUMN_OPTIONS, MarkerOptions
from tilewave.markers.result import MarkerResult
from tilewave.runtime.blocking import warn_caller


async def rank_genes_groups(
    X: Any,
    labels: Any,
    *,
    gene_names: Iterable[object] | None = None,
    cell_names: Iterable[object] | None = None,
    groups: Iterable[object] | None = None,
    reference: object = "rest",
    subset: Any = None,
    sample: Any = None,
    pair: Any = None,
    per_cell: bool = False,
    within: Any = None,
    block: Any = None,
    normalize: bool | None = None,
    keep_unlabelled: bool | None = None,
    preset: str | None = None,
    tie_correct: bool | None = None,
    corr_method: str | None = None,
    n_genes: int | None = None,
    max_padj: float | None = None,
    min_logfc: float | None = None,
    min_pct: float | None = None,
    direction: str = "both",
    log_base: float | None = None,
    sort: str = "auto",
    mode: str = "auto",
    backend: str = "auto",
    max_memory_mb: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    client: Any = None,
) -> MarkerResult:
    """Find each group's marker genes with the Wilcoxon rank-sum test, or compare conditions.

    Counts are normalised first, and log-normalised values are tested as they are: the result's
    `summary` says which. Scaled values give no shares or fold changes. Ranks are of float32.
    Cells of one sample are not independent, so to compare conditions, give `sample`.

    Args:
        X: Cells x genes: an array, a data frame, a SciPy sparse matrix, a `ChunkedMatrix`, or an
            h5py dataset or backed AnnData's matrix, which are read in slices. It is never changed.
        labels: A group for each cell. None, NaN, "" and masked values mean no label.
        gene_names: A name for each gene. The default is a data frame's columns, or else numbers.
            Columns named like totals, quality measures or labels are set aside, with a warning.
        cell_names: A name for each cell, for error messages.
        groups: The groups to test. The default, also spelled "all", is all of them. A list
            among them, or "A+B", pools several as one.
        reference: "rest" for all other cells, or the group to compare with, or such a pool.
        subset: True for each cell that takes part. The others are not even among the rest.
        sample: Each cell's sample or donor. Their counts are summed, and tested with voom.
        pair: With `sample`, each cell's donor or batch, within which the samples are compared.
        per_cell: Says that cells are to be tested, as they are anyway without `sample`.
        within: A label for each cell, such as its type. The comparison is repeated in each.
        block: Each cell's batch. Cells are ranked within it, by van Elteren's test.
        normalize: Whether to scale each cell to 10,000 counts and take log1p first. By default
            counts are, whole or not, except under the scanpy preset.
        keep_unlabelled: Whether cells with no label count among the rest. By default they do only
            under the scanpy preset.
        preset: "scanpy" or "seurat", for the numbers that those programs give.
        tie_correct: Whether to correct the variance for ties. Only the scanpy preset does not.
        corr_method: "benjamini-hochberg" or "bonferroni", over all genes of a group. The default
            is the first, or with the Seurat preset the second.
        n_genes: How many top genes to keep in each group, of those that pass the next three.
        max_padj: Keep genes with at most this adjusted p-value.
        min_logfc: Keep genes with a log2 fold change of at least this size, up or down.
        min_pct: Keep genes that at least this share of the group expresses, from 0 to 1,
            or with direction "down" of the others. Under the Seurat preset, either side will do.
        direction: "up" or "down" to keep only the genes that go that way, or "both".
        log_base: The base of the logarithm that was applied. By default the values tell it.
        sort: "auto", "bitonic" or "radix".
        mode: "auto", "standard" (all genes at once) or "streaming" (in chunks).
        backend: "auto", "webgpu", "cpu" or, in the page, "webgl2".
        max_memory_mb: The budget for working memory. The default follows from the device.
        progress: Called with a `stage` and a `fraction` after each small step.
        client: A dask.distributed `Client`, or a scheduler's address, whose workers do the work.

    Raises:
        InputError: For bad data or options.
        BackendError: If the named backend is missing or fails.

    Example:
        >>> X = [[0.0, 1.5], [0.0, 2.5], [3.5, 0.0], [2.5, 0.0]]
        >>> result = tilewave.rank_genes_groups(X, list("aabb"), gene_names=["CD3E", "LYZ"])
        >>> result.table("a")["names"][0]
        'LYZ'
    """
    arguments = dict(locals())
    given = {name: arguments[name] for name in COLUMN_OPTIONS if arguments[name] is not None}
    columns = {option: _as_column(option, values) for option, values in given.items()}
    # Messages call a pandas column by its name.
    names = {option: str(getattr(of, "name", None) or option) for option, of in given.items()}
    options = MarkerOptions.of(arguments | names)
    expression, set_aside = _as_expression(X, gene_names, cell_names)
    labels = Labels.of(labels)
    if subset is not None:
        labels = labels.restricted_to(as_mask(subset, "subset", len(labels.codes), "cell"))
    run = RunOptions(backend, max_memory_mb, progress, client)
    result = await find_markers(expression, labels, options, run, columns=columns)
    result.warnings = (*set_aside, *result.warnings)
    warn_caller(result.warnings)
    return result


def _as_column(option: str, values: Any) -> Labels:
    if isinstance(values, str):
        raise InputError(f"{option} takes a label for each cell, such as obs[{values!r}].")
    return Labels.of(values)


def _as_expression(array: Any, gene_names: Any, cell_names: Any) -> tuple[Expression, list[str]]:
    """Name a caller's matrix, and say which of its columns were set aside as not being genes."""
    matrix = ChunkReader(array) if isinstance(array, ChunkedMatrix) else as_matrix(array)
    if gene_names is None:
        gene_names = getattr(array, "columns", range(matrix.n_genes))
    names = spell_names(gene_names)
    cells = None if cell_names is None else spell_names(cell_names)
    if names and len(names) == matrix.n_genes:
        genes = GeneList({"": names})
        if genes.n_genes < len(names):
            return Expression(genes.narrow(matrix), genes.columns[""], cells), genes.notes[:1]
    return Expression(matrix, names, cells), []
