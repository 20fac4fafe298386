"""Generated .h5ad files, sound and broken, and what anndata reads from the sound ones."""

import gzip
import warnings
from functools import partial

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from support.h5ad_snapshot import digest

PUBLIC = [
    "expression/h5ad/anndata_0.6.22_mini.h5ad",
    "expression/h5ad/anndata_0.7.0_lzf.h5ad",
    "expression/h5ad/krumsiek11.h5ad",
    "expression/h5ad/nullable_gzip.h5ad",
    "expression/h5ad/pbmc4k_counts_csc.h5ad",
    "expression/h5ad/pbmc68k_reduced_legacy.h5ad",
    "expression/h5ad/scaled_with_nan.h5ad",
]
N_CELLS, N_GENES = 300, 12
TEXT = h5py.string_dtype()


def counts(n_genes=N_GENES, seed=0):
    return np.random.default_rng(seed).poisson(0.6, (N_CELLS, n_genes)).astype(np.float32)


def write_current(path, compression=None):
    def cycle(*values):
        return [values[cell % len(values)] for cell in range(N_CELLS)]

    obs = pd.DataFrame(
        {
            "batch": cycle(10, -1, 2),
            "cell type": pd.Categorical(cycle("β", "NA", None), ["NA", "unused", "β"]),
            "numbered": pd.Categorical(cycle(7, 3)),
            "dose": pd.Categorical(cycle(0.5, 1.0)),
            "donor": cycle("Zoë", "", "=A1"),
            "treated": cycle(True, False),
            "maybe_int": pd.array(cycle(5, None, 6), "Int64"),
            "maybe_bool": pd.array(cycle(True, None, False), "boolean"),
            "maybe_text": pd.array(cycle("b", None, "a"), "string"),
            "depth": cycle(1.5, 2.5),
            "barcode": [f"b{cell}" for cell in range(N_CELLS)],
            "row": range(N_CELLS),
        },
        index=pd.Index([f"cellule-é{cell}" for cell in range(N_CELLS)], name="cell_id"),
    )
    wide = anndata.AnnData(sparse.csr_matrix(counts(N_GENES + 3)), obs=obs)
    wide.var_names = [f"gène{gene}" for gene in range(wide.n_vars)]
    data = wide[:, 3:].copy()
    data.raw = wide
    data.layers["by gene"] = sparse.csc_matrix(counts(seed=1).astype(np.int64))
    data.layers["half"] = (counts(seed=2) / 3).astype(np.float16)
    data.layers["big-endian"] = (counts(seed=3) - 1).astype(">f8")
    data.layers["détecté"] = sparse.csr_matrix(counts(seed=4) > 0)
    data.layers["empty"] = sparse.csr_matrix(data.shape, dtype=np.float32)
    data.uns["log1p"] = {"base": 2}
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(path, compression=compression, convert_strings_to_categoricals=False)


