"""Folders as pipelines and GEO lay them out, and what scanpy, SciPy and pandas read from them.

A case fills a folder, and returns the expected snapshot.
"""

import gzip
import shutil
from functools import partial

import anndata
import h5py
import numpy as np
import pandas as pd
import scanpy as sc
from scipy import io, sparse

from support.expression_samples import expect, named, quietly, write_tenx_group

IDS = [f"ENSG{gene:011}" for gene in range(9)]
SYMBOLS = ["CD3E", "TBCE", "CD4", "NKG7", "GNLY", "CD8A", "LYZ", "MS4A1", "ACTB"]
UNREADABLE = b"\x1f\x8b damaged, which only reading it would show"


def cells_of(seed, count=30):
    """Return a sample whose first barcode is every other sample's too."""
    random = np.random.default_rng(seed)
    barcodes = ["".join(row) + "-1" for row in random.choice(list("ACGT"), (count - 1, 16))]
    data = named(random.poisson(1.0, (count, len(IDS))), ["A" * 16 + "-1", *barcodes], IDS)
    data.var["symbol"] = SYMBOLS
    return data


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.encode() if isinstance(content, str) else content
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def lines(*columns):
    return "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True))


def write_mtx(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wb") as stream:
        io.mmwrite(stream, sparse.coo_array(values))


def write_triple(folder, data, prefix="", is_old=False):
    suffix, genes = ("", "genes") if is_old else (".gz", "features")
    kinds = [] if is_old else [["Gene Expression"] * data.n_vars]
    write_mtx(folder / f"{prefix}matrix.mtx{suffix}", data.X.T)
    write(folder / f"{prefix}barcodes.tsv{suffix}", lines(data.obs_names))
    write(folder / f"{prefix}{genes}.tsv{suffix}", lines(data.var_names, data.var.symbol, *kinds))
    return quietly(sc.read_10x_mtx, folder, prefix=prefix)


def write_h5(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    features = {"id": data.var_names, "name": data.var.symbol, "genome": ["hg38"] * data.n_vars}
    features["feature_type"] = ["Gene Expression"] * data.n_vars
    texts = {f"features/{name}": list(values) for name, values in features.items()}
    with h5py.File(path, "w") as file:
        write_tenx_group(file, "matrix", data.X, texts | {"barcodes": list(data.obs_names)})
    return quietly(sc.read_10x_h5, path)


def write_analysis(folder, data, kind):
    """Return the labels and maps. `kind` is what version 7 puts before the folders' names."""
    random, index = np.random.default_rng(data.X.sum()), pd.Index(data.obs_names, name="Barcode")
    labels, maps = {}, {}
    for name, count in (("graphclust", 11), ("kmeans_2_clusters", 2)):
        frame = pd.DataFrame({"Cluster": random.permutation(data.n_obs) % count + 1}, index)
        write(folder / f"clustering/{kind}{name}/clusters.csv", frame[::-1].to_csv())
        write(folder / f"diffexp/{kind}{name}/differential_expression.csv", UNREADABLE)
        labels[name] = list(frame["Cluster"].astype(str))
    for name in ("umap", "tsne"):
        maps[name] = random.normal(size=(data.n_obs, 2))
        frame = pd.DataFrame(maps[name], index, [f"{name.upper()}-{axis}" for axis in (1, 2)])
        write(folder / f"{name}/{kind}2_components/projection.csv", frame.to_csv())
    write(folder / f"pca/{kind}10_components/components.csv", UNREADABLE)
    return labels, maps


def write_clutter(folder, *more):
    usual = ["molecule_info.h5", "possorted_genome_bam.bam", "cloupe.cloupe", "web_summary.html"]
    for name in (*usual, "metrics_summary.csv", ".DS_Store", *more):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(UNREADABLE)


def cell_ranger(folder):
    outs, data = folder / "outs", cells_of(0)
    read = write_h5(outs / "filtered_feature_bc_matrix.h5", data)
    write_triple(outs / "filtered_feature_bc_matrix", data)
    raw = (f"raw_feature_bc_matrix/{name}.gz" for name in ("matrix.mtx", "barcodes.tsv"))
    write_clutter(outs, "raw_feature_bc_matrix.h5", "filtered_tf_bc_matrix.h5", *raw)
    labels, maps = write_analysis(outs / "analysis", data, "gene_expression_")
    return expect(read, labels=labels, embeddings=maps)


def cell_ranger_2(folder):
    outs, data = folder / "outs", cells_of(0)
    read = write_triple(outs / "filtered_gene_bc_matrices/hg19", data, is_old=True)
    write_clutter(outs, "raw_gene_bc_matrices_h5.h5", "raw_gene_bc_matrices/hg19/matrix.mtx")
    labels, maps = write_analysis(outs / "analysis", data, "")
    return expect(read, labels=labels, embeddings=maps)


def joined(samples, labels=None, embeddings=None):
    """Join them as anndata does, on the genes' IDs."""
    for name, data in samples.items():
        data.obs_names = f"{name}_" + data.obs_names
        data.var["symbol"], data.var_names = data.var_names, list(data.var["gene_ids"])
    whole = anndata.concat(samples, label="sample", merge="first")
    whole.var_names = list(whole.var["symbol"])
    labels = {"sample": list(whole.obs["sample"]), **(labels or {})}
    return expect(whole, labels=labels, embeddings=embeddings)


def cell_ranger_multi(folder):
    samples, labels, maps = {}, {}, {}
    for at, name in enumerate(["donor2", "donor10"]):
        count, data = folder / f"outs/per_sample_outs/{name}/count", cells_of(at)
        samples[name] = write_h5(count / "sample_filtered_feature_bc_matrix.h5", data)
        write_clutter(count, "sample_raw_feature_bc_matrix.h5", "../vdj_t/cell_barcodes.csv")
        own_labels, own_maps = write_analysis(count / "analysis", data, "gene_expression_")
        for column, values in own_labels.items():
            labels.setdefault(column, []).extend(f"{name}: {value}" for value in values)
        for method, points in own_maps.items():
            maps[f"{method} of {name}"] = whole = np.full((60, 2), np.nan)
            whole[30 * at : 30 * at + 30] = points
    write_clutter(folder / "outs/multi/count", "raw_feature_bc_matrix.h5", "../../config.csv")
    return joined(samples, labels, maps)


def two_samples():
    """The second lists its genes in another order, and has renamed one."""
    second = cells_of(1, 24)[:, ::-1].copy()
    second.var["symbol"] = second.var["symbol"].replace("LYZ", "LZM")
    return {"GSM1_ctrl": cells_of(0), "GSM2_stim": second}


def geo_triples(folder):
    samples = {name: write_triple(folder, x, f"{name}_") for name, x in two_samples().items()}
    kinds = []
    for name, data in samples.items():
        kinds += (own := ["B", name[-4:]] * (data.n_obs // 2))
        write(
            folder / f"{name}_annotation.csv.gz",
            pd.DataFrame({"kind": own}, data.obs_names).to_csv(),
        )
    return joined(samples, {"kind": kinds})


def geo_shared_features(folder):
    names = ["GSM1_ctrl", "GSM2_stim"]
    samples = {n: write_triple(folder, cells_of(at), f"{n}_") for at, n in enumerate(names)}
    (folder / "GSM1_ctrl_features.tsv.gz").rename(folder / "GSE9_features.tsv.gz")
    (folder / "GSM2_stim_features.tsv.gz").unlink()
    # As Seurat's merge() names the cells.
    cells = [f"{cell}_{at}" for at, x in enumerate(samples.values(), 1) for cell in x.obs_names]
    kinds = ["B", "T", "NK"] * 20
    write(folder / "GSE9_metadata.csv.gz", pd.DataFrame({"kind": kinds}, cells)[::-1].to_csv())
    return joined(samples, {"kind": kinds})


def geo_h5(folder):
    samples = {}
    for name, data in two_samples().items():
        samples[name] = write_h5(path := folder / f"{name}_filtered_feature_bc_matrix.h5", data)
    write(path.with_suffix(".h5.gz"), path.read_bytes())
    path.unlink()
    write_clutter(folder, "GSM1_ctrl_raw_feature_bc_matrix.h5")
    return joined(samples)


def geo_archives(folder):
    samples = {}
    for (name, data), kind in zip(two_samples().items(), ["gztar", "zip"], strict=True):
        samples[name] = write_triple(inner := folder / "filtered_feature_bc_matrix", data)
        shutil.make_archive(folder / name, kind, folder, inner.name)
        shutil.rmtree(inner)
    return joined(samples)


def geo_tables(folder):
    samples = {}
    for name, data in two_samples().items():
        write(path := folder / f"{name}_counts.csv.gz", data.to_df().T.to_csv())
        samples[name] = anndata.io.read_csv(path).T
        samples[name].var["gene_ids"] = samples[name].var_names
    write(folder / "README.txt", "Two samples of blood.\n")
    return joined(samples)


def folder_per_sample(folder):
    first, second = two_samples().values()
    samples = {"day2": write_triple(folder / "day2", first)}
    samples["day10"] = write_h5(folder / "day10/outs/filtered_feature_bc_matrix.h5", second)
    return joined(samples)


def starsolo(folder):
    read = write_triple(folder / "Solo.out/Gene/filtered", cells_of(0))
    write_triple(folder / "Solo.out/GeneFull/filtered", cells_of(1))
    others = ["raw/matrix.mtx", "raw/UniqueAndMult-EM.mtx", "../SJ/raw/matrix.mtx", "Summary.csv"]
    write_clutter(folder / "Solo.out/Gene", *others, "../Velocyto/filtered/spliced.mtx")
    return expect(read)


def parse(folder):
    data, inner = cells_of(0, len(IDS)), folder / "all-sample/DGE_filtered"
    cells, samples = [f"01_0{n}_33__s1" for n in range(9)], list("aaaabbbbb")
    write_mtx(inner / "count_matrix.mtx", data.X)
    genes = pd.DataFrame({"gene_id": IDS, "gene_name": SYMBOLS, "genome": "hg38"})
    write(inner / "all_genes.csv", genes.to_csv(index=False))
    about = pd.DataFrame({"bc_wells": cells, "sample": samples, "tscp_count": range(900, 909)})
    write(inner / "cell_metadata.csv", about.to_csv(index=False))
    write_clutter(folder, "a/DGE_filtered/count_matrix.mtx", "all-sample/DGE_unfiltered/DGE.mtx")
    return expect(named(data.X, cells, SYMBOLS), labels={"sample": samples})


def kb_python(folder):
    data, inner = cells_of(0), folder / "counts_filtered"
    write_mtx(inner / "cells_x_genes.total.mtx", data.X)
    for name, values in (("barcodes", data.obs_names), ("genes", IDS), ("genes.names", SYMBOLS)):
        write(inner / f"cells_x_genes.{name}.txt", lines(values))
    others = (f"cells_x_genes.{part}.mtx" for part in ("mature", "nascent", "ambiguous"))
    write_clutter(inner, *others, "adata.h5ad", "../counts_unfiltered/cells_x_genes.mtx")
    return expect(named(data.X, data.obs_names, SYMBOLS))


def from_r(folder, **options):
    """writeMM(), with the names from write.csv() or write.table()."""
    data = cells_of(0)
    write_mtx(folder / "counts.mtx", data.X.T / 4)
    for name, values in (("gene_names.csv", SYMBOLS), ("cell_names.csv", list(data.obs_names))):
        frame = pd.DataFrame({"x": values}, map(str, range(1, len(values) + 1)))
        write(folder / name, frame.to_csv(quoting=2, **options))
    return expect(named(data.X / 4, data.obs_names, SYMBOLS))


LAYOUTS = {
    "Cell Ranger": cell_ranger,
    "Cell Ranger 2": cell_ranger_2,
    "Cell Ranger multi": cell_ranger_multi,
    "GEO triples": geo_triples,
    "GEO with shared features": geo_shared_features,
    "GEO h5": geo_h5,
    "GEO archives": geo_archives,
    "GEO tables": geo_tables,
    "a folder per sample": folder_per_sample,
    "STARsolo": starsolo,
    "Parse": parse,
    "kb-python": kb_python,
    "R's write.csv": from_r,
    "R's write.table": partial(from_r, sep=" ", index_label=False),
}
