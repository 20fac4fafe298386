"""The table of changes, for one pair or for a clone, and where each change lies in a hit."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.changes.annotation import Annotation
from tilewave.alignment.changes.clone import Clone
from tilewave.alignment.changes.records import UNKNOWN, Change, Side, Span
from tilewave.alignment.changes.report import ChangeReport, Listing, summarise
from tilewave.app.table import Column, Table
from tilewave.core.hits import INSERTED, Hit, HitColumns

# Listing more than this for each choice of a hit would stall the page.
_MOST_DIFFERENCES = 50_000


@dataclass(frozen=True)
class ChangeView:
    """`listings` are the queries that the `changes` came from."""

    title: str
    changes: Sequence[Change]
    listings: Sequence[Listing]
    target: Side
    annotation: Annotation
    clone: Clone | None = None

    @classmethod
    def of_clone(cls, clone: Clone) -> "ChangeView":
        changes, reads = [each.change for each in clone.findings], list(clone.reads.values())
        return cls("Changes in the clone", changes, reads, clone.target, clone.annotation, clone)

    @classmethod
    def of_hits(cls, report: ChangeReport, hits: Sequence[int], is_pair: bool) -> "ChangeView":
        listing = report.listing_of(hits)
        if not is_pair:
            own = [each for each in listing.changes if not each.is_beyond_alignment]
            listing = listing._replace(changes=own)
        title = "Changes" if is_pair else "Changes in this hit alone"
        target = report.target_side(listing.target)
        return cls(title, listing.changes, [listing], target, report.annotation(listing.target))

    @cached_property
    def hits(self) -> set[int]:
        return {piece.hit for each in self.listings if each.pair for piece in each.pair.pieces}

    @property
    def extent(self) -> Span:
        covered = [span for each in self.listings if each.pair for span in each.pair.covered]
        return min(span[0] for span in covered), max(span[1] for span in covered)

    @property
    def name(self) -> str:
        """Tells one of a result's views from another."""
        return f"{self.title} {min(self.hits)}"

    def describe(self) -> dict[str, Any]:
        noun = "base" if self.target.alphabet == "dna" else "letter"
        known = (each.start for each in self.changes if each.kind != UNKNOWN)
        remarks = [] if self.clone else [summarise(self.changes, noun)]
        return {
            "title": self.title,
            "summary": " ".join([*remarks, *self.annotation.doubts()]),
            "n_changes": len(self.changes),
            "length": len(self.target),
            "is_dna": self.target.alphabet == "dna",
            "first_position": min(next(known, sum(self.extent) // 2) + 1, len(self.target)),
        }

    @cached_property
    def table(self) -> Table:
        changes = self.changes

        def values(attribute: str, dtype: type = object) -> NDArray[Any]:
            return np.array(list(map(attrgetter(attribute), changes)), dtype)

        def words(key: str, title: str, about: str) -> list[Column]:
            texts = values(key)
            return [Column(key, title, texts, kind="text", about=about)] if texts.any() else []

        positions, stops, kinds = values("position", int), values("stop", int), values("kind")
        columns = [
            Column(
                "position",
                "Position",
                positions,
                "{:,}".format,
                about="On the target; an insertion follows it. Unknown stretches come last",
                sort_by=positions + (kinds == UNKNOWN) * (len(self.target) + 1),
                covers=lambda at: (positions <= at) & (at <= stops),
            ),
            Column("kind", "Kind", kinds, kind="text", about="An insertion is in the query alone"),
            Column(
                "change",
                "Change",
                np.arange(len(changes)),
                lambda row: changes[row].spelled(),
                "name",
                "From the target to the query. Sorts by length",
                largest_first=True,
                sort_by=np.array([max(each.stop - each.start, len(each.alt)) for each in changes]),
            ),
            *words("gene", "Gene", "The coding regions, or else the feature, that it lies in"),
            *words(
                "protein_change", "Protein", "The residue before, its number, and the one after"
            ),
            *words("effect", "Effect", "What it does to the protein, or why it is unknown"),
        ]
        if self.clone:
            support = np.array([each.support for each in self.clone.findings], object)
            about = "How many show it, of the reads that are sure of this place"
            columns.append(Column("support", "Support", support, kind="text", about=about))
        return Table(columns, "row")


def hits_to_list(report: ChangeReport, hit: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the hits of a hit's pair, unless they are too much, and the parts of its own."""
    chosen = report.hits[hit]
    first = hit - chosen.part + 1
    own = tuple(range(first, first + chosen.parts))
    pair = tuple(report.hits_of_pair(hit))
    n_differences = sum(report.hits[at].length - report.hits[at].matches for at in pair)
    return (pair if n_differences <= _MOST_DIFFERENCES or pair == own else ()), own


def columns_of(change: Change, hit: Hit) -> range:
    """Return the columns of a whole hit that show a change, or else the nearest one."""
    columns = HitColumns(hit)
    start = change.start - hit.target_start + 1
    if start < 0 and hit.target_end > hit.target_length:
        start += hit.target_length

    def first_after(n_letters: int) -> int:
        return bisect_left(
            range(hit.length), n_letters, key=lambda at: columns.consumed(np.array([at]))[1][0]
        )

    first, last = first_after(start), first_after(start + change.stop - change.start)
    run = int(columns.starts.searchsorted(min(first, hit.length - 1), "right")) - 1
    if not change.ref and columns.operations[run] == INSERTED:
        last = first + len(change.alt)
    first = min(first, hit.length - 1)
    return range(first, min(max(last, first + 1), hit.length))
