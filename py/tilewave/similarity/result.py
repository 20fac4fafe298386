"""What a Compare run returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.plurals import counted
from tilewave.core.run import RunInfo, RunOptions
from tilewave.core.submissions import Submission
from tilewave.formats.tables.csv_writer import ColumnsByName, csv_chunks
from tilewave.similarity.measure.clusters import connect, suggest_threshold
from tilewave.similarity.measure.matching import Matcher
from tilewave.similarity.options import CompareOptions, Method

if TYPE_CHECKING:
    import pandas as pd

    # Importing these would load Pygments with `tilewave` itself.
    from tilewave.similarity.measure.corpus import Corpus, TokenSequence
    from tilewave.similarity.measure.figures import PairFigures

_FIGURES = ("similarity", "share_a", "share_b", "longest", "joint_share")
_CSV_DECIMALS = 6


@dataclass(frozen=True)
class Span:
    """`submission.files[file].text[start:stop]`."""

    file: int
    start: int
    stop: int


@dataclass(frozen=True)
class Passage:
    """Where the two sides of a pair are alike. `tokens` counts the shorter side's."""

    a: Span
    b: Span
    tokens: int


class CompareResult:
    """Every pair of a class, most similar first. The columns are arrays with an item a pair.

    Attributes:
        names: The submissions' names: the class's `n_current`, and then the archive's.
        submissions: The same as given, each with its `name` and `files` (`path` and `text`).
        key: With names hidden, the real name behind each of `names`. Otherwise empty.
        n_tokens: How many tokens each submission has, starter code apart.
        a: The index in `names` of each pair's first side.
        b: That of its second side. A submission from the archive is always this side.
        similarity: How much unusual code the two share, from 0 to 1.
        share_a: How much of `a` is found in `b`, from 0 to 1, rare code counting more.
        share_b: How much of `b` is found in `a`.
        joint_share: How much of both together is found in the other.
        longest: The tokens in the pair's longest passage.
        aligned: Whether the pair was aligned. If not, it lies below the suggested threshold, its
            shares are estimates, and `longest` is 0.
        threshold: A suggested similarity from which a pair stands out from this class.
        options: The `preset`, `scheme` and `language` used.
        warnings: What deserves a look, a sentence or two each.
        lexing_seconds: The time spent on reading and weighing tokens, which is not in `run`.
        run: The backend, adapter, memory budget and time of the alignment.
    """

    def __init__(
        self,
        submissions: Sequence[Submission],
        n_current: int,
        corpus: Corpus,
        figures: PairFigures,
        options: CompareOptions,
        warnings: Sequence[str],
        lexing_seconds: float,
        run: RunInfo,
    ) -> None:
        self.submissions, self.n_current = tuple(submissions), n_current
        self.names = tuple(submission.name for submission in submissions)
        self.options, self.warnings = options, tuple(warnings)
        self.lexing_seconds, self.run = lexing_seconds, run
        self._corpus, self.n_tokens = corpus, corpus.n_tokens
        self.key: dict[str, str] = {}
        self.similarity, self.joint_share = figures.similarity(), figures.joint_shares()
        self.longest, self.aligned = figures.longest, figures.is_aligned
        self._arrange(figures.pairs, figures.shares())
        self.threshold = threshold_of(self, self.similarity)

    def __len__(self) -> int:
        return len(self.similarity)

    def clusters(self, threshold: float | None = None) -> list[list[int]]:
        """Return the groups that pairs at or above a threshold join, as indices into `names`."""
        least = self.threshold if threshold is None else threshold
        is_edge = (self.similarity >= least) & (self.similarity > 0)
        return connect(len(self.names), self.a[is_edge], self.b[is_edge])

    async def passages(self, pair: int) -> list[Passage]:
        """Return the passages of the pair in this row, longest first. None overlaps another.

        A class has millions of passages, so they are not kept: the pair is aligned again.
        """
        sides = [int(self.a[pair]), int(self.b[pair])]
        sequences = [self._corpus.sequences[side] for side in sides]
        first, second = self._corpus.ranks[sides]
        if self.aligned[pair] and self.joint_share[pair] == 0:
            return []
        if first == second:
            spans = [(piece, piece) for piece in sequences[0].pieces().tolist()]
        else:
            starts, lengths, _ = await self._align(sides)
            spans = list(np.stack([starts, starts + lengths], axis=2))
        found = (_passage(sequences, both) for both in spans)
        return sorted(filter(None, found), key=lambda passage: -passage.tokens)

    async def shares(self, pair: int) -> tuple[float, float, float]:
        """Return `share_a`, `share_b` and `joint_share` of this row's pair, never estimates."""
        if self.aligned[pair]:
            return self.share_a.item(pair), self.share_b.item(pair), self.joint_share.item(pair)
        sides = [int(self.a[pair]), int(self.b[pair])]
        *_, weights = await self._align(sides)
        matched, wholes = weights.sum(axis=0), self._corpus.whole_weights[sides]
        share_a, share_b = (matched / wholes).tolist()
        return share_a, share_b, float(matched.sum() / wholes.sum())

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each pair, with the columns of the CSV."""
        import pandas as pd

        return pd.DataFrame(self._table())

    def csv_chunks(self) -> Iterator[str]:
        """Yield every pair as CSV, in pieces."""
        return csv_chunks([rounded_columns(self)])

    def __repr__(self) -> str:
        return (
            f"<CompareResult: {len(self.names):,} submissions, {counted(len(self), 'pair')}; "
            f"{self.options.preset} preset, {self.options.scheme} scheme; "
            f"on {self.run.backend} ({self.run.adapter})>"
        )

    def _arrange(self, pairs: NDArray[Any], shares: NDArray[Any]) -> None:
        """Put the rows, and each one's sides, in order. Names only order what is identical."""
        places = np.lexsort((np.array(self.names), self._corpus.ranks)).argsort()
        sides = (places + len(places) * (np.arange(len(places)) >= self.n_current))[pairs]
        is_turned = sides[:, :1] > sides[:, 1:]
        tie_breaks = np.minimum(*sides.T) * 2 * len(places) + np.maximum(*sides.T)
        order = np.lexsort((tie_breaks, -self.joint_share, -self.similarity))
        (self.a, self.b), (self.share_a, self.share_b) = (
            np.where(is_turned, both[:, ::-1], both)[order].T for both in (pairs, shares)
        )
        self.similarity, self.joint_share = self.similarity[order], self.joint_share[order]
        self.longest, self.aligned = self.longest[order], self.aligned[order]

    async def _align(self, sides: Sequence[int]) -> list[NDArray[np.int32]]:
        """Return the passages' starts, lengths and weights, each with a column for each side."""
        corpus, batches = self._corpus, []
        codes, weights = [corpus.codes[x] for x in sides], [corpus.weights[x] for x in sides]
        run = RunOptions(self.run.backend, self.run.max_memory_mb)
        step = 1 if corpus.ranks[sides[0]] < corpus.ranks[sides[1]] else -1
        await Matcher(codes, weights, self.options.scheme, corpus.method.least).match(
            np.array([[0, 1][::step]]), run, lambda _, passages: batches.append(passages)
        )
        return [batches[0][field][:, ::step] for field in ("start", "length", "weight")]

    def _table(self) -> dict[str, NDArray[Any]]:
        names = np.array(self.names, object)
        figures = {name: getattr(self, name) for name in _FIGURES}
        table = {"a": names[self.a], "b": names[self.b], **figures}
        if self.options.scheme == "classic":
            table["scheme"] = np.full(len(self), "classic", object)
        if self.n_current < len(self.names):
            groups = np.array(["class", "past years", "own past work"], object)
            table["b_group"] = groups[1 * (self.b >= self.n_current) + is_own_past_work(self)]
        return table


