"""What a Compare run can be asked, and what each preset means."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from tilewave.alignment.options import SCHEMES
from tilewave.core.errors import require_choice

MATCH, MISMATCH, GAP = 2, -4, 4
# What a passage must score within a window.
MIN_SCORE = 8

PRESETS = ("default", "short")
# A class whose median submission has fewer tokens than this is one of short programs.
_LONG = 250
# Short runs are told from idioms only by their rarity, which a few submissions do not show.
_FEWEST_FOR_SHORT_RUNS = 10


@dataclass(frozen=True)
class Method:
    """What the length of a class's programs decides.

    Attributes:
        least: The shared tokens that a chain of seeds, or a classic chain, must be worth.
        ngram: A token's weight is the rarity of the runs of this size over it.
        index_ngrams: The sizes of the runs that estimate a pair's shares.
        is_short: Whether a library's members keep their names, and the index's share, which is
            then one of vocabulary, makes half of the similarity.
    """

    least: int
    ngram: int
    index_ngrams: tuple[int, ...]
    is_short: bool


@dataclass(frozen=True)
class CompareOptions:
    """`language` is for files whose names do not say theirs. Without it they are read by words."""

    preset: str = "default"
    scheme: str = "exact"
    language: str | None = None

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, PRESETS)
        require_choice("scheme", self.scheme, SCHEMES)


def method_for(options: CompareOptions, n_tokens: Sequence[int]) -> Method:
    """Short programs share few long runs even when copied, so single tokens must speak for them."""
    sizes = [size for size in n_tokens if size]
    length = median(sizes) if len(sizes) >= _FEWEST_FOR_SHORT_RUNS else _LONG
    if options.preset == "short" or length < _LONG:
        return Method(least=8, ngram=1, index_ngrams=(1,), is_short=True)
    return Method(least=16, ngram=4, index_ngrams=(5, 12), is_short=False)
