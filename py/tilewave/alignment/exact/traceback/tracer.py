"""Paths from best cells. A window too large for its directions is cut up at checkpoints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Engine, LoadedSequences, Plotting, Walks
from tilewave.alignment.exact.passages.weighing import Weighings, weigh_paths
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Path
from tilewave.alignment.exact.traceback.checkpoints import (
    BYTES_PER_CELL,
    FRESH,
    Borders,
    Checkpoints,
    finest_grid,
)
from tilewave.alignment.exact.traceback.reach import keep_reachable, likely_corners
from tilewave.alignment.exact.windows import (
    ALIGN,
    CELL,
    Ends,
    Packed,
    Windows,
    copied,
    dispatch_groups,
    padded,
)
from tilewave.runtime.batches import split

# Per cell of a window's two sides: the borders being handed on, and the moves.
_BYTES_PER_SIDE_CELL = BYTES_PER_CELL + 2
# With this many blocks before it, a widened block is still at most half of its window.
_WIDEN_FROM = 3
_LEAST_RELAYED_BLOCKS = 8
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
    # How many rows ahead to fill in, which grows while the path keeps to its diagonal.
    reach: int | None = None
    pieces: list[NDArray[np.uint8]] = field(default_factory=list)

    @classmethod
    def from_end(cls, score: int, row: int, column: int) -> "PartialPath":
        return cls(score, row, column, row, column)

    def path(self, mode: str) -> Path:
        pieces, row, column = self.pieces, self.row, self.column
        if mode == "global":
            rim = np.full(row + column, INSERTION if row else DELETION, np.uint8)
            pieces, row, column = [*pieces, rim], 0, 0
        moves = np.concatenate([piece[::-1] for piece in reversed(pieces)])
        return Path(self.score, range(row, self.row_end), range(column, self.column_end), moves)


def _extend(
    partials: Sequence[PartialPath], windows: Windows, walks: Walks, where: Any = True
) -> None:
    rows, columns = windows["top"] + walks.rows, windows["left"] + walks.columns
    ends = np.stack([rows, columns, walks.arrivals], axis=1).tolist()
    for index in np.flatnonzero(np.broadcast_to(where, len(partials))).tolist():
        partial = partials[index]
        partial.row, partial.column, partial.arrival = ends[index]
        partial.pieces.append(walks.moves(index))


class Tracer:
    def __init__(self, engine: Engine, loaded: LoadedSequences) -> None:
        self._engine, self._loaded = engine, loaded
        self._mode = engine.settings.mode

    async def trace(self, windows: Windows, ends: Ends) -> list[Path]:
        """Return the path to each whole matrix's end, batching those that are small."""
        partials = [PartialPath.from_end(*end) for end in ends.tolist()]
        windows, costs = copied(windows), self._engine.settings.costs
        windows["n_rows"], windows["n_columns"] = ends["row"], ends["column"]
        is_open = np.ones(len(windows), np.bool_)
        if self._mode == "local":
            keep_reachable(windows, ends["score"], costs)
        if self._mode == "local" and self._engine.takes_ceilings:
            for members, corners, ceiling in likely_corners(windows, ends["score"], costs):
                own = [partials[member] for member in members.tolist()]
                is_open[members] = ~await self._try_corners(corners, ceiling, own)
        windows, partials_left = windows[is_open], list(compress(partials, is_open.tolist()))
        batches, large = self._plan(windows, self._tracing_bytes())
        for batch in batches:
            walks = await self._loaded.walk(windows.take(batch), DIAGONAL)
            _extend(
                [partials_left[member] for member in batch.tolist()], windows.take(batch), walks
            )
        for member in large:
            await self._descend(windows[member : member + 1], FRESH, partials_left[member])
        return [partial.path(self._mode) for partial in partials]

    async def _try_corners(
        self, corners: Windows, ceiling: int, partials: list[PartialPath]
    ) -> NDArray[np.bool_]:
        """Finish the paths that stay clear of where their corners were cut, and say which did."""
        is_done = np.zeros(len(corners), np.bool_)
        for batch in self._plan(corners, self._tracing_bytes())[0]:
            own = corners.take(batch)
            walks = await self._loaded.walk(own, DIAGONAL, Borders(ceiling=ceiling))
            is_clear = (walks.rows > 0) | (own["top"] == 0)
            is_clear &= (walks.columns > 0) | (own["left"] == 0)
            is_done[batch] = is_clear
            _extend([partials[member] for member in batch.tolist()], own, walks, is_clear)
        return is_done

    async def weigh(self, windows: Windows, weighted: Packed, ends: NDArray[Any]) -> Weighings:
        """As `LoadedSequences.weigh`, for windows of any sizes."""
        weighings, costs = np.empty((len(windows), 4), np.int32), self._engine.settings.costs
        batches, large = self._plan(windows, self._batch_bytes())
        for batch in batches:
            weighings[batch] = await self._loaded.weigh(
                windows.take(batch), weighted, ends.take(batch, 0), costs
            )
        for member in large:
            top, left, n_rows, n_columns = windows[["top", "left", "n_rows", "n_columns"]].item(
                member
            )
            partial = PartialPath.from_end(0, top + n_rows, left + n_columns)
            await self._descend(windows[member : member + 1], FRESH, partial)
            moves = np.concatenate(partial.pieces)
            weighings[[member]] = weigh_paths(weighted, ends[[member]], [moves], costs)
        return weighings

    def _plan(
        self, windows: Windows, batch_bytes: float
    ) -> tuple[list[NDArray[np.intp]], list[int]]:
        """Return batches of windows whose directions fit, and the windows that are too large."""
        n_bytes = self._walk_bytes(windows)
        is_leaf = n_bytes <= self._leaf_bytes()
        leaves, batches = np.flatnonzero(is_leaf), []
        for similar in dispatch_groups(windows if is_leaf.all() else windows.take(leaves)):
            members = leaves[similar]
            spans = split(range(len(members)), [(n_bytes[members], batch_bytes)])
            batches += [members[span.start : span.stop] for span in spans]
        return batches, np.flatnonzero(~is_leaf).tolist()

    async def score_and_trace(
        self, window: Windows, is_wanted: Callable[[Any], bool], plotting: Plotting | None
    ) -> Path | None:
        """Find one matrix's best end and, if it is wanted, its path, filling the matrix in once."""
        if self._is_leaf(window):
            ends = await self._loaded.score(window, plotting=plotting)
            return (await self.trace(window, ends))[0] if is_wanted(ends[0]) else None
        with self._checkpoints(window, for_best_path=True) as checkpoints:
            (end,) = await self._loaded.score(window, FRESH, checkpoints, plotting)
            if not is_wanted(end):
                return None
            partial = PartialPath.from_end(*end.tolist())
            await self._follow(window, FRESH, checkpoints, partial)
        return partial.path(self._mode)

    async def _descend(self, window: Windows, borders: Borders, partial: PartialPath) -> None:
        """Follow the path from the window's last cell until it stops or leaves."""
        if self._is_leaf(window):
            _extend([partial], window, await self._loaded.walk(window, partial.arrival, borders))
            return
        with self._checkpoints(window) as checkpoints:
            await self._loaded.score(window, borders, checkpoints)
            await self._follow(window, borders, checkpoints, partial)

    async def _follow(
        self, window: Windows, borders: Borders, checkpoints: Checkpoints, partial: PartialPath
    ) -> None:
        top, left, spacing = int(window["top"][0]), int(window["left"][0]), checkpoints.grid.spacing
        whole_block = window.copy()
        whole_block["n_rows"] = whole_block["n_columns"] = spacing
        has_leaves = self._is_leaf(whole_block)
        while partial.arrival != CELL["STOP"] and partial.row > top and partial.column > left:
            if has_leaves and self._engine.relay_side:
                await self._relay(window, borders, checkpoints, partial)
                continue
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

    async def _relay(
        self, window: Windows, outer: Borders, checkpoints: Checkpoints, partial: PartialPath
    ) -> None:
        """Fill in side by side the blocks that the path is heading for, and follow it in them."""
        grid, row_before = checkpoints.grid, partial.row
        top, left = window[["top", "left"]].item()
        reach = _LEAST_RELAYED_BLOCKS * grid.spacing if partial.reach is None else partial.reach
        extents = list(grid.blocks_before(partial.row - top, partial.column - left, reach))
        borders = [checkpoints.borders_of(row, column, outer) for row, column, *_ in extents]
        blocks = window.repeat(len(extents))
        blocks[["top", "left", "n_rows", "n_columns"]] = extents
        blocks["top"] += top
        blocks["left"] += left
        # A batch starts the matrix afresh on the same sides throughout.
        is_alike = [each.fresh_sides == borders[0].fresh_sides for each in borders]
        fitting = range([*is_alike, False].index(False))
        count = len(split(fitting, [(self._walk_bytes(blocks), self._batch_bytes())])[0])
        walks = await self._loaded.relay(blocks[:count], partial.arrival, borders[:count])
        _extend([partial], blocks[:1], walks)
        # A path that gained no row is in a long gap, where its diagonal foretells nothing.
        gain = row_before - partial.row
        partial.reach = max(2 * gain, _LEAST_RELAYED_BLOCKS * grid.spacing) if gain else 0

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
        side = min(leaf_side, engine.relay_side or leaf_side, max(n_rows, n_columns) - 1)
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

    def _tracing_bytes(self) -> float:
        return min(self._batch_bytes(), _TRACING_BYTES)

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
