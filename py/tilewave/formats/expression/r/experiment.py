"""Bioconductor's SingleCellExperiment, and the classes that it extends or that extend it."""

from tilewave.core.errors import InputError
from tilewave.formats.expression.r.dataset import Dataset, Layer, whole_layer
from tilewave.formats.expression.r.stream import damaged
from tilewave.formats.expression.r.tables import columns_of, gene_list
from tilewave.formats.expression.r.values import MAX_NAMES, NULL, RValue

_USUAL = ("logcounts", "counts")
# colLabels(), and where Seurat's converter puts the identities.
_GROUPINGS = ("label", "ident")


def is_experiment(value: RValue) -> bool:
    return value.has("assays", "colData")


def count_experiment_cells(value: RValue) -> int:
    return _count_rows(value["colData"])


def read_experiment(value: RValue) -> Dataset:
    """The default is what scran's findMarkers tests: logcounts."""
    columns, hidden = columns_of(value["colData"]), columns_of(value["int_colData"])
    # DropletUtils leaves the barcodes in a column.
    cells = value["colData"]["rownames"].texts() or columns.get("Barcode", NULL).texts()
    cells = cells or _numbered(count_experiment_cells(value))
    layers = _layers(value, "", cells)
    if not layers:
        raise InputError("The object has no assay. Save it again with its counts.")
    usual = [name for name in _USUAL if name in layers] or list(layers)[:1]
    own = [layers.pop(name) for name in usual]
    others = list(layers.values())
    for name, other in columns_of(hidden.get("altExps", NULL)).items():
        others += _layers(other["se"], f"{name}/", cells).values()
    maps = columns_of(hidden.get("reducedDims", value["reducedDims"]))
    grouping = next((name for name in _GROUPINGS if name in columns), None)
    return Dataset(cells, own, others, columns, maps, grouping)


def _layers(value: RValue, prefix: str, cells: list[str]) -> dict[str, Layer]:
    # Until 2019 the assays were a field of a reference class.
    fields = value["assays"][".xData"].named()
    assays = columns_of(fields.get(".->data") or fields.get("data") or value["assays"]["data"])
    ranges = value["rowRanges"]
    table = (ranges if ranges.has("elementMetadata") else value)["elementMetadata"]
    places = (ranges["partitioning"], ranges["ranges"], value)
    names = next(filter(None, (place["NAMES"].texts() for place in places)), [])
    names = names or _numbered(_count_rows(table))
    genes = gene_list(names, columns_of(table))
    usual_first = sorted(assays, key=lambda name: (*_USUAL, name).index(name))
    # scater and scuttle take logarithms to base 2.
    return {
        name: whole_layer(
            prefix + name, assays[name], genes, len(names), cells, 2 if name == _USUAL[0] else None
        )
        for name in usual_first
    }


def _count_rows(frame: RValue) -> int:
    count = frame["nrows"].numbers[:1]
    if count.dtype.kind != "i" or not 0 <= count.sum() <= MAX_NAMES:
        raise damaged(f"a table has over {MAX_NAMES:,} rows, the limit")
    return int(count.sum())


def _numbered(count: int) -> list[str]:
    return list(map(str, range(1, count + 1)))
