"""The exact kernel's wave of tiles as a recording."""

from functools import partial

import numpy as np

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Costs
from tilewave.alignment.exact.trace import STOP, ExactTrace, trace_exact
from tilewave.core.run import RunOptions
from tilewave.grid.recording import (
    ARROWS,
    BEST_CHAIN,
    SETTLED,
    SETTLING,
    Explanation,
    Frame,
    Recording,
    cell_title,
    letters_of,
)

_ABOUT = (
    "The tiles of one anti-diagonal do not depend on each other, so a GPU can do them all at once. "
    "The kernel keeps only their borders: each number here comes from running it up to that cell."
)
_MARKS = {STOP: 0, INSERTION: 1, DELETION: 2, DIAGONAL: 3}


async def exact_recording(
    first: str, second: str, costs: Costs, tile: int, run: RunOptions
) -> Recording:
    trace = await trace_exact([*map(ord, first)], [*map(ord, second)], costs, tile, run)
    return Recording(
        "Exact Smith-Waterman",
        _ABOUT,
        letters_of(first),
        letters_of(second),
        {"score": "Score (H)", "direction": "Move code"},
        {
            "settled": "Settled",
            "settling": "This anti-diagonal",
            "untouched": "Untouched",
            "best": "Best alignment",
        },
        _frames(trace, tile),
        partial(_explain, trace, first, second, costs),
        trace.run,
        tile,
    )


def _frames(trace: ExactTrace, tile: int) -> list[Frame]:
    marks = np.vectorize(_MARKS.get)(trace.moves)
    frames = [Frame("Start", "The letters are loaded. No tile has run.")]
    count = int(trace.diagonals.max()) + 1
    for diagonal in range(count):
        done = trace.diagonals <= diagonal
        n_tiles = int((trace.diagonals[::tile, ::tile] == diagonal).sum())
        tiles = "one tile" if n_tiles == 1 else f"{n_tiles} independent tiles"
        layers = {
            "score": trace.scores[done],
            "direction": trace.moves[done],
            "mark": marks[done],
            "state": np.where(trace.diagonals[done] == diagonal, SETTLING, SETTLED),
        }
        caption = f"Anti-diagonal {diagonal + 1} of {count}: {tiles}."
        frames.append(Frame("Tiles", caption, done, dict(layers)))
    lit = np.zeros(trace.scores.shape, np.uint8)
    for cell in trace.path:
        lit[cell] = BEST_CHAIN
    caption = f"The walk back from the best cell, which scores {trace.scores.max()}."
    if not trace.path:
        caption = "No cell scores above 0, so there is no alignment."
    return [*frames, Frame("Traceback", caption, (), {"state": SETTLED, "lit": lit})]


def _explain(
    trace: ExactTrace, first: str, second: str, costs: Costs, step: int, row: int, column: int
) -> Explanation:
    title = cell_title(letters_of(first), letters_of(second), row, column)
    if trace.diagonals[row, column] >= step:
        return Explanation(title, [], [], "The wave has not reached this tile yet.")
    scores = np.pad(trace.scores, ((1, 0), (1, 0)))

    def best_gap(parents: list[int]) -> tuple[int, int]:
        """A gap may open at any earlier cell of the row or column, nearest first."""
        gaps = [(h, -costs.gap_open - n * costs.gap_extend) for n, h in enumerate(parents)]
        return max(gaps, key=sum)

    pair = costs.match if first[row] == second[column] else costs.mismatch
    candidates = [
        ("here", (0, 0)),
        ("north", best_gap(scores[row::-1, column + 1].tolist())),
        ("west", best_gap(scores[row + 1, column::-1].tolist())),
        ("north-west", (int(scores[row, column]), pair)),
    ]
    rows = [
        [name, str(parent), f"{change:+}", arrow, str(parent + change)]
        for (name, (parent, change)), arrow in zip(candidates, ARROWS, strict=True)
    ]
    winner = _MARKS[int(trace.moves[row, column])]
    rows.append(["result", "", "", ARROWS[winner], str(trace.scores[row, column])])
    note = (
        "The result is read back, and the candidates are worked out from the scores read back. "
        "“Here” starts afresh at 0. A gap comes from the best cell anywhere to the north or west."
    )
    return Explanation(title, ["Parent", "From", "Change", "Move", "Score"], rows, note, winner)
