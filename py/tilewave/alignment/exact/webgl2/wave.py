"""Draws the anti-diagonals of a batch of windows, one after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.traceback.checkpoints import Borders, StoredBorder
from tilewave.alignment.exact.webgl2.blocks import N_TARGETS, BlockShape
from tilewave.alignment.exact.webgl2.readouts import Readout
from tilewave.alignment.exact.webgl2.texture_lists import TEXEL_BYTES, TextureLists
from tilewave.alignment.exact.windows import Windows, areas, padded
from tilewave.gpu.webgl2.context import GlArena
from tilewave.gpu.webgl2.program import load_program
from tilewave.gpu.webgl2.texture import Texture
from tilewave.runtime.pacing import Pacer

# A leg is a run of at most this many anti-diagonals, after which the readouts are taken.
_MAX_LEG = 512
PICK_BYTES = N_TARGETS * TEXEL_BYTES + 4


@dataclass(frozen=True)
class BlockKernel:
    """block.glsl as the loaded sequences and costs need it, and what it runs on."""

    engine: Engine
    lines: TextureLists
    pacer: Pacer
    block: BlockShape
    switches: dict[str, int]
    uniforms: dict[str, Any]


class Wave:
    """Windows come longest wave first, so the strips still at work are one range."""

    def __init__(
        self, kernel: BlockKernel, arena: GlArena, windows: Windows, borders: Borders
    ) -> None:
        self._kernel, self._arena, self._lines = kernel, arena, kernel.lines
        n_strips, n_blocks = kernel.block.counts(windows["n_rows"], windows["n_columns"])
        windows = windows.copy()
        starts = windows["edges_start"] = n_strips.cumsum() - n_strips
        lengths = n_strips + n_blocks - 1
        diagonals = np.arange(lengths[0])
        last = (-lengths).searchsorted(-diagonals) - 1
        firsts = np.maximum(diagonals - n_blocks[0] + 1, 0)
        ends = starts[last] + np.minimum(diagonals + 1, n_strips[last])
        self._spans = np.stack([firsts, ends], axis=1)
        # Directions are kept anti-diagonal after anti-diagonal.
        self.shifts = ((ends - firsts).cumsum() - ends).astype(np.int32)
        self._n_strips, self._n_drawn = int(n_strips.sum()), int((ends - firsts).sum())
        self._cells_per_block = areas(windows).sum() / self._n_drawn
        self._unreported = 0

        self.windows = self._lines.upload(arena, windows)
        owners = np.arange(len(windows), dtype=np.int32).repeat(n_strips)
        self._uniforms = kernel.uniforms | {
            "windows": self.windows,
            "owners": self._lines.upload(arena, owners),
            "north_border": self._border(borders.north, int(windows["n_columns"][0])),
            "west_border": self._border(borders.west, int(windows["n_rows"][0])),
            "has_north": int(borders.north is not None),
            "has_west": int(borders.west is not None),
        }
        self._last: list[Texture] = []
        self._next: list[Texture] = []
        self._add_lists(N_TARGETS)
        self._passes: list[Callable[[int, int, int], None]] = [self._draw_borders]
        self._work_per_block = kernel.block.height * kernel.block.width

    def keep_directions(self) -> Texture:
        """Add a pass that keeps every cell's bits, and return the list that will have them."""
        n_texels = self._kernel.block.direction_texels
        directions = self._lines.zeros(self._arena, self._n_drawn * n_texels)

        def draw(diagonal: int, first: int, end: int) -> None:
            shift = int(self.shifts[diagonal])
            self._draw("DIRECTIONS", [directions], diagonal, first, end, shift, n_texels)

        self._passes.append(draw)
        self._work_per_block *= 1 + 2 * n_texels
        return directions

    def keep_peaks(self, row_step: int, column_step: int) -> int:
        """Add a pass for the highest H in each square and on its borders, and return its list."""
        own = len(self._last)
        self._add_lists(1)

        def draw(diagonal: int, first: int, end: int) -> None:
            steps = {"plot_row_step": row_step, "plot_column_step": column_step}
            self._uniforms |= {"last_peaks": self._last[own], **steps}
            self._draw("PLOT", [self._next[own]], diagonal, first, end)

        self._passes.append(draw)
        self._work_per_block += self._kernel.block.height * self._kernel.block.width
        return own

    async def run(self, readouts: Sequence[Readout] = ()) -> None:
        engine, n_diagonals = self._kernel.engine, len(self._spans)
        n_bytes = max(sum(readout.breadth for readout in readouts) * PICK_BYTES, 1)
        length = max(min(min(engine.room, engine.max_buffer_bytes) // n_bytes - 1, _MAX_LEG), 1)
        for start in range(0, n_diagonals, length):
            leg = range(start, min(start + length, n_diagonals))
            with self._lines.context.arena() as arena:
                picks = [_Picks(self._lines, arena, readout, leg) for readout in readouts]
                for diagonal in leg:
                    await self._advance(diagonal)
                    for each in picks:
                        each.copy(diagonal, self._last)
                for each in picks:
                    await each.deliver()
        await self._report()

    async def _advance(self, diagonal: int) -> None:
        pacer, (first, end) = self._kernel.pacer, self._spans[diagonal].tolist()
        while first < end:
            count = min(ceil(pacer.room / self._work_per_block), end - first)
            for draw in self._passes:
                draw(diagonal, first, first + count)
            first += count
            self._unreported += count
            if await pacer.spend(count * self._work_per_block):
                await self._report()
        self._last, self._next = self._next, self._last

    async def _report(self) -> None:
        n_blocks, self._unreported = self._unreported, 0
        await self._kernel.engine.settings.on_cells(n_blocks * self._cells_per_block)

    def _draw_borders(self, diagonal: int, first: int, end: int) -> None:
        self._draw("BORDERS", self._next[:N_TARGETS], diagonal, first, end)

    def _draw(
        self,
        output: str,
        targets: Sequence[Texture],
        diagonal: int,
        first: int,
        end: int,
        shift: int = 0,
        n_texels: int = 1,
    ) -> None:
        constants = self._kernel.block.constants | self._kernel.switches | {output: 1}
        start, stop = (first + shift) * n_texels, (end + shift) * n_texels
        place = {"diagonal": diagonal, "first": first, "end": end, "shift": shift}
        program = load_program("alignment/exact/webgl2/block", **constants)
        uniforms = {**place, **_named(self._last[:N_TARGETS]), **self._uniforms}
        self._lines.run(program, targets, start, stop, **uniforms)

    def _add_lists(self, count: int) -> None:
        for lists in (self._last, self._next):
            lists.extend(self._lines.zeros(self._arena, self._n_strips) for _ in range(count))

    def _border(self, line: StoredBorder | None, n_cells: int) -> Texture:
        if line is None:
            return self._lines.zeros(self._arena, 0)
        cells: NDArray[np.int32] = line.storage[line.start : line.start + padded(n_cells)]
        return self._lines.upload(self._arena, cells)


class _Picks:
    """Gathers a readout's blocks of one leg on the GPU, so that they are read back together."""

    def __init__(self, lines: TextureLists, arena: GlArena, readout: Readout, leg: range) -> None:
        self._lines, self._readout, self._leg = lines, readout, leg
        self._diagonals, self._strips = readout.wanted(leg)
        self._starts = self._diagonals.searchsorted(np.arange(leg.start, leg.stop + 1)).tolist()
        self._listed = lines.upload(arena, self._strips.astype(np.int32))
        self._copies = [lines.zeros(arena, len(self._strips)) for _ in readout.sources]

    def copy(self, diagonal: int, written: Sequence[Texture]) -> None:
        place = diagonal - self._leg.start
        first, end = self._starts[place : place + 2]
        if first < end:
            # Every sampler needs a texture, even if its copy goes nowhere.
            sources = [written[source] for source in self._readout.sources] * N_TARGETS
            uniforms = {"first": first, "end": end, "strips": self._listed}
            uniforms |= _named(sources[:N_TARGETS])
            self._lines.run(
                load_program("alignment/exact/webgl2/pick"), self._copies, first, end, **uniforms
            )

    async def deliver(self) -> None:
        if len(self._strips):
            texels = await self._lines.read(self._copies, len(self._strips))
            self._readout.take(self._diagonals, self._strips, texels)


def _named(lists: Sequence[Texture]) -> dict[str, Texture]:
    return {f"last{index}": texture for index, texture in enumerate(lists)}
