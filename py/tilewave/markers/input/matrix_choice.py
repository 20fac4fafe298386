"""Which of a file's matrices a run tests."""

import re
from dataclasses import dataclass, replace

from tilewave.core.expression import Expression
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.host.files import naming_file
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.markers.input.treatment import Treatment, holds_counts, treat
from tilewave.markers.options import MarkerOptions

_NAMED_LOG = re.compile(r"log|^data$", re.IGNORECASE)
# Layers' names that settle ties, the most telling first.
_USUAL_NAMES = (r"^(raw|umi)?.?(counts?|umis?|raw)$", r"log|norm|^data$|count|umi|raw", "")
# RNA velocity's layers hold a part of each gene's reads, or are smoothed.
_NAMED_PART = re.compile(r"spliced|ambiguous|spanning|nascent|^M[su]$", re.IGNORECASE)


@dataclass(frozen=True)
class ChosenMatrix:
    info: MatrixInfo
    expression: Expression
    scale: Scale
    treatment: Treatment


async def choose_matrix(
    file: ExpressionFile,
    options: MarkerOptions,
    named: MatrixInfo | None = None,
    gene_names: str | None = None,
) -> ChosenMatrix:
    """Return the `named` matrix, or else the best one, and what a run would do with its values.

    Log-normalised values come before counts, unless normalising is asked for. Scaled ones are last.
    The test of samples takes counts.
    """
    takes_first = file.default_matrices or not options.conventions.chooses_matrix
    sums_counts = options.sample is not None
    if named is None and takes_first and not options.normalize and not sums_counts:
        named = file.matrices[0]
    judged = []
    for info in _candidates(file, sums_counts) if named is None else [named]:
        matrix = file.expression(info).matrix
        with naming_file(file.name):
            scale = await scale_of(matrix)
        rank = _rank(info, scale, bool(options.normalize))
        if sums_counts:
            rank = _rank_for_sums(file, info, scale)
        # Of layers of counts, those of ambient or other reads are the shallower.
        depth = scale.largest if scale.is_linear and info.layer is not None else 0
        judged.append(((rank, _order_by_name(info), -depth), info, scale))
        if not rank and not depth:
            break
    _, info, scale = min(judged, key=lambda entry: entry[0])

    expression = file.expression(info, gene_names)
    # The base that a file records is that of X.
    is_x = info.layer is None and not info.is_raw
    has_other_base = scale.kind == "log" and scale.log_base != expression.log_base
    if has_other_base and scale.is_proven and not is_x and options.conventions.infers_log_base:
        expression = replace(expression, log_base=None)
    with naming_file(file.name):
        return ChosenMatrix(info, expression, scale, treat(expression, scale, options))


def _candidates(file: ExpressionFile, sums_counts: bool) -> list[MatrixInfo]:
    """Leave out layers of other features than X's, such as a 10x file's antibodies."""
    if file.default_matrices:
        # An integrated assay has no counts, and SCTransform's are corrected ones.
        of_rna = [info for info in file.matrices if sums_counts and "RNA" in info.name]
        return list(dict.fromkeys([*file.default_matrices, *of_rna]))
    sizes = {info.n_genes for info in file.matrices if info.layer is None and not info.is_raw}
    fitting = (info for info in file.matrices if info.is_raw or not sizes - {info.n_genes})
    of_genes = [info for info in fitting if info.is_of_genes]
    return sorted(of_genes or file.matrices, key=_order_by_name)


def _order_by_name(info: MatrixInfo) -> int:
    """Raw, which has all genes, and X come first."""
    if info.layer is None:
        return -1
    return next(at for at, name in enumerate(_USUAL_NAMES) if re.search(name, info.layer, re.I))


def _rank_for_sums(file: ExpressionFile, info: MatrixInfo, scale: Scale) -> int:
    """Counts as they were measured are the best."""
    if not holds_counts(scale):
        return 10 + _rank(info, scale, wants_counts=True)
    is_own = not file.default_matrices or info in file.default_matrices
    return _rank(info, scale, wants_counts=True) + (2 if "SCT" in info.name else not is_own)


def _rank(info: MatrixInfo, scale: Scale, wants_counts: bool) -> int:
    """Lower is better, and nothing beats 0."""
    if scale.kind == "empty":
        return 8
    if scale.kind == "scaled":
        return 7
    if scale.negative_gene is not None or _NAMED_PART.search(info.layer or ""):
        return 6
    if scale.is_linear:
        return (scale.kind == "linear") + (0 if wants_counts else 2)
    if scale.is_of_counts:
        return 4
    # Any small positive numbers could be taken for logarithms: imputed values, or shares.
    is_unnamed = info.layer is not None and not _NAMED_LOG.search(info.layer)
    if not scale.is_proven and (is_unnamed or scale.largest <= 1):
        return 5
    return (not scale.is_proven) + (2 if wants_counts else 0)
