"""The files that the Compare tab holds, and who is in them."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import cache, cached_property
from typing import Any

from tilewave.app.compare.example import EXAMPLE_TITLE
from tilewave.app.compare.grouping import Grouping
from tilewave.app.wording import labelled_choices
from tilewave.core.plurals import counted
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake import LAYOUTS, Upload
from tilewave.similarity.review.marks import Identity, identify
from tilewave.similarity.review.names import HiddenNames, Names, Origin, title_of
from tilewave.similarity.review.roster import CLASS, PAST, Roster

ROLES = {"submissions": "", "starter": "Starter code: ", "archive": "Past years: "}
_MAX_PATHS_LISTED = 8
_MAX_SKIPPED_LISTED = 500


@dataclass(frozen=True)
class Opened:
    """`title` says where the files came from."""

    upload: Upload
    title: str

    @cached_property
    def submissions(self) -> list[Submission]:
        return self.upload.group()


@dataclass(frozen=True)
class Privacy:
    """What the page's switches say. `comments` counts only while names are hidden."""

    hidden: bool = False
    comments: bool = False


@dataclass(eq=False)
class Course:
    """One class, through all changes to its grouping. A review of it speaks only of `members`."""

    title: str
    members: set[Identity] = field(default_factory=set)


@dataclass(frozen=True)
class People:
    """The class and then the archive, as they are at one moment."""

    submissions: Sequence[Submission]
    aliases: Sequence[str]
    roster: Roster

    def names(self, privacy: Privacy) -> Names:
        if not privacy.hidden:
            return Names(self.submissions)
        return HiddenNames(self.submissions, self.aliases, self.roster, privacy.comments)


