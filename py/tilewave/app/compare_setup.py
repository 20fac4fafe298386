"""The files that the Compare tab holds, and the teacher's changes to their grouping."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tilewave.app.wording import labelled_choices
from tilewave.core.plurals import counted
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake import LAYOUTS, Upload
from tilewave.similarity.report_names import Names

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


@dataclass
class Grouping:
    """The class by one layout. Submissions that are given one name become one."""

    layout: str
    found: list[Submission]
    renamed: dict[int, str] = field(default_factory=dict)
    left_out: set[int] = field(default_factory=set)

    def edit(self, index: int, name: str | None, included: bool | None) -> None:
        if name is not None:
            self.renamed[index] = name.strip() or self.found[index].name
        if included is not None:
            (self.left_out.discard if included else self.left_out.add)(index)

    def name(self, index: int) -> str:
        return self.renamed.get(index, self.found[index].name)

    def submissions(self) -> list[Submission]:
        merged: dict[str, list[Submission]] = {}
        for index, submission in enumerate(self.found):
            if index not in self.left_out:
                merged.setdefault(self.name(index), []).append(submission)
        return [
            Submission(name, sum((s.files for s in own), ()), any(s.is_incomplete for s in own))
            for name, own in merged.items()
        ]


class Setup:
    def __init__(self) -> None:
        self.opened: dict[str, Opened] = {}
        self.grouping: Grouping | None = None

    def open(self, role: str, opened: Opened) -> None:
        if role == "submissions":
            self.grouping = Grouping(opened.upload.layout, opened.submissions)
        self.opened[role] = opened

    def remove(self, role: str) -> None:
        self.opened.pop(role, None)
        if role == "submissions":
            self.grouping = None

    def choose_layout(self, layout: str) -> None:
        self.grouping = Grouping(layout, self.opened["submissions"].upload.group(layout))

    def submissions(self) -> list[Submission]:
        return self.grouping.submissions() if self.grouping else []

    def starter(self) -> tuple[SourceFile, ...]:
        return self.opened["starter"].upload.files if "starter" in self.opened else ()

    def archive(self) -> list[Submission]:
        return self.opened["archive"].submissions if "archive" in self.opened else []

    def describe(self, *, hidden: bool) -> dict[str, Any]:
        return {
            "sources": {role: self._summary(role, hidden) for role in self.opened},
            "grouping": self.grouping and self._describe_grouping(self.grouping, hidden),
            "ready": bool(self.submissions()),
        }

    def _summary(self, role: str, hidden: bool) -> str:
        opened = self.opened[role]
        size = counted(len(opened.upload.files), "file")
        if role == "archive":
            size = f"{counted(len(opened.submissions), 'submission')}, {size}"
        return size if hidden or not opened.title else f"{opened.title}: {size}"

    def _describe_grouping(self, grouping: Grouping, hidden: bool) -> dict[str, Any]:
        current = grouping.submissions()
        # The archive is numbered too, so that a hidden name is the one that the run will show.
        names = Names([*current, *self.archive()], hidden=hidden)
        shown = {each.name: alias for each, alias in zip(current, names.shown, strict=False)}
        kept = [index for index in range(len(grouping.found)) if index not in grouping.left_out]
        uses = Counter(map(grouping.name, kept))

        def row(index: int, submission: Submission) -> dict[str, Any]:
            included, name = index not in grouping.left_out, grouping.name(index)
            paths = [names.path(file.path, place) for place, file in enumerate(submission.files)]
            more = len(paths) - _MAX_PATHS_LISTED
            note = "Left out" if not included else "Merged" if uses[name] > 1 else ""
            unread = "Partly readable" * submission.is_incomplete
            return {
                "label": f"submission {index + 1}" if hidden else submission.name,
                "name": shown[name] if included else "Hidden" if hidden else name,
                "included": included,
                "files": ", ".join(paths[:_MAX_PATHS_LISTED]) + f" and {more:,} more" * (more > 0),
                "note": note or (unread if paths else "Nothing readable"),
            }

        skipped = [(ROLES[role], x) for role, o in self.opened.items() for x in o.upload.skipped]
        listed = [
            [source + names.path(each.path, place), names.prose(each.reason)]
            for place, (source, each) in enumerate(skipped[:_MAX_SKIPPED_LISTED])
        ]
        cut = f" (the first {len(listed):,} are listed)" * (len(skipped) > len(listed))
        return {
            "layout": grouping.layout,
            "layouts": labelled_choices(LAYOUTS),
            "tally": counted(len(current), "submission"),
            "rows": [row(*each) for each in enumerate(grouping.found)],
            "locked": hidden,
            "skipped": listed,
            "skipped_tally": f"Skipped: {counted(len(skipped), 'item')}{cut}",
        }
