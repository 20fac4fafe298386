"""Tiny alignments on which a GPU must agree with NumPy. They span several tiles."""

from dataclasses import replace

import numpy as np

from tilewave.alignment.exact.backends import open_engine
from tilewave.alignment.exact.engine import EngineSettings
from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.search.pair_blocks import first_blocks
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.alignment.exact.windows import Packed, whole_windows
from tilewave.runtime.meter import Meter
from tilewave.runtime.session import Session

_QUERY = np.arange(70) ** 2 % 11 % 4 + 1
_TARGET = np.concatenate([_QUERY[9:30], [1, 1, 1], _QUERY[30:50], _QUERY[54:]])
_LETTER_COSTS = Costs(7, 2, np.eye(5, dtype=np.int32) * 5 - 3)
# With these, a pair's score is just past what half floats hold, and others need all of their bits.
_LARGE_COSTS = Costs(99, 26, np.eye(5, dtype=np.int32) * 76 - 45)


async def aligns_letters(session: Session) -> bool:
    return await _agrees(session, _LETTER_COSTS)


async def searches_letters(session: Session) -> bool:
    """Many pairs are scored by a kernel of their own."""
    return await aligns_letters(session) and await _scans_alike(session, _LETTER_COSTS)


async def ranks_letters(session: Session) -> bool:
    """Where few of them are traced, yet another kernel may give their scores alone."""
    return await _scans_alike(session, _LARGE_COSTS, True) and await searches_letters(session)


async def aligns_tokens(session: Session) -> bool:
    return await _agrees(session, Costs(4, 4, match=2, mismatch=-4))


async def _agrees(session: Session, costs: Costs) -> bool:
    return await _solve(session, costs) == await _solve(replace(session, device=None), costs)


async def _scans_alike(session: Session, costs: Costs, traces_few: bool = False) -> bool:
    on_cpu = replace(session, device=None)
    return await _scan(session, costs, traces_few) == await _scan(on_cpu, costs, traces_few)


async def _scan(session: Session, costs: Costs, traces_few: bool) -> object:
    query, target = (side.astype(np.uint8).tobytes() for side in (_QUERY, _TARGET))
    queries = EncodedSequences([query, query * 4], costs)
    targets = EncodedSequences([target, target[::-1], target[9:] * 2], costs)
    settings = EngineSettings(costs, "local", None, session.budget, Meter(session).add, traces_few)
    engine = open_engine(session, settings)
    blocks = first_blocks(SearchInput([queries], targets, costs))
    scanned = engine.score_blocks(blocks)
    return [(ends["score"] if traces_few else ends).tolist() async for ends in scanned]


async def _solve(session: Session, costs: Costs) -> object:
    rows, columns = (
        Packed.of([side.astype(costs.token_type).tobytes()], costs) for side in (_QUERY, _TARGET)
    )
    window = whole_windows(rows, columns, 0, 0)
    settings = EngineSettings(costs, "local", 32, session.budget, Meter(session).add)
    engine = open_engine(session, settings)
    with engine.load(rows, columns) as loaded:
        ends = await loaded.score(window)
        if not (0 < ends["row"][0] <= len(_QUERY) and 0 < ends["column"][0] <= len(_TARGET)):
            return None
        (path,) = await engine.tracer(loaded).trace(window, ends)
    return path.score, path.query_span, path.target_span, path.moves.tobytes()
