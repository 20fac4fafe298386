"""Scores every query against every target, and keeps the pairs that are worth tracing."""

from collections import deque
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Batch, Engine
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.alignment.exact.windows import ALIGN, END, Ends

# A pair with its better strand and that strand's best cell.
CANDIDATE = np.dtype(
    [("query", np.int32), ("target", np.int32), ("strand", np.int32), ("end", END)]
)
Candidates = NDArray[Any]

_MAX_BLOCK_PAIRS = 1 << 19
_MAX_STREAMED_PAIRS = 1 << 20
# Tiles are dispatched for a block's largest pair, so lengths in a large block must be alike.
_MAX_UNEVENNESS = 8
_SMALL_CELLS = 1 << 30
_MERGE_FROM = 1 << 20
# Keeping this many times too many pairs costs less than finding the best of a block.
_SURPLUS = 4


@dataclass(frozen=True)
class PairBlock:
    """Indices of queries and of targets: in the input's order, or else both shortest first."""

    queries: NDArray[np.intp]
    targets: NDArray[np.intp]
    is_sorted: bool = False


class PairScan:
    """Its unit of work is a block of pairs. Blocks are cut up until they suit the engine."""

    def __init__(self, inputs: SearchInput, top: int | None) -> None:
        self._inputs, self._top = inputs, top
        sides = [
            _long_and_rest(lengths)
            if inputs.n_strands * inputs.n_pairs > _MAX_STREAMED_PAIRS
            else [np.arange(len(lengths))]
            for lengths in (inputs.query_lengths, inputs.target_lengths)
        ]
        # The next to be begun is last.
        self._pending = [PairBlock(queries, targets) for queries, targets in product(*sides)]
        self._begun: deque[PairBlock] = deque()
        self._kept: list[Candidates] = []
        self._n_unmerged = 0
        self._least_scores = np.full(len(inputs.query_lengths), inputs.least_score, np.int32)
        self.cells_done = 0

    async def resume(self, engine: Engine) -> Candidates:
        while self._begun:
            self._pending.append(self._begun.pop())
        async with aclosing(engine.score_batches(self._batches(engine))) as scored:
            async for ends in scored:
                self._kept.append(self._sift(self._begun[0], ends))
                block = self._begun.popleft()
                self.cells_done += self._inputs.cells(block.queries, block.targets)
                self._n_unmerged += len(self._kept[-1])
                if self._top is not None and self._n_unmerged > _MERGE_FROM:
                    self._kept, self._n_unmerged = [self._merged()], 0
        return self._merged()

    def _batches(self, engine: Engine) -> Iterator[Batch]:
        inputs = self._inputs
        while self._pending:
            if parts := self._cut(self._pending[-1], engine):
                self._pending[-1:] = parts
                continue
            self._begun.append(block := self._pending.pop())
            rows = [strand[query] for query in block.queries.tolist() for strand in inputs.queries]
            yield EncodedSequences(rows, engine.settings.costs), inputs.targets.take(block.targets)

    def _cut(self, block: PairBlock, engine: Engine) -> list[PairBlock]:
        """Return what should take the block's place, or nothing if it suits the engine."""
        n_strands = self._inputs.n_strands
        counts = {"queries": len(block.queries), "targets": len(block.targets)}
        n_pairs, sides = n_strands * prod(counts.values()), [s for s in counts if counts[s] > 1]
        if not sides:
            return []
        most = max(sides, key=counts.__getitem__)
        # Neighbours in the input are the quickest to gather, so blocks are sorted only if need be.
        if engine.can_stream and n_pairs > _MAX_STREAMED_PAIRS:
            return _split(block, most, counts[most] // 2)
        lengths = {
            "queries": self._inputs.query_lengths[block.queries],
            "targets": self._inputs.target_lengths[block.targets],
        }
        streams = engine.streams(lengths["queries"].repeat(n_strands), lengths["targets"])
        if not (streams or block.is_sorted):
            query_order, target_order = map(np.argsort, lengths.values())
            return [PairBlock(block.queries[query_order], block.targets[target_order], True)]
        n_rows, n_columns = (int(side.sum()) + ALIGN * len(side) for side in lengths.values())
        n_bytes = {
            "queries": engine.loaded_bytes(n_strands * n_rows, 0),
            "targets": engine.loaded_bytes(0, n_columns),
        }
        if sum(n_bytes.values()) > min(engine.room / 4, engine.max_buffer_bytes):
            name = max(sides, key=n_bytes.__getitem__)
            return _split(block, name, counts[name] // 2)
        if streams:
            return []
        if n_pairs > _MAX_BLOCK_PAIRS:
            return _split(block, most, counts[most] // 2)
        unevenness = {name: side[-1] / side.mean() for name, side in lengths.items()}
        padding = prod(unevenness.values())
        if padding <= _MAX_UNEVENNESS or padding * n_rows * n_columns <= _SMALL_CELLS:
            return []
        name = max(sides, key=unevenness.__getitem__)
        n_short = int(lengths[name].searchsorted(lengths[name][-1] / 2, "right"))
        return _split(block, name, n_short or 1)

    def _sift(self, block: PairBlock, ends: Ends) -> Candidates:
        n_targets = len(block.targets)
        ends = ends.reshape(len(block.queries), self._inputs.n_strands, n_targets)
        scores = reduce(np.maximum, ends["score"].swapaxes(0, 1))
        query, target = np.divmod(self._contenders(block.queries, scores), n_targets)
        kept = np.zeros(len(query), CANDIDATE)
        kept["query"], kept["target"] = block.queries[query], block.targets[target]
        kept["strand"] = ends["score"][query, :, target].argmax(axis=1)
        kept["end"] = ends[query, kept["strand"], target]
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


def _long_and_rest(lengths: NDArray[np.int64]) -> list[NDArray[np.intp]]:
    """A few very long sequences, left among the rest, would hold up every block."""
    is_long = lengths > _MAX_UNEVENNESS * lengths.mean()
    return [np.flatnonzero(part) for part in (is_long, ~is_long) if part.any()]


def _split(block: PairBlock, side: str, at: int) -> list[PairBlock]:
    """Of a sorted block the longer part goes first, and its scores rule out most of the other's."""
    members = getattr(block, side)
    return [replace(block, **{side: part}) for part in (members[:at], members[at:])]
