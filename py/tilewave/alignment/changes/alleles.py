"""Names what a query has in place of a target's letters, in the one form that VCF prefers."""

from collections.abc import Iterable, Iterator
from itertools import compress, count, groupby
from operator import ne

from tilewave.alignment.changes.pieces import LONG_UNREAD
from tilewave.alignment.changes.records import (
    DELETION,
    INSERTION,
    LOW_QUALITY,
    MIXED,
    SUBSTITUTION,
    UNKNOWN,
    UNREAD,
    Change,
    Side,
)
from tilewave.alignment.input.alphabets import LETTERED

# More different letters than this in a row were replaced together.
_MOST_SEPARATE = 10


def changes_in(start: int, stop: int, alt: str, target: Side) -> Iterator[Change]:
    """Yield the changes that turn the target's `start:stop` into `alt`."""
    ref = target.letters[start:stop]
    is_long = target.alphabet == "dna" and len(ref) > _MOST_SEPARATE
    if len(ref) != len(alt) or (is_long and not is_in_step(ref, alt)):
        yield from _replacement(start, ref, alt, target)
        return
    at = 0
    for kind, same in groupby(_kind(*pair, target.alphabet) for pair in zip(ref, alt, strict=True)):
        end = at + len(list(same))
        if kind == UNKNOWN:
            yield Change(start + at, start + end, kind, ref[at:end], alt[at:end], UNREAD)
        elif kind:
            yield from (
                Change(start + i, start + i + 1, kind, ref[i], alt[i]) for i in range(at, end)
            )
        at = end


def is_in_step(ref: str, alt: str, alphabet: str = "dna", slack: int = 2) -> bool:
    """Whether letters are alike where both were read, and so belong side by side."""
    codes = _ambiguity_codes(alphabet)
    same = [a == b for a, b in zip(ref, alt, strict=False) if a not in codes and b not in codes]
    return same.count(False) <= max(slack, len(same) // 5)


def left_aligned(changes: Iterable[Change], target: Side) -> list[Change]:
    """Sort changes, and move each insertion and deletion left as far as its repeat allows.

    One that comes to touch the change before it becomes one change with that.
    """
    done: list[Change] = []
    waiting = sorted(changes, reverse=True)
    while waiting:
        change = waiting.pop()
        if change.kind == UNKNOWN or (change.ref and change.alt):
            done.append(change)
            continue
        change = _shifted_left(change, target.letters, done[-1].stop if done else 0)
        if not done or change.start > done[-1].stop or change.kind == MIXED:
            done.append(change)
            continue
        before = done.pop()
        merged = _replacement(
            before.start, before.ref + change.ref, before.alt + change.alt, target
        )
        waiting += map(doubted, merged) if before.effect == LOW_QUALITY else merged
    return done


def _shifted_left(change: Change, letters: str, limit: int) -> Change:
    moved, shift = change.ref or change.alt, 0
    while (
        change.start - shift > limit
        and letters[change.start - shift - 1] == moved[~shift % len(moved)]
    ):
        shift += 1
    turn = -shift % len(moved)
    moved = moved[turn:] + moved[:turn]
    ref, alt = (moved, "") if change.ref else ("", moved)
    return Change(change.start - shift, change.stop - shift, change.kind, ref, alt)


def doubted(change: Change) -> Change:
    return change if change.kind == UNKNOWN else change._replace(kind=UNKNOWN, effect=LOW_QUALITY)


def shared_ends(ref: str, alt: str) -> tuple[int, int]:
    """Return how many letters the two start with, and how many of the rest they end with."""
    head = _shared_start(ref, alt)
    return head, _shared_start(ref[head:][::-1], alt[head:][::-1])


def _shared_start(ref: str, alt: str) -> int:
    differing = compress(count(), map(ne, ref, alt))
    return next(differing, min(len(ref), len(alt)))


def _replacement(start: int, ref: str, alt: str, target: Side) -> Iterator[Change]:
    head, tail = shared_ends(ref, alt)
    start, ref, alt = start + head, ref[head : len(ref) - tail], alt[head : len(alt) - tail]
    growth = len(alt) - len(ref)
    n_codes = sum(map((ref + alt).count, _ambiguity_codes(target.alphabet)))
    # A few N leave a long insertion or deletion beyond doubt, but a run of them has no true length.
    has_run = n_codes and "N" * LONG_UNREAD in f"{ref} {alt}"
    if has_run or (n_codes and max(len(ref), len(alt)) <= 3 * n_codes + 2):
        yield Change(start, start + len(ref), UNKNOWN, ref, alt, UNREAD)
    elif ref or alt:
        kind = SUBSTITUTION if not growth else INSERTION if growth > 0 else DELETION
        yield Change(start, start + len(ref), kind, ref, alt)


def _kind(ref: str, alt: str, alphabet: str) -> str:
    codes = _ambiguity_codes(alphabet)
    if ref in codes:
        return UNKNOWN
    if alt in codes:
        return MIXED if alphabet == "dna" and alt != "N" else UNKNOWN
    return SUBSTITUTION if ref != alt else ""


def _ambiguity_codes(alphabet: str) -> str:
    return LETTERED[alphabet].ambiguous if alphabet in LETTERED else ""
