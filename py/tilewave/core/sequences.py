"""A named sequence, as the readers give it and the Align job takes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# "translated" is DNA on one side and protein on the other.
ALPHABETS = ("dna", "protein", "translated", "text")

# A FASTQ character is a Phred quality plus this offset.
PHRED_OFFSET, MAX_PHRED = 33, 93
# A set of bases is four bits, for A, C, G and T. This has each set's IUPAC code.
IUPAC_CODES = "-ACMGRSVTWYHKDBN"
# For `bytes.translate`: each letter's set of bases. A masker's X is N, and U is T.
BASE_SETS = bytes(
    max(IUPAC_CODES.find({"U": "T", "X": "N"}.get(letter, letter)), 0)
    for letter in map(chr, range(256))
)

_COMPLEMENTS = str.maketrans("ACGTURYKMBVDH", "TGCAAYRMKVBHD")


class Part(NamedTuple):
    """The letters `start:stop` of a record, read on the strand 1 or -1."""

    start: int
    stop: int
    strand: int


@dataclass(frozen=True, slots=True)
class Feature:
    """An annotated region. `parts` are in reading order; there are none if they cannot be read.

    The rest is for a region that `is_coding`. `skipped` bases precede its first codon, which may
    be a start codon if it `has_start`. `exceptions` are codons with a residue of their own.
    """

    kind: str
    name: str
    parts: tuple[Part, ...]
    is_coding: bool = False
    skipped: int = 0
    has_start: bool = True
    genetic_code: int | None = None
    exceptions: tuple[tuple[Part, str], ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """A Sanger read's `signal`, as A, C, G and T by time, and the time of each of its `peaks`.

    `calls` has a letter for each peak. The record's letters are those that trimming `kept`. If the
    peaks turn double after those, the next `n_double` calls name both bases of each.
    """

    signal: NDArray[np.int16]
    peaks: NDArray[np.intp]
    calls: str
    kept: range
    n_double: int = 0


@dataclass(frozen=True, slots=True)
class Record:
    """`letters` are upper case with no spaces, unless they are text.

    `quality` has a FASTQ character for each letter. `source` is the file's name, for messages.
    `is_circular` and `stated_alphabet` are what the file's name, format or title says of it.
    """

    name: str
    letters: str = field(repr=False)
    description: str = ""
    quality: str | None = field(default=None, repr=False)
    source: str = field(default="", compare=False)
    is_circular: bool = False
    stated_alphabet: str | None = field(default=None, compare=False)
    features: Sequence[Feature] = field(default=(), repr=False, compare=False)
    trace: Trace | None = field(default=None, repr=False, compare=False)


def reverse_complement(letters: str) -> str:
    """Return the other strand of upper-case IUPAC nucleotides."""
    return letters.translate(_COMPLEMENTS)[::-1]


def bases_of(code: str) -> str:
    """Return the bases that an IUPAC code stands for."""
    return "".join(base for bit, base in enumerate("ACGT") if IUPAC_CODES.index(code) >> bit & 1)
