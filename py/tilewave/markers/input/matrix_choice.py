"""Which of a file's matrices a run tests."""

import re

from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.host.files import naming_file
from tilewave.markers.input.scale import Scale, scale_of
from tilewave.markers.options import MarkerOptions

_NAMED_LOG = re.compile(r"log|norm|^data$", re.IGNORECASE)
_NAMED_COUNTS = re.compile(r"count|umi|raw", re.IGNORECASE)
# RNA velocity's layers hold a part of each gene's reads, or are smoothed.
_NAMED_PART = re.compile(r"spliced|ambiguous|spanning|nascent|^M[su]$", re.IGNORECASE)


async def choose_matrix(
    file: ExpressionFile, options: MarkerOptions, named: MatrixInfo | None = None
) -> tuple[MatrixInfo, Scale]:
    """Return the `named` matrix, or else the best one, and the scale of its values.

    Log-normalised values come before counts, unless normalising is asked for. Scaled ones are last.
    """
    if named is None and not options.conventions.chooses_matrix and not options.normalize:
        named = file.matrices[0]
    judged = []
    for info in _candidates(file) if named is None else [named]:
        matrix = file.expression(info).matrix
        with naming_file(file.name):
            scale = await scale_of(matrix)
        rank = _rank(info, scale, bool(options.normalize))
        judged.append((rank, info, scale))
        if not rank:
            break
    return min(judged, key=lambda entry: entry[0])[1:]


def _candidates(file: ExpressionFile) -> list[MatrixInfo]:
    """Leave out layers of other features than X's, such as a 10x file's antibodies."""
    sizes = {info.n_genes for info in file.matrices if info.layer is None and not info.is_raw}
    of_genes = (info for info in file.matrices if info.is_raw or not sizes - {info.n_genes})
    return sorted(of_genes, key=_order_by_name)


def _order_by_name(info: MatrixInfo) -> int:
    """Raw, which has all genes, and X come first. A layer's name only settles ties."""
    if info.layer is None:
        return 0
    return 1 if _NAMED_LOG.search(info.layer) or _NAMED_COUNTS.search(info.layer) else 2


def _rank(info: MatrixInfo, scale: Scale, wants_counts: bool) -> int:
    """Lower is better, and nothing beats 0."""
    if scale.kind == "empty":
        return 8
    if scale.kind == "scaled":
        return 7
    if scale.has_negatives or _NAMED_PART.search(info.layer or ""):
        return 6
    if scale.is_linear:
        return (scale.kind == "linear") + (0 if wants_counts else 2)
    # Any layer of small positive numbers could be taken for logarithms.
    if not scale.is_proven and info.layer is not None and not _NAMED_LOG.search(info.layer):
        return 5
    return (not scale.is_proven) + (2 if wants_counts else 0)
