"""The marks and notes on every class that the Compare tab has had, and which are not saved yet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tilewave.app.compare.findings import Findings
from tilewave.app.compare.inputs import CompareInputs, Course
from tilewave.app.compare.regrouping import class_list, grouping_of, restore_grouping
from tilewave.core.errors import InputError
from tilewave.core.plurals import counted
from tilewave.core.submissions import Submission
from tilewave.host.files import UserFile, naming_file
from tilewave.similarity.review.class_list import ClassList
from tilewave.similarity.review.marks import Pair, Review
from tilewave.similarity.review.review_file import MAX_FILE_BYTES, read_review, review_json
from tilewave.similarity.review.saved_grouping import Person, SavedGrouping


def read_review_file(file: UserFile) -> tuple[Review, SavedGrouping]:
    with naming_file(file.name):
        if file.size > MAX_FILE_BYTES:
            raise InputError("This is too large to be a review. Choose one that this page saved.")
        return read_review(file.read(0, file.size))


@dataclass(frozen=True)
class _ReviewedClass:
    members: ClassList
    grouping: SavedGrouping


class ClassReviews:
    """Opening another class loses no verdict, and a file holds those of one class only."""

    def __init__(self) -> None:
        self.review = Review()
        self._courses: dict[Course, _ReviewedClass] = {}
        # The groupings of reviews that were opened before their files, and if they are past years'.
        self._waiting: list[tuple[SavedGrouping, bool]] = []

    def remember(self, inputs: CompareInputs, current: Sequence[Submission] = ()) -> ClassList:
        """Take note of the class as it is now."""
        members = class_list(inputs, current)
        self._courses[inputs.course] = _ReviewedClass(members, grouping_of(inputs))
        return members

    def take(self, review: Review, grouping: SavedGrouping, inputs: CompareInputs) -> str:
        """Merge a file's review, and say what came of it."""
        parts = [*((year, True) for year in grouping.past_years), (grouping, False)]
        self._waiting += (part for part in parts if part[0].is_edited)
        restored = " ".join(self.regroup(inputs))
        members = class_list(inputs)
        # Both must know a student by one name before their marks are weighed.
        self.review.attach(members)
        n_changed = sum(verdict.is_changed for verdict in review.attach(members).values())
        n_kept, n_replaced = self.review.merge(review)
        n_foreign = len(review) - len(review.about(members)) if inputs.grouping else 0
        words = {
            f"Opened a review of {counted(len(review), 'pair')}.": True,
            "Now drop its submissions.": not inputs.grouping,
            restored: restored,
            f"Changed since then: {counted(n_changed, 'pair')}.": n_changed,
            f"Kept {counted(n_kept, 'mark')} of the page's, where the file's is no newer.": n_kept,
            f"Replaced {counted(n_replaced, 'mark')} by the file's newer one.": n_replaced,
            f"Not of this class, so not shown or saved with it: {n_foreign:,}.": n_foreign,
        }
        return " ".join(sentence for sentence, applies in words.items() if applies)

    def regroup(self, inputs: CompareInputs, replaced: SavedGrouping | None = None) -> list[str]:
        """Group what was just opened as its review, or the download that it `replaced`, had it."""
        said = []
        if replaced and replaced.is_edited:
            said.append(restore_grouping(inputs, replaced, is_past=False))
        for grouping, is_past in self._waiting[::-1]:
            said.append(restore_grouping(inputs, grouping, is_past=is_past))
            if said[-1] is not None:
                self._waiting.remove((grouping, is_past))
        return [words for words in said if words]

    def back_up(self) -> list[str]:
        """Return every class's verdicts, as a review on each line."""
        by_class = defaultdict(list)
        for pair in self.review:
            by_class[self.review.classmates[pair]].append(pair)
        groupings = {each: SavedGrouping(None, [*map(Person, each)]) for each in by_class}
        return [
            review_json(self.review, pairs, groupings[each], with_names=True, indent=None)
            for each, pairs in by_class.items()
        ]

    def restore(self, backup: bytes, *, unsaved: bool) -> None:
        """The backup is newer than the files that were opened again before it."""
        self.review.verdicts.clear()
        for line in backup.splitlines():
            self.review.merge(read_review(line)[0])
        if unsaved:
            self.review.unsaved.update(self.review)

    def save(self, course: Course, *, with_names: bool) -> list[str]:
        self.review.unsaved -= self._unsaved(course)
        grouping = self._courses[course].grouping
        return [review_json(self.review, self._about(course), grouping, with_names=with_names)]

    def earlier(self, shown: Course) -> Course | None:
        """Return the last other class that has unsaved verdicts of its own."""
        own = self._unsaved(shown)
        return next((x for x in reversed(self._courses) if self._unsaved(x) - own), None)

    def discard_earlier(self, shown: Course) -> None:
        if course := self.earlier(shown):
            for pair in self._unsaved(course) - self._unsaved(shown):
                self.review.discard(pair)

    def describe(self, found: Findings) -> dict[str, Any]:
        marks = Counter(verdict.mark for verdict in found.verdicts.values())
        counts = f"{marks['follow_up']:,} to follow up, {marks['dismissed']:,} dismissed"
        if n_changed := sum(verdict.is_changed for verdict in found.verdicts.values()):
            counts += f". Changed since the review: {counted(n_changed, 'pair')}"
        n_pairs = len(self._about(found.course))
        if (n_others := n_pairs - len(found.verdicts)) > 0:
            counts += f". Also kept: {counted(n_others, 'pair')} that this run does not have"
        own, warning = self._unsaved(found.course), ""
        if earlier := self.earlier(found.course):
            pairs = counted(len(self._unsaved(earlier) - own), "pair")
            warning = f"Your marks and notes on {pairs} of an earlier class are not saved."
        return {
            "counts": counts,
            "is_empty": not n_pairs and not self._courses[found.course].grouping.is_edited,
            "unsaved": bool(earlier or own),
            "earlier": warning,
        }

    def _about(self, course: Course) -> list[Pair]:
        return self.review.about(self._courses[course].members)

    def _unsaved(self, course: Course) -> set[Pair]:
        members = self._courses[course].members
        pairs = {pair for pair in self.review.unsaved if self.review.is_about(pair, members)}
        return pairs if pairs and self._about(course) else set()
