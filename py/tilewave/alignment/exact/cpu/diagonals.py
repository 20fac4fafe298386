"""Local scores of many small pairs, an anti-diagonal at a time.

No cell of an anti-diagonal needs another, so there is no running maximum to take, and 16 bits are
enough. Arrays have a row for each token and a column for each window, which keeps slices in one
piece. This is several times quicker than `Rows` on the pairs of a class, or on a database.
"""

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.cpu.rows import Cells, gather
from tilewave.alignment.exact.engine import EngineSettings
from tilewave.alignment.exact.records import WALL, Costs
from tilewave.alignment.exact.windows import (
    END,
    Ends,
    Packed,
    Windows,
    areas,
    pad_token,
    padded_table,
)

_TOP = np.iinfo(np.int16).max
_DIAGONALS_PER_REPORT = 512
_FEW_ROWS = 48
# With a table, scores are looked up for a row of windows at once, so it must not be short.
LEAST_TARGETS = 16


def groups(settings: EngineSettings, windows: Windows) -> list[NDArray[np.intp]]:
    """Return the windows that suit, in groups that may share a batch: with a table, by query."""
    costs = settings.costs
    if settings.mode != "local" or windows["n_blocked"].any():
        return []
    shorter = np.minimum(windows["n_rows"], windows["n_columns"]).astype(np.int64)
    reach = (shorter + 1) * abs(costs.highest) + abs(costs.lowest) + 2 * costs.gap_open
    (narrow,) = (reach <= _TOP).nonzero()
    if costs.table is None:
        return [narrow] if len(narrow) and costs.gap_open == costs.gap_extend else []
    queries = (windows["row_start"] + windows["top"]).astype(np.int64) << 32 | windows["n_rows"]
    narrow = narrow[np.argsort(queries[narrow], kind="stable")]
    by_query = np.split(narrow, np.flatnonzero(np.diff(queries[narrow])) + 1)
    return [group for group in by_query if len(group) >= LEAST_TARGETS]


async def best_cells(
    settings: EngineSettings, rows: Packed, columns: Packed, windows: Windows
) -> Ends:
    costs, pad = settings.costs, pad_token(settings.costs)
    down = _side(rows, windows["row_start"] + windows["top"], windows["n_rows"], pad)
    # Going down an anti-diagonal goes left, so the columns are kept from last to first.
    across = _side(columns, windows["column_start"] + windows["left"], windows["n_columns"], pad)
    across = across[::-1].copy()
    fill = (_Tokens if costs.table is None else _Letters)(costs, down, across).fill
    n_rows, n_columns = len(down), len(across)
    # Item i + 1 is the cell in row i. What lies outside the matrix is never written, and stays 0.
    older, old, new = np.zeros((3, n_rows + 1, len(windows)), np.int16)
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
            h = new[first + 1 : stop + 1]
            fill(h, older[own], old[first : stop + 1], own, facing)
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


class _Tokens:
    """Linear gaps, walls and no table."""

    def __init__(self, costs: Costs, down: Cells, across: Cells) -> None:
        self._costs, self._down, self._across = costs, down, across
        self._caps = [(side != WALL) * np.int16(_TOP) for side in (down, across)]
        self._gapped, self._zeros = np.zeros((2, *down.shape), np.int16)

    def fill(self, h: Cells, diagonal: Cells, beside: Cells, own: slice, facing: slice) -> None:
        """`own` are the cells' rows, and `facing` their columns."""
        costs, gapped = self._costs, self._gapped[own]
        bonus = np.int16(costs.match - costs.mismatch)
        np.multiply(self._down[own] == self._across[facing], bonus, out=h)
        h += diagonal
        h += costs.mismatch
        np.maximum(beside[:-1], beside[1:], out=gapped)
        gapped -= costs.gap_open
        np.maximum(h, gapped, out=h)
        np.maximum(h, self._zeros[own], out=h)
        h &= self._caps[0][own]
        h &= self._caps[1][facing]


class _Letters:
    """Affine gaps and a table, for one query. Each row keeps its E, and each column its F."""

    def __init__(self, costs: Costs, down: Cells, across: Cells) -> None:
        assert costs.table is not None
        letters, lines = np.unique(down[:, 0], return_inverse=True)
        table = padded_table(costs.table)[letters].astype(np.int16)
        self._costs, self._profile = costs, table.take(across, axis=1).reshape(-1, down.shape[1])
        self._lines, self._columns = lines * len(across), np.arange(len(across))
        self._e, self._opened, self._zeros = np.zeros((3, *down.shape), np.int16)
        self._f = np.zeros(across.shape, np.int16)

    def fill(self, h: Cells, diagonal: Cells, _: Cells, own: slice, facing: slice) -> None:
        gaps = self._e[own], self._f[facing]
        self._profile.take(self._lines[own] + self._columns[facing], 0, h, "clip")
        h += diagonal
        for rival in (*gaps, self._zeros[own]):
            np.maximum(h, rival, out=h)
        opened = np.subtract(h, self._costs.gap_open, out=self._opened[own])
        for gap in gaps:
            gap -= self._costs.gap_extend
            np.maximum(gap, opened, out=gap)


def _side(packed: Packed, firsts: Cells, sizes: Cells, pad: int) -> Cells:
    tokens = gather(packed.tokens, firsts, sizes, pad).T
    is_narrow = tokens.min() >= -_TOP and tokens.max() <= _TOP
    return np.ascontiguousarray(tokens, np.int16 if is_narrow else np.int32)


def _peaks(h: Cells) -> Cells:
    """Return `h.max(axis=0)`, which by itself is slow on many short rows: fold them first."""
    while len(h) > _FEW_ROWS:
        half = (len(h) + 1) // 2
        h = np.maximum(h[:half], h[-half:])
    peaks: Cells = h.max(axis=0)
    return peaks
