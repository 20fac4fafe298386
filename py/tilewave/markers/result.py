"""What a marker run returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, require_choice
from tilewave.core.plurals import counted
from tilewave.core.run import Progress, RunInfo
from tilewave.formats.tables.csv_writer import ColumnsByName, csv_chunks
from tilewave.host.threads import map_in_order
from tilewave.markers.samples.statistics import Columns, SampleStatistics, sample_sums
from tilewave.markers.statistics import Statistics
from tilewave.markers.table.builder import GroupTables
from tilewave.markers.table.overview import count_moved

if TYPE_CHECKING:
    import pandas as pd

# Tables are made a block of groups at a time, on several threads. Smaller blocks stay in the
# cache, and larger ones wait for the GIL less often.
_FEWEST_RECORDS, _MOST_RECORDS = 1 << 17, 3 << 16
_MAX_THREADS = 12
_KEPT_BYTES = 30 << 20


@dataclass(frozen=True)
class Outcome:
    """What a run has to tell beside its statistics. `left_out` tells of unlabelled cells."""

    gene_names: Sequence[str]
    run: RunInfo
    mode: str
    sort: str
    left_out: str
    warnings: Sequence[str]


class MarkerResult:
    """Each tested group's genes, best first.

    It holds compact sums, and derives a group's statistics whenever they are asked for.

    Attributes:
        test: "wilcoxon", "van-elteren" with `block`, or "voom" with `sample`.
        groups: The tested groups.
        group_sizes: The number of cells in each.
        reference: What they were compared with: "rest", or a group.
        within: The result in each value of `within`. Every table then has that column too.
        gene_names: Every gene, in the matrix's order.
        summary: One line on what was done to the data: its scale, and cells that were left out.
        normalized: Whether the values were counts that the run normalised.
        warnings: What deserves a look, a sentence or two each.
        run: The backend, adapter, memory budget and time.
        mode: "standard", "streaming" or "chunked".
        sort: "bitonic" or "radix", "numpy" on the cpu backend, or "none" for samples.
    """

    def __init__(self, parts: Mapping[str | None, Statistics], outcome: Outcome) -> None:
        self._parts, self._left_out = dict(parts), outcome.left_out
        first = next(iter(parts.values()))
        self.test, self.reference = first.test, first.sums.contrast.reference
        self.group_sizes: dict[str, int] = {}
        for contrast in (part.sums.contrast for part in parts.values()):
            for group, size in zip(contrast.groups, contrast.row_sizes[1:].tolist(), strict=True):
                self.group_sizes[group] = self.group_sizes.get(group, 0) + size
        self.groups = tuple(self.group_sizes)
        sentences = first.treatment.summary, design_of(self), outcome.left_out
        self.summary = " ".join(filter(None, sentences))
        self.normalized = first.treatment.normalizes
        self.gene_names = np.array(outcome.gene_names, object)
        self.run, self.mode, self.sort = outcome.run, outcome.mode, outcome.sort
        self.warnings = tuple(outcome.warnings)
        self.within = {
            value: MarkerResult({None: part}, outcome)
            for value, part in parts.items()
            if value is not None
        }

    def table(self, group: object) -> dict[str, NDArray[Any]]:
        """Return one group's columns as NumPy arrays."""

        def table_in(part: Statistics) -> Columns:
            top, columns = part.of_group(str(group))
            return {"names": self.gene_names[top], **columns}

        return _joined({value: table_in(part) for value, part in self._parts_with(group).items()})

    def to_pandas(self, group: object = None) -> "pd.DataFrame":
        """Return one group's table, or those of all groups one under another."""
        import pandas as pd

        if group is not None:
            table = self.table(group)
            labels = np.array([str(group)], object).repeat(len(table["names"]))
            return pd.DataFrame({"group": labels, **table}, copy=False)
        return pd.DataFrame(_stacked(all_columns(self)), copy=False)

    def csv_chunks(self) -> Iterator[str]:
        """Yield the CSV of all groups in pieces, so that it is never in memory whole."""
        return csv_chunks(all_columns(self))

    def overview(self) -> dict[str, NDArray[Any]]:
        """Return a row for each group, in each value of `within`: the genes tested, up and down.

        A gene counts at an adjusted p of 0.05, or within `max_padj` and `min_logfc` if given.
        """
        return _joined({value: count_moved(part) for value, part in self._parts.items()})

    def sample_values(self, gene: object, group: object = None) -> dict[str, NDArray[Any]]:
        """Return a gene's counts and log2 CPM in each sample of a group's test, or the first's."""
        group = self.groups[0] if group is None else str(group)
        parts = _of_samples(self._parts_with(group))
        found = np.flatnonzero(self.gene_names == str(gene))
        if not len(found):
            raise InputError(f"There is no gene {str(gene)!r}. Choose one of gene_names.")
        return _joined({at: part.sample_values(found[0], group) for at, part in parts.items()})

    def sample_sums(self) -> tuple[dict[str, NDArray[Any]], dict[str, NDArray[Any]]]:
        """Return the tables that DESeq2 and edgeR take: genes x samples, and a row a sample."""
        return sample_sums(_of_samples(self._parts), self.gene_names)

    def _parts_with(self, group: object) -> dict[str | None, Statistics]:
        require_choice("group", str(group), self.group_sizes)
        return {at: of for at, of in self._parts.items() if str(group) in of.sums.contrast.groups}

    def __repr__(self) -> str:
        return (
            f"<MarkerResult: {counted(len(self.groups), 'group')} against {self.reference}, "
            f"{counted(len(self.gene_names), 'gene')}, on {self.run.backend} ({self.run.adapter})>"
        )


