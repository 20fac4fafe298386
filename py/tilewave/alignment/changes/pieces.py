"""Chooses, from a pair's hits, pieces that use no letter of either sequence twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.changes.records import Side, Span, outside
from tilewave.core.hits import SAME, Hit, HitColumns, around
from tilewave.core.sequences import reverse_complement

# This many N are a stretch that was not read, whose true length is not known either.
LONG_UNREAD = 10
# Less than this of a hit, once better ones have had their letters, is no evidence.
_LEAST_MATCHES = 20
# An alignment runs on through an inversion or a replaced stretch if its flanks pay for that. Such a
# stretch has many differences, no long match, and loses this much under the usual DNA scores.
_LEAST_DIFFERENCES, _LONG_MATCH, _LEAST_LOSS = 4, 20, 15
# An alignment also runs a little past a junction by chance, so its end is cut back to a firm match.
FIRM_MATCH, MOST_CUT_BACK = 12, 30
_LONGEST_SEEDED = 50_000


@dataclass(frozen=True, eq=False)
class Piece:
    """Runs of equal letters, in order: where each starts in the two sequences, and its length.

    Query positions count along `strand`. `hit` is the index of the hit that it came from.
    """

    query: NDArray[np.int64]
    target: NDArray[np.int64]
    lengths: NDArray[np.int64]
    strand: int
    hit: int

    @cached_property
    def query_span(self) -> Span:
        return self.query.item(0), self.query.item(-1) + self.lengths.item(-1)

    @cached_property
    def target_span(self) -> Span:
        return self.target.item(0), self.target.item(-1) + self.lengths.item(-1)

    @cached_property
    def matches(self) -> int:
        return int(self.lengths.sum())

    def gaps(self) -> Iterator[tuple[Span, Span]]:
        """Yield what lies between each two runs, in the query and in the target."""
        query, target = (
            zip((starts + self.lengths)[:-1].tolist(), starts[1:].tolist(), strict=True)
            for starts in (self.query, self.target)
        )
        return zip(query, target, strict=True)

    def runs(self, which: slice | NDArray[np.bool_]) -> "Piece":
        query, target, lengths = self.query[which], self.target[which], self.lengths[which]
        return replace(self, query=query, target=target, lengths=lengths)

    def within(self, span: Span, starts: NDArray[np.int64]) -> "Piece":
        """Return what lies in a span of the sequence whose `starts` are given."""
        first, last = (np.clip(edge - starts, 0, self.lengths) for edge in span)
        cut = replace(
            self, query=self.query + first, target=self.target + first, lengths=last - first
        )
        return cut.runs(last > first)


def choose_pieces(
    hits: Sequence[tuple[int, Hit]], query: Side, taken: Sequence[Span]
) -> list[Piece]:
    """Return pieces in the query's order. `taken` are its spans that belong to another target."""
    candidates: list[Piece] = []
    for index, hit in hits:
        if hit.part > 1:
            continue
        parts = [_piece_of(hit.whole, index, query)]
        if query.alphabet == "dna" and hit.whole.length > hit.whole.matches:
            parts = [_cut_back(each, hit) for each in _without_unrelated(parts[0], query)]
        if query.is_circular and len(parts) > 1:
            # A whole turn may have been opened in the middle of an unrelated stretch.
            parts = [each for each in parts if each.matches >= _LEAST_MATCHES] or parts
        for part in parts:
            candidates += _cut_at_origins(part, len(query), hit.target_length)
    if len(candidates) == 1 and not taken:
        return candidates
    # The pieces of the best alignment come first, since it has put them in order already.
    scores = {index: hit.whole.score for index, hit in hits}
    candidates.sort(key=lambda piece: -scores[piece.hit])
    on_query, on_target, chosen = _Used(taken), _Used(()), []
    for whole in candidates:
        free = on_query.free(query.flipped(whole.query_span, whole.strand))
        parts = _parts_in([query.flipped(span, whole.strand) for span in free], whole, "query")
        for part in parts:
            for piece in _parts_in(on_target.free(part.target_span), part, "target"):
                chosen.append(piece)
                on_query.add(query.flipped(piece.query_span, piece.strand))
                on_target.add(piece.target_span)
    return in_query_order(chosen, query)


def in_query_order(pieces: Sequence[Piece], query: Side) -> list[Piece]:
    return sorted(pieces, key=lambda piece: query.flipped(piece.query_span, piece.strand))


def pieces_between(before: Piece, after: Piece, query: Side, target: Side) -> Iterator[Piece]:
    """Look between two pieces for what no hit holds: an island among N, or a short inversion."""
    first, start = before.query_span[1], before.target_span[1]
    last, stop = after.query_span[0], after.target_span[0]
    last, stop = last + len(query) * (last < first), stop + len(target) * (stop < start)
    letters = around(query.along(before.strand), first, last)
    n_read, room = len(letters) - letters.count("N"), stop - start
    if min(n_read, room) < FIRM_MATCH or max(n_read, room) > _LONGEST_SEEDED:
        return
    strand = before.strand
    if len(letters) - n_read < LONG_UNREAD:
        if max(n_read, room) > 2 * min(n_read, room):
            return
        strand, letters, first = -strand, reverse_complement(letters), -last % len(query)
    runs = list(_shared_runs(letters, around(target.letters, start, stop)))
    if 2 * sum(run[2] for run in runs) < min(n_read, room):
        return
    in_query, in_target, lengths = np.array(runs, np.int64).T
    found = Piece(in_query + first, in_target + start, lengths, strand, before.hit)
    yield from _cut_at_origins(found, len(query), len(target))


