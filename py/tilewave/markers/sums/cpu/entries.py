"""Turns a block into entries.

An entry is one 64-bit number, segment | key | group, so one plain sort orders many genes. Segments
and keys are as in shaders/markers/webgpu/layout.wgsl.
"""

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block, is_nonzero
from tilewave.core.runs import Integers, is_in_order, repeated
from tilewave.host.sorting import sorted_by_bits
from tilewave.markers.sums.contrast import EXCLUDED, Contrast
from tilewave.markers.sums.engine import IrregularError, NotFiniteError

Entries = NDArray[np.int64]

KEY_BITS = 32
SIGN = 1 << 31
_INFINITY = np.float32(np.inf).view(np.int32)


def entries_of(block: Block, contrast: Contrast) -> Entries:
    """Return the entries in order of segment, so that any range of genes is a slice."""
    values, places, pointers = block.sparse()
    if _is_irregular(places, pointers, block.width):
        raise IrregularError
    # Nearly always every value is positive and finite, which spares several passes.
    bits = values.view(np.int32)
    is_plain = not len(bits) or (bits.min() > 0 and bits.max() < _INFINITY)
    if not is_plain and not np.isfinite(values).all():
        raise NotFiniteError
    groups = contrast.cell_groups[block.cells.start : block.cells.stop]
    lengths, has_excluded = np.diff(pointers), (groups == EXCLUDED).any()
    group = groups[places] if block.by_gene else repeated(groups, lengths)
    gene = repeated(np.arange(block.n_lines), lengths) if block.by_gene else places

    # Keys and segments are written as the halves of an entry, which then makes room for its group.
    entries = np.empty(len(values), np.int64)
    keys, segments = entries.view(np.int32).reshape(-1, 2).T
    np.bitwise_xor(bits, -SIGN if is_plain else bits >> 31 | -SIGN, out=keys)
    np.add(gene, block.genes.start, out=segments, dtype=np.int32, casting="unsafe")
    if contrast.sides == 2:
        segments += segments + (group > 0)
    entries <<= contrast.group_bits
    entries.view(np.uint32)[::2] |= group
    if has_excluded or not is_plain:
        entries = entries[is_nonzero(values) & (group != EXCLUDED)]
    if block.by_gene and contrast.sides == 1:
        return entries
    return sorted_by_bits(entries, segment_bits(contrast, block.genes.stop))


def segment_bits(contrast: Contrast, n_genes: int) -> range:
    """Return the bits of an entry that hold the segments of this many genes."""
    lowest = KEY_BITS + contrast.group_bits
    return range(lowest, lowest + (n_genes * contrast.sides - 1).bit_length())


def values_of(levels: Entries) -> NDArray[np.float32]:
    """Return the values of numbers whose lowest bits are keys."""
    keys = levels.astype(np.int32)
    keys ^= -SIGN if keys.max(initial=-1) < 0 else ~keys >> 31 | -SIGN
    return keys.view(np.float32)


def _is_irregular(places: Integers, pointers: Integers, width: int) -> bool:
    if not len(places):
        return False
    # Most files list each line's places upwards, and some downwards.
    if is_in_order(places, pointers) or is_in_order(places, pointers, np.less):
        ends = np.clip(np.append(pointers, pointers - 1), 0, len(places) - 1)
        return _has_stray(places[ends], width)
    if _has_stray(places, width):
        return True
    n_lines = len(pointers) - 1
    seen = np.zeros(n_lines * width, bool)
    seen[repeated(np.arange(n_lines) * width, np.diff(pointers)) + places.astype(np.intp)] = True
    return bool(np.count_nonzero(seen) < len(places))


def _has_stray(places: Integers, width: int) -> bool:
    return bool(places.min() < 0 or places.max() >= width)
