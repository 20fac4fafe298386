"""What an exact-alignment backend provides: it fills in windows, and walks back through them."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.passages.splicing import HostSplicer, Splicer
from tilewave.alignment.exact.passages.weighing import Weighings, weigh_paths
from tilewave.alignment.exact.records import DIAGONAL, Costs
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.traceback.checkpoints import FRESH, Borders, Checkpoints
from tilewave.alignment.exact.windows import (
    END,
    Ends,
    Packed,
    Windows,
    dispatch_groups,
    whole_windows,
)
from tilewave.core.errors import InputError
from tilewave.core.run import MEBIBYTE

NO_BLOCKS = np.zeros(0, np.int32)
# Queries, and the targets that each is scored against.
Batch = tuple[Sequences, Sequences]


@dataclass(frozen=True)
class EngineSettings:
    """What stays the same for a whole job. `on_cells` is awaited as cells are done."""

    costs: Costs
    mode: str
    tile: int | None
    budget: int
    on_cells: Callable[[float], Awaitable[None]]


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
    """Sequences loaded on a backend. Lines, checkpoints and plots go with a single window."""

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

    async def relay(self, blocks: Windows, arrival: int, borders: Sequence[Borders]) -> Walks:
        """Walk back from the first block's last cell, and on through any later ones that it enters.

        The end counts from the first block's corner. Only engines with a `relay_side` can do this.
        """
        raise NotImplementedError

    async def weigh(
        self, windows: Windows, weighted: Packed, ends: NDArray[Any], costs: Costs
    ) -> Weighings:
        """Walk back, and weigh the paths as `weigh_paths` does. The rows begin with `weighted`."""
        walks = await self.walk(windows, DIAGONAL)
        return weigh_paths(
            weighted, ends, [walks.moves(index) for index in range(len(windows))], costs
        )


class Engine(ABC):
    # The most cells worth keeping directions for at once, and what each then costs.
    leaf_cells: int
    bytes_per_direction: float
    max_buffer_bytes: int
    # The preferred side of blocks that are filled in side by side, for `LoadedSequences.relay`.
    relay_side: int | None = None
    # Whether `streams` holds for any sequences at all.
    can_stream = False
    # Whether `LoadedSequences.walk` heeds the ceiling of its borders.
    takes_ceilings = False
    # A splicer that loads its tokens anew has them as rows and again as columns.
    spliced_token_bytes = 8

    def __init__(self, settings: EngineSettings) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def room(self) -> int:
        """The bytes of the budget that are not in use."""

    @abstractmethod
    def loaded_bytes(self, n_row_tokens: int, n_column_tokens: int) -> int: ...

    @abstractmethod
    def load(
        self, rows: Packed, columns: Packed, blocked: NDArray[np.int32] = NO_BLOCKS
    ) -> AbstractContextManager[LoadedSequences]: ...

    @abstractmethod
    def border_storage(self, n_cells: int) -> AbstractContextManager[Any]:
        """Lend room for checkpoints."""

    def splicer(
        self, originals: Packed, n_tokens: int
    ) -> AbstractContextManager[Splicer[LoadedSequences]]:
        """Lend room for this many tokens without a table, of which `originals` are the first."""
        return nullcontext(HostSplicer(originals, n_tokens, self.load))

    def streams(self, query_lengths: NDArray[Any], target_lengths: NDArray[Any]) -> bool:
        """Whether `score_batches` runs such sequences end to end, however unlike they are."""
        return False

    async def score_batches(self, batches: Iterable[Batch]) -> AsyncGenerator[Ends, None]:
        """Yield each batch's best cells, as queries x targets. Later ones may be begun first."""
        for batch in batches:
            yield await self._score_windows(*batch)

    async def _score_windows(self, queries: Sequences, targets: Sequences) -> Ends:
        rows, columns = (Packed.of(list(side), self.settings.costs) for side in (queries, targets))
        query_ix, target_ix = np.ogrid[: len(rows.starts), : len(columns.starts)]
        with self.load(rows, columns) as loaded:
            ends = await loaded.score(whole_windows(rows, columns, query_ix, target_ix))
        return ends.reshape(len(rows.starts), -1)

    def require_room(self, n_bytes: float, in_one_buffer: float = 0) -> None:
        if in_one_buffer > self.max_buffer_bytes:
            raise InputError(
                f"These sequences need a buffer of {ceil(in_one_buffer / MEBIBYTE):,} MB, and this "
                f"GPU allows {self.max_buffer_bytes // MEBIBYTE:,} MB. Align shorter pieces."
            )
        if n_bytes > self.room:
            needed = ceil((n_bytes + self.settings.budget - self.room) / MEBIBYTE)
            raise InputError(
                f"A memory budget of {self.settings.budget / MEBIBYTE:.4g} MB is too small: these "
                f"sequences need at least {needed:,} MB. Raise the budget."
            )
