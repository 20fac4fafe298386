"""One gene's way to a p-value, with what the backend held after each stage."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import Labels
from tilewave.core.matrix import Block
from tilewave.core.run import RunInfo, RunOptions
from tilewave.gpu.webgl2.context import GlContext
from tilewave.markers.methods.rank_sum import rank_sum_test
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.contrast import Contrast, make_contrast
from tilewave.markers.sums.cpu.entries import entries_of, values_of
from tilewave.markers.sums.cpu.ranking import SortedGenes
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.sums.readbacks import GeneReadbacks, Readback
from tilewave.markers.sums.webgl2.trace import trace_webgl2
from tilewave.markers.sums.webgpu.trace import trace_webgpu
from tilewave.runtime.runner import run_job
from tilewave.runtime.session import Session


@dataclass(frozen=True)
class GeneTrace:
    readbacks: GeneReadbacks
    z: float
    p: float
    run: RunInfo


async def trace_gene(
    tested: NDArray[np.float32], rest: NDArray[np.float32], run: RunOptions
) -> GeneTrace:
    """Test one group's values against the rest's. In the read-backs they are groups 1 and 0."""
    options = MarkerOptions(groups=("1",))
    contrast = make_contrast(Labels.of(np.repeat([1, 0], [len(tested), len(rest)])), options)
    values = np.concatenate([tested, rest])
    job = _GeneTraceJob(Block(range(len(values)), range(1), True, values), contrast)
    info = await run_job(job, run)
    sums = GroupSums(contrast, job.readbacks.sums).compare(range(1, 2))
    found = rank_sum_test(sums, options.conventions)
    return GeneTrace(job.readbacks, found["scores"].item(), found["pvals"].item(), info)


class _GeneTraceJob:
    readbacks: GeneReadbacks

    def __init__(self, block: Block, contrast: Contrast) -> None:
        self._block, self._contrast = block, contrast

    async def resume(self, session: Session) -> None:
        device, block, contrast = session.device, self._block, self._contrast
        if device is None:
            self.readbacks = _trace_cpu(block, contrast)
        elif isinstance(device, GlContext):
            self.readbacks = await trace_webgl2(device, block, contrast, session.budget)
        else:
            self.readbacks = await trace_webgpu(device, block, contrast)


def _trace_cpu(block: Block, contrast: Contrast) -> GeneReadbacks:
    cells, _, nonzeros = block.nonzeros()
    entries = np.sort(entries_of(block, contrast))
    keys, groups = np.divmod(entries, 1 << contrast.group_bits)
    gene = SortedGenes(entries, np.array([[len(entries)]]), contrast)
    stages = [
        Readback("upload", block.values, contrast.cell_groups),
        Readback("pack", nonzeros, contrast.cell_groups[cells]),
        Readback("sort", values_of(keys), groups),
        Readback("rank", values_of(keys), groups, (gene.placements() + 1) / 2),
    ]
    return GeneReadbacks(stages, gene.sums())
