"""A file's list of genes, less the entries that are not genes."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from tilewave.core.errors import list_names
from tilewave.core.gene_subset import GeneSubset
from tilewave.core.matrix import Matrix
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
        return matrix if self._kept.all() else GeneSubset(matrix, self._kept)


def name_feature_types(values: Collection[str]) -> bool:
    """Return whether these are feature types, and not biotypes such as protein_coding."""
    return any(map(_GENE_TYPE.fullmatch, filter(None, set(values))))
