"""Tells what each column of a path is: a match, a change or unread."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import INSERTION
from tilewave.alignment.hits.path_columns import PathColumns
from tilewave.alignment.input.alphabets import LETTERED
from tilewave.alignment.scoring.scores import Scoring
from tilewave.core.hits import (
    DELETED,
    DIFFERENT,
    INSERTED,
    SAME,
    UNREAD,
    UNREAD_DELETED,
    UNREAD_INSERTED,
)

# What each ambiguity code stands for. An alphabet's `unknown` stands for any letter.
_MEANINGS = {
    "dna": {"R": "AG", "Y": "CT", "K": "GT", "M": "AC", "S": "CG", "W": "AT"}
    | {"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG"},
    "protein": {"B": "DN", "Z": "EQ", "J": "IL"},
}


def operations_of(columns: PathColumns, scoring: Scoring) -> NDArray[np.uint8]:
    """Return one of `=XID` for each column."""
    costs, same = scoring.costs, columns.query == columns.target
    if scoring.matrix is None and costs.table is not None:
        same &= (costs.table.diagonal() == costs.match)[columns.query]
    gaps = np.where(columns.moves == INSERTION, np.uint8(INSERTED), np.uint8(DELETED))
    return np.where(columns.is_paired, np.where(same, np.uint8(SAME), np.uint8(DIFFERENT)), gaps)


def with_unread(
    operations: NDArray[np.uint8], columns: PathColumns, alphabet: str
) -> NDArray[np.uint8]:
    """Return the operations with the unread columns marked."""
    if alphabet not in LETTERED:
        return operations
    marked = np.where(
        unread_pairs(alphabet)[columns.query, columns.target], np.uint8(UNREAD), operations
    )
    unknown = LETTERED[alphabet].letters.index(LETTERED[alphabet].unknown) + 1
    is_unknown = (columns.query == unknown) | (columns.target == unknown)
    if (is_unknown & ~columns.is_paired).any():
        is_unread = ~columns.is_paired & (is_unknown | _is_skipped(is_unknown, columns))
        marked[is_unread] = np.where(marked[is_unread] == INSERTED, UNREAD_INSERTED, UNREAD_DELETED)
    return marked


def _is_skipped(is_unknown: NDArray[np.bool_], columns: PathColumns) -> NDArray[np.bool_]:
    """Where gaps are cheap, a run of N and the letters that it stands for are a gap each."""
    starts = run_starts(columns.moves, columns.starts)
    lengths = np.diff(starts, append=len(is_unknown))
    is_gap, n_unknown = ~columns.is_paired[starts], np.add.reduceat(is_unknown, starts, dtype=int)
    are_gaps = is_gap[:-1] & is_gap[1:] & ~np.isin(starts[1:], columns.starts)
    are_alike = (lengths[:-1] == lengths[1:]) & (2 * (n_unknown[:-1] + n_unknown[1:]) > lengths[1:])
    is_first = are_gaps & (are_alike | (lengths[:-1] <= n_unknown[1:]))
    is_second = are_gaps & (are_alike | (lengths[1:] <= n_unknown[:-1]))
    return np.repeat(np.append(is_first, False) | np.append(False, is_second), lengths)


def run_starts(values: NDArray[np.uint8], path_starts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return where each run of equal values starts. None goes on into the next path."""
    starts_run = np.concatenate(([True], values[1:] != values[:-1]))
    starts_run[path_starts] = True
    return np.flatnonzero(starts_run)


@cache
def unread_pairs(alphabet: str) -> NDArray[np.bool_]:
    """Return codes x codes: whether two letters may or may not be the same."""
    kind = LETTERED[alphabet]
    meanings = _MEANINGS[alphabet] | {kind.unknown: kind.letters}
    sets = [set(), *(set(meanings.get(letter, letter)) for letter in kind.letters)]
    return np.array([[bool(a & b) and len(a | b) > 1 for b in sets] for a in sets])
