"""What a backend does with the sequences that it has loaded.

A window is a rectangle of a pair's matrix. A backend fills windows in from their north and west
borders, and walks back through them. Searches, checkpoints and passages are built on those two.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.traceback.checkpoints import FRESH, Borders, Checkpoints
from tilewave.alignment.exact.windows import END, Ends, Windows, dispatch_groups


@dataclass(frozen=True)
class Plotting:
    """Asks for each point's gain as a window fills in. The steps are powers of two."""

    row_step: int
    column_step: int
    show: Callable[[NDArray[np.int32]], None]

    def shape(self, windows: Windows) -> tuple[int, int]:
        n_rows, n_columns = int(windows["n_rows"][0]), int(windows["n_columns"][0])
        return ceil(n_rows / self.row_step), ceil(n_columns / self.column_step)


class Peaks:
    """Asks for the highest H in each square of a grid over these windows, and numbers them.

    The steps are powers of two, and the windows' sides are multiples of ALIGN.
    """

    def __init__(self, windows: Windows, row_step: int, column_step: int) -> None:
        self.row_step, self.column_step = row_step, column_step
        windows["peaks_start"] = np.arange(len(windows))
        self.grids = [np.zeros((0, 0), np.int32)] * len(windows)

    def shapes(self, windows: Windows) -> tuple[NDArray[Any], NDArray[Any]]:
        return -(-windows["n_rows"] // self.row_step), -(-windows["n_columns"] // self.column_step)

    def counts(self, windows: Windows) -> NDArray[np.int64]:
        counts: NDArray[np.int64] = np.prod(self.shapes(windows), axis=0, dtype=np.int64)
        return counts

    def keep(self, windows: Windows, peaks: NDArray[np.int32]) -> None:
        """Take the peaks of some of the windows, laid end to end and row by row."""
        grids = np.split(peaks, self.counts(windows).cumsum()[:-1])
        widths = self.shapes(windows)[1].tolist()
        for number, grid, width in zip(windows["peaks_start"].tolist(), grids, widths, strict=True):
            self.grids[number] = grid.reshape(-1, width)


@dataclass(frozen=True)
class Walks:
    """Where each walk ended in its window, by which move (or STOP), and its moves, last first."""

    rows: NDArray[Any]
    columns: NDArray[Any]
    arrivals: NDArray[Any]
    moves: Callable[[int], NDArray[np.uint8]]


class LoadedSequences(ABC):
    """Stored borders, checkpoints and plots go with a single window."""

    @abstractmethod
    async def score(
        self,
        windows: Windows,
        borders: Borders = FRESH,
        checkpoints: Checkpoints | None = None,
        plotting: Plotting | None = None,
        peaks: Peaks | None = None,
    ) -> Ends:
        """Fill in windows of similar size, and return the best cell of each."""

    async def score_any(self, windows: Windows, peaks: Peaks | None = None) -> Ends:
        """As `score`, for windows of any sizes."""
        ends = np.zeros(len(windows), END)
        for group in dispatch_groups(windows):
            ends[group] = await self.score(windows.take(group), peaks=peaks)
        return ends

    @abstractmethod
    async def walk(self, windows: Windows, arrival: int, borders: Borders = FRESH) -> Walks:
        """Walk back from each window's last cell, which the path reached by the move `arrival`."""
