"""A class as the engine sees it: one weighted token sequence for each submission.

A wall is a token that matches nothing, and that no alignment can cross. Walls stand between a
student's files, so that no passage runs from one file into the next.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import WALL
from tilewave.core.runs import true_spans
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity import limits
from tilewave.similarity.measure.names import with_members, without_unused
from tilewave.similarity.measure.ngrams import rarities, rarity_weights
from tilewave.similarity.measure.starter import Starter
from tilewave.similarity.options import CompareOptions, Method, method_for
from tilewave.similarity.reading.languages import PROSE, lexer_for, lexer_named
from tilewave.similarity.reading.tokens import Tokens, tokenize

# One wall stops an exact alignment. A classic chain survives one mismatch, and so takes two.
_WALLS = 2
_FILES_REMEMBERED = 64


@dataclass(frozen=True)
class TokenSequence:
    """A submission's tokens, with walls between files and in place of long runs of starter code.

    Each token has its file's index and the span of its text. `is_own` is false for walls, and for
    short pieces of starter code, which help to align what is around them but weigh nothing.
    """

    codes: NDArray[Any]
    files: NDArray[np.int32]
    spans: NDArray[np.int32]
    is_own: NDArray[np.bool_]

    @property
    def content(self) -> tuple[int, bytes, bytes]:
        """Orders sequences without their names."""
        return -len(self.codes), self.codes.astype(">i8").tobytes(), self.is_own.tobytes()

    def pieces(self) -> NDArray[np.intp]:
        """Return the start and stop of each stretch between walls."""
        return true_spans(self.codes != WALL)


class Corpus:
    """`ranks` orders the submissions by content, and is equal for equal ones.

    `own_before` counts the students' own tokens along all submissions end to end, in which each
    begins at its `offsets`. `greatest_weights` is what each would weigh if all that it holds,
    starter code included, were as rare as can be.
    """

    def __init__(
        self, sequences: Sequence[TokenSequence], n_written: Sequence[int], method: Method
    ) -> None:
        self.method = method
        contents = [sequence.content for sequence in sequences]
        rank_of = {content: rank for rank, content in enumerate(sorted(set(contents)))}
        self.ranks = np.array([rank_of[content] for content in contents], np.int32)
        symbols = np.unique(np.concatenate([[WALL], *(np.unique(s.codes) for s in sequences)]))
        self.sequences = [
            replace(sequence, codes=(symbols.searchsorted(sequence.codes) + WALL).astype(np.int32))
            for sequence in sequences
        ]
        self.codes = [sequence.codes for sequence in self.sequences]
        is_own = np.concatenate([sequence.is_own for sequence in sequences])
        weighed = zip(rarity_weights(self.codes, method.ngram), sequences, strict=True)
        self.weights = [(rarity * each.is_own).astype(np.int32) for rarity, each in weighed]
        self.whole_weights = np.array([own.sum() for own in self.weights], np.int64)
        self.greatest_weights = np.array(n_written, np.int64) * rarities(len(sequences))[0]
        self.offsets = np.cumsum([0, *map(len, self.codes)], dtype=np.intp)
        self.own_before = np.pad(is_own.cumsum(dtype=np.int32), (1, 0))
        self.has_starter_lines = any((~s.is_own & (s.codes != WALL)).any() for s in sequences)
        self.n_tokens = np.diff(self.own_before[self.offsets])


async def read_corpus(
    submissions: Sequence[Submission],
    starter_files: Sequence[SourceFile],
    options: CompareOptions,
    on_share: Callable[[float], Awaitable[None]],
) -> Corpus:
    """Lex and weigh the submissions. `on_share` is awaited with the share that is done."""
    unnamed = lexer_named(options.language or PROSE)

    # Files that were handed out come back unchanged from many students.
    tokenize_once = lru_cache(_FILES_REMEMBERED)(tokenize)

    def lex(file: SourceFile) -> tuple[str, Tokens]:
        return file.text, tokenize_once(file.text, lexer_for(file, unnamed))

    starter = Starter([lex(file) for file in starter_files])
    lexed, sequences, n_tokens = [], [], 0
    for done, submission in enumerate(submissions):
        await on_share(done / len(submissions))
        lexed.append(without_unused([lex(file) for file in submission.files]))
        sequences.append(_sequence(lexed[-1], [each.codes for _, each in lexed[-1]], starter))
        size = len(sequences[-1].codes)
        n_tokens += size
        limits.require_submission_fits(submission, size, limits.MAX_TOKENS, "tokens")
        limits.require_run_fits(n_tokens, limits.MAX_RUN_TOKENS, "tokens")
    method = method_for(options, [int(each.is_own.sum()) for each in sequences])
    if method.is_short:
        sequences = [_sequence(files, with_members(files), starter) for files in lexed]
    return Corpus(sequences, [sum(len(each.codes) for _, each in own) for own in lexed], method)


def _sequence(
    files: Sequence[tuple[str, Tokens]], codes: Sequence[NDArray[np.int64]], starter: Starter
) -> TokenSequence:
    own = [_file_tokens(n, *file, codes[n], starter) for n, file in enumerate(files)]
    return _joined(sorted(own, key=lambda sequence: sequence.content))


def _file_tokens(
    number: int, text: str, tokens: Tokens, codes: NDArray[np.int64], starter: Starter
) -> TokenSequence:
    files, is_own = np.full(len(codes), number, np.int32), ~starter.lines(text, tokens)
    kept = (slice(*run) for run in true_spans(~starter.stretches(tokens)))
    return _joined([TokenSequence(codes[k], files[k], tokens.spans[k], is_own[k]) for k in kept])


def _joined(sequences: Sequence[TokenSequence]) -> TokenSequence:
    """Put those that hold anything of the student's own end to end, with walls between them."""
    walls = TokenSequence(
        np.full(_WALLS, WALL, np.int64),
        np.zeros(_WALLS, np.int32),
        np.zeros((_WALLS, 2), np.int32),
        np.zeros(_WALLS, bool),
    )
    parts = [walls, *(part for each in sequences if each.is_own.any() for part in (each, walls))]
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return TokenSequence(*(np.concatenate(column)[_WALLS:-_WALLS] for column in columns))
