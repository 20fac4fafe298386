"""Local scores with linear gaps and no table, an anti-diagonal at a time.

No cell of an anti-diagonal needs another, so there is no running maximum to take, and 16 bits are
enough. Arrays have a row for each token and a column for each window, which keeps slices in one
piece. This is several times quicker than `Rows` on the many small pairs of a class.
"""

import numpy as np

from tilewave.alignment.exact.cpu.rows import Cells, gather
from tilewave.alignment.exact.engine import EngineSettings
from tilewave.alignment.exact.records import WALL
from tilewave.alignment.exact.windows import END, Ends, Packed, Windows, areas

_TOP = np.iinfo(np.int16).max
_DIAGONALS_PER_REPORT = 512
_FEW_ROWS = 48


def suits(settings: EngineSettings, windows: Windows) -> bool:
    costs = settings.costs
    if settings.mode != "local" or costs.table is not None or costs.gap_open != costs.gap_extend:
        return False
    longest = int(np.minimum(windows["n_rows"], windows["n_columns"]).max(initial=0))
    reach = (longest + 1) * abs(costs.highest) + abs(costs.lowest) + costs.gap_open
    return reach <= _TOP and not windows["n_blocked"].any()


async def best_cells(
    settings: EngineSettings, rows: Packed, columns: Packed, windows: Windows
) -> Ends:
    costs = settings.costs
    down = _side(rows, windows["row_start"] + windows["top"], windows["n_rows"])
    # Going down an anti-diagonal goes left, so the columns are kept from last to first.
    across = _side(columns, windows["column_start"] + windows["left"], windows["n_columns"])
    across = across[::-1].copy()
    down_caps, across_caps = ((side != WALL) * np.int16(_TOP) for side in (down, across))
    n_rows, n_columns = len(down), len(across)
    # Item i + 1 is the cell in row i. What lies outside the matrix is never written, and stays 0.
    older, old, new, scratch, zeros = np.zeros((5, n_rows + 1, len(windows)), np.int16)
    bonus = np.int16(costs.match - costs.mismatch)
    ends = np.zeros(len(windows), END)
    to_reach = np.ones(len(windows), np.int16)
    n_diagonals = n_rows + n_columns - 1
    cells_per_diagonal = areas(windows).sum() / n_diagonals
    for start in range(0, n_diagonals, _DIAGONALS_PER_REPORT):
        band = range(start, min(start + _DIAGONALS_PER_REPORT, n_diagonals))
        for diagonal in band:
            first, stop = max(diagonal - n_columns + 1, 0), min(diagonal + 1, n_rows)
            shift = n_columns - 1 - diagonal
            own, facing = slice(first, stop), slice(first + shift, stop + shift)
            h, gapped = new[first + 1 : stop + 1], scratch[own]
            np.multiply(down[own] == across[facing], bonus, out=h)
            h += older[own]
            h += costs.mismatch
            np.maximum(old[own], old[first + 1 : stop + 1], out=gapped)
            gapped -= costs.gap_open
            np.maximum(h, gapped, out=h)
            np.maximum(h, zeros[own], out=h)
            h &= down_caps[own]
            h &= across_caps[facing]
            peaks = _peaks(h)
            (rivals,) = (peaks >= to_reach).nonzero()
            if len(rivals):
                # Among equals the smallest column wins, which here is the last row.
                row = stop - h[::-1, rivals].argmax(axis=0)
                column = diagonal + 2 - row
                wins = (peaks[rivals] > ends["score"][rivals]) | (column < ends["column"][rivals])
                winners = rivals[wins]
                ends["score"][winners] = to_reach[winners] = peaks[winners]
                ends["row"][winners], ends["column"][winners] = row[wins], column[wins]
            older, old, new = old, new, older
        await settings.on_cells(cells_per_diagonal * len(band))
    return ends


def _side(packed: Packed, firsts: Cells, sizes: Cells) -> Cells:
    tokens = gather(packed.tokens, firsts, sizes, WALL).T
    is_narrow = tokens.min() >= -_TOP and tokens.max() <= _TOP
    return np.ascontiguousarray(tokens, np.int16 if is_narrow else np.int32)


def _peaks(h: Cells) -> Cells:
    """Return `h.max(axis=0)`, which by itself is slow on many short rows: fold them first."""
    while len(h) > _FEW_ROWS:
        half = (len(h) + 1) // 2
        h = np.maximum(h[:half], h[-half:])
    peaks: Cells = h.max(axis=0)
    return peaks
