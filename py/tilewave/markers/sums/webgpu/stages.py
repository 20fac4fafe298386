"""The stages that turn a chunk's gene segments into sums: sort, rank, rank sum, fold change."""

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.device import Arena, Buffer, Device
from tilewave.gpu.shader import Shader, load_shader
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Chunk
from tilewave.markers.sums.record import RECORD

_LAYOUT = load_shader("markers/webgpu/layout").constants
TILE = _LAYOUT["TILE"]
_THREADS = _LAYOUT["THREADS"]
_DIGIT_BITS = _THREADS.bit_length() - 1

ENTRY = np.dtype(np.uint64)
# The sort's spare copy, and a share of its tile's digit counts.
BYTES_PER_ENTRY = ENTRY.itemsize + 1
# The digit counts of a last tile that is not full, and the tables.
BYTES_PER_SEGMENT = 4 * _THREADS + 32


def segment_starts(chunk: Chunk) -> NDArray[np.uint32]:
    """Return each segment's first entry, and then the number of entries."""
    return np.concatenate([[0], chunk.counts.cumsum()]).astype(np.uint32)


def allocate_entries(arena: Arena, count: int) -> Buffer:
    """Full chunks are all but equal in size, so a little slack lets one buffer serve each."""
    return arena.empty(count, ENTRY, at_most=count * ENTRY.itemsize * 1.02)


class ChunkStages:
    """One chunk's `entries` on their way through the stages, which `run` takes in order."""

    def __init__(
        self, device: Device, arena: Arena, contrast: Contrast, chunk: Chunk, entries: Buffer
    ) -> None:
        self._device, self._arena, self._contrast = device, arena, contrast
        self._counts, self.entries = chunk.counts, entries
        # The tables that give each workgroup its tile.
        counts, starts = chunk.counts.ravel(), segment_starts(chunk)
        first_tiles = np.concatenate([[0], (-(-counts // TILE)).cumsum()])
        segment = np.repeat(np.arange(len(counts)), np.diff(first_tiles).astype(np.intp))
        start = starts[segment] + (np.arange(len(segment)) - first_tiles[segment]) * TILE
        tiles = np.stack([segment, start, np.minimum(start + TILE, starts[segment + 1])], axis=1)
        self._starts = arena.upload(starts)
        self._first_tiles = arena.upload(first_tiles, np.uint32)
        self._tiles, self._n_tiles = arena.upload(tiles, np.uint32), len(tiles)

    async def run(self, sort: str, row_sizes: Buffer, spare: Buffer) -> Buffer:
        """Queue the stages, and return the buffer that will hold the sums."""
        if sort == "bitonic":
            await self._sort_bitonic()
        else:
            spare = self._sort_radix(spare)
        return self.add_up(row_sizes, spare)

    async def _sort_bitonic(self) -> None:
        shader, size, longest = (
            load_shader("markers/webgpu/sort_bitonic"),
            TILE,
            int(self._counts.max()),
        )
        self._run_on_tiles(shader, "merge_within", size=size, stride=0)
        while size < longest:
            stride, size = size, 2 * size
            while stride >= TILE:
                self.merge_across(size, stride)
                stride //= 2
            self._run_on_tiles(shader, "merge_within", size=size, stride=0)
            await self._device.keep_pace()

    def merge_across(self, size: int, stride: int) -> None:
        shader = load_shader("markers/webgpu/sort_bitonic")
        self._run_on_tiles(shader, "merge_across", starts=self._starts, size=size, stride=stride)

    def _sort_radix(self, spare: Buffer) -> Buffer:
        """Each pass swaps `entries` with `spare`. Return the one that is spare in the end."""
        shader = load_shader("markers/webgpu/sort_radix")
        digits = self._arena.zeros((self._n_tiles, _THREADS))
        tables = {"starts": self._starts, "first_tiles": self._first_tiles, "digits": digits}
        # Only ties with a named reference need equal values to be in order of group.
        group_bits = self._contrast.group_bits if self._contrast.sides == 2 else 0
        for shift in [*range(0, group_bits, _DIGIT_BITS), *range(32, 64, _DIGIT_BITS)]:
            self._run_on_tiles(shader, "histogram", shift=shift, digits=digits)
            self._device.run(shader, "scan", self._counts.size, shift=shift, **tables)
            self._run_on_tiles(shader, "move_entries", shift=shift, digits=digits, sorted=spare)
            self.entries, spare = spare, self.entries
        return spare

    def add_up(self, row_sizes: Buffer, placements: Buffer) -> Buffer:
        contrast, n_genes = self._contrast, len(self._counts)
        sums = self._arena.zeros((contrast.n_rows, n_genes), RECORD)
        significand_bits = _LAYOUT["MANTISSA_BITS"] + 1
        common: dict[str, Buffer | int] = {
            "sums": sums,
            "n_rows": contrast.n_rows,
            "n_genes": n_genes,
            "sides": contrast.sides,
            "n_baseline": int(contrast.row_sizes[0]),
            "headroom": 63 - significand_bits - len(contrast.cell_groups).bit_length(),
        }
        per_record = {**common, "starts": self._starts, "entries": self.entries}
        n_record_groups = -(-contrast.n_rows * n_genes // _THREADS)
        rank = load_shader("markers/webgpu/rank")
        rank_sum, fold_change = (
            load_shader("markers/webgpu/rank_sum"),
            load_shader("markers/webgpu/fold_change"),
        )
        self._run_on_tiles(rank, "rank", starts=self._starts, placements=placements, **common)
        self._run_on_tiles(rank_sum, "add_entries", placements=placements, **common)
        self._device.run(rank_sum, "add_zeros", n_record_groups, row_sizes=row_sizes, **per_record)
        self._run_on_tiles(fold_change, "add_values", starts=self._starts, **common)
        self._device.run(fold_change, "to_doubles", n_record_groups, **per_record)
        return sums

    def _run_on_tiles(self, shader: Shader, step: str, **arguments: Buffer | int) -> None:
        buffers = {"tiles": self._tiles, "entries": self.entries}
        self._device.run(shader, step, self._n_tiles, **buffers, **arguments)
