"""Sends the wave of tiles across windows, and walks back through them.

Nothing says how fast an adapter is, so submissions are sized by the clock: see `Pacer`.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from math import ceil, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.loaded import LoadedSequences, Peaks, Plotting, Walks
from tilewave.alignment.exact.traceback.checkpoints import (
    BYTES_PER_CELL,
    FRESH,
    MAX_TILE,
    Borders,
    Checkpoints,
)
from tilewave.alignment.exact.webgpu.tiling import THREADS, Tiling, choose_tiling
from tilewave.alignment.exact.windows import (
    CELL,
    END,
    Ends,
    Windows,
    areas,
    best_ends,
    copied,
    padded,
    unpack_moves,
)
from tilewave.gpu.device import BINDING_ALIGNMENT, Arena, Buffer, Device
from tilewave.gpu.shader import load_shader
from tilewave.runtime.batches import split
from tilewave.runtime.pacing import Pacer

EDGE_CELLS = 4
EDGE = np.dtype(f"V{EDGE_CELLS * BYTES_PER_CELL}")

_WALK = load_shader("alignment/exact/webgpu/walk")
_CURSOR = np.dtype([(field, np.int32) for field in _WALK.fields("Cursor")])
_MOVES_PER_WORD = 32 // CELL["MOVE_BITS"]
# How much longer a cell takes when its directions are kept.
_DIRECTIONS_COST = 3
# What bindings that a variant does not use still take.
_SMALL_BUFFERS_BYTES = 512
_NO_EXTRAS = dict.fromkeys(
    ("spacing", "saved_west_start", "plot_columns", "plot_row_step", "plot_column_step"), 0
) | {"peak_row_step": 0, "peak_column_step": 0}


@dataclass(frozen=True)
class WebGpuLoadedSequences(LoadedSequences):
    engine: Engine
    device: Device
    pacer: Pacer
    switches: dict[str, int]
    arguments: dict[str, Buffer | int]

    async def score(
        self,
        windows: Windows,
        borders: Borders = FRESH,
        checkpoints: Checkpoints | None = None,
        plotting: Plotting | None = None,
        peaks: Peaks | None = None,
    ) -> Ends:
        spacing = checkpoints.grid.spacing if checkpoints else MAX_TILE
        steps = (plotting.row_step, plotting.column_step) if plotting else (spacing, spacing)
        if peaks is not None:
            steps = steps[0] | peaks.row_step, steps[1] | peaks.column_step
        tiling = self._tiling(windows, (spacing | steps[0], spacing | steps[1]))
        edge_bytes = _edge_counts(windows, tiling, borders) * EDGE.itemsize
        n_bytes = edge_bytes + (windows.itemsize + tiling.n_slots * END.itemsize)
        n_bytes += 4 * peaks.counts(windows) if peaks else 0
        self.engine.require_room(n_bytes.max(), edge_bytes.max())
        limit = min(self.engine.room * 7 / 8, self.engine.max_buffer_bytes)
        # Equal batches, since a small last one would leave the GPU half empty.
        limit = min(limit, n_bytes.sum() / ceil(n_bytes.sum() / limit) + n_bytes.max())
        ends = [
            await self._score(
                windows[span.start : span.stop], tiling, borders, checkpoints, plotting, peaks
            )
            for span in split(range(len(windows)), [(n_bytes, limit)])
        ]
        return np.concatenate(ends)

    async def _score(
        self,
        windows: Windows,
        tiling: Tiling,
        borders: Borders,
        checkpoints: Checkpoints | None,
        plotting: Plotting | None,
        peaks: Peaks | None,
    ) -> Ends:
        tiling = Tiling(*_extent(windows), tiling.lanes, tiling.width)
        n_best_words = len(windows) * tiling.n_slots * END.itemsize // 4
        plot_shape = plotting.shape(windows) if plotting else (0, 0)
        plot_words = range(n_best_words, n_best_words + prod(plot_shape))
        numbered, windows = windows, copied(windows)
        n_edges = _allot(windows, "edges_start", _edge_counts(windows, tiling, borders))
        n_words = plot_words.stop
        if peaks is not None:
            n_words += _allot(windows, "peaks_start", peaks.counts(windows))
            windows["peaks_start"] += plot_words.stop
        others = windows.nbytes + 4 * n_words
        with self.device.arena() as arena:
            edges = arena.empty(n_edges, EDGE, self._room_beside(others))
            arguments = self._prepare(arena, windows, edges, tiling, [borders])
            # After the best cells come the plot and the peaks, or else the record for pruning.
            results = arguments["results"] = arena.zeros(n_words + 1, np.int32)
            arguments["directions"] = arena.zeros(0)
            if checkpoints is not None:
                arguments["saved"] = checkpoints.storage
                arguments["spacing"] = checkpoints.grid.spacing
                arguments["saved_west_start"] = checkpoints.grid.west_start // EDGE_CELLS
            if plotting is not None:
                arguments["plot_columns"] = plot_shape[1]
                arguments["plot_row_step"] = plotting.row_step
                arguments["plot_column_step"] = plotting.column_step
            if peaks is not None:
                arguments["peak_row_step"] = peaks.row_step
                arguments["peak_column_step"] = peaks.column_step
            switches = {"PLOT": int(bool(plotting)), "PEAKS": int(bool(peaks))}
            tracks = switches["TRACKS_PEAK"] = max(switches.values())
            # Those need the true scores of every tile, so none is skipped for them: see prune.wgsl.
            may_prune = checkpoints is not None and checkpoints.for_best_path and not tracks
            switches["PRUNE"] = int(may_prune) & self.switches["LOCAL"]
            async for _ in self._wave(windows, tiling, arguments, **switches):
                if plotting is not None:
                    gains = await self.device.read(results, plot_words)
                    plotting.show(gains.reshape(plot_shape) - 1)
            words = await self.device.read(results, range(n_words if peaks else n_best_words))
        if peaks is not None:
            peaks.keep(numbered, words[plot_words.stop :])
        slots = words[:n_best_words].reshape(len(windows), tiling.n_slots, -1)
        if self.arguments["transposed"]:
            slots = np.ascontiguousarray(slots[..., [0, 2, 1]])
        return best_ends(slots.view(END)[..., 0])

    async def walk(self, windows: Windows, arrival: int, borders: Borders = FRESH) -> Walks:
        return await self._walks(copied(windows), arrival, [borders], len(windows))

    async def walk_across(self, blocks: Windows, arrival: int, borders: Sequence[Borders]) -> Walks:
        """Walk back from the first block's last cell, and on through any later ones that it enters.

        The end counts from the first block's corner.
        """
        return await self._walks(copied(blocks), arrival, borders, 1)

    async def _walks(
        self,
        windows: Windows,
        arrival: int,
        borders: Sequence[Borders],
        n_paths: int,
    ) -> Walks:
        """Follow a path through each window, or one through them all."""
        tiling = self._tiling(windows, (MAX_TILE, MAX_TILE))
        n_rows, n_columns = windows["n_rows"].astype(np.int64), windows["n_columns"]
        n_groups = -(-n_columns // CELL["COLUMNS"])
        n_vectors = _allot(
            windows, "directions_start", -(-n_rows // CELL["ROWS"]) * n_groups * CELL["COLUMNS"]
        )
        n_words = _allot(windows, "moves_start", -(-(n_rows + n_columns) // _MOVES_PER_WORD))
        windows["moves_start"][n_paths:] = 0
        start = np.zeros(n_paths, _CURSOR)
        start["row"] = (windows["top"] + n_rows)[:n_paths]
        start["column"], start["arrival"] = (windows["left"] + n_columns)[:n_paths], arrival
        n_edges = _allot(windows, "edges_start", _edge_counts(windows, tiling, borders[0]))
        others = windows.nbytes + start.nbytes + 4 * n_words
        edge_bytes = n_edges * EDGE.itemsize
        n_shared_words = (edge_bytes + BINDING_ALIGNMENT) // 4 + 2 * n_vectors
        with self.device.arena() as arena:
            shared = arena.empty(n_shared_words, np.uint32, self._room_beside(others))
            edges, directions = shared.cut(edge_bytes)
            arguments = self._prepare(arena, windows, replace(edges, dtype=EDGE), tiling, borders)
            arguments.update(directions=directions, results=arena.zeros(0))
            async for _ in self._wave(windows, tiling, arguments, DIRECTIONS=1):
                pass
            cursors, moves = arena.upload(start), arena.zeros(n_words)
            buffers = {"windows": arguments["windows"], "cursors": cursors, "moves": moves}
            n_workgroups = ceil(n_paths / _WALK.constants["THREADS"])
            n_turns = ceil(sum(_extent(windows)) / _WALK.constants["MOVES_PER_DISPATCH"])
            for first, _ in product(range(0, len(windows), n_paths), range(n_turns)):
                place = {"first_window": first, "n_cursors": n_paths}
                self.device.run(
                    _WALK, "walk", n_workgroups, directions=directions, **place, **buffers
                )
            with closing(self.device.start_reading(cursors)) as reading:
                words = await self.device.read(moves)
                ends = await reading.take()
        firsts, counts = windows[:n_paths], ends["n_moves"]
        # Most paths use few of their words.
        n_words = -(-counts // _MOVES_PER_WORD)
        places = n_words.cumsum() - n_words
        used = (firsts["moves_start"] - places).repeat(n_words) + np.arange(n_words.sum())
        unpacked = unpack_moves(words[used].view(np.uint8))
        starts = places * _MOVES_PER_WORD
        spans = list(map(slice, starts.tolist(), (starts + counts).tolist()))
        rows, columns = ends["row"] - firsts["top"], ends["column"] - firsts["left"]
        return Walks(rows, columns, ends["arrival"], lambda index: unpacked[spans[index]])

    def _room_beside(self, other_bytes: int) -> int:
        return self.engine.room - other_bytes - _SMALL_BUFFERS_BYTES

    def _tiling(self, windows: Windows, divides: tuple[int, int]) -> Tiling:
        return choose_tiling(len(windows), *_extent(windows), self.engine.settings.tile, divides)

    def _prepare(
        self,
        arena: Arena,
        windows: Windows,
        edges: Buffer,
        tiling: Tiling,
        borders: Sequence[Borders],
    ) -> dict[str, Buffer | int]:
        """Give the windows their borders, and return the tile kernel's arguments so far."""
        for own, window in zip(borders, windows, strict=False):
            landing = int(window["edges_start"])
            sides = (own.north, int(window["n_columns"])), (own.west, padded(int(window["n_rows"])))
            for line, n_cells in sides:
                count = ceil(n_cells / EDGE_CELLS)
                if line is not None:
                    first = line.start // EDGE_CELLS
                    self.device.copy(line.storage, range(first, first + count), edges, landing)
                landing += count
        return {
            **self.arguments,
            **_NO_EXTRAS,
            "saved": arena.zeros(0),
            "edges": edges,
            "windows": arena.upload(windows),
            "n_windows": len(windows),
            "n_slots": tiling.n_slots,
            "lanes": tiling.lanes,
            "tile_width": tiling.width,
            "has_north": borders[0].north is not None,
            "has_west": borders[0].west is not None,
        }

    async def _wave(
        self,
        windows: Windows,
        tiling: Tiling,
        arguments: dict[str, Buffer | int],
        **switches: int,
    ) -> AsyncIterator[None]:
        """Dispatch every anti-diagonal, pausing after each batch and at the end."""
        shader = load_shader("alignment/exact/webgpu/tile", **switches, **self.switches)
        teams_per_workgroup = THREADS // tiling.lanes
        team_work = tiling.height * tiling.steps * CELL["COLUMNS"]
        team_work *= _DIRECTIONS_COST if switches.get("DIRECTIONS") else 1
        cells_per_team = areas(windows).sum() / len(windows) / prod(tiling.shape)
        unreported = 0
        for diagonal in range(tiling.n_diagonals):
            first, n_teams = 0, tiling.slots_on(diagonal) * len(windows)
            while first < n_teams:
                fitting = ceil(self.pacer.room / team_work / teams_per_workgroup)
                end = min(first + fitting * teams_per_workgroup, n_teams)
                place = {"diagonal": diagonal, "first_team": first, "end_team": end}
                n_workgroups = ceil((end - first) / teams_per_workgroup)
                self.device.run(shader, "tile", n_workgroups, **place, **arguments)
                unreported += end - first
                first = end
                if await self.pacer.spend(n_workgroups * teams_per_workgroup * team_work):
                    await self.engine.settings.on_cells(unreported * cells_per_team)
                    unreported = 0
                    yield
        await self.engine.settings.on_cells(unreported * cells_per_team)
        yield


def _extent(windows: Windows) -> tuple[int, int]:
    return int(windows["n_rows"].max()), int(windows["n_columns"].max())


def _edge_counts(windows: Windows, tiling: Tiling, borders: Borders) -> NDArray[np.int64]:
    """Windows that are one tile wide hand nothing east."""
    counts: NDArray[np.int64] = -(-windows["n_columns"].astype(np.int64) // EDGE_CELLS)
    if tiling.shape[1] > 1 or borders.west is not None:
        counts += padded(windows["n_rows"]) // EDGE_CELLS
    return counts


def _allot(windows: Windows, field: str, sizes: NDArray[Any]) -> int:
    """Lay the windows' shares of a buffer end to end, and return its size."""
    ends = sizes.cumsum()
    windows[field] = ends - sizes
    return int(ends[-1])
