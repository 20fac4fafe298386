"""Finds the passages of pairs with either recurrence. No token is in two passages of one pair."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.classic.records import Chain, ClassicSettings
from tilewave.alignment.classic.search import ChainSearch, finds_chains
from tilewave.alignment.exact.passages import PASSAGE, Passages, find_passages
from tilewave.alignment.exact.records import WALL, Costs
from tilewave.core.run import Progress, RunInfo, RunOptions
from tilewave.runtime.cluster import PARTS_PER_WORKER, cut, open_cluster
from tilewave.runtime.runner import run_job
from tilewave.similarity.measure.seeds import SeedIndex, find_windows
from tilewave.similarity.options import GAP, MATCH, MIN_SCORE, MISMATCH

_COSTS = Costs(GAP, GAP, match=MATCH, mismatch=MISMATCH)
_CLASSIC = ClassicSettings(MATCH, MISMATCH, skip=GAP)
# A part's passages come back in one piece, so this bounds their memory.
_PAIRS_PER_PART = 1 << 17
_TOKENS_PER_BATCH = 1 << 18
_INDEXES_REMEMBERED = 256

_OnBatch = Callable[[range, Passages], None]


@dataclass(frozen=True)
class Matcher:
    sequences: Sequence[NDArray[np.int32]]
    weights: Sequence[NDArray[np.int32]]
    scheme: str
    least: int

    async def match(self, pairs: NDArray[Any], run: RunOptions, on_batch: _OnBatch) -> RunInfo:
        """`on_batch` gets each run of finished pairs once, in order, with their passages by pair.

        The exact scheme aligns only around chains of seeds.
        """
        if run.client is not None:
            return await self._match_on_cluster(pairs, run, on_batch)
        if self.scheme == "exact":
            return await self._match_windows(pairs, run, on_batch)
        sequences, weights, min_score = self.sequences, self.weights, self.least * MATCH
        grids = [(sequences[first], sequences[second]) for first, second in pairs.tolist()]
        search = ChainSearch(grids, _CLASSIC, min_score=min_score)
        n_done = 0

        def hand_over(progress: Progress) -> None:
            nonlocal n_done
            if batch := range(n_done, len(search.chains)):
                n_done, rows = batch.stop, []
                for pair in batch:
                    own = [weights[side] for side in pairs[pair]]
                    passages = _disjoint(search.chains[pair], grids[pair], own, self.least)
                    rows += [(pair, *passage) for passage in passages]
                on_batch(batch, np.array(rows, PASSAGE))
            if run.progress is not None:
                run.progress(progress)

        return await run_job(search, replace(run, progress=hand_over), finds_chains)

    async def _match_windows(
        self, pairs: NDArray[Any], run: RunOptions, on_batch: _OnBatch
    ) -> RunInfo:
        index = lru_cache(_INDEXES_REMEMBERED)(lambda side: SeedIndex(self.sequences[side]))
        tokens = np.array(list(map(len, self.sequences)), np.int64)[pairs].min(axis=1).cumsum()
        stops = np.flatnonzero(np.diff(tokens // _TOKENS_PER_BATCH)) + 1
        infos = []
        for start, stop in pairwise([0, *stops.tolist(), len(pairs)]):
            windows = []
            for pair, (a, b) in enumerate(pairs[start:stop].tolist(), start):
                windows += [[pair, *each] for each in find_windows(index(a), index(b), self.least)]
                await asyncio.sleep(0)

            def show(progress: Progress, start: int = start, stop: int = stop) -> None:
                if run.progress is not None:
                    done = (start + (stop - start) * progress.fraction) / max(len(pairs), 1)
                    run.progress(replace(progress, stage="Aligning pairs", fraction=done))

            table = np.array(windows, np.intp).reshape(-1, 5)
            passages, info = await self._align(pairs, table, replace(run, progress=show))
            on_batch(range(start, stop), self._rejoined(pairs, passages))
            infos.append(info)
        return in_all(infos)

    async def _align(
        self, pairs: NDArray[Any], windows: NDArray[np.intp], run: RunOptions
    ) -> tuple[Passages, RunInfo]:
        """A window has its pair, and its start and its stop on both sides."""
        sides, members = np.unique(pairs[windows[:, 0]], return_inverse=True)
        offsets = np.cumsum([0, *(len(self.sequences[side]) for side in sides)])
        starts, lengths = windows[:, 1:3], windows[:, 3:] - windows[:, 1:3]
        steps = np.arange(lengths.max(initial=1))
        places = (offsets[members.reshape(-1, 2)] + starts)[..., None] + steps
        # The wall that is put after the last sequence pads the windows.
        places[steps >= lengths[..., None]] = -1
        tokens, weights = (
            np.concatenate([*(whole[side] for side in sides), [WALL]], dtype=np.int32)[places]
            for whole in (self.sequences, self.weights)
        )
        passages, info = await find_passages(tokens, weights, _COSTS, MIN_SCORE, run)
        passages["start"] += starts[passages["pair"]]
        passages["pair"] = windows[passages["pair"], 0]
        return passages, info

    def _rejoined(self, pairs: NDArray[Any], passages: Passages) -> Passages:
        """Join the passages between which no other could lie, as at the edge of a window."""
        if not len(passages):
            return passages
        passages = passages[np.lexsort((passages["start"][:, 0], passages["pair"]))]
        starts, stops = passages["start"], passages["start"] + passages["length"]
        gaps = starts[1:] - stops[:-1]
        goes_on = ((gaps >= 0) & (gaps < MIN_SCORE // MATCH)).all(axis=1)
        goes_on &= np.diff(passages["pair"]) == 0
        for at in np.flatnonzero(goes_on & gaps.any(axis=1)).tolist():
            sides = zip(pairs[passages["pair"][at]], stops[at], starts[at + 1], strict=True)
            goes_on[at] = not any(WALL in self.sequences[x][low:high] for x, low, high in sides)
        firsts = np.flatnonzero(np.concatenate([[True], ~goes_on]))
        joined = passages[firsts]
        joined["length"] = np.maximum.reduceat(stops, firsts) - joined["start"]
        for field in ("score", "weight"):
            joined[field] = np.add.reduceat(passages[field], firsts)
        return joined

    async def _match_on_cluster(
        self, pairs: NDArray[Any], run: RunOptions, on_batch: _OnBatch
    ) -> RunInfo:
        async def load(part: range) -> NDArray[Any]:
            return pairs[part.start : part.stop]

        def take(part: range, batches: list[tuple[range, Passages]]) -> None:
            for batch, passages in batches:
                passages["pair"] += part.start
                on_batch(part[batch.start : batch.stop], passages)

        cells = np.array(list(map(len, self.sequences)), np.int64)[pairs].prod(axis=1)
        async with open_cluster(run) as cluster:
            n_parts = max(PARTS_PER_WORKER * len(cluster.workers), len(pairs) // _PAIRS_PER_PART)
            parts = cut(cells, n_parts)
            await cluster.map("Aligning pairs", self._match_part, parts, take, load=load)
            return await cluster.finish()

    async def _match_part(
        self, pairs: NDArray[Any], run: RunOptions
    ) -> tuple[list[tuple[range, Passages]], RunInfo]:
        batches: list[tuple[range, Passages]] = []
        info = await self.match(pairs, run, lambda *batch: batches.append(batch))
        return batches, info


def in_all(runs: Sequence[RunInfo]) -> RunInfo:
    """Tell of runs that followed each other as of one."""
    return replace(
        runs[-1],
        seconds=sum(run.seconds for run in runs),
        recoveries=tuple(dict.fromkeys(note for run in runs for note in run.recoveries)),
        peak_gpu_mb=max(run.peak_gpu_mb for run in runs),
    )


def _disjoint(
    chains: Sequence[Chain],
    sides: Sequence[NDArray[np.int32]],
    weights: Sequence[NDArray[np.int32]],
    min_cells: int,
) -> list[tuple[Any, ...]]:
    """Chains overlap, so each keeps its longest part that no better one has taken."""
    is_taken = [np.zeros(len(side), bool) for side in sides]
    passages = []
    for chain in chains:
        is_free = ~(is_taken[0][chain.cells[:, 0]] | is_taken[1][chain.cells[:, 1]])
        free = np.flatnonzero(is_free)
        if len(free) < min_cells:
            continue
        part = max(np.split(free, np.flatnonzero(np.diff(free) > 1) + 1), key=len)
        if len(part) >= min_cells:
            starts, stops = chain.cells[part[0]], chain.cells[part[-1]] + 1
            for side, start, stop in zip(is_taken, starts, stops, strict=True):
                side[start:stop] = True
            cells = chain.cells[part]
            equal = cells[sides[0][cells[:, 0]] == sides[1][cells[:, 1]]]
            sums = [own[np.unique(at)].sum() for own, at in zip(weights, equal.T, strict=True)]
            passages.append((chain.score, starts, stops - starts, sums))
    return passages
