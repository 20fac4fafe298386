"""Searches reading frames so that `top` and `alignments` count records, and not their frames."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import ALL, PairPath, SearchOptions
from tilewave.alignment.exact.search.job import best_first
from tilewave.alignment.hits.from_paths import HitMaker, as_parts
from tilewave.alignment.series import SearchSeries
from tilewave.alignment.translated.frames import ReadingFrames
from tilewave.alignment.translated.origins import either_side, without_copies
from tilewave.core.hits import Hit, crosses_origin

# On a circle that is written twice, an alignment shows whole, and also at either end.
_COPIES = 3


async def search_frames(
    maker: HitMaker,
    frames: ReadingFrames,
    options: SearchOptions,
    series: SearchSeries,
    share: float,
) -> list[PairPath]:
    """Return the frames' paths, among which are all that `best_of_frames` must keep."""
    inputs, top, every = maker.inputs, options.top, replace(options, top=None)
    if options.alignments > 1 and frames.is_circular.any():
        every = replace(every, alignments=min(_COPIES * options.alignments, ALL))
    query_of = maker.queries.places // frames.count("query")
    target_of = maker.targets.places // frames.count("target")
    if top is None or top > target_of[-1]:
        return await series.search(inputs, every, share=share)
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
        share = 1 / (len(asking) + 1 - n_done)
        own = await series.search(inputs.take(rows, columns), every, share=share)
        found += [each.renumbered(rows, columns) for each in own]
    return best_first(found, None)


def _places(owners: NDArray[np.intp], records: Iterable[int]) -> NDArray[np.intp]:
    """Return where these records' sequences are, given each sequence's record in rising order."""
    spans = [owners.searchsorted([record, record + 1]) for record in sorted(records)]
    return np.concatenate([np.arange(start, stop) for start, stop in spans])


async def best_of_frames(
    hits: Sequence[Hit], maker: HitMaker, frames: ReadingFrames, options: SearchOptions
) -> list[Hit]:
    """Put the frames' hits on the DNA, and keep each pair's best and each query's top targets."""
    on_dna = list(map(frames.on_dna, hits))
    in_frame = dict(zip(map(id, on_dna), hits, strict=True))
    by_query: dict[int, dict[int, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    for hit in on_dna:
        by_query[hit.query_index][hit.target_index].append(hit)
    kept: list[Hit] = []
    for query in sorted(by_query):
        pairs = [_best(own, frames, options.alignments) for own in by_query[query].values()]
        pairs.sort(key=lambda own: min(map(_order, own)))
        for hit in sorted((hit for own in pairs[: options.top] for hit in own), key=_order):
            if crosses_origin(hit):
                parts = await either_side(in_frame[id(hit)], hit, frames.side, maker)
                kept += as_parts(list(map(frames.on_dna, parts)), hit)
            else:
                kept.append(hit)
    return kept


def _best(own: list[Hit], frames: ReadingFrames, count: int) -> list[Hit]:
    """A real hit goes before one in another frame that outscores it only through biased letters."""
    own = sorted(own, key=lambda hit: (hit.by_chance, -hit.score))
    has_copies = count > 1 and frames.is_circular[getattr(own[0], f"{frames.side}_index")]
    return list(islice(without_copies(own) if has_copies else own, min(count, len(own))))


def _order(hit: Hit) -> tuple[float, int]:
    return -hit.score, hit.target_index
