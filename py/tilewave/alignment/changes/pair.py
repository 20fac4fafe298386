"""The changes from one target to one query: within its pieces, between them, and beyond them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.changes.alleles import (
    changes_in,
    doubted,
    is_in_step,
    left_aligned,
    shared_ends,
)
from tilewave.alignment.changes.ends import double_peaks, past_last_gap
from tilewave.alignment.changes.pieces import Piece, choose_pieces, in_query_order, pieces_between
from tilewave.alignment.changes.records import (
    INSERTION,
    INVERSION,
    MOVED,
    NOT_ALIGNED,
    UNKNOWN,
    Change,
    Side,
    Span,
    location,
    outside,
    total_length,
    whole_stretch,
)
from tilewave.core.hits import Hit
from tilewave.core.sequences import PHRED_OFFSET, reverse_complement

# A trace's difference counts from this Phred quality, as a FASTQ character.
SURE_QUALITY = PHRED_OFFSET + 20
# Under this one, even a base that matches may be a mixed one that noise hides.
_LEAST_QUALITY = PHRED_OFFSET + 15
# Pieces that stop this near to both ends of a linear target show that it is a circle, opened.
_NEAR_END = 50
_FEW_LETTERS = 6
_NEARLY_ALL = 0.9


class PairChanges:
    """`changes` are in the target's order. They leave out what is not `covered` of the target."""

    def __init__(
        self, query: Side, target: Side, hits: Sequence[tuple[int, Hit]], taken: Sequence[Span] = ()
    ) -> None:
        self.query, self.target = query, target
        self.pieces = choose_pieces(hits, query, taken)
        self.covered: list[Span] = []
        self.used: list[Span] = []
        self._found: list[Change] = []
        # How far each end of a piece was extended.
        self._reach: dict[tuple[Piece, int], int] = {}
        self._is_dna = query.alphabet == "dna"
        if self._is_dna and len(self.pieces) > 1:
            self._add_pieces_between()
        if self._is_dna and self.pieces and not (taken or query.is_circular):
            self._pass_last_gaps()
        for piece in self.pieces:
            self._take(piece.query_span, piece.target_span, piece.strand)
            for gap in piece.gaps():
                self._compare(*gap, piece.strand)
        joined = list(self._neighbours())
        for before, after in joined:
            self._join(before, after)
        if query.alphabet != "text":
            self._extend_ends(joined)
        self._found += self._double_peaks()
        found = left_aligned(self._found, target) if self._is_dna else self._found
        self._found = [*found, *self._rearrangements(joined)]
        self._taken = list(taken)

    @property
    def changes(self) -> list[Change]:
        return sorted([*self._found, *self._unaligned()])

    def leave_to_others(self, spans: Sequence[Span]) -> None:
        """Note spans of the query that align with other targets."""
        self._taken = list(spans)

    @property
    def uncovered(self) -> list[Span]:
        return outside(self.covered, (0, len(self.target)))

    @property
    def strand(self) -> int:
        """The query's strand outside of inversions."""
        first, last = self.pieces[0], self.pieces[-1]
        is_whole = total_length(self.covered) >= _NEARLY_ALL * len(self.target)
        is_opened = self.query.is_circular or (self.target.is_circular and is_whole)
        if first.strand == last.strand and not is_opened:
            return first.strand
        return 1 if sum(piece.strand * piece.matches for piece in self.pieces) >= 0 else -1

    def locate(self, place: int) -> tuple[int, Piece] | None:
        """Return the query's letter at a place on the target, if it covers that, and its piece."""
        if not any(start <= place < stop for start, stop in self.covered):
            return None
        piece = self.nearest_piece(place)
        run = max(int(piece.target.searchsorted(place, "right")) - 1, 0)
        at = piece.query.item(run) + place - piece.target.item(run)
        last = piece.query.item(run + 1) if run + 1 < len(piece.query) else len(self.query)
        at = max(min(at, last, len(self.query) - 1), 0)
        return self.query.flipped((at, at + 1), piece.strand)[0], piece

    def poor_matches(self) -> Iterator[Span]:
        """Yield the places where a trace agrees with the target, but too doubtfully to count."""
        record = self.query.record
        for piece in self.pieces if record.trace else ():
            quality = np.frombuffer((record.quality or "")[:: piece.strand].encode(), np.uint8)
            poor = np.flatnonzero(quality < _LEAST_QUALITY)
            runs = piece.query.searchsorted(poor, "right") - 1
            into = poor - piece.query[runs]
            places = (piece.target[runs] + into)[(runs >= 0) & (into < piece.lengths[runs])]
            yield from ((place, place + 1) for place in places.tolist())

    def nearest_piece(self, place: int) -> Piece:
        return min(
            self.pieces, key=lambda p: max(p.target_span[0] - place, place + 1 - p.target_span[1])
        )

    def _take(self, on_query: Span, on_target: Span, strand: int) -> None:
        start, stop, length = *on_query, len(self.query)
        spans = [on_query] if stop <= length else [(start, length), (0, stop - length)]
        self.used += [self.query.flipped(span, strand) for span in spans]
        self.covered.append(on_target)

    def _letters(self, span: Span, strand: int) -> str:
        letters = self.query.along(strand)
        return letters[slice(*span)] + letters[: max(span[1] - len(letters), 0)]

    def _compare(self, on_query: Span, on_target: Span, strand: int) -> None:
        changes = changes_in(*on_target, self._letters(on_query, strand), self.target)
        record = self.query.record
        if record.trace is None or record.quality is None:
            self._found += changes
            return
        quality = record.quality[::strand].encode()
        for change in changes:
            # An insertion or a deletion is no surer than the bases beside it.
            margin = len(change.ref) != len(change.alt)
            at = on_query[0] + change.start - on_target[0]
            scores = quality[max(at - margin, 0) : at + len(change.alt) + margin] or b"\0"
            score = min(scores) if len(scores) <= _FEW_LETTERS else median(scores)
            self._found.append(change if score >= SURE_QUALITY else doubted(change))

    def _neighbours(self) -> Iterator[tuple[Piece, Piece]]:
        """Yield each two pieces that follow each other in both sequences, in the target's order."""
        pieces, length = self.pieces, len(self.target)
        ranks = {piece: at for at, piece in enumerate(sorted(pieces, key=lambda p: p.target_span))}
        pairs = list(pairwise(pieces))
        # A circle has no ends, unless the two share only a part, such as a gene.
        sizes = sorted((len(self.query), length))
        shared = total_length(piece.target_span for piece in pieces)
        is_circle = self.query.is_circular and shared >= max(sizes[0] / 2, sizes[1] / 10)
        if is_circle or self._ends_meet():
            pairs += [(pieces[-1], pieces[0])]
        for first, second in pairs:
            before, after = (first, second)[:: first.strand]
            if first.strand != second.strand or (ranks[after] - ranks[before] - 1) % len(pieces):
                continue
            beyond = length - before.target_span[1] + after.target_span[0]
            is_near = self._is_dna and beyond <= _NEAR_END and after is not before
            if ranks[after] or self.target.is_circular or is_near:
                yield before, after

    def _ends_meet(self) -> bool:
        """Whether the query is a circle whose file does not say so."""
        if len(self.pieces) < 3:
            return False
        before, after = (self.pieces[-1], self.pieces[0])[:: self.pieces[0].strand]
        is_whole = (after.query_span[0], before.query_span[1]) == (0, len(self.query))
        return is_whole and before.target_span[1] == after.target_span[0]

    def _pass_last_gaps(self) -> None:
        for at, side in ((0, -1), (-1, 1)):
            piece = self.pieces[at]
            others = [each.target_span for each in self.pieces if each is not piece]
            spans = outside(others, (0, len(self.target)))
            free = next(span for span in spans if span[1] >= piece.target_span[1])
            way = side * piece.strand
            self.pieces[at] = past_last_gap(piece, way, self.query, self.target, free)

    def _double_peaks(self) -> Iterator[Change]:
        trace = self.query.record.trace
        if not (trace and trace.n_double and self.pieces):
            return
        piece = self.pieces[-1]
        strand, reach = piece.strand, self._reach.get((piece, piece.strand), 0)
        stop = self.query.flipped(piece.query_span, strand)[1] + reach
        calls = trace.calls[trace.kept.start + stop : trace.kept.stop + trace.n_double]
        place = piece.target_span[strand > 0] + strand * reach
        yield double_peaks(calls, place, strand, self.target)

    def _add_pieces_between(self) -> None:
        found = [
            piece
            for before, after in self._neighbours()
            for piece in pieces_between(before, after, self.query, self.target)
        ]
        self.pieces = in_query_order(self.pieces + found, self.query)

    def _join(self, before: Piece, after: Piece) -> None:
        first, last = before.query_span[1], after.query_span[0]
        start, stop = before.target_span[1], after.target_span[0]
        last += len(self.query) * (last < first)
        gaps = [((first, last), (start, stop))]
        if stop < start:
            # What lies across the target's origin is told as a change on each side of it.
            letters = self.target.letters
            ref, alt = letters[start:] + letters[:stop], self._letters((first, last), before.strand)
            _, tail = shared_ends(ref, alt)
            middle = first + min(len(letters) - start, len(alt) - min(tail, stop))
            if tail > stop:
                middle = last - stop
            gaps = [((first, middle), (start, len(letters))), ((middle, last), (0, stop))]
        for on_query, on_target in gaps:
            if on_query[0] > len(self.query):
                on_query = on_query[0] - len(self.query), on_query[1] - len(self.query)
            self._take(on_query, on_target, before.strand)
            self._compare(on_query, on_target, before.strand)

    def _extend_ends(self, joined: list[tuple[Piece, Piece]]) -> None:
        """Go on without gaps where a local alignment stopped short, at a change or at N."""
        joined_ends = {(before, 1) for before, _ in joined} | {(after, -1) for _, after in joined}
        free_query, free_target = outside(self.used, (0, len(self.query))), self.uncovered
        unread = "N" if self._is_dna else "X"
        for piece in self.pieces:
            for way in (1, -1):
                at, place = piece.query_span[way > 0], piece.target_span[way > 0]
                forward = self.query.flipped((at, at), piece.strand)[0]
                sides = (free_query, forward, way * piece.strand), (free_target, place, way)
                room, most = sorted(_room(*side) for side in sides)
                # Proteins that align may be far apart, so only ends that meet belong together.
                if not room or (piece, way) in joined_ends or (room < most and not self._is_dna):
                    continue
                alt = self.query.along(piece.strand)[slice(*_beyond(at, room, way))][::way]
                ref = self.target.letters[slice(*_beyond(place, room, way))][::way]
                # Beyond an N, nothing but their likeness says that letters are still in step.
                slack = 0 if unread in alt.rstrip(unread) else 2
                if not is_in_step(ref, alt, self.target.alphabet, slack):
                    n_unread = len(alt) - len(alt.lstrip(unread))
                    room = n_unread or shared_ends(ref, alt)[0]
                if room:
                    spans = _beyond(at, room, way), _beyond(place, room, way)
                    self._take(*spans, piece.strand)
                    self._compare(*spans, piece.strand)
                    for side in sides:
                        _fill(*side, room)
                    self._reach[piece, way] = room

    def _rearrangements(self, joined: list[tuple[Piece, Piece]]) -> Iterator[Change]:
        if len(self.pieces) <= len(joined) + 1 and len({p.strand for p in self.pieces}) < 2:
            return
        strand, links = self.strand, set(joined)
        blocks: list[list[Piece]] = []
        for piece in self.pieces[::strand]:
            if blocks and (blocks[-1][-1], piece)[:: piece.strand * strand] in links:
                blocks[-1].append(piece)
            else:
                blocks.append([piece])
        is_cut = (blocks[-1][-1], blocks[0][0])[:: blocks[0][0].strand * strand] in links
        if is_cut and len(blocks) > 1:
            blocks[0] = blocks.pop() + blocks[0]
        elif len(blocks) == 2 and blocks[0][0].strand != blocks[1][0].strand:
            # A read may cross only one end of an inversion, and that tells where both lie.
            left, right = blocks[0][-1], blocks[1][0]
            way = left.strand * strand
            edges = (
                p.target_span[way > 0] + way * self._reach.get((p, way), 0) for p in (left, right)
            )
            yield from self._inversion(*sorted(edges))
            return
        for block in blocks:
            for span in self._spans_of(block[::-1]) if block[0].strand != strand else ():
                yield from self._inversion(*span)
        starts = np.array([block[0].target_span[0] for block in blocks])
        if self.target.is_circular or any(a.target_span > b.target_span for a, b in joined):
            starts = (starts - starts[0]) % len(self.target)
        weights = [sum(piece.matches for piece in block) for block in blocks]
        in_order, place = _heaviest_rising(starts, weights), 0
        for at, block in enumerate(blocks):
            spans = self._spans_of(block[:: block[0].strand * strand])
            if at in in_order:
                place = spans[-1][1]
            else:
                yield Change(place, place, INSERTION, "", ",".join(map(location, spans)), MOVED)

    def _inversion(self, start: int, stop: int) -> Iterator[Change]:
        """Leave out the ends that read the same either way, so that all queries agree on it."""
        letters = self.target.letters
        while start < stop and letters[start] == reverse_complement(letters[stop - 1]):
            start, stop = start + 1, stop - 1
        if start < stop:
            yield whole_stretch(self.target, (start, stop), INVERSION)

    def _spans_of(self, block: list[Piece]) -> list[Span]:
        """Return where joined pieces lie on the target, in two spans if across its origin."""
        start = block[0].target_span[0] - self._reach.get((block[0], -1), 0)
        stop = block[-1].target_span[1] + self._reach.get((block[-1], 1), 0)
        return [(start, stop)] if start < stop else [(start, len(self.target)), (0, stop)]

    def _unaligned(self) -> Iterator[Change]:
        """Yield the query's other letters, each stretch placed beside the piece that it touches."""
        starts = [self.query.flipped(piece.query_span, piece.strand)[0] for piece in self.pieces]
        for span in (
            outside([*self.used, *self._taken], (0, len(self.query))) if self.pieces else ()
        ):
            n_before = bisect_left(starts, span[0])
            piece = self.pieces[max(n_before - 1, 0)]
            way = piece.strand * (1 if n_before else -1)
            place = piece.target_span[way > 0] + way * self._reach.get((piece, way), 0)
            letters = self._letters(self.query.flipped(span, piece.strand), piece.strand)
            if letters.strip("N") or not self._is_dna:
                yield Change(place, place, UNKNOWN, "", letters, NOT_ALIGNED)


