"""All the passages that pairs of sequences share, and the weight that each matches.

Take a pair's best local alignment, wall off its span on both sides, and repeat while the score is
high enough. Of an alignment with a long poor stretch, only what follows that is taken (see
weigh.wgsl), though `score` stays the whole alignment's.

Each pair has its own copy of its sequences, in which a span shrinks to one wall, so
every round's matrix is smaller than the last. All pairs of a batch take each round together.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import Engine, EngineSettings
from tilewave.alignment.exact.known_answer import aligns_tokens
from tilewave.alignment.exact.loaded import LoadedSequences
from tilewave.alignment.exact.passages.splicing import RUN
from tilewave.alignment.exact.passages.weighing import SHORT, Weighings
from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.windows import ALIGN, WINDOW, Packed, Windows, padded
from tilewave.core.errors import WrongAnswerError
from tilewave.core.run import RunInfo, RunOptions
from tilewave.runtime.batches import BatchSizer
from tilewave.runtime.meter import Meter
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session

# The last three have an item for each side. Positions count from 0, and `weight` is that of the
# tokens which are paired with equal ones.
PASSAGE = np.dtype(
    [("pair", np.int32), ("score", np.int32)]
    + [(field, np.int32, 2) for field in ("start", "length", "weight")]
)
Passages = NDArray[Any]

_MAX_BATCH_PAIRS = 1 << 17
# Nobody knows how many rounds are to come, so progress assumes this many whole matrices.
_TYPICAL_FILLS = 8
_LEAST_LIVE_SHARE = 0.7


async def find_passages(
    sequences: Sequence[NDArray[np.int32]],
    weights: Sequence[NDArray[np.int32]],
    pairs: NDArray[np.integer[Any]],
    costs: Costs,
    min_score: int,
    run: RunOptions,
    on_batch: Callable[[range, Passages], None],
    batch_seconds: float | None = None,
) -> RunInfo:
    """Find the passages of each row of `pairs`, two indices into `sequences`, none empty.

    `weights` has one for each token. A sequence's weights add up to less than 2 ** 31.

    `on_batch` gets each run of finished pairs once, in order, with their passages by pair and then
    best first. With `batch_seconds` batches take that long or more; without, they fill the memory.
    """
    # As further sequences, the weights go wherever the tokens go.
    packed = Packed.of([each.astype(np.int32).tobytes() for each in (*sequences, *weights)], costs)
    job = _PassageJob(packed, pairs, costs, min_score, on_batch, batch_seconds)
    return await run_job(job, run, aligns_tokens)


@dataclass
class _PassageJob:
    packed: Packed
    pairs: NDArray[np.integer[Any]]
    costs: Costs
    min_score: int
    on_batch: Callable[[range, Passages], None]
    batch_seconds: float | None

    def __post_init__(self) -> None:
        lengths = self.packed.lengths[self.pairs]
        self._cells = np.concatenate([[0], lengths.prod(axis=1).cumsum()])
        self._tokens = np.concatenate([[0], padded(lengths).sum(axis=1).cumsum()])
        self._n_done = 0

    async def resume(self, session: Session) -> None:
        meter = Meter(session)
        settings = EngineSettings(self.costs, "local", None, session.budget, meter.add)
        sizer = BatchSizer(self.batch_seconds)
        engine = open_engine(session, settings)
        while self._n_done < len(self.pairs):
            batch, started = self._next_batch(engine, sizer.quota), time.perf_counter()
            before, after = self._cells[[batch.start, batch.stop]].tolist()
            fractions = before / self._cells[-1], after / self._cells[-1]
            meter.begin("Aligning pairs", *fractions, _TYPICAL_FILLS * (after - before))
            pairs = self.pairs[batch.start : batch.stop]
            passages = await _run_rounds(engine, self.packed, pairs, self.min_score)
            passages["pair"] += batch.start
            self._n_done = batch.stop
            self.on_batch(batch, passages)
            sizer.note(after - before, time.perf_counter() - started)

    def _next_batch(self, engine: Engine, quota: float) -> range:
        first = self._n_done
        n_bytes = min(engine.room * 2 / 5, engine.max_buffer_bytes)
        n_tokens = n_bytes / engine.spliced_token_bytes - len(self.packed.tokens)
        stop = min(
            int(self._cells.searchsorted(self._cells[first] + quota, "right")) - 1,
            int(self._tokens.searchsorted(self._tokens[first] + n_tokens, "right")) - 1,
            first + _MAX_BATCH_PAIRS,
        )
        return range(first, max(stop, first + 1))


async def _run_rounds(
    engine: Engine, packed: Packed, pairs: NDArray[np.integer[Any]], min_score: int
) -> Passages:
    """Arrays have a row for each pair that is still going, and a column for each side."""
    going = np.arange(len(pairs))
    lengths = packed.lengths[pairs].astype(np.int32)
    ends = len(packed.tokens) + padded(lengths).cumsum(dtype=np.int64).reshape(-1, 2)
    homes = (ends - padded(lengths)).astype(np.int32)
    all_origins = packed.starts[pairs].astype(np.int32)
    rounds: list[Passages] = []
    cuts = _Cuts(len(going))
    with engine.splicer(packed, int(ends[-1, -1])) as splicer:
        splicer.move(_runs(all_origins, homes, lengths, is_walled=False))
        while True:
            with splicer.load() as loaded:
                best = await loaded.score_any(_windows(homes, lengths))
                kept = np.flatnonzero(best["score"] >= min_score)
                if not len(kept):
                    return _by_pair(rounds, len(pairs))
                going, best = going[kept], best.take(kept)
                homes, lengths = homes.take(kept, 0), lengths.take(kept, 0)
                cuts.keep(kept)
                stops = np.stack([best["row"], best["column"]], axis=1)
                origins = all_origins.take(going, 0)
                old_stops = cuts.undone(stops) + origins
                ends = np.column_stack([old_stops, best["score"], best["score"]])
                weighings = await _weigh(engine, loaded, packed, homes, stops, ends)
            spans = old_stops - weighings[:, :2]
            found = np.empty(len(going), PASSAGE)
            found["pair"], found["score"] = going, best["score"]
            found["start"], found["length"] = weighings[:, :2] - origins, spans
            found["weight"] = weighings[:, 2:]
            rounds.append(found)
            starts = stops - spans
            cuts.add(starts, spans - 1)
            splicer.move(_runs(homes + stops, homes + starts + 1, lengths - stops, is_walled=True))
            lengths -= spans - 1


async def _weigh(
    engine: Engine,
    loaded: LoadedSequences,
    packed: Packed,
    homes: NDArray[np.int32],
    stops: NDArray[np.int32],
    ends: NDArray[Any],
) -> Weighings:
    """Trace each alignment in a window before its end, widened until it holds the score."""
    tracer = engine.tracer(loaded)
    reach = 2 * ALIGN + 3 * (ends[:, 2:].astype(np.int64) // engine.settings.costs.highest)

    async def weigh(members: Any) -> Weighings:
        corners = np.maximum(stops[members] - reach[members], 0) & -ALIGN
        windows = _windows(homes[members], stops[members] - corners)
        windows["top"], windows["left"] = corners.T
        return await tracer.weigh(windows, packed, ends[members])

    weighings = await weigh(slice(None))
    while len(short := np.flatnonzero(weighings[:, 2] == SHORT)):
        if (reach[short] >= stops[short]).all(axis=1).any():
            raise WrongAnswerError("a path does not have its score")
        reach[short] *= 4
        weighings[short] = await weigh(short)
    return weighings


class _Cuts:
    """Where each round left a wall in the pairs that are still going, and how many tokens went."""

    def __init__(self, n_pairs: int) -> None:
        self._rows = np.arange(n_pairs)
        self._n_rows = n_pairs
        self._rounds: list[NDArray[np.int32]] = []

    def keep(self, kept: NDArray[np.intp]) -> None:
        self._rows = self._rows[kept]
        # Dropping the rows of finished pairs costs more than carrying a few along.
        if len(kept) < self._n_rows * _LEAST_LIVE_SHARE:
            self._rounds = [cut.take(self._rows, 1) for cut in self._rounds]
            self._rows, self._n_rows = np.arange(len(kept)), len(kept)

    def add(self, walls: NDArray[np.int32], lost: NDArray[np.int32]) -> None:
        self._rounds.append(np.stack([self._scattered(walls), self._scattered(lost)]))

    def undone(self, stops: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return the original places: what lies after a wall moves on by what was lost there."""
        places = self._scattered(stops)
        for walls, lost in reversed(self._rounds):
            places += (places > walls) * lost
        return places.take(self._rows, 0)

    def _scattered(self, sides: NDArray[np.int32]) -> NDArray[np.int32]:
        scattered = np.zeros((self._n_rows, 2), np.int32)
        # Both sides move as one item, which is several times quicker.
        scattered.view(np.int64)[self._rows, 0] = sides.view(np.int64)[:, 0]
        return scattered


def _windows(homes: NDArray[np.int32], lengths: NDArray[np.int32]) -> Windows:
    windows = np.zeros(len(homes), WINDOW)
    windows["row_start"], windows["column_start"] = homes.T
    windows["n_rows"], windows["n_columns"] = lengths.T
    return windows


def _runs(sources: Any, landings: Any, counts: Any, is_walled: bool) -> NDArray[Any]:
    runs = np.empty(counts.shape, RUN)
    runs["source"], runs["landing"], runs["count"] = sources, landings, counts
    runs["is_walled"] = is_walled
    return runs.reshape(-1)


def _by_pair(rounds: list[Passages], n_pairs: int) -> Passages:
    counts = np.zeros(n_pairs, np.intp)
    for number, found in enumerate(rounds):
        counts[found["pair"]] = number + 1
    passages, firsts = np.empty(int(counts.sum()), PASSAGE), counts.cumsum() - counts
    # Records are copied field by field, and plain bytes all at once.
    plain = np.dtype(f"V{PASSAGE.itemsize}")
    for number, found in enumerate(rounds):
        passages.view(plain)[firsts[found["pair"]] + number] = found.view(plain)
    return passages
