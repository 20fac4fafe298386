"""What a marker run returns."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import require_choice
from tilewave.core.plurals import counted
from tilewave.core.run import RunInfo
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.markers.table.builder import STATISTICS, Statistics, Tables

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("group", "names", *STATISTICS)


class MarkerResult:
    """Each tested group's genes, best first.

    It holds compact sums, and derives a group's statistics whenever they are asked for.

    Attributes:
        groups: The tested groups.
        group_sizes: The number of cells in each.
        reference: What they were compared with: "rest", or a group.
        gene_names: Every gene, in the matrix's order.
        summary: One line on what was done to the data: its scale, and cells that were left out.
        normalized: Whether the values were counts that the run normalised.
        warnings: What deserves a look, a sentence or two each.
        run: The backend, adapter, memory budget and time.
        mode: "standard", "streaming" or "chunked".
        sort: "bitonic" or "radix", or "numpy" on the cpu backend.
    """

    def __init__(
        self,
        statistics: Statistics,
        gene_names: Sequence[str],
        run: RunInfo,
        mode: str,
        sort: str,
        warnings: Sequence[str],
    ) -> None:
        contrast = statistics.contrast
        self._statistics = statistics
        self._rows = {group: row for row, group in enumerate(contrast.groups, 1)}
        self.groups = contrast.groups
        self.group_sizes = {
            group: int(contrast.row_sizes[row]) for group, row in self._rows.items()
        }
        self.reference = contrast.reference
        self.summary = " ".join(filter(None, [statistics.treatment.summary, contrast.summary]))
        self.normalized = statistics.treatment.normalizes
        self.gene_names = np.array(gene_names, object)
        self.run, self.mode, self.sort, self.warnings = run, mode, sort, tuple(warnings)

    def table(self, group: object) -> dict[str, NDArray[Any]]:
        """Return one group's columns as NumPy arrays."""
        require_choice("group", str(group), self._rows)
        top, columns = self._statistics.of_row(self._rows[str(group)])
        return {"names": self.gene_names[top], **columns}

    def to_pandas(self, group: object = None) -> "pd.DataFrame":
        """Return one group's table, or those of all groups one under another."""
        import pandas as pd

        if group is not None:
            table = self.table(group)
            labels = np.array([str(group)], object).repeat(len(table["names"]))
            return pd.DataFrame({"group": labels, **table}, copy=False)
        tables = list(self._labelled_tables())
        columns = {name: np.concatenate([table[name] for table in tables]) for name in COLUMNS}
        return pd.DataFrame(columns, copy=False)

    def csv_chunks(self) -> Iterator[str]:
        """Yield the CSV of all groups in pieces, so that it is never in memory whole."""
        return csv_chunks(COLUMNS, self._labelled_tables())

    def _labelled_tables(self) -> Iterator[dict[str, NDArray[Any]]]:
        groups = np.array([self.reference, *self.groups], object)
        for tables, columns in all_tables(self):
            yield {"group": groups[tables.rows].repeat(tables.lengths), **columns}

    def __repr__(self) -> str:
        return (
            f"<MarkerResult: {counted(len(self.groups), 'group')} against {self.reference}, "
            f"{counted(len(self.gene_names), 'gene')}, on {self.run.backend} ({self.run.adapter})>"
        )


def statistics_of(result: MarkerResult) -> Statistics:
    """Return the sums behind a result, which are no part of its public face."""
    return result._statistics


def all_tables(result: MarkerResult) -> Iterator[tuple[Tables, dict[str, NDArray[Any]]]]:
    """Yield the groups' tables a block at a time, each block with the columns of `table`."""
    for tables in result._statistics.of_all_rows():
        # Names need the GIL, so threads would gain nothing by taking them.
        yield tables, {"names": result.gene_names[tables.genes], **tables.columns}
