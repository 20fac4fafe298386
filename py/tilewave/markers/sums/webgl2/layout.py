"""Buckets genes by padded length, and lays each bucket out (see layout.glsl)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.markers.sums.engine import Counts
from tilewave.markers.sums.record import RECORD

# Every further bucket costs a sort's worth of draws, which the shortest genes do not repay.
_MIN_TEXELS = 16
# A leaf of the reduction takes this many texels, or more where many groups would make many records.
_PART_TEXELS = (64, 8192)
_PART_TEXELS_PER_ROW = 8
# Half an RGBA texel in each ping-pong texture, and a placement.
_PADDED_ENTRY_BYTES = 20
_MAX_BATCH_BYTES = 256 << 20


@dataclass(frozen=True)
class GeneLayout:
    """Genes of one padded length that share a texture. `genes` index the counts they came from.

    `table` is the shaders' `genes`.
    """

    genes: NDArray[np.intp]
    table: NDArray[np.int32]
    texels_per_gene: int
    width: int

    @property
    def height(self) -> int:
        return len(self.genes) * self.texels_per_gene // self.width


def usable_side(max_texture_size: int) -> int:
    """Return the longest side that is a power of two."""
    return 1 << (max_texture_size.bit_length() - 1)


def texels_per_part(n_rows: int) -> int:
    return int(np.clip(_PART_TEXELS_PER_ROW * n_rows, *_PART_TEXELS))


def working_bytes(n_rows: int) -> tuple[int, int]:
    """Return the most that the stages hold for each entry and for each gene."""
    records = n_rows * RECORD.itemsize
    # Padding at most doubles a gene, and the tree's upper levels are smaller than its leaves.
    per_entry = 2 * _PADDED_ENTRY_BYTES + -(-2 * records // texels_per_part(n_rows))
    return per_entry, 2 * _MIN_TEXELS * _PADDED_ENTRY_BYTES + 2 * records


def list_starts(counts: Counts) -> NDArray[np.int64]:
    """Return where each gene starts in the list that upload.glsl reads, and then its length."""
    return np.concatenate([[0], (counts.sum(axis=1) + 1) // 2 * 2]).cumsum(dtype=np.int64)


def lay_out(
    counts: Counts, starts: NDArray[np.int64], n_rows: int, max_texture_size: int, room: int
) -> Iterator[GeneLayout]:
    """Yield batches that hold each gene once, and keep the texture limit and `room` bytes."""
    side, room = usable_side(max_texture_size), min(room, _MAX_BATCH_BYTES)
    sizes = counts.sum(axis=1)
    table = np.stack([starts, sizes, counts[:, 0], np.zeros_like(sizes)], 1).astype(np.int32)
    _, log_texels = np.frexp(np.maximum((sizes + 1) // 2, _MIN_TEXELS) - 1)
    for log in np.unique(log_texels).tolist():
        bucket, texels = np.flatnonzero(log_texels == log), 1 << log
        width = min(texels, side)
        leaves = n_rows * -(-texels // texels_per_part(n_rows))
        n_bytes = 2 * texels * _PADDED_ENTRY_BYTES + (2 * leaves + 2 * n_rows) * RECORD.itemsize
        most = max(min(side * width // texels, side * side // leaves, room // n_bytes), 1)
        for first in range(0, len(bucket), most):
            genes = bucket[first : first + most]
            yield GeneLayout(genes, table[genes], texels, width)
