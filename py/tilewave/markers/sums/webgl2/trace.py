"""Takes one gene through the GLSL stages, reading its textures back after each."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Block
from tilewave.gpu.webgl2.context import GlContext
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.cpu.entries import values_of
from tilewave.markers.sums.readbacks import PADDING, GeneReadbacks, Readback
from tilewave.markers.sums.webgl2.blocks import GlBlock
from tilewave.markers.sums.webgl2.layout import lay_out
from tilewave.markers.sums.webgl2.stages import GeneBatch, Pipeline, Records, SortPass
from tilewave.markers.sums.webgl2.transpose import GlCounter, Transposer


async def trace_webgl2(
    context: GlContext, block: Block, contrast: Contrast, budget: int
) -> GeneReadbacks:
    with context.arena() as arena:
        pipeline, loaded = Pipeline(context, arena, contrast, budget), GlBlock.upload(block, arena)
        counter = GlCounter(pipeline, block.genes)
        await counter.add(loaded)
        counts = await counter.counts()
        transposer, n_entries = Transposer(pipeline, arena, block.genes, counts), int(counts.sum())
        await transposer.add(loaded)
        starts = transposer.starts[:-1]
        (layout,) = lay_out(counts, starts, contrast.n_rows, context.max_texture_size, budget)
        # A job pads small genes further, takes several steps in a pass, and has larger leaves.
        log_texels = max((n_entries - 1) // 2, 1).bit_length()
        # A stack holds four texels at least. Those beyond `n_slots` only ever hold padding.
        n_slots, n_texels = 2 << log_texels, max(1 << log_texels, 4)
        layout = replace(layout, texels_per_gene=n_texels, width=n_texels)
        passes = [SortPass(0, 0, 0)] + [
            SortPass(log_run, log_stride, 1)
            for log_run in range(1, log_texels + 1)
            for log_stride in reversed(range(log_run))
        ]
        batch, (page,) = GeneBatch(pipeline, arena, layout), transposer.pages
        bits, groups = (await context.read(page.texture)).reshape(-1, 2)[:n_entries].T
        stages = [Readback("upload", bits.view(np.float32), groups.astype(np.int32))]

        async def read_entries(stage: str, size: int = 0, masks: tuple[int, ...] = ()) -> Readback:
            layers = [await context.read(layer) for layer in batch.entries.front.layers]
            pieces = [layer.reshape(-1, 4 << batch.layer_bit) for layer in layers]
            keys, groups = np.stack(pieces, 1).reshape(-1, 2)[:n_slots].T
            groups = groups.view(np.int32)
            values = np.where(groups == PADDING, np.inf, values_of(keys.astype(np.int64)))
            return Readback(stage, values, groups, None, size, masks)

        await batch.upload([page])
        stages.append(await read_entries("pack"))
        for each in passes:
            await batch.sort(each)
            masks = (2 << each.log_stride,) * each.n_steps + (1,) * (each.log_stride == 0)
            stages.append(await read_entries("sort", 2 << each.log_run, masks))
        await batch.rank()
        ranks = ((await context.read(batch.placements))[..., :2].reshape(-1)[:n_slots] + 1) / 2
        ranks[n_entries:] = np.nan
        stages.append(Readback("rank", stages[-1].values, stages[-1].groups, ranks))

        levels = [await batch.mask(leaf_texels=1)]
        while levels[-1].n_parts > 1:
            levels.append(await batch.reduce(levels[-1]))
        partial_sums = [await _tested_ranks(context, each, contrast.n_rows) for each in levels]
        partial_sums[0] = partial_sums[0][: n_slots // 2]
        sums = await pipeline.read(await batch.add_zeros(levels[-1]), 1)
        return GeneReadbacks(stages, sums, tuple(partial_sums))


async def _tested_ranks(context: GlContext, level: Records, n_rows: int) -> NDArray[Any]:
    """A record holds placements, each of which is twice a rank less one, and their count."""
    tested = slice(1, level.n_parts * n_rows, n_rows)
    placements = (await context.read(level.sums)).reshape(-1, 4)[tested, 0]
    counts = (await context.read(level.tallies)).reshape(-1, 4)[tested, 3]
    ranks: NDArray[Any] = (placements + counts) / 2
    return ranks
