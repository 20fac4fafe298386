"""Rows and columns that are neither genes nor cells."""

import asyncio

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from support.expression_samples import CELLS, COUNTS, TYPES
from support.expression_snapshot import spelled
from support.h5ad_snapshot import densify
from tilewave.cli.main import main
from tilewave.core.errors import InputError
from tilewave.formats.expression.excel_dates import describe_dates
from tilewave.formats.expression.non_genes import is_neither_gene_nor_cell
from tilewave.formats.expression.opening import files_at, open_expression

GENES = ["ACTB", "GAPDH", "CD3E", "MARCH1", "PCA3", "SET", "MAX", "set-16"]
BY_CELL = pd.DataFrame(COUNTS, CELLS, GENES)
SUMMARIES = ["N_unmapped", "N_noFeature", "__no_feature", "__alignment_not_unique", "Total"]


def opened(path):
    return asyncio.run(open_expression(files_at([str(path)])))


def assert_clean(file, set_aside):
    expression = file.expression(file.matrices[0])
    assert (list(file.cell_names), list(expression.gene_names)) == (CELLS, GENES)
    assert file.matrices[0].n_genes == len(GENES)
    np.testing.assert_array_equal(asyncio.run(densify(expression.matrix)), COUNTS)
    assert any(all(repr(name) in note for name in set_aside) for note in file.notes)


def with_columns(frame, columns, place):
    frame = frame.astype(object)
    for name, values in columns.items():
        frame.insert(min(place, frame.shape[1]), name, values)
    return frame


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("place", [0, 3, 99])
@pytest.mark.parametrize("separator", ",\t;")
def test_text_is_read_without_annotations_of_either_side(tmp_path, transposed, place, separator):
    of_cells = {
        "seurat_clusters": [0, 1, 2, "NA"] * 10,
        "my call": TYPES,
        "nCount_RNA": COUNTS.sum(axis=1),
        "percent.mt": 0.25,
        "UMAP_1": -3.5,
        "__no_feature": 500,
    }
    of_genes = {"Length": 1800, "Chr": "1;1", "note": 'a kinase, "putative"', "Total": 7}
    frame = with_columns(BY_CELL, of_cells, place).T
    frame = with_columns(frame, of_genes, place).astype(object)
    frame.loc[list(of_cells), list(of_genes)] = ""
    (frame.T if transposed else frame).to_csv(path := tmp_path / "m.csv", sep=separator)
    file = opened(path)
    assert_clean(file, [*of_cells, *of_genes])
    assert [column.name for column in file.label_columns] == ["my call", "seurat_clusters"]
    assert spelled(file.labels("my call")) == TYPES
    assert spelled(file.labels("seurat_clusters")) == ["0", "1", "2", None] * 10


def test_row_numbers_do_not_name_the_rows(tmp_path):
    for frame in (BY_CELL, BY_CELL.T):
        frame.reset_index().to_csv(path := tmp_path / "m.csv")
        assert_clean(opened(path), [])


def test_the_names_need_not_come_first(tmp_path):
    for frame in (BY_CELL, BY_CELL.T):
        with_columns(frame, {"name": frame.index}, 2).to_csv(
            path := tmp_path / "m.csv", index=False
        )
        assert_clean(opened(path), [])


def write_h5ad(layout):
    def write(folder, frame):
        data = anndata.AnnData(frame.astype("f4"))
        data.X = layout(data.X)
        data.write_h5ad(path := folder / "m.h5ad")
        return path

    return write


def write_loom(folder, frame):
    with h5py.File(path := folder / "m.loom", "w") as file:
        file["matrix"], file["row_attrs/Gene"] = frame.to_numpy("f4").T, list(frame.columns)
        file["col_attrs/CellID"], file["col_attrs/kind"] = CELLS, ["NA", "nan"] * 20
    return path


def write_mtx(folder, frame):
    io.mmwrite(folder / "matrix.mtx", sparse.coo_matrix(frame.to_numpy(int).T))
    (folder / "barcodes.tsv").write_text("\n".join(CELLS))
    (folder / "genes.tsv").write_text("\n".join(frame.columns))
    return folder


WRITERS = [*map(write_h5ad, (np.asarray, sparse.csr_matrix, sparse.csc_matrix))]


@pytest.mark.parametrize("write", [*WRITERS, write_loom, write_mtx])
def test_summaries_in_a_gene_list_change_no_result(tmp_path, write):
    frame = BY_CELL.copy()
    for name, place in zip(SUMMARIES, (0, 1, 5, 11, 12), strict=True):
        frame.insert(place, name, np.arange(40) * 50)
    pd.DataFrame({"type": TYPES}, CELLS).to_csv(labels := tmp_path / "labels.csv")
    tables = []
    for content in (BY_CELL, frame):
        path, out = write(tmp_path, content), tmp_path / "out.csv"
        flags = ["--labels", labels, "--groupby", "type", "--backend", "cpu", "-o", out]
        assert main(list(map(str, ["markers", path, *flags]))) == 0
        tables.append(out.read_text())
    assert tables[0] == tables[1]
    with opened(path) as file:
        assert_clean(file, SUMMARIES)


def test_loom_spells_a_missing_label_nan(tmp_path):
    with opened(write_loom(tmp_path, BY_CELL)) as file:
        assert spelled(file.labels("kind")) == ["NA", None] * 20


