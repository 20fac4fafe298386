"""How many alignments of a pair the tab finds when its field is left empty."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from tilewave.alignment.leftovers import MAX_QUERY_LETTERS
from tilewave.app.align.example import EXAMPLE_ALIGNMENTS, EXAMPLE_NAME
from tilewave.core.hits import DIFFERENT, INSERTED, Hit, HitColumns
from tilewave.core.records import Records
from tilewave.core.sequences import Record

# The best alignment alone if it leaves nothing over, and otherwise all of them. Without a GPU,
# all alignments of two isolates of a virus take fifty times as long as their best.
AS_NEEDED = "auto"

# DNA this long is seldom one block from end to end.
_GENOME_LETTERS = 20_000
_NEARLY_WHOLE = 0.98
# An alignment may run through an inverted or moved stretch, where about half its columns differ.
_STRETCH, _MOST_CHANGED = 100, 35


def are_genomes(queries: Sequence[Record], targets: Sequence[Record]) -> bool:
    """Whether both sides have a long sequence that is no read."""
    return all(
        any(side[int(at)].quality is None for at in np.flatnonzero(side.lengths >= _GENOME_LETTERS))
        for side in map(Records.of, (queries, targets))
    )


def usual_alignments(
    queries: Sequence[Record], targets: Sequence[Record], is_dna: bool
) -> int | str:
    if all(side and side[0].source == EXAMPLE_NAME for side in (queries, targets)):
        return EXAMPLE_ALIGNMENTS
    if not is_dna:
        return 1
    if any(len(each.letters) > MAX_QUERY_LETTERS and not each.quality for each in queries):
        return "all"
    if not are_genomes(queries, targets):
        return 1
    is_small = len(targets) == 1 and len(targets[0].letters) <= MAX_QUERY_LETTERS
    return AS_NEEDED if is_small else "all"


def best_of_each_query(hits: Sequence[Hit]) -> list[Hit]:
    return [next(own).whole for _, own in groupby(hits, attrgetter("query_index"))]


def leaves_nothing_over(hits: Sequence[Hit], n_queries: int) -> bool:
    """Whether each query's best hit follows both sequences closely from end to end."""
    best = best_of_each_query(hits)
    return len(best) == n_queries and all(map(_is_whole, best))


def _is_whole(hit: Hit) -> bool:
    if hit.length < _NEARLY_WHOLE * max(hit.query_length, hit.target_length):
        return False
    columns = HitColumns(hit)
    is_changed = np.zeros(len(columns.lengths), bool)
    is_changed[columns.difference_runs] = True
    is_changed &= np.isin(columns.operations, [DIFFERENT, INSERTED])
    n_before = is_changed.repeat(columns.lengths).cumsum()
    return bool((n_before[_STRETCH:] - n_before[:-_STRETCH] <= _MOST_CHANGED).all())
