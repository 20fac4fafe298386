"""Questions put to a kept matrix. Needs only NumPy, so it runs in the page too."""

import numpy as np

from support import marker_cases as cases
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.run import RunOptions
from tilewave.markers.input.gene_values import GeneReader
from tilewave.markers.input.scale import Scale
from tilewave.markers.job import find_markers
from tilewave.markers.options import MarkerOptions
from tilewave.markers.result import statistics_of
from tilewave.markers.sums.kept import KeptMatrix

N_CELLS, N_GENES = 300, 40
# The matrix is several blocks and several chunks within it.
BUDGET_MB = 0.3


class Asker:
    """Holds counts in some layout, and notes every read of them."""

    def __init__(self, backend, layout="file"):
        self.rng = np.random.default_rng(0)
        self.dense = self.rng.poisson(0.6, (N_CELLS, N_GENES)).astype(np.float32)
        self.backend, self.kept, self.n_reads = backend, KeptMatrix(), 0
        matrix = cases.in_layout(self.dense, layout)
        self.expression, read = Expression(matrix, list(map(str, range(N_GENES)))), matrix.read

        async def counted_read(lines):
            self.n_reads += 1
            return await read(lines)

        matrix.read = counted_read

    def groups(self, n_groups, share=1):
        labels = Labels.of(self.rng.integers(0, n_groups, N_CELLS))
        return labels.restricted_to(self.rng.random(N_CELLS) < share)

    async def ask(self, labels, budget=BUDGET_MB, columns=None, **options):
        """Return how often the matrix was read. The sums must be those of a fresh run elsewhere."""

        async def run(how, kept):
            asked = MarkerOptions(**options)
            return await find_markers(
                self.expression, labels, asked, how, Scale("counts"), columns, kept
            )

        self.n_reads = 0
        self.result = await run(RunOptions(self.backend, budget), self.kept)
        n_reads = self.n_reads
        assert self.result.run.peak_gpu_mb <= budget
        fresh = await run(RunOptions("webgpu" if self.backend == "cpu" else "cpu"), None)
        for own, other in zip(_parts(self.result), _parts(fresh), strict=True):
            cases.assert_same_sums(own.records, other.records)
            np.testing.assert_allclose(own.totals, other.totals, rtol=1e-12)
        return n_reads

    async def gene(self, gene):
        treatment = statistics_of(self.result).treatment
        return await self.kept.gene_values(self.expression.matrix, treatment, gene)


def _parts(result):
    return [statistics_of(part).sums for part in result.within.values() or [result]]


async def check_questions(backend, layout):
    """Assert that only the first question reads the matrix, and that genes come back whole."""
    asker = Asker(backend, layout)
    assert await asker.ask(asker.groups(3)) > 1
    # The same cells on each side as just before, and then others.
    for reference, share in ("rest", 1), ("rest", 0.5), ("1", 1), ("1", 0.5):
        labels = asker.groups(3, share)
        for _ in range(2):
            assert await asker.ask(labels, reference=reference) == 0
    assert await asker.ask(labels, reference="2") == 0
    assert await asker.ask(asker.groups(5), groups=("2",)) == 0
    asker.n_reads = 0
    found = [await asker.gene(gene) for gene in (0, 17, N_GENES - 1)]
    assert asker.n_reads == 0

    async def quietly(_):
        pass

    reader = GeneReader(asker.expression, normalize=True)
    for gene, values in zip((0, 17, N_GENES - 1), found, strict=True):
        np.testing.assert_array_equal(values, await reader.read(gene, [], quietly))
    device = asker.kept.device
    asker.kept.release()
    assert device is None or device.bytes_in_use == 0
    assert await asker.gene(0) is None
