"""What a marker run returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import require_choice
from tilewave.core.matrix import Floats
from tilewave.core.plurals import counted
from tilewave.core.run import Progress, RunInfo
from tilewave.formats.tables.csv_writer import ColumnsByName, csv_chunks
from tilewave.host.threads import map_in_order
from tilewave.markers.input.treatment import Treatment
from tilewave.markers.options import MarkerOptions
from tilewave.markers.presets import Conventions
from tilewave.markers.sums.group_sums import Comparison, GroupSums
from tilewave.markers.table.builder import GroupTables, build_tables
from tilewave.markers.table.fold_changes import effects

if TYPE_CHECKING:
    import pandas as pd

# Tables are made a block of groups at a time, on several threads. Smaller blocks stay in the
# cache, and larger ones wait for the GIL less often.
_FEWEST_RECORDS, _MOST_RECORDS = 1 << 17, 3 << 16
_MAX_THREADS = 12
_KEPT_BYTES = 30 << 20


@dataclass(frozen=True)
class Statistics:
    """A run's sums, and all else that its tables follow from."""

    sums: GroupSums
    test: Callable[[Comparison, Conventions], dict[str, Floats]]
    options: MarkerOptions
    treatment: Treatment

    def tables(self, rows: range) -> GroupTables:
        """Return the tables of these rows of the sums. A test may bring its own fold changes."""
        sums, conventions = self.sums.compare(rows, self.options.genes), self.options.conventions
        found = effects(sums, conventions, self.treatment) | self.test(sums, conventions)
        return build_tables(rows, found, self.options)

    def of_group(self, group: str) -> tuple[NDArray[np.intp], dict[str, Floats]]:
        """Return a tested group's top genes, best first, and their statistics by column."""
        row = self.sums.contrast.groups[group]
        tables = self.tables(range(row, row + 1))
        return tables.genes, tables.columns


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
        contrast = statistics.sums.contrast
        self._statistics = statistics
        self.groups = tuple(contrast.groups)
        self.group_sizes = dict(zip(self.groups, contrast.row_sizes[1:].tolist(), strict=True))
        self.reference = contrast.reference
        self.summary = " ".join(filter(None, [statistics.treatment.summary, contrast.summary]))
        self.normalized = statistics.treatment.normalizes
        self.gene_names = np.array(gene_names, object)
        self.run, self.mode, self.sort, self.warnings = run, mode, sort, tuple(warnings)

    def table(self, group: object) -> dict[str, NDArray[Any]]:
        """Return one group's columns as NumPy arrays."""
        require_choice("group", str(group), self._statistics.sums.contrast.groups)
        top, columns = self._statistics.of_group(str(group))
        return {"names": self.gene_names[top], **columns}

    def to_pandas(self, group: object = None) -> "pd.DataFrame":
        """Return one group's table, or those of all groups one under another."""
        import pandas as pd

        if group is not None:
            table = self.table(group)
            labels = np.array([str(group)], object).repeat(len(table["names"]))
            return pd.DataFrame({"group": labels, **table}, copy=False)
        tables = list(all_columns(self))
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return pd.DataFrame(columns, copy=False)

    def csv_chunks(self) -> Iterator[str]:
        """Yield the CSV of all groups in pieces, so that it is never in memory whole."""
        return csv_chunks(all_columns(self))

    def __repr__(self) -> str:
        return (
            f"<MarkerResult: {counted(len(self.groups), 'group')} against {self.reference}, "
            f"{counted(len(self.gene_names), 'gene')}, on {self.run.backend} ({self.run.adapter})>"
        )


def statistics_of(result: MarkerResult) -> Statistics:
    """Return the sums behind a result, which are no part of its public face."""
    return result._statistics


def all_tables(result: MarkerResult) -> Iterator[tuple[GroupTables, dict[str, NDArray[Any]]]]:
    """Yield the groups' tables a block at a time, each block with the columns of `table`."""
    # glibc hands freed memory back to the system, and touching it again is slow. Once it has seen
    # a large array freed, it keeps up to twice as much (mallopt(3)), which a block's arrays fit in.
    np.empty(_KEPT_BYTES, np.uint8)
    sums = result._statistics.sums
    per_thread = sums.records.size // _MAX_THREADS
    blocks = sums.row_blocks(min(max(per_thread, _FEWEST_RECORDS), _MOST_RECORDS))
    for tables in map_in_order(result._statistics.tables, blocks, _MAX_THREADS):
        # Names need the GIL, so threads would gain nothing by taking them.
        yield tables, {"names": result.gene_names[tables.genes], **tables.columns}


def all_columns(
    result: MarkerResult, progress: Callable[[Progress], None] = lambda _: None
) -> Iterator[ColumnsByName]:
    """Yield the same blocks as they are written out, with each row's group."""
    groups = np.array([result.reference, *result.groups], object)
    for tables, columns in all_tables(result):
        # This goes by groups, since with filters the number of rows is known only at the end.
        progress(Progress("Writing the CSV", (tables.rows.start - 1) / len(result.groups)))
        yield {"group": groups[tables.rows].repeat(tables.lengths), **columns}
