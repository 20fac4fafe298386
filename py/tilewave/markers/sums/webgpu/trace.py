"""Takes one gene through the WebGPU stages, reading its buffers back after each."""

import numpy as np

from tilewave.core.matrix import Block
from tilewave.gpu.device import Buffer, Device
from tilewave.markers.sums.contrast import Contrast
from tilewave.markers.sums.cpu.entries import values_of
from tilewave.markers.sums.engine import Chunk
from tilewave.markers.sums.readbacks import GeneReadbacks, Readback
from tilewave.markers.sums.webgpu.engine import WebGpuEngine
from tilewave.markers.sums.webgpu.stages import ENTRY, ChunkStages, segment_starts


async def trace_webgpu(device: Device, block: Block, contrast: Contrast) -> GeneReadbacks:
    with device.arena() as arena:
        engine = WebGpuEngine(device, arena, contrast, "bitonic")
        with engine.load(block) as loaded, engine.counter(block.genes) as counter:
            uploads = [loaded.arguments["values"], engine.cell_groups]
            values, groups = [await device.read(b) for b in uploads if isinstance(b, Buffer)]
            stages = [Readback("upload", values, groups)]
            await counter.add(loaded)
            chunk = Chunk(block.genes, await counter.counts())
            entries = arena.zeros(int(chunk.counts.sum()), ENTRY)
            cursors = arena.upload(segment_starts(chunk)[:-1])
            await engine.transpose(
                "scatter", loaded, block.genes, counters=cursors, entries=entries
            )

        async def read_entries(stage: str, size: int = 0, masks: tuple[int, ...] = ()) -> Readback:
            groups, keys = (await device.read(entries)).view(np.uint32).reshape(-1, 2).T
            return Readback(stage, values_of(keys.astype(np.int64)), groups, None, size, masks)

        stages.append(await read_entries("pack"))
        work = ChunkStages(engine.kernels, arena, contrast, chunk, entries)
        # A job does these passes in one dispatch. `merge_across` does any one of them alone.
        for merge in range(1, (int(chunk.counts.max()) - 1).bit_length() + 1):
            for halvings in range(1, merge + 1):
                size, stride = 1 << merge, 1 << merge >> halvings
                await work.merge_across(size, stride)
                mask = size - 1 if halvings == 1 else stride
                stages.append(await read_entries("sort", size, (mask,)))

        placements = arena.zeros(entries.shape)
        sums = await work.add_up(engine.row_sizes, placements)
        ranks = (await device.read(placements) + 1) / 2
        stages.append(Readback("rank", stages[-1].values, stages[-1].groups, ranks))
        return GeneReadbacks(stages, await device.read(sums))
