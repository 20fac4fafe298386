"""Scores many short pairs as one great matrix: see stream.wgsl.

With queries end to end along the rows and targets along the columns, no thread idles between short
sequences, and the host makes no record for a pair. Tiles take over for other modes than local, for
letter scores beyond a byte, and in the cases that `suits_streams` rules out.
"""

from collections.abc import Awaitable, Callable
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.webgpu.tiling import BUSY_THREADS
from tilewave.alignment.exact.windows import ALIGN, CELL, END, Packed, padded
from tilewave.gpu.device import Buffer, Device, Reading
from tilewave.gpu.shader import load_shader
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
# For each column of each band.
_BORDER_BYTES = 4
# Enough to fill a large GPU several times, so that a dispatch's end is a small part of it.
_WANTED_THREADS = 3 * BUSY_THREADS
# In a shorter stream, starting the lanes takes a noticeable share.
_LEAST_STREAM_LETTERS = 2048
# A team takes a whole target in one dispatch, which must stay short.
_MAX_TARGET_LETTERS = 1 << 16
# So few steps take no longer than a round trip to the GPU.
_CHEAP_STEPS = 1 << 13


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
    longest_stream = max(n_columns, min(all_columns, _LEAST_STREAM_LETTERS))
    # A workgroup's teams wait for its longest stream, and all wait for the longest query's strips.
    waiting = longest_stream * max(steps_per_column * _TEAMS, ceil(n_rows / _STRIP_ROWS) / _COLUMNS)
    return waiting <= max(steps_per_column * all_columns, _CHEAP_STEPS)


def stream_bytes(query_lengths: NDArray[Any], target_lengths: NDArray[Any]) -> tuple[int, int]:
    """Return a bound on what a batch needs apart from borders, and one on a band's borders."""
    n_rows = int(padded(query_lengths).sum()) + _STRIP_ROWS
    n_columns = int(target_lengths.sum()) + _GAP * (len(target_lengths) + 1)
    # The results are copied for reading while the last batch's copy is still unread.
    n_results = 3 * len(query_lengths) * len(target_lengths)
    tables = 4 * _LETTERS**2 + 2 * (n_rows + n_columns)
    return _LETTERS * n_rows + n_results * END.itemsize + tables, n_columns * _BORDER_BYTES


class StreamBatch:
    """Queries and targets, laid out for the kernel."""

    def __init__(self, costs: Costs, queries: Sequences, targets: Sequences) -> None:
        self._costs, target_lengths = costs, targets.lengths
        self._queries = Packed.of(list(queries), costs)
        # A last strip may reach past the last query.
        self.row_tokens = np.pad(self._queries.tokens, (0, _STRIP_ROWS))
        self._n_cells = float(self._queries.lengths.sum()) * float(target_lengths.sum())
        self._n_targets = len(target_lengths)
        joined = targets.joined(_GAP)
        self._words = np.frombuffer(joined, np.uint32, len(joined) // _COLUMNS)

        ends = (target_lengths + _GAP).cumsum()
        starts = ends - target_lengths - _GAP
        stream_letters = max(ends[-1] * _LANES // _WANTED_THREADS, _LEAST_STREAM_LETTERS)
        firsts = _even_runs(ends, stream_letters)
        first_words = np.append(starts, ends[-1])[firsts] // _COLUMNS
        streams = np.stack([first_words[:-1], np.diff(first_words), firsts[:-1]], axis=1)
        streams = streams[np.argsort(-streams[:, 1], kind="stable")]
        self._streams = np.pad(streams, [(0, -len(streams) % _TEAMS), (0, 0)])

    @property
    def border_bytes(self) -> int:
        """What each band needs."""
        return self._words.nbytes * _BORDER_BYTES

    def bands(self, n_bytes: int) -> NDArray[np.int64]:
        """Return each band's first share and then their number, with borders in `n_bytes`."""
        queries, n_threads = self._queries, len(self._streams) * _LANES
        wanted = min(ceil(_WANTED_THREADS / n_threads), n_bytes // self.border_bytes)
        ends = queries.starts + padded(queries.lengths)
        firsts = _even_runs(ends, max(ceil(ends[-1] / wanted), _STRIP_ROWS))
        return np.append(queries.starts, ends[-1])[firsts] // ALIGN

    async def run(
        self,
        device: Device,
        pacer: Pacer,
        on_cells: Callable[[float], Awaitable[None]],
        bands: NDArray[np.int64],
        **arguments: Buffer | int,
    ) -> Reading:
        """Queue the best cell of each query x target, given the profile and borders."""
        n_bands, n_strips = len(bands) - 1, ceil(np.diff(bands).max() / _LANES)
        task_steps = (self._streams[::_TEAMS, 1] + _LANES).repeat(n_bands)
        work = np.append(0, task_steps.cumsum()) * _TEAMS * _STRIP_ROWS * _COLUMNS
        cells_per_work = self._n_cells / (n_strips * work[-1])
        with device.arena() as arena:
            results = arena.zeros((len(self._queries.starts), self._n_targets), END)
            arguments |= {
                "shares": arena.upload(self._shares()),
                "bands": arena.upload(bands, np.uint32),
                "columns": arena.upload(self._words),
                "streams": arena.upload(self._streams, np.uint32),
                "results": results,
                "n_bands": n_bands,
                "n_words": len(self._words),
                "n_targets": self._n_targets,
                "gap_open": self._costs.gap_open * _PLACES,
                "gap_extend": self._costs.gap_extend * _PLACES,
            }
            unreported = 0
            for strip in range(n_strips):
                first = 0
                while first < len(task_steps):
                    end = min(int(work.searchsorted(work[first] + pacer.room)), len(task_steps))
                    place = {"strip": strip, "first_task": first}
                    device.run(_SHADER, "score_streams", end - first, **place, **arguments)
                    spent, first = int(work[end] - work[first]), end
                    unreported += spent
                    if await pacer.spend(spent):
                        await on_cells(unreported * cells_per_work)
                        unreported = 0
            await on_cells(unreported * cells_per_work)
            return device.start_reading(results)

    def _shares(self) -> NDArray[np.int32]:
        queries = self._queries
        query = np.repeat(np.arange(len(queries.starts)), padded(queries.lengths) // ALIGN)
        n_before = np.arange(len(query)) * ALIGN - queries.starts[query]
        fields = [query, n_before, queries.lengths[query] - n_before, n_before > 0]
        return np.pad(np.stack(fields, axis=1, dtype=np.int32), [(0, _LANES), (0, 0)])


def _even_runs(ends: NDArray[np.int64], size: int) -> NDArray[np.intp]:
    """Cut items with these ends about every `size`. Return each run's first, then the count."""
    cuts = ends.searchsorted(np.arange(size, ends[-1], size)) + 1
    return np.unique(np.concatenate([[0], cuts, [len(ends)]]))
