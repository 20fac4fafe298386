"""The stages that turn a chunk's gene segments into sums: sort, rank, rank sum, fold change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.device import Arena, Buffer, Device
from tilewave.gpu.shader import load_shader
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.engine import Chunk
from tilewave.markers.sums.record import RECORD

_LAYOUT = load_shader("markers/layout").constants
TILE = _LAYOUT["TILE"]
_THREADS = _LAYOUT["THREADS"]
_DIGIT_BITS = _THREADS.bit_length() - 1

ENTRY = np.dtype(np.uint64)
# The sort's spare copy, and a share of its tile's digit counts.
BYTES_PER_ENTRY = ENTRY.itemsize + 1
# The digit counts of a last tile that is not full, and the tables.
BYTES_PER_SEGMENT = 4 * _THREADS + 32


@dataclass(frozen=True)
class _Segments:
    """The tables that give each workgroup its tile."""

    starts: Buffer
    first_tiles: Buffer
    tiles: Buffer
    n_segments: int
    n_tiles: int
    longest: int


def segment_starts(chunk: Chunk) -> NDArray[np.uint32]:
    """Return each segment's first entry, and then the number of entries."""
    return np.concatenate([[0], chunk.counts.cumsum()]).astype(np.uint32)


def allocate_entries(arena: Arena, count: int) -> Buffer:
    """Full chunks are all but equal in size, so a little slack lets one buffer serve each."""
    return arena.empty(count, ENTRY, at_most=count * ENTRY.itemsize * 1.02)


@asynccontextmanager
async def reduce_chunk(
    device: Device,
    chunk: Chunk,
    entries: Buffer,
    contrast: Contrast,
    row_sizes: Buffer,
    sort: str,
) -> AsyncIterator[Buffer]:
    """Queue the stages, and lend the buffer that will hold the sums."""
    with device.arena() as arena:
        segments, spare = lay_out(arena, chunk), allocate_entries(arena, entries.shape[0])
        if sort == "bitonic":
            await _sort_bitonic(device, segments, entries)
        else:
            # Only ties with a named reference need equal values to be in order of group.
            group_bits = contrast.group_bits if contrast.sides == 2 else 0
            entries, spare = _sort_radix(device, arena, segments, entries, spare, group_bits)
        sums = arena.zeros((contrast.n_rows, len(chunk.genes)), RECORD)
        add_up(device, segments, contrast, row_sizes, entries, spare, sums)
        yield sums


def lay_out(arena: Arena, chunk: Chunk) -> _Segments:
    counts, starts = chunk.counts.ravel(), segment_starts(chunk)
    first_tiles = np.concatenate([[0], (-(-counts // TILE)).cumsum()])
    segment = np.repeat(np.arange(len(counts)), np.diff(first_tiles).astype(np.intp))
    start = starts[segment] + (np.arange(len(segment)) - first_tiles[segment]) * TILE
    tiles = np.stack([segment, start, np.minimum(start + TILE, starts[segment + 1])], axis=1)
    return _Segments(
        arena.upload(starts),
        arena.upload(first_tiles, np.uint32),
        arena.upload(tiles, np.uint32),
        len(counts),
        len(tiles),
        int(counts.max()),
    )


async def _sort_bitonic(device: Device, segments: _Segments, entries: Buffer) -> None:
    shader = load_shader("markers/sort_bitonic")
    buffers = {"tiles": segments.tiles, "entries": entries}
    n_tiles, size = segments.n_tiles, TILE
    device.run(shader, "merge_within", n_tiles, size=size, stride=0, **buffers)
    while size < segments.longest:
        stride, size = size, 2 * size
        while stride >= TILE:
            step = {"size": size, "stride": stride}
            device.run(shader, "merge_across", n_tiles, starts=segments.starts, **step, **buffers)
            stride //= 2
        device.run(shader, "merge_within", n_tiles, size=size, stride=0, **buffers)
        await device.keep_pace()


def _sort_radix(
    device: Device,
    arena: Arena,
    segments: _Segments,
    entries: Buffer,
    spare: Buffer,
    group_bits: int,
) -> tuple[Buffer, Buffer]:
    """Return the buffer that ends up sorted, and the other one."""
    shader = load_shader("markers/sort_radix")
    digits = arena.zeros((segments.n_tiles, _THREADS))
    tables = {"starts": segments.starts, "first_tiles": segments.first_tiles}
    for shift in [*range(0, group_bits, _DIGIT_BITS), *range(32, 64, _DIGIT_BITS)]:
        source = {"tiles": segments.tiles, "entries": entries, "digits": digits}
        device.run(shader, "histogram", segments.n_tiles, shift=shift, **source)
        device.run(shader, "scan", segments.n_segments, shift=shift, digits=digits, **tables)
        device.run(shader, "move_entries", segments.n_tiles, shift=shift, sorted=spare, **source)
        entries, spare = spare, entries
    return entries, spare


def add_up(
    device: Device,
    segments: _Segments,
    contrast: Contrast,
    row_sizes: Buffer,
    entries: Buffer,
    placements: Buffer,
    sums: Buffer,
) -> None:
    n_rows, n_genes = sums.shape
    significand_bits = _LAYOUT["MANTISSA_BITS"] + 1
    per_record: dict[str, Buffer | int] = {
        "starts": segments.starts,
        "entries": entries,
        "sums": sums,
        "n_rows": n_rows,
        "n_genes": n_genes,
        "sides": contrast.sides,
        "n_baseline": int(contrast.row_sizes[0]),
        "headroom": 63 - significand_bits - len(contrast.cell_groups).bit_length(),
    }
    per_tile = {**per_record, "tiles": segments.tiles}
    n_tiles, n_record_groups = segments.n_tiles, -(-n_rows * n_genes // _THREADS)
    rank_sum, fold_change = load_shader("markers/rank_sum"), load_shader("markers/fold_change")
    device.run(load_shader("markers/rank"), "rank", n_tiles, placements=placements, **per_tile)
    counting = {name: value for name, value in per_tile.items() if name != "starts"}
    device.run(rank_sum, "add_entries", n_tiles, placements=placements, **counting)
    device.run(rank_sum, "add_zeros", n_record_groups, row_sizes=row_sizes, **per_record)
    device.run(fold_change, "add_values", n_tiles, **per_tile)
    device.run(fold_change, "to_doubles", n_record_groups, **per_record)
