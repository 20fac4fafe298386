"""What a run's tables follow from, for each of the tests of cells."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.methods.rank_sum import rank_sum_test
from tilewave.markers.methods.van_elteren import BatchTotals
from tilewave.markers.options import MarkerOptions
from tilewave.markers.sums.group_sums import GroupSums
from tilewave.markers.table.builder import GroupTables, build_tables
from tilewave.markers.table.fold_changes import effects


@dataclass(frozen=True)
class Statistics:
    """The rank-sum test's. Under other tests, `sums` has only totals and non-zeros, for figures."""

    test: ClassVar[str] = "wilcoxon"

    sums: GroupSums
    options: MarkerOptions
    treatment: Treatment

    def tables(self, rows: range) -> GroupTables:
        """Return the tables of these rows of the sums."""
        sums, conventions = self.sums.compare(rows, self.options.genes), self.options.conventions
        found = effects(*sums.sides(), conventions, self.treatment)
        return build_tables(rows, found | rank_sum_test(sums, conventions), self.options)

    def of_group(self, group: str) -> tuple[NDArray[np.intp], dict[str, Floats]]:
        """Return a tested group's top genes, best first, and their statistics by column."""
        row = self.sums.contrast.groups[group]
        tables = self.tables(range(row, row + 1))
        return tables.genes, tables.columns


@dataclass(frozen=True)
class BatchStatistics(Statistics):
    test: ClassVar[str] = "van-elteren"

    batches: BatchTotals

    def tables(self, rows: range) -> GroupTables:
        groups = slice(rows.start - 1, rows.stop - 1)
        found = effects(*self.batches.sides(groups), self.options.conventions, self.treatment)
        return build_tables(rows, found | self.batches.test(groups), self.options)
