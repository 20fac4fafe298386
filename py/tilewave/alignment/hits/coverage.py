"""How much of two inputs their alignments cover."""

from collections.abc import Iterable, Sequence

from tilewave.core.hits import Hit
from tilewave.formats.alignments.wording import percent


def covered_letters(hits: Sequence[Hit]) -> tuple[int, int]:
    """Return how many letters of the queries, and of the targets, lie in a significant hit."""
    real = [hit for hit in hits if not hit.by_chance]
    return (
        _covered((hit.query_index, hit.query_start - 1, hit.query_end) for hit in real),
        _covered((hit.target_index, hit.target_start - 1, hit.target_end) for hit in real),
    )


def coverage_note(hits: Sequence[Hit], query_letters: int, target_letters: int) -> str:
    """Return a sentence on the share of each side, of these sizes, that the hits cover."""
    shares = map(percent, covered_letters(hits), (query_letters, target_letters))
    return "Aligned: {} of the query, {} of the target.".format(*shares)


def _covered(spans: Iterable[tuple[int, int, int]]) -> int:
    total, reached = 0, dict[int, int]()
    for record, start, stop in sorted(spans):
        done = reached.get(record, 0)
        total += max(stop - max(start, done), 0)
        reached[record] = max(done, stop)
    return total
