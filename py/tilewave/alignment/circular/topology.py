"""Which sequences are taken as circles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.records import Records
from tilewave.core.sequences import Record

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Circles:
    """Which sequences are circular. `assumed` are the queries whose files do not say so."""

    queries: Flags
    targets: Flags
    assumed: Flags

    @classmethod
    def of(cls, queries: Sequence[Record], targets: Sequence[Record], topology: str) -> "Circles":
        stated, in_targets = (
            Records.of(side).is_circular & (topology != "linear") for side in (queries, targets)
        )
        if topology != "circular":
            return cls(stated, in_targets, np.zeros_like(stated))
        is_read = np.array([each.quality is not None for each in queries], bool)
        return cls(stated | ~is_read, np.ones_like(in_targets), ~stated & ~is_read)

    def take(self, queries: NDArray[np.intp], targets: NDArray[np.intp]) -> "Circles":
        return Circles(self.queries[queries], self.targets[targets], self.assumed[queries])

    def __bool__(self) -> bool:
        return bool(self.queries.any() or self.targets.any())
