"""`tilewave.rank_genes_groups`: its arguments, its result and its refusals."""

import asyncio
import doctest

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tilewave
from support import marker_cases as cases
from support import marker_oracles as oracles
from tilewave import InputError
from tilewave.markers.input.arrays import as_matrix

DENSE = np.abs(cases.seeded_case(1)[0])
LABELS = np.array(list("abc") * 85)


def test_the_table_has_its_columns_and_is_best_first():
    table = tilewave.rank_genes_groups(DENSE, LABELS).to_pandas()
    assert ",".join(table) == (
        "group,names,scores,logfoldchanges,pvals,pvals_adj,"
        "pct_nz_group,pct_nz_reference,auc,neg_log10_pval"
    )
    assert table["group"].unique().tolist() == ["a", "b", "c"]
    assert table.groupby("group")["scores"].is_monotonic_decreasing.all()


def test_top_genes_are_adjusted_over_all_genes():
    top = tilewave.rank_genes_groups(DENSE, LABELS, n_genes=2).to_pandas("b")
    pd.testing.assert_frame_equal(top, tilewave.rank_genes_groups(DENSE, LABELS).to_pandas("b")[:2])


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.masked_array,
        sparse.coo_matrix,
        sparse.csc_matrix,
        lambda dense: pd.DataFrame(dense, dtype="Float32"),
    ],
)
def test_containers_give_the_same_table(convert):
    pd.testing.assert_frame_equal(
        tilewave.rank_genes_groups(convert(DENSE), LABELS).to_pandas(),
        tilewave.rank_genes_groups(DENSE, LABELS).to_pandas(),
    )


@pytest.mark.parametrize(("groups", "tested"), [(1, ("1",)), ("all", ("0", "1", "2"))])
def test_groups_may_be_one_label_or_all(groups, tested):
    assert tilewave.rank_genes_groups(DENSE, np.arange(255) % 3, groups=groups).groups == tested


def test_a_data_frame_names_its_genes():
    frame = pd.DataFrame(DENSE[:, :2], columns=["CD3E", "LYZ"])
    assert tilewave.rank_genes_groups(frame, LABELS).gene_names.tolist() == ["CD3E", "LYZ"]


def test_the_log_base_enters_the_fold_change():
    result = tilewave.rank_genes_groups(DENSE, LABELS, log_base=2)
    tables = {group: cases.in_gene_order(result, group) for group in result.groups}
    oracles.assert_matches_scanpy(tables, DENSE, LABELS, log_base=2, tie_correct=True)


def test_a_chunked_matrix_is_sampled_and_then_asked_for_each_gene_once_in_order(backend):
    asked = []

    def genes(start, count):
        asked.append(range(start, start + count))
        return sparse.csr_array(DENSE[:, start : start + count])

    matrix = tilewave.ChunkedMatrix(*DENSE.shape, genes)
    result = tilewave.rank_genes_groups(matrix, LABELS, backend=backend, max_memory_mb=0.2)
    assert result.mode == "chunked"
    assert len(asked) > 1
    in_order = list(range(DENSE.shape[1]))
    assert [gene for span in asked for gene in span] == in_order * 2


def test_it_works_inside_a_running_loop_and_awaited():
    async def notebook_cell():
        awaited = await tilewave.aio.rank_genes_groups(DENSE, LABELS, backend="webgpu")
        return awaited, tilewave.rank_genes_groups(DENSE, LABELS, backend="webgpu")

    awaited, blocked = asyncio.run(notebook_cell())
    pd.testing.assert_frame_equal(awaited.to_pandas(), blocked.to_pandas())


