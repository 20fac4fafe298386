"""The R files that `r_files/make.R` wrote, and what R read from them."""

import json
import lzma
from pathlib import Path

import numpy as np

from support.h5ad_snapshot import digest

FOLDER = Path(__file__).parents[1] / "formats/expression/r_files"
READ_BY_R = {
    name: record
    for part in ("seurat", "bioconductor")
    for name, record in json.loads(
        lzma.decompress((FOLDER / f"{part}.json.xz").read_bytes())
    ).items()
}


def expected(name):
    """Return what `expression_snapshot.read_or_refusal` should."""
    record = READ_BY_R[name]
    labels = dict(record["labels"] or {})
    # A column in which all cells differ groups none.
    labels = {k: v for k, v in labels.items() if len(set(v) - {None}) < len(v) - v.count(None)}
    return {
        "cells": record["cells"],
        "matrices": [[m["genes"], digest(m["values"])] for m in record["matrices"].values()],
        "labels": labels,
        "embeddings": {
            k: digest(np.array(v, float)) for k, v in (record["embeddings"] or {}).items()
        },
    }
