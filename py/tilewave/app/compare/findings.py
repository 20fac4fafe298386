"""A finished comparison, with what the page derives from it and the verdicts on its pairs."""

from dataclasses import replace
from functools import cache

import numpy as np

from tilewave.app.compare.inputs import ClassSnapshot, Privacy
from tilewave.app.compare.views import PairTable, Ranking, ViewSettings
from tilewave.app.wording import file_name
from tilewave.core.errors import InputError
from tilewave.similarity.result import CompareResult, renamed
from tilewave.similarity.review.marks import Review, Verdict, identify, join_notes

MAX_REPORT_PAIRS = 200


class Findings:
    """`verdicts` is the part of `review` that speaks of this result, by row."""

    def __init__(self, result: CompareResult, review: Review, snapshot: ClassSnapshot) -> None:
        # Under their aliases, the order of identical submissions does not tell who is who.
        self.result = result = renamed(result, snapshot.aliases)
        self.course, self.titles, self._review = snapshot.course, snapshot.titles, review
        self.ranking = cache(lambda figure: Ranking(result, figure))
        self.names = cache(replace(snapshot, submissions=result.submissions).names)
        self._identities = [identify(submission) for submission in result.submissions]
        self._last_table: tuple[tuple[ViewSettings, Privacy], PairTable] | None = None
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
