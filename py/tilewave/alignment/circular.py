"""Alignment across the origin of a circular query or target, by the linear engine.

The sequences are first searched as they are. Then each circle is searched with its start written
again after its end, only as far as an alignment could reach. A path found there may go round more
than once, and is cut back to one turn. Its spans count on past the circle's length.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import (
    DELETION,
    DIAGONAL,
    INSERTION,
    MAX_ALIGNMENTS,
    PairPath,
    Path,
    SearchOptions,
    TilePlot,
)
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.job import best_first, search
from tilewave.alignment.exact.sequences import EncodedSequences, Sequences
from tilewave.alignment.hits.path_columns import PathColumns
from tilewave.core.hits import around
from tilewave.core.run import Progress, RunInfo, RunOptions
from tilewave.core.sequences import Record

# A short query that only the topology option calls circular is more likely a read or a gene, whose
# first letters may follow its last by chance. Crossing its origin must gain so many matches.
_CONVINCING_MATCHES = 12
# Which of two candidates with one score comes first.
_FULL_CIRCLE, _LINEAR, _CROSSING = range(3)

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Circles:
    """Which sequences are circular. `assumed` are the queries whose files do not say so."""

    queries: Flags
    targets: Flags
    assumed: Flags

    @classmethod
    def of(cls, queries: Sequence[Record], targets: Sequence[Record], topology: str) -> "Circles":
        stated, in_targets = (
            np.array([each.is_circular for each in side], bool) & (topology != "linear")
            for side in (queries, targets)
        )
        if topology != "circular":
            return cls(stated, in_targets, np.zeros_like(stated))
        is_read = np.array([each.quality is not None for each in queries], bool)
        return cls(stated | ~is_read, np.ones_like(in_targets), ~stated & ~is_read)

    def __bool__(self) -> bool:
        return bool(self.queries.any() or self.targets.any())


class _RankedPath(NamedTuple):
    """A pair's candidates are taken by falling `merit`, which is about their score."""

    merit: int
    kind: int
    found: PairPath


