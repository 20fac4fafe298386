"""Seurat objects of versions 2 to 5."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.formats.expression.r.dataset import Dataset, Layer, whole_layer
from tilewave.formats.expression.r.matrices import matrix_shape
from tilewave.formats.expression.r.numbers import Numbers
from tilewave.formats.expression.r.tables import columns_of, gene_list
from tilewave.formats.expression.r.values import NULL, RValue

IDENTITIES = "active.ident"
_KINDS = ("data", "counts")
_CORRECTED = (
    "Warning: The default assay, {!r}, holds batch-corrected values. FindMarkers tests those "
    "too, but they are not meant for it: choose the RNA or SCT matrix (--layer RNA)."
)
_UNEQUAL = (
    "Warning: The default assay, {!r}, has each sample at another depth, which FindMarkers "
    "refuses, {}. To test it, run PrepSCTFindMarkers() and save the object again."
)


def is_seurat(value: RValue) -> bool:
    return value.has("meta.data", "assays", IDENTITIES) or value.has("meta.data", "raw.data")


def count_seurat_cells(value: RValue) -> int:
    return value["meta.data"]["row.names"].length


def read_seurat(value: RValue) -> Dataset:
    """The default is what FindMarkers tests: the data layer of the active assay."""
    if value.has("raw.data"):
        value = _as_version_3(value)
    assays, active = value["assays"].named(), value["active.assay"].text
    layers = {
        name: list((_layers_5 if assay.has("layers") else _layers_3)(name, assay))
        for name, assay in assays.items()
    }
    notes = [_CORRECTED.format(active)] if active.lower().startswith("integrated") else []
    if measured := _assay_behind_unequal_models(assays.get(active, NULL)):
        is_there = bool(layers.get(measured))
        notes.append(
            _UNEQUAL.format(
                active, f"so {measured!r} is used" if is_there else "and can give false markers"
            )
        )
        active = measured if is_there else active
    own = layers.pop(active, [])
    if not own:
        raise InputError(
            f"The object's default assay, {active!r}, holds neither counts nor data. If they lie "
            "in other files, as with BPCells, bring them into the object in R and save it again."
        )
    usual = [layer for layer in own if layer.name.rpartition("/")[2] in _KINDS] or own[:1]
    others = [layer for each in (own, *layers.values()) for layer in each]
    others = [layer for layer in others if all(layer is not one for one in usual)]
    columns = {IDENTITIES: value[IDENTITIES]}
    columns |= {k: v for k, v in columns_of(value["meta.data"]).items() if k != IDENTITIES}
    maps = {name: each["cell.embeddings"] for name, each in value["reductions"].named().items()}
    cells = value["meta.data"]["row.names"].texts()
    if value[IDENTITIES]["names"].texts() not in ([], cells):
        columns[IDENTITIES] = _in_order(value[IDENTITIES], cells)
    return Dataset(cells, usual, others, columns, maps, IDENTITIES, notes)


def _assay_behind_unequal_models(assay: RValue) -> str:
    """If SCTransform corrected each sample to a depth of its own, return the assay it came from."""
    models = assay["SCTModel.list"].items
    # Models from before Seurat 4.1 record no depth.
    depths = {tuple(model["median_umi"].texts()) or at for at, model in enumerate(models)}
    return (models[0]["umi.assay"].text or "RNA") if len(depths) > 1 else ""


def _in_order(factor: RValue, cells: list[str]) -> RValue:
    names = factor["names"].texts()
    codes = factor.numbers[: len(names)].tolist()
    code_of = dict(zip(names, codes, strict=False))
    ordered = np.array([code_of.get(cell, np.nan) for cell in cells], float)
    return RValue("numeric", Numbers([ordered]), attributes={"levels": factor["levels"]})


def _as_version_3(old: RValue) -> RValue:
    assay = RValue(attributes={"counts": old["raw.data"], "data": old["data"]})
    name = RValue("character", strings=["RNA"])
    slots = {
        "assays": RValue("list", items=[assay], attributes={"names": name}),
        "active.assay": name,
        IDENTITIES: old["ident"],
        "meta.data": old["meta.data"],
        "reductions": old["dr"],
    }
    return RValue(attributes=slots)


def _layers_3(name: str, assay: RValue) -> Iterator[Layer]:
    for kind in _KINDS:
        matrix = assay[kind]
        if matrix_shape(matrix) or matrix.has("seed"):
            genes = matrix.dimnames(0)
            listed = gene_list(genes, columns_of(assay["meta.features"]))
            yield whole_layer(f"{name}/{kind}", matrix, listed, len(genes), matrix.dimnames(1))


def _layers_5(name: str, assay: RValue) -> Iterator[Layer]:
    """Layers that were split by sample are joined, as JoinLayers would."""
    stored = {k: v for k, v in assay["layers"].named().items() if not k.startswith("scale.data")}
    cells, has_cell = _membership(assay["cells"])
    genes, has_gene = _membership(assay["features"])
    keys = [key for key in stored if key in has_cell and key in has_gene]
    n_genes = {key: int(has_gene[key].sum()) for key in keys}
    groups: dict[str, list[str]] = {}
    for kind in _KINDS:
        own = [key for key in keys if key.partition(".")[0] == kind]
        own.sort(key=lambda key: (key != kind, -n_genes[key]))
        for split in _of_distinct_cells(own, has_cell):
            # Antibodies are no stand-in for the genes, even where only they were normalised.
            are_genes = split[0] == kind or 2 * n_genes[split[0]] >= max(n_genes.values())
            # merge() adds each sample's name or number to a layer's.
            own_name = split[0].rpartition(".")[0] if split[1:] else split[0]
            choices = [kind] * are_genes + [own_name] * (own_name != kind)
            heading = next((each for each in choices if each not in groups), split[0])
            groups[heading] = sorted(split, key=keys.index)
    grouped = {key for split in groups.values() for key in split}
    for kind, split in (groups | {key: [key] for key in keys if key not in grouped}).items():
        used = np.any([has_gene[key] for key in split], axis=0)
        columns = columns_of(assay["meta.data"]) if used.all() else {}
        listed = gene_list(list(compress(genes, used)), columns)
        parts = [(stored[k], np.flatnonzero(has_gene[k][used]).astype(np.int32)) for k in split]
        names = [cell for key in split for cell in compress(cells, has_cell[key].tolist())]
        yield Layer(f"{name}/{kind}", listed, int(used.sum()), names, parts)


def _of_distinct_cells(
    keys: list[str], has_cell: dict[str, NDArray[np.bool_]]
) -> Iterator[list[str]]:
    """Yield sets of layers to join. Those of the same cells are different things, as are genes
    and antibodies.
    """
    while keys:
        split, taken = [keys[0]], has_cell[keys[0]]
        for key in keys[1:]:
            if not (taken & has_cell[key]).any():
                split, taken = [*split, key], taken | has_cell[key]
        yield split
        keys = [key for key in keys if key not in split]


def _membership(log_map: RValue) -> tuple[list[str], dict[str, NDArray[np.bool_]]]:
    """Return the names of an assay's cells or genes, and for each layer which of them it has."""
    names, layers = log_map.dimnames(0), log_map.dimnames(1)
    if not names or len(log_map.numbers) != len(names) * len(layers):
        return [], {}
    return names, dict(zip(layers, log_map.numbers[:].reshape(-1, len(names)) == 1, strict=True))
