"""Runs rows for their best cells, checkpoints, plots or directions."""

from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.cpu import diagonals, opal
from tilewave.alignment.exact.cpu.band.words import SharedWords
from tilewave.alignment.exact.cpu.readouts import GainPlot, RowBests, SavedBorders, SquarePeaks
from tilewave.alignment.exact.cpu.rows import Cells, RowRecurrence
from tilewave.alignment.exact.cpu.tracer import CpuTracer, suits_band
from tilewave.alignment.exact.engine import NO_BLOCKS, Engine, EngineSettings
from tilewave.alignment.exact.loaded import LoadedSequences, Peaks, Plotting, Walks
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.traceback.checkpoints import FRESH, Borders, Checkpoints
from tilewave.alignment.exact.windows import (
    CELL,
    END,
    Ends,
    Packed,
    Windows,
    areas,
    size_classes,
)

# A batch's rows stay in the processor's cache.
_BATCH_WIDTH = 1 << 15
_DIAGONAL_BATCH_WIDTH = 1 << 17
_BATCH_SIDE_CELLS = 1 << 21
_CELLS_PER_REPORT = 1 << 22
# What a row costs besides its cells, in cells.
_ROW_OVERHEAD = 2000


class CpuEngine(Engine):
    leaf_cells = 1 << 22
    bytes_per_direction = 1
    max_buffer_bytes = 1 << 30

    def loaded_bytes(self, n_row_tokens: int, n_column_tokens: int) -> int:
        return (n_row_tokens + n_column_tokens) * self.settings.costs.token_type.itemsize

    def load(
        self,
        rows: Packed,
        columns: Packed,
        blocked: NDArray[np.int32] = NO_BLOCKS,
        cut_score: int = 0,
    ) -> nullcontext[LoadedSequences]:
        return nullcontext(CpuLoadedSequences(self.settings, rows, columns, blocked))

    def tracer(self, loaded: LoadedSequences) -> CpuTracer:
        return CpuTracer(self, loaded)

    def quick_score(self, query: bytes, target: bytes) -> int | None:
        costs = self.settings.costs
        sides = [np.frombuffer(side, costs.token_type) for side in (query, target)]
        if not suits_band(self, *map(len, sides)):
            return None
        return SharedWords(costs, *sides).quick_score()

    def gains_by_batching(self, inputs: SearchInput) -> bool:
        """Only a pair that goes alone gets a band, but Opal is about as quick on any pairs."""
        shortest = int(inputs.query_lengths.min()), int(inputs.target_lengths.min())
        by_opal = self._suit_opal(inputs.query_lengths, inputs.target_lengths)
        return super().gains_by_batching(inputs) and (
            bool(by_opal.any()) or not suits_band(self, *shortest)
        )

    async def _score_windows(self, queries: Sequences, targets: Sequences) -> Ends:
        settings, ends = self.settings, np.zeros((len(queries), len(targets)), END)
        by_opal = self._suit_opal(queries.lengths, targets.lengths)
        if len(own := np.flatnonzero(by_opal)):
            self.library = opal.NAME
            ends[own] = await opal.best_cells(
                settings.costs, queries.take(own), targets, settings.on_cells
            )
        if len(own := np.flatnonzero(~by_opal)):
            ends[own] = await super()._score_windows(queries.take(own), targets)
        return ends

    def _suit_opal(self, query_lengths: Cells, target_lengths: Cells) -> NDArray[np.bool_]:
        """Return which of the queries Opal is to score against these targets."""
        n_cells = int(query_lengths.sum()) * int(target_lengths.sum())
        suits = opal.suits(self.settings.costs, n_cells, len(target_lengths))
        is_short = query_lengths <= opal.longest_query(int(target_lengths.max()))
        return is_short & (self.settings.mode == "local" and suits)


