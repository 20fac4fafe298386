"""Scores every query against every target, and keeps the pairs that are worth tracing."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.inputs import Inputs
from tilewave.alignment.exact.windows import ALIGN, END, Sequences

# A pair with its better strand and that strand's best cell.
CANDIDATE = np.dtype(
    [("query", np.int32), ("target", np.int32), ("strand", np.int32), ("end", END)]
)
Candidates = NDArray[Any]

_MAX_BLOCK_PAIRS = 1 << 19
_MAX_STREAMED_PAIRS = 1 << 21
# Tiles are dispatched for a block's largest pair, so lengths in a large block must be alike.
_MAX_UNEVENNESS = 8
_SMALL_CELLS = 1 << 30
_MERGE_FROM = 1 << 20
# Keeping this many times too many pairs costs less than finding the best of a block.
_SURPLUS = 4


@dataclass(frozen=True)
class _Block:
    """Indices of queries and of targets, both shortest first."""

    queries: NDArray[np.intp]
    targets: NDArray[np.intp]


class Scan:
    """Its unit of work is a block of pairs. Blocks are halved until they suit the engine."""

    def __init__(self, inputs: Inputs, top: int | None) -> None:
        self._inputs, self._top = inputs, top
        by_length = (
            np.argsort(lengths) for lengths in (inputs.query_lengths, inputs.target_lengths)
        )
        self._pending = [_Block(*by_length)]
        self._kept: list[Candidates] = []
        self._n_unmerged = 0
        self._least_scores = np.full(len(inputs.query_lengths), inputs.least_score, np.int32)
        self.cells_done = 0

    async def resume(self, engine: Engine) -> Candidates:
        while self._pending:
            block = self._pending[-1]
            if halves := self._halve(block, engine):
                self._pending[-1:] = halves
                continue
            self._kept.append(await self._score(block, engine))
            self._pending.pop()
            self.cells_done += self._inputs.cells(block.queries, block.targets)
            self._n_unmerged += len(self._kept[-1])
            if self._top is not None and self._n_unmerged > _MERGE_FROM:
                self._kept, self._n_unmerged = [self._merged()], 0
        return self._merged()

    def _halve(self, block: _Block, engine: Engine) -> list[_Block]:
        n_strands = self._inputs.n_strands
        lengths = {
            "queries": self._inputs.query_lengths[block.queries],
            "targets": self._inputs.target_lengths[block.targets],
        }
        n_rows, n_columns = (int(side.sum()) + ALIGN * len(side) for side in lengths.values())
        n_bytes = {
            "queries": engine.board_bytes(n_strands * n_rows, 0),
            "targets": engine.board_bytes(0, n_columns),
        }
        unevenness = {name: side[-1] / side.mean() for name, side in lengths.items()}
        counts = {name: len(side) for name, side in lengths.items()}
        sides = [name for name in lengths if counts[name] > 1]
        if not sides:
            return []
        streams = engine.streams(lengths["queries"].repeat(n_strands), lengths["targets"])
        max_pairs = _MAX_STREAMED_PAIRS if streams else _MAX_BLOCK_PAIRS
        if sum(n_bytes.values()) > min(engine.room / 4, engine.max_buffer_bytes):
            name = max(sides, key=n_bytes.__getitem__)
            cut = counts[name] // 2
        elif n_strands * counts["queries"] * counts["targets"] > max_pairs:
            name = max(sides, key=counts.__getitem__)
            cut = counts[name] // 2
        elif (
            not streams
            and (padding := unevenness["queries"] * unevenness["targets"]) > _MAX_UNEVENNESS
            and (padding * n_rows * n_columns > _SMALL_CELLS)
        ):
            name = max(sides, key=unevenness.__getitem__)
            cut = int(lengths[name].searchsorted(lengths[name][-1] / 2, "right")) or 1
        else:
            return []
        members = getattr(block, name)
        # The longer half is taken first, and its scores rule out most of the other's.
        return [replace(block, **{name: half}) for half in (members[:cut], members[cut:])]

    async def _score(self, block: _Block, engine: Engine) -> Candidates:
        inputs = self._inputs
        queries = [strand[query] for query in block.queries.tolist() for strand in inputs.queries]
        targets = [inputs.targets[target] for target in block.targets.tolist()]
        ends = await engine.score_all(
            Sequences(queries, inputs.query_lengths[block.queries].repeat(inputs.n_strands)),
            Sequences(targets, inputs.target_lengths[block.targets]),
        )
        ends = ends.reshape(len(block.queries), inputs.n_strands, len(targets))
        scores = reduce(np.maximum, ends["score"].swapaxes(0, 1))
        query, target = np.divmod(self._contenders(block.queries, scores), len(targets))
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
