import io
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scanpy as sc

from support import expression_samples, sample_layouts
from support import h5ad_samples as samples
from support.marker_oracles import log_normalised
from tilewave.cli.main import main

PBMC = Path(sc.__file__).parent / "datasets/10x_pbmc68k_reduced.h5ad"
COMMAND = ["markers", str(PBMC), "--groupby", "bulk_labels", "--backend", "cpu"]
IN_A_PROCESS = [sys.executable, "-m", "tilewave", *COMMAND]
COLUMNS = (
    "group,names,scores,logfoldchanges,pvals,pvals_adj,pct_nz_group,pct_nz_reference,auc,"
    "neg_log10_pval"
)


@pytest.fixture
def tilewave(capsys):
    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


def scanpy_table(data, groupby, **options):
    with warnings.catch_warnings(action="ignore"):
        sc.tl.rank_genes_groups(data, groupby, method="wilcoxon", **{"tie_correct": True} | options)
        return sc.get.rank_genes_groups_df(data, None)


def assert_same_table(csv, expected, statistics=("scores", "logfoldchanges", "pvals", "pvals_adj")):
    table = pd.read_csv(io.StringIO(csv), dtype={"group": str})
    both = table.merge(expected, on=["group", "names"], suffixes=("", "_scanpy"))
    assert len(both) == len(table) == len(expected)
    for name in statistics:
        # scanpy keeps scores and fold changes as float32.
        slack = 0 if name.startswith("pvals") else 1e-4
        np.testing.assert_allclose(both[name], both[f"{name}_scanpy"], rtol=1e-5, atol=slack)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--backend", "webgpu", "--sort", "radix", "--mode", "streaming"], {}),
        (["--no-tie-correct", "--max-memory-mb", "1"], {"tie_correct": False}),
        (["--corr-method", "bonferroni"], {"corr_method": "bonferroni"}),
        (
            ["--groups", "CD19+ B", "CD34+", "--reference", "Dendritic", "--no-tie-correct"],
            {"groups": ["CD19+ B", "CD34+"], "reference": "Dendritic", "tie_correct": False},
        ),
    ],
)
def test_the_table_is_scanpys(tilewave, flags, options):
    status, csv, messages = tilewave(*COMMAND, *flags)
    assert (status, csv.partition("\n")[0]) == (0, COLUMNS)
    assert "Using raw" in messages
    assert f"Ran on {'webgpu' if 'webgpu' in flags else 'cpu'}" in messages
    assert_same_table(csv, scanpy_table(sc.datasets.pbmc68k_reduced(), "bulk_labels", **options))


def test_no_raw_ranks_the_scaled_matrix_and_warns(tilewave):
    _, csv, messages = tilewave(*COMMAND, "--no-raw")
    assert "Using X" in messages
    assert "Warning: " in messages
    expected = scanpy_table(sc.datasets.pbmc68k_reduced(), "bulk_labels", use_raw=False)
    assert_same_table(csv, expected, ["scores", "pvals"])


def test_a_layer_is_used_as_it_is_with_the_files_log_base(tilewave, tmp_path):
    path = tmp_path / "cells.h5ad"
    samples.write_current(path)
    flags = ["--groupby", "numbered", "--layer", "by gene", "--no-normalize", "--per-cell"]
    _, csv, messages = tilewave("markers", path, *flags)
    assert "Using layer by gene" in messages
    data = sc.read_h5ad(path)
    data.obs["numbered"] = data.obs["numbered"].astype(str).astype("category")
    assert_same_table(csv, scanpy_table(data, "numbered", layer="by gene", use_raw=False))


def test_top_genes_go_to_a_file(tilewave, tmp_path):
    whole = pd.read_csv(io.StringIO(tilewave(*COMMAND)[1]))
    assert tilewave(*COMMAND, "--n-genes", 3, "-o", tmp_path / "top.csv")[:2] == (0, "")
    expected = whole.groupby("group").head(3).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "top.csv"), expected)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--groupby", "celltype"], [PBMC.name, "'celltype'", "'bulk_labels'"]),
        (["--groups", "B"], [PBMC.name, "'B'", "'CD19+ B'"]),
        (["--reference", "B"], [PBMC.name, "'B'", "'Dendritic'"]),
        (["--layer", "spliced"], [PBMC.name, "no layer 'spliced'"]),
        (["--n-genes", "0"], ["1 or more"]),
        (["--max-memory-mb", "0"], ["positive"]),
    ],
)
def test_a_wrong_option_exits_with_2_and_writes_nothing(tilewave, tmp_path, flags, words):
    status, csv, messages = tilewave(*COMMAND, *flags, "-o", tmp_path / "out.csv")
    assert (status, csv, list(tmp_path.iterdir())) == (2, "", [])
    assert all(word in messages.splitlines()[-1] for word in words), messages


