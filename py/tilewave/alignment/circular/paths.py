"""The geometry of paths on circles. A span that crosses an origin counts on past the length.

`lengths` are always the query's and the target's.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, PairPath, Path
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.hits.path_columns import PathColumns


def cut_at_origins(found: PairPath, inputs: SearchInput) -> list[PairPath]:
    """Return a path's parts, each with its own score. A gap at an origin stays in them."""
    path, lengths = found.path, inputs.lengths(found)
    places = _places(path)
    # Along a gap, one sequence stays at its origin for several columns.
    stays = [
        np.flatnonzero(side == length)
        for side, length in zip(places, lengths, strict=True)
        if side[-1] > length
    ]
    cuts = sorted(int(stay[-1]) for stay in stays)
    if len(stays) == 2 and max(stay[0] for stay in stays) <= cuts[0]:
        del cuts[1]
    parts = [_stretch(path, places, *ends) for ends in pairwise([0, *cuts, len(path.moves)])]
    return rescored([replace(found, path=in_first_turn(x, lengths)) for x in parts], inputs)


def full_circle(path: Path, lengths: tuple[int, int]) -> Path | None:
    """Return one whole turn, unscored, of a path that comes back to a cell of two circles.

    The best-scoring turn would open the circles at their worst difference, and so hide it.
    """
    rows, columns = _places(path)
    is_clean = np.append(False, (path.moves[:-1] == DIAGONAL) & (path.moves[1:] == DIAGONAL))
    later = np.searchsorted(rows + columns, rows + columns + sum(lengths)).clip(max=len(rows) - 1)
    returns = (rows[later] == rows + lengths[0]) & (columns[later] == columns + lengths[1])
    if not len(starts := np.flatnonzero(returns[:-1] & is_clean)):
        return None
    turn = slice(starts[0], later[starts[0]])
    return _opened(path, turn, lengths)


def closed(found: PairPath, inputs: SearchInput) -> PairPath:
    """Return a path that uses up one of two circles, with the rest of the other as a gap.

    Its ends meet on that circle, so the rest was deleted from it. But if the gap costs more than
    the path scores, the small circle is rather a part of the large one, and the path stays.
    """
    path, lengths = found.path, inputs.lengths(found)
    rows, columns = lengths[0] - len(path.query_span), lengths[1] - len(path.target_span)
    costs = inputs.costs
    score = path.score - costs.gap_open - (rows + columns - 1) * costs.gap_extend
    if bool(rows) == bool(columns) or score <= 0:
        return found
    gap = np.full(rows + columns, INSERTION if rows else DELETION, np.uint8)
    whole = _opened(replace(path, moves=np.append(path.moves, gap)), slice(None), lengths)
    return replace(found, path=replace(whole, score=score))


def _opened(path: Path, turn: slice, lengths: tuple[int, int]) -> Path:
    """Return, unscored, the columns of a path that go once round both circles."""
    moves = path.moves[turn]
    rows, columns = (side[:-1][turn] % n for side, n in zip(_places(path), lengths, strict=True))
    # Open it away from any gap, and at an origin if that can be, for the fewest parts.
    is_clean = (moves == DIAGONAL) & np.roll(moves == DIAGONAL, 1)
    first = int(np.argmax(is_clean * (1 + 2 * (rows == 0) + (columns == 0))))
    whole = Path(0, range(lengths[0]), range(lengths[1]), np.roll(moves, -first))
    return whole.moved(rows.item(first), columns.item(first))


def best_turn(found: PairPath, inputs: SearchInput, lengths: tuple[int, int]) -> Path:
    """Return the best stretch of a path that uses no letter twice."""
    path, points = found.path, PathColumns([found], inputs).points(inputs.costs)
    places = _places(path)
    totals = np.append(0, np.cumsum(points, dtype=np.int64))
    earliest = np.maximum(
        *(np.searchsorted(side, side - n) for side, n in zip(places, lengths, strict=True))
    )
    barred = np.iinfo(np.int64).max // 4
    opening = np.where(np.append(path.moves == DIAGONAL, False), totals, barred)
    lowest = np.concatenate(list(_window_minima(opening, earliest)))
    gains = np.where(np.append(False, path.moves == DIAGONAL), totals - lowest, -barred)
    stop = int(gains.argmax())
    start = int(earliest[stop] + opening[earliest[stop] : stop].argmin())
    return replace(_stretch(path, places, start, stop), score=int(totals[stop] - totals[start]))


def _window_minima(
    values: NDArray[np.int64], earliest: NDArray[np.intp]
) -> Iterator[NDArray[np.int64]]:
    """Yield the least of each `values[earliest[i] : i + 1]`, in runs that share a place."""
    common = 0
    while common < len(values):
        stop = int(np.searchsorted(earliest, common, "right"))
        before = np.minimum.accumulate(values[earliest[common] : common + 1][::-1])
        after = np.minimum.accumulate(values[common:stop])
        yield np.minimum(before[common - earliest[common:stop]], after)
        common = stop


def _places(path: Path) -> list[NDArray[np.int64]]:
    """Return the query's and the target's position before each column, and after the last."""
    return [
        span.start + np.append(0, np.cumsum(path.moves != skipping, dtype=np.int64))
        for span, skipping in ((path.query_span, DELETION), (path.target_span, INSERTION))
    ]


def cells(found: PairPath, lengths: tuple[int, int]) -> Any:
    """Return a number for each pair of letters that a path aligns."""
    rows, columns = (side[:-1][found.path.moves == DIAGONAL] for side in _places(found.path))
    return (found.variant * lengths[0] + rows % lengths[0]) * lengths[1] + columns % lengths[1]


def _stretch(path: Path, places: list[NDArray[np.int64]], start: int, stop: int) -> Path:
    query_span, target_span = (range(side[start], side[stop]) for side in places)
    return Path(0, query_span, target_span, path.moves[start:stop])


def in_first_turn(path: Path, lengths: tuple[int, int]) -> Path:
    row, column = path.query_span.start, path.target_span.start
    return path.moved(row % lengths[0] - row, column % lengths[1] - column)


def crosses(path: Path, lengths: tuple[int, int]) -> bool:
    return path.query_span.stop > lengths[0] or path.target_span.stop > lengths[1]


def rescored(found: list[PairPath], inputs: SearchInput) -> list[PairPath]:
    columns = PathColumns(found, inputs)
    scores = columns.sums(columns.points(inputs.costs)).tolist()
    return [
        replace(each, path=replace(each.path, score=score))
        for each, score in zip(found, scores, strict=True)
    ]
