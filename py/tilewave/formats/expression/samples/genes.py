"""Lines up the genes of several samples: by their IDs, or else by their names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from tilewave.core.cell_stack import ABSENT, CellStack
from tilewave.core.errors import InputError, list_names
from tilewave.core.matrix import Matrix
from tilewave.core.plurals import counted
from tilewave.formats.expression.gene_list import GeneList
from tilewave.formats.expression.gene_names import ENSEMBL_ID, mostly
from tilewave.formats.expression.samples.held import HeldMatrix

_VERSIONED = re.compile(r"(ENS[A-Z]*[GT]\d+)\.\d+")


class SharedGenes:
    """`in_any` and `in_all` hold what the genes are joined by, in the first sample's order."""

    def __init__(self, parts: Sequence[HeldMatrix], samples: Sequence[str]) -> None:
        self._parts = parts
        for keys_of in (_ids, _symbols):
            self._keys = list(map(keys_of, parts))
            counts = Counter(chain.from_iterable(self._keys))
            self.in_any = list(counts)
            self.in_all = [key for key, count in counts.items() if count == len(parts)]
            if 2 * len(self.in_all) >= min(map(len, self._keys)):
                break
        else:
            first = set(self._keys[0])
            odd = min(range(1, len(parts)), key=lambda at: len(first & set(self._keys[at])))
            raise InputError(
                f"The samples have only {counted(len(self.in_all), 'gene')} in common: "
                f"{samples[0]!r} starts with {list_names(self._keys[0][:2])}, and "
                f"{samples[odd]!r} with {list_names(self._keys[odd][:2])}."
            )
        # A gene is called what the first sample that has it calls it.
        self._names: dict[str, dict[str, str]] = {"gene_symbols": {}, "gene_ids": {}}
        for part, keys in zip(parts[::-1], self._keys[::-1], strict=True):
            self._names["gene_symbols"].update(zip(keys, _symbols(part), strict=True))
            self._names["gene_ids"].update(zip(keys, _full_ids(part), strict=True))

    def names_not_in_all(self) -> list[str]:
        shared = set(self.in_all)
        return [self._names["gene_symbols"][key] for key in self.in_any if key not in shared]

    def stack(self, kept: Sequence[str]) -> tuple[Matrix, GeneList]:
        """Return all the cells with these genes. A sample that lacks one has zeros for it."""
        number_of = {key: number for number, key in enumerate(kept)}
        pieces = []
        for part, keys in zip(self._parts, self._keys, strict=True):
            numbers = np.array([number_of.get(key, ABSENT) for key in keys], np.int32)
            pieces += [(piece, numbers) for piece in part.pieces]
        columns = {column: [names[key] for key in kept] for column, names in self._names.items()}
        return CellStack(pieces, len(kept)), GeneList(columns)


def _symbols(part: HeldMatrix) -> Sequence[str]:
    return next(iter(part.genes.values()))


def _full_ids(part: HeldMatrix) -> Sequence[str]:
    of_ensembl = (names for names in part.genes.values() if mostly(ENSEMBL_ID, names))
    return part.genes.get("gene_ids") or next(of_ensembl, _symbols(part))


def _ids(part: HeldMatrix) -> Sequence[str]:
    """Leave out Ensembl's versions, which differ between references, unless they alone differ."""
    ids = _full_ids(part)
    bare = [match[1] if (match := _VERSIONED.fullmatch(each)) else each for each in ids]
    return bare if len(set(bare)) == len(bare) else ids
