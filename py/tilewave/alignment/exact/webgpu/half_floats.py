"""When pairs are scored in half floats, and what becomes of those that overflow.

stream_f16.wgsl is quicker than stream.wgsl, but it finds no cells, and holds only low
scores. That suits a search in which few pairs are related and few are traced.
"""

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.webgpu.streams import StreamKernel
from tilewave.alignment.exact.windows import END, Ends, Packed, whole_windows
from tilewave.gpu.shader import load_shader

_SHADER = load_shader("alignment/exact/webgpu/stream_f16")
_CEILING = _SHADER.constants["CEILING"]
_SAMPLED_PAIRS = 256
_PAIRS_PER_SAMPLED = 64
# Scoring more than this share of the cells again would use up what was gained.
_MOST_OVERFLOWING = 0.2

Indices = NDArray[np.intp]


def _as_half_floats(
    table: NDArray[np.int32], gap_open: int, gap_extend: int
) -> tuple[NDArray[np.int32], int, int]:
    lines = (table.T / _CEILING).astype(np.float16)
    lines[0] = lines[:, 0] = -1
    gaps = (np.repeat([gap_open, gap_extend], 2) / _CEILING).astype(np.float16).view(np.uint32)
    return lines.view(np.uint16).astype(np.int32), gaps.item(0), gaps.item(1)


HALF_FLOATS = StreamKernel(_SHADER, np.dtype(np.float32), 2, _as_half_floats)


async def mostly_fit(engine: Engine, queries: Sequences, targets: Sequences) -> bool:
    """Whether, to judge by a sample, few of these pairs' cells would have to be scored again."""
    n_pairs = min(len(queries) * len(targets) // _PAIRS_PER_SAMPLED, _SAMPLED_PAIRS)
    if not n_pairs:
        return True
    rng = np.random.default_rng(0)
    query_ix, target_ix = (rng.integers(len(side), size=n_pairs) for side in (queries, targets))
    ends = await _score(engine, queries, targets, query_ix, target_ix)
    cells = queries.lengths[query_ix] * targets.lengths[target_ix]
    return bool(cells[ends["score"] >= _CEILING].sum() <= _MOST_OVERFLOWING * cells.sum())


async def exact_ends(
    engine: Engine, queries: Sequences, targets: Sequences, scores: NDArray[np.float32]
) -> Ends:
    """Return the kernel's scores as ends. Only those that had to be scored again have a cell."""
    ends = np.zeros(scores.shape, END)
    ends["score"] = scores
    if scores.max() >= _CEILING:
        query_ix, target_ix = np.nonzero(scores >= _CEILING)
        ends[query_ix, target_ix] = await _score(engine, queries, targets, query_ix, target_ix)
    return ends


async def _score(
    engine: Engine, queries: Sequences, targets: Sequences, query_ix: Indices, target_ix: Indices
) -> Ends:
    (own_queries, row_ix), (own_targets, column_ix) = (
        np.unique(indices, return_inverse=True) for indices in (query_ix, target_ix)
    )
    rows = Packed.of(list(queries.take(own_queries)), engine.settings.costs)
    columns = Packed.of(list(targets.take(own_targets)), engine.settings.costs)
    with engine.load(rows, columns) as loaded:
        return await loaded.score_any(whole_windows(rows, columns, row_ix, column_ix))
