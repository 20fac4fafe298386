"""The tables of a test of samples, and the samples' own numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tilewave.core.matrix import Floats
from tilewave.markers.methods.voom.steps import VoomFit, log_cpm
from tilewave.markers.samples.layout import Pseudobulks, SampleComparison
from tilewave.markers.samples.summing import CountSums
from tilewave.markers.statistics import Statistics
from tilewave.markers.table.builder import GroupTables, build_tables, stacked

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class SampleStatistics(Statistics):
    """`tests` has each tested group's samples and what voom made of them."""

    test: ClassVar[str] = "voom"

    pseudobulks: Pseudobulks
    count_sums: CountSums
    tests: dict[str, tuple[SampleComparison, VoomFit]]

    def tables(self, rows: range) -> GroupTables:
        """Each group has the genes that passed its own expression filter."""
        groups = list(self.tests)
        return stacked([self._table(groups[row - 1], row) for row in rows])

    def _table(self, group: str, row: int) -> GroupTables:
        samples, fit = self.tests[group]
        nonzero = samples.add_up(self.count_sums.nonzero)[fit.genes]

        def share(side: NDArray[np.bool_]) -> Floats:
            shares: Floats = nonzero[:, side].sum(axis=1) / samples.n_cells[side].sum()
            return shares

        own = samples.design.is_in_group
        found = fit.columns | {"pct_nz_group": share(own), "pct_nz_reference": share(~own)}
        as_rows = {name: column[None] for name, column in found.items()}
        table = build_tables(range(row, row + 1), as_rows, self.options)
        return replace(table, genes=fit.genes[table.genes])

    def sample_values(self, gene: int, group: str) -> Columns:
        """Return a row for each sample of a group's test, with the gene's value as tested."""
        samples, fit = self.tests[group]
        (counts,) = samples.add_up(self.count_sums.counts[:, gene : gene + 1])
        sides = np.array([self.sums.contrast.reference, group], object)
        return {
            "sample": np.array(samples.names, object),
            "group": sides[samples.design.is_in_group.astype(np.intp)],
            "pair": np.array(samples.pairs or [""] * len(counts), object),
            "cells": samples.n_cells,
            "counts": counts,
            "log2_cpm": log_cpm(counts, fit.library_sizes),
        }


def sample_sums(
    parts: Mapping[str | None, SampleStatistics], gene_names: NDArray[Any]
) -> tuple[Columns, Columns]:
    """Return the whole counts of each pseudobulk that was tested, and a row on each.

    `parts` are by their value of `within`, or None.
    """
    counts: Columns = {"gene": gene_names}
    rows: list[dict[str, Any]] = []
    for value, part in parts.items():
        used = np.unique(np.concatenate([m for of, _ in part.tests.values() for m in of.members]))
        described = list(map(part.pseudobulks.describe, used))
        is_split = len({each["sample"] for each in described}) < len(described)
        for pseudobulk, row in zip(used, described, strict=True):
            row |= {} if value is None else {"within": value}
            words = [row["sample"], is_split and row["group"], value]
            name = "_".join(word for word in words if word)
            while name in counts:
                name += "_"
            counts[name] = np.rint(part.count_sums.counts[pseudobulk]).astype(np.int64)
            rows.append({"name": name, **row, "cells": int(part.pseudobulks.n_cells[pseudobulk])})
    types = dict.fromkeys(rows[0], np.dtype(object)) | {"cells": np.dtype(np.int64)}
    return counts, {key: np.array([row[key] for row in rows], of) for key, of in types.items()}
