"""The data of the Markers tab's figures, which web/js/markers/figures draws."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.finding import Finding
from tilewave.core.plurals import counted
from tilewave.markers.options import REST

OTHER_CELLS = "Other cells"
MOST_POINTS = 40_000
_SIGNIFICANT, _CHANGED = 0.05, 1.0
_GENES_PER_DOT_PLOT, _MOST_PER_GROUP = 42, 8
_VIOLIN_STEPS = 96
_SHADES = 32


@dataclass(frozen=True)
class Figure:
    """`columns` are its CSV; `drawn` is what the page needs to draw it."""

    title: str
    subtitle: str
    note: str
    columns: dict[str, NDArray[Any]]
    drawn: dict[str, Any]

    def for_page(self) -> dict[str, Any]:
        return {"title": self.title, "subtitle": self.subtitle, "note": self.note, **self.drawn}


def volcano(finding: Finding, group: str) -> Figure:
    """Plot every gene of a group, whatever the filters."""
    genes, found = finding.unfiltered(group)
    options, reference = finding.options, finding.result.reference
    most_p = _SIGNIFICANT if options.max_padj is None else options.max_padj
    least_fold = _CHANGED if options.min_logfc is None else options.min_logfc
    fold, height = found["logfoldchanges"], found["neg_log10_pval"]
    significant = found["pvals_adj"] <= most_p
    side = np.where(significant & (np.abs(fold) >= least_fold), np.sign(fold), 0).astype(int)
    wanted_sides, fold_limit = {
        "both": ((-1, 1), f"|log₂ fold change| ≥ {least_fold:g}"),
        "up": ((1,), f"log₂ fold change ≥ {least_fold:g}"),
        "down": ((-1,), f"log₂ fold change ≤ {-least_fold:zg}"),
    }[options.direction]
    side *= np.isin(side, wanted_sides)
    names = finding.result.gene_names[genes]

    shown = np.flatnonzero(np.isfinite(fold))
    shown = shown[np.argsort(-height[shown], kind="stable")]
    # A gene that one side lacks has a fold change near 30, which would squeeze all the others.
    in_both = (found["pct_nz_group"] > 0) & (found["pct_nz_reference"] > 0)
    edge = max(float(np.abs(fold[shown][in_both[shown]]).max(initial=0)), least_fold, 1) * 1.1
    notes = []
    if n_beyond := int((np.abs(fold[shown]) > edge).sum()):
        notes.append(f"Triangles: {counted(n_beyond, 'gene')} off the scale, absent on one side.")
    if n_missing := len(genes) - len(shown):
        notes.append(f"Not drawn: {counted(n_missing, 'gene')} with no fold change.")
    return Figure(
        f"{group} against {'all other cells' if reference == REST else reference}",
        f"Coloured: adjusted p ≤ {most_p:g} and {fold_limit}",
        " ".join(notes),
        {"names": names, **found},
        {
            "points": _records(
                gene=genes[shown],
                name=names[shown],
                x=np.clip(fold[shown], -edge, edge).round(3),
                fold=fold[shown].round(2),
                y=height[shown].round(3),
                side=side[shown],
            ),
            "edge": round(edge, 3),
            "least_fold": least_fold,
            "least_height": [float(height[significant].min())] if significant.any() else [],
            "sides": [
                {"side": each, "count": int((side[shown] == each).sum())} for each in wanted_sides
            ],
        },
    )


def dot_plot(finding: Finding, group: str) -> Figure:
    """Plot the top markers from the run's own sums, without reading the file."""
    groups = finding.groups_beside(group)
    per_group = min(max(_GENES_PER_DOT_PLOT // len(groups), 2), _MOST_PER_GROUP)
    tops = finding.top_genes(groups, per_group)
    genes = list(dict.fromkeys(gene for top in tops.values() for gene in top))
    rows: list[str | None] = [*groups, *[None] * bool(finding.untested.any())]
    means, shares = np.stack([finding.levels(row, genes) for row in rows], axis=1)
    # From zero: between two groups, a scale from the lower mean would only say which is higher.
    floor = means.min(axis=0, initial=0)
    span = means.max(axis=0) - floor
    row_names = [OTHER_CELLS if row is None else row for row in rows]
    names = finding.result.gene_names[genes]
    columns = {
        "group": np.array(row_names, object).repeat(len(genes)),
        "names": np.tile(names, len(rows)),
        "mean": means.ravel(),
        "scaled_mean": ((means - floor) / np.where(span > 0, span, 1)).ravel(),
        "pct_nz": shares.ravel(),
    }
    places = {
        "row": np.arange(len(rows)).repeat(len(genes)),
        "gene": np.tile(np.array(genes, int), len(rows)),
    }
    conventions = finding.options.conventions
    linear = f" Means are on linear scale, as in {conventions.program}."
    linear *= not conventions.mean_in_log_space
    return Figure(
        f"{'Lowest genes' if finding.options.direction == 'down' else 'Top markers'} "
        f"by {finding.column}",
        f"Up to {per_group} genes a group, by Z-score" if genes else "No gene passes the filters",
        (_which_groups(finding, groups) + linear).strip(),
        columns,
        {
            "rows": row_names,
            "genes": _records(gene=np.array(genes, int), name=names),
            "dots": _records(**places, **columns),
            "has_shares": finding.treatment.has_effects,
        },
    )


def distribution(finding: Finding, group: str, gene: int, values: NDArray[np.float32]) -> Figure:
    """Plot a violin and a box for each group, from all of its cells."""
    groups = finding.groups_beside(group)
    samples = [(name, values[finding.cells_of(name)]) for name in groups]
    if finding.untested.any():
        samples.append((OTHER_CELLS, values[finding.untested]))
    low = min(0.0, *(float(each.min()) for _, each in samples))
    high = max(float(each.max()) for _, each in samples)
    steps = np.linspace(low, high if high > low else low + 1, _VIOLIN_STEPS)
    quantiles = np.array([np.quantile(each, [0, 0.25, 0.5, 0.75, 1]) for _, each in samples])
    columns = {
        "group": np.array([name for name, _ in samples], object),
        "cells": np.array([len(each) for _, each in samples]),
        "pct_nz": finding.shares(np.array([np.mean(each != 0) for _, each in samples])),
        "mean": np.array([each.mean(dtype=np.float64) for _, each in samples]),
        **dict(zip(("min", "q1", "median", "q3", "max"), quantiles.T, strict=True)),
    }
    return Figure(
        str(finding.result.gene_names[gene]),
        f"Expression by {finding.column}, with median and quartiles",
        _which_groups(finding, groups),
        columns,
        {
            "rows": _records(**columns),
            "violins": [_violin(each, steps) for _, each in samples],
            "has_shares": finding.treatment.has_effects,
            "domain": [steps[0], steps[-1]],
            "unit": _unit(finding),
        },
    )


def _violin(values: NDArray[np.float32], steps: NDArray[np.float64]) -> list[list[float]]:
    """Return [value, width from 0 to 1] pairs: a Gaussian density, cut at the extremes."""
    step = steps[1] - steps[0]
    places = np.rint((values - steps[0]) / step).astype(np.intp)
    counts = np.bincount(places, minlength=len(steps))
    # Scott's rule, but wide enough that the spike of zeros does not hide the rest.
    bandwidth = max(float(values.std()) * len(values) ** -0.2, 2.5 * step)
    density = np.exp(-0.5 * ((steps[:, None] - steps) / bandwidth) ** 2) @ counts
    outline = np.column_stack([steps, (density / density.max()).round(3)])
    pairs: list[list[float]] = outline[places.min() : places.max() + 1].tolist()
    return pairs


def map_of_groups(finding: Finding, group: str, embedding: str) -> Figure:
    cells, columns, tally = _placed_cells(finding, embedding)
    groups = finding.groups_beside(group)
    members = [finding.cells_of(name)[cells] for name in groups]
    x, y = columns["x"], columns["y"]
    layers = [
        {"name": name, "points": _points(x[mask], y[mask]), "centre": _centre(x[mask], y[mask])}
        for name, mask in zip(groups, members, strict=True)
    ]
    others = ~np.any(members, axis=0)
    return Figure(
        f"Cells by {finding.column}",
        tally,
        _which_groups(finding, groups),
        columns,
        {**_frame(embedding, x, y), "groups": layers, "others": _points(x[others], y[others])},
    )


def map_of_gene(finding: Finding, gene: int, values: NDArray[np.float32], embedding: str) -> Figure:
    cells, columns, tally = _placed_cells(finding, embedding)
    x, y, level = columns["x"], columns["y"], values[cells]
    low, high = float(level.min(initial=0)), float(level.max(initial=0))
    high = high if high > low else low + 1
    shades = np.ceil((level - low) / (high - low) * _SHADES).clip(0, _SHADES)
    # The highest are drawn last, so that a few expressing cells are not buried.
    layers = [_points(x[shades == shade], y[shades == shade]) for shade in range(_SHADES + 1)]
    return Figure(
        str(finding.result.gene_names[gene]),
        tally,
        "",
        {**columns, "expression": level},
        {**_frame(embedding, x, y), "shades": layers, "range": [low, high], "unit": _unit(finding)},
    )


def _placed_cells(
    finding: Finding, embedding: str
) -> tuple[NDArray[np.intp], dict[str, NDArray[Any]], str]:
    """Return the cells to draw, their columns, and how many they are in words."""
    places = finding.source.embedding(embedding)[:, :2]
    cells = np.flatnonzero(finding.included & np.isfinite(places).all(axis=1))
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


def _unit(finding: Finding) -> str:
    if finding.result.normalized:
        return "ln(1 + counts per 10,000)"
    return "Expression" if finding.treatment.has_effects else "Scaled expression"


def _which_groups(finding: Finding, groups: list[str]) -> str:
    n_tested = len(finding.result.groups)
    n_shown = len(groups) - (finding.result.reference != REST)
    if n_shown == n_tested:
        return ""
    return f"{n_shown} of {n_tested:,} groups are shown: those listed beside the chosen one."


def _records(**columns: NDArray[Any]) -> list[dict[str, Any]]:
    """Return the rows for the page, where NaN is null."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [
        {key: value if value == value else None for key, value in zip(columns, row, strict=True)}
        for row in rows
    ]
