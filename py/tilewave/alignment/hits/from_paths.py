"""Turns the engine's paths into hits: positions on the forward strands, CIGARs and counts."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.circular.paths import cut_at_origins
from tilewave.alignment.exact.records import PairPath, move_batches
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.hits.operations import operations_of, run_starts, with_unread
from tilewave.alignment.hits.path_columns import PathColumns
from tilewave.alignment.input.encoding import EncodedRecords
from tilewave.alignment.scoring.scores import Scoring
from tilewave.alignment.scoring.significance import Significance, Worth
from tilewave.alignment.variants import QueryVariants
from tilewave.core.hits import DIFFERENT, SAME, Hit, crosses_origin


@dataclass(frozen=True)
class HitMaker:
    """What a search was given, and the records that it came from."""

    inputs: SearchInput
    queries: EncodedRecords
    targets: EncodedRecords
    variants: QueryVariants
    scoring: Scoring
    significance: Significance

    async def describe(self, found: Sequence[PairPath]) -> list[Hit]:
        """Return a hit for each path, or for each part of one that crosses an origin."""
        hits: list[Hit] = []
        for span in move_batches([each.path for each in found]):
            for each, hit in zip(found[span], self._hits(found[span]), strict=True):
                if crosses_origin(hit):
                    hits += as_parts(list(self._hits(cut_at_origins(each, self.inputs))), hit)
                else:
                    hits.append(hit)
            await asyncio.sleep(0)
        return hits

    def _hits(self, batch: Sequence[PairPath]) -> Iterator[Hit]:
        columns = PathColumns(batch, self.inputs)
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
        worth: Worth,
    ) -> Hit:
        path = found.path
        query_index = self.queries.places.item(found.query)
        target_index = self.targets.places.item(found.target)
        query, target = self.queries.records[query_index], self.targets.records[target_index]
        strand, query_span = self.variants.locate(
            found.variant, path.query_span, len(query.letters)
        )
        points = int(path.score) / self.scoring.scale
        evalue, bit_score, by_chance = self.significance.of(worth, matches, len(query.letters))
        return Hit(
            query=query.name,
            target=target.name,
            strand=strand,
            score=int(points) if points.is_integer() else points,
            query_start=query_span.start + 1,
            query_end=query_span.stop,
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


def as_parts(parts: Sequence[Hit], whole: Hit) -> Iterator[Hit]:
    """Number the hits either side of an origin, and give them the significance of their whole."""
    for number, hit in enumerate(parts, 1):
        yield replace(
            hit,
            evalue=whole.evalue,
            bit_score=whole.bit_score,
            by_chance=whole.by_chance,
            part=number,
            parts=len(parts),
            _whole=whole,
        )


def _cigars(operations: NDArray[np.uint8], path_starts: NDArray[np.intp]) -> list[str]:
    starts = run_starts(operations, path_starts)
    lengths = np.diff(starts, append=len(operations)).tolist()
    runs = list(map("{}{}".format, lengths, operations[starts].tobytes().decode()))
    firsts = np.searchsorted(starts, path_starts).tolist()
    return ["".join(runs[a:b]) for a, b in zip(firsts, [*firsts[1:], len(runs)], strict=True)]
