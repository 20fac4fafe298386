"""A teacher's marks and notes on pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from tilewave.similarity.review.class_list import ClassList, Classmates
from tilewave.similarity.review.identity import Identity

MARKS = {"none": "", "follow_up": "Follow up", "dismissed": "Dismissed"}
CHANGED = "The files or their grouping have changed since this pair was reviewed."
_LONG_AGO = datetime.min.replace(tzinfo=UTC)

Pair = tuple[Identity, ...]


@dataclass(frozen=True)
class Verdict:
    """`marked` is when the mark was set, if known. `is_changed` says it was on other files."""

    mark: str = "none"
    note: str = ""
    marked: datetime | None = field(default=None, compare=False)
    is_changed: bool = False

    @property
    def label(self) -> str:
        if self.is_changed:
            return f"{MARKS[self.mark]}, changed" if MARKS[self.mark] else "Changed"
        return MARKS[self.mark]


def join_notes(old: str, new: str) -> str:
    return old if new in old else new if old in new else f"{old} | {new}"


class Review:
    """Verdicts on pairs of any class, each under the work that the teacher saw.

    `classmates` has the class that each pair was in, and `unsaved` the pairs that were changed
    since they were last in a file.
    """

    def __init__(self) -> None:
        self.verdicts: dict[Pair, Verdict] = {}
        self.classmates: dict[Pair, Classmates] = {}
        self.unsaved: set[Pair] = set()

    def __len__(self) -> int:
        return len(self.verdicts)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.verdicts)

    def add(self, a: Identity, b: Identity, verdict: Verdict, classmates: Classmates) -> None:
        """Of two marks on a pair the newer stays, and both notes do."""
        pair = _pair(a, b)
        verdict = _joined(self.verdicts.pop(pair, Verdict()), verdict)
        self.classmates[pair] = classmates
        if verdict != Verdict():
            self.verdicts[pair] = verdict

    def record(self, a: Identity, b: Identity, verdict: Verdict, members: ClassList) -> None:
        """Take the teacher's word on a pair as it is now, in place of any on its earlier work."""
        earlier = [pair for pair in self if set(self._now(pair, members)) == {a, b}]
        old = Verdict()
        for pair in earlier:
            old = _joined(old, self.verdicts.pop(pair))
        marked = old.marked if verdict.mark == old.mark else datetime.now(UTC)
        self.add(a, b, Verdict(verdict.mark, verdict.note, marked), members.classmates)
        self.unsaved.add(_pair(a, b))

    def discard(self, pair: Pair) -> None:
        self.verdicts.pop(pair, None)
        self.unsaved.discard(pair)

    def is_about(self, pair: Pair, members: ClassList) -> bool:
        """Whether a pair belongs to this class, be its two people still there or not."""
        return members.is_same_class(self.classmates[pair]) or all(self._now(pair, members))

    def about(self, members: ClassList) -> list[Pair]:
        return [pair for pair in self if self.is_about(pair, members)]

    def merge(self, other: "Review") -> tuple[int, int]:
        """Take in another review. Return how many marks that differ were kept and replaced."""
        n_kept = n_replaced = 0
        for pair, new in other.verdicts.items():
            old = self.verdicts.get(pair, Verdict())
            self.add(pair[0], pair[1], new, other.classmates[pair])
            if "none" not in (old.mark, new.mark) and old.mark != new.mark:
                n_kept += self.verdicts[pair].mark == old.mark
                n_replaced += self.verdicts[pair].mark == new.mark
        return n_kept, n_replaced

    def attach(self, members: ClassList) -> dict[tuple[int, int], Verdict]:
        """Return the verdicts on pairs of `members.compared`, by their places, the lower first."""
        self._take_names(members)
        places = {member: place for place, member in enumerate(members.compared)}
        attached: dict[tuple[int, int], Verdict] = {}
        for pair, verdict in self.verdicts.items():
            a, b = self._now(pair, members)
            if a and b and a != b and a in places and b in places:
                key = min(places[a], places[b]), max(places[a], places[b])
                new = replace(verdict, is_changed={a, b} != set(pair))
                attached[key] = _joined(attached.get(key, Verdict()), new)
        return attached

    def _now(self, pair: Pair, members: ClassList) -> list[Identity | None]:
        return [members.find(who, self.classmates[pair]) for who in pair]

    def _take_names(self, members: ClassList) -> None:
        """Know unchanged work by its present name, which a file may have withheld or not had."""
        for pair in list(self):
            if any(members.may_be_a_copy(who, self.classmates[pair]) for who in pair):
                continue
            now = self._now(pair, members)
            a, b = (x if x and x.has_work_of(y) else y for x, y in zip(now, pair, strict=True))
            if a != b and self.is_about(pair, members):
                classmates = members.classmates if now == [a, b] else self.classmates[pair]
                self.add(a, b, self.verdicts.pop(pair), classmates)
                if pair in self.unsaved:
                    self.unsaved.remove(pair)
                    self.unsaved.add(_pair(a, b))


def _joined(old: Verdict, new: Verdict) -> Verdict:
    newer = max(old, new, key=lambda x: (x.mark != "none", x.marked or _LONG_AGO, bool(x.note)))
    return replace(newer, note=join_notes(old.note, new.note))


def _pair(a: Identity, b: Identity) -> Pair:
    return tuple(sorted([a, b]))
