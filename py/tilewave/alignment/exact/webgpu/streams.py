"""Scores many short pairs as one great matrix: see stream_layout.wgsl.

With queries end to end along the rows and targets along the columns, no thread idles between short
sequences, and the host makes no record for a pair. Tiles take over for other modes than local, for
letter scores beyond a byte, and in the cases that `suits_streams` rules out.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from heapq import heapreplace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.webgpu.tiling import BUSY_THREADS
from tilewave.alignment.exact.windows import ALIGN, CELL, END, Packed, padded, padded_table
from tilewave.core.runs import equal_runs
from tilewave.gpu.device import Buffer, Device, Reading
from tilewave.gpu.shader import Shader, load_shader
from tilewave.runtime.pacing import Pacer

_SHADER = load_shader("alignment/exact/webgpu/stream")
_LETTERS, _LANES, _GAP_BITS = (_SHADER.constants[name] for name in ("LETTERS", "LANES", "GAP_BITS"))
_COLUMNS = CELL["COLUMNS"]
_PLACES = ALIGN * _COLUMNS
# A border's word holds a score above its place and a gap's cost.
_SCORE_LIMIT = (1 << 31 - _GAP_BITS) // _PLACES
_TEAMS, _STRIP_ROWS = _SHADER.constants["THREADS"] // _LANES, _LANES * ALIGN
# Wherever a target ends, this much padding holds exactly one whole word.
_GAP = 2 * _COLUMNS - 1
# For each column of each band, and each of the queries that lie side by side in it.
_BORDER_BYTES = 4
# Enough to fill a large GPU several times, so that a dispatch's end is a small part of it.
_WANTED_THREADS = 3 * BUSY_THREADS
# In a stream with fewer letters for each lane, starting the lanes takes a noticeable share.
_LEAST_LANE_LETTERS = 128
# A team takes a whole target in one dispatch, which must stay short.
_MAX_TARGET_LETTERS = 1 << 16
# So few steps take no longer than a round trip to the GPU.
_CHEAP_STEPS = 1 << 13


@dataclass(frozen=True)
class StreamKernel:
    """`encode` gives the lines of the profile and the two gap costs, as the shader holds them."""

    shader: Shader
    result: np.dtype[Any]
    score_bytes: int
    encode: Callable[[NDArray[np.int32], int, int], tuple[NDArray[np.int32], int, int]]

    def needed_bytes(
        self, query_lengths: NDArray[Any], target_lengths: NDArray[Any]
    ) -> tuple[int, int]:
        """Return a bound on what a batch needs apart from borders, and one on a band's borders."""
        depth = self.shader.constants["DEPTH"]
        # At worst, nothing lies beside a query.
        n_rows = (int(padded(query_lengths).sum()) + _STRIP_ROWS) * depth
        n_columns = int(target_lengths.sum()) + _GAP * (len(target_lengths) + 1)
        # The results are copied for reading while the last batch's copy is still unread.
        results = 3 * len(query_lengths) * len(target_lengths) * self.result.itemsize
        tables = 4 * _LETTERS**2 + 2 * (n_rows + n_columns)
        profile = _LETTERS * n_rows * self.score_bytes
        return profile + results + tables, n_columns * _BORDER_BYTES * depth


def _as_keys(
    table: NDArray[np.int32], gap_open: int, gap_extend: int
) -> tuple[NDArray[np.int32], int, int]:
    return padded_table(table).T, gap_open * _PLACES, gap_extend * _PLACES


INTEGERS = StreamKernel(_SHADER, END, 1, _as_keys)


def suits_streams(costs: Costs, query_lengths: NDArray[Any], target_lengths: NDArray[Any]) -> bool:
    """Whether the kernel holds these local scores, and few of its threads would wait."""
    n_rows, n_columns = int(query_lengths.max()), int(target_lengths.max())
    if (
        costs.table is None
        or len(costs.table) > _LETTERS
        or costs.gap_open >= 1 << _GAP_BITS
        or costs.highest * min(n_rows, n_columns) >= _SCORE_LIMIT
        or n_columns > _MAX_TARGET_LETTERS
    ):
        return False
    steps_per_column = float(query_lengths.sum()) / (ALIGN * _COLUMNS) / BUSY_THREADS
    all_columns = float(target_lengths.sum())
    longest_stream = max(n_columns, min(all_columns, _LEAST_LANE_LETTERS * _LANES))
    # A workgroup's teams wait for its longest stream, and all wait for the longest query's strips.
    waiting = longest_stream * max(steps_per_column * _TEAMS, ceil(n_rows / _STRIP_ROWS) / _COLUMNS)
    return waiting <= max(steps_per_column * all_columns, _CHEAP_STEPS)


