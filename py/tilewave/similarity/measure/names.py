"""What the use of a name tells: whether it is a library's, and whether it is ever read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tilewave.similarity.reading.tokens import NAME, Tokens, code_of

_NAME, _DOT, _END = code_of(NAME), code_of("."), code_of(";")
_SETS = [code_of(sign) for sign in ("=", "<-", ":=")]
_BLOCKS = [code_of(sign) for sign in "{}"]
_OPENS, _CLOSES = ([code_of(sign) for sign in signs] for signs in ("([", ")]"))
_GOES_ON = [code_of(sign) for sign in ",+-*/|&\\"] + _SETS
# Longer statements are work, even if nothing reads their result. So is a file of little else.
_LONGEST_UNUSED, _MOST_UNUSED = 16, 3 / 4

Files = Sequence[tuple[str, Tokens]]


def with_members(files: Files) -> list[NDArray[np.int64]]:
    """Return each file's codes, with their own for names that only follow dots and are not set.

    Those are a library's members, such as `nextInt`, which a student cannot rename.
    """
    chosen: set[int] = set()
    for _, tokens in files:
        around = np.pad(tokens.codes, 1)
        chosen.update(tokens.names[(around[:-2] != _DOT) | np.isin(around[2:], _SETS)].tolist())
    return [np.where(np.isin(t.names, [0, *chosen]), t.codes, t.names) for _, t in files]


def without_unused(files: Files) -> Files:
    """Take out the short statements that only declare or set a name which nothing reads."""
    found, read = [], set()
    for text, tokens in files:
        statements, targets = _declarations(text, tokens)
        read.update(np.delete(tokens.names, targets).tolist())
        found.append((statements, targets))
    kept = []
    for (text, tokens), (statements, targets) in zip(files, found, strict=True):
        unused = targets[np.array([x not in read for x in tokens.names[targets].tolist()], bool)]
        is_kept = ~np.isin(statements, statements[unused])
        if is_kept.sum() < (1 - _MOST_UNUSED) * len(is_kept):
            is_kept[:] = True
        kept.append((text, tokens.take(is_kept)))
    return kept


def _declarations(text: str, tokens: Tokens) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each token's statement, and the places of the names that short statements set."""
    codes = tokens.codes
    if not tokens.names.any():
        return np.zeros(len(codes), np.intp), np.zeros(0, np.intp)
    breaks = np.cumsum([len(line) for line in text.splitlines(keepends=True)])
    is_new_line = np.diff(breaks.searchsorted(tokens.spans[:, 0], "right"), prepend=-1) > 0
    before, after = np.roll(codes, 1), np.roll(codes, -1)
    steps = np.isin(codes, _OPENS).astype(np.intp) - np.isin(codes, _CLOSES)
    is_outside = steps.cumsum() - steps <= 0
    # Where statements end with semicolons, the layout must not matter.
    if 4 * (codes == _END).sum() > (is_new_line & ~np.isin(codes, _BLOCKS)).sum():
        is_new_line[1:] = False
    is_first = is_new_line & ~np.isin(before, _GOES_ON) | np.isin(before, [_END, *_BLOCKS])
    is_first &= is_outside
    is_first[0] = True
    statements, firsts = is_first.cumsum() - 1, np.flatnonzero(is_first)

    def count_before(is_counted: NDArray[np.bool_]) -> NDArray[np.intp]:
        counts = is_counted.cumsum() - is_counted
        return np.asarray(counts - counts[firsts][statements], np.intp)

    is_set = np.isin(after, _SETS) & (np.roll(after, -1) != code_of("="))
    is_target = (codes == _NAME) & (before != _DOT) & is_outside
    is_target &= is_set | (after == _END) & (count_before(codes != _END) == 1)
    is_target &= count_before(np.isin(codes, [*_SETS, code_of("("), code_of("return")])) == 0
    is_short = np.bincount(statements) <= _LONGEST_UNUSED
    is_short[statements[np.isin(codes, _BLOCKS)]] = False
    return statements, np.flatnonzero(is_target & is_short[statements])
