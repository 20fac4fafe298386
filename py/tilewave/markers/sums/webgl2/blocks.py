"""Uploads a block of the matrix as it lies, and cuts it into tiles (see block.glsl)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block
from tilewave.gpu.webgl2.context import GlArena, Uniform
from tilewave.gpu.webgl2.program import load_program

_CONSTANTS = load_program("markers/webgl2/block").constants
_CELLS_PER_WORD = _CONSTANTS["CELLS_PER_WORD"]
_ENTRIES_PER_SIGNPOST = 1 << _CONSTANTS["LOG_ENTRIES_PER_SIGNPOST"]


@dataclass(frozen=True)
class BlockTile:
    """Genes by cells, both counted from the matrix's first."""

    genes: range
    cells: range

    @property
    def words_per_gene(self) -> int:
        return -(-len(self.cells) // _CELLS_PER_WORD)


@dataclass(frozen=True)
class GlBlock:
    whole: BlockTile
    by_gene: bool
    line_starts: NDArray[np.int64]
    uniforms: dict[str, Uniform]

    @classmethod
    def upload(cls, block: Block, arena: GlArena) -> "GlBlock":
        # A dense block has only values, but every sampler must be given a texture.
        values = indices = pointers = signposts = arena.upload_words(block.values.view(np.uint32))
        starts = np.arange(block.n_lines + 1, dtype=np.int64) * block.width
        if block.indices is not None and block.pointers is not None:
            narrow, starts = block.indices, block.pointers.copy()
            if narrow.itemsize > 4:
                # A stray index must stay stray when it loses its upper half.
                narrow = narrow.astype(np.int64, copy=False).clip(-1, block.width)
            indices = arena.upload_words(narrow.astype(np.int32, copy=False).view(np.uint32))
            pointers = arena.upload_words(starts.astype(np.uint32))
            firsts = np.arange(0, len(narrow) + _ENTRIES_PER_SIGNPOST, _ENTRIES_PER_SIGNPOST)
            lines = starts[1:-1].searchsorted(firsts, "right")
            signposts = arena.upload_list(np.stack([lines[:-1], lines[1:]], 1), np.uint32)
        uniforms: dict[str, Uniform] = {
            "values": values,
            "indices": indices,
            "pointers": pointers,
            "signposts": signposts,
            "is_sparse": block.indices is not None,
            "by_gene": block.by_gene,
            "width": block.width,
        }
        return cls(BlockTile(block.genes, block.cells), block.by_gene, starts, uniforms)

    def tiles(self, tile: BlockTile, fits: Callable[[BlockTile], bool]) -> Iterator[BlockTile]:
        """Halve a tile until its parts fit: between lines if it can, as each then draws fewer."""
        has_genes, has_words = len(tile.genes) > 1, tile.words_per_gene > 1
        if fits(tile) or not (has_genes or has_words):
            yield tile
            return
        if has_genes and (self.by_gene or not has_words):
            parts = [replace(tile, genes=half) for half in _halves(tile.genes)]
        else:
            parts = [replace(tile, cells=half) for half in _halves(tile.cells)]
        for part in parts:
            yield from self.tiles(part, fits)

    def locate(self, tile: BlockTile) -> tuple[range, dict[str, Uniform]]:
        """Return the entries of a tile's lines, and the uniforms that read them."""
        order = 1 if self.by_gene else -1
        gene = tile.genes.start - self.whole.genes.start
        cell = tile.cells.start - self.whole.cells.start
        start, size = (gene, cell)[::order], (len(tile.genes), len(tile.cells))[::order]
        entries = range(int(self.line_starts[start[0]]), int(self.line_starts[start[0] + size[0]]))
        place: dict[str, Uniform] = {"tile_start": start, "tile_size": size}
        return entries, self.uniforms | place | {"words_per_gene": tile.words_per_gene}


def _halves(span: range) -> tuple[range, range]:
    return span[: len(span) // 2], span[len(span) // 2 :]
