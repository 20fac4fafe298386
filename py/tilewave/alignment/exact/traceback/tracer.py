"""Paths from best cells, found by filling parts of the matrix in again.

A leaf is a window whose directions fit in memory, so that it can be walked. A larger window is
filled in for its checkpoints: borders at a spacing that fits half of the free budget. Then only
the blocks that the path crosses are filled in again, level by level, until they are leaves.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import isqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.loaded import LoadedSequences, Peaks, Plotting, Walks
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Path
from tilewave.alignment.exact.traceback.checkpoints import (
    BYTES_PER_CELL,
    FRESH,
    Borders,
    Checkpoints,
    finest_grid,
)
from tilewave.alignment.exact.windows import (
    ALIGN,
    CELL,
    Ends,
    Windows,
    copied,
    dispatch_groups,
    keep_last,
    padded,
)
from tilewave.runtime.batches import split

if TYPE_CHECKING:
    from tilewave.alignment.exact.engine import Engine

# Per cell of a window's two sides: the borders being handed on, and the moves.
_BYTES_PER_SIDE_CELL = BYTES_PER_CELL + 2
# With this many blocks before it, a widened block is still at most half of its window.
_WIDEN_FROM = 3
# Memory for a larger batch would take longer to allocate than its paths take to trace.
_TRACING_BYTES = 256 << 20
# Room for the smallest block, so that cutting always comes to an end.
_LEAST_LEAF_BYTES = 2048


@dataclass(slots=True)
class PartialPath:
    """A path being followed backwards: the matrix's rows and columns still before it."""

    score: int
    row_end: int
    column_end: int
    row: int
    column: int
    arrival: int = DIAGONAL
    # For a tracer that fills in several blocks at once: how far ahead, judging by the path so far.
    rows_ahead: int | None = None
    pieces: list[NDArray[np.uint8]] = field(default_factory=list)

    @classmethod
    def from_end(cls, score: int, row: int, column: int) -> "PartialPath":
        return cls(score, row, column, row, column)

    def is_inside(self, top: int, left: int) -> bool:
        """Whether it goes on, within the window that starts there."""
        return self.arrival != CELL["STOP"] and self.row > top and self.column > left

    def path(self, mode: str) -> Path:
        pieces, row, column = self.pieces, self.row, self.column
        if mode == "global":
            rim = np.full(row + column, INSERTION if row else DELETION, np.uint8)
            pieces, row, column = [*pieces, rim], 0, 0
        moves = np.concatenate([piece[::-1] for piece in reversed(pieces)])
        return Path(self.score, range(row, self.row_end), range(column, self.column_end), moves)


def extend_paths(
    partials: Sequence[PartialPath], windows: Windows, walks: Walks, where: Any = True
) -> None:
    rows, columns = windows["top"] + walks.rows, windows["left"] + walks.columns
    ends = np.stack([rows, columns, walks.arrivals], axis=1).tolist()
    for index in np.flatnonzero(np.broadcast_to(where, len(partials))).tolist():
        partial = partials[index]
        partial.row, partial.column, partial.arrival = ends[index]
        partial.pieces.append(walks.moves(index))


