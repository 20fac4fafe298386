"""A MuData file whose modalities differ in their cells, laid out as mudata writes it."""

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from support.h5ad_snapshot import digest

CELLS = [f"cell{number}" for number in range(12)]


def modality(cells, prefix, seed):
    random = np.random.default_rng(seed)
    obs = pd.DataFrame({"leiden": pd.Categorical(random.choice(list("ab"), len(cells)))}, cells)
    var = pd.DataFrame(index=[f"{prefix}{number}" for number in range(5)])
    data = anndata.AnnData(sparse.csr_matrix(random.poisson(2.0, (len(cells), 5))), obs, var)
    data.obsm["X_umap"] = random.random((len(cells), 2))
    return data


def modalities():
    """The RNA lacks two cells, the proteins are in reverse, and the peaks lack most."""
    found = {
        "prot": modality(CELLS[::-1], "CD", 0),
        "rna": modality(CELLS[2:], "G", 1),
        "atac": modality(CELLS[:6], "peak", 2),
    }
    found["prot"].X = np.log1p(found["prot"].X.toarray())
    return found


def write(path):
    """Write the file, and return what `expression_snapshot.read_or_refusal` should."""
    parts, kinds = modalities(), ["T", "B", "B"] * 4
    shared_map = np.random.default_rng(3).random((12, 2))
    with h5py.File(path, "w", userblock_size=512) as file:
        anndata.io.write_elem(file, "mod", parts)
        file["mod"].attrs["mod-order"] = list(parts)
        anndata.io.write_elem(file, "obs", pd.DataFrame({"kind": kinds}, CELLS))
        anndata.io.write_elem(file, "obsm", {"X_umap": shared_map, "rna": np.ones((12, 1), bool)})
    with path.open("r+b") as stream:
        stream.write(b"MuData (format-version=0.1.0)")
    cells = CELLS[2:]
    labels, maps = {"kind": kinds[2:]}, {"X_umap": digest(shared_map[2:])}
    for name, part in parts.items():
        column = part.obs["leiden"].astype(object).reindex(cells)
        key = "leiden" if name == "rna" else f"{name}:leiden"
        labels[key] = [label if label == label else None for label in column]
        places = pd.DataFrame(part.obsm["X_umap"], part.obs_names).reindex(cells)
        maps[f"{name}:X_umap"] = digest(places)
    tables = (parts[name][cells].to_df() for name in ("rna", "prot"))
    matrices = [[list(table.columns), digest(table)] for table in tables]
    return {"cells": cells, "matrices": matrices, "labels": labels, "embeddings": maps}
