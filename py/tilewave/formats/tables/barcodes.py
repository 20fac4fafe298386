"""Matches a table's cell names with a matrix's, which other tools may have decorated."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.formats.tables.sample_matching import Mark, match_samples

BARCODE = re.compile(r"[ACGT]{12,}", re.IGNORECASE)
NO_ROW = -1

_AROUND_BARCODE = re.compile(r"(|.*[^A-Z])([ACGT]{8,})(|[^A-Z].*)", re.DOTALL)
_AROUND_NAME = re.compile(r"()(.*?)(-1|)", re.DOTALL)
# R writes AAAC-1 as AAAC.1.
_ONE_SEPARATOR = str.maketrans("._: ", "----")

# Each cell's row or `NO_ROW`, and in words what had to be overlooked, if anything.
CellMatch = tuple[NDArray[np.intp], str]


def match_cells(cells: Sequence[str], table: Sequence[str], are_ids: bool) -> CellMatch:
    """Find each cell's row. `are_ids` if a heading calls the table's names barcodes or IDs."""
    rows, ignored = _match_row_numbers(cells, table, are_ids) or _match(cells, table)
    # Samples draw on one list of barcodes, so any two share a few.
    n_needed = min(len(cells), len(table)) / 2
    if np.count_nonzero(rows != NO_ROW) < n_needed:
        rows, ignored = _match_by_samples(cells, table) or (rows, ignored)
    if (n_matched := np.count_nonzero(rows != NO_ROW)) < n_needed:
        raise InputError(
            f"Only {n_matched:,} of the matrix's {len(cells):,} cells are among the table's "
            f"{len(table):,} rows, so it seems to be another sample's: samples share some barcodes "
            "by chance. Choose the table that belongs to this matrix, or, if this one does, keep "
            "only this matrix's rows in it."
        )
    return rows, ignored


def are_row_numbers(names: Sequence[str]) -> bool:
    return any(list(names) == _row_numbers(first, len(names)) for first in (0, 1))


def _row_numbers(first: int, count: int) -> list[str]:
    return list(map(str, range(first, first + count)))


def _match_row_numbers(
    cells: Sequence[str], table: Sequence[str], are_ids: bool
) -> CellMatch | None:
    """Python counts rows from 0 and R from 1, so equal numbers need not be the same cell."""
    if not all(map(str.isdigit, chain(cells, table))) or (theirs := set(table)) == set(cells):
        return None
    if are_row_numbers(cells):
        shifted = _row_numbers(1 - int(cells[0]), len(cells))
        if theirs == set(shifted):
            return _rows_of(shifted, table), "that one counts from 0 and the other from 1"
        is_unclear = theirs <= set(shifted) and not (are_ids and theirs <= set(cells))
    else:
        is_unclear = not are_ids and len(table) <= len(cells) and are_row_numbers(table)
    if is_unclear:
        raise InputError(
            f"The table's rows are numbered ({list_names(table, 3)}), but not as the matrix's "
            f"cells are ({list_names(cells, 3)}), so labels could land on the wrong cells. Put "
            "the matrix's names for the cells in a column headed 'cell'."
        )
    return None


def _match(cells: Sequence[str], table: Sequence[str]) -> CellMatch:
    rows = _rows_of(cells, table)
    if (rows == NO_ROW).all():
        return _match_loosely(cells, table)
    if repeated := repeats([cells[cell] for cell in np.flatnonzero(rows != NO_ROW).tolist()]):
        raise InputError(
            f"Several cells of the matrix share a name ({list_names(repeated, 3)}), so their rows "
            "cannot be told apart. Give each sample's barcodes a prefix in both files."
        )
    return rows, ""


def repeats(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _rows_of(cells: Sequence[str], table: Sequence[str]) -> NDArray[np.intp]:
    row_of = dict(zip(table, range(len(table)), strict=True))
    return np.array([row_of.get(cell, NO_ROW) for cell in cells], np.intp)


def _match_loosely(cells: Sequence[str], table: Sequence[str]) -> CellMatch:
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
    if not ((rows == NO_ROW).all() or repeats(ours) or repeats(theirs)):
        return rows, " and ".join(ignored) or "letter case and punctuation"
    if not (by_samples := _match_by_samples(cells, table)):
        raise InputError(
            "The barcodes match only without their sample prefixes or suffixes, and one barcode "
            f"can occur in several samples. {examples} Keep only this matrix's rows in the "
            "table, and name the cells as the matrix does."
        )
    return by_samples


def _match_by_samples(cells: Sequence[str], table: Sequence[str]) -> CellMatch | None:
    if not (found := match_samples(_marked(cells), _marked(table))):
        return None
    rows = np.array([found.get(cell, NO_ROW) for cell in range(len(cells))], np.intp)
    return rows, "how the samples are marked, since their barcodes tell them apart"


def _marked(names: Sequence[str]) -> list[tuple[Mark, str]]:
    parts = zip(*_parts(names), strict=True)
    return [((prefix, suffix), barcode) for prefix, barcode, suffix in parts]


def _parts(names: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """Return each name's prefix, barcode and suffix."""
    plain = (name.upper().translate(_ONE_SEPARATOR) for name in names)
    found = [
        match.groups()
        for name in plain
        if (match := _AROUND_BARCODE.fullmatch(name) or _AROUND_NAME.fullmatch(name))
    ]
    return [p[0].rstrip("-") for p in found], [p[1] for p in found], [p[2] for p in found]
