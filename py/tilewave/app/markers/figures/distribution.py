"""A gene in all cells of each row: a violin and a box."""

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.figures.figure import Figure, records
from tilewave.app.markers.figures.rows import Rows
from tilewave.app.markers.results.shown import Shown

_VIOLIN_STEPS = 96


def distribution(shown: Shown, rows: Rows, gene: int, values: NDArray[np.float32]) -> Figure:
    cells = np.flatnonzero(rows.of_cell >= 0)
    cells = cells[np.argsort(rows.of_cell[cells], kind="stable")]
    by_row = np.split(values[cells], np.cumsum(rows.sizes)[:-1])
    low, high = min(0.0, float(values[cells].min())), float(values[cells].max())
    steps = np.linspace(low, high if high > low else low + 1, _VIOLIN_STEPS)
    quantiles = np.array([np.quantile(each, [0, 0.25, 0.5, 0.75, 1]) for each in by_row])
    has_shares = shown.finding.treatment.has_effects
    boxes = {
        "pct_nz": np.array([np.mean(each != 0) if has_shares else np.nan for each in by_row]),
        "mean": np.array([each.mean(dtype=np.float64) for each in by_row]),
        **dict(zip(("min", "q1", "median", "q3", "max"), quantiles.T, strict=True)),
    }
    return Figure(
        str(shown.result.gene_names[gene]),
        f"Expression {rows.title}, with median and quartiles",
        rows.note,
        rows.columns() | boxes,
        {
            "rows": [row | box for row, box in zip(rows.for_page(), records(**boxes), strict=True)],
            "violins": [_violin(each, steps) for each in by_row],
            "has_shares": has_shares,
            "domain": [steps[0], steps[-1]],
            "unit": shown.finding.unit,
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