def _cut_at_origins(piece: Piece, n_rows: int, n_columns: int) -> Iterator[Piece]:
    if piece.query_span[1] <= n_rows and piece.target_span[1] <= n_columns:
        yield piece
        return
    for row, column in product((0, n_rows), (0, n_columns)):
        part = replace(piece, query=piece.query - row, target=piece.target - column)
        part = part.within((0, n_rows), part.query)
        if (part := part.within((0, n_columns), part.target)).matches:
            yield part


def _shared_runs(query: str, target: str) -> Iterator[tuple[int, int, int]]:
    """Yield exact matches that follow each other in both, each too long to be chance."""
    seed = FIRM_MATCH if len(target) < 200 else _LONG_MATCH
    places: dict[str, int] = {}
    for at in range(len(target) - seed + 1):
        word = target[at : at + seed]
        places[word] = -1 if word in places else at
    at = done = 0
    while at + seed <= len(query):
        place, length = places.get(query[at : at + seed], -1), 1
        if place >= done and "N" not in query[at : at + seed]:
            most = min(len(query) - at, len(target) - place)
            while length < most and query[at + length] == target[place + length] != "N":
                length += 1
            yield at, place, length
            done = place + length
        at += length


class _Used:
    """The spans of one sequence that pieces have taken."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = np.array(spans, np.int64).reshape(-1, 2)

    def add(self, span: Span) -> None:
        self._spans = np.vstack((self._spans, span))

    def free(self, span: Span) -> list[Span]:
        starts, stops = self._spans.T
        overlapping = self._spans[(starts < span[1]) & (stops > span[0])]
        return outside(map(tuple, overlapping.tolist()), span)


def _parts_in(spans: list[Span], piece: Piece, side: str) -> list[Piece]:
    if spans == [getattr(piece, f"{side}_span")]:
        return [piece]
    parts = (piece.within(span, getattr(piece, side)) for span in spans)
    return [part for part in parts if part.matches >= _LEAST_MATCHES]


def _piece_of(hit: Hit, index: int, query: Side) -> Piece:
    columns, strand = HitColumns(hit), 1 if hit.strand == "+" else -1
    is_same = columns.operations == SAME
    starts, lengths = columns.starts[is_same], columns.lengths[is_same].astype(np.int64)
    # A global alignment may start or end with a difference, and an empty run marks its place.
    if not is_same[0]:
        starts, lengths = np.append(0, starts), np.append(0, lengths)
    if not is_same[-1]:
        starts, lengths = np.append(starts, hit.length), np.append(lengths, 0)
    in_query, in_target = columns.consumed(starts)
    first = query.flipped((hit.query_start - 1, hit.query_end), strand)[0] % len(query)
    return Piece(in_query + first, in_target + hit.target_start - 1, lengths, strand, index)


def _without_unrelated(piece: Piece, query: Side) -> list[Piece]:
    """Split a piece around each stretch whose matches are only chance."""
    if len(piece.lengths) < 3:
        return [piece]
    letters = query.along(piece.strand) * (1 + (piece.query_span[1] > len(query)))
    n_unread = np.array([letters.count("N", *span) for span, _ in piece.gaps()])
    in_query, in_target = (
        np.diff(each) - piece.lengths[:-1] for each in (piece.query, piece.target)
    )
    is_long, is_shift = n_unread >= LONG_UNREAD, in_query != in_target
    # A few letters between a gap and a run of N could lie on either side of the gap.
    is_loose = (is_long[:-1] & is_shift[1:]) | (is_shift[:-1] & is_long[1:])
    is_loose &= piece.lengths[1:-1] < FIRM_MATCH
    if is_loose.any():
        return _without_unrelated(piece.runs(~np.pad(is_loose, 1)), query)
    shift_costs = is_shift * np.minimum(5 + 2 * np.abs(in_query - in_target), _LEAST_LOSS)
    costs = np.where(n_unread > 0, 0, 3 * np.minimum(in_query, in_target) + shift_costs)
    edges = [0]
    for first, last in _losing_stretches(costs.tolist(), piece.lengths[1:].tolist()):
        edges += [first + 1, last + 1]
    edges.append(len(piece.lengths))
    return [piece.runs(slice(*span)) for span in list(pairwise(edges))[::2]]


def _losing_stretches(costs: list[int], matches_after: list[int]) -> Iterator[Span]:
    """Yield the first and last gap of each."""
    first = last = loss = worst = 0
    for at, (cost, matches) in enumerate(zip(costs, matches_after, strict=True)):
        loss += cost
        if loss > worst:
            worst, last = loss, at
        loss -= 2 * matches
        if loss <= 0 or matches >= _LONG_MATCH or at == len(costs) - 1:
            if worst >= _LEAST_LOSS and last - first + 1 >= _LEAST_DIFFERENCES:
                yield first, last
            first, loss, worst = at + 1, 0, 0


def _cut_back(piece: Piece, hit: Hit) -> Piece:
    """Drop the short runs at each end beyond which both sequences go on."""
    firm = np.flatnonzero(piece.lengths >= FIRM_MATCH).tolist()
    if not firm:
        return piece
    (query_start, query_stop), (start, stop) = piece.query_span, piece.target_span
    first, last = firm[0], firm[-1]
    if min(query_start, start) < _LEAST_MATCHES or piece.target[first] - start > MOST_CUT_BACK:
        first = 0
    beyond = min(-query_stop % hit.query_length, -stop % hit.target_length)
    if beyond < _LEAST_MATCHES or stop - piece.target[last] - piece.lengths[last] > MOST_CUT_BACK:
        last = len(piece.lengths) - 1
    return piece.runs(slice(first, last + 1))
