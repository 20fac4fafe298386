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
    ) -> Ends:
        """Fill in windows of similar size, and return the best cell of each."""

    async def score_any(self, windows: Windows) -> Ends:
        """As `score`, for windows of any sizes."""
        ends = np.zeros(len(windows), END)
        for group in dispatch_groups(windows):
            ends[group] = await self.score(windows.take(group))
        return ends

    @abstractmethod
    async def walk(self, windows: Windows, arrival: int, borders: Borders = FRESH) -> Walks:
        """Walk back from each window's last cell, which the path reached by the move `arrival`."""
