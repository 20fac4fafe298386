"""A finished marker run, with what its views need to know about it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.matrices import Matrices
from tilewave.app.wording import file_name
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.core.matrix import Floats
from tilewave.formats.expression.file import ExpressionFile
from tilewave.markers.input.reader import Report
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.result import MarkerResult, statistics_of
from tilewave.markers.sums.contrast import EXCLUDED

# More groups than this cannot be told apart in one figure.
GROUPS_PER_FIGURE = 24
_TOP_GENES_KEPT = 400
# A folder named pbmc_v3.1 has none.
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,4}(\.gz)?$")
_DESIGN = {"sample": "samples by", "pair": "paired by", "within": "within", "block": "batches by"}


@dataclass(frozen=True)
class MarkerOrigin:
    """What a result came from. `subset` is a column and a value, and `tables` gave the labels."""

    data: str
    matrix: str
    column: str
    subset: Sequence[str] | None
    reference: str
    tables: Sequence[str] = ()
    # The columns of samples, pairs, batches and `within`, by their option.
    design: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        within = "" if self.subset is None else ", where {} is {}".format(*self.subset)
        against = "the rest" if self.reference == REST else self.reference
        labels = f", with labels from {' and '.join(self.tables)}" if self.tables else ""
        design = "".join(f", {_DESIGN[option]} {name}" for option, name in self.design.items())
        return (
            f"{self.data}, matrix {self.matrix}, grouped by {self.column}{within}, "
            f"against {against}{design}{labels}"
        )

    def file_name(self, *contents: str, suffix: str) -> str:
        files = (_SUFFIX.sub("", name) for name in (self.data, *self.tables))
        choices = self.matrix, f"by {self.column}", "=".join(self.subset or ())
        test = f"vs {self.reference}", *map("=".join, self.design.items())
        return file_name(*files, *choices, *test, *contents, suffix=suffix)


@dataclass(frozen=True)
class Finding:
    """`labels` are those of `column`, restricted to the subset if there was one."""

    source: ExpressionFile
    expression: Expression
    column: str
    labels: Labels
    options: MarkerOptions
    result: MarkerResult
    origin: MarkerOrigin
    matrices: Matrices = field(default_factory=Matrices)

    def ranked(self, group: str) -> tuple[NDArray[np.intp], dict[str, Floats]]:
        """Return the genes of a group's table, and their statistics."""
        return statistics_of(self.result).of_group(group)

    def unfiltered(self, group: str) -> tuple[NDArray[np.intp], dict[str, Floats]]:
        """Like `ranked`, with the genes that the filters left out."""
        options = self.options.unfiltered()
        return replace(statistics_of(self.result), options=options).of_group(group)

    def groups_beside(self, group: str) -> list[str]:
        """Return the groups that share a figure with this one, and last a named reference."""
        first = self.result.groups.index(group) // GROUPS_PER_FIGURE * GROUPS_PER_FIGURE
        reference = [self.result.reference] * (self.result.reference != REST)
        return [*self.result.groups[first : first + GROUPS_PER_FIGURE], *reference]

    def top_genes(self, groups: list[str], count: int) -> dict[str, list[int]]:
        """Return each tested group's first genes that are higher, or lower if that was asked."""
        sign = -1 if self.options.direction == "down" else 1
        tables = (
            (group, self.ranked(group)) for group in groups if group in self.result.group_sizes
        )
        return {
            name: genes[sign * of["scores"] > 0][:count].tolist() for name, (genes, of) in tables
        }

    def levels(self, group: str | None, genes: list[int]) -> tuple[Floats, Floats]:
        """Return the genes' means and shares expressing in a group, or in all untested cells."""
        sums = statistics_of(self.result).sums
        parts = sums.totals[:, genes], sums.records["nonzero"][:, genes], sums.contrast.row_sizes
        row = sums.contrast.groups.get(group or "", 0)
        total, nonzero, size = (
            each[0] - each[1:].sum(axis=0) if group is None else each[row] for each in parts
        )
        return np.where(nonzero > 0, total, 0) / size, self.shares(nonzero / size)

    def shares(self, nonzero: Floats) -> Floats:
        """Return shares of non-zero values as shares expressing, which scaled data lacks."""
        return nonzero if self.treatment.has_effects else np.full_like(nonzero, np.nan)

    @property
    def treatment(self) -> Treatment:
        return statistics_of(self.result).treatment

    def cells_of(self, group: str) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.labels.codes == self.labels.names.index(group)
        return found

    @cached_property
    def included(self) -> NDArray[np.bool_]:
        """Mark the cells that took part in the test."""
        found: NDArray[np.bool_] = statistics_of(self.result).sums.contrast.cell_groups != EXCLUDED
        return found

    @cached_property
    def untested(self) -> NDArray[np.bool_]:
        """Mark the cells that count only among the rest."""
        is_rest = statistics_of(self.result).sums.contrast.cell_groups == 0
        found: NDArray[np.bool_] = is_rest & (self.result.reference == REST)
        return found

    async def values(self, gene: int, group: str, report: Report) -> NDArray[np.float32]:
        """Read a gene, and with it the top genes of this group and of those beside it."""
        tops = self.top_genes(self.groups_beside(group), _TOP_GENES_KEPT)
        in_turn = chain.from_iterable(zip_longest(*tops.values(), fillvalue=gene))
        return await self.read(gene, [*tops[group][:10], *in_turn], report)

    async def read(self, gene: int, likely: Sequence[int], report: Report) -> NDArray[np.float32]:
        """Return a gene's value in every cell. A pass over the file keeps `likely` genes too."""
        return await self.matrices.read(self.expression, self.treatment, gene, likely, report)
