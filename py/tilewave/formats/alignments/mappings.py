"""Which hits SAM and PAF call mapped, and what each is to its read."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from tilewave.core.hits import Hit


class QueryMapping(NamedTuple):
    """One read's hits. `parts` place different letters: the primary, then the supplementary ones.

    `secondary` are other places for the same letters.
    """

    parts: list[Hit]
    secondary: list[Hit]


def mappings(hits: Iterable[Hit]) -> Iterator[QueryMapping]:
    """Yield each read that has a hit beyond chance. A read's hits come together, best first."""
    mapped = (hit for hit in hits if not hit.by_chance)
    for _, own in groupby(mapped, attrgetter("query_index")):
        mapping = QueryMapping([], [])
        for _, cut in groupby(own, lambda hit: id(hit.whole)):
            alignment = sorted(cut, key=lambda hit: -hit.score)
            shared = sum(_overlap(hit, part) for hit in alignment for part in mapping.parts)
            is_new = 2 * shared <= sum(_overlap(hit, hit) for hit in alignment)
            (mapping.parts if is_new else mapping.secondary).extend(alignment)
        yield mapping


def _overlap(one: Hit, other: Hit) -> int:
    return max(min(one.query_end, other.query_end) - max(one.query_start, other.query_start) + 1, 0)
