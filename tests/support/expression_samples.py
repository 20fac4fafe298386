"""Files of every format, and what scanpy, anndata or plain h5py reads from them.

A case takes a folder to write in and returns the files to choose and the expected snapshot.
"""

import gzip
import shutil
import warnings
from functools import partial

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import scanpy as sc
from scipy import io, sparse

from support import h5ad_samples
from support.h5ad_snapshot import digest

COUNTS = np.random.default_rng(0).poisson(0.8, (40, 8))
CELLS = ["".join(row) + "-1" for row in np.random.default_rng(1).choice(list("ACGT"), (40, 16))]
SYMBOLS = ["CD3E", "TBCE", "CD4", "TBCE", "TBCE-1", "CD4", "LYZ", "MS4A1"]
IDS = [f"ENSG{gene:011}" for gene in range(8)]
KINDS = ["Antibody Capture" if gene in (2, 7) else "Gene Expression" for gene in range(8)]
TYPES = ["B", "T", "NK", "T"] * 10
FRAME = pd.DataFrame(COUNTS, CELLS, IDS)


def quietly(read, *arguments, **options):
    with warnings.catch_warnings(action="ignore"):
        return read(*arguments, **options)


def expect(*matrices, labels=None, embeddings=None):
    return {
        "cells": list(matrices[0].obs_names),
        "matrices": [
            [
                list(quietly(anndata.utils.make_index_unique, data.var_names)),
                digest(data.X.toarray() if sparse.issparse(data.X) else data.X),
            ]
            for data in matrices
        ],
        "labels": labels or {},
        "embeddings": {name: digest(xy[:, :2]) for name, xy in (embeddings or {}).items()},
    }


def by_feature_type(read, path, **options):
    whole = quietly(read, path, gex_only=False, **options)
    antibodies = whole[:, whole.var["feature_types"] == "Antibody Capture"]
    return expect(quietly(read, path, **options), antibodies)


def write_tenx_group(file, name, counts, texts):
    matrix = sparse.csr_matrix(counts)
    for part in ("data", "indices", "indptr"):
        file.create_dataset(f"{name}/{part}", data=getattr(matrix, part), compression="gzip")
    file[f"{name}/shape"] = counts.shape[::-1]
    for path, values in ({"barcodes": CELLS} | texts).items():
        file[f"{name}/{path}"] = np.array(values, "S")


def tenx_v3(folder):
    features = {"name": SYMBOLS, "id": IDS, "feature_type": KINDS, "genome": ["hg19"] * 8}
    with h5py.File(path := folder / "v3.h5", "w") as file:
        write_tenx_group(file, "matrix", COUNTS, {f"features/{k}": v for k, v in features.items()})
    return [path], by_feature_type(sc.read_10x_h5, path)


def tenx_two_genomes(folder):
    genomes = {"hg19": COUNTS, "mm10": COUNTS[::-1]}
    with h5py.File(path := folder / "v2.h5", "w") as file:
        for genome, counts in genomes.items():
            write_tenx_group(file, genome, counts, {"gene_names": SYMBOLS, "genes": IDS})
    return [path], expect(*(quietly(sc.read_10x_h5, path, genome=genome) for genome in genomes))


def tenx_folder(folder):
    (folder := folder / "sample").mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as stream:
        io.mmwrite(stream, sparse.csr_matrix(COUNTS.T))
    for name, columns in (("barcodes", [CELLS]), ("features", [IDS, SYMBOLS, KINDS])):
        pd.DataFrame(columns).T.to_csv(
            folder / f"{name}.tsv.gz", sep="\t", header=False, index=False
        )
    return sorted(folder.iterdir()), by_feature_type(sc.read_10x_mtx, folder, make_unique=False)


def tenx_from_geo(folder):
    paths, expected = tenx_folder(folder)
    plain = [folder / f"GSM1_{path.stem}" for path in paths]
    for path, packed in zip(plain, paths, strict=True):
        path.write_bytes(gzip.decompress(packed.read_bytes()))
    return plain, expected


def tenx_archive(folder, kind):
    _, expected = tenx_folder(folder)
    (folder / "sample/._matrix.mtx.gz").write_bytes(b"\0\5\26\7")
    return [folder / shutil.make_archive(folder / "packed", kind, folder, "sample")], expected


def loom(folder):
    xy = np.random.default_rng(2).random((40, 3))
    with h5py.File(path := folder / "cells.loom", "w") as file:
        file.create_dataset("matrix", data=COUNTS.T, compression="gzip")
        file["layers/spliced"] = COUNTS.T / 2
        file["row_attrs/Gene"], file["row_attrs/Accession"] = SYMBOLS, IDS
        file["col_attrs/CellID"] = CELLS
        file["col_attrs/Type"] = np.array(["&#946;", "T"] * 20, "S")
        file["col_attrs/Batch"] = np.arange(40).reshape(-1, 1) % 2
        file["col_attrs/pca"] = xy
        file["col_attrs/UMAP_1"], file["col_attrs/UMAP_2"] = xy[:, 1], xy[:, 2]
    return [path], expect(
        *(named(x, CELLS, SYMBOLS) for x in (COUNTS, COUNTS / 2)),
        labels={"Type": ["β", "T"] * 20, "Batch": ["0", "1"] * 20},
        embeddings={"UMAP": xy[:, 1:], "pca": xy},
    )


