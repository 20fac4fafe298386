"""A category for each cell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError

UNLABELLED = -1
_NUMBER = re.compile(r"(\d{1,18})")


@dataclass(frozen=True)
class Labels:
    """`codes[cell]` indexes `names`, or is `UNLABELLED`. A name may have no cells.

    Where there is an `included` mask, the other cells take no part, not even among the rest.
    """

    codes: NDArray[np.int32]
    names: tuple[str, ...]
    included: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, values: Any) -> "Labels":
        """Categorise a sequence, array or pandas column. A missing or empty value is no label."""
        if isinstance(values, Labels):
            return values
        labels = cls._of_any(values)
        if "" not in labels.names:
            return labels
        is_empty = labels.codes == labels.names.index("")
        return cls(np.where(is_empty, np.int32(UNLABELLED), labels.codes), labels.names)

    @classmethod
    def _of_any(cls, values: Any) -> "Labels":
        categorical = getattr(values, "array", values)
        if hasattr(categorical, "categories"):
            codes = np.asarray(categorical.codes, np.int32)
            return cls(codes, tuple(_spell(name) for name in categorical.categories))
        if hasattr(categorical, "isna"):
            values = categorical.to_numpy(dtype=object, na_value=None)
        elif hasattr(values, "filled"):
            # A masked array lists what is masked as None.
            values = values.tolist()
        # Left to itself, NumPy would spell a NaN among strings as the label "nan".
        array = values if isinstance(values, np.ndarray) else np.array(values, object)
        if array.ndim != 1:
            raise InputError(f"Labels must be one value per cell, not of shape {array.shape}.")
        return cls._of_objects(array) if array.dtype.kind in "OSU" else cls._of_array(array)

    @classmethod
    def _of_array(cls, array: NDArray[Any]) -> "Labels":
        known = array == array
        distinct = np.unique(array[known])
        codes = np.full(len(array), UNLABELLED, np.int32)
        codes[known] = distinct.searchsorted(array[known])
        return cls(codes, tuple(_spell(value) for value in distinct))

    @classmethod
    def _of_objects(cls, array: NDArray[Any]) -> "Labels":
        values = array.tolist()
        spelling = {value: _spell(value) for value in set(values) if not _is_missing(value)}
        in_order = sorted(spelling, key=_numbers_first)
        names = tuple(dict.fromkeys(spelling[value] for value in in_order))
        code_of_name = {name: code for code, name in enumerate(names)}
        code_of = {value: code_of_name[name] for value, name in spelling.items()}
        return cls(np.array([code_of.get(value, UNLABELLED) for value in values], np.int32), names)

    def restricted_to(self, included: NDArray[np.bool_]) -> "Labels":
        """Return the labels of a subset of the cells."""
        if self.included is not None:
            included = included & self.included
        return Labels(np.where(included, self.codes, np.int32(UNLABELLED)), self.names, included)

    def sizes(self) -> NDArray[np.intp]:
        """Return the number of cells under each name."""
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.names) + 1)[1:]

    def names_in_use(self) -> list[str]:
        return [name for name, size in zip(self.names, self.sizes(), strict=True) if size]

    def texts(self, missing: str | None = "") -> NDArray[Any]:
        """Return each cell's label, or `missing`."""
        # The extra item is where the code of an unlabelled cell, -1, points.
        texts: NDArray[Any] = np.array([*self.names, missing], object)[self.codes]
        return texts


def _is_missing(value: object) -> bool:
    # pandas' NA answers a comparison with itself, not with a truth value.
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Return a key that sorts the numbers in names by size: "cluster 2" before "cluster 10"."""
    return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))], name


def _numbers_first(value: object) -> tuple[bool, Any]:
    if isinstance(value, int | float | np.number):
        return False, float(value)
    return True, natural_order(_spell(value))


def _spell(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def spell_names(names: object) -> tuple[str, ...]:
    """Return names as text. One string or number is one name."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(map(str, names))
