"""Turns the engine's paths into hits: positions on the forward strands, CIGARs and counts."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.circular import cut_at_origins
from tilewave.alignment.exact.records import PairPath
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.traceback.move_batches import move_batches
from tilewave.alignment.hits.operations import operations_of, run_starts, with_unread
from tilewave.alignment.hits.path_columns import PathColumns, Searched
from tilewave.alignment.scoring.scores import Scoring
from tilewave.alignment.scoring.significance import Significance
from tilewave.core.hits import DIFFERENT, SAME, Hit, crosses_origin
from tilewave.core.sequences import Record


@dataclass(frozen=True)
class EncodedRecords:
    """The queries or the targets. The engine's sequence i is `records[searched[i]]`.

    `tokens[strand][i]` are its tokens. Targets have one strand.
    """

    records: Sequence[Record]
    searched: NDArray[np.intp]
    tokens: Sequence[Sequences]

    @property
    def kept(self) -> Sequence[Record]:
        """The records that are searched."""
        if len(self.searched) == len(self.records):
            return self.records
        return [self.records[index] for index in self.searched.tolist()]


@dataclass(frozen=True)
class HitMaker:
    """What a search was given. `strands` has "+" or "-" for each strand of the queries."""

    queries: EncodedRecords
    targets: EncodedRecords
    strands: str
    scoring: Scoring
    significance: Significance

    @property
    def _searched(self) -> Searched:
        return Searched(self.queries.tokens, self.targets.tokens[0], self.scoring.costs)

    async def describe(self, found: Sequence[PairPath]) -> list[Hit]:
        """Return a hit for each path, or for each part of one that crosses an origin."""
        hits: list[Hit] = []
        for span, _ in move_batches([each.path for each in found]):
            for each, hit in zip(found[span], self._hits(found[span]), strict=True):
                hits += self._parts(each, hit) if crosses_origin(hit) else [hit]
            await asyncio.sleep(0)
        return hits

    def _parts(self, found: PairPath, whole: Hit) -> Iterator[Hit]:
        parts = cut_at_origins(found, self._searched)
        for number, hit in enumerate(self._hits(parts), 1):
            yield replace(
                hit,
                evalue=whole.evalue,
                bit_score=whole.bit_score,
                by_chance=whole.by_chance,
                part=number,
                parts=len(parts),
                _whole=whole,
            )

    def _hits(self, batch: Sequence[PairPath]) -> Iterator[Hit]:
        columns = PathColumns(batch, self._searched)
        operations = operations_of(columns, self.scoring)
        marked = with_unread(operations, columns, self.scoring.alphabet)
        cigars = _cigars(operations, columns.starts)
        kinds = (marked == SAME, marked == DIFFERENT, marked != operations)
        counts = [columns.sums(kind).tolist() for kind in kinds]
        runs = _cigars(marked, columns.starts) if any(counts[-1]) else cigars
        worths = self.significance.worths(columns)
        return map(self._hit, batch, cigars, runs, *counts, worths)

    def _hit(
        self,
        found: PairPath,
        cigar: str,
        runs: str,
        matches: int,
        mismatches: int,
        unread: int,
        worth: float,
    ) -> Hit:
        path, strand = found.path, self.strands[found.strand]
        query_index = self.queries.searched.item(found.query)
        target_index = self.targets.searched.item(found.target)
        query, target = self.queries.records[query_index], self.targets.records[target_index]
        start = path.query_span.start if strand == "+" else -path.query_span.stop
        start %= len(query.letters)
        points = int(path.score) / self.scoring.scale
        evalue, bit_score, by_chance = self.significance.of(worth, matches, len(query.letters))
        return Hit(
            query=query.name,
            target=target.name,
            strand=strand,
            score=int(points) if points.is_integer() else points,
            query_start=start + 1,
            query_end=start + len(path.query_span),
            target_start=path.target_span.start + 1,
            target_end=path.target_span.stop,
            cigar=cigar,
            length=len(path.moves),
            matches=matches,
            mismatches=mismatches,
            unread=unread,
            gaps=2 * len(path.moves) - len(path.query_span) - len(path.target_span),
            evalue=evalue,
            bit_score=bit_score,
            by_chance=by_chance,
            query_index=query_index,
            target_index=target_index,
            _records=(query, target),
            _runs=runs if unread else cigar,
        )


def _cigars(operations: NDArray[np.uint8], path_starts: NDArray[np.intp]) -> list[str]:
    starts = run_starts(operations, path_starts)
    lengths = np.diff(starts, append=len(operations)).tolist()
    runs = list(map("{}{}".format, lengths, operations[starts].tobytes().decode()))
    firsts = np.searchsorted(starts, path_starts).tolist()
    return ["".join(runs[a:b]) for a, b in zip(firsts, [*firsts[1:], len(runs)], strict=True)]
