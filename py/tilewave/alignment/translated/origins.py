"""Hits on circular DNA, which is translated with its start written again after its end."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.circular.paths import rescored
from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, PairPath, Path
from tilewave.alignment.hits.from_paths import HitMaker
from tilewave.core.hits import DELETED, INSERTED, Hit, HitColumns


def without_copies(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Yield one pair's hits, but none that pairs letters as an earlier one does."""
    taken: set[tuple[str, int, int]] = set()
    for hit in hits:
        columns = HitColumns(hit)
        on_query, on_target = columns.positions(np.flatnonzero(_moves(columns) == DIAGONAL))
        cells = {(hit.strand, *x) for x in zip(on_query.tolist(), on_target.tolist(), strict=True)}
        if taken.isdisjoint(cells):
            taken |= cells
            yield hit


async def either_side(in_frame: Hit, on_dna: Hit, side: str, maker: HitMaker) -> list[Hit]:
    """Cut a hit in a frame at its DNA's origin. A codon that holds the origin is in no part."""
    columns, every = HitColumns(on_dna), np.arange(on_dna.length + 1)
    beyond = columns.edges(every)[side == "target"] - getattr(on_dna, f"{side}_length")
    beyond *= 1 if on_dna.strand == "+" else -1
    stop = int(beyond.searchsorted(0, "right")) - 1
    start = max(int(beyond.searchsorted(0)), stop)
    rows, across = HitColumns(in_frame).edges(every)
    query = int(maker.queries.places.searchsorted(in_frame.query_index))
    target = int(maker.targets.places.searchsorted(in_frame.target_index))
    paths = [
        Path(0, range(rows[a], rows[b]), range(across[a], across[b]), _moves(columns)[a:b])
        for a, b in ((0, stop), (start, on_dna.length))
        if a < b
    ]
    found = [PairPath(query, 0, target, path) for path in paths]
    return await maker.describe(rescored(found, maker.inputs)) if found else []


def _moves(columns: HitColumns) -> NDArray[np.uint8]:
    gaps = [columns.operations == INSERTED, columns.operations == DELETED]
    return np.select(gaps, [INSERTION, DELETION], DIAGONAL).astype(np.uint8).repeat(columns.lengths)
