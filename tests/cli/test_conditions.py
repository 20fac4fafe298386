"""`tilewave markers` on conditions with replicates."""

import io

import anndata
import numpy as np
import pandas as pd
import pytest

import tilewave
from support.condition_cases import study
from tilewave.cli.main import main

COUNTS, COLUMNS = study(4, paired=True, effect=2)
LOGS = np.log1p(COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e4)


@pytest.fixture
def markers(capsys, tmp_path, monkeypatch):
    def run(*flags, groupby="condition", counts_in="layer"):
        obs = pd.DataFrame(COLUMNS, index=np.arange(len(COUNTS)).astype(str))
        data = anndata.AnnData(LOGS, obs, layers={"counts": COUNTS} if counts_in == "layer" else {})
        if counts_in == "raw":
            data.raw = anndata.AnnData(COUNTS, obs)
        data.write_h5ad("cells.h5ad")
        command = ["markers", "cells.h5ad", "--groupby", groupby, "--backend", "cpu", *flags]
        return main(command), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_a_plain_run_asks_which_test_but_not_for_cell_types(markers):
    code, table, said = markers()
    assert code and not table
    assert "Add --sample sample --pair donor to test the samples. --per-cell" in said
    for flags in ["--per-cell"], ["--preset", "seurat"], ["--block", "donor"]:
        assert ",auc," in markers(*flags)[1]
    assert ",auc," in markers(groupby="cell_type")[1]
    assert "Add --sample sample" in markers("--block", "cell_type")[2]
    assert "A preset tests the cells, but" in markers("--preset", "scanpy")[2]
    assert ",auc," in markers("--block", "cell_type", "--per-cell")[1]


@pytest.mark.parametrize("counts_in", ["layer", "raw"])
def test_the_samples_of_each_cell_type_are_tested_and_exported(markers, counts_in):
    flags = "--sample sample --pair donor --within cell_type --reference ctrl --sums c.csv s.tsv"
    code, table, said = markers(*flags.split(), counts_in=counts_in)
    options = {"sample": COLUMNS["donor"], "within": COLUMNS["cell_type"], "reference": "ctrl"}
    result = tilewave.rank_genes_groups(COUNTS, COLUMNS["condition"], **options)
    ours = pd.read_csv(io.StringIO(table), dtype={"names": str})
    pd.testing.assert_frame_equal(ours, result.to_pandas(), check_dtype=False)
    assert not code and "4 samples with 4, paired by 'donor'." in said
    assert "B, stim: 10 up" in said and sum(result.within["T"].overview()["up"]) <= 1

    counts, samples = pd.read_csv("c.csv", index_col=0), pd.read_table("s.tsv", index_col=0)
    assert list(counts) == list(samples.index) and len(samples) == 16
    own = (COLUMNS["sample"] == "s3") & (COLUMNS["cell_type"] == "T")
    assert list(samples.loc["s3_T"]) == ["s3", "stim", "d1", "T", own.sum()]
    np.testing.assert_array_equal(counts["s3_T"], COUNTS[own].sum(axis=0))


def test_groups_are_pooled_with_a_plus(markers):
    _, table, _ = markers(
        "--groups", "d0+d1", "--reference", "d2+d3", "--per-cell", groupby="donor"
    )
    assert set(pd.read_csv(io.StringIO(table))["group"]) == {"d0+d1"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sample sample", "cells.h5ad: The test of samples needs raw counts"),
        ("--sample library", "no label column 'library'"),
        ("--sums a.csv b.csv", "name their column with --sample"),
        ("--sample sample --sums a.csv b.csv -o ./a.csv", "a name of its own"),
    ],
)
def test_what_cannot_be_done_is_explained(markers, flags, message):
    code, table, said = markers(*flags.split(), counts_in=None)
    assert code and not table and message in said
