"""Finds the columns of a table that place each cell on a map."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_METHOD = r"umap|t[-_. ]?sne|diffmap|phate|harmony|spatial|(?<![a-z])pca?"
_NUMBERED_AXIS = re.compile(
    rf"(?:x[_.])?(?P<map>.*(?:{_METHOD})\D*?)[-_. ]*(?P<axis>[012xy])", re.IGNORECASE
)
# Loupe's X Coordinate, Xenium's x_centroid, MERSCOPE's center_x, or plain x.
_PLACE = r"coord(?:inate)?s?|centroid|center|centre|location|position"
_LETTERED_AXIS = re.compile(
    rf"(?:(?:{_PLACE})[-_. ]?)?(?P<axis>[xy])(?:[-_. ]?(?:{_PLACE}))?", re.IGNORECASE
)
_SPACE_RANGER = ("pxl_col_in_fullres", "pxl_row_in_fullres")
_UNTITLED_AXES = (("0", "1"), ("V1", "V2"), ("X1", "X2"), ("column 2", "column 3"))
_MAP_IN_NAME = re.compile(r"umap|t-?sne", re.IGNORECASE)

Coordinates = NDArray[np.float32]


def find_axes(headings: Sequence[str], file_name: str) -> dict[str, tuple[str, str]]:
    """Return, for each map, the headings of its first two axes."""
    in_name = _MAP_IN_NAME.search(file_name.rpartition("/")[2])
    unnamed = in_name[0] if in_name else "coordinates"
    axes: dict[str, dict[str, str]] = {}
    for heading in headings:
        if match := _NUMBERED_AXIS.fullmatch(heading):
            axes.setdefault(match["map"], {})[match["axis"].lower()] = heading
        elif match := _LETTERED_AXIS.fullmatch(heading):
            axes.setdefault(unnamed, {})[match["axis"].lower()] = heading
    found = {}
    for name, own in axes.items():
        if pair := next((pair for pair in ("01", "12", "xy") if set(pair) <= set(own)), None):
            found["PCA" if name.upper() == "PC" else name] = own[pair[0]], own[pair[1]]
    if set(_SPACE_RANGER) <= set(headings):
        found["spatial"] = _SPACE_RANGER
    if in_name and tuple(headings) in _UNTITLED_AXES:
        found[unnamed] = headings[0], headings[1]
    return found


def read_maps(
    columns: Mapping[str, Sequence[str]], axes: Mapping[str, tuple[str, str]]
) -> dict[str, Coordinates]:
    """Return rows x 2 for each map whose columns hold numbers. A row with a gap has NaN."""
    maps = {}
    for name, pair in axes.items():
        with suppress(ValueError), np.errstate(over="ignore"):
            numbers = [[read_number(value) for value in columns[axis]] for axis in pair]
            points = np.array(numbers, np.float32).T
            points[~np.isfinite(points).all(axis=1)] = np.nan
            maps[name] = points
    return maps


def read_number(field: str) -> float:
    """Return NaN for an empty field. A comma is a decimal one."""
    return float(field.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")
