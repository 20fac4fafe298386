"""Takes several reads of one target as one clone: what differs, how surely, and what is unread."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tilewave.alignment.changes.ends import DOUBLE_PEAKS
from tilewave.alignment.changes.pair import SURE_QUALITY
from tilewave.alignment.changes.records import (
    LOW_QUALITY,
    MIXED,
    NOT_ALIGNED,
    NOT_COVERED,
    UNKNOWN,
    Change,
    Span,
    outside,
    total_length,
    whole_stretch,
)
from tilewave.alignment.changes.report import ChangeReport
from tilewave.core.errors import list_names
from tilewave.core.hits import Hit
from tilewave.core.plurals import counted
from tilewave.core.runs import true_spans
from tilewave.core.sequences import PHRED_OFFSET, Record

MAX_READS = 2_000
MAX_TARGET_LETTERS = 500_000

# Sequences without qualities pass for Sanger reads if they are this long, and this like the target.
_READ_LETTERS, _READ_IDENTITY = range(100, 2_001), 0.95
# Among FASTQ reads, a change in fewer than the first share is their error, and from the second it
# is the clone's.
_NOISE_SHARE, _SURE_SHARE = 0.3, 0.7
# So many good bases that fit nowhere are no accident of base calling.
_STRAY_LETTERS = 30
_MOST_NAMED = 5
_WORST_QUALITY = 7


class CloneFinding(NamedTuple):
    """A change that the `reads` show, by their index, of the `depth` that were read there."""

    change: Change
    reads: list[int]
    depth: int
    is_agreed: bool

    @property
    def support(self) -> str:
        return f"{len(self.reads):,} of {counted(self.depth, 'read')}" if self.depth else ""


def are_reads(queries: Sequence[Record], targets: Sequence[Record], hits: Sequence[Hit]) -> bool:
    """Whether DNA queries look like reads of one molecule, for which the target is the plan."""
    if len(targets) > 1 or len(queries) > MAX_READS or len(targets[0].letters) > MAX_TARGET_LETTERS:
        return False
    real = [hit for hit in hits if not hit.by_chance]
    if not real or any(query.trace for query in queries):
        return bool(real)
    if len(queries) < 2 or all(query.quality is not None for query in queries):
        return len(queries) > 1
    lengths = [len(query.letters) for query in queries]
    is_part = 5 * max(lengths) <= 4 * len(targets[0].letters)
    is_alike = np.median([hit.identity for hit in real]) >= _READ_IDENTITY
    return bool(is_part and is_alike and all(length in _READ_LETTERS for length in lengths))


class Clone:
    """`depth` counts the reads at each base. Under `least_depth`, a base counts as not covered."""

    def __init__(self, report: ChangeReport) -> None:
        self._report = report
        self.target, self.annotation = report.target_side(0), report.annotation(0)
        self.reads = {each.query: each for each in report.listings if each.query is not None}
        self._is_noisy = all(each.quality and not each.trace for each in report.queries)
        self.least_depth = self._least_depth()
        steps = np.zeros(len(self.target) + 1, np.int32)
        self._spans = np.array(
            [(*span, index) for index, each in self.reads.items() for span in each.read_spans()],
            np.int64,
        ).reshape(-1, 3)
        np.add.at(steps, self._spans[:, 0], 1)
        np.add.at(steps, self._spans[:, 1], -1)
        self.depth = np.cumsum(steps[:-1])
        self.uncovered: list[Span] = list(
            map(tuple, true_spans(self.depth < self.least_depth).tolist())
        )
        self.findings = sorted([*self._differences(), *self._unknowns()], key=lambda f: f.change)

    @property
    def state(self) -> str:
        """One of "differs", "unsure", "partly" and "matches"."""
        if self._agreed:
            return "differs"
        if self._disputed or self._strays or self._doubled or self._unplaced_traces:
            return "unsure"
        return "partly" if self.uncovered else "matches"

    def verdict(self) -> list[str]:
        """Return the verdict, and then a sentence on each thing that it rests on."""
        name, length = self.target.record.name, len(self.target)
        n_read = length - total_length(self.uncovered)
        places = counted(len(self._agreed), "place")
        lines = [
            {
                "differs": f"The clone differs from {name} at {places}.",
                "unsure": f"The reads do not settle whether the clone matches {name}.",
                "partly": f"The clone matches {name} where it was read, which is not everywhere.",
                "matches": f"The clone matches {name} from end to end.",
            }[self.state if n_read else "unsure"]
        ]
        for title, findings in (("Changed", self._agreed), ("Mixed or disputed", self._disputed)):
            if findings:
                lines.append(f"{title}: {_some([_told(each) for each in findings], '; ')}.")
        if self._strays:
            lines.append(
                "Good bases that are not in the target, as another insert would give, are in "
                f"{list_names(self.names(self._strays), _MOST_NAMED)}."
            )
        if self._doubled:
            reads = self.names([each.reads[0] for each in self._doubled])
            lines.append(
                f"Peaks turn double at {self._doubled[0].change.position:,}, as a mixture of two "
                f"templates would give, in {list_names(reads, _MOST_NAMED)}."
            )
        if unplaced := self.names(sorted({*range(len(self._report.queries))} - self.reads.keys())):
            lines.append(
                f"Too poor to use, or from elsewhere: {list_names(unplaced, _MOST_NAMED)}."
            )
        covers = (
            f"{counted(len(self.reads), 'read')} {'covers' if len(self.reads) == 1 else 'cover'}"
        )
        deep = f" at least {self.least_depth} deep" if self.least_depth > 1 else ""
        coverage = f"{covers} {n_read:,} of {length:,} bases{deep}."
        if self.uncovered:
            longest = sorted(self.uncovered, key=lambda span: span[0] - span[1])
            longest[:_MOST_NAMED] = sorted(longest[:_MOST_NAMED])
            coverage += f" Not covered: {_some(list(map(_span_words, longest)), ', ')}."
        return [*lines, coverage]

    @property
    def _agreed(self) -> list[CloneFinding]:
        return [each for each in self.findings if each.is_agreed]

    @property
    def _disputed(self) -> list[CloneFinding]:
        return [f for f in self.findings if not f.is_agreed and f.change.kind != UNKNOWN]

    @property
    def _strays(self) -> list[int]:
        found = (each.reads for each in self.findings if each.change.effect == NOT_ALIGNED)
        return sorted({read for reads in found for read in reads})

    @property
    def _doubled(self) -> list[CloneFinding]:
        return [each for each in self.findings if each.change.effect == DOUBLE_PEAKS]

    @property
    def _unplaced_traces(self) -> bool:
        """Whether a good read fits nowhere."""
        queries = enumerate(self._report.queries)
        return any(each.trace and each.letters and at not in self.reads for at, each in queries)

    def names(self, reads: Sequence[int]) -> list[str]:
        return [self._report.queries[index].name for index in reads]

    def _least_depth(self) -> int:
        """Return how many reads it takes until less than one shared error is expected in all."""
        if not self._is_noisy:
            return 1
        qualities = "".join((each.quality or "")[:1000] for each in self._report.queries).encode()
        usual = max(
            float(np.median(np.frombuffer(qualities, np.uint8))) - PHRED_OFFSET, _WORST_QUALITY
        )
        return max(math.ceil(10 * math.log10(len(self.target)) / usual), 1)

    def _differences(self) -> Iterator[CloneFinding]:
        carriers: dict[tuple[object, ...], dict[int, Change]] = defaultdict(dict)
        for index, listing in self.reads.items():
            for change in listing.changes:
                if change.kind != UNKNOWN:
                    carriers[change[:5]][index] = change
        candidates, errors = [], []
        for found in carriers.values():
            change = next(iter(found.values()))
            reads = (
                self._reads_across(change) | found.keys()
                if len(found) >= self.least_depth
                else None
            )
            if reads and len(found) >= self._is_noisy * _NOISE_SHARE * len(reads):
                candidates.append((change, found, reads))
            else:
                errors += [(change.start, change.stop, index) for index in found]
        starts, stops, owners = np.array(errors, np.int64).reshape(-1, 3).T
        agreed = []
        for change, found, reads in candidates:
            # An error at the same place disguises the change, so that read has no say.
            garbled = owners[(starts <= change.stop) & (stops >= change.start)].tolist()
            depth, n_voting = len(reads), len(reads.difference(garbled) | found.keys())
            share = _SURE_SHARE if self._is_noisy else 1
            if len(found) >= share * n_voting and change.kind != MIXED:
                bare = change if change.is_rearrangement else Change(*change[:5])
                agreed.append(CloneFinding(bare, list(found), depth, True))
            else:
                yield CloneFinding(change, list(found), depth, False)
        # Two changes in one codon may come from different reads.
        changes = self.annotation.describe([each.change for each in agreed])
        yield from (each._replace(change=new) for each, new in zip(agreed, changes, strict=True))

    def _reads_across(self, change: Change) -> set[int]:
        """Return the reads that could show a change. A poor base neither shows nor denies it."""
        margin = len(change.ref) != len(change.alt)
        start, stop = max(change.start - margin, 0), min(change.stop + margin, len(self.target))
        starts, stops, owners = self._spans.T
        found = set(owners[(starts <= start) & (stops >= stop)].tolist())
        return {index for index in found if not self._is_poor(index, change.start)}

    def _is_poor(self, read: int, place: int) -> bool:
        record, pair = self._report.queries[read], self.reads[read].pair
        if not (record.trace and record.quality and pair and (found := pair.locate(place))):
            return False
        return ord(record.quality[found[0]]) < SURE_QUALITY

    def _unknowns(self) -> Iterator[CloneFinding]:
        doubts = [
            CloneFinding(change, [index], 0, False)
            for index, listing in self.reads.items()
            for change in listing.changes
            if not self._is_noisy and self._leaves_doubt(change)
        ]
        yield from doubts
        told = [each.change[:2] for each in doubts if each.change.stop > each.change.start]
        spans = [part for span in self.uncovered for part in outside(told, span)]
        rows = self.annotation.describe([whole_stretch(self.target, s, NOT_COVERED) for s in spans])
        yield from (CloneFinding(change, [], 0, False) for change in rows)

    def _leaves_doubt(self, change: Change) -> bool:
        """Whether one read's unknown stretch still matters, beside the other reads."""
        if change.effect == NOT_ALIGNED:
            # A read may run off the end of a linear target, into the vector.
            is_within = self.target.is_circular or 0 < change.start < len(self.target)
            return is_within and len(change.alt.replace("N", "")) >= _STRAY_LETTERS
        return change.effect in (LOW_QUALITY, DOUBLE_PEAKS) and not self._reads_across(change)


def _span_words(span: Span) -> str:
    return f"{span[1]:,}" if span[1] - span[0] == 1 else f"{span[0] + 1:,}–{span[1]:,}"


def _told(finding: CloneFinding) -> str:
    change = finding.change
    protein = f", {change.gene} {change.protein_change or change.effect}" if change.gene else ""
    return f"{change.spelled()} at {change.position:,}{protein} ({finding.support})"


def _some(phrases: list[str], separator: str) -> str:
    more = f" and {len(phrases) - _MOST_NAMED:,} more" if len(phrases) > _MOST_NAMED else ""
    return separator.join(phrases[:_MOST_NAMED]) + more