def test_real_genes_and_cells_are_never_set_aside():
    names = (
        "PC PCA3 SET REST MAX SUM1 AGER age-1 pct-1 frac Start1 nan na tim LENG1 "
        "Cluster-12.0 cluster1 sample_1 Sample3 batch1_c7 donor_2 day7_A1 total_RNA_1 ERCC-00002"
    )
    assert not list(filter(is_neither_gene_nor_cell, names.split()))


@pytest.mark.parametrize(
    "name",
    [
        *("1-Mar", "02-Sep", "Mar-01", "Sep-15", "1-Mar-1", "X1.Mar", "01. Mrz", "2-sept."),
        *("1-dic", "01.03.2020", "3/1/20", "2020-03-01 00:00:00", "3月1日", "43891", "2.31E+19"),
    ],
)
def test_a_date_among_the_genes_is_named(name):
    [warning] = describe_dates([*GENES, name])
    assert repr(name) in warning
    assert "Excel" in warning


def test_symbols_and_entrez_ids_are_no_dates():
    assert not describe_dates([*GENES, "SEPT2", "sep-1", "Oct4", "JUN-1", "7SK", "2310009E13Rik"])
    assert not describe_dates(["60", "2597", "43891"])


@pytest.mark.parametrize(
    ("name", "n_cells", "said"),
    [
        ("extra-column/cells_in_rows.csv", 8, "'cluster' can group the cells"),
        ("htseq-summary-rows/htseq.tsv", 24, "cells: '__no_feature', '__ambiguous'."),
        ("featurecounts/fc.tsv", 24, "cells: 'Chr', 'Start', 'End', 'Strand', 'Length'."),
        ("excel-dates/matrix.csv", 8, "dates or numbers: '1-Mar', '2-Sep'."),
    ],
)
def test_the_cases(shared_case, name, n_cells, said):
    file = opened(shared_case(f"markers/{name}"))
    assert (file.n_cells, file.matrices[0].n_genes) == (n_cells, 6)
    assert said in file.notes[-1]


@pytest.mark.parametrize("write", [*WRITERS, write_loom])
def test_antibodies_are_kept_apart_as_a_layer(tmp_path, write):
    path = write(tmp_path, with_columns(BY_CELL, {"CD4_ADT": np.arange(40) * 50}, 3))
    types = ["Gene Expression"] * 3 + ["Antibody Capture"] + ["Gene Expression"] * 5
    add_gene_column(path, "feature_types", types)
    with opened(path) as file:
        assert_clean(file, ["Antibody Capture"])
        antibodies = file.expression(file.matrix_info("Antibody Capture"))
        assert list(antibodies.gene_names) == ["CD4_ADT"]
        assert asyncio.run(densify(antibodies.matrix)).ravel().tolist() == [*range(0, 2000, 50)]


def add_gene_column(path, name, values):
    if path.suffix == ".loom":
        with h5py.File(path, "a") as file:
            file[f"row_attrs/{name}"] = values
    else:
        data = anndata.read_h5ad(path)
        data.var[name] = values
        data.raw = data
        data.write_h5ad(path)


def test_biotypes_are_all_genes(tmp_path):
    path = WRITERS[0](tmp_path, BY_CELL)
    add_gene_column(path, "feature_type", ["protein_coding", "lncRNA"] * 4)
    with opened(path) as file:
        assert [info.n_genes for info in file.matrices] == [8, 8]


@pytest.mark.parametrize("transposed", [False, True])
def test_numbers_that_are_known_to_be_labels_or_measures_are_no_genes(tmp_path, transposed):
    others = {"stim": [0, 1] * 20, "x": 510, "y": 7, "nuclear size": 30.25, "PC_1": 2}
    frame = with_columns(BY_CELL, others, 2)
    (frame.T if transposed else frame).to_csv(path := tmp_path / "m.csv")
    files = files_at([str(path)])
    for known in ({"label_names": ["stim"]}, {"label_names": ["stim", "CD3E"], "barcodes": CELLS}):
        file = asyncio.run(open_expression(files, **known))
        assert_clean(file, others)
        assert spelled(file.labels("stim")) == ["0", "1"] * 20


@pytest.mark.parametrize("transposed", [False, True])
def test_names_that_only_resemble_measures_stay(tmp_path, transposed):
    cells = [f"{kind}_{n}" for kind in ("PC", "Res", "GC", "NB") for n in range(10)]
    genes = [*GENES[:5], "pca-1", "y", "white"]
    frame = pd.DataFrame(COUNTS + 0.5, cells, genes)
    (frame.T if transposed else frame).to_csv(path := tmp_path / "m.csv")
    file = opened(path)
    assert (file.cell_names, file.expression(file.matrices[0]).gene_names) == (cells, genes)


@pytest.mark.parametrize("place", [0, 1, 3, 99])
def test_an_empty_column_is_passed_over(tmp_path, place):
    frame = with_columns(BY_CELL.T.reset_index(names="gene"), {"": ""}, place)
    frame.to_csv(path := tmp_path / "m.csv", index=False)
    assert_clean(opened(path), [])


def test_counts_do_not_name_the_genes_of_a_table_without_names(tmp_path):
    pd.DataFrame(np.arange(80).reshape(2, 40) * 3, columns=CELLS).to_csv(
        path := tmp_path / "m.csv", index=False
    )
    with pytest.raises(InputError, match="no first column that names every row"):
        opened(path)
