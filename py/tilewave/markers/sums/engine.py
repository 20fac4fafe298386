"""What a marker backend provides. It knows no statistics and makes no plans."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block
from tilewave.markers.sums.record import Sums

Loaded = TypeVar("Loaded")
Added = TypeVar("Added", contravariant=True)

# The non-zeros that take part, as genes x sides.
Counts = NDArray[np.int64]
# Some cells, and a gene's value in each.
NonZeros = tuple[NDArray[np.integer[Any]], NDArray[np.float32]]


class NotFiniteError(Exception):
    """Some value is NaN or infinite."""


class IrregularError(Exception):
    """A sparse block has duplicate or stray indices, and needs `Block.summed`."""


@dataclass(frozen=True)
class Footprint:
    """What an engine's work costs in memory, for the planner."""

    # While a chunk is reduced, beyond the entries themselves.
    bytes_per_entry: int
    bytes_per_segment: int
    # The share of the budget that may hold blocks between counting and gathering.
    resident_share: float
    max_buffer_bytes: int
    # A chunk of more entries would keep Cancel waiting.
    preferred_entries: int
    # A loaded line of up to this many places has indices of 16 bits.
    narrow_width: int = 0
    # The share of the budget that a block may take.
    block_share: float = 1 / 32
    # If this share of a matrix in memory fits, loading it for each pass is quicker than cutting it.
    least_share_for_passes: float = 1


@dataclass(frozen=True)
class Chunk:
    """Genes that are sorted and summed together."""

    genes: range
    counts: Counts


class NonZeroCounter(Protocol[Added]):
    async def add(self, block: Added) -> None: ...

    async def counts(self) -> Counts:
        """Return the counts over the blocks added."""


class Gatherer(Protocol[Added]):
    async def add(self, block: Added) -> None: ...

    async def reduce(self, index: int) -> Sums:
        """Return the rows x genes sums of each chunk in turn, once all blocks have been added."""


class SumsEngine(Protocol[Loaded]):
    """Loading or counting raises `NotFiniteError` or `IrregularError` for a block that earns it."""

    footprint: Footprint
    sort: str

    def load(self, block: Block) -> AbstractContextManager[Loaded]: ...

    def counter(self, genes: range) -> AbstractContextManager[NonZeroCounter[Loaded]]: ...

    def gatherer(self, chunks: Sequence[Chunk]) -> AbstractContextManager[Gatherer[Loaded]]: ...

    async def nonzeros_of(self, gene: int, kept: Sequence[Any]) -> NonZeros:
        """Find a gene in the blocks of a `KeptMatrix`. The contrast must be `number_cells`."""
