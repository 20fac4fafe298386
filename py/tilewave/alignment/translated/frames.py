"""The reading frames of one input's DNA, and how a hit in one of them lies on the DNA."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import mode

from tilewave.alignment.circular.topology import Circles
from tilewave.alignment.input.encoding import require_dna_letters
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.scoring.scores import Scoring
from tilewave.core.errors import InputError
from tilewave.core.genetic_codes import (
    GENETIC_CODES,
    STOP,
    UNKNOWN_RESIDUE,
    GeneticCode,
    genetic_code,
)
from tilewave.core.hits import CODON, Hit, Translation, records_of
from tilewave.core.records import Records
from tilewave.core.sequences import Record, reverse_complement

# As in BLAST, frame -1 begins at the last base. The earlier frame wins a tie.
_FRAMES = {"both": (1, 2, 3, -1, -2, -3), "plus": (1, 2, 3), "minus": (-1, -2, -3)}
# How far a circle is read on past its origin: a codon for each residue, and as much again for gaps.
_BASES_PER_RESIDUE = 2 * CODON


class ReadingFrames:
    """`proteins` has each record's frames in turn. `side` says if they are the query or target."""

    def __init__(
        self,
        queries: Records,
        targets: Records,
        scoring: Scoring,
        options: AlignOptions,
    ) -> None:
        assert scoring.translated is not None
        self.side, is_query = scoring.translated, scoring.translated == "query"
        self._records, others = (queries, targets) if is_query else (targets, queries)
        self._frames = _FRAMES[options.strand]
        self._codes = [_code_of(record, options.genetic_code) for record in self._records]
        _require_translatable(scoring)
        require_dna_letters(self._records)
        circles = Circles.of(
            queries, targets, "linear" if options.mode == "global" else options.topology
        )
        self.is_circular = circles.queries if is_query else circles.targets
        self._reach = _BASES_PER_RESIDUE * int(others.lengths.max(initial=0))
        self.proteins = [
            Record(record.name, letters, source=record.source)
            for index, record in enumerate(self._records)
            for letters in _translated(
                record.letters + record.letters[: self._n_repeated(index)],
                self._frames,
                self._codes[index],
            )
        ]
        if not any(each.letters for each in self.proteins):
            raise InputError(f"The {self.side} is too short to translate: it holds no codon.")

    def count(self, side: str) -> int:
        """Return how many sequences are searched for each record of the query or the target."""
        return len(self._frames) if side == self.side else 1

    def on_dna(self, hit: Hit) -> Hit:
        """Return a hit in one of the `proteins` as one in its DNA. It may end past the origin."""
        side = self.side
        index, place = divmod(getattr(hit, f"{side}_index"), len(self._frames))
        dna, frame = self._records[index], self._frames[place]
        start = abs(frame) + CODON * (getattr(hit, f"{side}_start") - 1)
        end = abs(frame) + CODON * getattr(hit, f"{side}_end") - 1
        length = len(dna.letters)
        if frame < 0:
            read = length + self._n_repeated(index)
            start, end = read + 1 - end, read + 1 - start
        if start > length:
            start, end = start - length, end - length
        frame = (start - 1) % CODON + 1 if frame > 0 else -((length - end) % CODON + 1)
        query, target = records_of(hit)
        hit = replace(
            hit,
            strand="+" if frame > 0 else "-",
            _records=(dna, target) if side == "query" else (query, dna),
            _translation=Translation(side, frame, self._codes[index]),
        )
        if side == "query":
            return replace(hit, query_index=index, query_start=start, query_end=end)
        return replace(hit, target_index=index, target_start=start, target_end=end)

    def _n_repeated(self, index: int) -> int:
        """Return how many of a record's first bases are read again after its last."""
        return min(self._reach, len(self._records[index].letters)) if self.is_circular[index] else 0


def describe_translation(
    queries: Sequence[Record], targets: Sequence[Record], side: str, options: AlignOptions
) -> str:
    """Return a phrase on how the DNA on this side is read."""
    records, strand = queries if side == "query" else targets, options.strand
    numbers = sorted({_code_of(record, options.genetic_code).number for record in records})
    frames = "six frames" if strand == "both" else f"the {strand} strand's three frames"
    return f"the {side} translated in {frames} by genetic code {' or '.join(map(str, numbers))}"


def _code_of(record: Record, asked: int | None) -> GeneticCode:
    """Unless one is asked for, take the code that most of the record's coding regions name."""
    if asked is None and record.features:
        named = [each.genetic_code for each in record.features if each.is_coding]
        asked = mode(named) if named else None
        if asked is not None and asked not in GENETIC_CODES:
            raise InputError(f"{record.name!r} names no known genetic code. Choose one yourself.")
    return genetic_code(asked)


def _translated(letters: str, frames: Sequence[int], code: GeneticCode) -> list[str]:
    """Translate all frames in one call, which for a read costs more than its letters do."""
    strands = letters, reverse_complement(letters)
    pieces = [strands[frame < 0][abs(frame) - 1 :] for frame in frames]
    counts = [len(piece) // CODON for piece in pieces]
    joined = code.translate("".join(x[: CODON * n] for x, n in zip(pieces, counts, strict=True)))
    return [joined[start:stop] for start, stop in pairwise(accumulate(counts, initial=0))]


def _require_translatable(scoring: Scoring) -> None:
    if scoring.classic:
        raise InputError("The classic scheme does not translate DNA. Choose 'exact'.")
    if missing := [each for each in (STOP, UNKNOWN_RESIDUE) if each not in scoring.letters]:
        raise InputError(
            f"Translated DNA has stops (*) and unknown residues (X), and {scoring.label} has no "
            f"scores for {' or '.join(missing)}. Add them, or choose another matrix."
        )
