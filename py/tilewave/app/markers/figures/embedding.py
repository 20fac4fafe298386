"""The cells on their embedding."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.figures.figure import Figure, unit_of
from tilewave.app.markers.figures.rows import rows_of
from tilewave.app.markers.results.shown import Shown
from tilewave.core.plurals import counted

MOST_POINTS = 40_000
_SHADES = 32


def map_of_groups(shown: Shown, embedding: str) -> Figure:
    cells, columns, tally = _placed_cells(shown, embedding)
    rows = rows_of(shown, None)
    named = rows.columns()["group"]
    groups = list(dict.fromkeys(named))
    members = [np.isin(rows.of_cell[cells], np.flatnonzero(named == name)) for name in groups]
    x, y = columns["x"], columns["y"]
    layers = [
        {"name": name, "points": _points(x[mask], y[mask]), "centre": _centre(x[mask], y[mask])}
        for name, mask in zip(groups, members, strict=True)
    ]
    others = ~np.any(members, axis=0)
    return Figure(
        f"Cells by {shown.finding.column}",
        tally,
        rows.note,
        columns,
        {**_frame(embedding, x, y), "groups": layers, "others": _points(x[others], y[others])},
    )


def map_of_gene(shown: Shown, gene: int, values: NDArray[np.float32], embedding: str) -> Figure:
    cells, columns, tally = _placed_cells(shown, embedding)
    x, y, level = columns["x"], columns["y"], values[cells]
    low, high = float(level.min(initial=0)), float(level.max(initial=0))
    high = high if high > low else low + 1
    shades = np.ceil((level - low) / (high - low) * _SHADES).clip(0, _SHADES)
    # The highest are drawn last, so that a few expressing cells are not buried.
    layers = [_points(x[shades == shade], y[shades == shade]) for shade in range(_SHADES + 1)]
    return Figure(
        str(shown.result.gene_names[gene]),
        tally,
        "",
        {**columns, "expression": level},
        {
            **_frame(embedding, x, y),
            "shades": layers,
            "range": [low, high],
            "unit": unit_of(shown.finding),
        },
    )


def _placed_cells(
    shown: Shown, embedding: str
) -> tuple[NDArray[np.intp], dict[str, NDArray[Any]], str]:
    """Return the cells to draw, their columns, and how many they are in words."""
    finding, included = shown.finding, rows_of(shown, None).of_cell >= 0
    places = finding.source.embedding(embedding)[:, :2]
    cells = np.flatnonzero(included & np.isfinite(places).all(axis=1))
    tally = counted(len(cells), "cell")
    if len(cells) > MOST_POINTS:
        tally = f"A random sample of {MOST_POINTS:,} of {tally}"
        cells = np.sort(np.random.default_rng(0).choice(cells, MOST_POINTS, replace=False))
    # The extra name is where the code of an unlabelled cell, -1, points.
    groups = np.array([*finding.labels.names, ""], object)[finding.labels.codes[cells]]
    columns = {"cell_index": cells, "group": groups, "x": places[cells, 0], "y": places[cells, 1]}
    return cells, columns, tally


def embedding_label(name: str) -> str:
    """Write the method in capitals, but not a modality before it or a sample after it."""
    method, *sample = re.split(r"( of | \()", name, maxsplit=1)
    modality, colon, method = method.rpartition(":")
    method = method.removeprefix("X_").upper().replace("TSNE", "t-SNE")
    return "".join([modality, colon, method, *sample])


def _frame(embedding: str, x: NDArray[Any], y: NDArray[Any]) -> dict[str, Any]:
    extents = [[float(each.min()), float(each.max())] if len(each) else [0, 1] for each in (x, y)]
    return {"axis": embedding_label(embedding), "extents": extents, "n_cells": len(x)}


def _points(x: NDArray[Any], y: NDArray[Any]) -> list[list[float]]:
    points: list[list[float]] = np.column_stack([x, y]).tolist()
    return points


def _centre(x: NDArray[Any], y: NDArray[Any]) -> list[float] | None:
    return [float(np.median(x)), float(np.median(y))] if len(x) else None
