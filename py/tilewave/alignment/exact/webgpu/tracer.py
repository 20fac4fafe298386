"""Two shortcuts in tracing. Each rests on a guess that affects only the time, never the path.

Corners. A local alignment with a low score is probably short, so only the last corner of its
matrix is filled in. What would have entered the corner from outside is not known, but it cannot
exceed the alignment's score, which is the matrix's best. So that score is fed in along the two
sides where the corner was cut. If the path still stops inside, nothing outside could have beaten
it or tied with it. Otherwise the whole window is traced.

Blocks side by side. One block between checkpoints is too small to keep a GPU busy. Paths keep near
their diagonal, so the blocks along it are filled in together, and the path is followed across
them. If it leaves them, the next guess starts from there.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DIAGONAL, Costs
from tilewave.alignment.exact.traceback.checkpoints import Borders, Checkpoints
from tilewave.alignment.exact.traceback.tracer import PartialPath, Tracer, extend_paths
from tilewave.alignment.exact.webgpu.loaded import WebGpuLoadedSequences
from tilewave.alignment.exact.windows import Windows, areas, keep_last, padded
from tilewave.runtime.batches import split

# Between unrelated letters, a path loses its score within about this many gaps' worth of them.
_CORNER_GAPS = 8
# A corner may be in vain, so it is tried only if it is this much smaller than its window.
_LEAST_SAVING = 4
# Scores that enter a corner may double in it, and must still fit 32 bits.
_MAX_CUT_SCORE = 1 << 29
_LEAST_BLOCKS_AHEAD = 8
_MARGINS_PER_SIDE = 4


class WebGpuTracer(Tracer):
    _loaded: WebGpuLoadedSequences
    max_block_side = 1 << 12

    async def _walk_to_best(self, windows: Windows, partials: Sequence[PartialPath]) -> None:
        is_open = np.ones(len(windows), np.bool_)
        if self._mode == "local":
            scores = np.array([partial.score for partial in partials], np.int32)
            for members, corners, highest in _likely_corners(
                windows, scores, self._engine.settings.costs
            ):
                own = [partials[member] for member in members.tolist()]
                is_open[members] = ~await self._try_corners(corners, highest, own)
        await self._walk_all(windows[is_open], list(compress(partials, is_open.tolist())))

    async def _try_corners(
        self, corners: Windows, cut_score: int, partials: list[PartialPath]
    ) -> NDArray[np.bool_]:
        """Finish the paths that stay clear of where their corners were cut, and say which did."""
        is_done = np.zeros(len(corners), np.bool_)
        for batch in self._plan(corners)[0]:
            own = corners.take(batch)
            own["cut_score"] = cut_score
            walks = await self._loaded.walk(own, DIAGONAL)
            is_clear = (walks.rows > 0) | (own["top"] == 0)
            is_clear &= (walks.columns > 0) | (own["left"] == 0)
            is_done[batch] = is_clear
            extend_paths([partials[member] for member in batch.tolist()], own, walks, is_clear)
        return is_done

    async def _follow(
        self, window: Windows, borders: Borders, checkpoints: Checkpoints, partial: PartialPath
    ) -> None:
        spacing, (top, left) = checkpoints.grid.spacing, window[["top", "left"]].item()
        if not self._is_leaf_block(window, spacing):
            await super()._follow(window, borders, checkpoints, partial)
            return
        least = _LEAST_BLOCKS_AHEAD * spacing
        while partial.is_inside(top, left):
            row_before = partial.row
            n_ahead = least if partial.rows_ahead is None else partial.rows_ahead
            extents = list(
                _blocks_before(partial.row - top, partial.column - left, spacing, n_ahead)
            )
            own = [checkpoints.borders_of(row, column, borders) for row, column, *_ in extents]
            blocks = window.repeat(len(extents))
            blocks[["top", "left", "n_rows", "n_columns"]] = extents
            blocks["top"] += top
            blocks["left"] += left
            # A batch starts the matrix afresh on the same sides throughout.
            fresh = [(each.north is None, each.west is None) for each in own]
            alike = range([*(sides == fresh[0] for sides in fresh), False].index(False))
            count = len(split(alike, [(self._walk_bytes(blocks), self._batch_bytes())])[0])
            walks = await self._loaded.walk_across(blocks[:count], partial.arrival, own[:count])
            extend_paths([partial], blocks[:1], walks)
            # A path that gained no row is in a long gap, where its diagonal foretells nothing.
            gain = row_before - partial.row
            partial.rows_ahead = max(2 * gain, least) if gain else 1


def _likely_corners(
    windows: Windows, scores: NDArray[Any], costs: Costs
) -> Iterator[tuple[NDArray[np.intp], Windows, int]]:
    """Yield windows with similar low scores, their last corners, and their highest score."""
    if not costs.gap_extend or scores.max() > _MAX_CUT_SCORE:
        return
    doublings = np.log2(scores / scores.min()).astype(np.int8)
    for doubling in np.unique(doublings):
        members = np.flatnonzero(doublings == doubling)
        highest, corners = int(scores[members].max()), windows.take(members)
        whole = areas(corners)
        keep_last(corners, np.int64(padded(_CORNER_GAPS * highest // costs.gap_extend + 1)))
        if (is_worth := _LEAST_SAVING * areas(corners) <= whole).any():
            yield members[is_worth], corners[is_worth], highest


def _blocks_before(row: int, column: int, side: int, n_rows: int) -> Iterator[tuple[int, ...]]:
    """Yield the blocks along a cell's diagonal in the `n_rows` before it, the last first.

    Each is a top, a left, and numbers of rows and columns, cut off where the diagonal has left it.
    """
    offset, margin = column - row, side // _MARGINS_PER_SIDE
    for top in range((row - 1) // side * side, max(row - n_rows - side, -1), -side):
        bottom = min(top + side, row)
        east = min(bottom + offset + margin, column)
        west = max(top + offset - margin, 0)
        for left in range((east - 1) // side * side, west // side * side - 1, -side):
            right = min(left + side, east)
            yield top, left, min(bottom, right - offset + margin) - top, right - left
