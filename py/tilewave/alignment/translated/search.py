"""Searches reading frames so that `top` and `alignments` count records, and not their frames."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import PairPath, SearchOptions
from tilewave.alignment.exact.search.job import best_first
from tilewave.alignment.hits.from_paths import HitMaker
from tilewave.alignment.series import SearchSeries
from tilewave.alignment.translated.frames import ReadingFrames
from tilewave.core.errors import list_names
from tilewave.core.hits import CODON, Hit, records_of

# A local alignment drops a few last codons that differ.
_NEAR_ORIGIN = 5 * CODON


async def search_frames(
    maker: HitMaker,
    frames: ReadingFrames,
    options: SearchOptions,
    series: SearchSeries,
    share: float,
) -> list[PairPath]:
    """Return the frames' paths, among which are all that `best_of_frames` must keep."""
    inputs, top = maker.inputs, options.top
    query_of = maker.queries.places // frames.count("query")
    target_of = maker.targets.places // frames.count("target")
    if top is None or top > target_of[-1]:
        return await series.search(inputs, replace(options, top=None), share=share)
    ranking = replace(options, alignments=1, top=top * frames.count("target"))
    found = await series.search(inputs, ranking, share=share)
    if options.alignments == 1:
        return found
    # A pair's further alignments may lie in frames that did not rank, so it is searched again.
    ranked: dict[int, dict[int, None]] = defaultdict(dict)
    for each in sorted(found, key=lambda each: (-each.path.score, each.target)):
        ranked[query_of.item(each.query)][target_of.item(each.target)] = None
    asking: dict[frozenset[int], list[int]] = defaultdict(list)
    for query, targets in ranked.items():
        asking[frozenset(list(targets)[:top])].append(query)
    found = []
    for n_done, (chosen, queries) in enumerate(asking.items()):
        rows, columns = _places(query_of, queries), _places(target_of, chosen)
        again = inputs.take(rows, columns), replace(options, top=None)
        own = await series.search(*again, share=1 / (len(asking) + 1 - n_done))
        found += [each.renumbered(rows, columns) for each in own]
    return best_first(found, None)


def _places(owners: NDArray[np.intp], records: Iterable[int]) -> NDArray[np.intp]:
    """Return where these records' sequences are, given each sequence's record in rising order."""
    spans = [owners.searchsorted([record, record + 1]) for record in sorted(records)]
    return np.concatenate([np.arange(start, stop) for start, stop in spans])


def best_of_frames(hits: Iterable[Hit], options: SearchOptions) -> list[Hit]:
    """Keep each pair's best hits and each query's top targets, in a result's order.

    A real hit goes before one in another frame that outscores it only through biased letters.
    """
    by_query: dict[int, dict[int, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    for hit in hits:
        by_query[hit.query_index][hit.target_index].append(hit)
    kept: list[Hit] = []
    for query in sorted(by_query):
        pairs = [
            sorted(own, key=lambda hit: (hit.by_chance, -hit.score))[: options.alignments]
            for own in by_query[query].values()
        ]
        pairs.sort(key=lambda own: min(map(_order, own)))
        kept += sorted((hit for own in pairs[: options.top] for hit in own), key=_order)
    return kept


def _order(hit: Hit) -> tuple[float, int]:
    return -hit.score, hit.target_index


def origin_warnings(hits: Sequence[Hit], side: str) -> Iterator[str]:
    """Say where a hit may go on across the origin of a circle, which frames do not follow."""
    names = []
    for hit in hits:
        dna = records_of(hit)[side == "target"]
        start, end = getattr(hit, f"{side}_start"), getattr(hit, f"{side}_end")
        is_at_origin = min(start - 1, len(dna.letters) - end) < _NEAR_ORIGIN
        is_partial = (end - start + 1) // CODON < len(records_of(hit)[side == "query"].letters)
        if dna.is_circular and is_at_origin and is_partial and not hit.by_chance:
            names.append(dna.name)
    if names:
        yield (
            f"A hit ends at the origin of {list_names(list(dict.fromkeys(names)))}, and DNA is not "
            "translated across one. Ask for all alignments to see any part on the other side."
        )