class CircularSearch:
    """Takes and returns what the exact `search` does. Plots are of the sequences as they are."""

    def __init__(
        self, searched: SearchInput, circles: Circles, options: SearchOptions, run: RunOptions
    ) -> None:
        self._searched, self._circles, self._options, self._run = searched, circles, options, run
        self._infos: list[RunInfo] = []
        is_short = 2 * searched.queries[0].lengths < searched.targets.lengths.max()
        self._is_doubtful = circles.assumed & is_short
        self._handicaps = self._is_doubtful * _CONVINCING_MATCHES * searched.costs.highest

    async def run(
        self, on_plot: Callable[[TilePlot], None] | None
    ) -> tuple[list[PairPath], RunInfo]:
        searched, wanted = self._searched, self._options.alignments
        linear = await self._search(searched.queries, searched.targets, self._options, on_plot)
        crossing: dict[tuple[int, int], list[_RankedPath]] = defaultdict(list)
        for each in await self._search_origins(linear):
            if candidate := await self._candidate(each):
                crossing[each.query, each.target].append(candidate)
        pairs = _by_pair(linear)
        merged = {pair: self._best(own, pairs[pair]) for pair, own in crossing.items()}
        if wanted > 1:
            # A crossing alignment displaces its own linear pieces, which makes room for others.
            more = await self._search_deeper(merged)
            merged |= {pair: self._best(crossing[pair], own) for pair, own in more.items()}
        if self._run.progress:
            self._run.progress(Progress("Aligning", 1))
        found = best_first([own for own in (pairs | merged).values() if own], self._options.top)
        return found, _in_all(self._infos)

    async def _search(
        self,
        queries: Sequence[Sequences],
        targets: Sequences,
        options: SearchOptions,
        on_plot: Callable[[TilePlot], None] | None = None,
    ) -> list[PairPath]:
        """How many searches follow is not known, so each takes half of the progress left."""
        run, left = self._run, 0.5 ** len(self._infos)
        if tell := run.progress:
            run = replace(
                run,
                progress=lambda at: tell(replace(at, fraction=1 - left + at.fraction * left / 2)),
            )
        found, info = await search(
            SearchInput(queries, targets, self._searched.costs), options, run, on_plot
        )
        self._infos.append(info)
        return found

    async def _search_origins(self, linear: list[PairPath]) -> list[PairPath]:
        """Return the best paths around the origins, for each way that a pair is circular."""
        searched, circles, options = self._searched, self._circles, self._options
        highest = searched.costs.highest
        query_lengths, target_lengths = searched.queries[0].lengths, searched.targets.lengths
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
            variants = [self._unrolled(each, rows, query_reach, both) for each in searched.queries]
            targets, target_starts = self._unrolled(searched.targets, columns, target_reach, both)
            query_starts = variants[0][1]
            # Each alignment turns up once for each copy of its letters.
            n_asked = (options.alignments + 1) * (4 if both else 2) if options.alignments > 1 else 1
            mode = "local" if options.mode == "global" else options.mode
            asked = replace(options, mode=mode, alignments=min(n_asked, MAX_ALIGNMENTS))
            for each in await self._search([variant for variant, _ in variants], targets, asked):
                path = _moved(each.path, query_starts[each.query], target_starts[each.target])
                found.append(
                    PairPath(rows.item(each.query), each.variant, columns.item(each.target), path)
                )
        return found

    def _scores_to_beat(self, linear: list[PairPath]) -> NDArray[np.int64]:
        """Return for each query a score that any path worth finding exceeds."""
        n_queries, n_targets = len(self._searched.queries[0]), len(self._searched.targets)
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
        extend = self._searched.costs.gap_extend
        return int(np.max(lengths + spare // extend)) if extend else np.iinfo(np.int32).max

    def _unrolled(
        self, sequences: Sequences, chosen: Indices, reach: int, keep_all: bool
    ) -> tuple[Sequences, list[int]]:
        """Return `reach` letters either side of each origin, and where those start. 0 is linear."""
        if not reach:
            return sequences.take(chosen), [0] * len(chosen)
        lengths = sequences.lengths[chosen]
        reaches = np.minimum(lengths, reach)
        starts = ((lengths - reaches) * (not keep_all)).tolist()
        stops = (lengths + reaches).tolist()
        tokens = list(map(self._tokens, sequences.take(chosen), starts, stops))
        return EncodedSequences(tokens, self._searched.costs), starts

    def _tokens(self, tokens: bytes, start: int, stop: int) -> bytes:
        size = self._searched.costs.token_type.itemsize
        return around(tokens, start * size, stop * size)

    async def _candidate(self, found: PairPath) -> _RankedPath | None:
        """Return what a path around an origin adds to the linear ones, if anything."""
        searched, path = self._searched, found.path
        lengths, circle = searched.lengths(found), None
        if len(path.query_span) > lengths[0] or len(path.target_span) > lengths[1]:
            if self._circles.queries[found.query] and self._circles.targets[found.target]:
                circle = _full_circle(path, lengths)
            path = _best_turn(path, PathColumns([found], searched).points(searched.costs), lengths)
        merit, kind = path.score, _FULL_CIRCLE if circle else _CROSSING
        path = _in_first_turn(circle or path, lengths)
        if circle:
            [found] = _rescored([replace(found, path=path)], searched)
        elif _crosses(path, lengths):
            found = replace(found, path=path)
            merit -= self._handicaps.item(found.query) * (path.query_span.stop > lengths[0])
        else:
            return None
        if self._options.mode == "global":
            return await self._global(found)
        return _RankedPath(merit, kind, found) if merit > 0 else None

    async def _global(self, local: PairPath) -> _RankedPath | None:
        """Align end to end, with the circles opened where the local path puts the start."""
        searched, lengths = self._searched, self._searched.lengths(local)
        row, column = local.path.query_span.start, local.path.target_span.start
        if not self._circles.targets[local.target]:
            row, column = (row - column) % lengths[0], 0
        elif not self._circles.queries[local.query] or self._is_doubtful[local.query]:
            row, column = 0, (column - row) % lengths[1]
        query, target = (
            EncodedSequences([self._tokens(tokens, start, start + length)], searched.costs)
            for tokens, start, length in (
                (searched.queries[local.variant][local.query], row, lengths[0]),
                (searched.targets[local.target], column, lengths[1]),
            )
        )
        [opened] = await self._search([query], target, self._options)
        found = replace(local, path=_moved(opened.path, row, column))
        # If only an end gap crosses an origin, the linear alignment says the same.
        if all((part.path.moves == DIAGONAL).any() for part in cut_at_origins(found, searched)):
            return _RankedPath(found.path.score, _CROSSING, found)
        return None

    async def _search_deeper(
        self, merged: dict[tuple[int, int], list[PairPath]]
    ) -> dict[tuple[int, int], list[PairPath]]:
        """Return more linear alignments of the pairs that have kept a crossing one."""
        searched = self._searched
        counts = {
            pair: sum(_crosses(each.path, searched.lengths(each)) for each in own)
            for pair, own in merged.items()
        }
        if not (pairs := [pair for pair, count in counts.items() if count]):
            return {}
        rows, columns = (np.unique(side) for side in zip(*pairs, strict=True))
        n_asked = min(self._options.alignments + 2 * max(counts.values()), MAX_ALIGNMENTS)
        found = await self._search(
            [variant.take(rows) for variant in searched.queries],
            searched.targets.take(columns),
            replace(self._options, alignments=n_asked, top=None),
        )
        by_pair = _by_pair(
            [replace(f, query=rows.item(f.query), target=columns.item(f.target)) for f in found]
        )
        return {pair: by_pair[pair] for pair in pairs}

    def _best(self, crossing: list[_RankedPath], linear: list[PairPath]) -> list[PairPath]:
        """Return a pair's best alignments that share no cell."""
        candidates = crossing + [_RankedPath(each.path.score, _LINEAR, each) for each in linear]
        kept: list[PairPath] = []
        taken = np.zeros(0, np.int64)
        for _, _, found in sorted(candidates, key=lambda each: (-each.merit, each.kind)):
            cells = _cells(found, self._searched.lengths(found))
            if len(kept) < self._options.alignments and not np.isin(cells, taken).any():
                kept.append(found)
                taken = np.append(taken, cells)
        return sorted(kept, key=lambda each: -each.path.score)


def cut_at_origins(found: PairPath, searched: SearchInput) -> list[PairPath]:
    """Return a path's parts, each with its own score. A gap at an origin stays in them."""
    path, lengths = found.path, searched.lengths(found)
    places = _places(path)
    # Along a gap, one sequence stays at its origin for several columns.
    stays = [
        np.flatnonzero(side == length)
        for side, length in zip(places, lengths, strict=True)
        if side[-1] > length
    ]
    cuts = sorted(int(stay[-1]) for stay in stays)
    if len(stays) == 2 and max(stay[0] for stay in stays) <= cuts[0]:
        del cuts[1]
    parts = [_stretch(path, places, *ends) for ends in pairwise([0, *cuts, len(path.moves)])]
    return _rescored([replace(found, path=_in_first_turn(x, lengths)) for x in parts], searched)


def _full_circle(path: Path, lengths: tuple[int, int]) -> Path | None:
    """Return one whole turn, unscored, of a path that comes back to a cell of two circles.

    The best-scoring turn would open the circles at their worst difference, and so hide it.
    """
    rows, columns = _places(path)
    is_clean = np.append(False, (path.moves[:-1] == DIAGONAL) & (path.moves[1:] == DIAGONAL))
    later = np.searchsorted(rows + columns, rows + columns + sum(lengths)).clip(max=len(rows) - 1)
    returns = (rows[later] == rows + lengths[0]) & (columns[later] == columns + lengths[1])
    if not len(starts := np.flatnonzero(returns[:-1] & is_clean)):
        return None
    turn = slice(starts[0], later[starts[0]])
    moves, rows, columns = path.moves[turn], rows[turn] % lengths[0], columns[turn] % lengths[1]
    # Open it away from any gap, and at an origin if that can be, for the fewest parts.
    is_clean = (moves == DIAGONAL) & np.roll(moves == DIAGONAL, 1)
    first = int(np.argmax(is_clean * (1 + 2 * (rows == 0) + (columns == 0))))
    whole = Path(0, range(lengths[0]), range(lengths[1]), np.roll(moves, -first))
    return _moved(whole, rows.item(first), columns.item(first))


def _best_turn(path: Path, points: NDArray[np.int32], lengths: tuple[int, int]) -> Path:
    """Return the best stretch of a path that uses no letter twice."""
    places = _places(path)
    totals = np.append(0, np.cumsum(points, dtype=np.int64))
    earliest = np.maximum(
        *(np.searchsorted(side, side - n) for side, n in zip(places, lengths, strict=True))
    )
    barred = np.iinfo(np.int64).max // 4
    opening = np.where(np.append(path.moves == DIAGONAL, False), totals, barred)
    lowest = np.concatenate(list(_window_minima(opening, earliest)))
    gains = np.where(np.append(False, path.moves == DIAGONAL), totals - lowest, -barred)
    stop = int(gains.argmax())
    start = int(earliest[stop] + opening[earliest[stop] : stop].argmin())
    return replace(_stretch(path, places, start, stop), score=int(totals[stop] - totals[start]))


def _window_minima(values: NDArray[np.int64], earliest: Indices) -> Iterator[NDArray[np.int64]]:
    """Yield the least of each `values[earliest[i] : i + 1]`, in runs that share a place."""
    common = 0
    while common < len(values):
        stop = int(np.searchsorted(earliest, common, "right"))
        before = np.minimum.accumulate(values[earliest[common] : common + 1][::-1])
        after = np.minimum.accumulate(values[common:stop])
        yield np.minimum(before[common - earliest[common:stop]], after)
        common = stop


def _places(path: Path) -> list[NDArray[np.int64]]:
    """Return the query's and the target's position before each column, and after the last."""
    return [
        span.start + np.append(0, np.cumsum(path.moves != skipping, dtype=np.int64))
        for span, skipping in ((path.query_span, DELETION), (path.target_span, INSERTION))
    ]


def _cells(found: PairPath, lengths: tuple[int, int]) -> Any:
    """Return a number for each pair of letters that a path aligns."""
    rows, columns = (side[:-1][found.path.moves == DIAGONAL] for side in _places(found.path))
    return (found.variant * lengths[0] + rows % lengths[0]) * lengths[1] + columns % lengths[1]


def _stretch(path: Path, places: list[NDArray[np.int64]], start: int, stop: int) -> Path:
    query_span, target_span = (range(side[start], side[stop]) for side in places)
    return Path(0, query_span, target_span, path.moves[start:stop])


def _moved(path: Path, rows: int, columns: int) -> Path:
    query_span = range(path.query_span.start + rows, path.query_span.stop + rows)
    target_span = range(path.target_span.start + columns, path.target_span.stop + columns)
    return Path(path.score, query_span, target_span, path.moves)


def _in_first_turn(path: Path, lengths: tuple[int, int]) -> Path:
    row, column = path.query_span.start, path.target_span.start
    return _moved(path, row % lengths[0] - row, column % lengths[1] - column)


def _crosses(path: Path, lengths: tuple[int, int]) -> bool:
    return path.query_span.stop > lengths[0] or path.target_span.stop > lengths[1]


def _rescored(found: list[PairPath], searched: SearchInput) -> list[PairPath]:
    columns = PathColumns(found, searched)
    scores = columns.sums(columns.points(searched.costs)).tolist()
    return [
        replace(each, path=replace(each.path, score=score))
        for each, score in zip(found, scores, strict=True)
    ]


def _by_pair(found: list[PairPath]) -> dict[tuple[int, int], list[PairPath]]:
    pairs = defaultdict(list)
    for each in found:
        pairs[each.query, each.target].append(each)
    return pairs


def _in_all(infos: list[RunInfo]) -> RunInfo:
    return replace(
        infos[-1],
        seconds=sum(info.seconds for info in infos),
        recoveries=tuple(dict.fromkeys(each for info in infos for each in info.recoveries)),
        peak_gpu_mb=max(info.peak_gpu_mb for info in infos),
        workers=tuple(dict.fromkeys(each for info in infos for each in info.workers)),
        lost_workers=tuple(dict.fromkeys(each for info in infos for each in info.lost_workers)),
    )