def write_without_x(path):
    obs = pd.DataFrame({"kind": ["a", "b"] * (N_CELLS // 2)}, index=map(str, range(N_CELLS)))
    data = anndata.AnnData(obs=obs, layers={"counts": counts()}, shape=(N_CELLS, N_GENES))
    data.uns["log1p"] = {"base": None}
    data.write_h5ad(path)


def write_with_references(path):
    """The layout of anndata 0.7."""
    with h5py.File(path, "w") as file:
        file["X"] = counts()
        for table, n_rows, columns in (("obs", N_CELLS, ["kind"]), ("var", N_GENES, [])):
            group = file.create_group(table)
            group.attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0"})
            group.attrs.update({"_index": "_index", "column-order": columns})
            names = [f"{table}{row}" for row in range(n_rows)]
            group.create_dataset("_index", data=names, dtype=TEXT, compression="lzf")
        categories = file.create_dataset("obs/__categories/kind", data=["T", "B"], dtype=TEXT)
        categories.attrs["ordered"] = False
        file["obs/kind"] = (np.arange(N_CELLS) % 3 - 1).astype(np.int8)
        file["obs/kind"].attrs["categories"] = categories.ref


def write_with_records(path, text):
    """The layout before anndata 0.7."""
    fields = [("index", text), ("kind", "i1"), ("donor", text), ("ok", "?"), ("plate", "<i8")]
    obs = np.array([(f"c{i}", i % 2, f"d{i % 3}", i % 5, i % 4) for i in range(N_CELLS)], fields)
    raw = sparse.csr_matrix(counts(N_GENES + 3))
    with h5py.File(path, "w") as file:
        file["X"] = counts(seed=1)
        file.create_dataset("obs", data=obs, compression="gzip")
        for table, n_rows in (("var", N_GENES), ("raw.var", N_GENES + 3)):
            file[table] = np.array([(f"{table}{row}",) for row in range(n_rows)], fields[:1])
        file["uns/kind_categories"] = np.array(["T", "B", "unused"], "S")
        # These are too few for obs, so they were var's.
        file["uns/plate_categories"] = np.array(["x", "y"], "S")
        group = file.create_group("raw.X")
        group.attrs.update(h5sparse_format="csr", h5sparse_shape=raw.shape)
        for part in ("data", "indices", "indptr"):
            group.create_dataset(part, data=getattr(raw, part), compression="gzip", shuffle=True)


SOUND = {
    "current": write_current,
    "current_gzip": partial(write_current, compression="gzip"),
    "current_lzf": partial(write_current, compression="lzf"),
    "without_x": write_without_x,
    "references": write_with_references,
    "records_fixed_text": partial(write_with_records, text="S8"),
    "records_variable_text": partial(write_with_records, text=TEXT),
}


def with_bytes(change):
    def write(path):
        write_current(path)
        path.write_bytes(change(path.read_bytes()))

    return write


def with_dataset(name, change):
    def write(path):
        write_current(path)
        with h5py.File(path, "r+") as file:
            old = file.pop(name)[()]
            if change is not None:
                file[name] = change(old)

    return write


def with_only_groups(*names):
    def write(path):
        with h5py.File(path, "w") as file:
            for name in names:
                file.create_group(name)

    return write


def write_with_corrupt_values(path, compression="gzip"):
    write_current(path, compression)
    with h5py.File(path) as file:
        chunk = file["raw/X/data"].id.get_chunk_info(0)
    with path.open("r+b") as stream:
        stream.seek(chunk.byte_offset)
        stream.write(b"\xff" * chunk.size)


def write_with_unknown_filter(path):
    write_with_references(path)
    with h5py.File(path, "r+") as file:
        shape = file.pop("X").shape
        x = file.create_dataset(
            "X", shape, "f4", chunks=shape, compression=32015, allow_unknown_filter=True
        )
        x.id.write_direct_chunk((0, 0), b"zstd")


def with_damaged_text_type(whole):
    """The type of an attribute's text becomes one that HDF5 does not define, and crashes on."""
    return whole.replace(b"_index\0\0\x19\x01", b"_index\0\0\x19\x0b")


def with_endless_heap(whole):
    """The first object of the heap of text becomes free space of no size."""
    at = whole.index(b"GCOL") + 16
    return whole[:at] + bytes(16) + whole[at + 16 :]


def write_with_lost_categories(path):
    write_with_references(path)
    with h5py.File(path, "r+") as file:
        lost = file.create_dataset(None, data=[1])
        # A link to itself keeps it in the file, though no path leads to it.
        (island := file.create_group(None)).update({"self": island, "lost": lost})
        for column in file["obs"].values():
            if "categories" in column.attrs:
                column.attrs["categories"] = lost.ref


# How each file is written, and what its refusal says.
BROKEN = {
    "empty": (with_bytes(lambda _: b""), "is empty"),
    "text": (with_bytes(lambda _: b"gene,cell\n"), "not HDF5"),
    "gzipped": (with_bytes(gzip.compress), "Unpack it"),
    "only_signature": (with_bytes(lambda whole: whole[:8]), "damaged or incomplete"),
    "truncated": (with_bytes(lambda whole: whole[:-2000]), "damaged or incomplete"),
    "zeroed": (with_bytes(lambda whole: whole[:100].ljust(len(whole), b"\0")), "damaged"),
    "text_type": (with_bytes(with_damaged_text_type), "damaged"),
    "endless_heap": (with_bytes(with_endless_heap), "damaged"),
    "cell_ranger": (with_only_groups("matrix"), "not .h5ad, Loom or a 10x"),
    "loom": (with_only_groups("matrix", "col_attrs"), "damaged"),
    "other_hdf5": (with_only_groups("weights"), "not .h5ad, Loom or a 10x"),
    "corrupt_gzip": (write_with_corrupt_values, "'raw/X/data' cannot be read"),
    "corrupt_lzf": (partial(write_with_corrupt_values, compression="lzf"), "cannot be read"),
    "unknown_filter": (write_with_unknown_filter, "Save the file again with gzip"),
    "no_indices": (with_dataset("X/indices", None), "'X/indices' is missing"),
    "float_indices": (with_dataset("X/indices", lambda old: old / 2), "do not fit"),
    "falling_pointers": (with_dataset("X/indptr", lambda old: old[::-1]), "do not fit"),
    "few_genes": (with_dataset("var/_index", lambda old: old[1:]), "300 cells and 11 genes"),
}
# Files with one unreadable part that a run can do without, and that part.
FLAWED = {
    "lost_categories": (write_with_lost_categories, "the column 'kind'"),
    "short_column": (with_dataset("obs/batch", lambda old: old[1:]), "the column 'batch'"),
    "wild_codes": (with_dataset("obs/dose/codes", lambda old: old + 1), "the column 'dose'"),
    "short_raw": (with_dataset("raw/var/_index", lambda old: old[1:]), "raw"),
}


def read_with_anndata(path):
    """Return what `snapshot` should."""
    with warnings.catch_warnings(action="ignore"):
        data = anndata.read_h5ad(path)
    sources = {"raw": (data.raw.X, data.raw.var_names)} if data.raw is not None else {}
    if data.X is not None:
        sources["X"] = (data.X, data.var_names)
    sources |= {f"layer {name}": (x, data.var_names) for name, x in data.layers.items()}
    columns = {
        name: pd.Categorical(column)
        for name, column in data.obs.items()
        if column.dtype.kind != "f" and column.dropna().duplicated().any()
    }
    return {
        "default": next(iter(sources)),
        "cells": list(data.obs_names),
        "last_cell": data.obs_names[-1],
        "log_base": data.uns.get("log1p", {}).get("base"),
        "matrices": {
            name: {
                "storage": x.format.upper() if sparse.issparse(x) else "dense",
                "n_stored": x.size,
                "genes": list(anndata.utils.make_index_unique(genes)),
                "values": digest(x.toarray() if sparse.issparse(x) else x),
            }
            for name, (x, genes) in sources.items()
        },
        "columns": {
            name: {
                # Empty text is no label.
                "n_groups": len(set(column.dropna()) - {""}),
                "names": [str(category) for category in column.categories],
                "codes": np.where(column.isin([""]), -1, column.codes).tolist(),
            }
            for name, column in columns.items()
        },
    }
