"""Finds the expression data among what an .rds or .RData file holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from tilewave.core.errors import InputError, list_names
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import mostly
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.expression.r.dataset import RFile
from tilewave.formats.expression.r.experiment import (
    count_experiment_cells,
    is_experiment,
    read_experiment,
)
from tilewave.formats.expression.r.frames import as_columns, with_row_names
from tilewave.formats.expression.r.matrices import as_matrix, matrix_shape
from tilewave.formats.expression.r.parser import read_r_value
from tilewave.formats.expression.r.seurat import count_seurat_cells, is_seurat, read_seurat
from tilewave.formats.expression.r.stream import damaged, is_r_file
from tilewave.formats.expression.r.values import RValue
from tilewave.formats.expression.samples.held import Holder
from tilewave.formats.expression.samples.joining import join_samples
from tilewave.formats.expression.samples.tables import add_label_table
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.barcodes import BARCODE
from tilewave.formats.tables.label_table import table_of_columns
from tilewave.host.files import naming_file

_SUFFIXES = (".rds", ".rda", ".rdata", ".robj")
_ZSTD_START = b"\x28\xb5\x2f\xfd"
_DEEPEST_LIST = 3
# A table may also list the cells that were filtered out.
_MOST_ROWS_PER_CELL = 4


@dataclass(frozen=True, eq=False)
class _Found:
    """`path` is how R would reach the value, and `name` is its own in the list it is `within`."""

    path: str
    name: str
    value: RValue
    within: RValue | None


async def open_r_file(files: Sequence[ReadableFile], report: ReportShare) -> ExpressionFile | None:
    [file] = files
    with naming_file(file.name):
        if is_r_file(file):
            return await _open_contents(file.name, await read_r_value(file, report), report)
        if not file.size or not file.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
            return None
        if file.read(0, len(_ZSTD_START)) == _ZSTD_START:
            raise InputError('It is packed with zstd. In R, save it with compress = "gzip".')
        raise damaged("it does not start as one that saveRDS() or save() wrote")


async def _open_contents(name: str, top: RValue, report: ReportShare) -> ExpressionFile:
    """Open the largest object, or else matrix, together with the other samples in its list."""
    found = list(_contents("", "", top, None, _DEEPEST_LIST))
    candidates = [each for each in found if is_seurat(each.value) or is_experiment(each.value)]
    is_bare = not candidates
    if is_bare:
        named = (replace(each, value=with_row_names(each.value)) for each in found)
        candidates = [each for each in named if _is_named_matrix(each.value)]
    if not candidates:
        classes = dict.fromkeys(each.value.class_name or each.value.kind for each in found)
        raise InputError(
            "This R file holds no Seurat or SingleCellExperiment object, and no matrix with the "
            f"names of its genes and cells. What it holds is of class {list_names(classes)}."
        )
    largest = max(candidates, key=lambda each: _size(each.value))
    file, used = _open_value(name, largest.value), [largest]
    paths_of_tables = _add_tables(file, found, largest.path) if is_bare else []
    candidates = [each for each in candidates if each.path not in paths_of_tables]
    listed = [each for each in candidates if each.within and each.within is largest.within]
    samples = [_open_value(name, each.value) for each in listed] if len(listed) > 1 else []
    if samples and _have_own_cells(samples):
        holder, used = Holder(), listed
        held = [
            await holder.hold(sample, each.name.strip("[]"), lambda _: report(1))
            for sample, each in zip(samples, listed, strict=True)
        ]
        file = join_samples(name, held)
    if others := [each.path for each in candidates if each not in used]:
        file.notes += (
            "Warning: The file holds several data sets, and only the largest is used: "
            f"{list_names([each.path for each in used], 3)}. For {list_names(others)}, save one "
            "alone with saveRDS().",
        )
    return file


def _add_tables(file: ExpressionFile, found: Sequence[_Found], matrix_path: str) -> list[str]:
    """Join what was saved with a bare matrix and names its cells. Return the paths of that."""
    joined, most_rows = [], _MOST_ROWS_PER_CELL * file.n_cells
    for each in found:
        with suppress(InputError):
            if each.path != matrix_path and (
                columns := as_columns(each.value, each.name, most_rows)
            ):
                add_label_table(file, table_of_columns(each.path, columns))
                joined.append(each.path)
    return joined


def _contents(
    path: str, name: str, value: RValue, within: RValue | None, depth: int
) -> Iterator[_Found]:
    """Yield a value, or what a plain list or a workspace holds."""
    if not value.kind.endswith("list") or value.has("row.names") or not value.items or not depth:
        yield _Found(path, name, value, within)
        return
    # The variables of a workspace need have nothing to do with each other.
    within = value if value.kind == "list" else None
    for key, item in value.named().items():
        joint = "$" if path and not key.startswith("[[") else ""
        yield from _contents(path + joint + key, key, item, within, depth - 1)


def _open_value(name: str, value: RValue) -> ExpressionFile:
    if is_seurat(value):
        return RFile(name, read_seurat(value))
    return (
        RFile(name, read_experiment(value)) if is_experiment(value) else _open_matrix(name, value)
    )


def _have_own_cells(files: Sequence[ExpressionFile]) -> bool:
    """Samples share a few barcodes by chance, but versions and subsets of one share most."""
    seen: set[str] = set()
    for file in sorted(files, key=lambda each: -each.n_cells):
        if 2 * len(seen.intersection(file.cell_names)) > file.n_cells:
            return False
        seen.update(file.cell_names)
    return True


def _size(value: RValue) -> int:
    if is_seurat(value):
        return count_seurat_cells(value)
    if is_experiment(value):
        return count_experiment_cells(value)
    n_rows, n_columns = matrix_shape(value) or (0, 0)
    return n_rows * n_columns


def _is_named_matrix(value: RValue) -> bool:
    if value.is_frame and value["row.names"].kind != "character":
        return False
    return matrix_shape(value) == (len(value.dimnames(0)), len(value.dimnames(1)))


def _open_matrix(name: str, value: RValue) -> ExpressionFile:
    """In R the rows are genes, unless they are plainly barcodes."""
    genes, cells = value.dimnames(0), value.dimnames(1)
    if by_gene := mostly(BARCODE, genes) and not mostly(BARCODE, cells):
        genes, cells = cells, genes
    matrix, listed = as_matrix(value, by_gene=by_gene), GeneList({"rownames": genes})
    note = f"The matrix has its genes in {'columns' if by_gene else 'rows'}."
    file = ExpressionFile(name, cells, [note])
    if value.has("i") or value.has("j"):
        file.add_sparse(matrix, listed)
    else:
        info = MatrixInfo("X", None, False, listed.n_genes, "dense", len(genes) * len(cells))
        file.add(info, lambda: matrix, listed)
    return file
