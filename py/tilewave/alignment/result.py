"""What an Align run returns."""

from collections.abc import Callable, Coroutine, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from tilewave.alignment.changes.clone import Clone, are_reads
from tilewave.alignment.changes.report import ChangeReport
from tilewave.alignment.changes.writers import change_table, vcf_chunks
from tilewave.alignment.options import CHANGE_FORMATS, FORMATS, AlignOptions
from tilewave.alignment.scoring.scores import Scoring
from tilewave.core.errors import InputError, require_choice
from tilewave.core.hits import Hit
from tilewave.core.plurals import counted
from tilewave.core.run import RunInfo
from tilewave.core.sequences import Record
from tilewave.formats.alignments import tables as hit_tables
from tilewave.formats.alignments.emboss import PairHeader, pair_chunks
from tilewave.formats.alignments.sam import sam_chunks
from tilewave.formats.tables.csv_writer import csv_chunks
from tilewave.runtime.blocking import require_blocking, wait, warn_caller

if TYPE_CHECKING:
    import pandas as pd


class AlignResult(Sequence[Hit]):
    """The hits of a run, in the order of the queries, and each query's best first.

    Attributes:
        alphabet: "dna", "protein" or "text".
        translated: "query" or "target" if that side is DNA that was searched as protein, else None.
        scoring: The `scheme`, the `matrix` or `match` and `mismatch`, and the `gap_open` and
            `gap_extend` used. The classic scheme has `skip` and `terminus` instead of gap costs.
        mode: "local", "global" or "semiglobal".
        evalue_note: Why the hits have no E-values, or "" if they have.
        nothing_note: Why there are no hits, or "" if there are.
        warnings: What deserves a look, a sentence or two each.
        run: The backend, adapter, memory budget and time.
    """

    def __init__(
        self,
        hits: list[Hit],
        further_parts: list[Hit],
        queries: Sequence[Record],
        targets: Sequence[Record],
        scoring: Scoring,
        options: AlignOptions,
        evalue_note: str,
        nothing_note: str,
        warnings: Sequence[str],
        run: RunInfo,
        find_all: "Callable[[], Coroutine[Any, Any, AlignResult]] | None" = None,
    ) -> None:
        self._find_all = find_all
        self._all: AlignResult | None = None
        self._hits, self._queries, self._targets, self._scoring = hits, queries, targets, scoring
        self._further_parts, self._options = further_parts, options
        self.alphabet, self.scoring, self.mode = scoring.alphabet, scoring.info, options.mode
        self.translated = scoring.translated
        self.evalue_note, self.nothing_note = evalue_note, nothing_note
        self.warnings, self.run = tuple(warnings), run

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self._hits[index]

    def __len__(self) -> int:
        return len(self._hits)

    def to_pandas(self) -> "pd.DataFrame":
        """Return a row for each hit, with the columns of the TSV format."""
        import pandas as pd

        return pd.DataFrame(hit_tables.hit_table(self._hits))

    def changes(self) -> "pd.DataFrame":
        """Return what changed from each target to each query, as the format "changes" has it.

        If a query of over 50,000 bases has letters left over, all its alignments are found first.
        """
        import pandas as pd

        require_writable("changes", self._scoring)
        report = self._complete_report()
        warn_caller(report.doubts())
        return pd.DataFrame(change_table(report))

    def _complete_report(self) -> ChangeReport:
        if self._find_all and self._all is None:
            require_blocking("align")
            wait(find_every_piece(self))
        return (self._all or self)._report

    @property
    def verdict(self) -> str:
        """What several reads say of their clone, a sentence a line, or "" for other input."""
        return "\n".join(self._clone.verdict()) if self._clone else ""

    @cached_property
    def _report(self) -> ChangeReport:
        hits = self._hits + self._further_parts
        return ChangeReport(hits, self._queries, self._targets, self.alphabet, self._options)

    @cached_property
    def _clone(self) -> Clone | None:
        is_apt = self.alphabet == "dna" and self.mode != "global" and not self._scoring.classic
        # Without qualities, sequences of which every block is wanted are contigs.
        is_apt &= self._options.alignments != "all" or self._queries[0].quality is not None
        if is_apt and are_reads(self._queries, self._targets, self._hits):
            return Clone(self._report)
        return None

    def text_chunks(self, format: str = "pair") -> Iterator[str]:
        """Yield the result in pieces of text.

        The hits are written as "pair", "tsv", "blast6", "paf", "sam" or "csv", and what changed as
        "changes" or "vcf".
        """
        require_writable(format, self._scoring)
        if format in CHANGE_FORMATS:
            report = self._complete_report()
            return (
                vcf_chunks(report) if format == "vcf" else csv_chunks([change_table(report)], "\t")
            )
        scoring, costs = self._scoring, self._scoring.costs
        remark = f"Scored by the {scoring}" if scoring.classic else ""
        if format == "pair":
            gap_open, gap_extend = costs.gap_open / scoring.scale, costs.gap_extend / scoring.scale
            header = PairHeader(self.mode, scoring.label, gap_open, gap_extend, remark)
            return pair_chunks(self._hits, header, scoring.similar_pairs)
        hits = self._hits
        if format in ("sam", "paf"):
            hits = sorted(hits + self._further_parts, key=lambda hit: hit.query_index)
        if format == "sam":
            return sam_chunks(hits, self._queries, self._targets, remark)
        return hit_tables.WRITERS[format](hits)

    def __repr__(self) -> str:
        return (
            f"<AlignResult: {counted(len(self), self.mode + ' hit')}; "
            f"{self.scoring}; on {self.run.backend} ({self.run.adapter})>"
        )


def similar_pairs_of(result: AlignResult) -> frozenset[str]:
    """Return the pairs of letters that score above 0, which are no part of its public face."""
    return result._scoring.similar_pairs


async def find_every_piece(result: AlignResult) -> None:
    """Make ready the changes of long queries. That takes a search, which few runs need."""
    if result._find_all and result._all is None:
        result._all = await result._find_all()


def changes_of(result: AlignResult) -> ChangeReport:
    return result._report


def clone_of(result: AlignResult) -> Clone | None:
    return result._clone


def scoring_of(result: AlignResult) -> Scoring:
    return result._scoring


def require_writable(format: str, scoring: Scoring) -> None:
    """Refuse a format that cannot hold what is aligned."""
    require_choice("format", format, FORMATS)
    if format in ("sam", "vcf") and scoring.alphabet != "dna":
        raise InputError(
            f"{format.upper()} holds only DNA, and this is aligned as {scoring.alphabet}. Choose "
            "another format."
        )
    if format == "changes" and scoring.translated:
        raise InputError("Changes are not listed between DNA and a protein. Choose another format.")
