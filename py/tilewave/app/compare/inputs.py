"""The files that the Compare tab holds, and who is in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from tilewave.app.compare.example import EXAMPLE_TITLE
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake.asides import Aside, apply_asides, find_asides
from tilewave.similarity.intake.grouping import Grouping
from tilewave.similarity.intake.upload import Upload
from tilewave.similarity.review.identity import Identity, identify
from tilewave.similarity.review.names import HiddenNames, InputTitles, Names, title_of
from tilewave.similarity.review.roster import CLASS, PAST, Roster

ROLES = {"submissions": "", "starter": "Starter code: ", "archive": "Past years: "}


@dataclass(frozen=True)
class TitledUpload:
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
class ClassSnapshot:
    """The inputs at one moment, which is what a run takes and its result remembers.

    `submissions` and their `aliases` are the class's `current` ones, and then the archive's.
    """

    current: Sequence[Submission]
    submissions: Sequence[Submission]
    aliases: Sequence[str]
    starter: Sequence[SourceFile]
    titles: InputTitles
    course: Course
    roster: Roster
    asides: Sequence[Aside] = ()

    def names(self, privacy: Privacy) -> Names:
        if not privacy.hidden:
            return Names(self.submissions)
        return HiddenNames(self.submissions, self.aliases, self.roster, privacy.comments)


class CompareInputs:
    """`opened` has, for each role, what was opened first and what was added to it."""

    def __init__(self) -> None:
        self.opened: dict[str, list[TitledUpload]] = {}
        self.grouping: Grouping | None = None
        self.years: list[Grouping] = []
        # By an Aside's key, whether the teacher set it aside or brought it back.
        self.aside_choices: dict[str, bool] = {}
        self.course = Course("")
        self._late: list[tuple[Submission, bool]] = []
        self.roster = Roster()
        self.identify = cache(identify)

    def open_class(self, opened: TitledUpload) -> None:
        self.identify.cache_clear()
        # A new download of the same class keeps its people's numbers.
        if self.course.members.isdisjoint(self.identify(x) for x in opened.submissions if x.files):
            self.roster, self.aside_choices = Roster(), {}
        if opened.title != EXAMPLE_TITLE == self.title("starter"):
            self.remove("starter")
        self.opened["submissions"], self._late = [opened], []
        self.course = Course(self.title("submissions"))
        self.choose_layout(opened.upload.layout)

    def add_to_class(
        self, opened: TitledUpload, late: Sequence[Submission], *, joins_namesakes: bool
    ) -> None:
        assert self.grouping
        if joins_namesakes and all(map(self.grouping.holds, late)):
            return
        self.opened["submissions"].append(opened)
        for each in late:
            self._late.append((each, joins_namesakes))
            self.grouping.add(each, joins_namesake=joins_namesakes)

    def add(self, role: str, opened: TitledUpload) -> None:
        """Add to the starter code or to the past years."""
        if self.title(role) == EXAMPLE_TITLE:
            self.remove(role)
        if opened not in self.opened.setdefault(role, []):
            self.opened[role].append(opened)
            if role == "archive":
                self.years.append(Grouping(opened.upload.layout, opened.submissions))

    def remove(self, role: str) -> None:
        self.opened.pop(role, None)
        if role == "submissions":
            self.grouping = None
        elif role == "archive":
            self.years = []

    def choose_layout(self, layout: str, year: int | None = None) -> None:
        if year is not None:
            self.years[year] = Grouping(layout, self.opened["archive"][year].upload.group(layout))
            return
        self.grouping = Grouping(layout, self.opened["submissions"][0].upload.group(layout))
        for late, joins_namesake in self._late:
            self.grouping.add(late, joins_namesake=joins_namesake)

    def submissions(self) -> list[Submission]:
        return self.grouping.submissions() if self.grouping else []

    def archive(self) -> list[Submission]:
        first, *later = [year.submissions() for year in self.years] or [[]]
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

    def snapshot(self) -> ClassSnapshot:
        """Return what is there now. From now on the roster and the course know of its people."""
        current, archive = self.submissions(), self.archive()
        found = self.grouping.found if self.grouping else []
        uploads = (
            x.upload for role in ("submissions", "archive") for x in self.opened.get(role, [])
        )
        self.roster.add(current, (path for upload in uploads for path in upload.paths))
        self.course.members.update(self.identify(x) for x in (*found, *current))
        own = self.roster.aliases(found, CLASS)
        members = self.grouping.members().values() if self.grouping else ()
        aliases = [own[places[0]] for places in members]
        self.roster.add(each for year in self.years for each in year.found)
        past_aliases = self.roster.aliases(archive, PAST)
        starter = [file for x in self.opened.get("starter", []) for file in x.upload.files]
        layout = self.grouping.layout if self.grouping else ""
        indexes = [f for x in self.opened.get("submissions", []) for f in x.upload.indexes(layout)]
        asides = find_asides([*current, *archive], len(current), indexes, starter)
        kept, shared, lists = apply_asides([*current, *archive], asides, self.aside_choices)
        current, archive = [*kept[: len(current)], *lists], kept[len(current) :]
        self.course.members.update(map(self.identify, current))
        return ClassSnapshot(
            current,
            [*current, *archive],
            [*aliases, *self.roster.aliases(lists, CLASS), *past_aliases],
            [*starter, *shared],
            InputTitles(*map(self.title, ROLES)),
            self.course,
            self.roster,
            asides,
        )
