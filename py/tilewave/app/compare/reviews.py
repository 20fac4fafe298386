"""The marks and notes on every class that the Compare tab has had, and which are not saved yet."""

from collections import Counter
from typing import Any

from tilewave.app.compare.findings import Findings
from tilewave.app.compare.inputs import CompareInputs, Course
from tilewave.core.errors import InputError
from tilewave.core.plurals import counted
from tilewave.host.files import UserFile, naming_file
from tilewave.similarity.review.marks import (
    MAX_FILE_BYTES,
    Pair,
    Review,
    Verdict,
    identify,
    is_about,
    read_review,
)


def read_review_file(file: UserFile) -> Review:
    with naming_file(file.name):
        if file.size > MAX_FILE_BYTES:
            raise InputError("This is too large to be a review. Choose one that this page saved.")
        return read_review(file.read(0, file.size))


class ClassReviews:
    """Opening another class loses no verdict, and a file holds those of one class only."""

    def __init__(self) -> None:
        self.review = Review()
        self._courses: dict[Course, None] = {}

    def remember(self, course: Course) -> None:
        self._courses[course] = None

    def take(self, review: Review, inputs: CompareInputs) -> str:
        """Merge a file's review, and say what came of it."""
        members = [identify(each) for each in inputs.snapshot().submissions]
        # Both must know a renamed student by one name before their marks are weighed.
        # The unticked are seen first, so that their marks do not pass to a copy of their work.
        found = [identify(each) for each in inputs.grouping.found] if inputs.grouping else []
        for each in (self.review, review):
            each.attach(found)
            each.attach(members)
        n_kept, n_replaced = self.review.merge(review)
        n_foreign = len(review) - len(review.about(inputs.course.members)) if members else 0
        words = {
            f"Opened a review of {counted(len(review), 'pair')}.": True,
            f"Kept {counted(n_kept, 'mark')} of the page's, where the file's is no newer.": n_kept,
            f"Replaced {counted(n_replaced, 'mark')} by the file's newer one.": n_replaced,
            f"Not of this class, so not shown or saved with it: {n_foreign:,}.": n_foreign,
        }
        return " ".join(sentence for sentence, applies in words.items() if applies)

    def restore(self, review: Review, *, unsaved: bool) -> None:
        self.review.merge(review)
        if unsaved:
            self.review.unsaved.update(review)

    def save(self, course: Course, *, with_names: bool) -> list[str]:
        self.review.unsaved -= self._unsaved(course)
        return self.review.json_chunks(self.review.about(course.members), with_names=with_names)

    def earlier(self, shown: Course) -> Course | None:
        """Return the last other class that has unsaved verdicts of its own."""
        own = self._unsaved(shown)
        return next((x for x in reversed(self._courses) if self._unsaved(x) - own), None)

    def discard_earlier(self, shown: Course) -> None:
        if course := self.earlier(shown):
            for a, b in self._unsaved(course) - self._unsaved(shown):
                self.review.record(a, b, Verdict())
                self.review.unsaved.remove((a, b))

    def describe(self, found: Findings) -> dict[str, Any]:
        marks = Counter(verdict.mark for verdict in found.verdicts.values())
        counts = f"{marks['follow_up']:,} to follow up, {marks['dismissed']:,} dismissed"
        n_pairs = len(self.review.about(found.course.members))
        if (n_others := n_pairs - len(found.verdicts)) > 0:
            counts += f". Also kept: {counted(n_others, 'pair')} that this run does not have"
        own, warning = self._unsaved(found.course), ""
        if earlier := self.earlier(found.course):
            pairs = counted(len(self._unsaved(earlier) - own), "pair")
            warning = f"Your marks and notes on {pairs} of an earlier class are not saved."
        unsaved = bool(earlier or own)
        return {"counts": counts, "is_empty": not n_pairs, "unsaved": unsaved, "earlier": warning}

    def _unsaved(self, course: Course) -> set[Pair]:
        pairs = (pair for pair in self.review.unsaved if is_about(pair, course.members))
        return set(pairs) if self.review.about(course.members) else set()
