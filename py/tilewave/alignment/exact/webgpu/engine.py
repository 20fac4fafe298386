"""Loads sequences on the GPU, as profiles where there is a table.

A profile lists each letter's score against every row, so that one load serves 16 cells.
"""

from collections import deque
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import NO_BLOCKS, Engine, EngineSettings
from tilewave.alignment.exact.loaded import LoadedSequences
from tilewave.alignment.exact.search import pair_blocks
from tilewave.alignment.exact.search.pair_blocks import PairBlock
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.webgpu.half_floats import HALF_FLOATS, exact_ends, mostly_fit
from tilewave.alignment.exact.webgpu.loaded import EDGE, EDGE_CELLS, WebGpuLoadedSequences
from tilewave.alignment.exact.webgpu.streams import (
    INTEGERS,
    StreamBatch,
    StreamKernel,
    suits_streams,
)
from tilewave.alignment.exact.webgpu.tracer import WebGpuTracer
from tilewave.alignment.exact.windows import (
    ALIGN,
    CELL,
    END,
    Ends,
    Packed,
    padded,
    padded_table,
    whole_windows,
)
from tilewave.gpu.device import Arena, Buffer, Device, Reading
from tilewave.gpu.shader import load_shader
from tilewave.runtime.pacing import Pacer

# The slowest software adapter does about this many cells in a tenth of a second.
_LEAST_QUOTA = 1 << 21
# Turning a batch round builds the targets' profiles, which takes this many queries to pay off.
_TRANSPOSE_FROM_QUERIES = 128
_VECTOR_BYTES = 16