class StreamBatch:
    """Queries and targets, laid out for one of the kernels with borders in `room` bytes."""

    def __init__(
        self, kernel: StreamKernel, costs: Costs, queries: Sequences, targets: Sequences, room: int
    ) -> None:
        self._kernel, self._costs, shader = kernel, costs, kernel.shader
        self._lanes, depth = shader.constants["LANES"], shader.constants["DEPTH"]
        self._teams = shader.constants["THREADS"] // self._lanes
        self._shape = len(queries), len(targets)
        self._n_cells = float(queries.lengths.sum()) * float(targets.lengths.sum())
        joined = targets.joined(_GAP)
        self._words = np.frombuffer(joined, np.uint32, len(joined) // _COLUMNS)
        self._streams = self._cut_streams(targets.lengths)

        band_bytes = self._words.nbytes * _BORDER_BYTES * depth
        n_shares = padded(queries.lengths) // ALIGN
        n_bands = min(
            ceil(_WANTED_THREADS / len(self._streams) / self._lanes),
            room // band_bytes,
            # All bands wait for the longest query, so shorter ones would gain nothing.
            ceil(n_shares.sum() / depth / max(n_shares.max(), self._lanes)),
        )
        self.border_bytes = n_bands * band_bytes
        self._bands, places = _deal(n_shares, n_bands, depth)
        self._shares, self.row_tokens = self._lay_out(queries, places, depth)

    async def run(
        self,
        device: Device,
        pacer: Pacer,
        on_cells: Callable[[float], Awaitable[None]],
        **arguments: Buffer | int,
    ) -> Reading:
        """Queue the result of each query x target, given the scores and borders."""
        shader, bands = self._kernel.shader, self._bands
        n_bands, n_strips = len(bands) - 1, ceil(np.diff(bands).max() / self._lanes)
        task_steps = (self._streams[:: self._teams, 1] + self._lanes).repeat(n_bands)
        work = np.append(0, task_steps.cumsum()) * shader.constants["THREADS"] * _PLACES
        cells_per_work = self._n_cells / (n_strips * work[-1])
        with device.arena() as arena:
            results = arena.zeros(self._shape, self._kernel.result)
            arguments |= {
                "shares": arena.upload(self._shares),
                "bands": arena.upload(bands, np.uint32),
                "columns": arena.upload(self._words),
                "streams": arena.upload(self._streams, np.uint32),
                "results": results,
                "n_bands": n_bands,
                "n_words": len(self._words),
                "n_targets": self._shape[1],
            }
            unreported = 0
            for strip in range(n_strips):
                first = 0
                while first < len(task_steps):
                    end = min(int(work.searchsorted(work[first] + pacer.room)), len(task_steps))
                    place = {"strip": strip, "first_task": first}
                    device.run(shader, "score_streams", end - first, **place, **arguments)
                    spent, first = int(work[end] - work[first]), end
                    unreported += spent
                    if await pacer.spend(spent):
                        await on_cells(unreported * cells_per_work)
                        unreported = 0
            await on_cells(unreported * cells_per_work)
            return device.start_reading(results)

    def _cut_streams(self, lengths: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return a `Stream` for each run of targets, and empty ones to fill the last workgroup."""
        ends = (lengths + _GAP).cumsum()
        size = max(ends[-1] * self._lanes // _WANTED_THREADS, _LEAST_LANE_LETTERS * self._lanes)
        cuts = ends.searchsorted(np.arange(size, ends[-1], size)) + 1
        firsts = np.concatenate([[0], cuts, [len(ends)]])
        firsts = firsts[equal_runs(firsts)[0]]
        first_words = np.append(0, ends)[firsts] // _COLUMNS
        streams = np.stack([first_words[:-1], np.diff(first_words), firsts[:-1]], axis=1)
        streams = streams[np.argsort(-streams[:, 1], kind="stable")]
        return np.pad(streams, [(0, -len(streams) % self._teams), (0, 0)])

    def _lay_out(
        self, queries: Sequences, places: NDArray[np.int64], depth: int
    ) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """Return each `Share`, and the rows' tokens. Those that lie side by side alternate."""
        packed = Packed.of(list(queries), self._costs)
        query = np.repeat(np.arange(len(queries)), padded(packed.lengths) // ALIGN)
        n_before = np.arange(len(query)) * ALIGN - packed.starts[query]
        own = places[query] + n_before // ALIGN * depth
        # A last strip may reach past the last query. No query ends in a share that is left empty.
        n_places = (self._bands[-1] + self._lanes) * depth
        shares = np.tile(np.array([0, 0, ALIGN + 1, 0], np.int32), (n_places, 1))
        shares[own] = np.stack([query, n_before, packed.lengths[query] - n_before, n_before > 0], 1)
        tokens = np.zeros((n_places, ALIGN), np.uint8)
        tokens[own] = packed.tokens.reshape(-1, ALIGN)
        return shares, tokens.reshape(-1, depth, ALIGN).swapaxes(1, 2).ravel()


def _deal(
    n_shares: NDArray[np.int64], n_bands: int, depth: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Deal the queries, longest first, each to the shortest pile. A band is `depth` like piles.

    Return each band's first share and then their number, and the place of each query's first.
    """
    order = np.argsort(-n_shares, kind="stable")
    piles, dealt = [(0, pile) for pile in range(n_bands * depth)], []
    for size in n_shares[order].tolist():
        height, pile = piles[0]
        dealt.append(heapreplace(piles, (height + size, pile)))
    heights, ranked = np.array(sorted(piles, reverse=True)).T
    bands = np.append(0, heights[::depth].cumsum())
    n_below, pile_of = np.array(dealt)[order.argsort()].T
    band, side = np.divmod(ranked.argsort()[pile_of], depth)
    return bands, (bands[band] + n_below) * depth + side
