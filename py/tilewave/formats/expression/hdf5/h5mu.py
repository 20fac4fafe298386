"""MuData's .h5mu files: an AnnData for each modality, and tables of the cells of all."""

import re
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.expression import Expression
from tilewave.core.labels import UNLABELLED, Labels
from tilewave.formats.expression.file import (
    ExpressionFile,
    LabelColumn,
    MatrixInfo,
    numbers_in_rows,
)
from tilewave.formats.expression.hdf5.h5ad import H5adFile, H5adTables
from tilewave.formats.expression.joined_matrix import ABSENT, JoinedMatrix, MatrixPart, places_among
from tilewave.host.hdf5 import Hdf5File

_RNA = re.compile(
    r"(sc|sn|m)?rna(.?seq)?|gex|gene.?expression|genes?|transcriptom.*", re.IGNORECASE
)


class MuDataFile(ExpressionFile):
    """The RNA's cells and matrices, with the other modalities as layers.

    The file's own labels and maps keep their names, and a modality's are named as in muon:
    "rna:leiden". The RNA's need no prefix unless their name is taken.
    """

    def __init__(self, file: Hdf5File) -> None:
        stored = file.children("mod")
        names = [name for name in file.attribute("mod", "mod-order") if name in stored]
        names = sorted(dict.fromkeys([*names, *stored]), key=lambda name: not _RNA.fullmatch(name))
        if not names:
            raise InputError("The MuData file holds no modality. Save it again with its RNA.")
        self._rna_name, *others = names
        rna = H5adFile(file, f"mod/{self._rna_name}/")
        super().__init__(file.name, rna.cell_names, rna.notes, file.close)
        # Each table of cells with the prefix of its names, and the row of each of our cells.
        self._tables: list[tuple[str, H5adTables, NDArray[np.intp]]] = []
        own_rows = np.arange(self.n_cells)
        self._sources = {info: (rna, info, own_rows) for info in rna.matrices}
        with self.optional("the labels that the modalities share"):
            shared = H5adTables(file)
            self._add_tables("", shared, places_among(self.cell_names, shared.cell_names))
        self._add_tables(self._rna_name, rna, own_rows)
        for name in others:
            with self.optional(f"the modality {name!r}"):
                self._add_modality(name, H5adFile(file, f"mod/{name}/"))
        self.matrices = tuple(self._sources)
        if others:
            self.notes += (
                f"The cells and genes are those of {self._rna_name!r}. The other modalities are "
                f"layers: {list_names(others)}.",
            )

    def _add_modality(self, name: str, modality: H5adFile) -> None:
        rows = places_among(self.cell_names, modality.cell_names)
        self._add_tables(name, modality, rows)
        if (rows == ABSENT).any():
            raise InputError(f"It lacks some of the cells of {self._rna_name!r}.")
        is_aligned = np.array_equal(rows, np.arange(modality.n_cells))
        for info in modality.matrices:
            if info.storage == "CSC" and not is_aligned:
                raise InputError("It is stored by feature, with its cells in another order.")
            layer = name if info.name == "X" else f"{name}/{info.layer or info.name}"
            offered = replace(info, name=layer, layer=layer, is_raw=False, is_of_genes=False)
            self._sources[offered] = modality, info, rows

    def _add_tables(self, prefix: str, tables: H5adTables, rows: NDArray[np.intp]) -> None:
        self._tables.append((prefix, tables, rows))
        for name in tables.embeddings:
            shown = self._shown(prefix, name, is_taken=name in self._embeddings)
            self.add_embedding(shown, partial(_embedding, tables, name, rows))
        for name in tables.number_columns:
            self._numbers.pop(f"{prefix}:{name}", None)
            shown = self._shown(prefix, name, is_taken=name in self._numbers)
            self.add_numbers(shown, partial(numbers_in_rows, partial(tables.numbers, name), rows))

    def _shown(self, prefix: str, name: str, *, is_taken: bool) -> str:
        return name if prefix in ("", self._rna_name) and not is_taken else f"{prefix}:{name}"

    @cached_property
    def _columns(self) -> dict[str, tuple[H5adTables, LabelColumn, NDArray[np.intp]]]:
        columns: dict[str, tuple[H5adTables, LabelColumn, NDArray[np.intp]]] = {}
        for prefix, tables, rows in self._tables:
            for column in tables.label_columns:
                # The shared table may hold a copy, which may be older.
                columns.pop(f"{prefix}:{column.name}", None)
                shown = self._shown(prefix, column.name, is_taken=column.name in columns)
                columns[shown] = tables, column, rows
            self.notes += tuple(note for note in tables.notes if note not in self.notes)
        return columns

    @cached_property
    def _stored_columns(self) -> tuple[LabelColumn, ...]:
        return tuple(replace(column, name=name) for name, (_, column, _) in self._columns.items())

    def _read_labels(self, column: str) -> Labels:
        name = column if column in self._columns else column.removeprefix(f"{self._rna_name}:")
        if name in self._columns:
            tables, own, rows = self._columns[name]
            labels = tables.labels(own.name)
            codes = np.append(labels.codes, np.int32(UNLABELLED))[rows]
            return Labels(codes, labels.names)
        return super()._read_labels(column)

    def gene_name_columns(self, info: MatrixInfo) -> tuple[str, ...]:
        modality, own, _ = self._sources[info]
        return modality.gene_name_columns(own)

    def expression(self, info: MatrixInfo, gene_names: str | None = None) -> Expression:
        modality, own, rows = self._sources[info]
        expression = modality.expression(own, gene_names)
        if np.array_equal(rows, np.arange(modality.n_cells)):
            return expression
        part = MatrixPart(expression.matrix, np.arange(own.n_genes, dtype=np.int32))
        matrix = JoinedMatrix([part], rows, own.n_genes)
        return replace(expression, matrix=matrix, cell_names=self.cell_names)


def _embedding(tables: H5adTables, name: str, rows: NDArray[np.intp]) -> NDArray[np.float32]:
    points = tables.embedding(name)[rows]
    points[rows == ABSENT] = np.nan
    return points
