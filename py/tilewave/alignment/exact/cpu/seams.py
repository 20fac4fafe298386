"""Finds, with Opal, the stretches of a long sequence that can hold a pair's best local alignment.

The sequence is cut into overlapping pieces, one to a lane. An overlap is a seam. Aligning all of a
seam costs more than a chance alignment has, unless the sequences are related there. Where no path
can arrive with enough to pay for it, the pieces on its two sides are separate problems.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from math import ceil

import numpy as np

from tilewave.alignment.exact.cpu import opal
from tilewave.alignment.exact.cpu.rows import Cells
from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.sequences import EncodedSequences

_SEAM = 192
# From one piece to the next.
_STEPS = 512, 4096
# What a marker letter scores against any other. It is more than a seam usually costs.
_MARKER_SCORE = 2000


def suits(costs: Costs, n_whole: int, n_cut: int) -> bool:
    return opal.suits(
        costs, n_whole * n_cut, n_cut // _step(n_cut), n_spare_letters=1
    ) and n_whole <= opal.longest_query(_step(n_cut) + _SEAM)


async def stretches(
    costs: Costs, whole: Cells, cut: Cells, on_cells: Callable[[float], Awaitable[None]]
) -> list[tuple[range, int]]:
    """Return stretches of `cut`, each with the most that it can score. A best path is in one.

    `costs` has `whole` as the query.
    """
    step = _step(len(cut))
    starts = range(0, len(cut) - _SEAM, step)
    pieces = [cut[at : at + step + _SEAM].tobytes() for at in starts]
    share = len(cut) / (len(cut) + 2 * _SEAM * len(pieces))

    async def report(n_cells: float) -> None:
        await on_cells(share * n_cells)

    scores = await _scores(costs, whole.tobytes(), pieces, report)
    crossings = await _crossings(costs, whole.tobytes(), [x[:_SEAM] for x in pieces], report)
    found: list[tuple[range, int]] = []
    most = 0
    for start, piece, score, crossing in zip(starts, pieces, scores, crossings, strict=True):
        carried = max(most + crossing, 0) if found else 0
        most, stop = carried + score, start + len(piece)
        if carried:
            before, highest = found.pop()
            found.append((range(before.start, stop), max(highest, most)))
        else:
            found.append((range(start, stop), most))
    return found


async def _crossings(
    costs: Costs, whole: bytes, seams: list[bytes], on_cells: Callable[[float], Awaitable[None]]
) -> list[int]:
    """Return the most that a path scores from one end of each seam to the other.

    A marker at each end draws a local alignment across the seam.
    """
    assert costs.table is not None
    marker = bytes([len(costs.table)])
    marked = replace(costs, table=np.pad(costs.table, (0, 1), constant_values=_MARKER_SCORE))
    seams = [marker + seam + marker for seam in seams]
    scores = await _scores(marked, whole[:1] + whole + whole[:1], seams, on_cells)
    # A path may come in a gap that is open already.
    return [score - 2 * _MARKER_SCORE + costs.gap_open for score in scores]


async def _scores(
    costs: Costs, query: bytes, targets: list[bytes], on_cells: Callable[[float], Awaitable[None]]
) -> list[int]:
    sides = EncodedSequences([query], costs), EncodedSequences(targets, costs)
    (ends,) = await opal.best_cells(costs, *sides, on_cells, scores_only=True)
    scores: list[int] = ends["score"].tolist()
    return scores


def _step(length: int) -> int:
    return int(np.clip(ceil(length / opal.LANES), *_STEPS))
