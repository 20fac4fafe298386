import asyncio

import anndata
import numpy as np
import pytest
import scanpy as sc
from scipy import sparse

from support.marker_cases import stored_in_halves
from tilewave.core.expression import Expression
from tilewave.core.matrix import DenseMatrix, SparseMatrix
from tilewave.markers.input import reader as source
from tilewave.markers.input.gene_values import GeneReader

COUNTS = np.random.default_rng(0).poisson(0.7, (60, 12)).astype(np.float32)
LAYOUTS = ["csr", "csc", "cells", "genes"]


def stored(values, layout):
    if layout in ("cells", "genes"):
        by_gene = layout == "genes"
        matrix = DenseMatrix(values.T if by_gene else values, by_gene=by_gene)
    else:
        held = sparse.coo_array(values).asformat(layout)
        arrays = held.data, held.indices, held.indptr
        matrix = SparseMatrix(*arrays, values.shape, by_gene=layout == "csc")
    return Expression(matrix, list("abcdefghijkl"))


def read(reader, gene, likely=()):
    steps = []

    async def report(fraction):
        steps.append(fraction)

    return asyncio.run(reader.read(gene, likely, report)), steps


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_values_equal_scanpys(layout, normalize, monkeypatch):
    monkeypatch.setattr(source, "_VALUES_PER_STEP", 50)
    adata = anndata.AnnData(COUNTS.copy())
    if normalize:
        sc.pp.normalize_total(adata, target_sum=1e4)
        sc.pp.log1p(adata)
    reader = GeneReader(stored(COUNTS, layout), normalize)
    for gene in (11, 3, 0, 7):
        np.testing.assert_allclose(read(reader, gene, [3, 7])[0], adata.X[:, gene], rtol=1e-6)


def test_likely_genes_share_one_pass():
    reader = GeneReader(stored(COUNTS, "csr"), normalize=False)
    assert [read(reader, gene, [3, 7])[1] for gene in (1, 3, 7, 2)] == [[1], [], [], [1]]


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_duplicates_add_up_before_they_are_normalised(layout):
    whole, halves = stored(COUNTS, layout), stored_in_halves(COUNTS, layout)
    matrix = SparseMatrix(
        halves.data, halves.indices, halves.indptr, COUNTS.shape, by_gene=layout == "csc"
    )
    ours, expected = (
        read(GeneReader(each, True), 3)[0] for each in (Expression(matrix, whole.gene_names), whole)
    )
    np.testing.assert_array_equal(ours, expected)
