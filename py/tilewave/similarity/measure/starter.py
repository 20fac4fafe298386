"""Finds the starter code in a student's file, however much was added or taken away around it."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from tilewave.similarity.measure.ngrams import hash_ngrams, sum_per_token
from tilewave.similarity.reading.tokens import Tokens

# Exact runs are used, since an alignment would bridge the student's own code between two stubs.
_STRETCH = 16


class Starter:
    def __init__(self, files: Sequence[tuple[str, Tokens]]) -> None:
        ngrams = [hash_ngrams(tokens.codes, _STRETCH) for _, tokens in files]
        self._ngrams = set(np.concatenate(ngrams).tolist()) if ngrams else set()
        self._lines = {line for file in files for line, _ in _lines(*file)}

    def stretches(self, tokens: Tokens) -> NDArray[np.bool_]:
        """Mark the tokens in long runs of starter code, renamed or not."""
        if not self._ngrams:
            return np.zeros(len(tokens.codes), bool)
        found = [ngram in self._ngrams for ngram in hash_ngrams(tokens.codes, _STRETCH).tolist()]
        return sum_per_token(np.array(found, bool), _STRETCH, len(tokens.codes)) > 0

    def lines(self, text: str, tokens: Tokens) -> NDArray[np.bool_]:
        """Mark the tokens of lines that the starter code has too, name for name."""
        if not self._lines:
            return np.zeros(len(tokens.codes), bool)
        lines = _lines(text, tokens)
        found = np.array([line in self._lines for line, _ in lines], bool)
        return found.repeat([n_tokens for _, n_tokens in lines])


def _lines(text: str, tokens: Tokens) -> list[tuple[str, int]]:
    """Return each line's tokens run together, and how many they are."""
    breaks = np.cumsum([len(line) for line in text.splitlines(keepends=True)])
    numbers = breaks.searchsorted(tokens.spans[:, 0], "right").tolist()
    placed = zip(numbers, tokens.spans.tolist(), strict=True)
    lines = [
        [text[start:stop] for _, (start, stop) in line]
        for _, line in groupby(placed, key=lambda token: token[0])
    ]
    return [("".join(line), len(line)) for line in lines]