def named(x, cells, genes):
    return quietly(anndata.AnnData, x, pd.DataFrame(index=cells), pd.DataFrame(index=genes))


def h5ad_with_ensembl_index(folder):
    xy = np.random.default_rng(2).random((40, 3))
    data = named(COUNTS, CELLS, IDS)
    data.var["feature_types"], data.var["feature_name"] = KINDS, SYMBOLS
    data.obsm = {"X_pca": xy, "X_umap": xy[::-1], "spatial": pd.DataFrame(xy, CELLS, list("xyz"))}
    data.write_h5ad(path := folder / "ensembl.h5ad")
    embeddings = {"X_umap": xy[::-1], "X_pca": xy, "spatial": xy}
    whole = named(COUNTS, CELLS, SYMBOLS)
    parts = (whole[:, np.equal(KINDS, kind)] for kind in ("Gene Expression", "Antibody Capture"))
    return [path], expect(*parts, embeddings=embeddings)


def h5ad_with_old_embeddings(folder):
    h5ad_samples.write_with_references(path := folder / "old.h5ad")
    records = np.zeros(h5ad_samples.N_CELLS, [("X_pca", "f4", 5), ("X_umap", "f8", 2)])
    records["X_pca"], records["X_umap"] = h5ad_samples.counts(5), h5ad_samples.counts(2)
    with h5py.File(path, "r+") as file:
        file["obsm"] = records
    data = quietly(anndata.read_h5ad, path)
    return [path], expect(data, labels={"kind": [None, "T", "B"] * 100}, embeddings=data.obsm)


def h5ad_from_seuratdisk(folder):
    """Its tables lack anndata's attributes."""
    h5ad_samples.write_with_references(path := folder / "converted.h5ad")
    data = quietly(anndata.read_h5ad, path)
    with h5py.File(path, "r+") as file:
        for name in ("obs", "var", "obs/kind"):
            file[name].attrs.clear()
    return [path], expect(data, labels={"kind": [None, "T", "B"] * 100})


def text(folder, name, genes_in_rows, **options):
    (FRAME.T / 4 if genes_in_rows else FRAME / 4).to_csv(folder / name, **options)
    return [folder / name], expect(named(COUNTS / 4, CELLS, IDS))


GENERATED = {
    "10x v3 with antibodies": tenx_v3,
    "10x v2 with two genomes": tenx_two_genomes,
    "10x folder": tenx_folder,
    "10x from GEO": tenx_from_geo,
    "10x zip": partial(tenx_archive, kind="zip"),
    "10x tarball": partial(tenx_archive, kind="gztar"),
    "loom": loom,
    "h5ad with an Ensembl index": h5ad_with_ensembl_index,
    "h5ad with old embeddings": h5ad_with_old_embeddings,
    "h5ad from SeuratDisk": h5ad_from_seuratdisk,
    "csv": partial(text, name="cells.csv", genes_in_rows=False),
    "tsv.gz": partial(text, name="counts.tsv.gz", genes_in_rows=True, sep="\t"),
    "from R": partial(
        text, name="r.txt", genes_in_rows=True, sep=" ", index_label=False, quoting=2
    ),
    "decimal commas": partial(text, name="de.csv", genes_in_rows=True, sep=";", decimal=","),
}


def public_loom(path):
    with h5py.File(path) as file:
        x, genes = file["matrix"][:].T, file["row_attrs/Gene"].asstr()[:]
        return expect(
            named(x, list(map(str, range(len(x)))), genes),
            labels={
                "Clusters": list(file["col_attrs/Clusters"].asstr()),
                "BatchID": [f"{batch:g}" for batch in file["col_attrs/BatchID"][:, 0]],
            },
            embeddings={"Spatial_coordinates": file["col_attrs/Spatial_coordinates"][:]},
        )


def public_old_h5ad(path):
    data = quietly(anndata.read_h5ad, path)
    columns = [name for name, column in data.obs.items() if column.dtype.kind != "f"]
    labels = {name: list(data.obs[name].astype(str)) for name in columns}
    return expect(data.raw.to_adata(), data, labels=labels, embeddings=data.obsm)


def public_tenx(path):
    return expect(quietly(sc.read_10x_mtx if path.is_dir() else sc.read_10x_h5, path))


PUBLIC = {
    **dict.fromkeys(["10x/v2.h5", "10x/v3.h5", "10x/v2_mtx", "10x/v3_mtx_gz"], public_tenx),
    "loom/starmap_mpfc.loom": public_loom,
    "h5ad/pbmc68k_reduced_legacy.h5ad": public_old_h5ad,
    "text/pbmc_small_counts.txt": lambda path: expect(anndata.io.read_text(path, "\t").T),
    "text/cbmc_excerpt.csv.gz": lambda path: expect(anndata.io.read_csv(path).T),
}


def public(shared_data, name):
    path = shared_data(f"expression/{name}")
    return sorted(path.iterdir()) if path.is_dir() else [path], PUBLIC[name](path)


def write_xlsx(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def damaged(whole, seed):
    """Odd seeds cut the file short, and even ones overwrite a few bytes."""
    random = np.random.default_rng(seed)
    at = random.integers(len(whole))
    return whole[:at] if seed % 2 else whole[:at] + random.bytes(8) + whole[at + 8 :]
