"""Cuts windows into batches that fit, sends a wave across each, and walks back through them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.loaded import LoadedSequences, Peaks, Plotting, Walks
from tilewave.alignment.exact.traceback.checkpoints import (
    BYTES_PER_CELL,
    FRESH,
    Borders,
    Checkpoints,
)
from tilewave.alignment.exact.webgl2.blocks import N_TARGETS, STRIP_BYTES
from tilewave.alignment.exact.webgl2.readouts import (
    CheckpointsReadout,
    EndsReadout,
    PlotReadout,
    Readout,
    SquaresReadout,
)
from tilewave.alignment.exact.webgl2.texture_lists import TEXEL_BYTES
from tilewave.alignment.exact.webgl2.wave import PICK_BYTES, BlockKernel, Wave
from tilewave.alignment.exact.windows import CELL, END, Ends, Windows, padded, unpack_moves
from tilewave.gpu.webgl2.context import GlArena
from tilewave.gpu.webgl2.program import load_program
from tilewave.gpu.webgl2.texture import Texture
from tilewave.runtime.batches import split

# A cursor, and what a draw of walk.glsl writes.
_WALKER_BYTES = (1 + N_TARGETS) * TEXEL_BYTES


class WebGl2LoadedSequences(LoadedSequences):
    def __init__(self, kernel: BlockKernel) -> None:
        self._kernel, self._lines, self._block = kernel, kernel.lines, kernel.block

    async def score(
        self,
        windows: Windows,
        borders: Borders = FRESH,
        checkpoints: Checkpoints | None = None,
        plotting: Plotting | None = None,
        peaks: Peaks | None = None,
    ) -> Ends:
        ends = np.zeros(len(windows), END)
        strip_bytes = STRIP_BYTES + 2 * TEXEL_BYTES * (bool(plotting) + bool(peaks))
        for batch in self._batches(windows, borders, strip_bytes, keeps_directions=False):
            with self._lines.context.arena() as arena:
                wave = Wave(self._kernel, arena, windows[batch], borders)
                best = EndsReadout(self._block, windows[batch])
                readouts: list[Readout] = [best]
                if checkpoints is not None:
                    readouts.append(CheckpointsReadout(self._block, checkpoints))
                if plotting is not None:
                    readouts.append(PlotReadout(self._block, wave.keep_peaks, plotting, windows))
                if peaks is not None:
                    squares = SquaresReadout(self._block, wave.keep_peaks, peaks, windows[batch])
                    readouts.append(squares)
                await wave.run(readouts)
            if peaks is not None:
                peaks.keep(windows[batch], squares.peaks)
            ends[batch] = best.ends
        return ends

    async def walk(self, windows: Windows, arrival: int, borders: Borders = FRESH) -> Walks:
        cursors = np.full((len(windows), 4), arrival, np.int32)
        cursors[:, 0], cursors[:, 1] = windows["n_rows"], windows["n_columns"]
        paths: dict[int, NDArray[np.uint8]] = {}
        for batch in self._batches(windows, borders, STRIP_BYTES, keeps_directions=True):
            with self._lines.context.arena() as arena:
                wave = Wave(self._kernel, arena, windows[batch], borders)
                directions = wave.keep_directions()
                await wave.run()
                cursors[batch], moves = await self._follow(arena, wave, directions, cursors[batch])
            slots = unpack_moves(moves.view(np.uint8).reshape(-1)).reshape(len(batch), -1)
            is_made = slots != CELL["STOP"]
            made, bounds = slots[is_made], [0, *is_made.sum(axis=1).cumsum().tolist()]
            own = (made[start:stop] for start, stop in pairwise(bounds))
            paths.update(zip(batch.tolist(), own, strict=True))
        return Walks(cursors[:, 0], cursors[:, 1], cursors[:, 2], paths.__getitem__)

    async def _follow(
        self, arena: GlArena, wave: Wave, directions: Texture, cursors: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return where the walks end, and a row of packed moves for each."""
        lines, count, pieces = self._lines, len(cursors), []
        program = load_program("alignment/exact/webgl2/walk", **self._block.constants)
        targets = [lines.zeros(arena, count) for _ in range(N_TARGETS)]
        shifts = lines.upload(arena, wave.shifts)
        lists = {"windows": wave.windows, "directions": directions, "shifts": shifts}
        while cursors[:, :3].all(axis=1).any():
            with lines.context.arena() as step:
                lists["cursors"] = lines.upload(step, cursors)
                lines.run(program, targets, 0, count, n_windows=count, **lists)
                cursors, *moves = await lines.read(targets, count)
            pieces += moves
        return cursors, np.hstack(pieces)

    def _batches(
        self, windows: Windows, borders: Borders, strip_bytes: int, keeps_directions: bool
    ) -> Iterator[NDArray[np.intp]]:
        """Yield the indices of windows that fit together, longest wave first."""
        engine = self._kernel.engine
        n_rows, n_columns = (windows[side].astype(np.int64) for side in ("n_rows", "n_columns"))
        n_strips, n_blocks = self._block.counts(n_rows, n_columns)
        n_diagonals = n_strips + n_blocks - 1
        entering = padded(n_columns) * bool(borders.north) + padded(n_rows) * bool(borders.west)
        n_bytes = n_strips * strip_bytes + entering * BYTES_PER_CELL + windows.itemsize
        n_bytes += _WALKER_BYTES + 4 * n_diagonals if keeps_directions else PICK_BYTES
        block_bytes = keeps_directions * self._block.direction_texels * TEXEL_BYTES
        in_one_list = np.maximum(n_strips * TEXEL_BYTES, windows.itemsize)
        # Alone, a window keeps directions for its blocks; in a batch, for its idle strips too.
        alone, together = (n_strips * count * block_bytes for count in (n_blocks, n_diagonals))
        longest = np.maximum(np.maximum(in_one_list, alone), entering * BYTES_PER_CELL)
        engine.require_room((n_bytes + alone).max(), longest.max())
        order = np.argsort(-n_diagonals, kind="stable")
        bounds: list[tuple[NDArray[Any], float]] = [
            ((n_bytes + together)[order], engine.room),
            (np.maximum(in_one_list, together)[order], engine.max_buffer_bytes),
        ]
        for span in split(range(len(windows)), bounds):
            yield order[span.start : span.stop]
