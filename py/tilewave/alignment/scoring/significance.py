"""E-values and bit scores, for the scorings whose parameters BLAST publishes."""

import math
from bisect import bisect_left
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.hits.operations import unread_pairs
from tilewave.alignment.hits.path_columns import PathColumns
from tilewave.alignment.input.alphabets import LETTERED, Alphabet
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.scoring.composition import Composition
from tilewave.alignment.scoring.scores import CLASSIC_LABEL, Scoring, choose_scoring
from tilewave.core.errors import InputError
from tilewave.core.hits import Hit

# The parameters of these schemes hold for even scores, so an odd one is rounded down.
_EVEN_SCORES_ONLY = ("2/-3", "2/-5", "2/-7", "3/-4")
# Every read of a file has this chance of a false hit, so it is small.
_CHANCE_EVALUE = 1e-4
# A primer is too short to reach that, but chance seldom matches nearly all of a query.
_WHOLE_QUERY, _WHOLE_QUERY_EVALUE = 0.9, 0.01
# A longer query that is matched nearly whole is significant whatever its ambiguity codes cost.
_LONGEST_PRIMER = 100
# More ambiguity codes than this are a failed read, which would match all over the target.
_MOST_UNREAD = 6
# Text has no statistics, so there an alignment counts from this many matches' worth.
_TEXT_MATCHES = 20


class _Parameters(NamedTuple):
    """A chance alignment that scores S is about `alpha * S + beta` letters long."""

    lambda_: float
    k: float
    alpha: float
    beta: float


class Worth(NamedTuple):
    """A path's score as the statistics take it, allowing for composition.

    Ambiguity codes score as mismatches, so a degenerate primer is judged by `read_score`, in which
    its `unread` pairs cost nothing.
    """

    score: float
    read_score: float
    unread: int


class Significance:
    """Karlin-Altschul statistics of a search through targets of the given total size.

    `note` says why there are none, and is otherwise empty. Chance is then told by rescoring each
    path under the alphabet's default scoring: its best stretch is a local alignment, and scores no
    more than the best one would. Text has no such scoring.

    Each of a translated query's `n_frames` is another chance. A target's frames count as targets.
    """

    def __init__(
        self,
        scoring: Scoring,
        options: AlignOptions,
        n_targets: int,
        target_letters: int,
        n_frames: int = 1,
    ) -> None:
        self._parameters = _parameters(scoring) if options.mode == "local" else None
        self.note = "" if self._parameters else f"No E-values: {_why_not(scoring, options.mode)}."
        if self.note and options.evalue not in (None, math.inf):
            raise InputError(f"{self.note} Leave out the E-value limit, or use the defaults.")
        self._costs = scoring.costs
        if self.note and scoring.alphabet != "text":
            scoring = choose_scoring([], [], AlignOptions(alphabet=scoring.alphabet))
            self._parameters = _parameters(scoring)
        if self._parameters:
            self._composition = Composition(scoring.costs, scoring.alphabet)
        self._scoring = scoring
        scheme, unit = _lowest_terms(scoring)
        self._unit, self._limit = unit * scoring.scale, options.evalue
        self._is_even_only = scheme in _EVEN_SCORES_ONLY
        self._n_targets, self._target_letters = n_targets, target_letters
        self._n_frames = n_frames
        self._search_space = cache(self._effective_search_space)

    def threshold(self, query: str) -> int:
        """Return a score, in the engine's units, that each significant hit of a query reaches.

        Without E-values it is what the shortest significant run of matches would score.
        """
        known, costs = self._parameters, self._costs
        if self._limit == math.inf:
            return 1
        if known is None:
            return _TEXT_MATCHES * costs.highest
        chances = known.k * self._search_space(known, len(query))
        evalue = self._limit or _WHOLE_QUERY_EVALUE
        score = (math.log(chances) - math.log(evalue)) / known.lambda_ * self._unit
        alphabet = LETTERED[self._scoring.alphabet]
        if self.note:
            score *= _usual_match(costs, alphabet) / _usual_match(self._scoring.costs, alphabet)
        if not self._limit and len(query) <= _LONGEST_PRIMER:
            n_unread = min(sum(map(query.count, alphabet.ambiguous)), _MOST_UNREAD)
            score += n_unread * min(costs.lowest, 0)
        return max(int(score), 1)

    def worths(self, columns: PathColumns) -> list[Worth]:
        if self._parameters is None:
            return [Worth(0, 0, 0)] * len(columns.starts)
        points = columns.points(self._scoring.costs)
        scores = read_scores = self._composition.adjusted_scores(columns, points) / self._unit
        is_unread = unread_pairs(self._scoring.alphabet)[columns.query, columns.target]
        if is_unread.any():
            points = np.where(is_unread, 0, points)
            read_scores = self._composition.adjusted_scores(columns, points) / self._unit
        unread = columns.sums(is_unread)
        return list(map(Worth, scores.tolist(), read_scores.tolist(), unread.tolist()))

    def of(
        self, worth: Worth, matches: int, query_length: int
    ) -> tuple[float | None, float | None, bool]:
        """Return a hit's E-value and bit score, and whether chance could explain it."""
        known = self._parameters
        if known is None:
            return None, None, False
        evalue = self._evalue(known, worth.score, query_length)
        by_chance = evalue > (self._limit or _CHANCE_EVALUE)
        is_whole_query = matches >= _WHOLE_QUERY * (query_length - worth.unread)
        if by_chance and is_whole_query and not self._limit:
            by_chance = self._evalue(known, worth.read_score, query_length) > _WHOLE_QUERY_EVALUE
        if self.note:
            return None, None, by_chance
        return evalue, (known.lambda_ * worth.score - math.log(known.k)) / math.log(2), by_chance

    def _evalue(self, known: _Parameters, score: float, query_length: int) -> float:
        if self._is_even_only:
            score -= score % 2
        return known.k * self._search_space(known, query_length) * math.exp(-known.lambda_ * score)

    def is_discounted(self, hit: Hit) -> bool:
        """Whether a chance hit scores so much that only its composition makes it one."""
        if self._parameters is None or self.note or not hit.by_chance:
            return False
        raw = hit.whole.score * self._scoring.scale / self._unit
        return self._evalue(self._parameters, raw, hit.query_length) <= _CHANCE_EVALUE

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
        return self._n_frames * space(widest)


def _usual_match(costs: Costs, alphabet: Alphabet) -> float:
    assert costs.table is not None
    is_plain = [letter not in alphabet.ambiguous for letter in alphabet.letters]
    return float(np.median(costs.table.diagonal()[1:][is_plain]))


def _parameters(scoring: Scoring) -> _Parameters | None:
    if scoring.gap_open is None or scoring.gap_extend is None:
        return None
    scheme, unit = _lowest_terms(scoring)
    return _published().get((scheme, scoring.gap_open / unit, scoring.gap_extend / unit))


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
    lines = files(__package__).joinpath("significance.txt").read_text("utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {
        (scheme, float(gap_open), float(gap_extend)): _Parameters(*map(float, numbers))
        for scheme, gap_open, gap_extend, *numbers in rows
    }
