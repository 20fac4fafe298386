"""Finds, by their names, the lists of cells and genes that belong to a Matrix Market file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from posixpath import basename, dirname

from tilewave.core.errors import InputError, list_names
from tilewave.formats.streams import ReadableFile, read_start

MATRIX = re.compile(r"\.mtx(\.txt)?(\.gz)?$", re.IGNORECASE)
_TEXT = re.compile(r"\.(txt|tsv)(\.gz)?$", re.IGNORECASE)
_LIST = re.compile(r"(\.(tsv|txt|csv)|(?<=mtx_rows)|(?<=mtx_cols))(\.gz)?$", re.IGNORECASE)
# kb-python lists the genes' symbols apart from their IDs.
_SYMBOLS = re.compile(r"\.names(\.txt(\.gz)?)$")
_USUAL = {"cells": "barcodes.tsv", "genes": "features.tsv or genes.tsv"}
# The words that tell what a list holds, the surest first.
_ROLES = [
    (role, re.compile(rf"(.*)(?:{words})(?![a-z])(.*)", re.IGNORECASE))
    for role, words in (
        ("cells", r"barcodes|mtx_cols|quants_mat_rows|col.?names"),
        ("genes", r"features|genes|mtx_rows|quants_mat_cols|row.?names"),
        (
            "genes",
            r"(?<![a-z])(?:(?:gene|feature).?(?:names?|ids?|symbols?|list|info|annot[a-z]*)?|var)",
        ),
        ("cells", r"(?<![a-z])(?:(?:cell|barcode).?(?:names?|ids?)|cells|barcode)"),
        ("cells", r"(?<![a-z])(?:cols|columns)"),
        ("genes", r"(?<![a-z])rows"),
        ("cells", r"(?<![a-z])(?:(?:cell.?)?(?:meta.?data|meta|info)|obs|cell.?annot[a-z]*)"),
    )
]
_NOT_A_SAMPLES_OWN = re.compile(r"cells_x_genes|quants_mat(?!_)|matrix", re.IGNORECASE)
_FILLERS = {"", "all", "cell", "count", "counts", "sparse", "dge", "umi", "gene", "expression"}


@dataclass(frozen=True)
class MarketParts:
    entries: ReadableFile
    cells: ReadableFile
    genes: ReadableFile
    symbols: ReadableFile | None

    @property
    def files(self) -> list[ReadableFile]:
        return [self.entries, self.cells, self.genes, *filter(None, [self.symbols])]


@dataclass(frozen=True)
class _List:
    """`words` are those of its name that may name a sample. A lower `doubt` is a surer role."""

    file: ReadableFile
    role: str
    doubt: int
    words: tuple[str, ...]


def is_market_matrix(file: ReadableFile) -> bool:
    """GEO has many under a name such as GSM1_matrix.txt.gz."""
    if MATRIX.search(file.name):
        return True
    with suppress(InputError):
        if _TEXT.search(file.name) and not is_plainly_a_list(file.name):
            return read_start(file).startswith(b"%%MatrixMarket")
    return False


def is_plainly_a_list(name: str) -> bool:
    """Whether a file is surely one of a matrix's lists, such as GSM1_barcodes.tsv.gz."""
    ending = r"(barcodes|features|genes(\.names)?|mtx_(rows|cols))(\.tsv|\.txt)?(\.gz)?$"
    return re.search(ending, name, re.IGNORECASE) is not None


class ListFinder:
    """Knows the lists among some files, and which of them bear a matrix's own name."""

    def __init__(self, files: Sequence[ReadableFile]) -> None:
        self.matrices = list(filter(is_market_matrix, files))
        taken = {file.name for file in self.matrices}
        self.lists = [found for f in files if f.name not in taken and (found := _as_list(f))]
        self._symbols = {_SYMBOLS.sub(r"\1", f.name): f for f in files if _SYMBOLS.search(f.name)}
        self._places = set(map(_place_of, self.matrices))

    def parts_of(self, matrix: ReadableFile) -> MarketParts:
        cells, genes = self._find(matrix, "cells"), self._find(matrix, "genes")
        return MarketParts(matrix, cells, genes, self._symbols.get(genes.name))

    def _find(self, matrix: ReadableFile, role: str) -> ReadableFile:
        folder, words = _place_of(matrix)
        of_role = [each for each in self.lists if each.role == role]
        ranked: dict[tuple[int, ...], list[ReadableFile]] = {}
        for each in of_role:
            where, strangers = dirname(each.file.name), set(each.words) - set(words)
            is_own = (where, each.words) == (folder, words)
            # The same words in another order, as in 1_2 and 2_1, are another sample's too.
            is_other = bool(strangers) or (len(each.words) >= len(words) and each.words != words)
            is_anothers = (where, each.words) in self._places and is_other
            # Among several matrices, a table about cells is a list only under a matrix's name.
            is_anothers |= each.doubt > 2 and len(self._places) > 1 and bool(strangers)
            # GEO may file the list of genes that all samples share under the first.
            is_shared = role == "genes" and len(of_role) == 1
            is_near = where == folder or not where or folder.startswith(f"{where}/")
            if is_near and (is_shared or not is_anothers):
                common = len(set(each.words) & set(words))
                rank = -len(where), each.doubt > 1, bool(strangers), -common, each.doubt, not is_own
                ranked.setdefault(rank, []).append(each.file)
        if not ranked:
            raise missing_part(matrix.name, _USUAL[role])
        best, *rivals = ranked[min(ranked)]
        if rivals:
            raise InputError(
                f"{matrix.name}: There are several {'barcodes' if role == 'cells' else 'features'} "
                f"files: {list_names([basename(file.name) for file in (best, *rivals)], 4)}. "
                "Start the names of each sample's files alike, or keep only the right one."
            )
        return best


def missing_part(name: str, usual: str) -> InputError:
    return InputError(
        f"{name}: A Matrix Market matrix is three files, and {usual} is missing. Choose the "
        "matrix, the barcodes and the features together, or their folder."
    )


def _place_of(matrix: ReadableFile) -> tuple[str, tuple[str, ...]]:
    return dirname(matrix.name), _words(_TEXT.sub("", MATRIX.sub("", basename(matrix.name))))


def _as_list(file: ReadableFile) -> _List | None:
    name = basename(file.name)
    if _LIST.search(name) and not _SYMBOLS.search(name):
        stem = _NOT_A_SAMPLES_OWN.sub("", _LIST.sub("", name))
        for doubt, (role, pattern) in enumerate(_ROLES):
            if match := pattern.fullmatch(stem):
                return _List(file, role, doubt, _words("_".join(match.groups())))
    return None


def _words(stem: str) -> tuple[str, ...]:
    words = re.split(r"[\s._-]+", _NOT_A_SAMPLES_OWN.sub("", stem).lower())
    return tuple(word for word in words if word not in _FILLERS)
