"""AnnData's .h5ad files, in the current layout and the older ones."""

import math

from tilewave.core.errors import InputError
from tilewave.core.matrix import DenseMatrix, Matrix
from tilewave.formats.expression.file import MatrixInfo, Storage
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.hdf5.annotated_file import (
    AnnotatedFile,
    feature_types,
    naming_columns,
    sparse_matrix,
)
from tilewave.formats.expression.hdf5.h5ad_frame import H5adFrame, RowNames
from tilewave.host.hdf5 import Hdf5Array, Hdf5File

_SPARSE_STORAGE: dict[str, Storage] = {"csr": "CSR", "csc": "CSC"}


class H5adTables(AnnotatedFile):
    """The cells' labels and maps under `root`, which is empty or ends in a slash."""

    def __init__(self, file: Hdf5File, root: str = "") -> None:
        obs = H5adFrame(file, f"{root}obs")
        super().__init__(file, obs, RowNames(obs.index))
        obsm = f"{root}obsm"
        with self.optional("the embeddings"):
            if file.kind(obsm) == "dataset":
                records = file.dataset(obsm)
                fields = records.dtype.names or ()
                self._add_embeddings({name: [records.column(name)] for name in fields})
            for name in file.children(obsm):
                with self.optional(f"the embedding {name!r}"):
                    self._add_embeddings({name: self._axes(f"{obsm}/{name}")})

    def _axes(self, path: str) -> list[Hdf5Array]:
        if self._file.kind(path) == "dataset":
            return [self._file.dataset(path)]
        if not self._file.attribute(path, "_index"):
            return []
        frame = H5adFrame(self._file, path)
        axes = map(frame.column, frame.column_names[:2])
        return [axis.values for axis in axes if axis and not axis.categories]


class H5adFile(H5adTables):
    def __init__(self, file: Hdf5File, root: str = "") -> None:
        super().__init__(file, root)
        self._root, var = root, H5adFrame(file, f"{root}var")
        genes = _gene_list(var)
        # Before anndata 0.7, raw's parts lay at the top under dotted names.
        for prefix in (f"{root}raw/", f"{root}raw."):
            with self.optional("raw"):
                if file.kind(f"{prefix}X") is not None:
                    raw_var = H5adFrame(file, f"{prefix}var")
                    self._add("raw", f"{prefix}X", raw_var, _gene_list(raw_var))
        self._add("X", f"{root}X", var, genes)
        with self.optional("the layers"):
            for layer in file.children(f"{root}layers"):
                with self.optional(f"the layer {layer!r}"):
                    self._add(f"layer {layer}", f"{root}layers/{layer}", var, genes, layer)
        if not self.matrices:
            raise InputError(
                f"{self.name}: The file holds no expression matrix. "
                "Save it again with X, raw or a layer."
            )

    def _add(
        self, name: str, path: str, var: H5adFrame, genes: GeneList, layer: str | None = None
    ) -> None:
        file = self._file
        kind = file.kind(path)
        # Some writers store an absent matrix as a scalar marked "null".
        if kind is None or file.attribute(path, "encoding-type") == ["null"]:
            return
        storage: Storage = "dense"
        if kind == "dataset":
            shape = file.dataset(path).shape
            n_stored = math.prod(shape)
        else:
            storage, shape = self._sparse_layout(path)
            n_stored = math.prod(file.dataset(f"{path}/data").shape)
        n_genes = len(var.index)
        if shape != (self.n_cells, n_genes):
            raise file.damaged(
                f"{path!r} has shape {shape}, but there are {self.n_cells:,} cells "
                f"and {n_genes:,} genes"
            )
        if layer is not None:
            # A run looks at every layer to choose one, so an unfit one must not be offered.
            self._matrix(path, n_genes, storage)
        info = MatrixInfo(name, layer, name == "raw", genes.n_genes, storage, n_stored)
        self.add(info, lambda: self._matrix(path, n_genes, storage), genes)

    def _sparse_layout(self, path: str) -> tuple[Storage, tuple[int, ...]]:
        for format_key, shape_key in (
            ("encoding-type", "shape"),
            ("h5sparse_format", "h5sparse_shape"),
        ):
            for encoding in self._file.attribute(path, format_key):
                if storage := _SPARSE_STORAGE.get(str(encoding).removesuffix("_matrix")):
                    return storage, tuple(self._file.attribute(path, shape_key))
        raise self._file.damaged(f"{path!r} is not a dense, CSR or CSC matrix")

    def _matrix(self, path: str, n_genes: int, storage: Storage) -> Matrix:
        if storage == "dense":
            return DenseMatrix(self._file.dataset(path))
        return sparse_matrix(self._file, path, (self.n_cells, n_genes), by_gene=storage == "CSC")

    def _log_base(self, info: MatrixInfo) -> float | None:
        path = f"{self._root}uns/log1p/base"
        if self._file.kind(path) != "dataset":
            return None
        base = self._file.dataset(path)[:1].ravel()
        # Writers spell "no base" as an empty array, a boolean, text or NaN.
        return float(base[0]) if base.size and base.dtype.kind in "iuf" and base[0] > 0 else None


def _gene_list(var: H5adFrame) -> GeneList:
    # A column named like the index must not displace it.
    others = {name: text for name, text in naming_columns(var).items() if name != "index"}
    return GeneList({"index": var.index.text(), **others}, feature_types(var))
