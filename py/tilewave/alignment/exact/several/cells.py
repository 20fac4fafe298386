"""The cells that paths pair, which later paths may not pair again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Path, move_batches

Cells = NDArray[np.int32]


def paired_columns(path: Path) -> Cells:
    """Return the column that the path pairs with each of its rows, or -1."""
    columns = np.cumsum(path.moves != INSERTION, dtype=np.int32) + (path.target_span.start - 1)
    columns[path.moves != DIAGONAL] = -1
    paired: Cells = columns[path.moves != DELETION]
    return paired


def common(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def blocked_lists(paths: Sequence[tuple[Path, Cells]], rows: range, columns: range) -> list[Cells]:
    """Return lists of each row's paired column, or -1. Paths with no row in common share one."""
    lists: list[Cells] = []
    stops: list[int] = []
    for path, paired in sorted(paths, key=lambda each: each[0].query_span.start):
        own, first = common(rows, path.query_span), path.query_span.start
        if not own or not common(columns, path.target_span):
            continue
        free = next((at for at, stop in enumerate(stops) if stop <= own.start), len(stops))
        if free == len(stops):
            lists.append(np.full(len(rows), -1, np.int32))
            stops.append(0)
        landing = slice(own.start - rows.start, own.stop - rows.start)
        lists[free][landing], stops[free] = paired[own.start - first : own.stop - first], own.stop
    return lists


def share_a_cell(first: tuple[Path, Cells], second: tuple[Path, Cells]) -> bool:
    if not (rows := common(first[0].query_span, second[0].query_span)):
        return False
    ours, theirs = (
        paired[rows.start - path.query_span.start :][: len(rows)]
        for path, paired in (first, second)
    )
    return bool(((ours == theirs) & (ours >= 0)).any())


def sharing_cells(paths: Sequence[Path]) -> list[int]:
    """Return, in order, which of one matrix's paths pair a cell that another does too."""
    runs = [_diagonal_runs(paths[batch], batch.start) for batch in move_batches(paths)]
    starts, stops, owners = np.concatenate(runs, axis=1)
    order = np.argsort(starts)
    starts, stops = starts[order], stops[order]
    meets = np.append(False, starts[1:] < np.maximum.accumulate(stops)[:-1])
    meets[:-1] |= stops[:-1] > starts[1:]
    sharing: list[int] = np.unique(owners[order[meets]]).tolist()
    return sharing


def _diagonal_runs(paths: Sequence[Path], first: int) -> NDArray[np.int64]:
    """Return each gapless run's start and stop along the diagonals laid end to end, and path."""
    moves = np.concatenate([path.moves for path in paths])
    firsts = np.cumsum([0, *(len(path.moves) for path in paths[:-1])])
    starts = np.union1d(np.flatnonzero(moves[1:] != moves[:-1]) + 1, firsts)
    kinds, lengths = moves[starts], np.diff(starts, append=len(moves)).astype(np.int64)
    owners, places = firsts.searchsorted(starts, "right") - 1, []
    corners = np.array([(path.query_span.start, path.target_span.start) for path in paths])
    for corner, skipping in zip(corners.T, (DELETION, INSERTION), strict=True):
        steps = lengths * (kinds != skipping)
        before = steps.cumsum() - steps
        places.append(before + (corner - before[starts.searchsorted(firsts)])[owners])
    rows, columns = places
    keys = ((columns - rows) << 32) + rows
    runs: NDArray[np.int64] = np.stack([keys, keys + lengths, owners + first])[:, kinds == DIAGONAL]
    return runs
