"""What changes do to the protein of one coding region."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from tilewave.alignment.changes.alleles import shared_ends
from tilewave.alignment.changes.records import UNKNOWN, Change
from tilewave.core.genetic_codes import STOP, UNKNOWN_RESIDUE, GeneticCode
from tilewave.core.sequences import Feature, Part, bases_of, reverse_complement

SILENT, MISSENSE, STOP_GAINED, FRAMESHIFT = "silent", "missense", "stop", "frameshift"
IN_FRAME, START_LOST, STOP_LOST = "in-frame", "start lost", "stop lost"
SPLICE_SITE, GENE_LOST, NONCODING = "splice site", "gene lost", "noncoding"

# A protein change, and an effect.
Outcome = tuple[str, str]

# Parts that are further apart have an intron between them. Nearer ones are a ribosome's slip.
_LONGEST_SLIP = 3
_SPLICE_BASES = 2
_MOST_RESIDUES_SPELLED = 20


class _Edit(NamedTuple):
    """The change numbered `change` puts `alt` in place of the coding bases `start:stop`."""

    start: int
    stop: int
    alt: str
    change: int


class CodingRegion:
    def __init__(self, feature: Feature, letters: str, code: GeneticCode) -> None:
        self._feature, self._letters, self._code = feature, letters, code
        self._parts: list[Part] = []
        for part in feature.parts:
            last = self._parts[-1] if self._parts else None
            if last and last.strand == part.strand and _last_edge(last) == _first_edge(part):
                self._parts[-1] = Part(
                    min(last.start, part.start), max(last.stop, part.stop), part.strand
                )
            else:
                self._parts.append(part)
        self._offsets = list(
            accumulate((part.stop - part.start for part in self._parts), initial=-feature.skipped)
        )
        steps = [
            (_first_edge(after) - _last_edge(before)) * before.strand % len(letters)
            for before, after in pairwise(self._parts)
        ]
        self._has_intron_after = [min(s, len(letters) - s) > _LONGEST_SLIP for s in steps]

    def outcomes(self, changes: Sequence[Change]) -> dict[int, Outcome]:
        """Return the outcome of each change that has one. Those in one codon share theirs."""
        found, edits = {}, list[_Edit]()
        for number, change in enumerate(changes):
            if change.kind == UNKNOWN:
                if len(change.ref) == len(change.alt):
                    unread = change._replace(alt="N" * len(change.alt))
                    edits += (end for each in self._edits(unread, number) for end in _ends(each))
                continue
            places = self._places(change)
            harmless = [place for place in places if not self._broken_edge(place)]
            if not harmless:
                found[number] = "", self._broken_edge(change)
            else:
                fewest = min((list(self._edits(place, number)) for place in harmless), key=len)
                edits += fewest
        for group in _by_codon(edits):
            numbers = {edit.change for edit in group if edit.change >= 0}
            mixed = {number for number in numbers if changes[number].is_mixed_base}
            if numbers:
                found |= dict.fromkeys(numbers, self._mixed_outcome(group, mixed))
        return found

    @cached_property
    def _bases(self) -> str:
        read = (_on_strand(self._letters[part.start : part.stop], part) for part in self._parts)
        return "".join(read)[self._feature.skipped :]

    @cached_property
    def _protein(self) -> str:
        return self._translate(self._bases, 0)

    @cached_property
    def _exceptions(self) -> dict[int, str]:
        """The residue of each codon that has its own, such as selenocysteine."""
        marks = [
            (Change(at.start, at.start + 1, "", "N", "N"), r) for at, r in self._feature.exceptions
        ]
        return {
            edit.start // 3: residue for mark, residue in marks for edit in self._edits(mark, 0)
        }

    @cached_property
    def _has_start(self) -> bool:
        return self._feature.has_start and self._code.is_start(self._bases[:3])

    def _translate(self, bases: str, first_codon: int) -> str:
        """Translate bases that stand in place of the region's own, from one codon to its end."""
        residues = self._code.translate(bases)
        special = {
            codon - first_codon: residue
            for codon, residue in self._exceptions.items()
            if bases[3 * (codon - first_codon) :][:3] == self._bases[3 * codon : 3 * codon + 3]
        }
        # Where ATG is the start, the standard code's rare other starts do not make up for it.
        needs_atg = self._code.number == 1 and self._bases.startswith("ATG")
        if not first_codon and self._has_start and self._code.is_start(bases[:3]) and not needs_atg:
            special[0] = "M"
        if bases[-3:] in self._code.last_stops.split() and not len(bases) % 3:
            special[len(residues) - 1] = STOP
        for at, residue in special.items():
            if 0 <= at < len(residues):
                residues = residues[:at] + residue + residues[at + 1 :]
        return residues

    def _places(self, change: Change) -> list[Change]:
        """An insertion or a deletion in a repeat may as well lie at the repeat's other end."""
        moved, shift = change.ref or change.alt, 0
        if change.ref and change.alt:
            return [change]
        while self._letters.startswith(moved[shift % len(moved)], change.stop + shift):
            shift += 1
        turned = moved[shift % len(moved) :] + moved[: shift % len(moved)]
        ref, alt = (turned, "") if change.ref else ("", turned)
        return [change, Change(change.start + shift, change.stop + shift, change.kind, ref, alt)]

    def _broken_edge(self, change: Change) -> str:
        """Return the effect of a change that reaches across an end of the region or of an exon."""
        start, stop, parts = change.start, change.stop, self._parts
        if all(start <= part.start and part.stop <= stop for part in parts):
            return GENE_LOST
        if start < _first_edge(parts[0]) < stop and self._has_start:
            return START_LOST
        for (before, after), has_intron in zip(
            pairwise(parts), self._has_intron_after, strict=True
        ):
            for edge, way in (
                (_last_edge(before), before.strand),
                (_first_edge(after), -after.strand),
            ):
                low, high = sorted((edge, edge + way * _SPLICE_BASES))
                if has_intron and start < high and stop > low:
                    return SPLICE_SITE
        return (
            STOP_LOST
            if start < _last_edge(parts[-1]) < stop and self._protein.endswith(STOP)
            else ""
        )

    def _edits(self, change: Change, number: int) -> Iterator[_Edit]:
        is_even, is_placed = len(change.ref) == len(change.alt), False
        for index, (part, offset) in enumerate(zip(self._parts, self._offsets, strict=False)):
            start, stop = max(change.start, part.start), min(change.stop, part.stop)
            is_outer_edge = (not index and start == _first_edge(part)) or (
                index == len(self._parts) - 1 and start == _last_edge(part)
            )
            if start > stop or (start == stop and (change.ref or is_outer_edge or is_placed)):
                continue
            alt = "" if is_placed else change.alt
            if is_even:
                alt = change.alt[start - change.start : stop - change.start]
            is_placed = True
            first = offset + (start - part.start if part.strand > 0 else part.stop - stop)
            last, alt = first + stop - start, _on_strand(alt, part)
            if last > 0:
                yield _Edit(max(first, 0), last, alt[max(-first, 0) * is_even :], number)

    def _mixed_outcome(self, group: list[_Edit], mixed: set[int]) -> Outcome:
        """Where a base is mixed, tell what each of its readings does."""
        readings = [group]
        for at, edit in enumerate(group):
            if edit.change in mixed:
                bases = bases_of(edit.alt)
                readings = [
                    [*each[:at], edit._replace(alt=base), *each[at + 1 :]]
                    for each in readings
                    for base in bases
                ]
        outcomes = list(dict.fromkeys(map(self._outcome, readings)))
        outcomes = [each for each in outcomes if each[1] != SILENT] or outcomes
        names, effects = ("/".join(dict.fromkeys(each)) for each in zip(*outcomes, strict=True))
        return names, effects

    def _outcome(self, group: list[_Edit]) -> Outcome:
        bases, first = self._bases, group[0].start // 3
        changed, done = "", 3 * first
        for edit in group:
            changed, done = changed + bases[done : edit.start] + edit.alt, max(done, edit.stop)
        growth = len(changed) - (done - 3 * first)
        if first >= len(self._protein):
            return "", UNKNOWN
        # Only after an insertion or a deletion does it matter what follows the codons.
        end = len(bases) if growth else -(-done // 3) * 3
        ref = self._protein[first : end // 3]
        alt = self._translate(changed + bases[done:end], first)
        if self._code.last_stops and not growth and end < len(bases):
            alt = self._translate(changed + bases[done : end + 3], first)[: len(ref)]
        if UNKNOWN_RESIDUE in ref + alt and not growth:
            return f"{ref[0]}{first + 1}{UNKNOWN_RESIDUE}", UNKNOWN
        head, tail = shared_ends(ref, alt)
        if ref == alt or (growth and head == len(ref) and ref.endswith(STOP)):
            return f"{ref[0]}{first + 1}{ref[0]}" * (not growth), SILENT
        if not first + head and self._has_start:
            return f"M1{alt[0] if len(ref) == len(alt) == 1 else '?'}", START_LOST
        if growth % 3:
            head = min(head, len(ref) - 1)
            return f"{ref[head]}{first + head + 1}fs", FRAMESHIFT
        return self._replaced(
            first + head, ref[head : len(ref) - tail], alt[head : len(alt) - tail]
        )

    def _replaced(self, at: int, ref: str, alt: str) -> Outcome:
        """Name residues from `at` that gave way to others, as HGVS does."""
        effect = MISSENSE if len(ref) == len(alt) else IN_FRAME
        if STOP in alt:
            alt, effect = alt[: alt.index(STOP) + 1], STOP_GAINED
        elif STOP in ref:
            effect = STOP_LOST
        if alt == STOP or len(ref) == len(alt) == 1:
            return f"{self._residue(at)}{alt}", effect
        added = alt if len(alt) <= _MOST_RESIDUES_SPELLED else f"({len(alt)})"
        if not ref:
            return f"{self._residue(at - 1)}_{self._residue(at)}ins{added}".strip("_"), effect
        last = f"_{self._residue(at + len(ref) - 1)}" if len(ref) > 1 else ""
        return f"{self._residue(at)}{last}del{'ins' * bool(alt)}{added}", effect

    def _residue(self, at: int) -> str:
        return f"{self._protein[at]}{at + 1}" if 0 <= at < len(self._protein) else ""


def _first_edge(part: Part) -> int:
    return part.start if part.strand > 0 else part.stop


def _last_edge(part: Part) -> int:
    return part.stop if part.strand > 0 else part.start


def _on_strand(letters: str, part: Part) -> str:
    return letters if part.strand > 0 else reverse_complement(letters)


def _ends(unread: _Edit) -> list[_Edit]:
    """Return the bases of an unread stretch that can share a codon with a change.

    Each has a number of its own below 0, since it is no change.
    """
    places = {*range(unread.start, unread.stop)[:2], *range(unread.start, unread.stop)[-2:]}
    return [_Edit(at, at + 1, "N", ~at) for at in places]


def _by_codon(edits: list[_Edit]) -> Iterator[list[_Edit]]:
    """Group the edits that share a codon, and those that are one change."""
    group: list[_Edit] = []
    for edit in sorted(edits):
        if group and edit.start // 3 * 3 >= group[-1].stop and edit.change != group[-1].change:
            yield group
            group = []
        group.append(edit)
    if group:
        yield group
