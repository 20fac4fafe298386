"""Finds the insertion or deletion at which a local alignment, or a clean trace, came to its end.

Here `ref` and `alt` are the target's letters and the query's, read outward from that end.
"""

from collections.abc import Iterator
from dataclasses import replace
from operator import ne

import numpy as np

from tilewave.alignment.changes.alleles import is_in_step, shared_ends
from tilewave.alignment.changes.pieces import FIRM_MATCH, MOST_CUT_BACK, Piece
from tilewave.alignment.changes.records import MIXED, UNKNOWN, Change, Side, Span
from tilewave.core.sequences import bases_of, reverse_complement

DOUBLE_PEAKS = "double peaks"

# The letters past a gap count if chance would match them so seldom, at any gap up to that length.
# It takes less if they bring both sequences to their ends at once.
_ODDS, _ODDS_IF_BOTH_END = 20_000, 4
# More letters than this past a gap are a hit of their own.
_MOST_PAST_GAP = 40
_LONGEST_DELETION, _LONGEST_SLIP = 50_000, 6
# Double peaks are explained by a shift under which nearly all of so many fit.
_LONGEST_SHIFT, _PEAKS_COMPARED, _MOST_UNFIT = 40, 24, 3


def past_last_gap(piece: Piece, way: int, query: Side, target: Side, free: Span) -> Piece:
    """Add the letters at the query's end that are too few to pay for the gap before them.

    `way` is 1 for the piece's right end, or -1. It may grow into the target's `free` span.
    """
    runs = piece.runs(slice(None, None, way))
    ends = [starts + runs.lengths * (way > 0) for starts in (runs.query, runs.target)]
    last = len(runs.lengths) - 1
    # The alignment may have run on past the gap by chance.
    is_near = np.abs(ends[1] - ends[1][-1]) <= MOST_CUT_BACK
    firm = np.flatnonzero((runs.lengths >= FIRM_MATCH) & is_near)[-1:].tolist()
    for run in dict.fromkeys([*firm, last] if runs.lengths[-1] else []):
        at, place = ends[0].item(run), ends[1].item(run)
        alt = _outward(query.along(piece.strand), at, way, len(query))
        room = min(abs(free[way > 0] - place), _LONGEST_DELETION)
        if alt and (found := _one_gap(_outward(target.letters, place, way, room), alt)):
            n_alt, n_ref, length = found
            back = length * (way < 0)
            added = at + way * n_alt - back, place + way * n_ref - back, length
            kept = (each[: run + 1] for each in (runs.query, runs.target, runs.lengths))
            on_query, on_target, lengths = (x[::way] for x in map(np.append, kept, added))
            return replace(piece, query=on_query, target=on_target, lengths=lengths)
    return piece


def double_peaks(calls: str, place: int, strand: int, target: Side) -> Change:
    """Say what makes a trace's `calls` double, which follow `place` along the target's `strand`."""
    ref = _outward(target.letters, place, strand, len(calls) + _LONGEST_SHIFT)
    calls = calls if strand > 0 else reverse_complement(calls)[::-1]
    pairs = [(bases_of(call), base) for call, base in zip(calls, ref, strict=False)]
    # One template is the target, so what is left of each peak is the other.
    other = "".join((bases.replace(base, "") or base)[0] for bases, base in pairs)
    head = shared_ends(ref, other)[0]
    has_target = is_in_step(ref[: len(pairs)], "".join(b * (b in s) or "-" for s, b in pairs))
    for shift in range(1, _LONGEST_SHIFT + 1) if has_target else ():
        for n_ref, n_alt in ((shift, 0), (0, shift)):
            same = ref[head + n_ref :][:_PEAKS_COMPARED], other[head + n_alt :][:_PEAKS_COMPARED]
            if min(map(len, same)) == _PEAKS_COMPARED and sum(map(ne, *same)) <= _MOST_UNFIT:
                start, stop = sorted((place + strand * head, place + strand * (head + n_ref)))
                added = other[head : head + n_alt][::strand]
                return Change(start, stop, MIXED, target.letters[start:stop], added)
    return Change(place, place, UNKNOWN, "", "N", DOUBLE_PEAKS)


def _outward(letters: str, at: int, way: int, length: int) -> str:
    return letters[at : at + length] if way > 0 else letters[max(at - length, 0) : at][::-1]


def _one_gap(ref: str, alt: str) -> tuple[int, int, int] | None:
    """Return the letters that a gap skips in `alt` and in `ref`, and how many match after it."""
    if sum(map(ne, ref, alt)) < 2:
        return None
    head = shared_ends(ref, alt)[0]
    ref, alt = ref[head:], alt[head:]
    for n_alt, n_ref, length in _gaps(ref, alt):
        size, past = n_alt + n_ref, alt[n_alt : n_alt + length]
        both_end = n_alt + length == len(alt) and n_ref + length == len(ref)
        is_sure = 4**length >= size * (_ODDS_IF_BOTH_END if both_end else _ODDS)
        # A poly-A tail matches any run of A, however far off.
        is_plain = "N" in alt or (size > _LONGEST_SLIP and len(set(past)) < 3 - both_end)
        if is_sure and not is_plain and (both_end or not is_in_step(ref, alt)):
            return head + n_alt, head + n_ref, length
    return None


def _gaps(ref: str, alt: str) -> Iterator[tuple[int, int, int]]:
    if len(alt) <= _MOST_PAST_GAP and (at := ref.find(alt)) > 0:
        yield 0, at, len(alt)
    if len(ref) <= _MOST_PAST_GAP and (at := alt.find(ref)) > 0:
        yield at, 0, len(ref)
    for length in range(min(len(alt) - 1, len(ref), _MOST_PAST_GAP), 0, -1):
        if alt.endswith(ref[:length]):
            yield len(alt) - length, 0, length
