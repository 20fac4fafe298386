"""The piece of a result that the page shows: one group, in one value of `within` or in all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.finding import Finding
from tilewave.core.matrix import Floats
from tilewave.markers.options import REST
from tilewave.markers.result import MarkerResult, statistics_of
from tilewave.markers.statistics import Statistics
from tilewave.markers.table.overview import padj_limit

# More groups than this would not fit a journal's page.
GROUPS_PER_FIGURE = 50
_LIKELY_PER_GROUP = 400

Ranking = tuple[NDArray[np.intp], dict[str, Floats]]


@dataclass(frozen=True)
class Shown:
    """`within` is a value of that column, or None for the whole result."""

    finding: Finding
    group: str
    within: str | None = None

    @cached_property
    def result(self) -> MarkerResult:
        whole = self.finding.result
        return whole if self.within is None else whole.within[self.within]

    @cached_property
    def parts(self) -> dict[str | None, Statistics]:
        """The statistics of each value of `within` that is shown, or else the only ones."""
        if self.result.within:
            return {value: statistics_of(part) for value, part in self.result.within.items()}
        return {None: statistics_of(self.result)}

    @cached_property
    def own_parts(self) -> dict[str | None, Statistics]:
        """Those of `parts` in which the group was tested."""
        return {at: of for at, of in self.parts.items() if self.group in of.sums.contrast.groups}

    @property
    def is_of_samples(self) -> bool:
        return self.result.test == "voom"

    @cached_property
    def against(self) -> str:
        """What the group was compared with, in words."""
        if self.result.reference != REST:
            return self.result.reference
        present = self.finding.labels.names_in_use()
        if len(present) == 2 and not self.finding.options.conventions.keep_unlabelled:
            return next(name for name in present if name != self.group)
        return "all other cells"

    @property
    def place(self) -> str:
        """What follows a title to name the value of `within`."""
        return "" if self.within is None else f" in {self.within}"

    def unfiltered(self, part: str | None = None) -> Ranking:
        """Return the group's genes and statistics, with those that the filters left out."""
        own = self.parts[part]
        return replace(own, options=own.options.unfiltered()).of_group(self.group)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """The tested groups that share a figure with this one."""
        first = self.result.groups.index(self.group) // GROUPS_PER_FIGURE * GROUPS_PER_FIGURE
        return self.result.groups[first : first + GROUPS_PER_FIGURE]

    @property
    def compared(self) -> tuple[str, ...]:
        """Those of `groups` with genes of their own. Of two conditions, one mirrors the other."""
        is_mirrored = self.is_of_condition and self.result.reference == REST
        return (self.group,) if is_mirrored else self.groups

    def top_genes(self, count: int) -> list[list[int]]:
        """Return up to `count` genes for each of `compared` in each part."""
        return [
            self._top(*part.of_group(group), count)
            for part in self.parts.values()
            for group in self.compared
            if group in part.sums.contrast.groups
        ]

    def likely_genes(self) -> Iterator[int]:
        """Yield those worth keeping from a pass over the file: each group's best, in turn."""
        ranks = zip_longest(*self.top_genes(_LIKELY_PER_GROUP))
        return (gene for rank in ranks for gene in rank if gene is not None)

    def _top(self, genes: NDArray[np.intp], found: dict[str, Floats], count: int) -> list[int]:
        """Markers are higher, or lower if that was asked. A condition moves genes both ways."""
        options, scores = self.finding.options, found["scores"]
        if self.is_of_condition:
            rows = np.flatnonzero(found["pvals_adj"] <= padj_limit(options))
            rows = np.sort(rows[np.argsort(-np.abs(scores[rows]), kind="stable")[:count]])
        else:
            rows = np.flatnonzero(scores * (-1 if options.direction == "down" else 1) > 0)[:count]
        top: list[int] = genes[rows].tolist()
        return top

    @cached_property
    def is_of_condition(self) -> bool:
        """Whether the question is what moved between two sides, and not what marks a group."""
        has_other_side = self.against != "all other cells"
        return has_other_side and (self.is_of_samples or bool(self.finding.result.within))
