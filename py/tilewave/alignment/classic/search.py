"""The chains of many pairs of token sequences, as a restartable job."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tilewave.alignment.classic.backends import tile_shape
from tilewave.alignment.classic.chains import read_chains
from tilewave.alignment.classic.limits import MAX_PAIR_CELLS, require_pair_fits, require_run_fits
from tilewave.alignment.classic.passes import PassRunner
from tilewave.alignment.classic.records import Chain, ClassicSettings, Tokens
from tilewave.alignment.classic.tile_batch import CELL_BYTES
from tilewave.alignment.classic.tiled_grids import TiledGrids
from tilewave.core.run import RunInfo, RunOptions
from tilewave.runtime.batches import split
from tilewave.runtime.meter import Meter
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

# The host keeps cells and links, and reading chains off them takes as much again and more.
_HOST_BYTES_PER_CELL = 6 * CELL_BYTES
_PAIRS_PER_REPORT = 64


async def find_chains(
    pairs: Sequence[tuple[Tokens, Tokens]],
    settings: ClassicSettings,
    run: RunOptions,
    *,
    most: int | None = None,
    min_score: int = 1,
) -> tuple[list[list[Chain]], RunInfo]:
    """Return each pair's `most` best chains that score at least `min_score`, best first."""
    job = ChainSearch(pairs, settings, most, min_score)
    return job.chains, await run_job(job, run, finds_chains)


async def finds_chains(session: Session) -> bool:
    """Whether the session's GPU agrees with NumPy on a tiny pair that spans several tiles."""
    tokens = (np.arange(14) ** 2 % 11).astype(np.int32)
    answers = []
    for each in (session, replace(session, device=None)):
        job = ChainSearch([(tokens, np.delete(tokens, 6)[2:])], ClassicSettings(tile=8))
        await job.resume(each)
        answers.append([(chain.score, chain.moves.tobytes()) for chain in job.chains[0]])
    return answers[0] == answers[1]


class ChainSearch:
    """A unit of work is a run of whole pairs. `chains` has a list for each finished pair."""

    def __init__(
        self,
        pairs: Sequence[tuple[Tokens, Tokens]],
        settings: ClassicSettings,
        most: int | None = None,
        min_score: int = 1,
    ) -> None:
        sizes = [(len(first), len(second)) for first, second in pairs]
        require_run_fits(len(sizes), sum(n_rows * n_columns for n_rows, n_columns in sizes))
        for n_rows, n_columns in sizes:
            require_pair_fits(n_rows, n_columns, settings.tile)
        self._sizes = np.array(sizes, np.int64).reshape(-1, 2)
        self._pairs, self._settings, self._most, self._min_score = pairs, settings, most, min_score
        self.chains: list[list[Chain]] = []

    async def resume(self, session: Session) -> None:
        largest = self._sizes.max(axis=0, initial=0).tolist()
        shape = tile_shape(session, self._settings.tile, *largest)
        # An empty grid has no tiles, but still has to move the progress on.
        costs = np.maximum((-(-self._sizes // shape) * shape).prod(axis=1), 1)
        room = min(session.budget // _HOST_BYTES_PER_CELL, MAX_PAIR_CELLS)
        done, total = len(self.chains), max(int(costs.sum()), 1)
        meter = Meter(session)
        meter.begin("Finding classic chains", costs[:done].sum() / total, 1, costs[done:].sum())
        for batch in split(range(done, len(self._pairs)), [(costs, room)]):
            grids = TiledGrids(self._pairs[batch.start : batch.stop], *shape)
            work = int(costs[batch.start : batch.stop].sum())
            await PassRunner(session, self._settings, grids, meter, work).run()
            for pair in range(len(batch)):
                cells, links = grids.grid(grids.cells, pair), grids.grid(grids.links, pair)
                self.chains.append(read_chains(cells, links, self._most, self._min_score))
                if pair % _PAIRS_PER_REPORT == 0:
                    await meter.add(0)
