"""The selected cells and what they are tested against, as a column of labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.labels import UNLABELLED, Labels
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.samples.detection import Replicates, find_replicates
from tilewave.markers.selection import LabelledFile
from tilewave.markers.sums.contrast import MIN_GROUP_SIZE

Cells = NDArray[np.bool_]

FIRST, SECOND, OTHERS = "Selection", "Second selection", "Other cells"
# Conditions are few.
_MOST_CONDITIONS = 24
# Two sides differ in a column if less than this share of their cells have like labels.
_MOST_OVERLAP = 0.1
_CELLS_JUDGED = 2000


@dataclass(frozen=True)
class Selection:
    """`labels` has two groups: the selection, then the second one or else all other cells.

    `about` says how they were picked.
    """

    column: str
    labels: Labels
    about: str

    @classmethod
    def of(cls, column: str, first: Cells, second: Cells | None, about: list[str]) -> "Selection":
        """A cell that was picked for both belongs to the first."""
        codes = np.where(first, np.int32(0), np.int32(1))
        if second is None:
            return cls(column, Labels(codes, (FIRST, OTHERS)), about[0])
        labels = Labels(codes, (FIRST, SECOND)).restricted_to(first | second)
        return cls(column, labels, "{}; second selection: {}".format(*about))

    @property
    def has_second(self) -> bool:
        return SECOND in self.labels.names

    @property
    def comparison(self) -> dict[str, Any]:
        """The options that test it."""
        return {"groups": [FIRST], "reference": SECOND if self.has_second else REST}

    @property
    def problem(self) -> str:
        """Why it cannot be tested, if it cannot."""
        n_own, n_others = self.labels.sizes()
        if not n_own:
            return "This selects no cell. A cell must meet every pick."
        if min(n_own, n_others) < MIN_GROUP_SIZE:
            return f"A test needs {MIN_GROUP_SIZE} cells on each side."
        return ""


def replicates_of(data: LabelledFile, sides: Labels, options: MarkerOptions) -> Replicates | None:
    """Return the samples to test, if the two sides are conditions, however they were picked."""
    members = [np.flatnonzero(sides.codes == side) for side in (0, 1)]
    judged = [cells[:: len(cells) // _CELLS_JUDGED + 1] for cells in members]
    if not all(map(len, judged)):
        return None
    for column in data.columns():
        if column.n_groups > _MOST_CONDITIONS:
            continue
        labels = data.labels(column.name)
        shares = [
            np.bincount(labels.codes[cells] + 1, minlength=len(labels.names) + 1) / len(cells)
            for cells in judged
        ]
        if np.minimum(*shares).sum() < _MOST_OVERLAP:
            own = labels.restricted_to(sides.codes != UNLABELLED)
            if found := find_replicates(data, column.name, own, options):
                reason = f"The two sides differ in {column.name!r}. {found.reason}"
                return replace(found, reason=reason)
    return find_replicates(data, "", sides, options)
