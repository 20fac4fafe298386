"""Reads every cell's H and direction out of the exact kernel, an anti-diagonal of tiles at a time.

The kernel keeps no matrix: of the scores it reports only a window's best. So each cell gets a
window of its own, which ends at that cell and then pairs a probe letter with itself. That pair
scores so much that it is the best cell, and its score is the probe's plus the wanted H.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import EngineSettings
from tilewave.alignment.exact.loaded import LoadedSequences
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Costs
from tilewave.alignment.exact.windows import CELL, Packed, whole_windows
from tilewave.core.run import RunInfo, RunOptions
from tilewave.runtime.meter import Meter
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

STOP = CELL["STOP"]
_PROBE = 1


@dataclass(frozen=True)
class ExactTrace:
    """Local alignment's H and move for each cell, and the best cell's path, last cell first."""

    scores: NDArray[np.int32]
    moves: NDArray[np.uint8]
    # The anti-diagonal of tiles that each cell belongs to.
    diagonals: NDArray[np.intp]
    path: list[tuple[int, int]]
    run: RunInfo


async def trace_exact(
    first: Sequence[int], second: Sequence[int], costs: Costs, tile: int, run: RunOptions
) -> ExactTrace:
    """Trace short sequences of at most 250 distinct tokens, scored by match and mismatch."""
    job = _ExactTraceJob(first, second, costs, tile)
    info = await run_job(job, run)
    return ExactTrace(job.scores, job.moves, job.diagonals, job.path, info)


class _ExactTraceJob:
    def __init__(
        self, first: Sequence[int], second: Sequence[int], costs: Costs, tile: int
    ) -> None:
        letters, codes = np.unique([*first, *second], return_inverse=True)
        codes += _PROBE + 1
        table = np.full((len(letters) + _PROBE + 1,) * 2, costs.mismatch, np.int32)
        np.fill_diagonal(table, costs.match)
        self._bonus = table[_PROBE, _PROBE] = costs.highest * len(codes) + 1
        self._costs, self._tile = Costs(costs.gap_open, costs.gap_extend, table), tile
        self._rows, self._columns = (
            Packed.of([bytes([*side[: n + 1], _PROBE]) for n in range(len(side))], self._costs)
            for side in np.split(codes, [len(first)])
        )
        self.scores = np.zeros((len(first), len(second)), np.int32)
        self.moves = np.zeros(self.scores.shape, np.uint8)
        self.path: list[tuple[int, int]] = []
        self.diagonals = (np.indices(self.scores.shape) // tile).sum(axis=0)

    async def resume(self, session: Session) -> None:
        meter, count = Meter(session), int(self.diagonals.max()) + 1
        settings = EngineSettings(self._costs, "local", self._tile, session.budget, meter.add)
        with open_engine(session, settings).load(self._rows, self._columns) as loaded:
            for diagonal in range(count):
                cells = np.nonzero(self.diagonals == diagonal)
                windows = whole_windows(self._rows, self._columns, *cells)
                work = 2 * float(((cells[0] + 2) * (cells[1] + 2)).sum())
                meter.begin("Reading tiles back", diagonal / count, (diagonal + 1) / count, work)
                self.scores[cells] = (await loaded.score(windows))["score"] - self._bonus
                windows["n_rows"] -= 1
                windows["n_columns"] -= 1
                walks = await loaded.walk(windows, DIAGONAL)
                self.moves[cells] = [next(iter(walks.moves(n)), STOP) for n in range(len(windows))]
            await self._walk_best(loaded)

    async def _walk_best(self, loaded: LoadedSequences) -> None:
        """Of equal cells, the best is the one in the first column, and then in the first row."""
        column, row = divmod(int(self.scores.T.argmax()), len(self.scores))
        window = whole_windows(self._rows, self._columns, row, column)
        window["n_rows"], window["n_columns"] = row + 1, column + 1
        self.path = []
        for move in (await loaded.walk(window, DIAGONAL)).moves(0).tolist():
            self.path.append((row, column))
            row, column = row - (move != DELETION), column - (move != INSERTION)
