"""Token storage that is rearranged between rounds of alignment."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.loaded import LoadedSequences
from tilewave.alignment.exact.records import WALL
from tilewave.alignment.exact.windows import Packed
from tilewave.gpu.shader import load_shader

# See splice.wgsl.
RUN = np.dtype(
    [(field, np.int32) for field in load_shader("alignment/exact/webgpu/splice").fields("Run")]
)
Loading = AbstractContextManager[LoadedSequences]


class Splicer(Protocol):
    """Holds the original sequences, followed by room for copies of them."""

    def move(self, runs: NDArray[Any]) -> None: ...

    def load(self) -> Loading:
        """Load the tokens as they now stand, as both rows and columns."""


class HostSplicer:
    """The twin of splice.wgsl, for engines that load the tokens anew for each round."""

    def __init__(
        self, originals: Packed, n_tokens: int, load: Callable[[Packed, Packed], Loading]
    ) -> None:
        tokens = np.pad(originals.tokens, (0, n_tokens - len(originals.tokens)))
        self._packed, self._load = Packed(tokens, originals.starts, originals.lengths), load

    def move(self, runs: NDArray[Any]) -> None:
        tokens = self._packed.tokens
        for source, landing, count, _ in runs.tolist():
            tokens[landing : landing + count] = tokens[source : source + count]
        tokens[runs["landing"][runs["is_walled"] == 1] - 1] = WALL

    def load(self) -> Loading:
        return self._load(self._packed, self._packed)