class WebGpuEngine(Engine):
    leaf_cells = 1 << 28
    bytes_per_direction = CELL["CELL_BITS"] / 8

    def __init__(self, settings: EngineSettings, device: Device) -> None:
        super().__init__(settings)
        self._device = device
        self._pacer = Pacer(device.keep_pace, _LEAST_QUOTA, lags=True)
        self.max_buffer_bytes = device.max_buffer_bytes
        is_narrow = settings.costs.lowest >= -128 and settings.costs.highest < 128
        self._score_bytes = 0 if settings.costs.table is None else 1 if is_narrow else 4
        self._can_stream = (settings.mode, settings.tile, self._score_bytes) == ("local", None, 1)
        # A software adapter only imitates half floats. None means that a sample will tell.
        may_gain = settings.traces_few and device.adapter.has_f16 and not device.adapter.is_software
        self._gains_by_half_floats = None if may_gain else False
        if may_gain and self._can_stream:
            # Both are slow to compile, and such a search starts by checking each.
            device.compile(INTEGERS.shader, HALF_FLOATS.shader)

    @property
    def room(self) -> int:
        return self.settings.budget - self._device.bytes_in_use

    def loaded_bytes(self, n_row_tokens: int, n_column_tokens: int) -> int:
        costs = self.settings.costs
        profile = 0 if costs.table is None else n_row_tokens * len(costs.table) * self._score_bytes
        return (n_row_tokens + n_column_tokens) * costs.token_type.itemsize + profile

    @contextmanager
    def load(
        self,
        rows: Packed,
        columns: Packed,
        blocked: NDArray[np.int32] = NO_BLOCKS,
        cut_score: int = 0,
        transposed: bool = False,
    ) -> Iterator[LoadedSequences]:
        costs, mode = self.settings.costs, self.settings.mode
        line_bytes = len(rows.tokens) * self._score_bytes
        n_letters = 0 if costs.table is None else int(columns.tokens.max()) + 1
        sizes = [rows.tokens.nbytes, columns.tokens.nbytes, blocked.nbytes, n_letters * line_bytes]
        self.require_room(sum(sizes), max(sizes))
        switches = {
            "SCORE_BITS": 8 * self._score_bytes,
            "SCORE_VECTORS": max(ALIGN * self._score_bytes // _VECTOR_BYTES, 1),
            "LOCAL": int(mode == "local"),
            "WALLS": int(mode == "local" and costs.table is None),
            "AFFINE": int(costs.gap_open != costs.gap_extend),
            "BLOCKS": int(len(blocked) > 0),
        }
        with self._device.arena() as arena:
            if costs.table is None:
                row_data = arena.upload(rows.tokens)
            else:
                table = padded_table(costs.table)
                lines = (table if transposed else table.T)[:n_letters]
                row_data = self._build_profile(arena, lines, rows.tokens, self._score_bytes)
            arguments: dict[str, Buffer | int] = {
                "rows": row_data,
                "columns": arena.upload(columns.tokens),
                "blocked": arena.upload(blocked),
                "gap_open": costs.gap_open,
                "gap_extend": costs.gap_extend,
                "match_score": costs.match if costs.table is None else costs.highest,
                "mismatch_score": costs.mismatch,
                "profile_stride": line_bytes // _VECTOR_BYTES,
                "free_ends": mode != "global",
                "transposed": transposed,
            }
            yield WebGpuLoadedSequences(self, self._device, self._pacer, switches, arguments)

    def _build_profile(
        self, arena: Arena, lines: NDArray[np.int32], tokens: NDArray[np.uint8], score_bytes: int
    ) -> Buffer:
        shader = load_shader("alignment/exact/webgpu/profile", SCORE_BITS=8 * score_bytes)
        words_per_letter = len(tokens) * score_bytes // 4
        n_words = len(lines) * words_per_letter
        profile = arena.zeros(n_words)
        self._device.run(
            shader,
            "build",
            ceil(n_words / shader.constants["THREADS"]),
            table=arena.upload(lines),
            tokens=arena.upload(tokens),
            profile=profile,
            n_words=n_words,
            words_per_letter=words_per_letter,
            table_width=lines.shape[1],
        )
        return profile

    @contextmanager
    def border_storage(self, n_cells: int) -> Iterator[Buffer]:
        with self._device.arena() as arena:
            yield arena.zeros(n_cells // EDGE_CELLS, EDGE)

    def tracer(self, loaded: LoadedSequences) -> WebGpuTracer:
        assert isinstance(loaded, WebGpuLoadedSequences)
        return WebGpuTracer(self, loaded)

    def cut_block(self, block: PairBlock) -> list[PairBlock]:
        """Streams take any mix of lengths, and neighbours in the input are quickest to gather."""
        if self._can_stream and block.n_matrices > pair_blocks.MANY_PAIRS:
            return block.halve()
        query_lengths, target_lengths = block.lengths
        if self.streams(query_lengths.repeat(block.given.n_variants), target_lengths):
            return block.cut_to_fit(self.loaded_bytes, self.batch_room)
        return super().cut_block(block)

    def streams(self, query_lengths: NDArray[Any], target_lengths: NDArray[Any]) -> bool:
        """Whether these pairs are streamed, and not cut into tiles."""
        return (
            self._can_stream
            and self._has_room(INTEGERS, query_lengths, target_lengths)
            and suits_streams(self.settings.costs, query_lengths, target_lengths)
        )

    def _has_room(
        self, kernel: StreamKernel, query_lengths: NDArray[Any], target_lengths: NDArray[Any]
    ) -> bool:
        sizes = kernel.needed_bytes(query_lengths, target_lengths)
        return sum(sizes) <= self.room and max(sizes) <= self.max_buffer_bytes

    async def score_blocks(self, blocks: Iterable[PairBlock]) -> AsyncGenerator[Ends, None]:
        """Streams are read a batch late, so that the GPU works while the host gathers and sifts."""
        unread: deque[tuple[Sequences, Sequences, Reading]] = deque()
        try:
            for queries, targets in map(PairBlock.sequences, blocks):
                if is_streamed := self.streams(queries.lengths, targets.lengths):
                    unread.append((queries, targets, await self._stream(queries, targets)))
                else:
                    ends = await self._score_windows(queries, targets)
                if len(unread) > is_streamed:
                    yield await self._take(*unread.popleft())
                if not is_streamed:
                    yield ends
            if unread:
                yield await self._take(*unread.popleft())
        finally:
            for *_, reading in unread:
                reading.close()

    async def _take(self, queries: Sequences, targets: Sequences, reading: Reading) -> Ends:
        results = await reading.take()
        if results.dtype == END:
            return results
        return await exact_ends(self, queries, targets, results)

    async def _score_windows(self, queries: Sequences, targets: Sequences) -> Ends:
        costs, query_lengths, target_lengths = self.settings.costs, queries.lengths, targets.lengths
        # A pair's border is as long as its columns, so long targets go along the rows.
        n_bytes = self.loaded_bytes(padded(target_lengths).sum(), padded(query_lengths).sum())
        if (
            len(query_lengths) < _TRANSPOSE_FROM_QUERIES
            or target_lengths.mean() < 2 * query_lengths.mean()
            or n_bytes > self.batch_room
        ):
            return await super()._score_windows(queries, targets)
        rows, columns = (Packed.of(list(side), costs) for side in (targets, queries))
        target_ix, query_ix = np.ogrid[: len(target_lengths), : len(query_lengths)]
        with self.load(rows, columns, transposed=True) as loaded:
            ends = await loaded.score(whole_windows(rows, columns, target_ix, query_ix))
        return ends.reshape(len(target_lengths), -1).T

    async def _choose_kernel(self, queries: Sequences, targets: Sequences) -> StreamKernel:
        """The first block that could use half floats is sampled, and stands for the rest."""
        if len(queries) == 1 or not self._has_room(HALF_FLOATS, queries.lengths, targets.lengths):
            return INTEGERS
        if self._gains_by_half_floats is None:
            self._gains_by_half_floats = await mostly_fit(self, queries, targets)
        return HALF_FLOATS if self._gains_by_half_floats else INTEGERS

    async def _stream(self, queries: Sequences, targets: Sequences) -> Reading:
        kernel, costs = await self._choose_kernel(queries, targets), self.settings.costs
        other_bytes, _ = kernel.needed_bytes(queries.lengths, targets.lengths)
        room = min(self.room - other_bytes, self.max_buffer_bytes)
        batch = StreamBatch(kernel, costs, queries, targets, room)
        assert costs.table is not None
        lines, gap_open, gap_extend = kernel.encode(costs.table, costs.gap_open, costs.gap_extend)
        with self._device.arena() as arena:
            return await batch.run(
                self._device,
                self._pacer,
                self.settings.on_cells,
                borders=arena.empty(batch.border_bytes // 4, np.uint32, room),
                profile=self._build_profile(arena, lines, batch.row_tokens, kernel.score_bytes),
                profile_stride=len(batch.row_tokens) * kernel.score_bytes // _VECTOR_BYTES,
                n_letters=len(lines),
                gap_open=gap_open,
                gap_extend=gap_extend,
            )
