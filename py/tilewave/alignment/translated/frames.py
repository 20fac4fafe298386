"""The reading frames of one input's DNA, and how a hit in one of them lies on the DNA."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from tilewave.alignment.input.encoding import require_dna_letters
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.scoring.scores import Scoring
from tilewave.core.errors import InputError
from tilewave.core.genetic_codes import STOP, UNKNOWN_RESIDUE, GeneticCode, genetic_code
from tilewave.core.hits import CODON, Hit, Translation, records_of
from tilewave.core.sequences import Record, reverse_complement

# As in BLAST, frame -1 begins at the last base. The earlier frame wins a tie.
_FRAMES = {"both": (1, 2, 3, -1, -2, -3), "plus": (1, 2, 3), "minus": (-1, -2, -3)}


class ReadingFrames:
    """`proteins` has each record's frames in turn. `side` says if they are the query or target."""

    def __init__(self, records: Sequence[Record], scoring: Scoring, options: AlignOptions) -> None:
        assert scoring.translated is not None
        self.side, self._records = scoring.translated, records
        self._frames, self._code = _FRAMES[options.strand], genetic_code(options.genetic_code)
        _require_translatable(scoring, options)
        require_dna_letters(records)
        self.proteins = [
            Record(record.name, letters, source=record.source)
            for record in records
            for letters in _translated(record.letters, self._frames, self._code)
        ]
        if not any(each.letters for each in self.proteins):
            raise InputError(f"The {self.side} is too short to translate: it holds no codon.")

    def count(self, side: str) -> int:
        """Return how many sequences are searched for each record of the query or the target."""
        return len(self._frames) if side == self.side else 1

    def on_dna(self, hit: Hit) -> Hit:
        """Return a hit in one of the `proteins` as a hit in its DNA."""
        side = self.side
        index, place = divmod(getattr(hit, f"{side}_index"), len(self._frames))
        dna, frame = self._records[index], self._frames[place]
        start = abs(frame) + CODON * (getattr(hit, f"{side}_start") - 1)
        end = abs(frame) + CODON * getattr(hit, f"{side}_end") - 1
        if frame < 0:
            start, end = len(dna.letters) + 1 - end, len(dna.letters) + 1 - start
        query, target = records_of(hit)
        hit = replace(
            hit,
            strand="+" if frame > 0 else "-",
            _records=(dna, target) if side == "query" else (query, dna),
            _translation=Translation(side, frame, self._code),
        )
        if side == "query":
            return replace(hit, query_index=index, query_start=start, query_end=end)
        return replace(hit, target_index=index, target_start=start, target_end=end)


def _translated(letters: str, frames: Sequence[int], code: GeneticCode) -> list[str]:
    """Translate all frames in one call, which for a read costs more than its letters do."""
    strands = letters, reverse_complement(letters)
    pieces = [strands[frame < 0][abs(frame) - 1 :] for frame in frames]
    counts = [len(piece) // CODON for piece in pieces]
    joined = code.translate("".join(x[: CODON * n] for x, n in zip(pieces, counts, strict=True)))
    return [joined[start:stop] for start, stop in pairwise(accumulate(counts, initial=0))]


def _require_translatable(scoring: Scoring, options: AlignOptions) -> None:
    if scoring.classic:
        raise InputError("The classic scheme does not translate DNA. Choose 'exact'.")
    if options.topology == "circular":
        raise InputError("DNA is not translated across an origin. Leave the topology out.")
    if missing := [each for each in (STOP, UNKNOWN_RESIDUE) if each not in scoring.letters]:
        raise InputError(
            f"Translated DNA has stops (*) and unknown residues (X), and {scoring.label} has no "
            f"scores for {' or '.join(missing)}. Add them, or choose another matrix."
        )
