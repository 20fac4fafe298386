"""Which parts of a pair's matrix can hold a passage.

A seed is a run of tokens that both sides have. Seeds that follow each other closely on both sides
make a chain, so a chain passes over a changed literal or an inserted statement. The best chains
are cut into small windows. No two windows share a row or a column, so the cells to align grow only
with the length of the shorter side.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import WALL
from tilewave.similarity.measure.ngrams import hash_ngrams, is_whole

# A run that a submission repeats often says little about place, so a longer one stands in for it.
_SEED_SIZES = (4, 8, 16, 48)
_MOST_REPEATS = 4
# A run's size, hash and place make one number, since those are the quickest to sort.
_HASH_BITS, _PLACE_BITS = 40, 20
# About two statements.
_LONGEST_GAP = 32
_ROOMY_GAP = 16
_LOOK_BACK = 16
# A link in a chain costs this many tokens, and more for each that is changed or inserted. Where one
# side goes straight on, as past an inserted statement, the insertion costs no more than `_DETOUR`.
_LINK, _CHANGED, _DETOUR = 2, 2, 4
_WINDOW, _MARGIN = 40, 8

# Where it starts on each side, and its length.
_Seed = tuple[int, int, int]


class SeedIndex:
    """One submission's runs of all sizes, sorted by size and hash: `counts` are at `firsts`."""

    def __init__(self, codes: NDArray[np.int32]) -> None:
        self.pieces = (codes == WALL).cumsum()
        keys = []
        for kind, size in enumerate(_SEED_SIZES):
            places = np.flatnonzero(is_whole(codes, size))
            hashes = hash_ngrams(codes, size)[places] >> 64 - _HASH_BITS
            keys.append((kind << _HASH_BITS | hashes.astype(np.int64)) << _PLACE_BITS | places)
        hashes, self.places = np.divmod(np.sort(np.concatenate(keys)), 1 << _PLACE_BITS)
        self.firsts = np.flatnonzero(np.diff(hashes, prepend=-1))
        self.hashes, self.counts = hashes[self.firsts], np.diff(self.firsts, append=len(hashes))


def find_windows(a: SeedIndex, b: SeedIndex, least: int) -> list[list[int]]:
    """Return each window's start on both sides and then its stop, for chains worth `least`."""
    taken = bytearray(len(a.pieces)), bytearray(len(b.pieces))
    kept = []
    for chain in _chains(_seeds(a, b), a, b, least):
        parts = [part for part in _free_parts(chain, *taken) if part]
        if sum(size for part in parts for _, _, size in part) >= least:
            for corners in map(_corners, parts):
                kept.append(corners)
                for marks, start, stop in zip(taken, corners[0], corners[-1], strict=True):
                    marks[start:stop] = b"\1" * (stop - start)
    for corners in kept:
        for side, is_taken in enumerate(taken):
            start, stop = corners[0][side], corners[-1][side]
            start = max(start - _MARGIN, is_taken.rfind(1, max(start - _MARGIN, 0), start) + 1)
            beyond = is_taken.find(1, stop, stop + _MARGIN)
            stop = min(stop + _MARGIN, len(is_taken)) if beyond < 0 else beyond
            is_taken[start:stop] = b"\1" * (stop - start)
            corners[0][side], corners[-1][side] = start, stop
    return [start + stop for corners in kept for start, stop in pairwise(corners)]


