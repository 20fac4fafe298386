"""All the passages that pairs of short sequences share, and the weight that each matches.

Take a pair's best local alignment, wall off its span on both sides, and repeat while the score is
high enough. All pairs of a batch take each round together. Arrays have a row for each pair, then
its two sides, and then their tokens, padded with walls.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import Engine, EngineSettings
from tilewave.alignment.exact.known_answer import aligns_tokens
from tilewave.alignment.exact.records import DELETION, INSERTION, WALL, Costs, Path
from tilewave.alignment.exact.windows import Ends, Packed, padded, whole_windows
from tilewave.core.run import RunInfo, RunOptions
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

# Nobody knows how many rounds are to come, so progress assumes this many whole matrices.
_TYPICAL_FILLS = 3


async def find_passages(
    tokens: NDArray[np.int32],
    weights: NDArray[np.int32],
    costs: Costs,
    min_score: int,
    run: RunOptions,
) -> tuple[Passages, RunInfo]:
    """Return the passages, each pair's best first. `weights` has one for each token."""
    job = _PassageJob(tokens, weights, costs, min_score)
    info = await run_job(job, run, aligns_tokens)
    return np.concatenate(job.found), info


class _PassageJob:
    def __init__(
        self, tokens: NDArray[np.int32], weights: NDArray[np.int32], costs: Costs, min_score: int
    ) -> None:
        padding = (0, 0), (0, 0), (0, padded(tokens.shape[2]) - tokens.shape[2])
        self._tokens = np.pad(tokens, padding, constant_values=WALL)
        self._weights, self._costs, self._min_score = np.pad(weights, padding), costs, min_score
        self._waiting = np.arange(len(tokens))
        self.found = [np.zeros(0, PASSAGE)]

    async def resume(self, session: Session) -> None:
        meter = Meter(session)
        settings = EngineSettings(self._costs, "local", None, session.budget, meter.add)
        engine, width = open_engine(session, settings), self._tokens.shape[2]
        meter.begin("Aligning pairs", 0, 1, _TYPICAL_FILLS * (_lengths(self._tokens) ** 2).sum())
        size = max(int(engine.batch_room // engine.loaded_bytes(width, width)), 1)
        while len(self._waiting):
            going = await self._round(engine, self._waiting[:size])
            self._waiting = np.concatenate([self._waiting[size:], going])

    async def _round(self, engine: Engine, pairs: NDArray[np.intp]) -> NDArray[np.intp]:
        """Take each pair's best passage, and return the pairs that may have another."""
        tokens = self._tokens[pairs]
        ends, is_matched = await _align(engine, tokens, self._min_score)
        kept = np.flatnonzero(ends["score"] >= self._min_score)
        pairs, ends, tokens, is_matched = pairs[kept], ends[kept], tokens[kept], is_matched[kept]
        starts, stops = is_matched.argmax(axis=2), np.stack([ends["row"], ends["column"]], axis=1)
        found = np.empty(len(pairs), PASSAGE)
        found["pair"], found["score"] = pairs, ends["score"]
        found["start"], found["length"] = starts, stops - starts
        found["weight"] = (self._weights[pairs] * is_matched).sum(axis=2)
        self.found.append(found)
        places = np.arange(tokens.shape[2])
        tokens[(places >= starts[..., None]) & (places < stops[..., None])] = WALL
        self._tokens[pairs] = tokens
        n_free = (tokens != WALL).sum(axis=2).min(axis=1)
        return np.extract(n_free * self._costs.match >= self._min_score, pairs)


async def _align(
    engine: Engine, tokens: NDArray[np.int32], min_score: int
) -> tuple[Ends, NDArray[np.bool_]]:
    """Return the best cells, and the tokens that paths of `min_score` pair with equal ones."""
    each, lengths = np.arange(len(tokens)), _lengths(tokens)
    rows, columns = (
        Packed(tokens[:, side].reshape(-1), each * tokens.shape[2], lengths) for side in (0, 1)
    )
    windows, is_matched = whole_windows(rows, columns, each, each), np.zeros(tokens.shape, bool)
    with engine.load(rows, columns) as loaded:
        ends = await loaded.score_any(windows)
        good = np.flatnonzero(ends["score"] >= min_score)
        is_matched[good] = _gapless_matches(tokens[good], ends[good], engine.settings.costs)
        gapped = good[~is_matched[good, 0].any(axis=1)]
        if len(gapped):
            paths = await engine.tracer(loaded).trace(windows.take(gapped), ends[gapped])
            is_matched[gapped] = _path_matches(tokens[gapped], paths)
    return ends, is_matched


def _lengths(tokens: NDArray[np.int32]) -> NDArray[np.int64]:
    """Return each pair's longer side. Square matrices fall into fewer batches of one size."""
    is_used = (tokens != WALL).any(axis=1)
    return np.asarray(tokens.shape[2] - is_used[:, ::-1].argmax(axis=1), np.int64)


def _gapless_matches(tokens: NDArray[np.int32], ends: Ends, costs: Costs) -> NDArray[np.bool_]:
    """Mark the matches of the paths that have no gap, which most have not.

    A walk prefers the diagonal. So where the diagonal before the best cell adds up to its score,
    that is the path, and the matrix need not be filled in again.
    """
    steps = np.arange(tokens.shape[2], dtype=np.int32)
    places = np.stack([ends["row"], ends["column"]], axis=1)[..., None] - 1 - steps
    backwards = np.where(places < 0, WALL, np.take_along_axis(tokens, places, axis=2))
    is_equal = backwards[:, 0] == backwards[:, 1]
    is_start = np.where(is_equal, costs.match, costs.mismatch).cumsum(1) == ends["score"][:, None]
    is_start &= ~np.logical_or.accumulate((backwards == WALL).any(axis=1), axis=1)
    is_equal &= steps < ((is_start.argmax(axis=1) + 1) * is_start.any(axis=1))[:, None]
    # The same places turn the marks forwards again.
    return np.where(places < 0, False, np.take_along_axis(is_equal[:, None], places, axis=2))


def _path_matches(tokens: NDArray[np.int32], paths: list[Path]) -> NDArray[np.bool_]:
    moves, counts = np.concatenate([x.moves for x in paths]), [len(x.moves) for x in paths]
    pair = np.arange(len(paths)).repeat(counts)
    advances = np.stack([moves != DELETION, moves != INSERTION], axis=1)
    places = advances.cumsum(axis=0) - advances
    starts = np.array([(path.query_span.start, path.target_span.start) for path in paths])
    places += (starts - places[np.cumsum(counts) - counts])[pair]
    is_match = advances.all(axis=1)
    is_match &= tokens[pair, 0, places[:, 0]] == tokens[pair, 1, places[:, 1]]
    is_matched = np.zeros(tokens.shape, bool)
    is_matched[pair[is_match, None], [0, 1], places[is_match]] = True
    return is_matched
