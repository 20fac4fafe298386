"""Judges a Sanger read by its peaks: which are mixed, how sure each is, and what to trim."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tilewave.core.plurals import counted
from tilewave.core.records import Records
from tilewave.core.sequences import BASE_SETS, IUPAC_CODES, MAX_PHRED, PHRED_OFFSET, Record, Trace

Floats = NDArray[np.float64]

# A second peak is a second base if it has this share of the first's height, and stands this many
# times above the second peaks around it.
_MIXED_SHARE, _ABOVE_NOISE = 0.3, 3.5
_NEIGHBOURS = 10
# Unincorporated dye makes a blob that is far taller than the peaks around it.
_BLOB_HEIGHT = 3.0
# Mott's rule keeps the stretch in which the chance of error stays furthest below this.
_TRIM_ERROR = 0.05
_SHORTEST_READ = 20
# Two templates that fall out of step double three peaks in four, where those before were single.
_DOUBLE_SHARE = 0.2
_SINGLES_BEFORE, _DOUBLES_AFTER, _DOUBLES_CALLED = 25, 40, 100
_BITS = np.array([1, 2, 4, 8], np.uint8)


def clean_read(
    calls: bytes, quality: NDArray[np.uint8], signal: NDArray[np.int16], peaks: NDArray[np.intp]
) -> tuple[Trace, str]:
    """Return the trace, and the FASTQ qualities of the calls that it keeps.

    A call has an ambiguity code only if its peak is mixed. The base caller's others become N.
    """
    heights = np.maximum(signal[:, peaks].T, 0) + 1.0
    order = np.argsort(-heights, axis=1, kind="stable")
    first, second = np.take_along_axis(heights, order[:, :2], 1).T
    called = np.frombuffer(calls.translate(BASE_SETS), np.uint8)
    is_blob = first > _BLOB_HEIGHT * np.median(_around(first, _NEIGHBOURS), axis=1)
    both = _BITS[order[:, 0]] | _BITS[order[:, 1]]
    noise = np.quantile(_around(second / first, _NEIGHBOURS), 0.8, axis=1)
    is_mixed = (second / first >= np.maximum(_MIXED_SHARE, _ABOVE_NOISE * noise)) & (
        called & both > 0
    )
    unevenness = _unevenness(peaks)
    is_mixed &= ~_around(is_blob, 2).any(axis=1) & (unevenness < 0.35)
    for at in np.flatnonzero(is_mixed).tolist():
        is_mixed[at] = all(_has_peak(signal[base], peaks, at) for base in order[at, :2])
    sets = np.where(is_mixed, both, np.where(np.isin(called, _BITS), called, 15))
    scores = quality.astype(float)
    if np.ptp(quality) == 0 and quality[0] < 10:
        scores = _estimated_quality(heights, sets, is_blob, unevenness)
    # A base caller doubts a mixed peak because it is mixed, so its neighbours speak for it.
    scores = np.where(is_mixed, np.median(_around(scores, 5), axis=1), scores)
    scores = np.where(sets == 15, np.minimum(scores, 5), scores)
    is_double = _is_double(signal, peaks, heights, order) & (unevenness < 0.35)
    onset = _onset(is_double, first + second)
    kept = _best_stretch(_TRIM_ERROR - 10 ** (-scores[:onset] / 10))
    n_double = 0
    if kept and onset < len(peaks) and onset - kept.stop <= _NEIGHBOURS:
        n_double = min(_DOUBLES_CALLED, len(peaks) - kept.stop)
        after = slice(kept.stop, kept.stop + n_double)
        sets[after] = np.where(is_double, both, _BITS[order[:, 0]])[after]
    letters = "".join(IUPAC_CODES[each] for each in sets.tolist())
    phred = np.clip(scores[kept.start : kept.stop], 0, MAX_PHRED).astype(np.uint8) + PHRED_OFFSET
    return Trace(signal, peaks, letters, kept, n_double), phred.tobytes().decode()


def trimming_note(*sides: Sequence[Record]) -> str:
    """Say what was done to the traces among the records, if there are any."""
    traces = [trace for side in sides for trace in Records.of(side).traces]
    if not traces:
        return ""
    n_kept, n_called = (sum(len(getattr(t, part)) for t in traces) for part in ("kept", "calls"))
    return (
        f"Trimmed {counted(len(traces), 'trace')} by quality, to {n_kept:,} of {n_called:,} bases."
    )


def _around(values: NDArray[np.generic], reach: int) -> Floats:
    """Return a row for each value, with those up to `reach` away."""
    padded = np.pad(values.astype(np.float64), reach, "symmetric")
    return sliding_window_view(padded, 2 * reach + 1)


def _unevenness(peaks: NDArray[np.intp]) -> Floats:
    """Return by what share the steps beside each peak stray from the usual step there."""
    if len(peaks) < 2:
        return np.ones(len(peaks))
    steps = np.diff(peaks)
    usual = np.maximum(np.median(_around(steps, _NEIGHBOURS), axis=1), 1)
    strays = np.pad(np.abs(steps / usual - 1), 1, "edge")
    found: Floats = np.maximum(strays[:-1], strays[1:])
    return found


def _has_peak(channel: NDArray[np.int16], peaks: NDArray[np.intp], at: int) -> bool:
    """Whether a channel peaks under this call, and is not just the flank of the next peak."""
    if not 0 < at < len(peaks) - 1:
        return False
    reach = max((peaks[at + 1] - peaks[at - 1]) // 6, 1)
    window = channel[max(peaks[at] - reach, 0) : peaks[at] + reach + 1]
    return bool(0 < window.argmax() < len(window) - 1)


def _is_double(
    signal: NDArray[np.int16], peaks: NDArray[np.intp], heights: Floats, order: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Return which calls have just two peaks. The flank of a neighbour is none."""
    first, second, third = np.take_along_axis(heights, order[:, :3], 1).T
    padded = np.pad(peaks, 1, "edge")
    beside = [signal[order[:, 1], (peaks + other) // 2] for other in (padded[:-2], padded[2:])]
    is_tall = (second >= _DOUBLE_SHARE * first) & (second >= 2 * third)
    return np.asarray(is_tall & (second > np.maximum(*beside)))


def _onset(is_double: NDArray[np.bool_], heights: Floats) -> int:
    """Return the call from which strong peaks are double, or else the number of calls."""
    for at in np.flatnonzero(is_double[:-_DOUBLES_AFTER]).tolist():
        before, after = slice(at - _SINGLES_BEFORE, at), slice(at, at + _DOUBLES_AFTER)
        if (
            at >= _SINGLES_BEFORE
            and is_double[before].sum() <= 3
            and min(is_double[after].mean(), is_double[after][:_NEIGHBOURS].mean()) >= 0.5
            and 2 * np.median(heights[after]) >= np.median(heights[before])
        ):
            return int(at)
    return len(is_double)


def _estimated_quality(
    heights: Floats, sets: NDArray[np.uint8], is_blob: NDArray[np.bool_], unevenness: Floats
) -> Floats:
    """Stand in for missing qualities, by what phred looks at: uncalled peaks, and spacing.

    This orders the calls and finds the clean stretch. It is no calibrated chance of error.
    """
    is_called = sets[:, None] & _BITS > 0
    share = np.where(is_called, 0, heights).max(axis=1) / np.where(is_called, heights, 1).max(
        axis=1
    )
    share = np.where((sets == 15) | is_blob, 1, np.minimum(share, 1))
    doubt = np.maximum.reduce(
        [
            share,
            0.6 * _around(share, 2).max(axis=1),
            1.6 * _around(share, 5).mean(axis=1),
            unevenness,
        ]
    )
    return np.asarray(np.interp(doubt, [0.1, 0.45, 0.7, 1], [45, 20, 12, 5]))


def _best_stretch(gains: Floats) -> range:
    """Return the stretch with the largest sum, or none if that is too short to be a read."""
    totals = np.concatenate(([0], np.cumsum(gains)))
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    start = int(np.argmin(totals[: stop + 1]))
    return range(start, stop) if stop - start >= _SHORTEST_READ else range(0)
