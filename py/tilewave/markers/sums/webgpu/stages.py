"""The stages that turn a chunk's gene segments into sums: sort, rank, rank sum, fold change."""

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.device import REUSE_TOLERANCE, Arena, Buffer
from tilewave.gpu.shader import load_shader
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Chunk
from tilewave.markers.sums.record import RECORD
from tilewave.markers.sums.webgpu.kernels import Kernels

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
    return arena.empty(count, ENTRY, at_most=count * ENTRY.itemsize * REUSE_TOLERANCE)


class ChunkStages:
    """One chunk's `entries` on their way through the stages, which `run` takes in order."""

    def __init__(
        self, kernels: Kernels, arena: Arena, contrast: Contrast, chunk: Chunk, entries: Buffer
    ) -> None:
        self._kernels, self._arena, self._contrast = kernels, arena, contrast
        self._counts, self.entries = chunk.counts, entries
        # The tables that give each workgroup its tile.
        counts, starts = chunk.counts.ravel(), segment_starts(chunk)
        first_tiles = np.concatenate([[0], (-(-counts // TILE)).cumsum()])
        segment = np.repeat(np.arange(len(counts)), np.diff(first_tiles).astype(np.intp))
        start = starts[segment] + (np.arange(len(segment)) - first_tiles[segment]) * TILE
        tiles = np.stack([segment, start, np.minimum(start + TILE, starts[segment + 1])], axis=1)
        self._starts, self._n_entries = arena.upload(starts), int(starts[-1])
        self._first_tiles = arena.upload(first_tiles, np.uint32)
        self._tiles, self._n_tiles = arena.upload(tiles, np.uint32), len(tiles)

    async def run(self, sort: str, row_sizes: Buffer, spare: Buffer) -> Buffer:
        """Queue the stages, and return the buffer that will hold the sums."""
        if sort == "bitonic":
            await self._sort_bitonic()
        else:
            spare = await self._sort_radix(spare)
        return await self.add_up(row_sizes, spare)

    async def _sort_bitonic(self) -> None:
        shader, size, longest = "sort_bitonic", TILE, int(self._counts.max())
        await self._run_on_tiles(shader, "merge_within", size=size, stride=0)
        while size < longest:
            stride, size = size, 2 * size
            while stride >= TILE:
                await self.merge_across(size, stride)
                stride //= 2
            await self._run_on_tiles(shader, "merge_within", size=size, stride=0)

    async def merge_across(self, size: int, stride: int) -> None:
        shader = "sort_bitonic"
        await self._run_on_tiles(
            shader, "merge_across", starts=self._starts, size=size, stride=stride
        )

    async def _sort_radix(self, spare: Buffer) -> Buffer:
        """Each pass swaps `entries` with `spare`. Return the one that is spare in the end."""
        shader = "sort_radix"
        n_digits = self._n_tiles * _THREADS
        digits = self._arena.zeros(n_digits)
        tables = {"starts": self._starts, "first_tiles": self._first_tiles, "digits": digits}
        # Only ties with a named reference need equal values to be in order of group.
        group_bits = self._contrast.group_bits if self._contrast.sides == 2 else 0
        for shift in [*range(0, group_bits, _DIGIT_BITS), *range(32, 64, _DIGIT_BITS)]:
            await self._run_on_tiles(shader, "histogram", shift=shift, digits=digits)
            await self._kernels.run(
                shader, "scan", self._counts.size, n_digits, shift=shift, **tables
            )
            await self._run_on_tiles(
                shader, "move_entries", shift=shift, digits=digits, sorted=spare
            )
            self.entries, spare = spare, self.entries
        return spare

    async def add_up(self, row_sizes: Buffer, placements: Buffer) -> Buffer:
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
        n_records = contrast.n_rows * n_genes
        all_records = -(-n_records // _THREADS), n_records
        await self._run_on_tiles(
            "rank", "rank", starts=self._starts, placements=placements, **common
        )
        await self._run_on_tiles("rank_sum", "add_entries", placements=placements, **common)
        await self._kernels.run(
            "rank_sum", "add_zeros", *all_records, row_sizes=row_sizes, **per_record
        )
        await self._run_on_tiles("fold_change", "add_values", starts=self._starts, **common)
        await self._kernels.run("fold_change", "to_doubles", *all_records, **per_record)
        return sums

    async def _run_on_tiles(self, shader: str, step: str, **arguments: Buffer | int) -> None:
        buffers = {"tiles": self._tiles, "entries": self.entries}
        await self._kernels.run(
            shader, step, self._n_tiles, self._n_entries, **buffers, **arguments
        )
