"""Finds the alignments that cross an origin, and ranks them with those that do not.

The sequences are first searched as they are. Then each circle is searched unrolled: with its start
written again after its end, only as far as an alignment could reach. A path found there may go
round more than once, and is cut back to one turn.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.circular import paths
from tilewave.alignment.circular.topology import Circles
from tilewave.alignment.exact.records import (
    ALL,
    DIAGONAL,
    Costs,
    PairPath,
    Path,
    SearchOptions,
    TilePlot,
)
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.job import best_first, by_pair
from tilewave.alignment.exact.sequences import EncodedSequences, Sequences
from tilewave.alignment.series import SearchSeries
from tilewave.core.hits import around

# A short query that only the topology option calls circular is more likely a read or a gene, whose
# first letters may follow its last by chance. Crossing its origin must gain so many matches.
_CONVINCING_MATCHES = 12
# A sample of a query is long enough for chance to fail it, and short enough to save time.
_LEAST_SAMPLE, _SAMPLES_PER_QUERY = 32, 4
# Which of two candidates with one score comes first.
_FULL_CIRCLE, _LINEAR, _CROSSING = range(3)


class _RankedPath(NamedTuple):
    """A pair's candidates are taken by falling `merit`, which is about their score."""

    merit: int
    kind: int
    found: PairPath


