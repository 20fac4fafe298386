"""What an exact-alignment backend provides: memory, and sequences loaded in it (see loaded.py).

The abstract methods are all that a backend needs. The others do their work in the plain way, and a
backend that knows a quicker one overrides them, with the same results.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.loaded import LoadedSequences
from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.pair_blocks import PairBlock
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.traceback.tracer import Tracer
from tilewave.alignment.exact.windows import Ends, Packed, whole_windows
from tilewave.core.errors import InputError
from tilewave.core.run import MEBIBYTE

NO_BLOCKS = np.zeros(0, np.int32)
# So few pairs cannot fill a GPU together, so large ones lose nothing by going one at a time.
_FEW_PAIRS = 16


@dataclass(frozen=True)
class EngineSettings:
    """What stays the same for a whole job. `on_cells` is awaited as cells are done.

    With `traces_few`, `score_blocks` may give a score without its cell, as row 0.
    """

    costs: Costs
    mode: str
    tile: int | None
    budget: int
    on_cells: Callable[[float], Awaitable[None]]
    traces_few: bool = False


class Engine(ABC):
    # The most cells worth keeping directions for at once, and what each then costs.
    leaf_cells: int
    bytes_per_direction: float
    max_buffer_bytes: int
    # A library that has done part of the work, for the run to name.
    library = ""

    def __init__(self, settings: EngineSettings) -> None:
        self.settings = settings
        self._host_bytes = 0

    @property
    def room(self) -> int:
        """The bytes of the budget that are not in use."""
        return self.settings.budget - self._host_bytes

    @abstractmethod
    def loaded_bytes(self, n_row_tokens: int, n_column_tokens: int) -> int: ...

    @abstractmethod
    def load(
        self,
        rows: Packed,
        columns: Packed,
        blocked: NDArray[np.int32] = NO_BLOCKS,
        cut_score: int = 0,
    ) -> AbstractContextManager[LoadedSequences]:
        """`blocked` has lists of the column that an earlier alignment pairs with each row.

        `cut_score` is the highest that any window will have.
        """

    @contextmanager
    def border_storage(self, n_cells: int) -> Iterator[Any]:
        """Lend room for checkpoints. On the host they are cells x (H, gap), within the budget."""
        storage = np.zeros((n_cells, 2), np.int32)
        self._host_bytes += storage.nbytes
        try:
            yield storage
        finally:
            self._host_bytes -= storage.nbytes

    def tracer(self, loaded: LoadedSequences) -> Tracer:
        """Return what finds the paths through these sequences."""
        return Tracer(self, loaded)

    def gains_by_batching(self, inputs: SearchInput) -> bool:
        """Whether these large pairs are scored sooner together than one at a time."""
        return inputs.n_pairs > _FEW_PAIRS

    def quick_score(self, query: bytes, target: bytes) -> int | None:
        """Return a score that the pair is sure to reach, if knowing one saves this engine work."""
        return None

    def cut_block(self, block: PairBlock) -> list[PairBlock]:
        """Return what should take the block's place, or nothing if it can be scored as it is."""
        return block.sort() or block.cut_to_fit(self.loaded_bytes, self.batch_room) or block.even()

    async def score_blocks(self, blocks: Iterable[PairBlock]) -> AsyncGenerator[Ends, None]:
        """Yield each block's best cells, as queries x targets. Later ones may be begun first."""
        for block in blocks:
            yield await self._score_windows(*block.sequences())

    async def _score_windows(self, queries: Sequences, targets: Sequences) -> Ends:
        rows, columns = (Packed.of(list(side), self.settings.costs) for side in (queries, targets))
        query_ix, target_ix = np.ogrid[: len(rows.starts), : len(columns.starts)]
        with self.load(rows, columns) as loaded:
            ends = await loaded.score(whole_windows(rows, columns, query_ix, target_ix))
        return ends.reshape(len(rows.starts), -1)

    @property
    def batch_room(self) -> float:
        """The bytes that a batch's sequences may take, which leaves room to work on them."""
        return min(self.room / 4, self.max_buffer_bytes)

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
