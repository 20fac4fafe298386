"""One side of a search, which the engines take whole or a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs


class Sequences(ABC):
    """Tokens as raw bytes. They may be made only when asked for, while a GPU scores others."""

    lengths: NDArray[np.int64]

    @abstractmethod
    def __getitem__(self, index: int) -> bytes: ...

    @abstractmethod
    def take(self, indices: NDArray[np.intp]) -> "Sequences": ...

    @abstractmethod
    def check_more(self) -> None:
        """Spend a moment looking ahead for an error that asking for the tokens would raise."""

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))

    def joined(self, gap: int) -> bytes:
        """Return them end to end, with `gap` zeros after each and again at the end."""
        return bytes(gap).join([*self, bytes(gap)])


class EncodedSequences(Sequences):
    """Sequences whose tokens are made already."""

    def __init__(self, tokens: Sequence[bytes], costs: Costs) -> None:
        self._tokens, self._costs = tokens, costs
        n_bytes = np.fromiter(map(len, tokens), np.int64, len(tokens))
        self.lengths = n_bytes // costs.token_type.itemsize

    def __getitem__(self, index: int) -> bytes:
        return self._tokens[index]

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._tokens)

    def take(self, indices: NDArray[np.intp]) -> "EncodedSequences":
        return EncodedSequences([self._tokens[index] for index in indices.tolist()], self._costs)

    def check_more(self) -> None:
        pass
