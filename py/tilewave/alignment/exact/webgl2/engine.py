"""Loads sequences into textures, as profiles where there is a table.

A fragment cannot choose where it writes, so checkpoints are read back and kept on the host. A block
of cells (see blocks.py) takes the place of a tile, and the `tile` setting has no effect.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import NO_BLOCKS, Engine, EngineSettings
from tilewave.alignment.exact.loaded import LoadedSequences
from tilewave.alignment.exact.search.inputs import MAX_LENGTH
from tilewave.alignment.exact.webgl2.blocks import STRIP_BYTES, BlockShape
from tilewave.alignment.exact.webgl2.loaded import WebGl2LoadedSequences
from tilewave.alignment.exact.webgl2.texture_lists import TEXEL_BYTES, TextureLists
from tilewave.alignment.exact.webgl2.wave import BlockKernel
from tilewave.alignment.exact.windows import ALIGN, Packed, padded_table
from tilewave.gpu.webgl2.context import GlContext
from tilewave.runtime.pacing import Pacer

# A software adapter does about this many cells in a tenth of a second.
_LEAST_QUOTA = 1 << 20
_TOKEN_BYTES = 4


class WebGl2Engine(Engine):
    leaf_cells = 1 << 26

    def __init__(self, settings: EngineSettings, context: GlContext) -> None:
        super().__init__(settings)
        self._context, self._lines = context, TextureLists(context, settings.budget)
        self._pacer = Pacer(context.finish, _LEAST_QUOTA)
        self._has_walls = settings.mode == "local" and settings.costs.table is None
        self.max_buffer_bytes = self._lines.max_list_bytes
        block = self._block(MAX_LENGTH)
        # In the narrowest window, ALIGN columns share a strip.
        row_bytes = block.direction_texels * TEXEL_BYTES / block.width + STRIP_BYTES / ALIGN
        self.bytes_per_direction = row_bytes / block.height

    @property
    def room(self) -> int:
        return super().room - self._context.bytes_in_use - self._lines.wasted_bytes

    def loaded_bytes(self, n_row_tokens: int, n_column_tokens: int) -> int:
        table = self.settings.costs.table
        row_bytes = _TOKEN_BYTES if table is None else len(table) * self._block(0).field.itemsize
        return n_row_tokens * row_bytes + n_column_tokens * _TOKEN_BYTES

    @contextmanager
    def load(
        self,
        rows: Packed,
        columns: Packed,
        blocked: NDArray[np.int32] = NO_BLOCKS,
        cut_score: int = 0,
    ) -> Iterator[LoadedSequences]:
        costs, mode, lines = self.settings.costs, self.settings.mode, self._lines
        sizes = self.loaded_bytes(len(rows.tokens), 0), self.loaded_bytes(0, len(columns.tokens))
        self.require_room(sum(sizes) + blocked.nbytes, max(*sizes, blocked.nbytes))
        block = self._block(int(min(rows.lengths.max(), columns.lengths.max())), cut_score)
        row_data, n_letters = rows.tokens, 0
        if costs.table is not None:
            n_letters = int(columns.tokens.max()) + 1
            table = padded_table(costs.table)[:, :n_letters].astype(block.field)
            row_data = table[rows.tokens.reshape(-1, block.height)].swapaxes(1, 2)
        switches = {
            "LOCAL": int(mode == "local"),
            "GLOBAL": int(mode == "global"),
            "TABLE": int(costs.table is not None),
            "WALLS": int(self._has_walls),
            "BLOCKS": int(len(blocked) > 0),
        }
        with self._context.arena() as arena:
            uniforms = {
                "rows": lines.upload(arena, row_data),
                "columns": lines.upload(arena, columns.tokens.astype(np.int32, copy=False)),
                "blocked": lines.upload(arena, blocked),
                "gap_open": costs.gap_open,
                "gap_extend": costs.gap_extend,
                "match_score": costs.match,
                "mismatch_score": costs.mismatch,
                "n_letters": n_letters,
            }
            yield WebGl2LoadedSequences(
                BlockKernel(self, lines, self._pacer, block, switches, uniforms)
            )

    def _block(self, longest_alignment: int, cut_score: int = 0) -> BlockShape:
        return BlockShape.largest(
            self.settings.costs, longest_alignment * self._has_walls, cut_score
        )
