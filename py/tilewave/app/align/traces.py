"""The reads at one base of the target, with their traces, laid out base by base under it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.changes.clone import Clone
from tilewave.alignment.changes.pair import SURE_QUALITY, PairChanges
from tilewave.alignment.changes.pieces import Piece
from tilewave.core.plurals import counted
from tilewave.core.sequences import PHRED_OFFSET, Trace, reverse_complement

# This many of the target's bases show on each side of the chosen one.
_REACH = 14
_WIDTH = 2 * _REACH + 1
_POINTS_PER_BASE = 12
_MOST_READS = 6
# More letters than this of one insertion would cover each other.
_MOST_INSERTED = 2


def describe_base(clone: Clone, place: int) -> dict[str, Any]:
    """A row's `letters` each have a text, a place as a share of the row's width, and a look."""
    reads, letters = list(_reads_at(clone, place)), clone.target.letters
    # Those that show a change come first, since not all may be shown.
    near = (each for each in clone.findings if each.change.start <= place <= each.change.stop)
    differing = {read for each in near for read in each.reads}
    reads.sort(key=lambda read: read[0] not in differing)
    about = f"{counted(len(reads), 'read')} here" if reads else "No read covers this base"
    places = range(max(place - _REACH, 0), min(place + _REACH + 1, len(letters)))
    return {
        "about": about + (f"; {_MOST_READS} are shown" if len(reads) > _MOST_READS else ""),
        "target": {
            "name": clone.target.record.name,
            "letters": [(letters[at], _share(at - place), "") for at in places],
        },
        "reads": [_describe_read(*read[1:], place) for read in reads[:_MOST_READS]],
    }


def _reads_at(clone: Clone, place: int) -> Iterator[tuple[int, PairChanges, int, Piece]]:
    for index, listing in clone.reads.items():
        if listing.pair and (found := listing.pair.locate(place)):
            yield index, listing.pair, *found


def _describe_read(pair: PairChanges, at: int, piece: Piece, place: int) -> dict[str, Any]:
    record, strand = pair.query.record, piece.strand
    trace, quality = record.trace, record.quality or ""
    calls, trimmed = (trace.calls, trace.kept.start) if trace else (pair.query.letters, 0)
    about = [f"base {at + trimmed + 1:,}"] + ["reversed"] * (strand < 0)
    about += [f"quality {ord(quality[at]) - PHRED_OFFSET}"] if quality else []
    # Along each run of matches, the read keeps step with the target. Between them it is stretched.
    on_target, on_read = (_knots(starts, piece.lengths) for starts in (piece.target, piece.query))
    offsets = np.linspace(-_REACH - 0.5, _REACH + 0.5, _WIDTH * _POINTS_PER_BASE + 1)
    along = np.interp(place + offsets, on_target, on_read)
    shown = np.arange(np.ceil(along[0]), along[-1]).astype(int)
    columns = np.interp(shown, on_read, on_target) - place
    crowding = columns.searchsorted(columns + 0.5) - columns.searchsorted(columns - 0.5)
    letters = []
    for index, column, crowd in zip(shown.tolist(), columns.tolist(), crowding, strict=True):
        own = index if strand > 0 else len(pair.query) - 1 - index
        if 0 <= own + trimmed < len(calls) and crowd <= _MOST_INSERTED + 1:
            letter = calls[own + trimmed]
            is_poor = trace and not (0 <= own < len(quality) and ord(quality[own]) >= SURE_QUALITY)
            letter = letter if strand > 0 else reverse_complement(letter)
            letters.append((letter, _share(column), "poor" if is_poor else ""))
    for column in range(-_REACH, _REACH + 1):
        if not (np.abs(columns - column) <= 0.5).any():
            letters.append(("–", _share(column), ""))
    forward = along if strand > 0 else len(pair.query) - 1 - along
    return {
        "name": record.name,
        "about": ", ".join(about),
        "letters": letters,
        "curves": _curves(trace, forward + trimmed, strand) if trace else None,
    }


def _knots(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the edges of the runs, and one far beyond each end, where no gap is assumed."""
    edges = np.stack((starts, starts + lengths), axis=1).ravel() - 0.5
    # An insertion has no width in the target, so it borrows some from the bases beside it.
    edges += np.outer(np.minimum(lengths, 1), (0.45, -0.45)).ravel()
    return np.concatenate(([edges[0] - 1e9], edges, [edges[-1] + 1e9]))


def _share(column: float) -> float:
    return round(0.5 + column / _WIDTH, 4)


def _curves(trace: Trace, bases: NDArray[np.float64], strand: int) -> dict[str, list[int]]:
    """Return each channel's signal, in percent, at these places among the calls."""
    times = np.interp(bases, np.arange(len(trace.peaks)), trace.peaks)
    samples = np.arange(trace.signal.shape[1])
    curves = np.array([np.interp(times, samples, channel) for channel in trace.signal])
    # A blob of dye would flatten every peak beside it.
    tallest = curves.max(axis=0)
    top = max(min(tallest.max(), 4 * np.median(tallest)), 1)
    percents = np.clip(100 * curves / top, 0, 100).round().astype(int)
    return dict(zip("ACGT", percents[::strand].tolist(), strict=True))