class Tracer:
    max_block_side = 1 << 31

    def __init__(self, engine: "Engine", loaded: LoadedSequences) -> None:
        self._engine, self._loaded = engine, loaded
        self._mode = engine.settings.mode

    async def trace(self, windows: Windows, ends: Ends) -> list[Path]:
        """Return the path to each whole matrix's end, batching those that are small."""
        partials = [PartialPath.from_end(*end) for end in ends.tolist()]
        windows, costs = copied(windows), self._engine.settings.costs
        windows["n_rows"], windows["n_columns"] = ends["row"], ends["column"]
        if self._mode == "local" and costs.gap_extend:
            # A local alignment of a known score can afford only so much gap.
            pairs = np.minimum(ends["row"], ends["column"]).astype(np.int64)
            keep_last(windows, pairs + (pairs * costs.highest - ends["score"]) // costs.gap_extend)
        await self._walk_to_best(windows, partials)
        return [partial.path(self._mode) for partial in partials]

    async def trace_within(self, windows: Windows, ends: Ends) -> list[Path]:
        """Return the path to any cell of each window, as far back as it stays in the window."""
        windows = copied(windows)
        windows["n_rows"], windows["n_columns"] = ends["row"], ends["column"]
        rows, columns = windows["top"] + ends["row"], windows["left"] + ends["column"]
        partials = list(
            map(PartialPath.from_end, *np.array([ends["score"], rows, columns]).tolist())
        )
        await self._walk_all(windows, partials)
        return [partial.path(self._mode) for partial in partials]

    async def _walk_to_best(self, windows: Windows, partials: Sequence[PartialPath]) -> None:
        """Each window's last cell is its best, which a backend may make use of."""
        await self._walk_all(windows, partials)

    async def _walk_all(self, windows: Windows, partials: Sequence[PartialPath]) -> None:
        batches, large = self._plan(windows)
        for batch in batches:
            own = windows.take(batch)
            walks = await self._loaded.walk(own, DIAGONAL)
            extend_paths([partials[member] for member in batch.tolist()], own, walks)
        for member in large:
            await self._descend(windows[member : member + 1], FRESH, partials[member])

    def _plan(self, windows: Windows) -> tuple[list[NDArray[np.intp]], list[int]]:
        """Return batches of windows whose directions fit, and the windows that are too large."""
        n_bytes, batch_bytes = self._walk_bytes(windows), min(self._batch_bytes(), _TRACING_BYTES)
        is_leaf = n_bytes <= self._leaf_bytes()
        leaves, batches = np.flatnonzero(is_leaf), []
        for similar in dispatch_groups(windows if is_leaf.all() else windows.take(leaves)):
            members = leaves[similar]
            spans = split(range(len(members)), [(n_bytes[members], batch_bytes)])
            batches += [members[span.start : span.stop] for span in spans]
        return batches, np.flatnonzero(~is_leaf).tolist()

    async def best_path(
        self, window: Windows, least_score: int, plotting: Plotting | None
    ) -> Path | None:
        """Return a whole matrix's best path, if it scores at least so much."""
        return await self.score_and_trace(window, lambda end: end["score"] >= least_score, plotting)

    async def score_and_trace(
        self,
        window: Windows,
        is_wanted: Callable[[Any], bool],
        plotting: Plotting | None,
        peaks: Peaks | None = None,
    ) -> Path | None:
        """Find one window's best end and, if it is wanted, its path, filling the window in once.

        Without `peaks`, the window is a whole matrix.
        """
        if self._is_leaf(window):
            ends = await self._loaded.score(window, plotting=plotting, peaks=peaks)
            trace = self.trace_within if peaks else self.trace
            return (await trace(window, ends))[0] if is_wanted(ends[0]) else None
        with self._checkpoints(window, for_best_path=True) as checkpoints:
            (end,) = await self._loaded.score(window, FRESH, checkpoints, plotting, peaks)
            if not is_wanted(end):
                return None
            (score, row, column), (top, left) = end.tolist(), window[["top", "left"]].item()
            partial = PartialPath.from_end(score, top + row, left + column)
            await self._follow(window, FRESH, checkpoints, partial)
        return partial.path(self._mode)

    async def _descend(self, window: Windows, borders: Borders, partial: PartialPath) -> None:
        """Follow the path from the window's last cell until it stops or leaves."""
        if self._is_leaf(window):
            walks = await self._loaded.walk(window, partial.arrival, borders)
            extend_paths([partial], window, walks)
            return
        with self._checkpoints(window) as checkpoints:
            await self._loaded.score(window, borders, checkpoints)
            await self._follow(window, borders, checkpoints, partial)

    async def _follow(
        self, window: Windows, borders: Borders, checkpoints: Checkpoints, partial: PartialPath
    ) -> None:
        """Follow the path through a window's blocks, one at a time."""
        spacing, (top, left) = checkpoints.grid.spacing, window[["top", "left"]].item()
        has_leaves = self._is_leaf_block(window, spacing)
        while partial.is_inside(top, left):
            corner = (np.array([partial.row - top, partial.column - left]) - 1) // spacing * spacing
            block = _up_to(partial, window, corner)
            sides = block["n_rows"][0], block["n_columns"][0]
            thin = int(sides[1] < sides[0])
            # The path will soon leave a thin block, so its neighbour is filled in along with it.
            if 2 * sides[thin] < sides[1 - thin] and corner[thin] >= _WIDEN_FROM * spacing:
                wider = corner - spacing * (np.arange(2) == thin)
                if self._is_leaf(_up_to(partial, window, wider)) or not has_leaves:
                    corner, block = wider, _up_to(partial, window, wider)
            row, column = corner.tolist()
            await self._descend(block, checkpoints.borders_of(row, column, borders), partial)

    def _is_leaf_block(self, window: Windows, side: int) -> bool:
        block = window.copy()
        block["n_rows"] = block["n_columns"] = side
        return self._is_leaf(block)

    def _is_leaf(self, window: Windows) -> bool:
        return bool(self._walk_bytes(window)[0] <= self._leaf_bytes())

    @contextmanager
    def _checkpoints(self, window: Windows, for_best_path: bool = False) -> Iterator[Checkpoints]:
        engine = self._engine
        n_rows, n_columns = int(window["n_rows"][0]), int(window["n_columns"][0])
        working = (n_rows + n_columns) * _BYTES_PER_SIDE_CELL
        # The other half is for the levels below, and for the directions of their leaves.
        share = min((engine.room - working) / 2, engine.max_buffer_bytes)
        leaf_side = isqrt(int(max(self._leaf_bytes(), 0) / engine.bytes_per_direction))
        side = min(leaf_side, self.max_block_side, max(n_rows, n_columns) - 1)
        grid = finest_grid(n_rows, n_columns, max(1 << side.bit_length() >> 1, ALIGN), share)
        n_bytes = grid.n_cells * BYTES_PER_CELL
        engine.require_room(working + 2 * n_bytes + _LEAST_LEAF_BYTES, n_bytes)
        with engine.border_storage(grid.n_cells) as storage:
            yield Checkpoints(grid, storage, for_best_path)

    def _walk_bytes(self, windows: Windows) -> NDArray[Any]:
        n_rows = padded(windows["n_rows"].astype(np.int64))
        n_columns = padded(windows["n_columns"].astype(np.int64))
        directions = n_rows * n_columns * self._engine.bytes_per_direction
        n_bytes: NDArray[Any] = directions + (n_rows + n_columns + 16) * _BYTES_PER_SIDE_CELL
        return n_bytes

    def _batch_bytes(self) -> float:
        return min(self._engine.room * 3 / 4, self._engine.max_buffer_bytes)

    def _leaf_bytes(self) -> float:
        # The margin lets a square of `leaf_cells` pass, with a thin neighbour and its sides.
        preferred = 1.55 * self._engine.leaf_cells * self._engine.bytes_per_direction
        return min(self._batch_bytes(), preferred)


def _up_to(partial: PartialPath, window: Windows, corner: NDArray[Any]) -> Windows:
    """Return the part of a window from a corner inside it to where the path is."""
    block = window.copy()
    block["top"] += corner[0]
    block["left"] += corner[1]
    block["n_rows"], block["n_columns"] = partial.row - block["top"], partial.column - block["left"]
    return block
