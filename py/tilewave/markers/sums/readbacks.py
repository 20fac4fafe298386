"""What a backend holds of one gene between its stages."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tilewave.markers.sums.record import Sums

# The group of a slot that only fills up a texture. It sorts last, so its value is infinity.
PADDING = -1


@dataclass(frozen=True)
class Readback:
    """The gene's slots after a stage: a value and a group in each, and in time a rank.

    `stage` is "upload", "pack", "sort" or "rank". A pass of a sorting network has the `size` of
    the runs that it helps to make, and `masks`: each step compared slot i with slot i ^ mask.
    """

    stage: str
    values: NDArray[Any]
    groups: NDArray[Any]
    ranks: NDArray[Any] | None = None
    size: int = 0
    masks: tuple[int, ...] = ()


@dataclass(frozen=True)
class GeneReadbacks:
    """`partial_sums` are the tested group's ranks on their way down a tree, where there is one."""

    stages: list[Readback]
    sums: Sums
    partial_sums: tuple[NDArray[Any], ...] = ()
