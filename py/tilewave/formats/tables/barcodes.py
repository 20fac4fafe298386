"""Matches a table's cell names with a matrix's, which other tools may have decorated."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names

BARCODE = re.compile(r"[ACGT]{12,}", re.IGNORECASE)
NO_ROW = -1

_AROUND_BARCODE = re.compile(r"(|.*[^A-Z])([ACGT]{8,})(|[^A-Z].*)", re.DOTALL)
_AROUND_NAME = re.compile(r"()(.*?)(-1|)", re.DOTALL)
# R writes AAAC-1 as AAAC.1.
_ONE_SEPARATOR = str.maketrans("._: ", "----")


@dataclass(frozen=True)
class Match:
    """`rows[cell]` is the cell's row or `NO_ROW`. `ignored` is what had to be overlooked."""

    rows: NDArray[np.intp]
    ignored: str = ""


def match_cells(cells: Sequence[str], table: Sequence[str]) -> Match:
    """Find each cell's row. Names are taken as they are, unless none then matches."""
    match = _match(cells, table)
    n_matched = np.count_nonzero(match.rows != NO_ROW)
    # Samples draw on one list of barcodes, so any two share a few.
    if 2 * n_matched < min(len(cells), len(table)):
        raise InputError(
            f"Only {n_matched:,} of the matrix's {len(cells):,} cells are among the table's "
            f"{len(table):,} rows, so it seems to be another sample's: samples share some barcodes "
            "by chance. Choose the table that belongs to this matrix, or, if this one does, keep "
            "only this matrix's rows in it."
        )
    return match


def _match(cells: Sequence[str], table: Sequence[str]) -> Match:
    rows = _rows_of(cells, table)
    if (rows == NO_ROW).all():
        return _match_loosely(cells, table)
    if repeated := repeats([cells[cell] for cell in np.flatnonzero(rows != NO_ROW).tolist()]):
        raise InputError(
            f"Several cells of the matrix share a name ({list_names(repeated, 3)}), so their rows "
            "cannot be told apart. Give each sample's barcodes a prefix in both files."
        )
    return Match(rows)


def repeats(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _rows_of(cells: Sequence[str], table: Sequence[str]) -> NDArray[np.intp]:
    row_of = dict(zip(table, range(len(table)), strict=True))
    return np.array([row_of.get(cell, NO_ROW) for cell in cells], np.intp)


def _match_loosely(cells: Sequence[str], table: Sequence[str]) -> Match:
    (our_prefixes, ours, our_suffixes), (prefixes, theirs, suffixes) = map(_parts, (cells, table))
    examples = f"The table has {list_names(table, 2)}; the matrix has {list_names(cells, 2)}."
    if set(ours).isdisjoint(theirs):
        raise InputError(
            f"No row names a cell of the matrix. {examples} Choose the table that belongs to it."
        )
    # If both hold just the same barcodes, once each, these are the same cells under other names.
    same_cells = len(set(ours)) == len(ours) == len(theirs) and set(ours) == set(theirs)
    ignored = []
    for part, here, there in (
        ("prefix", our_prefixes, prefixes),
        ("suffix", our_suffixes, suffixes),
    ):
        fewer, more = sorted((set(here) - {""}, set(there) - {""}), key=len)
        if fewer != more and (same_cells or (not fewer and len(more) == 1)):
            ignored.append(f"the {part} {list_names(sorted(fewer | more), 3)}")
        else:
            ours, theirs = (
                list(map(" ".join, zip(names, tags, strict=True)))
                for names, tags in ((ours, here), (theirs, there))
            )
    rows = _rows_of(ours, theirs)
    if (rows == NO_ROW).all() or repeats(ours) or repeats(theirs):
        raise InputError(
            "The barcodes match only without their sample prefixes or suffixes, and one barcode "
            f"can occur in several samples. {examples} Keep only this matrix's rows in the "
            "table, and name the cells as the matrix does."
        )
    return Match(rows, " and ".join(ignored) or "letter case and punctuation")


def _parts(names: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """Return each name's prefix, barcode and suffix."""
    plain = (name.upper().translate(_ONE_SEPARATOR) for name in names)
    found = [
        match.groups()
        for name in plain
        if (match := _AROUND_BARCODE.fullmatch(name) or _AROUND_NAME.fullmatch(name))
    ]
    return [p[0].rstrip("-") for p in found], [p[1] for p in found], [p[2] for p in found]
