"""The columns of several paths laid end to end, so that one NumPy call serves them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Costs, PairPath
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.core.hits import around


class PathColumns:
    """`query` and `target` have each column's token, or 0 in a gap. Paths begin at `starts`."""

    def __init__(self, found: Sequence[PairPath], searched: SearchInput) -> None:
        self._token_type = searched.costs.token_type
        self._queries = [(searched.queries[f.variant][f.query], f.path.query_span) for f in found]
        self._targets = [(searched.targets[f.target], f.path.target_span) for f in found]
        self.lengths = np.array([len(each.path.moves) for each in found])
        self.starts = self.lengths.cumsum() - self.lengths
        self.moves = np.concatenate([each.path.moves for each in found])
        self.is_paired = self.moves == DIAGONAL
        self.query = self._row(self._queries, self.moves != DELETION)
        self.target = self._row(self._targets, self.moves != INSERTION)

    def _row(self, spans: list[tuple[bytes, range]], has_token: NDArray[np.bool_]) -> NDArray[Any]:
        size = self._token_type.itemsize
        pieces = [around(tokens, span.start * size, span.stop * size) for tokens, span in spans]
        row = np.zeros(len(has_token), self._token_type)
        row[has_token] = np.frombuffer(b"".join(pieces), self._token_type)
        return row

    def sums(self, values: NDArray[Any]) -> NDArray[np.int64]:
        """Add up each path's values."""
        totals: NDArray[np.int64] = np.add.reduceat(values, self.starts, dtype=np.int64)
        return totals

    def points(self, costs: Costs) -> NDArray[np.int32]:
        """Return what each column adds to its path's score."""
        pairs = costs.pair_scores(self.query, self.target)
        gaps = costs.gap_scores(self.moves, self.starts)
        return np.where(self.is_paired, pairs, gaps).astype(np.int32, copy=False)

    def letter_counts(self, n_codes: int, flank: int) -> list[NDArray[np.int64]]:
        """Return paths x codes for each side: the letters in a path, or within `flank` of it."""
        sides = []
        for spans in (self._queries, self._targets):
            pieces = [
                tokens[max(span.start - flank, 0) : span.stop + flank]
                if span.stop <= len(tokens)
                else around(tokens, span.start, span.stop)
                for tokens, span in spans
            ]
            cells = np.repeat(np.arange(len(pieces)) * n_codes, list(map(len, pieces)))
            cells += np.frombuffer(b"".join(pieces), np.uint8)
            sides.append(np.bincount(cells, minlength=len(pieces) * n_codes).reshape(-1, n_codes))
        return sides
