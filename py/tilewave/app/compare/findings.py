"""A finished comparison, with what the page derives from it and the verdicts on its pairs."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from tilewave.app.compare.setup import Course, People, Privacy
from tilewave.app.compare.views import Ranking, Tornado, View
from tilewave.app.wording import file_name
from tilewave.core.errors import InputError
from tilewave.core.plurals import counted
from tilewave.similarity.result import CompareResult, renamed
from tilewave.similarity.review.marks import Review, Verdict, identify, join_notes
from tilewave.similarity.review.names import Origin

MAX_REPORT_PAIRS = 200


class Findings:
    """`verdicts` is the part of `review` that speaks of this result, by row."""

    def __init__(
        self, result: CompareResult, review: Review, course: Course, people: People, origin: Origin
    ) -> None:
        # Under their aliases, the order of identical submissions does not tell who is who.
        self.result = result = renamed(result, people.aliases)
        self.course, self.origin, self._review = course, origin, review
        self.ranking = cache(lambda figure: Ranking(result, figure))
        self.names = cache(replace(people, submissions=result.submissions).names)
        self._identities = [identify(submission) for submission in result.submissions]
        self._last_table: tuple[tuple[View, Privacy], Tornado] | None = None
        self.verdicts: dict[int, Verdict] = {}
        self.attach_review()

    def attach_review(self) -> None:
        by_members = self._review.attach(self._identities)
        a, b, n_members = self.result.a, self.result.b, len(self._identities)
        codes = np.minimum(a, b).astype(np.int64) * n_members + np.maximum(a, b)
        wanted = {low * n_members + high: each for (low, high), each in by_members.items()}
        rows = np.flatnonzero(np.isin(codes, list(wanted))).tolist()
        self.verdicts = {row: wanted[codes[row]] for row in rows}
        self._last_table = None

    def record(self, pair: int, changes: dict[str, str]) -> None:
        """`changes` is a new `mark`, a new `note`, or an `addition` to the note."""
        a, b = (self._identities[side[pair]] for side in (self.result.a, self.result.b))
        old = self._review.get(a, b)
        note = join_notes(changes.get("note", old.note), changes.get("addition", ""))
        self._review.record(a, b, replace(old, mark=changes.get("mark", old.mark), note=note))
        self.verdicts[pair] = self._review.get(a, b)
        if self.verdicts[pair] == Verdict():
            del self.verdicts[pair]
        self._last_table = None

    def table(self, view: View, privacy: Privacy) -> Tornado:
        if self._last_table is None or self._last_table[0] != (view, privacy):
            table = Tornado(self.ranking(view.ranking), view, self.names(privacy), self.verdicts)
            self._last_table = ((view, privacy), table)
        return self._last_table[1]

    def heading(self, privacy: Privacy) -> dict[str, str]:
        origin = self.names(privacy).origin(self.origin)
        parts = [
            f"Starter code: {origin.starter}" if origin.starter else "No starter code",
            f"Past years: {origin.archive}" if origin.archive else "",
            f"{self.result.options.preset.capitalize()} preset",
            "Classic scheme" * (self.result.options.scheme == "classic"),
        ]
        return {"title": origin.submissions, "details": " · ".join(filter(None, parts))}

    def file_name(self, kind: str, privacy: Privacy, suffix: str) -> str:
        origin, options = self.names(privacy).origin(self.origin), self.result.options
        return file_name(
            kind,
            origin.submissions,
            origin.starter and f"starter={origin.starter}",
            origin.archive and f"past={origin.archive}",
            f"preset={options.preset}",
            "classic" * (options.scheme == "classic"),
            "names-hidden" * (privacy.hidden and kind != "key"),
            suffix=suffix,
        )

    def describe_review(self) -> dict[str, Any]:
        marks = Counter(verdict.mark for verdict in self.verdicts.values())
        tally = f"{marks['follow_up']:,} to follow up, {marks['dismissed']:,} dismissed"
        n_pairs = len(self._review.about(self.course.members))
        if (n_others := n_pairs - len(self.verdicts)) > 0:
            tally += f". Also kept: {counted(n_others, 'pair')} that this run does not have"
        return {"tally": tally, "is_empty": not n_pairs}

    def report_pairs(self, which: str, view: View, chosen: int) -> tuple[list[int], str]:
        """Return the pairs that a report is to hold, and a sentence on how they were chosen."""
        if which == "chosen":
            return [chosen], "It was chosen by hand."
        ranking = self.ranking(view.ranking)
        if which == "follow_up":
            pairs = sorted(self._marked("follow_up"), key=ranking.places.item)
            selection, remedy = "They were marked to follow up.", "Change which pairs are marked."
        else:
            above = ranking.above(view)
            pairs = above[~np.isin(above, self._marked("dismissed"))].tolist()
            least = f"{ranking.title.lower()} of {ranking.threshold(view):.0%} or more"
            selection = f"They have a {least}, and were not dismissed."
            remedy = "Move the threshold."
        if not 0 < len(pairs) <= MAX_REPORT_PAIRS:
            raise InputError(
                f"A report takes 1 to {MAX_REPORT_PAIRS} pairs, not {len(pairs):,}. {remedy}"
            )
        return pairs, selection

    def _marked(self, mark: str) -> list[int]:
        return [pair for pair, verdict in self.verdicts.items() if verdict.mark == mark]
