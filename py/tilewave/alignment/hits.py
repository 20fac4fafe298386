"""Turns the engine's paths into hits: positions on the forward strands, CIGARs and counts."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.move_batches import move_batches
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Found
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.windows import joined_spans
from tilewave.alignment.scoring import Scoring
from tilewave.alignment.significance import Significance
from tilewave.core.hits import DELETED, DIFFERENT, INSERTED, SAME, Hit
from tilewave.core.sequences import Record


@dataclass(frozen=True)
class Side:
    """The queries or the targets. The engine's sequence i is `records[searched[i]]`.

    `tokens[strand][i]` are its tokens. Targets have one strand.
    """

    records: Sequence[Record]
    searched: NDArray[np.intp]
    tokens: Sequence[Sequences]


@dataclass(frozen=True)
class HitMaker:
    """What a search was given. `strands` has "+" or "-" for each strand of the queries."""

    queries: Side
    targets: Side
    strands: str
    scoring: Scoring
    significance: Significance

    async def describe(self, found: Sequence[Found]) -> list[Hit]:
        """Return a hit for each path."""
        hits: list[Hit] = []
        for span, starts in move_batches([each.path for each in found]):
            batch = found[span]
            operations = self._operations(batch)
            matches = np.add.reduceat(operations == SAME, starts, dtype=np.int32).tolist()
            hits += map(self._hit, batch, _cigars(operations, starts), matches)
            await asyncio.sleep(0)
        return hits

    def _operations(self, batch: Sequence[Found]) -> NDArray[np.uint8]:
        """Return one of `=XID` for each move of the paths, end to end."""
        costs = self.scoring.costs
        moves = np.concatenate([each.path.moves for each in batch])
        query = joined_spans(
            [
                (self.queries.tokens[each.strand][each.query], each.path.query_span)
                for each in batch
            ],
            costs,
        )
        target = joined_spans(
            [(self.targets.tokens[0][each.target], each.path.target_span) for each in batch], costs
        )
        paired = moves == DIAGONAL
        query, target = query[paired[moves != DELETION]], target[paired[moves != INSERTION]]
        same = query == target
        if self.scoring.matrix is None and costs.table is not None:
            same &= (costs.table.diagonal() == costs.match)[query]
        operations = np.where(moves == INSERTION, np.uint8(INSERTED), np.uint8(DELETED))
        operations[paired] = np.where(same, np.uint8(SAME), np.uint8(DIFFERENT))
        return operations

    def _hit(self, found: Found, cigar: str, matches: int) -> Hit:
        path, strand = found.path, self.strands[found.strand]
        query_index = self.queries.searched.item(found.query)
        target_index = self.targets.searched.item(found.target)
        query, target = self.queries.records[query_index], self.targets.records[target_index]
        start, stop = path.query_span.start, path.query_span.stop
        if strand == "-":
            start, stop = len(query.letters) - stop, len(query.letters) - start
        points = int(path.score) / self.scoring.scale
        evalue, bit_score = self.significance.of(points, len(query.letters))
        return Hit(
            query=query.name,
            target=target.name,
            strand=strand,
            score=int(points) if points.is_integer() else points,
            query_start=start + 1,
            query_end=stop,
            target_start=path.target_span.start + 1,
            target_end=path.target_span.stop,
            cigar=cigar,
            length=len(path.moves),
            matches=matches,
            unread=0,
            by_chance=False,
            _runs=cigar,
            gaps=2 * len(path.moves) - len(path.query_span) - len(path.target_span),
            evalue=evalue,
            bit_score=bit_score,
            query_index=query_index,
            target_index=target_index,
            _records=(query, target),
        )


def _cigars(operations: NDArray[np.uint8], path_starts: NDArray[np.intp]) -> list[str]:
    starts_run = np.concatenate(([True], operations[1:] != operations[:-1]))
    starts_run[path_starts] = True
    run_starts = np.flatnonzero(starts_run)
    lengths = np.diff(run_starts, append=len(operations)).tolist()
    runs = list(map("{}{}".format, lengths, operations[run_starts].tobytes().decode()))
    firsts = np.searchsorted(run_starts, path_starts).tolist()
    return ["".join(runs[a:b]) for a, b in zip(firsts, [*firsts[1:], len(runs)], strict=True)]
