"""A teacher's marks and notes on pairs, and the file that keeps them (docs/formats.md).

Every version of the file that was ever written must go on opening.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from tilewave.core.errors import InputError
from tilewave.core.submissions import Submission
from tilewave.formats.text import decode

FORMAT = "tilewave-review"
VERSION = 1
MARKS = {"none": "", "follow_up": "Follow up", "dismissed": "Dismissed"}
MAX_FILE_BYTES = 64 << 20
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, order=True)
class Identity:
    """A submission, known by its name and content. The digests serve where `name` is withheld.

    Older reviews know cp1252 text by `utf8_digest`, which is of its bytes read as UTF-8.
    """

    content_digest: str
    name_digest: str
    name: str | None = field(compare=False)
    utf8_digest: str = field(default="", compare=False)


@dataclass(frozen=True)
class Verdict:
    """`marked` is when the mark was set, if that is known."""

    mark: str = "none"
    note: str = ""
    marked: datetime | None = field(default=None, compare=False)


Pair = tuple[Identity, ...]


def identify(submission: Submission) -> Identity:
    """Paths and the order of files do not count: they change with the layout."""
    texts = [file.text for file in submission.files]
    content = _digest_of(texts)
    as_utf8 = _digest_of(x.encode("cp1252", "replace").decode(errors="replace") for x in texts)
    return Identity(content, _sha256(content + submission.name), submission.name, as_utf8)


def is_about(pair: Pair, members: Collection[Identity]) -> bool:
    """One side is enough, unless it handed in nothing: that is alike in every assignment."""
    inside = [who for who in pair if who in members]
    return len(inside) == 2 or any(who.content_digest != _digest_of([]) for who in inside)


def join_notes(old: str, new: str) -> str:
    return old if new in old else new if old in new else f"{old} | {new}"


class Review:
    """Verdicts on pairs of any class. Those that match nothing in this one are kept.

    `unsaved` holds the pairs that were changed since they were last in a file.
    """

    def __init__(self) -> None:
        self._verdicts: dict[Pair, Verdict] = {}
        self.unsaved: set[Pair] = set()
        # People who were seen side by side with the same content, and so are not one renamed.
        self._twins: set[frozenset[Identity]] = set()

    def __len__(self) -> int:
        return len(self._verdicts)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._verdicts)

    def record(self, a: Identity, b: Identity, verdict: Verdict) -> None:
        """Take the teacher's word on a pair."""
        if verdict.mark != self.get(a, b).mark:
            verdict = replace(verdict, marked=datetime.now(UTC))
        self._store(a, b, verdict)
        self.unsaved.add(_pair(a, b))

    def get(self, a: Identity, b: Identity) -> Verdict:
        return self._verdicts.get(_pair(a, b), Verdict())

    def about(self, members: Collection[Identity]) -> list[Pair]:
        """Return the pairs that belong to the class of these members."""
        return [pair for pair in self if is_about(pair, members)]

    def merge(self, other: "Review") -> tuple[int, int]:
        """Take in another review. Of two marks on a pair the newer stays, and both notes do.

        Returns how many of the marks that differ were kept, and how many were replaced.
        """
        n_kept = n_replaced = 0
        for (a, b), new in other._verdicts.items():
            old = self.get(a, b)
            self._absorb(a, b, new)
            if "none" not in (old.mark, new.mark) and old.mark != new.mark:
                n_kept += self.get(a, b).mark == old.mark
                n_replaced += self.get(a, b).mark == new.mark
        return n_kept, n_replaced

    def attach(self, members: Sequence[Identity]) -> dict[tuple[int, int], Verdict]:
        """Return the verdicts on pairs of `members`, by their places, the lower first.

        A verdict follows a renamed submission if no other could be meant. It never passes to a
        classmate with the same content.
        """
        places = {member: place for place, member in enumerate(members)}
        by_content = defaultdict(list)
        for member in members:
            for digest in {member.content_digest, member.utf8_digest}:
                by_content[digest].append(member)

        self._twins.update(frozenset(alike) for alike in by_content.values() if len(alike) > 1)

        def candidates(who: Identity) -> list[Identity]:
            alike = by_content[who.content_digest]
            digests = ((x, _sha256(f"{who.content_digest}{x.name}")) for x in alike)
            others = set(alike).difference(*(twins for twins in self._twins if who in twins))
            return [x for x, digest in digests if digest == who.name_digest] or list(others)

        for key in list(self._verdicts):
            sides = list(map(candidates, key))
            if all(len(each) == 1 for each in sides) and sides[0] != sides[1]:
                [a], [b] = sides
                # Stored again even if equal, since a file may have withheld the names.
                self._absorb(a, b, self._verdicts.pop(key))
                if key in self.unsaved:
                    self.unsaved.remove(key)
                    self.unsaved.add(_pair(a, b))
        return {
            (min(places[a], places[b]), max(places[a], places[b])): verdict
            for (a, b), verdict in self._verdicts.items()
            if a in places and b in places
        }

    def json_chunks(self, pairs: Iterable[Pair], *, with_names: bool) -> list[str]:
        def side(who: Identity) -> dict[str, str | None]:
            digests = {"content_digest": who.content_digest, "name_digest": who.name_digest}
            return {**digests, "name": who.name if with_names else None}

        def entry(a: Identity, b: Identity) -> dict[str, Any]:
            verdict = self.get(a, b)
            when = {"marked": verdict.marked.isoformat()} if verdict.marked else {}
            return {"a": side(a), "b": side(b), "mark": verdict.mark, "note": verdict.note, **when}

        content = {"format": FORMAT, "version": VERSION, "pairs": [entry(*x) for x in pairs]}
        return [json.dumps(content, indent=2) + "\n"]

    def _absorb(self, a: Identity, b: Identity, new: Verdict) -> None:
        old = self.get(a, b)
        newer = max(old, new, key=lambda x: (x.mark != "none", x.marked or _LONG_AGO))
        self._store(a, b, replace(newer, note=join_notes(old.note, new.note)))

    def _store(self, a: Identity, b: Identity, verdict: Verdict) -> None:
        if verdict == Verdict():
            self._verdicts.pop(_pair(a, b), None)
        else:
            self._verdicts[_pair(a, b)] = verdict


def read_review(data: bytes) -> Review:
    """Read a saved review whole, or refuse it."""
    remedy = "Choose a file written by “Save review”."
    try:
        content = json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not a review, or it is damaged. {remedy}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"This is not a Tilewave review. {remedy}")
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This review has format version {version}, and this Tilewave reads up to version "
            f"{VERSION}. Update Tilewave to open it."
        )
    review = Review()
    try:
        _require(version == VERSION and isinstance(content["pairs"], list))
        for entry in content["pairs"]:
            _require(entry["mark"] in MARKS and isinstance(entry["note"], str))
            marked = datetime.fromisoformat(entry["marked"]) if "marked" in entry else None
            _require(marked is None or marked.tzinfo is not None)
            verdict = Verdict(entry["mark"], entry["note"], marked)
            review._absorb(_read_side(entry["a"]), _read_side(entry["b"]), verdict)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("This review is damaged. Open another copy of it.") from error
    return review


def _read_side(side: Any) -> Identity:
    who = Identity(side["content_digest"], side["name_digest"], side["name"])
    _require(all(map(_DIGEST.fullmatch, [who.content_digest, who.name_digest])))
    _require(isinstance(who.name, str | None))
    return who


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError


def _pair(a: Identity, b: Identity) -> Pair:
    return tuple(sorted([a, b]))


def _digest_of(texts: Iterable[str]) -> str:
    return _sha256("".join(sorted(map(_sha256, texts))))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