def test_without_groupby_the_columns_are_listed(tilewave):
    status, csv, messages = tilewave(*COMMAND[: COMMAND.index("--groupby")])
    assert (status, csv) == (2, "")
    assert "--groupby" in messages and "'bulk_labels'" in messages


def test_corruption_met_during_the_run_names_the_file_once(tilewave, tmp_path):
    path = tmp_path / "cells.h5ad"
    samples.write_with_corrupt_values(path)
    status, csv, messages = tilewave("markers", path, "--groupby", "treated", "--per-cell")
    assert (status, csv) == (2, "")
    assert messages.splitlines()[-1].count(str(path)) == 1
    assert "damaged" in messages


def test_the_input_is_never_the_output(tilewave, tmp_path):
    path = tmp_path / "cells.h5ad"
    samples.write_current(path)
    before = path.read_bytes()
    status, _, messages = tilewave("markers", path, "--groupby", "treated", "-o", path)
    assert (status, path.read_bytes()) == (2, before)
    assert "Using" not in messages


def test_a_reader_that_stops_early_causes_no_traceback():
    with subprocess.Popen(IN_A_PROCESS, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().decode() == COLUMNS + "\n"
        process.stdout.close()
        messages = process.stderr.read()
    assert (process.returncode, b"Error" in messages, b"\r" in messages) == (141, False, False)


def test_a_terminal_shows_progress():
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        subprocess.run(IN_A_PROCESS, stdout=subprocess.DEVNULL, stderr=stderr, check=True)
        assert b"% " in shown.read(4096)


def test_a_10x_folder_with_labels_is_normalised_and_subset_as_in_scanpy(tilewave, tmp_path):
    folder = expression_samples.tenx_folder(tmp_path)[0][0].parent
    data = sc.read_10x_mtx(folder, var_names="gene_ids")
    data.obs["type"], data.obs["donor"] = expression_samples.TYPES, list("abcab" * 8)
    data.obs.to_csv(labels := tmp_path / "labels.csv")
    data = data[data.obs["donor"] != "c"].copy()
    data.X = log_normalised(data.X.toarray())
    flags = "--groupby type --normalize --preset scanpy --gene-names gene_ids --backend cpu"
    command = ["markers", folder, "--labels", labels, *flags.split(), "--subset", "donor=a"]
    status, csv, messages = tilewave(*command, "--subset", "donor=b")
    assert status == 0
    assert all(text in messages for text in ("40 of 40 cells", "32 cells", "Antibody Capture"))
    table = scanpy_table(data, "type", tie_correct=False)
    assert_same_table(
        csv.replace("\nNA,", "\nnone,"), table.astype({"group": str}).replace("NA", "none")
    )
    assert "no value 'z'" in tilewave(*command, "--subset", "donor=z")[2]
    assert "would replace the input" in tilewave(*command, "-o", labels)[2]


def test_filters_keep_the_rows_that_pass(tilewave):
    filters = ["--max-padj", 0.01, "--min-logfc", 1, "--min-pct", 0.5]
    whole, kept = (pd.read_csv(io.StringIO(tilewave(*COMMAND, *f)[1])) for f in ([], filters))
    passing = whole.query("pvals_adj <= 0.01 and abs(logfoldchanges) >= 1 and pct_nz_group >= 0.5")
    assert 0 < len(kept) < len(whole)
    pd.testing.assert_frame_equal(kept, passing.reset_index(drop=True))


def test_cell_rangers_folders_need_no_flags_and_several_are_joined(tilewave, tmp_path):
    expected = sample_layouts.cell_ranger(first := tmp_path / "liver")
    data = sc.read_10x_h5(first / "outs/filtered_feature_bc_matrix.h5")
    data.X, data.obs["graph"] = log_normalised(data.X.toarray()), expected["labels"]["graphclust"]
    status, csv, messages = tilewave("markers", first / "outs", "--backend", "cpu")
    assert status == 0 and "X of liver:" in messages and "Grouping by 'graphclust'" in messages
    found = pd.read_csv(io.StringIO(csv), dtype={"group": str})
    assert list(found["group"].unique()) == list(map(str, range(1, 12)))
    ours, theirs = (
        t.set_index(["group", "names"])["scores"] for t in (found, scanpy_table(data, "graph"))
    )
    np.testing.assert_allclose(ours, theirs[ours.index], atol=1e-5)

    (earlier := first / "outs/markers.csv").write_text(csv)
    assert tilewave("markers", first, "--backend", "cpu", "-o", earlier)[0] == 0
    assert earlier.read_text() == csv

    sample_layouts.cell_ranger_2(second := tmp_path / "lung")
    status, csv, messages = tilewave(
        "markers", first, second, "--groupby", "sample", "--backend", "cpu"
    )
    assert status == 0 and "60 cells" in messages and "\nlung,CD3E," in csv
