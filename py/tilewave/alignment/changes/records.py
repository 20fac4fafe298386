"""A change, and the two sequences between which it lies."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tilewave.core.plurals import counted
from tilewave.core.sequences import Record, bases_of, reverse_complement

SUBSTITUTION, INSERTION, DELETION, MIXED, UNKNOWN = (
    "substitution",
    "insertion",
    "deletion",
    "mixed",
    "unknown",
)
# Why a stretch is unknown.
UNREAD, LOW_QUALITY, NOT_COVERED, NOT_ALIGNED = (
    "unread",
    "low quality",
    "not covered",
    "not aligned",
)
INVERSION, MOVED = "inversion", "moved"

Span = tuple[int, int]

_LONGEST_SPELLED = 1_000
_MOST_LETTERS_SHOWN = 6
_AS_DNA = str.maketrans("UX", "TN")


class Change(NamedTuple):
    """The query has `alt` in place of `ref`, which is the target's `start:stop`.

    A long stretch that is inverted or not covered, and any that has moved, is named by its
    positions in place of its letters.
    """

    start: int
    stop: int
    kind: str
    ref: str
    alt: str
    effect: str = ""
    gene: str = ""
    protein_change: str = ""

    @property
    def position(self) -> int:
        """The first letter of `ref`, from 1, or else the letter that `alt` follows."""
        return self.start + (self.stop > self.start)

    @property
    def is_mixed_base(self) -> bool:
        """Whether `alt` is an ambiguity code. Insertions and deletions may be mixed too."""
        return self.kind == MIXED and len(self.ref) == len(self.alt)

    @property
    def is_rearrangement(self) -> bool:
        return self.effect in (INVERSION, MOVED)

    @property
    def is_beyond_alignment(self) -> bool:
        return self.effect in (NOT_COVERED, NOT_ALIGNED)

    def spelled(self) -> str:
        """Return the change in a few letters, such as "A→G" or "−120"."""
        n_ref = self.stop - self.start
        if self.effect == MOVED:
            return f"+{self.alt}"
        if self.effect == INVERSION:
            return f"{n_ref:,} inverted"
        if self.is_mixed_base:
            return f"{self.ref}→{'/'.join(bases_of(self.alt))}"
        is_long = max(n_ref, len(self.alt)) > _MOST_LETTERS_SHOWN
        if self.kind == UNKNOWN and (is_long or self.effect == NOT_COVERED):
            return counted(n_ref or len(self.alt), "letter")
        ref, alt = (f"{n_ref:,}", f"{len(self.alt):,}") if is_long else (self.ref, self.alt)
        return f"+{alt}" if not n_ref else f"{ref}→{alt}" if self.alt else f"−{ref}"


@dataclass(frozen=True)
class Side:
    """A query or a target, as changes see it."""

    record: Record
    alphabet: str
    is_circular: bool

    def __len__(self) -> int:
        return len(self.record.letters)

    @cached_property
    def letters(self) -> str:
        letters = self.record.letters
        return letters.translate(_AS_DNA) if self.alphabet == "dna" else letters

    @cached_property
    def _reversed(self) -> str:
        return reverse_complement(self.letters)

    def along(self, strand: int) -> str:
        return self.letters if strand > 0 else self._reversed

    def flipped(self, span: Span, strand: int) -> Span:
        """Take a span from one strand's positions to the forward strand's, or back."""
        return span if strand > 0 else (len(self) - span[1], len(self) - span[0])


def location(span: Span) -> str:
    return f"{span[0] + 1}..{span[1]}"


def spelled_or_span(letters: str, span: Span) -> str:
    return letters[slice(*span)] if span[1] - span[0] <= _LONGEST_SPELLED else location(span)


def whole_stretch(target: Side, span: Span, effect: str) -> Change:
    """Return the row of a stretch that is inverted, or that is not covered."""
    ref = spelled_or_span(target.letters, span)
    if effect == NOT_COVERED:
        return Change(*span, UNKNOWN, ref, "", effect)
    alt = reverse_complement(ref) if ref.isalpha() else f"complement({ref})"
    return Change(*span, SUBSTITUTION, ref, alt, effect)


def outside(spans: Iterable[Span], within: Span) -> list[Span]:
    """Return the stretches of `within` that none of the spans covers."""
    found, (done, end) = [], within
    for start, stop in [*sorted(spans), (end, end)]:
        if min(start, end) > done:
            found.append((done, min(start, end)))
        done = max(done, stop)
    return found


def total_length(spans: Iterable[Span]) -> int:
    return sum(stop - start for start, stop in spans)
