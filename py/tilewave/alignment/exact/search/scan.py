"""Scores every query against every target, and keeps the pairs that are worth tracing.

A large database is encoded a block at a time, so the host prepares one while a GPU scores another.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import aclosing
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.records import SearchOptions
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.pair_blocks import PairBlock, first_blocks
from tilewave.alignment.exact.windows import END, Ends

# A pair with its best variant and that variant's best cell.
CANDIDATE = np.dtype(
    [("query", np.int32), ("target", np.int32), ("variant", np.int32), ("end", END)]
)
Candidates = NDArray[Any]

_MERGE_FROM = 1 << 20
# Keeping this many times too many pairs costs less than finding the best of a block.
_SURPLUS = 4


class PairScan:
    """Its unit of work is a block of pairs. Blocks are cut up until they suit the engine."""

    def __init__(self, inputs: SearchInput, options: SearchOptions) -> None:
        self._inputs, self._top = inputs, options.top
        # The next to be begun is last. So of a sorted block the longer part goes first, and its
        # scores rule out most of the other's.
        self._pending = first_blocks(inputs)
        self._begun: deque[PairBlock] = deque()
        self._kept: list[Candidates] = []
        self._n_unmerged = 0
        self._least_scores = np.full(len(inputs.query_lengths), options.least_score, np.int32)
        if options.alignments > 1:
            self._least_scores[:] = inputs.thresholds
        self.cells_done = 0

    async def resume(self, engine: Engine) -> Candidates:
        while self._begun:
            self._pending.append(self._begun.pop())
        async with aclosing(engine.score_blocks(self._blocks(engine))) as scored:
            async for ends in scored:
                self._kept.append(self._sift(self._begun[0], ends))
                block = self._begun.popleft()
                self.cells_done += self._inputs.cells(block.queries, block.targets)
                self._n_unmerged += len(self._kept[-1])
                if self._top is not None and self._n_unmerged > _MERGE_FROM:
                    self._kept, self._n_unmerged = [self._merged()], 0
        return self._merged()

    def _blocks(self, engine: Engine) -> Iterator[PairBlock]:
        while self._pending:
            if parts := engine.cut_block(self._pending[-1]):
                self._pending[-1:] = parts
            else:
                self._begun.append(self._pending.pop())
                yield self._begun[-1]

    def _sift(self, block: PairBlock, ends: Ends) -> Candidates:
        n_targets = len(block.targets)
        ends = ends.reshape(len(block.queries), self._inputs.n_variants, n_targets)
        scores = reduce(np.maximum, ends["score"].swapaxes(0, 1))
        query, target = np.divmod(self._contenders(block.queries, scores), n_targets)
        kept = np.zeros(len(query), CANDIDATE)
        kept["query"], kept["target"] = block.queries[query], block.targets[target]
        kept["variant"] = ends["score"][query, :, target].argmax(axis=1)
        kept["end"] = ends[query, kept["variant"], target]
        return kept

    def _contenders(self, queries: NDArray[np.intp], scores: NDArray[Any]) -> NDArray[np.intp]:
        """Return the places of the scores that may be among their query's top. Ties all stay."""
        places = np.flatnonzero(scores >= self._least_scores[queries, None])
        top = self._top
        if top is None or len(places) <= _SURPLUS * top * len(queries):
            return places
        least = np.partition(scores, -top, axis=1)[:, -top]
        self._least_scores[queries] = np.maximum(self._least_scores[queries], least)
        return np.flatnonzero(scores >= self._least_scores[queries, None])

    def _merged(self) -> Candidates:
        kept = np.concatenate(self._kept)
        kept = kept[np.lexsort((kept["target"], -kept["end"]["score"], kept["query"]))]
        if self._top is None:
            return kept
        return kept[np.arange(len(kept)) - kept["query"].searchsorted(kept["query"]) < self._top]
