"""The classic kernels' passes as a recording."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tilewave.alignment.classic.records import (
    DIRECTION,
    MATCH,
    NORTH_WEST,
    NULL,
    SCORE,
    TERMINUS,
    ClassicSettings,
)
from tilewave.alignment.classic.trace import ClassicTrace, candidates, trace_classic
from tilewave.core.run import RunOptions
from tilewave.grid.recording import (
    ARROWS,
    BEST_CHAIN,
    OTHER_CHAIN,
    SETTLED,
    SETTLING,
    UNTOUCHED,
    Explanation,
    Frame,
    Recording,
    cell_title,
    letters_of,
)

_ABOUT = (
    "Every cell of a tile is computed on every pass, from its neighbours of the pass before, so "
    "the answer spreads as a wave. A gap move also scores its match: this is not Smith-Waterman."
)
_CHANNELS = {
    "score": "Chain score (alpha)",
    "match": "Match score (red)",
    "terminus": "Terminus (green)",
    "direction": "Direction (blue)",
    "peak": "Peak of its chain",
}
_RGBA = {"match": MATCH, "terminus": TERMINUS, "direction": DIRECTION, "score": SCORE}
# Every stray match is a chain, so only those worth this many are lit beside the best.
_LIT_FROM_MATCHES = 3


async def classic_recording(
    first: str, second: str, settings: ClassicSettings, run: RunOptions
) -> Recording:
    down, across = (np.array([*map(ord, text)], np.int32) for text in (first, second))
    trace = await trace_classic(down, across, settings, run)
    rows, columns = letters_of(first), letters_of(second)
    least = _LIT_FROM_MATCHES * settings.match
    return Recording(
        "Classic (not Smith-Waterman)",
        _ABOUT,
        rows,
        columns,
        _CHANNELS,
        {
            "settled": "Settled",
            "settling": "Settling",
            "untouched": "Untouched since seeding",
            "best": "Best chain",
            "chain": f"Chains gaining {least} or more",
        },
        [*_passes(trace), _chains(trace, least)],
        partial(_explain, trace, rows, columns),
        trace.run,
        settings.tile,
    )


def _passes(trace: ClassicTrace) -> Iterator[Frame]:
    tile, n_tiles = 0, sum(frame.pass_number == 0 for frame in trace.frames)
    for frame in trace.frames:
        number, shape = frame.pass_number, frame.cells.shape[:2]
        if number == 0:
            tile, touched = tile + 1, np.zeros(shape, bool)
        depth = np.indices(shape).sum(axis=0)
        touched |= (frame.cells != frame.seeds).any(axis=-1)
        touched |= (depth == number) & (number > 0)
        layers = {name: frame.cells[..., channel] for name, channel in _RGBA.items()}
        layers["mark"] = layers["direction"]
        layers["state"] = np.select([depth < number, touched], [SETTLED, SETTLING], UNTOUCHED)
        place = np.s_[frame.rows.start : frame.rows.stop, frame.columns.start : frame.columns.stop]
        doing = (
            f"pass {number} of {sum(shape)}."
            if number
            else "each cell gets its match score, and the edges are seeded from finished tiles."
        )
        stage = "smithwaterman" if number else "initializeSpace"
        yield Frame(stage, f"Tile {tile} of {n_tiles}: {doing}", place, dict(layers))


def _chains(trace: ClassicTrace, least: int) -> Frame:
    lit = np.zeros(trace.cells.shape[:2], np.uint8)
    for rank, chain in enumerate(trace.chains):
        if rank == 0 or chain.score >= least:
            lit[tuple(chain.cells.T)] = OTHER_CHAIN if rank else BEST_CHAIN
    caption = "No cell scores above 0, so there is no chain."
    if trace.chains:
        caption = f"Each peak is carried back along the arrows. The best is {trace.chains[0].peak}."
    return Frame("chain", caption, (), {"lit": lit, "peak": trace.links[..., SCORE]})


def _explain(
    trace: ClassicTrace, rows: list[str], columns: list[str], step: int, row: int, column: int
) -> Explanation:
    title, so_far = cell_title(rows, columns, row, column), trace.frames[: step + 1]
    if not any(row in frame.rows and column in frame.columns for frame in so_far):
        return Explanation(title, [], [], "The wave has not reached this tile yet.")
    table = candidates(trace, len(so_far) - 1, row, column)
    *offers, result = table
    skip = trace.settings.skip
    outside = _parents_in_other_tiles(trace, row, column)
    texts = [
        [
            each.name,
            "see here" if each.name in outside else str(each.parent_score or "null"),
            f"{each.match:+}",
            str(-skip) if each.direction not in (NULL, NORTH_WEST) else "",
            ARROWS[each.direction],
            str(each.score),
        ]
        for each in table
    ]
    chosen = (result.direction, result.score)
    winner = next((n for n, c in enumerate(offers) if (c.direction, c.score) == chosen), None)
    note = (
        "The highest score wins; a tie goes to north-west, then west, then north. “Here” is the "
        f"seed from neighbouring tiles. Terminus (points lost since the peak): {result.terminus}."
    )
    if result.direction == NULL and max(each.score for each in offers) > 0:
        note = (
            "The best candidate does not stand here: it has not been computed yet, or it has "
            f"fallen {trace.settings.terminus} or more below its chain's peak, which ends a chain."
        )
        winner = None
    if outside:
        note += (
            f" Parents in another tile ({', '.join(outside)}) count as null on each pass: the best "
            "of them arrives once, as “here”."
        )
    header = ["Parent", "From", "Match", "Skip", "Dir", "Score"]
    return Explanation(title, header, texts, note, winner)


def _parents_in_other_tiles(trace: ClassicTrace, row: int, column: int) -> list[str]:
    tile = next(each for each in trace.frames if row in each.rows and column in each.columns)
    above, left = 0 < row == tile.rows.start, 0 < column == tile.columns.start
    across = {"north": above, "west": left, "north-west": (above or left) and row and column}
    return [name for name, is_across in across.items() if is_across]
