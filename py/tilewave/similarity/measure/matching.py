"""Finds the passages of pairs with either recurrence. No token is in two passages of one pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.classic.records import Chain, ClassicSettings
from tilewave.alignment.classic.search import ChainSearch, finds_chains
from tilewave.alignment.exact.passages.job import PASSAGE, Passages, find_passages
from tilewave.alignment.exact.records import Costs
from tilewave.core.run import Progress, RunInfo, RunOptions
from tilewave.runtime.cluster import PARTS_PER_WORKER, cut, open_cluster
from tilewave.runtime.runner import run_job
from tilewave.similarity.options import GAP, MATCH, MISMATCH, CompareOptions, preset_of

_COSTS = Costs(GAP, GAP, match=MATCH, mismatch=MISMATCH)
_CLASSIC = ClassicSettings(MATCH, MISMATCH, skip=GAP)
# A part's passages come back in one piece, so this bounds their memory.
_PAIRS_PER_PART = 1 << 17

_OnBatch = Callable[[range, Passages], None]


@dataclass(frozen=True)
class Matcher:
    sequences: Sequence[NDArray[np.int32]]
    weights: Sequence[NDArray[np.int32]]
    options: CompareOptions

    async def match(
        self, pairs: NDArray[Any], run: RunOptions, on_batch: _OnBatch, seconds: float | None = None
    ) -> RunInfo:
        """As `find_passages`, by the options' scheme and preset. `seconds` paces batches."""
        if run.client is not None:
            return await self._match_on_cluster(pairs, run, on_batch)
        sequences, weights = self.sequences, self.weights
        min_score = preset_of(self.options).min_score
        if self.options.scheme == "exact":
            return await find_passages(
                sequences, weights, pairs, _COSTS, min_score, run, on_batch, seconds
            )
        grids = [(sequences[first], sequences[second]) for first, second in pairs.tolist()]
        search = ChainSearch(grids, _CLASSIC, min_score=min_score)
        n_done = 0

        def hand_over(progress: Progress) -> None:
            nonlocal n_done
            if batch := range(n_done, len(search.chains)):
                n_done, rows = batch.stop, []
                for pair in batch:
                    own = [weights[side] for side in pairs[pair]]
                    passages = _disjoint(search.chains[pair], grids[pair], own, min_score // MATCH)
                    rows += [(pair, *passage) for passage in passages]
                on_batch(batch, np.array(rows, PASSAGE))
            if run.progress is not None:
                run.progress(progress)

        return await run_job(search, replace(run, progress=hand_over), finds_chains)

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
