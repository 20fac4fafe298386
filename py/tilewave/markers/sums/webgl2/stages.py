"""The GLSL stages, one method each, so that their textures can be read between any two passes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tilewave.gpu.webgl2.context import GlArena, GlContext, Uniform
from tilewave.gpu.webgl2.program import Program, load_program
from tilewave.gpu.webgl2.texture import PingPong, Rect, Texture
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.record import RECORD, Sums
from tilewave.markers.sums.webgl2.layout import GeneLayout, texels_per_part
from tilewave.runtime.pacing import Pacer

# Work is counted in texel reads. Even a software adapter does this many in good time.
_LEAST_QUOTA = 1 << 22
# A point takes about as long as this many reads.
_POINT_READS = 16
_LOG_LAYERS = load_program("markers/webgl2/layout").constants["LOG_LAYERS"]
_FLOAT = np.finfo(np.float32)
_FLOAT_BIAS = _FLOAT.maxexp - 1


class SortPass(NamedTuple):
    """See sort_bitonic.glsl."""

    log_run: int
    log_stride: int
    n_steps: int


class EntryPage(NamedTuple):
    """Some `places` of the list of entries by gene."""

    texture: Texture
    places: range

    @property
    def bounds(self) -> dict[str, Uniform]:
        return {"page_start": self.places.start, "page_length": len(self.places)}


@dataclass(frozen=True)
class Records:
    """A level of the reduction: genes x `n_parts` x rows of records, each in two textures."""

    sums: Texture
    tallies: Texture
    n_parts: int


class Pipeline:
    """What all the batches of a job share."""

    def __init__(self, context: GlContext, arena: GlArena, contrast: Contrast, budget: int) -> None:
        self.context, self.n_rows = context, contrast.n_rows
        self.cell_groups, self.sides = contrast.cell_groups, contrast.sides
        self._budget = budget
        self._pacer = Pacer(context.finish, _LEAST_QUOTA)
        self._headroom = 63 - (_FLOAT.nmant + 1) - len(contrast.cell_groups).bit_length()
        self._uniforms: dict[str, Uniform] = {
            "sides": contrast.sides,
            "n_rows": contrast.n_rows,
            "n_baseline": int(contrast.row_sizes[0]),
            "headroom": self._headroom,
            "row_sizes": arena.upload_list(contrast.row_sizes, np.uint32),
        }

    @property
    def free_bytes(self) -> int:
        return self._budget - self.context.bytes_in_use

    async def draw_points(
        self, program: Program, target: Texture, points: range, uniforms: dict[str, Uniform]
    ) -> None:
        """Scatter points, in runs that keep each submission short."""
        while points:
            run = points[: int(self._pacer.room // _POINT_READS) + 1]
            self.context.scatter(program, target, run, **self._uniforms, **uniforms)
            await self._pacer.spend(_POINT_READS * len(run))
            points = points[len(run) :]

    async def draw(
        self, program: Program, targets: list[Texture], reads: int, uniforms: dict[str, Uniform]
    ) -> None:
        """Run a pass of about `reads` reads a texel, in strips that keep each submission short."""
        width, height, done = targets[0].width, targets[0].height, 0
        while done < height:
            n_lines = min(int(self._pacer.room // (reads * width)) + 1, height - done)
            strip = Rect(0, done, width, n_lines)
            self.context.run(program, targets, strip, **self._uniforms, **uniforms)
            await self._pacer.spend(reads * width * n_lines)
            done += n_lines

    async def read(self, records: Records, n_genes: int) -> Sums:
        """Return the rows x genes sums that `GeneBatch.add_zeros` drew."""
        halves = [await self.context.read(half) for half in (records.sums, records.tallies)]
        words = np.concatenate(halves, axis=2).reshape(-1).view(RECORD)
        sums = words[: n_genes * self.n_rows].reshape(n_genes, self.n_rows).T
        scale = sums["rank_sum"][0] - _FLOAT_BIAS - _FLOAT.nmant - self._headroom
        sums["total"] = sums["total"].view(np.int64) * 2.0**scale
        sums["rank_sum"][0] = 0
        return sums


class GeneBatch:
    """One layout's genes on their way through the stages, which `run` takes in order.

    `entries.front` holds (key, group) twice a texel, and `placements` a number for each entry.
    """

    def __init__(self, pipeline: Pipeline, arena: GlArena, layout: GeneLayout) -> None:
        self._pipeline, self._arena, self._layout = pipeline, arena, layout
        self._log_texels = layout.texels_per_gene.bit_length() - 1
        self._genes = arena.upload_list(layout.table)
        size = layout.width >> _LOG_LAYERS, layout.height, 1 << _LOG_LAYERS
        self.entries = PingPong(arena.stack(*size), arena.stack(*size))
        self.layer_bit = 0
        self.placements = arena.zeros(layout.width, layout.height, channels=2)

    async def run(self, pages: list[EntryPage]) -> Records:
        await self.upload(pages)
        for sort_pass in self.sort_passes():
            await self.sort(sort_pass)
        await self.rank()
        records = await self.mask()
        while records.n_parts > 1:
            records = await self.reduce(records)
        return await self.add_zeros(records)

    async def upload(self, pages: list[EntryPage]) -> None:
        program = load_program("markers/webgl2/upload")
        for page in pages:
            for layer, target in enumerate(self.entries.back.layers):
                await self._draw(
                    program, [target], 3, page=page.texture, layer=layer, **page.bounds
                )
        self.entries.swap()

    def sort_passes(self) -> list[SortPass]:
        return [SortPass(0, 0, 0)] + [
            SortPass(log_run, max(left - _LOG_LAYERS, 0), min(left, _LOG_LAYERS))
            for log_run in range(1, self._log_texels + 1)
            for left in range(log_run, 0, -_LOG_LAYERS)
        ]

    async def sort(self, sort_pass: SortPass) -> None:
        program, layers = load_program("markers/webgl2/sort_bitonic"), self.entries.back.layers
        bit = min(sort_pass.log_stride, self._log_texels - _LOG_LAYERS)
        await self._draw(
            program, layers, 2 * len(layers), next_layer_bit=bit, **sort_pass._asdict()
        )
        self.entries.swap()
        self.layer_bit = bit

    async def rank(self) -> None:
        """Draw `placements`, and the runs of ties into the memory that the sort has left."""
        self._arena.free(self.entries.back)
        self._runs = self._arena.zeros(self._layout.width, self._layout.height)
        targets = [self.placements, self._runs]
        await self._draw(load_program("markers/webgl2/rank"), targets, 4 * self._log_texels)

    async def mask(self, leaf_texels: int | None = None) -> Records:
        leaf_texels = leaf_texels or texels_per_part(self._pipeline.n_rows)
        texels = min(leaf_texels, self._layout.texels_per_gene)
        return await self._draw_records(
            load_program("markers/webgl2/mask"),
            -(-self._layout.texels_per_gene // texels),
            2 * texels,
            placements=self.placements,
            runs=self._runs,
            texels_per_part=texels,
        )

    async def reduce(self, parts: Records) -> Records:
        program = load_program("markers/webgl2/reduce")
        fan_in = program.constants["FAN_IN"]
        n_parts = -(-parts.n_parts // fan_in)
        return await self._draw_records(program, n_parts, 2 * fan_in, **_inputs(parts))

    async def add_zeros(self, root: Records) -> Records:
        program = load_program("markers/webgl2/zeros")
        return await self._draw_records(program, 1, self._log_texels, **_inputs(root))

    async def _draw_records(
        self, program: Program, n_parts: int, reads: int, /, **uniforms: Uniform
    ) -> Records:
        n_records = len(self._layout.genes) * n_parts * self._pipeline.n_rows
        sums, tallies = self._arena.zeros_list(n_records), self._arena.zeros_list(n_records)
        uniforms |= {"n_parts": n_parts, "n_records": n_records, "list_width": sums.width}
        await self._draw(program, [sums, tallies], reads, **uniforms)
        return Records(sums, tallies, n_parts)

    async def _draw(
        self, program: Program, targets: list[Texture], reads: int, /, **uniforms: Uniform
    ) -> None:
        uniforms |= {
            "log_texels_per_gene": self._log_texels,
            "log_width": self._layout.width.bit_length() - 1,
            "genes": self._genes,
            "layer_bit": self.layer_bit,
            "entries": self.entries.front,
        }
        await self._pipeline.draw(program, targets, reads, uniforms)


def _inputs(parts: Records) -> dict[str, Uniform]:
    return {"part_sums": parts.sums, "part_tallies": parts.tallies, "n_parts_before": parts.n_parts}
