"""One alignment as the user meets it, and its columns."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import AnyStr, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewave.core.genetic_codes import GeneticCode
from tilewave.core.sequences import Record, reverse_complement

# A pair is unread if an ambiguity code, such as N, leaves open whether its letters are the same.
SAME, DIFFERENT, INSERTED, DELETED, UNREAD = b"=XID?"
# So is an N in a gap, and a gap that only skips a run of N.
UNREAD_INSERTED, UNREAD_DELETED = b"id"
GAP = "-"
CODON = 3

_DIGITS_ONLY = bytes.maketrans(b"=XID?id", b"       ")
_MARKS = str.maketrans("=XID?", "|.  ?")


class Translation(NamedTuple):
    """How a hit's DNA was read. Its `side` is "query" or "target"."""

    side: str
    frame: int
    code: GeneticCode


@dataclass(frozen=True, slots=True)
class Hit:
    """One alignment. Positions count from 1, are inclusive, and lie on each forward strand.

    Between a protein and DNA, the DNA's positions count bases and `strand` is the DNA's. The
    columns are then amino acids, and run along the protein.

    Attributes:
        query, target: The names of the two sequences.
        strand: "-" if the query's reverse complement was aligned, else "+".
        score: An int, or a float if it ends in a half.
        cigar: Runs of `=`, `X`, `I` (query only) and `D` (target only), along the target.
        length: The number of columns.
        matches: How many of them pair a letter with itself, and are not unread.
        mismatches: How many pair letters that surely differ.
        unread: How many are neither a match nor a change, because of an `N` or another ambiguity
            code that may stand for the other sequence's letter.
        gaps: How many of them are `I` or `D`.
        evalue, bit_score: None unless the scoring has published statistics.
        by_chance: Whether unrelated sequences could well align as well as this.
        query_index, target_index: Where each sequence stands in its input, from 0.
        part, parts: An alignment that crosses a circle's origin is cut there, and each part is a
            hit, numbered from 1. They share the `evalue`, `bit_score` and `by_chance` of `whole`.
    """

    query: str
    target: str
    strand: str
    score: float
    query_start: int
    query_end: int
    target_start: int
    target_end: int
    cigar: str = field(repr=False)
    length: int = field(repr=False)
    matches: int = field(repr=False)
    mismatches: int = field(repr=False)
    unread: int = field(repr=False)
    gaps: int = field(repr=False)
    evalue: float | None = field(repr=False)
    bit_score: float | None = field(repr=False)
    by_chance: bool = field(repr=False)
    query_index: int = field(repr=False)
    target_index: int = field(repr=False)
    _records: tuple[Record, Record] = field(repr=False, compare=False)
    # The CIGAR with the unread columns marked.
    _runs: str = field(repr=False, compare=False)
    part: int = field(default=1, repr=False)
    parts: int = field(default=1, repr=False)
    _whole: "Hit | None" = field(default=None, repr=False, compare=False)
    _translation: Translation | None = field(default=None, repr=False, compare=False)

    @property
    def frame(self) -> int | None:
        """The reading frame of translated DNA: 1 to 3 or, from its last base, -1 to -3."""
        return None if self._translation is None else self._translation.frame

    @property
    def whole(self) -> "Hit":
        """The alignment that this is a part of, or itself. Its ends count on past an origin."""
        return self._whole or self

    @property
    def query_length(self) -> int:
        return len(self._records[0].letters)

    @property
    def target_length(self) -> int:
        return len(self._records[1].letters)

    @property
    def identity(self) -> float:
        """The share of matches among the columns that are not unread, from 0 to 1."""
        return self.matches / max(self.length - self.unread, 1)

    @property
    def query_coverage(self) -> float:
        """The share of the query that the alignment spans, from 0 to 1."""
        return (self.query_end - self.query_start + 1) / self.query_length

    def aligned(self) -> tuple[str, str]:
        """Return the query's row and the target's, with "-" for a gap."""
        rows = HitColumns(self).rows()
        return rows.query, rows.target


def records_of(hit: Hit) -> tuple[Record, Record]:
    """Return a hit's whole query and target."""
    return hit._records


def translated_side(hit: Hit) -> str | None:
    """Return "query" or "target" for the DNA that a protein is aligned with, if one is."""
    return None if hit._translation is None else hit._translation.side


def steps_of(hit: Hit) -> tuple[int, int]:
    """Return how far an aligned letter moves along each forward strand, the query's first."""
    sign, side = 1 if hit.strand == "+" else -1, translated_side(hit)
    if side == "target":
        return 1, sign * CODON
    return sign * (CODON if side else 1), 1


def crosses_origin(hit: Hit) -> bool:
    """Whether this is the `whole` of several parts."""
    return hit.query_end > hit.query_length or hit.target_end > hit.target_length


def sam_cigar(hit: Hit) -> str:
    """Return the CIGAR with `M`, which says neither same nor different, for unread pairs."""
    cigar = hit._runs
    if "i" in cigar or "d" in cigar:
        # A gap of which only some letters are unread is still one gap.
        runs = groupby(re.findall(r"(\d+)(.)", cigar.upper()), itemgetter(1))
        cigar = "".join(f"{sum(int(n) for n, _ in same)}{kind}" for kind, same in runs)
    return cigar.replace("?", "M")


