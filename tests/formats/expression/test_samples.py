import asyncio
import shutil
import tarfile

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import io

from support import sample_layouts as layouts
from support.expression_samples import damaged, expect, named
from support.expression_snapshot import read_or_refusal
from support.h5ad_snapshot import densify
from support.sample_layouts import LAYOUTS, cells_of, write, write_h5, write_triple
from tilewave.formats.expression.opening import files_at, open_expression, sort_dropped
from tilewave.formats.expression.samples import held, listing
from tilewave.host.files import DiskFile


def read(*paths):
    return asyncio.run(read_or_refusal(files_at(list(map(str, paths)))))


def opened(*paths, **options):
    return asyncio.run(open_expression(files_at(list(map(str, paths))), **options))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "pbmc"


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_reads_as_in_scanpy_as_a_folder_and_in_archives(folder, monkeypatch, name):
    monkeypatch.setattr(held, "_VALUES_PER_PIECE", 50)
    expected = LAYOUTS[name](folder)
    assert read(folder) == expected
    with opened(folder) as file:
        assert file.name == "pbmc"
        assert not [note for note in file.notes if note.startswith("Warning")]
    for kind in ("tar", "gztar", "zip"):
        assert read(shutil.make_archive(folder, kind, folder)) == expected, kind


@pytest.mark.parametrize("name", LAYOUTS)
def test_damage_gives_a_message_or_a_data_set(folder, name):
    LAYOUTS[name](folder)
    paths = [p for p in sorted(folder.rglob("*")) if p.is_file() and p.stat().st_size > 50]
    archive = folder.parent / shutil.make_archive(folder, "tar", folder)
    outcomes = []
    for seed in range(10):
        path = archive if seed < 3 else paths[seed * 7 // 2 % len(paths)]
        path.write_bytes(damaged(whole := path.read_bytes(), seed))
        outcomes.append(read(archive if seed < 3 else folder))
        path.write_bytes(whole)
    refusals = [outcome for outcome in outcomes if isinstance(outcome, str)]
    assert refusals and all(refusal.startswith(str(folder)) for refusal in refusals)


def test_cell_rangers_other_files_are_never_read_and_a_bad_table_is_only_left_out(
    folder, monkeypatch
):
    layouts.cell_ranger(folder)
    write(folder / "outs/analysis/tsne/gene_expression_2_components/projection.csv", "?")
    write(folder / "outs/cellbender.h5", "?")
    touched, really_read = set(), DiskFile.read
    monkeypatch.setattr(
        DiskFile, "read", lambda f, *at: touched.add(f.path.name) or really_read(f, *at)
    )
    assert set(sort_dropped(files_at([str(folder)]), ())) == {"data"}
    with opened(folder) as file:
        assert touched == {"filtered_feature_bc_matrix.h5", "clusters.csv", "projection.csv"}
        assert (file.default_grouping, file.embeddings) == ("graphclust", ("umap",))
        assert file.labels("graphclust").names == tuple(map(str, range(1, 12)))
        assert "Not read: 'cellbender.h5'." in file.notes
        assert "Left out" in file.notes[-1] and "tsne" in file.notes[-1]


def test_the_samples_of_cell_ranger_aggr_are_named(folder):
    data = cells_of(0)
    data.obs_names = [f"{cell[:-1]}{at % 2 + 1}" for at, cell in enumerate(data.obs_names)]
    write_h5(folder / "outs/count/filtered_feature_bc_matrix.h5", data)
    write(folder / "outs/aggregation.csv", "sample_id,molecule_h5\nliver,a.h5\nlung,b.h5\n")
    assert read(folder)["labels"] == {"sample": ["liver", "lung"] * 15}
    # The runs that went into it hold the same cells.
    for seed, run in enumerate(["liver", "run2"]):
        write_h5(folder.parent / f"{run}/outs/filtered_feature_bc_matrix.h5", cells_of(seed))
    write(folder / "outs/aggregation.csv", "sample_id,h5\nliver,a.h5\nlung,/x/run2/outs/b.h5\n")
    assert read(folder.parent) == read(folder)


def test_a_data_set_is_named_by_its_folder_from_anywhere_in_it(folder, monkeypatch):
    layouts.cell_ranger(folder)
    monkeypatch.chdir(folder / "outs")
    for path in (".", "filtered_feature_bc_matrix.h5", "filtered_feature_bc_matrix/matrix.mtx.gz"):
        with opened(path) as file:
            assert file.name == "pbmc"


OUTS = "{}/outs/filtered_feature_bc_matrix/"


@pytest.mark.parametrize(
    ("start", "files", "samples"),
    [
        ("{}_", "matrix.txt.gz barcodes.txt.gz genes.txt.gz", "GSM1_a GSM2_b"),
        ("{}.", "counts.mtx cols.txt rows.txt", "S1 S1_2 S2 S10"),
        ("{}_", "matrix.mtx cell_annotation.tsv gene_annotation.tsv", "P1_1_2 P1_2_1 P1_2_2"),
        ("{}_", "matrix.mtx barcodes.tsv genes.tsv", "P1_norm P1_tumor"),
        (OUTS, "matrix.mtx barcodes.tsv genes.tsv", "enrichment filtered multi pca raw"),
    ],
)
def test_every_sample_keeps_its_name_and_its_cells(folder, start, files, samples):
    names, cells = samples.split(), []
    for seed, name in enumerate(names):
        data = cells_of(seed, 12)
        matrix, barcodes, genes = (folder / (start.format(name) + end) for end in files.split())
        layouts.write_mtx(matrix, data.X.T.astype(np.uint32))
        write(barcodes, layouts.lines(data.obs_names))
        write(genes, layouts.lines(layouts.IDS))
        cells += [f"{name}_{cell}" for cell in data.obs_names]
    write(folder / "GSM9_atac_fragments.tsv.gz", layouts.UNREADABLE)
    found = read(folder)
    assert found["cells"] == cells
    assert found["labels"] == {"sample": np.repeat(names, 12).tolist()}
    assert read(matrix)["cells"] == list(data.obs_names)


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,condition\nGSM3_b1,IFN\nGSM1_a1,none\nGSM2_a2,none\nGSM4_b2,IFN\n",
        "condition,accession\nIFN,GSM3\nnone,GSM1\nnone,GSM2\n",
        '"","condition","id"\n"1","IFN","B1"\n"2","none","A1"\n"3","none","A2"\n',
    ],
)
def test_a_table_of_samples_labels_their_cells(folder, sheet):
    for seed, name in enumerate(["GSM1_a1", "GSM2_a2", "GSM3_b1"]):
        write_h5(folder / f"{name}.h5", cells_of(seed))
    write(folder / "samples.csv", sheet)
    assert read(folder)["labels"]["condition"] == ["none"] * 60 + ["IFN"] * 30
    write(folder / "samples.csv", "sample,condition\nGSM1,IFN\nc1,none\nc2,none\n")
    assert "Left out" in opened(folder).notes[-1]


