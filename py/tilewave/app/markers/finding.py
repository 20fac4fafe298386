"""A finished marker run, with what its views need to know about it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tilewave.app.markers.matrices import Matrices
from tilewave.app.wording import file_name
from tilewave.core.expression import Expression
from tilewave.core.labels import Labels
from tilewave.formats.expression.file import ExpressionFile
from tilewave.markers.input.reader import Report
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.options import REST, MarkerOptions
from tilewave.markers.result import MarkerResult, statistics_of

# A folder named pbmc_v3.1 has none.
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,4}(\.gz)?$")
_DESIGN = {"sample": "samples by", "pair": "paired by", "within": "within", "block": "batches by"}


def stem_of(name: str) -> str:
    return _SUFFIX.sub("", name)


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
    # How the cells were picked, where the column is a selection.
    picked: str = ""

    def __str__(self) -> str:
        within = "" if self.subset is None else ", where {} is {}".format(*self.subset)
        within = f" ({self.picked})" * bool(self.picked) + within
        against = "the rest" if self.reference == REST else self.reference
        labels = f", with labels from {' and '.join(self.tables)}" if self.tables else ""
        design = "".join(f", {_DESIGN[option]} {name}" for option, name in self.design.items())
        return (
            f"{self.data}, matrix {self.matrix}, grouped by {self.column}{within}, "
            f"against {against}{design}{labels}"
        )

    def file_name(self, *contents: str, suffix: str) -> str:
        files = map(stem_of, (self.data, *self.tables))
        choices = self.matrix, f"by {self.column}", "=".join(self.subset or ())
        test = f"vs {self.reference}", *map("=".join, self.design.items())
        return file_name(*files, *choices, *test, *contents, suffix=suffix)


@dataclass(frozen=True)
class Finding:
    """`labels` are those of `column`, restricted to the subset if there was one.

    `within` has the labels of that option as they were tested, and `caveat` is a selection's.
    """

    source: ExpressionFile
    expression: Expression
    column: str
    labels: Labels
    options: MarkerOptions
    result: MarkerResult
    origin: MarkerOrigin
    matrices: Matrices = field(default_factory=Matrices)
    unit: str = "Expression"
    within: Labels | None = None
    caveat: str = ""

    @property
    def treatment(self) -> Treatment:
        return statistics_of(next(iter(self.result.within.values()), self.result)).treatment

    async def read(self, gene: int, likely: Sequence[int], report: Report) -> NDArray[np.float32]:
        """Return a gene's value in every cell. A pass over the file keeps `likely` genes too."""
        return await self.matrices.read(self.expression, self.treatment, gene, likely, report)