class CpuLoadedSequences(LoadedSequences):
    def __init__(
        self, settings: EngineSettings, rows: Packed, columns: Packed, blocked: Cells
    ) -> None:
        self._settings = settings
        self._sequences = rows, columns, blocked

    def tokens(self, window: Windows) -> tuple[Cells, Cells]:
        """Return the query and the target of a whole matrix."""
        (rows, columns, _), fields = self._sequences, ["row_start", "column_start"]
        row, column, n_rows, n_columns = window[[*fields, "n_rows", "n_columns"]].item()
        return rows.tokens[row : row + n_rows], columns.tokens[column : column + n_columns]

    async def score(
        self,
        windows: Windows,
        borders: Borders = FRESH,
        checkpoints: Checkpoints | None = None,
        plotting: Plotting | None = None,
        peaks: Peaks | None = None,
    ) -> Ends:
        ends = np.zeros(len(windows), END)
        is_open = np.ones(len(windows), np.bool_)
        if borders is FRESH and checkpoints is None and plotting is None and peaks is None:
            for batch in _diagonal_batches(self._settings, windows):
                own, is_open[batch] = windows[batch], False
                ends[batch] = await diagonals.best_cells(self._settings, *self._sequences[:2], own)
        for batch, rows in self._recurrences(windows, np.flatnonzero(is_open), borders):
            candidates = RowBests(self._settings.mode, rows)
            saved = SavedBorders(checkpoints, rows) if checkpoints else None
            plot = GainPlot(plotting, windows, rows) if plotting else None
            squares = SquarePeaks(peaks, windows[batch], rows) if peaks else None
            async for row in self._advance(rows):
                candidates.note(row, squares.note(row, rows.h) if squares else rows.h)
                if saved is not None:
                    saved.note(row, rows)
                if plot is not None:
                    plot.note(row, rows)
            ends[batch] = candidates.best()
        return ends

    async def walk(self, windows: Windows, arrival: int, borders: Borders = FRESH) -> Walks:
        cursors = np.zeros((3, len(windows)), np.int32)
        moves: dict[int, NDArray[np.uint8]] = {}
        for batch, rows in self._recurrences(windows, np.arange(len(windows)), borders):
            directions = np.empty((len(batch), rows.n_rows, rows.n_columns), np.uint8)
            async for row in self._advance(rows):
                directions[:, row] = rows.directions()
            if rows.is_transposed:
                directions = directions.swapaxes(1, 2)
            for member, bits in zip(batch.tolist(), directions, strict=True):
                start = int(windows["n_rows"][member]), int(windows["n_columns"][member]), arrival
                cursors[:, member], moves[member] = walk_back(bits.data, *start)
        return Walks(cursors[0], cursors[1], cursors[2], moves.__getitem__)

    def _recurrences(
        self, windows: Windows, members: NDArray[np.intp], borders: Borders
    ) -> Iterator[tuple[NDArray[np.intp], RowRecurrence]]:
        for batch, is_tall in _batches(windows, members, _BATCH_WIDTH):
            own = windows[batch]
            yield batch, RowRecurrence(self._settings, *self._sequences, own, borders, is_tall)

    async def _advance(self, rows: RowRecurrence) -> AsyncIterator[int]:
        cells_per_row = areas(rows.windows).sum() / rows.n_rows
        rows_per_report = int(_CELLS_PER_REPORT // (cells_per_row + _ROW_OVERHEAD)) + 1
        for first in range(0, rows.n_rows, rows_per_report):
            band = range(first, min(first + rows_per_report, rows.n_rows))
            for row in band:
                rows.advance(row)
                yield row
            await self._settings.on_cells(cells_per_row * len(band))


def walk_back(
    directions: Any, row: int, column: int, arrival: int
) -> tuple[tuple[int, int, int], NDArray[np.uint8]]:
    """The twin of walk.wgsl."""
    opens = {DIAGONAL: 0, DELETION: CELL["OPENS_DELETION"], INSERTION: CELL["OPENS_INSERTION"]}
    source = (1 << CELL["MOVE_BITS"]) - 1
    moves = bytearray()
    while row and column:
        cell = directions[row - 1, column - 1]
        if arrival == DIAGONAL or cell & opens[arrival]:
            arrival = cell & source
        if not arrival:
            break
        moves.append(arrival)
        row -= arrival != DELETION
        column -= arrival != INSERTION
    return (row, column, arrival), np.frombuffer(moves, np.uint8)


def _diagonal_batches(settings: EngineSettings, windows: Windows) -> Iterator[NDArray[np.intp]]:
    for group in diagonals.groups(settings, windows):
        for batch, _ in _batches(windows, group, _DIAGONAL_BATCH_WIDTH):
            if settings.costs.table is None or len(batch) >= diagonals.LEAST_TARGETS:
                yield batch


def _batches(
    windows: Windows, members: NDArray[np.intp], width: int
) -> Iterator[tuple[NDArray[np.intp], bool]]:
    """Yield windows to fill in together, and whether they are tall and too few to fill a row."""
    for places in size_classes(windows.take(members), 1.3) if len(members) else ():
        similar = members[places]
        n_rows, n_columns = (int(windows[side][similar].max()) for side in ("n_rows", "n_columns"))
        is_tall = n_rows > 2 * n_columns and len(similar) * n_columns < width
        if is_tall:
            n_rows, n_columns = n_columns, n_rows
        size = max(min(width // n_columns, _BATCH_SIDE_CELLS // n_rows), 1)
        for batch in np.split(similar, range(size, len(similar), size)):
            yield batch, is_tall
