"""A file's list of genes, less the entries that are not genes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import list_names
from tilewave.core.matrix import Block, Matrix
from tilewave.formats.expression.excel_dates import describe_dates
from tilewave.formats.expression.gene_names import GeneColumns, default_first
from tilewave.formats.expression.non_genes import find_non_genes

# What Cell Ranger and converters call the genes, beside antibodies, guides and peaks.
_GENE_TYPE = re.compile(r"gene.?expression|gex|rna|", re.IGNORECASE)


class GeneList:
    """`columns` name the genes that remain, and `notes` are what the user should hear of them.

    `types` gives each entry's feature type, if the file does. Where they differ, the list holds
    those of type `only`, which is None for genes, and `other_types` has a list for each other.
    `non_genes` are entries that the reader knows to be no genes, and `left_out` it has dropped.
    """

    def __init__(
        self,
        columns: GeneColumns,
        types: Sequence[str] = (),
        *,
        only: str | None = None,
        non_genes: Collection[str] = (),
        left_out: Sequence[str] = (),
    ) -> None:
        index = next(iter(columns.values()))
        others = sorted(name for name in set(types) if not _GENE_TYPE.fullmatch(name))
        kept = np.ones(len(index), bool)
        self.notes: list[str] = []
        self.other_types: dict[str, GeneList] = {}
        if only is not None:
            kept = np.array(types) == only
        elif others and len(set(types)) > 1:
            kept = ~np.isin(types, others)
            self.other_types = {name: GeneList(columns, types, only=name) for name in others}
            self.notes.append(
                f"Features that are not genes are kept apart, as layers: {list_names(others)}."
            )
        unwanted = find_non_genes(index).union(non_genes)
        aside = kept & np.array([name in unwanted for name in index], bool)
        if aside.sum() < kept.sum():
            kept &= ~aside
            if names := list(dict.fromkeys([*left_out, *compress(index, aside)])):
                self.notes.append(f"Set aside as neither genes nor cells: {list_names(names)}.")
        self._kept, self.n_genes = kept, int(kept.sum())
        self.columns = {name: list(compress(text, kept.tolist())) for name, text in columns.items()}
        self.notes += describe_dates(self.columns[default_first(self.columns)[0]])

    def narrow(self, matrix: Matrix) -> Matrix:
        """Return the genes of a matrix that has a line or a place for every entry."""
        return matrix if self._kept.all() else _SomeGenes(matrix, self._kept)


def name_feature_types(values: Collection[str]) -> bool:
    """Return whether these are feature types, and not biotypes such as protein_coding."""
    return any(map(_GENE_TYPE.fullmatch, filter(None, set(values))))


class _SomeGenes(Matrix):
    def __init__(self, whole: Matrix, kept: NDArray[np.bool_]) -> None:
        self._whole, self._kept, self._genes = whole, kept, np.flatnonzero(kept)
        self._new_index = np.cumsum(kept, dtype=np.int32) - 1
        self.n_cells, self.n_genes = whole.n_cells, len(self._genes)
        self.by_gene, self.is_in_file = whole.by_gene, whole.is_in_file

    def line_starts(self) -> NDArray[np.int64]:
        """By cell these are the whole's, which is what a read holds before it is narrowed."""
        starts = self._whole.line_starts()
        return _pointers(np.diff(starts)[self._kept]) if self.by_gene else starts

    async def read(self, lines: range) -> Block:
        if self.by_gene:
            return await self._read_genes(lines)
        block = await self._whole.read(lines)
        if block.indices is None or block.pointers is None:
            values = block.values.reshape(len(lines), len(self._kept))[:, self._kept]
            return Block(*self._extent(lines), False, values.flatten())
        block = block.only_at(self._kept)
        return replace(block, genes=range(self.n_genes), indices=self._new_index[block.indices])

    async def _read_genes(self, lines: range) -> Block:
        genes = self._genes[lines.start : lines.stop].tolist()
        span = range(genes[0], genes[-1] + 1) if genes else range(0)
        block, kept = await self._whole.read(span), self._kept[span.start : span.stop]
        if block.indices is None or block.pointers is None:
            values = block.values.reshape(len(span), self.n_cells)[kept]
            return Block(*self._extent(lines), True, values.reshape(-1))
        lengths = np.diff(block.pointers)
        places = np.repeat(kept, lengths.astype(np.intp))
        values, indices = block.values[places], block.indices[places]
        return Block(*self._extent(lines), True, values, indices, _pointers(lengths[kept]))


def _pointers(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]).astype(np.int64)
