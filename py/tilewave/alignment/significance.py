"""E-values and bit scores, for the scorings whose parameters BLAST publishes."""

import math
from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tilewave.alignment.scoring import CLASSIC_LABEL, Scoring

# The parameters of these schemes hold for even scores, so an odd one is rounded down.
_EVEN_SCORES_ONLY = ("2/-3", "2/-5", "2/-7", "3/-4")


class _Parameters(NamedTuple):
    """A chance alignment that scores S is about `alpha * S + beta` letters long."""

    lambda_: float
    k: float
    alpha: float
    beta: float


class Significance:
    """Karlin-Altschul statistics of a search through targets of the given total size.

    `note` says why there are none, and is otherwise empty.
    """

    def __init__(self, scoring: Scoring, mode: str, n_targets: int, target_letters: int) -> None:
        scheme, self._unit = _lowest_terms(scoring)
        self._parameters = None
        if mode == "local" and scoring.gap_open is not None and scoring.gap_extend is not None:
            key = (scheme, scoring.gap_open / self._unit, scoring.gap_extend / self._unit)
            self._parameters = _published().get(key)
        self._score_step = 2 if scheme in _EVEN_SCORES_ONLY else 1
        self._n_targets, self._target_letters = n_targets, target_letters
        self._search_space = cache(self._effective_search_space)
        self.note = "" if self._parameters else f"No E-values: {_why_not(scoring, mode)}."

    def of(self, score: float, query_length: int) -> tuple[float | None, float | None]:
        """Return a hit's E-value and bit score."""
        known = self._parameters
        if known is None:
            return None, None
        score /= self._unit
        rounded = score if self._score_step == 1 else score - score % self._score_step
        space = self._search_space(known, query_length)
        bits = (known.lambda_ * score - math.log(known.k)) / math.log(2)
        return known.k * space * math.exp(-known.lambda_ * rounded), bits

    def _effective_search_space(self, known: _Parameters, query_length: int) -> int:
        """Leave out each sequence's end, where a chance alignment has no room (Altschul, Gish)."""

        def space(margin: int) -> int:
            return (query_length - margin) * (self._target_letters - self._n_targets * margin)

        def chance_length(chances: float) -> float:
            return known.alpha / known.lambda_ * math.log(chances) + known.beta

        def is_too_wide(margin: int) -> bool:
            chances = known.k * space(margin)
            return chances < max(query_length, self._target_letters) or margin > chance_length(
                chances
            )

        # No margin is wider than the whole space's, and for a long query it is that wide.
        widest = max(min(int(chance_length(known.k * space(0))), query_length - 1), 0)
        if is_too_wide(widest):
            widest = max(bisect_left(range(widest), True, key=is_too_wide) - 1, 0)
        return space(widest)


def _lowest_terms(scoring: Scoring) -> tuple[str | None, float]:
    """Return the scoring's name in the table, and how many points make one of the table's."""
    if scoring.matrix is not None:
        return (scoring.matrix if scoring.is_built_in else None), 1
    if scoring.alphabet != "dna":
        return None, 1
    match, mismatch = scoring.costs.match, scoring.costs.mismatch
    divisor = math.gcd(match, mismatch)
    return f"{match // divisor}/{mismatch // divisor}", divisor / scoring.scale


def _why_not(scoring: Scoring, mode: str) -> str:
    if scoring.classic:
        return f"they are not defined for the {CLASSIC_LABEL}"
    if mode != "local":
        return "they are defined for local alignments only"
    if scoring.matrix == "BLOSUM80":
        return "BLAST's parameters are for a BLOSUM80 on another scale"
    return f"no parameters are published for {scoring}"


@cache
def _published() -> dict[tuple[str | None, float, float], _Parameters]:
    lines = Path(__file__).with_name("significance.txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {
        (scheme, float(gap_open), float(gap_extend)): _Parameters(*map(float, numbers))
        for scheme, gap_open, gap_extend, *numbers in rows
    }