def _beyond(at: int, length: int, way: int) -> Span:
    return (at, at + length) if way > 0 else (at - length, at)


def _touching(free: list[Span], at: int, way: int) -> int | None:
    index = bisect_left(free, (at, at)) - (way < 0)
    return index if 0 <= index < len(free) and free[index][way < 0] == at else None


def _room(free: list[Span], at: int, way: int) -> int:
    """Return how many free letters follow `at`, or precede it."""
    index = _touching(free, at, way)
    return 0 if index is None else free[index][1] - free[index][0]


def _fill(free: list[Span], at: int, way: int, length: int) -> None:
    if (index := _touching(free, at, way)) is not None:
        free[index : index + 1] = outside([_beyond(at, length, way)], free[index])


def _heaviest_rising(values: NDArray[np.int64], weights: list[int]) -> set[int]:
    """Return the indices of the rising subsequence with the most weight."""
    totals, previous = np.array(weights), [-1] * len(weights)
    for at in range(1, len(weights)):
        options = np.where(values[:at] < values[at], totals[:at], 0)
        if options.any():
            previous[at] = int(options.argmax())
            totals[at] += options[previous[at]]
    chosen, at = set(), int(totals.argmax())
    while at >= 0:
        chosen.add(at)
        at = previous[at]
    return chosen
