"""Seeded sequences. The draws and their order define the workloads: figures compare only so."""

from itertools import pairwise
from math import ceil

import numpy as np
from numpy.typing import NDArray

_BASES = b"ACGT"
_AMINO_ACIDS = b"ACDEFGHIKLMNPQRSTVWY"
_DIVERGENCE = 0.1
_MEAN_SEGMENT = 1_500
_DRAWN_AT_ONCE = 500


def related_pair(length: int) -> tuple[str, str]:
    """Return random DNA, and a copy with 9% substitutions and 1% one-letter gaps."""
    rng = np.random.default_rng(0)
    original = rng.integers(0, 4, length).astype(np.uint8)
    return _spell(original, _BASES), _spell(_diverged(rng, original, _DIVERGENCE), _BASES)


def rearranged_pair(length: int) -> tuple[str, str]:
    """Return random DNA, and a copy cut at random into segments of 1,500 letters on average.

    The segments are shuffled, half of them are inverted, and each differs by 2% to 20%.
    """
    rng = np.random.default_rng(0)
    original = rng.integers(0, 4, length).astype(np.uint8)
    cuts = np.sort(rng.integers(0, length, length // _MEAN_SEGMENT))
    segments = [_diverged(rng, each, rng.uniform(0.02, 0.2)) for each in np.split(original, cuts)]
    turned = [3 - each[::-1] if rng.random() < 0.5 else each for each in segments]
    copy = np.concatenate([turned[index] for index in rng.permutation(len(turned))])
    return _spell(original, _BASES), _spell(copy, _BASES)


def _diverged(
    rng: np.random.Generator, original: NDArray[np.uint8], divergence: float
) -> NDArray[np.uint8]:
    fate, gap_rate = rng.random(len(original)), divergence * 0.05
    copy = original.repeat(1 + (fate > 1 - gap_rate).astype(np.int8) - (fate < gap_rate))
    changed = np.flatnonzero(rng.random(len(copy)) < divergence * 0.9)
    copy[changed] = (copy[changed] + rng.integers(1, 4, len(changed))) % 4
    return copy


def dna_sets(growth: float = 1) -> tuple[list[str], list[str]]:
    """Return 2,000 unrelated queries and 200 targets, or `growth` times as many of both."""
    rng = np.random.default_rng(0)
    queries = _random(rng, _BASES, rng.integers(500, 2_000, ceil(2_000 * growth)))
    return queries, _random(rng, _BASES, rng.integers(4_000, 12_000, ceil(200 * growth)))


def protein_sets(n_targets: int) -> tuple[list[str], list[str]]:
    """Return 20 queries, and the first targets of a database like Swiss-Prot in size and tail."""
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(5.65, 0.7, 570_000).astype(np.int64).clip(2, 35_000)
    queries = _random(rng, _AMINO_ACIDS, np.geomspace(144, 5_478, 20).astype(np.int64))
    return queries, _random(rng, _AMINO_ACIDS, np.resize(lengths, n_targets))


def _random(rng: np.random.Generator, letters: bytes, lengths: NDArray[np.int64]) -> list[str]:
    """Drawing many at once gives the letters that drawing each alone would."""
    sequences = []
    for first in range(0, len(lengths), _DRAWN_AT_ONCE):
        ends = lengths[first : first + _DRAWN_AT_ONCE].cumsum().tolist()
        text = _spell(rng.integers(0, len(letters), ends[-1]), letters)
        sequences += [text[start:end] for start, end in pairwise([0, *ends])]
    return sequences


def _spell(codes: NDArray[np.integer], letters: bytes) -> str:
    return codes.astype(np.uint8).tobytes().translate(letters.ljust(256)).decode()
