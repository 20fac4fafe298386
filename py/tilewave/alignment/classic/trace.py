"""A run that reads the backend's memory back after every kernel, for the Grid to show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tilewave.alignment.classic.backends import tile_shape
from tilewave.alignment.classic.chains import read_chains
from tilewave.alignment.classic.cpu import candidate
from tilewave.alignment.classic.passes import PassRunner
from tilewave.alignment.classic.records import (
    MATCH,
    NORTH,
    NORTH_WEST,
    NULL,
    SCORE,
    STEPS,
    WEST,
    Cells,
    Chain,
    ClassicSettings,
    Tokens,
)
from tilewave.alignment.classic.tiled_grids import Indices, TiledGrids
from tilewave.core.run import RunInfo, RunOptions
from tilewave.runtime.meter import Meter
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

_PARENTS = {NORTH: "north", WEST: "west", NORTH_WEST: "north-west"}


@dataclass(frozen=True)
class TileSnapshot:
    """One tile, as read back after a pass. Pass 0 is `initializeSpace`.

    `cells` and `seeds` are (row, column, RGBA) within the tile; `seeds` are the cells of pass 0.
    A cell is final once its row + column within the tile is less than `pass_number`.
    """

    rows: range
    columns: range
    pass_number: int
    cells: Cells
    seeds: Cells


@dataclass(frozen=True)
class ClassicTrace:
    """`frames` go tile by tile in the order of the waves, each from pass 0 to height + width.

    `cells` is the settled grid, and `links` the chain texture: (the peak's row, its column, the
    cell's direction, the peak's score). `chains` are all that gained a point, best first.
    """

    settings: ClassicSettings
    frames: Sequence[TileSnapshot]
    cells: Cells
    links: Cells
    chains: Sequence[Chain]
    run: RunInfo


class ScoreCandidate(NamedTuple):
    """A row of a cell's table. `parent_score` is None for a null parent."""

    name: str
    parent_score: int | None
    match: int
    terminus: int
    direction: int
    score: int


async def trace_classic(
    first_tokens: Tokens, second_tokens: Tokens, settings: ClassicSettings, run: RunOptions
) -> ClassicTrace:
    """Run one small pair and keep every read-back. Without `settings.tile` it is one tile."""
    job = _TracedRun((first_tokens, second_tokens), settings)
    info = await run_job(job, run)
    cells, links = job.grids.grid(job.grids.cells, 0), job.grids.grid(job.grids.links, 0)
    frames = [frame for tile in job.frames.values() for frame in tile]
    return ClassicTrace(settings, frames, cells, links, read_chains(cells, links), info)


def candidates(
    trace: ClassicTrace, frame_index: int, row: int, column: int
) -> list[ScoreCandidate]:
    """Return here, north, west, north-west and result for a cell of the whole grid.

    `here`, the parents and the result are read-backs. A cell outside the frame's tile shows its own
    tile's latest frame by then, or its first. At pass 0 no parent has been looked at yet.
    """
    own = [
        index
        for index, frame in enumerate(trace.frames)
        if row in frame.rows and column in frame.columns
    ]
    index = min(max(range(len(trace.frames))[frame_index], own[0]), own[-1])
    frame = trace.frames[index]
    y, x = row - frame.rows.start, column - frame.columns.start
    skip, seed = trace.settings.skip, frame.seeds[y, x]
    table = [_read_back("here", seed, skip)]
    for direction, (down, right) in STEPS.items():
        parent = np.zeros(4, np.int32)
        if frame.pass_number and y >= down and x >= right:
            parent = trace.frames[index - 1].cells[y - down, x - right]
        offer = candidate(parent, direction, seed[MATCH], skip)
        table.append(
            ScoreCandidate(_PARENTS[direction], int(parent[SCORE]) or None, *offer.tolist())
        )
    return [*table, _read_back("result", frame.cells[y, x], skip)]


def _read_back(name: str, cell: Cells, skip: int) -> ScoreCandidate:
    match, terminus, direction, score = cell.tolist()
    parent_score = 0 if direction == NULL else score - match + skip * (direction != NORTH_WEST)
    return ScoreCandidate(name, parent_score or None, match, terminus, direction, score)


@dataclass
class _TracedRun:
    pair: tuple[Tokens, Tokens]
    settings: ClassicSettings

    async def resume(self, session: Session) -> None:
        sizes = [len(tokens) for tokens in self.pair]
        shape = tile_shape(session, self.settings.tile or max(sizes), *sizes)
        self.grids = TiledGrids([self.pair], *shape)
        self.frames: dict[int, list[TileSnapshot]] = {}
        meter = Meter(session)
        meter.begin("Tracing the classic kernels", 0, 1, 1)
        await PassRunner(session, self.settings, self.grids, meter, 1).run(self._keep)

    def _keep(self, tiles: Indices, pass_number: int, batch: Cells) -> None:
        for tile, padded in zip(tiles.tolist(), batch, strict=True):
            rows, columns = self.grids.rectangle(tile)
            cells = padded[: len(rows), : len(columns)].copy()
            if pass_number == 0:
                self.frames[tile] = [TileSnapshot(rows, columns, 0, cells, cells)]
            elif pass_number <= len(rows) + len(columns):
                first = self.frames[tile][0]
                self.frames[tile].append(replace(first, pass_number=pass_number, cells=cells))