class AlignedRows(NamedTuple):
    """A stretch of columns. `operations` has one of `=XID?` for each."""

    query: str
    target: str
    operations: str

    def marks(self, similar: Set[str]) -> str:
        """Return the line between the rows, with ":" for different letters that are `similar`."""
        marks = bytearray(self.operations.translate(_MARKS), "ascii")
        for different in re.finditer("X", self.operations):
            at = different.start()
            if self.query[at] + self.target[at] in similar:
                marks[at] = ord(":")
        return marks.decode()


class HitColumns:
    """Random access to a hit's columns, which count from 0. Its size follows the CIGAR's.

    `operations` (a byte of `=XID?`), `lengths` and `starts` (a column) describe each run.
    `difference_runs` are the indices of the runs of `X`, `I` and `D` that are not unread.
    """

    def __init__(self, hit: Hit) -> None:
        self._hit = hit
        cigar = hit._runs.encode()
        marked = cigar.translate(None, b"0123456789")
        self.operations = np.frombuffer(marked.upper(), np.uint8)
        self.lengths = np.fromstring(cigar.translate(_DIGITS_ONLY), np.int32, sep=" ")
        self.starts = _before_each(self.lengths)
        is_change = np.isin(np.frombuffer(marked, np.uint8), [DIFFERENT, INSERTED, DELETED])
        self.difference_runs = np.flatnonzero(is_change)
        self._in_query, self._in_target = self.operations != DELETED, self.operations != INSERTED
        self._query_before = _before_each(self.lengths * self._in_query)
        self._target_before = _before_each(self.lengths * self._in_target)

    def consumed(self, columns: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return how many query and target letters lie before each column, up to `hit.length`."""
        runs = np.searchsorted(self.starts, columns, "right") - 1
        into = columns - self.starts[runs]
        return (
            self._query_before[runs] + into * self._in_query[runs],
            self._target_before[runs] + into * self._in_target[runs],
        )

    def edges(self, columns: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return where the path stands before each column, in letters from each forward 5' end."""
        hit = self._hit
        (query, target), (down, across) = self.consumed(columns), steps_of(hit)
        return (
            (hit.query_start - 1 if down > 0 else hit.query_end) + down * query,
            (hit.target_start - 1 if across > 0 else hit.target_end) + across * target,
        )

    def positions(
        self, columns: NDArray[np.integer]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each column's query and target position, or in a gap the next letter's.

        They count as the hit's do, so they fall on the minus strand, and a codon's is that of its
        first base. Past a circle's origin they start again.
        """
        hit = self._hit
        (query, target), (down, across) = self.edges(columns), steps_of(hit)
        on_query, on_target = query + (down > 0), target + (across > 0)
        if hit.query_end > hit.query_length:
            on_query = (on_query - 1) % hit.query_length + 1
        if hit.target_end > hit.target_length:
            on_target = (on_target - 1) % hit.target_length + 1
        return on_query, on_target

    def rows(self, start: int = 0, stop: int | None = None) -> AlignedRows:
        """Return the columns `start:stop`, at a cost that follows their number."""
        hit = self._hit
        start, stop, _ = slice(start, stop).indices(hit.length)
        if start >= stop:
            return AlignedRows("", "", "")
        first, last = np.searchsorted(self.starts, [start, stop - 1], "right") - 1
        edges = np.concatenate(([start], self.starts[first + 1 : last + 1], [stop]))
        operations = np.repeat(self.operations[first : last + 1], np.diff(edges))
        ends = self.edges(np.array([start, stop]))
        query, target = map(self._letters, hit._records, ends, steps_of(hit))
        return AlignedRows(
            _with_gaps(query, operations != DELETED),
            _with_gaps(target, operations != INSERTED),
            operations.tobytes().decode(),
        )

    def _letters(self, record: Record, ends: NDArray[np.int64], step: int) -> str:
        letters = around(record.letters, int(ends.min()), int(ends.max()))
        letters = letters if step > 0 else reverse_complement(letters)
        translation = self._hit._translation
        return translation.code.translate(letters) if translation and abs(step) > 1 else letters


def around(letters: AnyStr, start: int, stop: int) -> AnyStr:
    """Return `letters[start:stop]` of the letters written twice, as a circle is read."""
    if stop <= len(letters):
        return letters[start:stop]
    return letters[start:] + letters[max(start - len(letters), 0) : stop - len(letters)]


def code_points(letters: str) -> NDArray[np.int32]:
    """Return a number for each letter."""
    return np.frombuffer(letters.encode("utf-32-le", "surrogatepass"), np.int32)


def _before_each(lengths: NDArray[np.int32]) -> NDArray[np.int64]:
    return np.cumsum(lengths, dtype=np.int64) - lengths


def _with_gaps(letters: str, has_letter: NDArray[np.bool_]) -> str:
    row = np.full(len(has_letter), ord(GAP), np.int32)
    row[has_letter] = code_points(letters)
    return row.tobytes().decode("utf-32-le", "surrogatepass")
