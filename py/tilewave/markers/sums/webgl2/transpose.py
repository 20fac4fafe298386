"""Counts a matrix's non-zeros and lists them gene by gene, by drawing a point for each.

There are no atomics, so an entry learns its place from the marks before its own (see marks.glsl).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewave.gpu.webgl2.context import GlArena, Uniform
from tilewave.gpu.webgl2.program import load_points, load_program
from tilewave.gpu.webgl2.texture import Texture
from tilewave.markers.sums.engine import Counts, IrregularError, NotFiniteError
from tilewave.markers.sums.webgl2.blocks import BlockTile, GlBlock
from tilewave.markers.sums.webgl2.layout import list_starts, usable_side
from tilewave.markers.sums.webgl2.stages import EntryPage, Pipeline

_TREE = load_program("markers/webgl2/tree").constants
_FAN_IN = _TREE["FAN_IN"]
# Browsers refuse much larger textures. Each further page costs a draw of every entry.
_MAX_PAGE_ENTRIES = 1 << 26
_MAX_TILE_BYTES = 128 << 20
# A word has its marks, its offset and its share of the tree, whose every level rounds a gene up.
_WORD_BYTES, _GENE_BYTES, _CELL_BYTES = 12, 64, 5


class _Level(NamedTuple):
    nodes: Texture
    per_gene: int


class _MarkedTile:
    def __init__(self, pipeline: Pipeline, arena: GlArena, block: GlBlock, tile: BlockTile) -> None:
        self._pipeline, self._arena, self._n_genes = pipeline, arena, len(tile.genes)
        self._entries, self._uniforms = block.locate(tile)
        groups = pipeline.cell_groups[tile.cells.start : tile.cells.stop]
        self._uniforms["tile_groups"] = arena.upload_words(groups)
        self._marks = arena.additive_list(self._n_genes * tile.words_per_gene)
        self._levels = [_Level(self._marks, tile.words_per_gene)]

    async def count(self) -> NDArray[np.uint32]:
        """Mark the entries, and return each gene's root (see tree.glsl)."""
        pipeline, levels = self._pipeline, self._levels
        mark = load_points("markers/webgl2/mark", adds=True)
        await pipeline.draw_points(mark, self._marks, self._entries, self._uniforms)
        while len(levels) == 1 or levels[-1].per_gene > 1:
            n_parents = -(-levels[-1].per_gene // _FAN_IN)
            parents = self._arena.zeros_list(self._n_genes * n_parents)
            await self._draw("markers/webgl2/count", parents, levels[-1])
            levels.append(_Level(parents, n_parents))
        return (await pipeline.context.read(levels[-1].nodes)).reshape(-1, 4)[: self._n_genes]

    async def scatter(self, cursors: NDArray[np.int64], pages: list[EntryPage]) -> None:
        """Put each gene's counted entries in the list, from its cursor on."""
        offsets = self._arena.upload_list(cursors, np.uint32)
        for level in reversed(self._levels[:-1]):
            above, offsets = offsets, self._arena.zeros(*level.nodes.whole[2:], channels=1)
            await self._draw("markers/webgl2/offsets", offsets, level, parent_offsets=above)
        program = load_points("markers/webgl2/scatter")
        for page in pages:
            uniforms = self._uniforms | page.bounds | {"marks": self._marks, "offsets": offsets}
            await self._pipeline.draw_points(program, page.texture, self._entries, uniforms)

    async def _draw(self, name: str, target: Texture, children: _Level, **more: Texture) -> None:
        program = load_program(name, AT_LEAVES=int(children.nodes is self._marks))
        sizes = {"n_children": children.per_gene, "n_parents": -(-children.per_gene // _FAN_IN)}
        uniforms: dict[str, Uniform] = {"children": children.nodes, "list_width": target.width}
        await self._pipeline.draw(program, [target], _FAN_IN, uniforms | sizes | more)


def _tiles(pipeline: Pipeline, block: GlBlock, genes: range) -> Iterator[BlockTile]:
    """Yield tiles that cover a block's share of these genes, and keep the budget and the limit."""
    room, most = min(pipeline.free_bytes, _MAX_TILE_BYTES), pipeline.context.max_texture_size**2

    def fits(tile: BlockTile) -> bool:
        n_words = len(tile.genes) * tile.words_per_gene
        n_bytes = n_words * _WORD_BYTES + len(tile.genes) * _GENE_BYTES
        n_bytes += len(tile.cells) * _CELL_BYTES
        return n_bytes <= room and max(n_words, len(tile.cells) / 4) <= most

    if shared := _overlap(block.whole.genes, genes):
        yield from block.tiles(BlockTile(shared, block.whole.cells), fits)


def _overlap(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))


class GlCounter:
    def __init__(self, pipeline: Pipeline, genes: range) -> None:
        self._pipeline, self._genes = pipeline, genes
        self._counts = np.zeros((genes.stop, pipeline.sides), np.int64)

    async def add(self, block: GlBlock) -> None:
        n_marks = faults = 0
        for tile in _tiles(self._pipeline, block, block.whole.genes):
            with self._pipeline.context.arena() as arena:
                roots = await _MarkedTile(self._pipeline, arena, block, tile).count()
            self._counts[tile.genes.start : tile.genes.stop] += roots[:, : self._pipeline.sides]
            n_marks += int(roots[:, :3].sum())
            faults |= int(np.bitwise_or.reduce(roots[:, 3]))
        if n_marks != block.line_starts[-1] or faults & _TREE["DUPLICATE"]:
            raise IrregularError
        if faults & _TREE["NOT_FINITE"]:
            raise NotFiniteError

    async def counts(self) -> Counts:
        return self._counts[self._genes.start :]


class Transposer:
    """Fills `pages` with one list of these genes' entries, in which each gene has its `starts`."""

    def __init__(self, pipeline: Pipeline, arena: GlArena, genes: range, counts: Counts) -> None:
        self._pipeline, self._genes = pipeline, genes
        self.starts = list_starts(counts)
        self._cursors = self.starts[:-1].copy()
        # Even a list of nothing has a page, from which the padding is drawn.
        places = range(max(int(self.starts[-1]), 1))
        length = min(usable_side(pipeline.context.max_texture_size) ** 2, _MAX_PAGE_ENTRIES)
        spans = [places[start : start + length] for start in places[::length]]
        self.pages = [EntryPage(arena.zeros_list(len(span), channels=2), span) for span in spans]

    async def add(self, block: GlBlock) -> None:
        for tile in _tiles(self._pipeline, block, self._genes):
            first = tile.genes.start - self._genes.start
            cursors = self._cursors[first : first + len(tile.genes)]
            with self._pipeline.context.arena() as arena:
                marked = _MarkedTile(self._pipeline, arena, block, tile)
                sizes = (await marked.count())[:, :2].sum(axis=1, dtype=np.int64)
                await marked.scatter(cursors, self.pages_of(cursors[0], cursors[-1] + sizes[-1]))
            cursors += sizes

    def pages_of(self, start: int, stop: int) -> list[EntryPage]:
        return [page for page in self.pages if _overlap(page.places, range(start, stop))]