def test_several_paths_are_joined_and_a_shared_list_may_lie_beside_the_archive(folder):
    expected = layouts.geo_shared_features(folder)
    assert read(*sorted(folder.glob("*.mtx.gz")))["matrices"] == expected["matrices"]
    with tarfile.open(folder / "GSE9_RAW.tar", "w") as archive:
        for path in sorted(folder.glob("GSM*")):
            archive.add(path, path.name)
    assert read(*folder.glob("GSE*")) == read(folder) == expected
    assert opened(*folder.glob("GSE*")).name == "GSE9_RAW"
    assert opened(folder / "GSM2_stim_matrix.mtx.gz").name == "GSM2_stim"
    (folder / "GSM2_stim_barcodes.tsv.gz").unlink()
    (folder / "GSE9_RAW.tar").unlink()
    assert "stim_matrix.mtx.gz: A Matrix Market matrix is three" in read(folder)


def test_loose_tables_are_labels_unless_they_are_a_samples_own(folder, monkeypatch):
    layouts.geo_triples(folder)
    write(folder / "mine.csv", pd.DataFrame({"x": [1, 2] * 15}, cells_of(0).obs_names).to_csv())
    monkeypatch.chdir(folder)
    assert sort_dropped(files_at(["."]), ()) == ["data"] * 8 + ["labels"]


def test_a_gene_that_a_sample_does_not_list_is_not_taken_for_zero(folder):
    samples = {"a": cells_of(0)[:, 1:].copy(), "b": cells_of(1)}
    versioned = samples["b"].copy()
    versioned.var_names += ".7"
    write_triple(folder / "a", samples["a"])
    write_triple(folder / "b", versioned)
    file = opened(folder)
    assert "left out: 'CD3E'" in file.notes[-1]
    for info, join in zip(file.matrices, ["inner", "outer"], strict=True):
        found = file.expression(info, "gene_ids")
        whole = anndata.concat(samples, join=join, index_unique="-", fill_value=0)
        expected = whole[:, [name.removesuffix(".7") for name in found.gene_names]]
        assert expected.n_vars == whole.n_vars
        np.testing.assert_array_equal(asyncio.run(densify(found.matrix)), expected.X)


def test_samples_that_cannot_be_compared_are_refused(folder):
    write_triple(folder / "a", cells_of(0))
    other = cells_of(1)
    other.X = np.log1p(other.X)
    write_triple(folder / "b", other)
    assert "'a' holds counts, but 'b' holds fractions" in read(folder)
    other = cells_of(1)
    other.var_names, other.var["symbol"] = other.var_names + "x", list("abcdefghi")
    write_triple(folder / "b", other)
    assert "only 0 genes in common" in read(folder)
    shutil.copy(folder / "a/matrix.mtx.gz", folder / "a/imputed.mtx.gz")
    assert "has the same list of cells" in read(folder / "a")


