"""WebGPU keeps indices in 16 bits where they fit, and fills large uploads on several threads."""

import numpy as np
import pytest
from scipy import sparse

import tilewave
from tilewave import InputError
from tilewave.gpu import staging

pytestmark = pytest.mark.filterwarnings("ignore::tilewave.TilewaveWarning")


@pytest.fixture(autouse=True)
def _threads_fill_small_uploads_too(monkeypatch):
    monkeypatch.setattr(staging, "WORTHWHILE_BYTES", 1024)


def by_gene(n_cells, dtype):
    """Three genes with an odd number of values in all, the last cell's among them."""
    rng = np.random.default_rng(n_cells)
    cells = [np.append(np.sort(rng.choice(n_cells - 1, 700, False)), n_cells - 1) for _ in range(3)]
    matrix = sparse.csc_matrix(
        (rng.random(3 * 701) + 0.1, np.concatenate(cells), np.arange(4) * 701), (n_cells, 3)
    )
    matrix.indices = matrix.indices.astype(dtype)
    return matrix, rng.integers(0, 3, n_cells)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("n_cells", [65_536, 65_537])
def test_the_last_place_of_a_line_keeps_its_cell(n_cells, dtype):
    ours, expected = (
        tilewave.rank_genes_groups(*by_gene(n_cells, dtype), backend=backend).to_pandas()
        for backend in ("webgpu", "cpu")
    )
    assert ours.equals(expected)


@pytest.mark.parametrize(("n_cells", "stray"), [(5_000, 1 << 16), (70_000, 1 << 32)])
def test_a_stray_index_does_not_wrap_into_the_matrix(n_cells, stray):
    matrix, labels = by_gene(n_cells, np.int64)
    matrix.indices[900] += stray
    with pytest.raises(InputError, match="index lies outside"):
        tilewave.rank_genes_groups(matrix, labels, backend="webgpu")