def test_the_docstring_example_runs():
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    [example] = finder.find(tilewave.aio.rank_genes_groups, globs={"tilewave": tilewave})
    assert tuple(runner.run(example)) == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": LABELS[1:]}, "255 cells .* 254 labels"),
        ({"labels": ["a"] * 255}, "nothing to compare"),
        ({"labels": np.arange(255)}, "no group to test"),
        ({"labels": [LABELS]}, "one value per cell"),
        ({"gene_names": ["x"]}, "1 gene names"),
        ({"groups": ["z"]}, "Unknown group 'z'. Choose from 'a', 'b', 'c'"),
        ({"reference": "z"}, "Unknown reference group"),
        ({"groups": "a", "reference": "a"}, "its own reference"),
        ({"n_genes": 0}, "1 or more"),
        ({"direction": "sideways"}, "'up', 'down', 'both'"),
        ({"labels": ["a"] * 200 + [None] * 55}, "keep unlabelled cells"),
        ({"log_base": 1}, "above 1"),
        ({"sort": "quick"}, "'bitonic', 'radix'"),
        ({"backend": "cuda"}, "Unknown backend"),
        ({"max_memory_mb": -1}, "positive number"),
        ({"X": DENSE[0]}, "cells x genes"),
        ({"X": "cells.h5ad"}, "not a path"),
        ({"X": DENSE[:, :0]}, "nothing to test"),
        ({"X": DENSE.astype(str)}, "real numbers"),
        ({"X": [[1.0, 2.0], [1.0]]}, "rows of one length"),
        ({"X": pd.DataFrame(DENSE).assign(cluster=LABELS)}, "do not: 'cluster'"),
        ({"X": np.ma.masked_equal(DENSE, 0)}, "holds NaN"),
        ({"X": anndata.AnnData(DENSE)}, "Pass its parts"),
        ({"X": tilewave.ChunkedMatrix(255, 3, lambda *_: DENSE.T[:3])}, r"\(255, 1\), but"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        tilewave.rank_genes_groups(**{"X": DENSE, "labels": LABELS} | arguments)


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_a_matrix_that_is_still_in_its_file_is_read_in_slices(store, tmp_path):
    anndata.AnnData(store(DENSE)).write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert as_matrix(backed.X).is_in_file
    found = tilewave.rank_genes_groups(backed.X, LABELS, mode="streaming").to_pandas()
    pd.testing.assert_frame_equal(found, tilewave.rank_genes_groups(DENSE, LABELS).to_pandas())


def test_a_subset_equals_those_cells_alone():
    kept = pd.Series(np.arange(255) % 4 > 0, dtype="boolean")
    found = tilewave.rank_genes_groups(DENSE, LABELS, subset=kept).to_pandas()
    alone = tilewave.rank_genes_groups(DENSE[kept], LABELS[kept]).to_pandas()
    pd.testing.assert_frame_equal(found, alone)


@pytest.mark.parametrize(
    ("subset", "message"),
    [([0, 1], "each of the 255 cells"), (np.ones(255), "float64"), (LABELS == "z", "every cell")],
)
def test_a_bad_subset_is_explained(subset, message):
    with pytest.raises(InputError, match=message):
        tilewave.rank_genes_groups(DENSE, LABELS, subset=subset)


def test_warnings_point_at_the_callers_line():
    counts = np.arange(255 * 2).reshape(255, 2)

    async def in_a_notebook():
        tilewave.rank_genes_groups(counts, LABELS, normalize=False)
        await tilewave.aio.rank_genes_groups(counts, LABELS, normalize=False)

    with pytest.warns(tilewave.TilewaveWarning, match="look like counts") as caught:
        tilewave.rank_genes_groups(counts, LABELS, normalize=False)
        asyncio.run(in_a_notebook())
    assert [warning.filename for warning in caught] == [__file__] * 3


@pytest.mark.parametrize(
    "labels",
    [
        np.ma.masked_equal([2, -1, 1, 1] * 10, -1),
        ["2", "", "1", "1"] * 10,
        pd.Categorical(["2", "", "1", "1"] * 10),
    ],
)
def test_masked_and_empty_labels_are_no_labels(labels):
    values = np.random.default_rng(0).random((40, 3))
    result = tilewave.rank_genes_groups(values, labels, backend="cpu")
    assert result.group_sizes == {"1": 20, "2": 10}


@pytest.mark.parametrize("is_chunked", [False, True])
def test_columns_that_are_not_genes_are_set_aside(is_chunked):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2, (40, 6))).add_prefix("g")
    frame = counts.assign(cluster=[0, 1] * 20, nCount_RNA=counts.sum(axis=1))
    frame = frame[["cluster", "g0", "nCount_RNA", *counts.columns[1:]]]
    chunked = tilewave.ChunkedMatrix(40, 8, lambda at, n: frame.to_numpy()[:, at : at + n].copy())
    with pytest.warns(tilewave.TilewaveWarning, match="Set aside.*cluster.*nCount_RNA"):
        found = tilewave.rank_genes_groups(
            chunked if is_chunked else frame,
            frame["cluster"],
            gene_names=frame.columns if is_chunked else None,
            backend="cpu",
        )
    clean = tilewave.rank_genes_groups(counts, frame["cluster"], backend="cpu")
    pd.testing.assert_frame_equal(found.to_pandas(), clean.to_pandas())