def _seeds(a: SeedIndex, b: SeedIndex) -> NDArray[np.intp]:
    """Return the seeds by their start in `a`. Those that overlap on a diagonal are joined."""
    if not len(b.hashes):
        return np.zeros((0, 3), np.intp)
    in_b = b.hashes.searchsorted(a.hashes).clip(max=len(b.hashes) - 1)
    in_a = np.flatnonzero(b.hashes[in_b] == a.hashes)
    in_b, kinds = in_b[in_a], (a.hashes[in_a] >> _HASH_BITS).astype(np.intp)
    m, n, sizes = a.counts[in_a], b.counts[in_b], np.take(_SEED_SIZES, kinds)
    # Rare runs meet in every way. The rest meet in turn, if they are long or equally many.
    is_rare = np.maximum(m, n) <= _MOST_REPEATS
    counts = np.where(is_rare, m * n, np.minimum(m, n) * ((m == n) | (sizes == _SEED_SIZES[-1])))
    run = np.arange(len(counts)).repeat(counts)
    if not len(run):
        return np.zeros((0, 3), np.intp)
    turn = np.arange(len(run)) - (counts.cumsum() - counts)[run]
    rows = a.places[a.firsts[in_a][run] + np.where(is_rare[run], turn // n[run], turn)]
    columns = b.places[b.firsts[in_b][run] + turn % n[run]]
    # Each diagonal lies after the last on one line, where the seeds are plain intervals.
    starts = (columns - rows << 32) + rows
    starts, stops = np.sort(starts), np.sort(starts + sizes[run])
    is_first = np.concatenate([[True], starts[1:] > stops[:-1]])
    starts, stops = starts[is_first], stops[np.roll(is_first, -1)]
    rows = starts & 0xFFFFFFFF
    seeds = np.stack([rows, rows + (starts >> 32), stops - starts], axis=1).astype(np.intp)
    return np.asarray(seeds[rows.argsort(kind="stable")], np.intp)


def _chains(seeds: NDArray[np.intp], a: SeedIndex, b: SeedIndex, least: int) -> list[list[_Seed]]:
    """Return the chains that are worth at least `least` tokens, the best first."""
    rows, columns, sizes = seeds.T
    by_stop = (rows + sizes).argsort(kind="stable")
    nearest = (rows + sizes)[by_stop].searchsorted(rows + np.minimum(sizes, _MARGIN))
    places = nearest[:, None] - np.arange(1, _LOOK_BACK + 1)
    before = by_stop[places.clip(0)]
    across = columns[:, None] - (columns + sizes)[before]
    later, back = np.nonzero((places >= 0) & (abs(across) <= _LONGEST_GAP))
    earlier, across = before[later, back], across[later, back]
    down = rows[later] - (rows + sizes)[earlier]
    changed = np.minimum(down, across)
    inserted = abs(down - across)
    costs = _LINK + np.where(
        changed > 0, _CHANGED * changed + inserted, np.minimum(inserted, _DETOUR) - changed
    )
    is_link = (down <= _LONGEST_GAP) & (-changed < sizes[earlier]) & (costs < sizes[later] + least)
    for pieces, starts in ((a.pieces, rows), (b.pieces, columns)):
        is_link &= pieces[starts[earlier]] == pieces[starts[later]]
    worths, previous = sizes.tolist(), [-1] * len(seeds)
    links = (each[is_link].tolist() for each in (earlier, later, sizes[later] - costs))
    for source, seed, gain in zip(*links, strict=True):
        if worths[source] + gain > worths[seed]:
            worths[seed], previous[seed] = worths[source] + gain, source
    chains, used, listed = [], {-1}, seeds.tolist()
    ends = np.flatnonzero(np.array(worths) >= least).tolist()
    for last in sorted(ends, key=lambda seed: -worths[seed]):
        chain, seed = [], last
        while seed not in used:
            used.add(seed)
            chain.append(listed[seed])
            seed = previous[seed]
        if (worth := worths[last] - (worths[seed] if seed >= 0 else 0)) >= least:
            chains.append((worth, chain[::-1]))
    return [chain for _, chain in sorted(chains, key=lambda each: -each[0])]


def _free_parts(chain: Sequence[_Seed], rows: bytearray, columns: bytearray) -> Iterator[Any]:
    """Yield the stretches of a chain that no better one has taken on either side.

    A long gap ends a stretch too: what lies in it may have been moved there, and match elsewhere.
    """
    part: list[_Seed] = []
    row_stop = column_stop = 0
    for row, column, size in chain:
        first = max(row_stop - row, column_stop - column, 0)
        while first < size:
            free = (
                rows.find(0, row + first, row + size),
                columns.find(0, column + first, column + size),
            )
            if min(free) < 0:
                break
            if (skip := max(free[0] - row, free[1] - column)) > first:
                first = skip
                continue
            ends = (
                rows.find(1, row + first, row + size) - row,
                columns.find(1, column + first, column + size) - column,
            )
            stop = min((end for end in ends if end >= 0), default=size)
            gaps = rows[row_stop : row + first], columns[column_stop : column + first]
            if part and any(len(gap) >= _ROOMY_GAP or 1 in gap for gap in gaps):
                yield part
                part = []
            part.append((row + first, column + first, stop - first))
            row_stop, column_stop, first = row + stop, column + stop, stop
    yield part


def _corners(chain: Sequence[_Seed]) -> list[list[int]]:
    """Return the cells at which to cut a chain into windows, its two ends included."""
    corners = [list(chain[0][:2])]
    for row, column, size in chain:
        for step in range(0, max(size - _MARGIN, 1), _MARGIN):
            if max(row - corners[-1][0], column - corners[-1][1]) + step >= _WINDOW:
                corners.append([row + step, column + step])
    return [*corners, [row + size, column + size]]
