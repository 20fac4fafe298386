"""Finds the expression data among what an .rds or .RData file holds."""

from collections.abc import Iterator, Sequence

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
from tilewave.formats.expression.r.matrices import as_matrix, matrix_shape
from tilewave.formats.expression.r.parser import read_r_value
from tilewave.formats.expression.r.seurat import count_seurat_cells, is_seurat, read_seurat
from tilewave.formats.expression.r.stream import damaged, is_r_file
from tilewave.formats.expression.r.values import RValue
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.barcodes import BARCODE
from tilewave.host.files import naming_file

_SUFFIXES = (".rds", ".rda", ".rdata", ".robj")
_ZSTD_START = b"\x28\xb5\x2f\xfd"
_DEEPEST_LIST = 3


async def open_r_file(files: Sequence[ReadableFile], report: ReportShare) -> ExpressionFile | None:
    [file] = files
    with naming_file(file.name):
        if is_r_file(file):
            return _open_largest(file.name, await read_r_value(file, report))
        if not file.size or not file.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
            return None
        if file.read(0, len(_ZSTD_START)) == _ZSTD_START:
            raise InputError('It is packed with zstd. In R, save it with compress = "gzip".')
        raise damaged("it does not start as one that saveRDS() or save() wrote")


def _open_largest(name: str, top: RValue) -> ExpressionFile:
    found = dict(_contents("", top, _DEEPEST_LIST))
    objects = {key: each for key, each in found.items() if is_seurat(each) or is_experiment(each)}
    candidates = objects or {key: each for key, each in found.items() if _is_named_matrix(each)}
    if not candidates:
        classes = dict.fromkeys(each.class_name or each.kind for each in found.values())
        raise InputError(
            "This R file holds no Seurat or SingleCellExperiment object, and no matrix with the "
            f"names of its genes and cells. What it holds is of class {list_names(classes)}."
        )
    key = max(candidates, key=lambda key: _size(candidates[key]))
    value = candidates.pop(key)
    if objects is candidates:
        file: ExpressionFile = RFile(
            name, read_seurat(value) if is_seurat(value) else read_experiment(value)
        )
    else:
        file = _open_matrix(name, value)
    if candidates:
        file.notes += (
            f"Warning: The file holds several data sets, and only the largest is used: {key}. "
            f"For {list_names(candidates)}, save one alone with saveRDS(), or merge() them.",
        )
    return file


def _contents(path: str, value: RValue, depth: int) -> Iterator[tuple[str, RValue]]:
    """Yield a value, or what a plain list holds, by the names that R would take."""
    if value.kind != "list" or value.has("row.names") or not value.items or not depth:
        yield path, value
        return
    for name, item in value.named().items():
        joint = "$" if path and not name.startswith("[[") else ""
        yield from _contents(path + joint + name, item, depth - 1)


def _size(value: RValue) -> int:
    if is_seurat(value):
        return count_seurat_cells(value)
    if is_experiment(value):
        return count_experiment_cells(value)
    n_rows, n_columns = matrix_shape(value) or (0, 0)
    return n_rows * n_columns


def _is_named_matrix(value: RValue) -> bool:
    if value.class_name == "data.frame" and value["row.names"].kind != "character":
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
