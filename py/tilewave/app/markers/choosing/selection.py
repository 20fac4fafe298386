"""The selected cells and what they are tested against, as a column of labels."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from tilewave.app.markers.choosing.picks import Cells, Pick, describe
from tilewave.core.errors import list_names
from tilewave.core.labels import Labels
from tilewave.core.plurals import counted
from tilewave.markers.options import REST
from tilewave.markers.sums.contrast import MIN_GROUP_SIZE

FIRST, SECOND, OTHERS = "Selection", "Second selection", "Other cells"


@dataclass(frozen=True)
class Selection:
    """`labels` has two groups: the selection, then the second one or else all other cells.

    `about` says how they were picked. `genes` set the two apart by their levels, and `is_by_map`
    holds if a map of expression did. `n_shared` cells were picked for both, and are the first's.
    """

    column: str
    labels: Labels
    about: str
    genes: list[str]
    is_by_map: bool
    n_shared: int

    @classmethod
    def of(
        cls, column: str, sides: list[list[Pick]], first: Cells, second: Cells | None
    ) -> "Selection":
        about, against = (" and ".join(map(describe, picks)) for picks in sides)
        labels, n_shared = Labels(np.where(first, np.int32(0), np.int32(1)), (FIRST, OTHERS)), 0
        if second is not None:
            labels = Labels(labels.codes, (FIRST, SECOND)).restricted_to(first | second)
            about += f"; second selection: {against}"
            if n_shared := int((first & second).sum()):
                about += f", less {counted(n_shared, 'cell')} of the first"
        own = [pick for pick in chain(*sides) if not all(pick in side for side in sides)]
        genes = list(dict.fromkeys(pick["gene"] for pick in own if "gene" in pick))
        maps = [pick["embedding"].casefold() for pick in own if "outlines" in pick]
        return cls(column, labels, about, genes, any("spatial" not in m for m in maps), n_shared)

    def caveat(self, is_of_samples: bool) -> str:
        """Say where the picks, and not the cells, account for a small p-value."""
        if self.genes:
            return (
                f"The cells were picked by {list_names(self.genes)}, so the p-values of such a "
                "gene, and of those that go with it, are no evidence of a difference."
            )
        return (
            "The cells were picked on a map of their expression, so p-values rank the markers, "
            "and are no evidence that the group exists."
        ) * (self.is_by_map and not is_of_samples)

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
