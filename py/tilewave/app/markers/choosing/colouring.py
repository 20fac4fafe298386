"""Each cell's shade on the map, and the key to the shades. Shade 0 is for no label or no value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.choosing.layout import Layout
from tilewave.app.markers.choosing.packing import packed
from tilewave.core.labels import Labels

_RAMP_STEPS = 64
# The page's colours for groups.
_N_COLOURS = 36
# More labels than this would not fit on a map.
_MOST_ANCHORED = 100


def by_labels(labels: Labels, layout: Layout | None) -> dict[str, Any]:
    sizes = labels.sizes()
    codes = np.flatnonzero(sizes)
    # The extra item is where the code of an unlabelled cell, -1, points.
    shade_of = np.zeros(len(sizes) + 1, np.int32)
    shade_of[codes] = np.arange(1, len(codes) + 1)
    shades, names = shade_of[labels.codes], tuple(labels.names[code] for code in codes)
    anchors: list[list[float] | None] = [None] * len(names)
    if layout is not None and len(names) <= _MOST_ANCHORED:
        anchors = layout.anchors(Labels(shades - 1, names))
    # While there are colours to spare, a merge leaves the other groups theirs.
    colours = codes.tolist() if len(sizes) <= _N_COLOURS else range(len(codes))
    groups = zip(names, sizes[codes].tolist(), colours, anchors, strict=True)
    return {
        "shades": packed(shades, np.uint16),
        "n_missing": len(shades) - int(sizes.sum()),
        "groups": [dict(zip(("name", "size", "colour", "anchor"), g, strict=True)) for g in groups],
    }


def by_level(values: NDArray[Any], unit: str) -> dict[str, Any]:
    is_known = np.isfinite(values)
    known = values[is_known].astype(float)
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 0)
    high = high if high > low else low + 1
    shades = np.zeros(len(values), np.uint16)
    # Rounded up, so that no value above the lowest looks like it.
    shades[is_known] = 1 + np.ceil((known - low) / (high - low) * (_RAMP_STEPS - 1))
    return {
        "shades": packed(shades, np.uint16),
        "n_missing": len(values) - len(known),
        "ramp": {"steps": _RAMP_STEPS, "ends": [low, high], "unit": unit},
    }
