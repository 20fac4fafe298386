"""A finished comparison, with what the page derives from it and the verdicts on its pairs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tilewave.app.compare.inputs import ClassSnapshot, Privacy
from tilewave.app.compare.views import PairTable, Ranking, ViewSettings
from tilewave.app.wording import file_name
from tilewave.core.errors import InputError
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.similarity.result import CompareResult, renamed, rounded_columns
from tilewave.similarity.review.class_list import ClassList
from tilewave.similarity.review.marks import Review, Verdict, join_notes

MAX_REPORT_PAIRS = 200


class Findings:
    """`verdicts` is the part of `review` that speaks of this result, by row."""

    def __init__(
        self, result: CompareResult, review: Review, snapshot: ClassSnapshot, members: ClassList
    ) -> None:
        # Under their aliases, the order of identical submissions does not tell who is who.
        self.result = result = renamed(result, snapshot.aliases)
        self.course, self.titles, self._review = snapshot.course, snapshot.titles, review
        self.ranking = cache(lambda figure: Ranking(result, figure))
        self.names = cache(replace(snapshot, submissions=result.submissions).names)
        self._members = members
        self._last_table: tuple[tuple[ViewSettings, Privacy], PairTable] | None = None
        self.verdicts: dict[int, Verdict] = {}
        self.attach_review()

    def attach_review(self) -> None:
        by_members = self._review.attach(self._members)
        codes, n_members = _pair_codes(self.result), len(self.result.names)
        wanted = {low * n_members + high: each for (low, high), each in by_members.items()}
        rows = np.flatnonzero(np.isin(codes, list(wanted))).tolist()
        self.verdicts = {row: wanted[codes[row]] for row in rows}
        self._last_table = None

    def record(self, pair: int, changes: dict[str, str]) -> None:
        """`changes` is a new `mark`, a new `note`, an `addition` to the note, or nothing.

        In each case the verdict is now on the work as it is.
        """
        a, b = (self._members.compared[side[pair]] for side in (self.result.a, self.result.b))
        old = self.verdicts.pop(pair, Verdict())
        note = join_notes(changes.get("note", old.note), changes.get("addition", ""))
        new = Verdict(changes.get("mark", old.mark), note)
        self._review.record(a, b, new, self._members)
        if new != Verdict():
            self.verdicts[pair] = new
        self._last_table = None

    def csv_chunks(self, privacy: Privacy) -> Iterator[str]:
        """Yield the table of all pairs, with the review."""
        names = self.names(privacy)
        shown = renamed(self.result, names.shown)
        # Identical submissions are ordered by name, so the rows are not those of `result`.
        rows = np.empty(len(shown), np.intp)
        rows[_pair_codes(self.result).argsort()] = _pair_codes(shown).argsort()
        marks, notes, changed = np.full((3, len(shown)), "", object)
        for pair, verdict in self.verdicts.items():
            marks[rows[pair]] = "" if verdict.mark == "none" else verdict.mark
            notes[rows[pair]] = names.note(verdict.note)
            changed[rows[pair]] = "yes" * verdict.is_changed
        review = {"mark": marks, "note": notes, "changed": changed}
        if not names.shows_comments:
            del review["note"]
        return csv_chunks([{**rounded_columns(shown), **review}])

    def table(self, view: ViewSettings, privacy: Privacy) -> PairTable:
        if self._last_table is None or self._last_table[0] != (view, privacy):
            table = PairTable(self.ranking(view.ranking), view, self.names(privacy), self.verdicts)
            self._last_table = ((view, privacy), table)
        return self._last_table[1]

    def heading(self, privacy: Privacy) -> dict[str, str]:
        titles = self.names(privacy).titles(self.titles)
        parts = [
            f"Starter code: {titles.starter}" if titles.starter else "No starter code",
            f"Past years: {titles.archive}" if titles.archive else "",
            f"{self.result.options.preset.capitalize()} preset",
            "Classic scheme" * (self.result.options.scheme == "classic"),
        ]
        return {"title": titles.submissions, "details": " · ".join(filter(None, parts))}

    def file_name(self, kind: str, privacy: Privacy, suffix: str) -> str:
        titles, options = self.names(privacy).titles(self.titles), self.result.options
        return file_name(
            kind,
            titles.submissions,
            titles.starter and f"starter={titles.starter}",
            titles.archive and f"past={titles.archive}",
            f"preset={options.preset}",
            "classic" * (options.scheme == "classic"),
            "names-hidden" * (privacy.hidden and kind != "key"),
            suffix=suffix,
        )

    def report_pairs(self, which: str, view: ViewSettings, chosen: int) -> tuple[list[int], str]:
        """Return the pairs that a report is to hold, and a sentence on how they were chosen."""
        if which == "chosen":
            return [chosen], "It was chosen by hand."
        ranking = self.ranking(view.ranking)
        if which == "follow_up":
            pairs = sorted(self._marked("follow_up"), key=ranking.places.item)
            selection, remedy = "They were marked to follow up.", "Change which pairs are marked."
        else:
            above = ranking.above(view)
            # What was dismissed was other work than this.
            dismissed = [x for x in self._marked("dismissed") if not self.verdicts[x].is_changed]
            pairs = above[~np.isin(above, dismissed)].tolist()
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


def _pair_codes(result: CompareResult) -> NDArray[np.int64]:
    """Return a number for each row, whichever side is `a`."""
    low, high = np.minimum(result.a, result.b), np.maximum(result.a, result.b)
    return np.asarray(low.astype(np.int64) * len(result.names) + high)