def test_input_past_a_limit_is_refused(folder, monkeypatch):
    layouts.folder_per_sample(folder)
    monkeypatch.setattr(listing, "MAX_UNPACKED_BYTES", 100)
    for kind in ("zip", "gztar"):
        assert "the limit" in read(shutil.make_archive(folder, kind, folder))
    for limit in (100, 250):
        monkeypatch.setattr(held, "MAX_JOINED", limit)
        assert f"over {limit} non-zero values together" in read(folder)
    write(folder / "day2/matrix.mtx.gz", f"{BANNER} real general\n9 30 99999999\n1 1 1\n")
    assert "too short for the 99,999,999 entries" in read(folder / "day2")


BANNER = "%%MatrixMarket matrix coordinate"


def test_a_pattern_is_ones_and_progress_reaches_the_end(folder):
    for name in "ab":
        write(folder / f"{name}.mtx", f"{BANNER} pattern general\n2 3 2\n1 1\n2 3\n")
        write(folder / f"{name}_genes.txt", "x1\nx2\n")
        write(folder / f"{name}_cells.txt", "cell 1\ncell 2\ncell 3\n")
    values = np.array([[1, 0], [0, 0], [0, 1]])
    assert read(folder / "a.mtx") == expect(
        named(values, ["cell 1", "cell 2", "cell 3"], ["x1", "x2"])
    )
    heard = []
    opened(folder, progress=lambda progress: heard.append(progress.fraction))
    assert heard == sorted(heard) and heard[-1] == 1 and len(set(heard)) > 3


@pytest.mark.parametrize("title", ["", "Genes of run 7\n\n"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_list_of_genes_as_spreadsheets_save_it(folder, title, separator):
    expected = layouts.from_r(folder)
    genes = pd.DataFrame({"genome": "hg38", "symbol": layouts.SYMBOLS, "gene_id": layouts.IDS})
    write(folder / "gene_names.csv", title + genes.to_csv(sep=separator, index=False))
    assert read(folder) == expected


def test_bare_lists_under_a_title_and_in_another_order_of_columns(folder):
    data, kinds = cells_of(0), ["Gene Expression"] * 7 + ["Antibody Capture"] * 2
    write_triple(folder, data)
    write(folder / "barcodes.tsv.gz", "Cells of run 7\n\n" + layouts.lines(data.obs_names))
    for title, columns in (
        ("Genes of run 7\t\t\n", [layouts.IDS, layouts.SYMBOLS, kinds]),
        ("", [kinds, layouts.SYMBOLS, layouts.IDS]),
    ):
        write(folder / "features.tsv.gz", title + layouts.lines(*columns))
        whole = named(data.X, data.obs_names, layouts.SYMBOLS)
        assert read(folder) == expect(whole[:, :7], whole[:, 7:])


@pytest.mark.parametrize(
    ("path", "way"),
    [
        ("cells.zarr/X/.zarray", "read_zarr"),
        ("store/zarr.json", "read_zarr"),
        ("cells.qs", "saveRDS"),
        ("cells.h5Seurat", "LoadH5Seurat"),
        ("cloupe.cloupe", "outs folder"),
    ],
)
def test_what_cannot_be_opened_is_named_with_a_way_out(folder, path, way):
    write(folder / path, "{}")
    write(folder / "notes.md", "Nothing")
    assert read(folder).startswith(f"{folder / path.split('/')[0]}: This is")
    assert way in read(folder / path.split("/")[0])
    assert way in read(shutil.make_archive(folder, "zip", folder))


@pytest.mark.parametrize("name", ["parse", "transposed", "third-column", "space-features"])
def test_the_cases_of_other_pipelines(shared_case, name):
    folder = shared_case(f"markers/mtx-{name}")
    values = io.mmread(next(folder.glob("*/*.mtx"))).toarray()
    file, labels = opened(folder), pd.read_csv(folder / "labels.csv", index_col=0)
    found = file.expression(file.matrices[0])
    assert found.gene_names[:3] == ["ACTB", "GAPDH", "CD3E"]
    assert file.cell_names == list(labels.index) and file.labels("g").names
    expected = values if len(values) == len(labels) else values.T
    np.testing.assert_array_equal(asyncio.run(densify(found.matrix)), expected)


def test_the_case_of_two_samples(shared_case):
    labels = read(shared_case("markers/two-samples"))["labels"]
    assert labels == {"sample": ["GSM1_ctrl"] * 8 + ["GSM2_stim"] * 8}
