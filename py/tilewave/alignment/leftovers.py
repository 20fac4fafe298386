"""Aligns the parts of queries that their hits leave over, which a pair's best alignment can hide.

The other parts of a chimeric read are its supplementary alignments in SAM and PAF. And biased
letters may score highly by chance, and so displace a real hit elsewhere in the query.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from operator import attrgetter

import numpy as np

from tilewave.alignment.circular.search import CircularSearch
from tilewave.alignment.circular.topology import Circles
from tilewave.alignment.exact.records import SearchOptions
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.alignment.hits.from_paths import HitMaker
from tilewave.alignment.series import SearchSeries
from tilewave.core.hits import Hit

# A shorter piece cannot be told from chance. A longer query is no read, and would take long.
_LEAST_LETTERS, MAX_QUERY_LETTERS = 20, 50_000
# After so many rounds, a query goes on only while its parts align with new stretches of a target.
_FREE_ROUNDS = 4

# The index of a query's record, and a span on its forward strand.
Piece = tuple[int, range]


class LeftoverSearch:
    def __init__(
        self, maker: HitMaker, circles: Circles, options: SearchOptions, series: SearchSeries
    ) -> None:
        self._maker, self._circles, self._series = maker, circles, series
        self._options = replace(options, alignments=1, top=1)

    async def run(self, hits: list[Hit]) -> tuple[list[Hit], list[Hit]]:
        """Return the hits with displaced ones restored, and apart from them the further parts."""
        maker = self._maker
        is_dna, is_discounted = maker.scoring.alphabet == "dna", maker.significance.is_discounted
        by_query = {query: list(own) for query, own in groupby(hits, attrgetter("query_index"))}
        # The hits whose letters are accounted for, of the queries that are still of interest.
        placed: dict[int, list[Hit]] = {}
        for query, own in by_query.items():
            real = [hit for hit in own if not hit.by_chance]
            if own[0].query_length <= MAX_QUERY_LETTERS and (is_dna or not real):
                placed[query] = real or list(filter(is_discounted, own))
        further, going = [], [query for query, own in placed.items() if own]
        tried: set[Piece] = set()
        for n_rounds in count(1):
            pieces = [(query, span) for query in going for span in _left_over(placed[query])]
            if not (pieces := [piece for piece in pieces if piece not in tried]):
                break
            tried.update(pieces)
            targets = {hit.target_index for query, _ in pieces for hit in placed[query]}
            going = []
            for _, cut in groupby(await self._align(pieces, targets), lambda hit: id(hit.whole)):
                parts = list(cut)
                first, own = parts[0], by_query[parts[0].query_index]
                rivals = [hit for hit in own if hit.target_index == first.target_index]
                if not rivals or (first.by_chance and not is_discounted(first)):
                    continue
                if n_rounds < _FREE_ROUNDS or _is_new(first, placed[first.query_index]):
                    going.append(first.query_index)
                placed[first.query_index] += parts
                if first.by_chance:
                    continue
                if all(hit.by_chance for hit in own):
                    kept = [hit for hit in own if hit.whole is not rivals[-1].whole]
                    own[:] = sorted(kept + parts, key=lambda hit: -hit.whole.score)
                else:
                    further += parts
            going = list(dict.fromkeys(going))
        return [hit for own in by_query.values() for hit in own], further

    async def _align(self, pieces: Sequence[Piece], targets: set[int]) -> list[Hit]:
        """Return each piece's best hit among these targets, by query and best first."""
        maker, inputs = self._maker, self._maker.inputs
        rows = maker.queries.places.searchsorted([query for query, _ in pieces]).tolist()
        columns = maker.targets.places.searchsorted(sorted(targets))
        variants, starts = [], []
        for variant, queries in enumerate(inputs.queries):
            spans = [
                maker.variants.span_in(variant, span, inputs.query_lengths.item(row))
                for row, (_, span) in zip(rows, pieces, strict=True)
            ]
            tokens = [queries[row][at.start : at.stop] for row, at in zip(rows, spans, strict=True)]
            variants.append(EncodedSequences(tokens, inputs.costs))
            starts.append([span.start for span in spans])
        given = SearchInput(variants, inputs.targets.take(columns), inputs.costs)
        linear = np.zeros(len(pieces), bool)
        circles = Circles(linear, self._circles.targets[columns], linear)
        found = []
        for each in await CircularSearch(given, circles, self._options, self._series).run():
            path = each.path.moved(starts[each.variant][each.query], 0)
            found.append(replace(each, path=path).renumbered(rows, columns))
        return await maker.describe(sorted(found, key=lambda each: (each.query, -each.path.score)))


def has_long_leftovers(hits: Sequence[Hit]) -> bool:
    """Whether a query that is too long to be aligned again has letters that its hits leave over."""
    long = (hit for hit in hits if hit.query_length > MAX_QUERY_LETTERS and not hit.by_chance)
    return any(any(_left_over(list(own))) for _, own in groupby(long, attrgetter("query_index")))


def _is_new(hit: Hit, placed: Sequence[Hit]) -> bool:
    middle = (hit.target_start + hit.target_end) // 2
    rivals = (each for each in placed if each.target_index == hit.target_index)
    return not (hit.by_chance or any(r.target_start <= middle <= r.target_end for r in rivals))


def _left_over(hits: Sequence[Hit]) -> Iterator[range]:
    """Yield the spans of one query that none of its hits covers."""
    done, length = 0, hits[0].query_length
    spans = sorted((hit.query_start - 1, hit.query_end) for hit in hits)
    for start, stop in [*spans, (length, length)]:
        if start - done >= _LEAST_LETTERS:
            yield range(done, start)
        done = max(done, stop)
