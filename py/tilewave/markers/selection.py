"""Restricts a comparison to the cells that have given labels."""

from collections.abc import Callable, Iterable

import numpy as np

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import Labels


def restrict(
    labels: Labels, conditions: Iterable[tuple[str, str]], labels_of: Callable[[str], Labels]
) -> Labels:
    """Keep the cells that, in every column named, have one of the values given for it.

    Each condition is a column and a value, and `labels_of` reads a column.
    """
    wanted: dict[str, list[str]] = {}
    for column, value in conditions:
        wanted.setdefault(column, []).append(value)
    for column, values in wanted.items():
        other = labels_of(column)
        if unknown := [value for value in values if value not in other.names]:
            raise InputError(
                f"Column {column!r} has no value {list_names(unknown)}. "
                f"Choose from {list_names(other.names)}."
            )
        labels = labels.restricted_to(np.isin(other.codes, list(map(other.names.index, values))))
    if labels.included is not None and not labels.included.any():
        raise InputError(f"No cell is in the subset of {list_names(wanted)}. Choose other values.")
    return labels
