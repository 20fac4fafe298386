"""Short paths are handled many at a time, since a NumPy call costs more than their moves."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Path
from tilewave.runtime.batches import split

_MOVES_PER_BATCH = 1 << 18


def move_batches(paths: Sequence[Path]) -> Iterator[tuple[slice, NDArray[np.intp]]]:
    """Yield runs of paths, and where each path starts among its run's moves laid end to end."""
    counts = np.array([len(path.moves) for path in paths], np.intp)
    for batch in split(range(len(paths)), [(counts, _MOVES_PER_BATCH)]):
        own = slice(batch.start, batch.stop)
        yield own, counts[own].cumsum() - counts[own]
