"""Two shortcuts to a large local matrix's best path. They affect only the time, never the path.

A short alignment is first narrowed down to a stretch of the longer sequence (seams.py). For a long
one, only a band is filled in (band/).
"""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tilewave.alignment.exact.cpu import opal, seams
from tilewave.alignment.exact.cpu.band.bounds import GainBounds
from tilewave.alignment.exact.cpu.band.strips import Band, NoRoomError
from tilewave.alignment.exact.cpu.band.words import SharedWords
from tilewave.alignment.exact.cpu.rows import Cells
from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.loaded import Plotting
from tilewave.alignment.exact.records import Path
from tilewave.alignment.exact.traceback.tracer import Tracer
from tilewave.alignment.exact.windows import Ends, Windows, copied

if TYPE_CHECKING:
    from tilewave.alignment.exact.cpu.engine import CpuLoadedSequences

# A smaller matrix is filled in whole in a moment, and a thinner one is no wider than its band.
_LEAST_CELLS, _LEAST_SIDE = 1 << 26, 1024
# But a stretch is likely to be traced, which a band does with one fill. Only a tall one is quicker
# transposed.
_TALLEST_STRETCH = 4
# An alignment is long if it would take perfect matches on this share of the longer sequence.
_LONG_SHARE = 1 / 4
# Where a path could start in more of the matrix than this, Opal's tiles repay their time.
_SHARE_FOR_TILES = 1 / 40
# A band's plot is estimated from words. A true one is worth filling in this much of the matrix for.
_SHARE_FOR_PLOT = 1 / 2
_TILES_PROGRESS = 0.5
# For words and bounds, and for a strip.
_BYTES_PER_LETTER, _STRIP_BYTES_PER_COLUMN = 100, 520


def suits_band(engine: Engine, n_rows: int, n_columns: int, *, is_stretch: bool = False) -> bool:
    costs, shorter = engine.settings.costs, min(n_rows, n_columns)
    is_large = n_rows * n_columns >= _LEAST_CELLS and shorter >= _LEAST_SIDE
    return (
        engine.settings.mode == "local"
        and costs.table is not None
        and costs.highest > 0
        and (is_large or (is_stretch and n_rows <= _TALLEST_STRETCH * n_columns))
        # Scores are raised by the cost of a gap along the row, and must still fit 32 bits.
        and shorter * costs.highest + n_columns * costs.gap_extend < 1 << 30
        and _working_bytes(engine, n_rows, n_columns) <= engine.room / 2
    )


def _working_bytes(engine: Engine, n_rows: int, n_columns: int) -> int:
    table = engine.settings.costs.table
    assert table is not None
    per_column = _STRIP_BYTES_PER_COLUMN + len(table) * table.itemsize
    return (n_rows + n_columns) * _BYTES_PER_LETTER + n_columns * per_column


class CpuTracer(Tracer):
    _loaded: "CpuLoadedSequences"

    async def best_path(
        self, window: Windows, least_score: int, plotting: Plotting | None
    ) -> Path | None:
        if plotting is None and self._suits_seams(window, least_score):
            return await self._best_of_stretches(window, least_score)
        return await self._fill_in(window, least_score, plotting)

    async def trace(self, windows: Windows, ends: Ends) -> list[Path]:
        """A matrix that is cut off at its best cell still has that cell as its best."""
        paths: dict[int, Path | None] = {}
        n_cells = ends["row"] * ends["column"].astype(np.int64)
        for at in np.flatnonzero(n_cells >= _LEAST_CELLS).tolist():
            window, (score, *shape) = copied(windows[at : at + 1]), ends[at].tolist()
            if suits_band(self._engine, *shape):
                window["n_rows"], window["n_columns"] = shape
                paths[at] = await self.best_path(window, score, None)
        rest = [at for at in range(len(windows)) if at not in paths]
        others = iter(await super().trace(windows.take(rest), ends[rest]) if rest else [])
        return [paths.get(at) or next(others) for at in range(len(windows))]

    def _suits_seams(self, window: Windows, least_score: int) -> bool:
        shorter, longer = sorted(window[["n_rows", "n_columns"]].item())
        costs = self._engine.settings.costs
        return (
            self._mode == "local"
            and least_score < _LONG_SHARE * longer * costs.highest
            and seams.suits(costs, shorter, longer)
        )

    async def _best_of_stretches(self, window: Windows, least_score: int) -> Path | None:
        costs, on_cells = self._engine.settings.costs, self._engine.settings.on_cells
        assert costs.table is not None
        whole, cut = self._loaded.tokens(window)
        if cuts_query := len(whole) > len(cut):
            whole, cut, costs = cut, whole, replace(costs, table=costs.table.T)
        self._engine.library = opal.NAME
        stretches = await seams.stretches(costs, whole, cut, on_cells)
        start, size = ("row_start", "n_rows") if cuts_query else ("column_start", "n_columns")
        found: dict[tuple[int, ...], Path] = {}
        for span, most in sorted(stretches, key=lambda stretch: -stretch[1]):
            if most < least_score:
                break
            part = copied(window)
            part[start], part[size] = window[start] + span.start, len(span)
            # A stretch shorter than the other sequence is narrowed down along that in turn.
            if len(span) < len(whole) and self._suits_seams(part, least_score):
                path = await self._best_of_stretches(part, least_score)
            else:
                path = await self._fill_in(part, least_score, None, is_stretch=True)
            if path:
                path = path.moved(span.start, 0) if cuts_query else path.moved(0, span.start)
                # Two stretches share an end in their seam, and only the first has all before it.
                order = -path.score, path.target_span.stop, path.query_span.stop, span.start
                found[order], least_score = path, path.score
        return found[min(found)] if found else None

    async def _fill_in(
        self, window: Windows, least_score: int, plotting: Plotting | None, is_stretch: bool = False
    ) -> Path | None:
        query, target = self._loaded.tokens(window)
        if suits_band(self._engine, len(query), len(target), is_stretch=is_stretch):
            costs = self._engine.settings.costs
            bounds = GainBounds(costs, query, target)
            if plotting is None or bounds.open_share(least_score) <= _SHARE_FOR_PLOT:
                if plotting is not None:
                    words = SharedWords(costs, query, target)
                    plotting.show(words.gains(plotting, plotting.shape(window)))
                # The usual way needs less memory.
                with suppress(NoRoomError):
                    return await self._through_band(query, target, bounds, least_score)
        return await Tracer(self._engine, self._loaded).best_path(window, least_score, plotting)

    async def _through_band(
        self, query: Cells, target: Cells, bounds: GainBounds, least_score: int
    ) -> Path | None:
        engine, share = self._engine, 1.0

        async def on_cells(n_cells: float) -> None:
            await engine.settings.on_cells(share * n_cells)

        if bounds.open_share(least_score) > _SHARE_FOR_TILES and bounds.can_score_tiles:
            engine.library, share = opal.NAME, _TILES_PROGRESS
            await bounds.score_tiles(on_cells)
            share = 1 - _TILES_PROGRESS
        band = Band(engine.settings.costs, query, target, on_cells)
        room = engine.room - _working_bytes(engine, len(query), len(target))
        end = await band.best_end(bounds, least_score, room)
        return None if end is None else await band.trace(*end)
