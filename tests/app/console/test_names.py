import asyncio

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tilewave.app.console.names import offered_names
from tilewave.app.markers.state import state
from tilewave.core.errors import InputError
from tilewave.formats.expression.opening import open_expression
from tilewave.host.files import from_path
from tilewave.markers.input import reader

VALUES = np.random.default_rng(0).poisson(0.7, (30, 8)).astype(np.float32)
OBS = pd.DataFrame(
    {
        "kind": pd.Categorical(["1", "2", None] * 10),
        "cluster": np.arange(30) % 4,
        "mito": np.linspace(0, 1, 30),
    },
    [f"c{cell}" for cell in range(30)],
)


@pytest.fixture(params=[np.array, sparse.csr_matrix, sparse.csc_matrix])
def names(request, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_VALUES_PER_STEP", 40)
    genes = pd.DataFrame(index=list("ABCDEFGH"))
    path = tmp_path / "cells.h5ad"
    anndata.AnnData(request.param(VALUES), OBS, genes).write_h5ad(path)
    state.adopt(asyncio.run(open_expression([from_path(path)])))
    return {name: each.value for name, each in offered_names().items()}


def test_the_matrix_is_sliced_as_numpy_slices_and_columns_keep_their_kind(names):
    matrix, obs, mask, every = names["X"], names["obs"], VALUES[:, 0] > 0, slice(None)
    assert matrix.shape == VALUES.shape
    assert np.array_equal(matrix, VALUES)
    s = np.s_
    for index in s[3], s[-1, 2], s[:5, :3], s[::-7, 6:], s[mask], s[[9, 2, 9], 1], s[..., 4], s[[]]:
        found = matrix[index]
        assert found.shape == VALUES[index].shape
        np.testing.assert_array_equal(found, VALUES[index])
    np.testing.assert_array_equal(matrix[mask, ["H", "B"]], VALUES[mask][:, [7, 1]])
    assert matrix["c4", "C"] == VALUES[4, 2]
    for index in 30, (every, 8), mask[1:], (0, 0, 0):
        with pytest.raises(IndexError):
            matrix[index]

    for given in (["H", "B"],), ("H", "B"), (np.array(["H", "B"]),):
        np.testing.assert_array_equal(asyncio.run(names["read_genes"](*given)), VALUES[:, [7, 1]])
    with pytest.raises(InputError, match="no gene 'Z'"):
        asyncio.run(names["read_genes"](["A", "Z"]))

    assert sorted(obs) == sorted(OBS)
    assert list(obs["kind"][:3]) == ["1", "2", None]
    for column in "cluster", "mito":
        np.testing.assert_array_equal(obs[column], OBS[column], strict=True)