def threshold_of(result: CompareResult, values: NDArray[np.float64]) -> float:
    """Return the suggested threshold of a column."""
    pairs = np.column_stack([result.a, result.b])
    has_tokens = (result.n_tokens[pairs] > 0).all(axis=1)
    return suggest_threshold(values[has_tokens], pairs[has_tokens])


def method_of(result: CompareResult) -> Method:
    return result._corpus.method


def renamed(result: CompareResult, names: Sequence[str]) -> CompareResult:
    """Return the result under other names, with no trace of the order of the old ones."""
    other = copy(result)
    other.names = tuple(names)
    other._arrange(
        np.column_stack([result.a, result.b]), np.column_stack([result.share_a, result.share_b])
    )
    return other


def is_own_past_work(result: CompareResult) -> NDArray[np.bool_]:
    """Mark the rows in which someone who repeats the course meets their own earlier work."""
    # This loads Pygments.
    from tilewave.similarity.intake.repeaters import repeaters

    if result.n_current == len(result.names):
        return np.zeros(len(result), bool)
    names, n_current = [submission.name for submission in result.submissions], result.n_current
    now = np.full(len(names), -1, np.int32)
    for past, current in repeaters(names[:n_current], names[n_current:]).items():
        now[n_current + past] = current
    return np.asarray(now[result.b] == result.a)


def _passage(sequences: Sequence[TokenSequence], spans: Sequence[Sequence[int]]) -> Passage | None:
    """Return None for a passage that is all starter code."""
    sides = list(zip(sequences, spans, strict=True))
    sizes = [int(sequence.is_own[start:stop].sum()) for sequence, (start, stop) in sides]
    a, b = (
        Span(each.files.item(start), each.spans.item(start, 0), each.spans.item(stop - 1, 1))
        for each, (start, stop) in sides
    )
    return Passage(a, b, min(sizes)) if any(sizes) else None


def rounded_columns(result: CompareResult) -> ColumnsByName:
    """Return the table of all pairs as it is written out."""
    table = result._table()
    return table | {name: table[name].round(_CSV_DECIMALS) for name in _FIGURES}