class CircularSearch:
    """Returns paths as the exact `search` does. Plots are of the sequences as they are."""

    def __init__(
        self, inputs: SearchInput, circles: Circles, options: SearchOptions, series: SearchSeries
    ) -> None:
        self._inputs, self._circles, self._options = inputs, circles, options
        self._search = series.search
        is_short = 2 * inputs.query_lengths < inputs.target_lengths.max()
        self._is_doubtful = circles.assumed & is_short
        self._handicaps = self._is_doubtful * _CONVINCING_MATCHES * inputs.costs.highest

    async def run(self, on_plot: Callable[[TilePlot], None] | None = None) -> list[PairPath]:
        linear = await self._search(self._inputs, self._options, on_plot)
        crossing: dict[tuple[int, int], list[_RankedPath]] = defaultdict(list)
        for each in await self._search_origins(linear):
            if candidate := await self._candidate(each):
                crossing[each.query, each.target].append(candidate)
        pairs = by_pair(linear)
        merged = {pair: self._best(own, pairs[pair]) for pair, own in crossing.items()}
        if 1 < self._options.alignments < ALL:
            # A crossing alignment displaces its own linear pieces, which makes room for others.
            more = await self._search_deeper(merged)
            merged |= {pair: self._best(crossing[pair], own) for pair, own in more.items()}
        found = best_first(chain(*(pairs | merged).values()), self._options.top)
        return best_first(chain(*map(self._closed, by_pair(found).values())), None)

    def _closed(self, own: list[PairPath]) -> list[PairPath]:
        """Only a query whose file says so is sure to be a whole circle, and not a long read."""
        best, circles = own[0], self._circles
        is_stated = circles.queries[best.query] and not circles.assumed[best.query]
        if is_stated and circles.targets[best.target] and self._options.mode != "global":
            return [paths.closed(best, self._inputs), *own[1:]]
        return own

    async def _search_origins(self, linear: list[PairPath]) -> list[PairPath]:
        """Return the best paths around the origins, for each way that a pair is circular."""
        inputs, circles, options = self._inputs, self._circles, self._options
        highest = inputs.costs.highest
        query_lengths, target_lengths = inputs.query_lengths, inputs.target_lengths
        to_beat, found = self._scores_to_beat(linear), []
        for chosen, on_query, on_target in (
            (~circles.queries | self._is_doubtful, False, True),
            (circles.queries, True, False),
            (circles.queries, True, True),
        ):
            both = on_query and on_target
            # What a crossing path can lose to gaps and still win. A full circle need not win.
            spare = query_lengths * highest - to_beat * (self._is_doubtful | (not both))
            rows = np.flatnonzero(chosen & (spare > self._handicaps * on_query))
            columns = np.flatnonzero(circles.targets == on_target)
            if not (len(rows) and len(columns)):
                continue
            longest = target_lengths[columns].max()
            query_reach = self._reach(longest, longest * highest) * on_query
            target_reach = self._reach(query_lengths[rows], spare[rows]) * on_target
            variants = [self._unrolled(each, rows, query_reach, both) for each in inputs.queries]
            targets, target_starts = self._unrolled(inputs.targets, columns, target_reach, both)
            forms, thresholds = [tokens for tokens, _ in variants], inputs.thresholds[rows]
            unrolled = SearchInput(forms, targets, inputs.costs, thresholds)
            kept = list(range(inputs.n_variants))
            if not on_query:
                kept = await self._hopeful_variants(unrolled, spare[rows])
                if not kept:
                    continue
                unrolled = SearchInput(
                    [forms[at] for at in kept], targets, inputs.costs, thresholds
                )
            # Each alignment turns up once for each copy of its letters.
            n_asked = (options.alignments + 1) * (4 if both else 2) if options.alignments > 1 else 1
            mode = "local" if options.mode == "global" else options.mode
            asked = replace(options, mode=mode, alignments=min(n_asked, ALL))
            for each in await self._search(unrolled, asked):
                variant = kept[each.variant]
                row_start = variants[variant][1][each.query]
                path = each.path.moved(row_start, target_starts[each.target])
                found.append(replace(each, variant=variant, path=path).renumbered(rows, columns))
        return found

    async def _hopeful_variants(self, given: SearchInput, spare: NDArray[np.int64]) -> list[int]:
        """Return the variants that may align within `spare` points of a perfect score.

        No part of such a variant loses more than the whole, so its first letters can rule it out.
        """
        costs, variants = given.costs, range(given.n_variants)
        n_letters = 2 * int(spare.max()) // costs.highest + _LEAST_SAMPLE
        if len(variants) == 1 or _SAMPLES_PER_QUERY * n_letters > given.query_lengths.min():
            return list(variants)
        n_bytes = n_letters * costs.token_type.itemsize
        starts = EncodedSequences(
            [each[:n_bytes] for side in given.queries for each in side], costs
        )
        options = SearchOptions(top=1, tile=self._options.tile)
        found = await self._search(SearchInput([starts], given.targets, costs), options)
        least = n_letters * costs.highest - spare.max()
        return sorted({each.query // len(spare) for each in found if each.path.score >= least})

    def _scores_to_beat(self, linear: list[PairPath]) -> NDArray[np.int64]:
        """Return for each query a score that any path worth finding exceeds."""
        n_queries, n_targets = len(self._inputs.queries[0]), len(self._inputs.targets)
        if self._options.alignments > 1 or self._options.mode == "global":
            return np.zeros(n_queries, np.int64)
        lowest, counts = np.zeros((2, n_queries), np.int64)
        for each in linear:
            lowest[each.query] = each.path.score
            counts[each.query] += 1
        # A target outside the top ones may enter by a tie.
        return np.where(counts == n_targets, lowest, (lowest - 1) * (counts == self._options.top))

    def _reach(self, lengths: Any, spare: Any) -> int:
        """Return the most letters that a path spans opposite so many, with `spare` for gaps."""
        extend = self._inputs.costs.gap_extend
        return int(np.max(lengths + spare // extend)) if extend else np.iinfo(np.int32).max

    def _unrolled(
        self, sequences: Sequences, chosen: NDArray[np.intp], reach: int, keep_all: bool
    ) -> tuple[Sequences, list[int]]:
        """Return `reach` letters either side of each origin, and where those start. 0 is linear."""
        if not reach:
            return sequences.take(chosen), [0] * len(chosen)
        lengths = sequences.lengths[chosen]
        reaches = np.minimum(lengths, reach)
        starts = ((lengths - reaches) * (not keep_all)).tolist()
        stops = (lengths + reaches).tolist()
        tokens = list(map(self._tokens, sequences.take(chosen), starts, stops))
        return EncodedSequences(tokens, self._inputs.costs), starts

    def _tokens(self, tokens: bytes, start: int, stop: int) -> bytes:
        size = self._inputs.costs.token_type.itemsize
        return around(tokens, start * size, stop * size)

    async def _candidate(self, found: PairPath) -> _RankedPath | None:
        """Return what a path around an origin adds to the linear ones, if anything."""
        inputs, path = self._inputs, found.path
        lengths, circle = inputs.lengths(found), None
        if len(path.query_span) > lengths[0] or len(path.target_span) > lengths[1]:
            if self._circles.queries[found.query] and self._circles.targets[found.target]:
                circle = paths.full_circle(path, lengths)
            path = paths.best_turn(found, inputs, lengths)
            if not circle and self._options.alignments == 1 and self._options.mode == "local":
                path = max(path, await self._turn_of_longer_path(found), key=lambda x: x.score)
        merit, kind = path.score, _FULL_CIRCLE if circle else _CROSSING
        path = paths.in_first_turn(circle or path, lengths)
        if circle:
            [found] = paths.rescored([replace(found, path=path)], inputs)
        elif paths.crosses(path, lengths):
            found = replace(found, path=path)
            merit -= self._handicaps.item(found.query) * (path.query_span.stop > lengths[0])
        else:
            return None
        if self._options.mode == "global":
            return await self._global(found)
        return _RankedPath(merit, kind, found) if merit > 0 else None

    async def _turn_of_longer_path(self, found: PairPath) -> Path:
        """Unroll a circle until the best path has a turn to spare, and return its best turn."""
        inputs, lengths = self._inputs, self._inputs.lengths(found)
        query, target = inputs.queries[found.variant][found.query], inputs.targets[found.target]
        flags = np.array([self._circles.queries[found.query], self._circles.targets[found.target]])
        turns, given = 1 + flags, None
        while True:
            spans = np.array([len(found.path.query_span), len(found.path.target_span)])
            needs_more = flags & (spans > (turns - 1) * lengths)
            # Two circles may match for ever.
            if given and (flags.all() or not needs_more.any()):
                return paths.best_turn(found, given, lengths)
            turns += needs_more * (turns - 1)
            given = _one_pair(query * turns[0], target * turns[1], inputs.costs)
            [found] = await self._search(given, self._options)

    async def _global(self, local: PairPath) -> _RankedPath | None:
        """Align end to end, with the circles opened where the local path puts the start."""
        inputs, lengths = self._inputs, self._inputs.lengths(local)
        row, column = local.path.query_span.start, local.path.target_span.start
        if not self._circles.targets[local.target]:
            row, column = (row - column) % lengths[0], 0
        elif not self._circles.queries[local.query] or self._is_doubtful[local.query]:
            row, column = 0, (column - row) % lengths[1]
        query = self._tokens(inputs.queries[local.variant][local.query], row, row + lengths[0])
        target = self._tokens(inputs.targets[local.target], column, column + lengths[1])
        [opened] = await self._search(_one_pair(query, target, inputs.costs), self._options)
        found = replace(local, path=opened.path.moved(row, column))
        # If only an end gap crosses an origin, the linear alignment says the same.
        if all((part.path.moves == DIAGONAL).any() for part in paths.cut_at_origins(found, inputs)):
            return _RankedPath(found.path.score, _CROSSING, found)
        return None

    async def _search_deeper(
        self, merged: dict[tuple[int, int], list[PairPath]]
    ) -> dict[tuple[int, int], list[PairPath]]:
        """Return more linear alignments of the pairs that have kept a crossing one."""
        inputs = self._inputs
        counts = {
            pair: sum(paths.crosses(each.path, inputs.lengths(each)) for each in own)
            for pair, own in merged.items()
        }
        if not (pairs := [pair for pair, count in counts.items() if count]):
            return {}
        rows, columns = (np.unique(side) for side in zip(*pairs, strict=True))
        n_asked = self._options.alignments + 2 * max(counts.values())
        deeper = replace(self._options, alignments=n_asked, top=None)
        found = await self._search(inputs.take(rows, columns), deeper)
        deeper_pairs = by_pair(each.renumbered(rows, columns) for each in found)
        return {pair: deeper_pairs[pair] for pair in pairs}

    def _best(self, crossing: list[_RankedPath], linear: list[PairPath]) -> list[PairPath]:
        """Return a pair's best alignments that share no cell."""
        candidates = crossing + [_RankedPath(each.path.score, _LINEAR, each) for each in linear]
        kept: list[PairPath] = []
        # Linear paths share no cell, so only the cells of the crossing ones can be taken twice.
        contested = np.unique(np.concatenate([self._cells(each.found) for each in crossing]))
        is_taken = np.zeros(len(contested), np.bool_)
        for _, _, found in sorted(candidates, key=lambda each: (-each.merit, each.kind)):
            cells = self._cells(found)
            places = contested.searchsorted(cells).clip(max=len(contested) - 1)
            places = places[contested[places] == cells]
            if len(kept) < self._options.alignments and not is_taken[places].any():
                kept.append(found)
                is_taken[places] = True
        return sorted(kept, key=lambda each: -each.path.score)

    def _cells(self, found: PairPath) -> Any:
        return paths.cells(found, self._inputs.lengths(found))


def _one_pair(query: bytes, target: bytes, costs: Costs) -> SearchInput:
    return SearchInput([EncodedSequences([query], costs)], EncodedSequences([target], costs), costs)
