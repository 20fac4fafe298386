"""The changes of a whole run: which pairs have any, and what nothing covers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tilewave.alignment.changes.annotation import Annotation
from tilewave.alignment.changes.ends import DOUBLE_PEAKS
from tilewave.alignment.changes.pair import PairChanges
from tilewave.alignment.changes.records import (
    NOT_ALIGNED,
    NOT_COVERED,
    UNKNOWN,
    Change,
    Side,
    Span,
    outside,
    spelled_or_span,
    total_length,
    whole_stretch,
)
from tilewave.alignment.circular.topology import Circles
from tilewave.alignment.options import AlignOptions
from tilewave.core.errors import list_names
from tilewave.core.hits import Hit
from tilewave.core.plurals import counted
from tilewave.core.sequences import Record

# In place of a name: no query covers this stretch, or this query aligns with no target.
NO_RECORD = "*"

_NOUNS = {"inversion": "inversion", "moved": "moved block", "mixed": "mixed place"}


class Listing(NamedTuple):
    """The rows of one pair, by the index of its query and its target. `pair` is None for `*`."""

    query: int | None
    target: int
    changes: list[Change]
    pair: PairChanges | None

    def read_spans(self) -> list[Span]:
        """Return the stretches of the target at which the query is known."""
        if self.pair is None:
            return []
        unknown = [change[:2] for change in self.changes if change.kind == UNKNOWN]
        unknown += self.pair.poor_matches()
        return outside(self.pair.uncovered + unknown, (0, len(self.pair.target)))


class ChangeReport:
    """`hits` include the further parts of queries."""

    def __init__(
        self,
        hits: Sequence[Hit],
        queries: Sequence[Record],
        targets: Sequence[Record],
        alphabet: str,
        options: AlignOptions,
    ) -> None:
        self.hits, self.queries, self.targets = hits, queries, targets
        self.alphabet, self._options = alphabet, options
        self._circles = Circles.of(queries, targets, options.topology)
        self.target_side = cache(self._target_side)
        self.annotation = cache(lambda at: Annotation(self.target_side(at), options.genetic_code))
        self._significant: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, hit in enumerate(hits):
            if not hit.by_chance:
                self._significant[hit.query_index][hit.target_index].append(index)

    def hits_of_pair(self, index: int) -> list[int]:
        """Return the significant hits of a hit's pair, if it has any."""
        hit = self.hits[index]
        return self._significant.get(hit.query_index, {}).get(hit.target_index, [])

    def listing_of(self, indices: Sequence[int]) -> Listing:
        """Return the changes that these hits of one pair show."""
        first = self.hits[indices[0]]
        pair = self._pair(indices)
        return self._listing(first.query_index, first.target_index, pair, self._stands_alone(pair))

    @cached_property
    def listings(self) -> list[Listing]:
        found, shared = [], dict[int, list[Span]]()
        for query in sorted(self._significant):
            for target, pair in self._pairs_of(query):
                stands_alone = self._stands_alone(pair)
                found.append(self._listing(query, target, pair, stands_alone))
                if not stands_alone:
                    shared.setdefault(target, [])
        listed = {listing.target for listing in found}
        shared |= {at: [] for at in range(len(self.targets)) if at not in listed}
        for listing in found:
            if listing.target in shared and listing.pair:
                shared[listing.target] += listing.pair.covered
        for target, covered in sorted(shared.items()):
            side = self.target_side(target)
            rows = [whole_stretch(side, s, NOT_COVERED) for s in outside(covered, (0, len(side)))]
            found.append(Listing(None, target, self.annotation(target).describe(rows), None))
        return found

    @cached_property
    def unplaced(self) -> dict[int, Change]:
        """The one row of each query that has no significant alignment."""
        listed = {listing.query for listing in self.listings}
        return {
            at: Change(0, 0, UNKNOWN, "", spelled_or_span(letters, (0, len(letters))), NOT_ALIGNED)
            for at, letters in enumerate(query.letters for query in self.queries)
            if at not in listed
        }

    def query_name(self, listing: Listing) -> str:
        return NO_RECORD if listing.query is None else self.queries[listing.query].name

    def summary(self) -> str:
        changes = [change for listing in self.listings for change in listing.changes]
        if len(self.unplaced) == len(self.queries):
            return "Unknown, since nothing aligns."
        return summarise(changes, "base" if self.alphabet == "dna" else "letter")

    def doubts(self) -> Iterator[str]:
        if self.unplaced:
            names = list_names([self.queries[at].name for at in self.unplaced])
            yield f"Nothing is known of a query that has no significant alignment: {names}."
        for target in sorted({listing.target for listing in self.listings if listing.pair}):
            yield from self.annotation(target).doubts()

    def _pairs_of(self, query: int) -> Iterator[tuple[int, PairChanges]]:
        """A further target gets the letters that better ones left, unless it is another reference.

        Otherwise each repeat that a plasmid shares with the chromosome would list false changes.
        """
        taken: list[Span] = []
        pairs = []
        for target, indices in self._significant[query].items():
            pair = self._pair(indices)
            is_reference = 2 * total_length(pair.used) >= min(len(pair.query), len(pair.target))
            if taken and not is_reference:
                pair = self._pair(indices, taken)
            if pair.pieces:
                pairs.append((target, pair))
                taken += pair.used
        for _, pair in pairs:
            pair.leave_to_others(taken)
        return iter(pairs)

    def _pair(self, indices: Sequence[int], taken: Sequence[Span] = ()) -> PairChanges:
        first = self.hits[indices[0]]
        is_circular = self._circles.queries[first.query_index] and (
            not self._circles.assumed[first.query_index]
            or 2 * first.query_length >= first.target_length
        )
        query = Side(self.queries[first.query_index], self.alphabet, bool(is_circular))
        hits = [(index, self.hits[index]) for index in indices]
        return PairChanges(query, self.target_side(first.target_index), hits, taken)

    def _stands_alone(self, pair: PairChanges) -> bool:
        """Whether a query is a whole sample, and not one of the reads or contigs of one."""
        is_most = 2 * total_length(pair.covered) >= len(pair.target)
        return len(self.queries) == 1 or (is_most and pair.query.record.quality is None)

    def _listing(self, query: int, target: int, pair: PairChanges, stands_alone: bool) -> Listing:
        uncovered = pair.uncovered if stands_alone else []
        rows = pair.changes + [whole_stretch(pair.target, span, NOT_COVERED) for span in uncovered]
        return Listing(query, target, self.annotation(target).describe(sorted(rows)), pair)

    def _target_side(self, index: int) -> Side:
        return Side(self.targets[index], self.alphabet, bool(self._circles.targets[index]))


def summarise(changes: Sequence[Change], noun: str) -> str:
    """Count the changes by kind, and the letters of which nothing can be said."""
    kinds, unknown = defaultdict[str, int](int), defaultdict[str, int](int)
    for change in changes:
        if change.kind == UNKNOWN:
            is_aside = change.effect == NOT_ALIGNED
            unknown[change.effect] += (
                len(change.alt) if is_aside else max(change.stop - change.start, 1)
            )
        else:
            kinds[_NOUNS.get(change.effect) or _NOUNS.get(change.kind, change.kind)] += 1
    found = ", ".join(counted(number, kind) for kind, number in kinds.items()) or "No change"
    doubts = ", ".join(
        why if why == DOUBLE_PEAKS else f"{counted(number, noun)} {why}"
        for why, number in unknown.items()
    )
    return f"{found}. Unknown: {doubts.replace('low q', 'of low q')}." if doubts else f"{found}."
