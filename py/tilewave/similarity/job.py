"""The Compare job: every pair of a class, and every pair of this class with past ones."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.classic import limits as classic_limits
from tilewave.alignment.exact.passages import Passages
from tilewave.core.errors import InputError, list_names
from tilewave.core.run import Progress, RunOptions
from tilewave.core.submissions import SourceFile, Submission
from tilewave.runtime.session import Session
from tilewave.similarity import limits
from tilewave.similarity.measure.corpus import Corpus, read_corpus
from tilewave.similarity.measure.figures import PairFigures
from tilewave.similarity.measure.matching import Matcher, in_all
from tilewave.similarity.measure.screening import rows_to_align
from tilewave.similarity.options import CompareOptions
from tilewave.similarity.reading.class_languages import with_languages
from tilewave.similarity.result import CompareResult

_LEXING_SHARE = 0.4
# Nobody knows how many stages of alignment are to come, so each gets this share of what is left.
_STAGE_SHARE = 0.85


async def compare_submissions(
    submissions: Sequence[Submission],
    options: CompareOptions,
    run: RunOptions,
    starter: Sequence[SourceFile] = (),
    archive: Sequence[Submission] = (),
    on_pairs: Callable[[NDArray[np.int32], NDArray[np.float64]], None] | None = None,
) -> CompareResult:
    """Compare a class. `on_pairs` hears of each pair once, in batches as they finish.

    It gets two indices a pair, into the submissions and then the archive, and the similarities.
    """
    started = time.perf_counter()
    everyone = [*submissions, *_named_apart(archive, submissions)]
    _require_comparable(everyone, len(submissions), options)
    everyone, starter = with_languages(everyone, starter, options.language)
    lexing = Session(None, 0, run.progress)
    corpus = await read_corpus(
        everyone, starter, options, lambda share: lexing.report("Lexing", share * _LEXING_SHARE)
    )
    lexing_seconds = time.perf_counter() - started
    figures = PairFigures(corpus, len(submissions))
    matcher = Matcher(corpus.codes, corpus.weights, options.scheme, corpus.method.least)
    is_announced, infos, done = np.zeros(len(figures.pairs), bool), [], _LEXING_SHARE

    def announce(is_ready: NDArray[np.bool_]) -> None:
        if on_pairs is not None and len(rows := np.flatnonzero(is_ready & ~is_announced)):
            is_announced[rows] = True
            on_pairs(figures.pairs[rows], figures.similarity(rows))

    def take(rows: NDArray[np.intp], batch: range, passages: Passages) -> None:
        figures.add(rows, batch, passages)
        announce(figures.is_aligned)

    def show(progress: Progress) -> None:
        if run.progress is not None:
            fraction = done + (1 - done) * _STAGE_SHARE * progress.fraction
            run.progress(replace(progress, fraction=fraction))

    pause = partial(lexing.report, "Indexing", _LEXING_SHARE)
    async for rows in rows_to_align(corpus, figures, options.scheme == "classic", pause):
        stage = replace(run, progress=show)
        infos.append(await matcher.match(figures.pairs[rows], stage, partial(take, rows)))
        done += (1 - done) * _STAGE_SHARE
    announce(~is_announced)
    await lexing.report("Finished", 1)
    info = replace(in_all(infos), seconds=time.perf_counter() - started - lexing_seconds)
    warnings = [*_warnings(everyone, corpus, bool(starter)), *info.recoveries]
    return CompareResult(
        everyone, len(submissions), corpus, figures, options, warnings, lexing_seconds, info
    )


def _named_apart(archive: Sequence[Submission], current: Sequence[Submission]) -> list[Submission]:
    taken = {submission.name for submission in current}
    return [replace(s, name=f"{s.name} (archive)") if s.name in taken else s for s in archive]


def _require_comparable(
    everyone: Sequence[Submission], n_current: int, options: CompareOptions
) -> None:
    n_pairs = limits.count_pairs(n_current, len(everyone) - n_current)
    if not n_pairs:
        found = f"only one, {everyone[0].name!r}" if n_current else "none in this class"
        raise InputError(
            f"Comparing takes at least two submissions, and there is {found}. "
            "Give a file or a folder for each student."
        )
    limits.require_class_fits(everyone, n_pairs)
    if options.scheme == "classic" and n_pairs > classic_limits.MAX_PAIRS:
        raise InputError(
            f"{n_pairs:,} pairs are too many for the classic scheme, which takes "
            f"{classic_limits.MAX_PAIRS:,}. Use the exact scheme."
        )
    if repeated := [name for name, n in Counter(s.name for s in everyone).items() if n > 1]:
        raise InputError(
            f"Several submissions are named {list_names(repeated)}. Give each its own name."
        )


def _warnings(everyone: Sequence[Submission], corpus: Corpus, has_starter: bool) -> list[str]:
    def names(is_meant: NDArray[np.bool_]) -> list[str]:
        return [everyone[number].name for number in np.flatnonzero(is_meant).tolist()]

    warnings, n_tokens = [], corpus.n_tokens
    has_files = np.array([bool(submission.files) for submission in everyone])
    if unread := names(~has_files):
        warnings.append(
            f"Nothing could be read of {list_names(unread)}: compared with nobody. "
            "See what was skipped."
        )
    if partly := names(has_files & [submission.is_incomplete for submission in everyone]):
        warnings.append(
            f"Some files of {list_names(partly)} could not be read, so a likeness may be missed. "
            "See what was skipped."
        )
    if empty := names(has_files & (n_tokens == 0)):
        what = "starter code, comments and space" if has_starter else "comments and space"
        warnings.append(f"Nothing but {what} in {list_names(empty)}: similar to nobody.")
    # Short programs are also compared by their vocabulary, which takes fewer tokens.
    fewest = corpus.method.least // 2 if corpus.method.is_short else corpus.method.least
    if tiny := names((n_tokens > 0) & (n_tokens < fewest)):
        advice = " The short preset suits small exercises." if not corpus.method.is_short else ""
        warnings.append(
            f"Fewer than {fewest} tokens in {list_names(tiny)}: too few for a passage, so a "
            f"likeness may be missed.{advice}"
        )
    return warnings