class Setup:
    """`opened` has, for each role, what was opened first and what was added to it."""

    def __init__(self) -> None:
        self.opened: dict[str, list[Opened]] = {}
        self.grouping: Grouping | None = None
        self.course = Course("")
        self._late: list[tuple[Submission, bool]] = []
        self._roster = Roster()
        self._identify = cache(identify)

    def open_class(self, opened: Opened) -> None:
        self._identify.cache_clear()
        # A new download of the same class keeps its people's numbers.
        if self.course.members.isdisjoint(self._identify(x) for x in opened.submissions if x.files):
            self._roster = Roster()
        if opened.title != EXAMPLE_TITLE == self.title("starter"):
            self.remove("starter")
        self.opened["submissions"], self._late = [opened], []
        self.course = Course(self.title("submissions"))
        self.choose_layout(opened.upload.layout)

    def add_to_class(
        self, opened: Opened, late: Sequence[Submission], *, joins_namesakes: bool
    ) -> None:
        assert self.grouping
        if joins_namesakes and all(map(self.grouping.holds, late)):
            return
        self.opened["submissions"].append(opened)
        for each in late:
            self._late.append((each, joins_namesakes))
            self.grouping.add(each, joins_namesake=joins_namesakes)

    def add(self, role: str, opened: Opened) -> None:
        """Add to the starter code or to the past years."""
        if self.title(role) == EXAMPLE_TITLE:
            self.remove(role)
        if opened not in self.opened.setdefault(role, []):
            self.opened[role].append(opened)

    def remove(self, role: str) -> None:
        self.opened.pop(role, None)
        if role == "submissions":
            self.grouping = None

    def choose_layout(self, layout: str) -> None:
        self.grouping = Grouping(layout, self.opened["submissions"][0].upload.group(layout))
        for late, joins_namesake in self._late:
            self.grouping.add(late, joins_namesake=joins_namesake)

    def submissions(self) -> list[Submission]:
        return self.grouping.submissions() if self.grouping else []

    def starter(self) -> tuple[SourceFile, ...]:
        return tuple(file for x in self.opened.get("starter", []) for file in x.upload.files)

    def archive(self) -> list[Submission]:
        first, *later = [x.submissions for x in self.opened.get("archive", [])] or [[]]
        years, seen = Grouping("", list(first)), set(first)
        for each in (each for year in later for each in year if each not in seen):
            years.add(each, joins_namesake=False)
            seen.add(each)
        return years.found

    def title(self, role: str) -> str:
        titles = [opened.title for opened in self.opened.get(role, [])]
        if role == "submissions" and self._late and titles:
            return f"{titles[0]} + {len(self._late):,} added"
        return title_of(titles)

    def origin(self) -> Origin:
        return Origin(*map(self.title, ROLES))

    def people(self) -> People:
        """Return who is there now. From now on the roster and the course know of them."""
        current, archive = self.submissions(), self.archive()
        found = self.grouping.found if self.grouping else []
        uploads = (
            x.upload for role in ("submissions", "archive") for x in self.opened.get(role, [])
        )
        self._roster.add(current, (path for upload in uploads for path in upload.paths))
        self.course.members.update(self._identify(x) for x in (*found, *current))
        own = self._roster.aliases(found, CLASS)
        members = self.grouping.members().values() if self.grouping else ()
        aliases = [*(own[places[0]] for places in members), *self._roster.aliases(archive, PAST)]
        return People([*current, *archive], aliases, self._roster)

    def describe(self, privacy: Privacy) -> dict[str, Any]:
        """`inputs` changes with whatever would change a result."""
        people = self.people()
        names = people.names(privacy)
        everyone = [self._identify(each).name_digest for each in people.submissions]
        inputs = (astuple(self.origin()), everyone, [file.text for file in self.starter()])
        return {
            "sources": {role: self._summary(role, names) for role in self.opened},
            "grouping": self.grouping and self._describe_grouping(self.grouping, names),
            "ready": bool(self.submissions()),
            "inputs": hashlib.sha256(ascii(inputs).encode()).hexdigest(),
        }

    def _summary(self, role: str, names: Names) -> str:
        size = counted(sum(len(opened.upload.files) for opened in self.opened[role]), "file")
        if role == "archive":
            size = f"{counted(len(self.archive()), 'submission')}, {size}"
        return f"{names.prose(self.title(role))}: {size}"

    def _describe_grouping(self, grouping: Grouping, names: Names) -> dict[str, Any]:
        members, hidden = grouping.members(), names.hidden
        aliases = self._roster.aliases(grouping.found, CLASS)

        def row(index: int, submission: Submission) -> dict[str, Any]:
            included, name = index not in grouping.left_out, grouping.name(index)
            paths = [names.path(file.path, place) for place, file in enumerate(submission.files)]
            more = len(paths) - _MAX_PATHS_LISTED
            note = "Left out" if not included else "Merged" if len(members[name]) > 1 else ""
            unread = "Partly readable" * submission.is_incomplete
            return {
                "index": index,
                "label": aliases[index] if hidden else submission.name,
                "name": aliases[members[name][0] if included else index] if hidden else name,
                "included": included,
                "files": ", ".join(paths[:_MAX_PATHS_LISTED]) + f" and {more:,} more" * (more > 0),
                "note": note or (unread if paths else "Nothing readable"),
            }

        rows = [row(*each) for each in enumerate(grouping.found)]
        skipped = [
            (ROLES[role], each)
            for role, opened in self.opened.items()
            for one in opened
            for each in one.upload.skipped
        ]
        listed = [
            [source + names.path(each.path, place), names.prose(each.reason)]
            for place, (source, each) in enumerate(skipped[:_MAX_SKIPPED_LISTED])
        ]
        cut = f" (the first {len(listed):,} are listed)" * (len(skipped) > len(listed))
        return {
            "layout": grouping.layout,
            "layouts": labelled_choices(LAYOUTS),
            "tally": counted(len(members), "submission"),
            # In the order of the names, the rows would tell who is who.
            "rows": sorted(rows, key=lambda each: each["label"]) if hidden else rows,
            "locked": hidden,
            "skipped": listed,
            "skipped_tally": f"Skipped: {counted(len(skipped), 'item')}{cut}",
        }
