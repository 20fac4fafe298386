"""The tests for conditions under Pyodide, whose NumPy has 32-bit indices and no SciPy beside it."""

from pathlib import Path

import numpy as np
import pandas as pd

LIMMA = Path(__file__).parents[2] / "markers/samples/limma"


def test_block_gives_numpys_scores(in_worker, backend):
    async def scores(backend):
        from support.condition_cases import blocked_scores

        return [
            [await blocked_scores(each, reference) for reference in ("rest", "0")]
            for each in (backend, "cpu")
        ]

    found, expected = in_worker(scores, backend=backend)
    assert found == expected


def test_samples_agree_with_limma(in_worker):
    async def scores(sums, names):
        import numpy as np

        from support.marker_cases import in_gene_order, run_markers

        cells = np.zeros((10 * len(names), len(sums)), np.float32)
        cells[::10] = np.transpose(sums)
        side, pair, sample = np.array([name.split(".") for name in names]).repeat(10, axis=0).T
        result = await run_markers(
            cells, side, "cpu", sample=sample, pair=pair, within=cells[:, 0] * 0
        )
        assert len(result.sample_sums()[1]["name"]) == len(names)
        return in_gene_order(result.within["0.0"], "b")["scores"].tolist()

    table = pd.read_csv(LIMMA / "batches.csv")
    sums = table.filter(like=".s")
    found = in_worker(scores, sums=sums.values.tolist(), names=list(sums))
    np.testing.assert_allclose(found, table["scores"].dropna(), rtol=1e-7)
