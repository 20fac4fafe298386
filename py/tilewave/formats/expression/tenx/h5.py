"""Cell Ranger's .h5 matrices: one group since version 3, and one for each genome before."""

from collections.abc import Sequence

from tilewave.core.errors import InputError, list_names
from tilewave.core.matrix import SparseMatrix
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import GeneColumns
from tilewave.formats.expression.hdf5.annotated_file import sparse_matrix
from tilewave.formats.expression.hdf5.h5ad_frame import RowNames, StoredColumn
from tilewave.host.hdf5 import Hdf5Array, Hdf5File


def matrix_groups(file: Hdf5File) -> list[str]:
    return [group for group in file.children("") if file.kind(f"{group}/barcodes") == "dataset"]


def open_tenx_h5(file: Hdf5File, groups: Sequence[str]) -> ExpressionFile:
    cells, *others = (
        RowNames(StoredColumn(_vector(file, f"{group}/barcodes"))) for group in groups
    )
    notes = [f"Each genome is a layer: {list_names(groups)}."] if others else []
    opened = ExpressionFile(file.name, cells, notes, file.close)
    if file.kind("matrix/features") == "group":
        matrix, genes = _read_group(file, "matrix", len(cells), "features/name", "features/id")
        kinds = _text(file, "matrix/features/feature_type")
        if len(kinds) != matrix.n_genes:
            raise file.damaged("the features do not fit their types")
        opened.add_sparse(matrix, GeneList(genes, kinds))
        return opened
    if any(list(other) != list(cells) for other in others):
        raise InputError(
            f"The genomes {list_names(groups)} hold different cells. Choose one genome's Matrix "
            "Market folder, or read it with scanpy.read_10x_h5(genome=...) and save it as .h5ad."
        )
    for group in groups:
        matrix, genes = _read_group(file, group, len(cells), "gene_names", "genes")
        opened.add_sparse(matrix, GeneList(genes), group if others else None)
    return opened


def _vector(file: Hdf5File, path: str) -> Hdf5Array:
    dataset = file.dataset(path)
    if len(dataset.shape) != 1:
        raise file.damaged(f"{path!r} is not a list")
    return dataset


def _text(file: Hdf5File, path: str) -> list[str]:
    return StoredColumn(_vector(file, path)).text()


def _read_group(
    file: Hdf5File, group: str, n_cells: int, symbols_at: str, ids_at: str
) -> tuple[SparseMatrix, GeneColumns]:
    """The matrix is stored as genes x cells by column, which is cells x genes by row."""
    symbols, ids = _text(file, f"{group}/{symbols_at}"), _text(file, f"{group}/{ids_at}")
    if len(symbols) != (n_genes := len(ids)):
        raise file.damaged("the genes' names do not fit their IDs")
    if _vector(file, f"{group}/shape")[:3].tolist() != [n_genes, n_cells]:
        raise file.damaged(f"{group!r} does not fit its {n_cells:,} cells and {n_genes:,} genes")
    genes = {"gene_symbols": symbols, "gene_ids": ids}
    return sparse_matrix(file, group, (n_cells, n_genes)), genes