def design_of(result: MarkerResult) -> str:
    """Return the summary's sentence on samples, pairs or batches, if it has one."""
    parts = list(result._parts.values())
    options = parts[0].options
    if options.block is not None:
        return f"Cells were ranked within each value of {options.block!r}."
    tests = [of for p in parts if isinstance(p, SampleStatistics) for of, _ in p.tests.values()]
    if not tests:
        return ""
    n_paired, by = sum(bool(test.pairs) for test in tests), options.pair or options.sample
    pairing = f"paired by {by!r}" if n_paired else "unpaired"
    pairing += " where most are on both sides" * (0 < n_paired < len(tests))
    sides = np.array([np.bincount(test.design.is_in_group)[::-1] for test in tests])
    own, other = ("\N{EN DASH}".join(map(str, sorted({min(n), max(n)}))) for n in sides.T.tolist())
    return f"The test compared {own} samples with {other}, {pairing}."


def _of_samples(parts: Mapping[str | None, Statistics]) -> dict[str | None, SampleStatistics]:
    found = {value: part for value, part in parts.items() if isinstance(part, SampleStatistics)}
    if not found:
        raise InputError("This run tested cells, so it has no samples. Name their column (sample).")
    return found


def _with_value(table: Columns, value: str | None) -> Columns:
    if value is None:
        return table
    return table | {"within": np.array([value], object).repeat(len(next(iter(table.values()))))}


def _joined(tables: Mapping[str | None, Columns]) -> Columns:
    """Put the parts' tables one under another."""
    return tables.get(None) or _stacked(_with_value(table, at) for at, table in tables.items())


def _stacked(tables: Iterable[ColumnsByName]) -> Columns:
    listed = list(tables)
    return {name: np.concatenate([table[name] for table in listed]) for name in listed[0]}


def statistics_of(result: MarkerResult) -> Statistics:
    """Return the sums behind a result, or behind one of `within`. They are not public."""
    return result._parts[None]


def left_out_of(result: MarkerResult) -> str:
    """Return the end of the summary, on the unlabelled cells."""
    return result._left_out


def all_tables(result: MarkerResult) -> Iterator[tuple[GroupTables, dict[str, NDArray[Any]]]]:
    """Yield the groups' tables a block at a time, each block with the columns of `table`."""
    # glibc hands freed memory back to the system, and touching it again is slow. Once it has seen
    # a large array freed, it keeps up to twice as much (mallopt(3)), which a block's arrays fit in.
    np.empty(_KEPT_BYTES, np.uint8)
    sums = statistics_of(result).sums
    per_thread = sums.records.size // _MAX_THREADS
    blocks = sums.row_blocks(min(max(per_thread, _FEWEST_RECORDS), _MOST_RECORDS))
    for tables in map_in_order(statistics_of(result).tables, blocks, _MAX_THREADS):
        # Names need the GIL, so threads would gain nothing by taking them.
        yield tables, {"names": result.gene_names[tables.genes], **tables.columns}


def all_columns(
    result: MarkerResult, progress: Callable[[Progress], None] = lambda _: None
) -> Iterator[ColumnsByName]:
    """Yield the same blocks as they are written out, with each row's group."""
    parts: dict[str | None, MarkerResult] = dict(result.within.items()) or {None: result}
    n_groups, n_done = sum(len(part.groups) for part in parts.values()), 0
    for value, part in parts.items():
        groups = np.array([part.reference, *part.groups], object)
        for tables, columns in all_tables(part):
            # This goes by groups, since with filters the number of rows is known only at the end.
            progress(Progress("Writing the CSV", n_done / n_groups))
            n_done += len(tables.rows)
            yield _with_value(
                {"group": groups[tables.rows].repeat(tables.lengths), **columns}, value
            )
