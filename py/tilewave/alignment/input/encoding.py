"""Turns records' letters into tokens, and refuses letters that have no score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.sequences import EncodedSequences, Sequences
from tilewave.alignment.input.alphabets import DNA, LETTERED, PROTEIN, Alphabet
from tilewave.alignment.scoring.scores import Scoring
from tilewave.core.errors import InputError
from tilewave.core.hits import code_points
from tilewave.core.records import Records
from tilewave.core.sequences import Record
from tilewave.runtime.batches import split

# So many are encoded in a moment. More are left until the GPU has some to work on.
_LETTERS_AT_ONCE = 1 << 24
# Letters are joined and encoded so many at a time, which stay in the cache meanwhile.
_LETTERS_IN_CACHE = 1 << 17


@dataclass(frozen=True)
class EncodedRecords:
    """The queries or the targets. `tokens[i]` are of `records[places[i]]`; empty ones have none."""

    records: Records
    places: NDArray[np.intp]
    tokens: Sequences


def encode(role: str, records: Records, scoring: Scoring) -> EncodedRecords:
    lengths = records.lengths
    places = np.flatnonzero(lengths)
    if not len(places):
        source = f"{records[0].source}: " if records and records[0].source else ""
        raise InputError(f"{source}The {role} has no letters. Give at least one sequence.")
    if scoring.alphabet == "text":
        tokens = [code_points(each.letters).tobytes() for each in records if each.letters]
        return EncodedRecords(records, places, EncodedSequences(tokens, scoring.costs))
    codebook = _Codebook(records, LETTERED[scoring.alphabet], scoring.letters)
    lazy = _LazilyEncoded(codebook, places, lengths[places])
    if lengths.sum() > _LETTERS_AT_ONCE:
        return EncodedRecords(records, places, lazy)
    return EncodedRecords(records, places, EncodedSequences(list(lazy), scoring.costs))


def require_sequence_letters(records: Records) -> None:
    """Refuse a file's records if they are all empty, or start with letters of neither alphabet."""
    if not records.lengths.any():
        raise InputError(f"{records[0].source}: There are titles but no letters. Give a sequence.")
    either = replace(PROTEIN, title="DNA or protein")
    _Codebook(records, either, either.letters).check_more()


def require_dna_letters(records: Records) -> None:
    _Codebook(records, DNA, DNA.letters).refuse()


class _Codebook:
    """Encodes the records of one input. A letter that is not `scored` has the code 0."""

    def __init__(self, records: Records, alphabet: Alphabet, scored: str) -> None:
        self.records, self._alphabet = records, alphabet
        codes = bytearray(256)
        for letter in scored:
            codes[ord(letter)] = self._alphabet.letters.index(letter) + 1
        if alphabet is DNA:
            # Repeat and vector maskers write X.
            codes[ord("U")], codes[ord("X")] = codes[ord("T")], codes[ord("N")]
        self._codes = bytes(codes)
        self._encoded: dict[int, bytes] = {}
        self._n_checked = 0

    def tokens(self, place: int) -> bytes:
        if (tokens := self._encoded.get(place)) is None:
            tokens = self._translate(self.records[place].letters)
            if 0 in tokens:
                self.refuse()
            self._encoded[place] = tokens
        return tokens

    def joined(self, places: NDArray[np.intp], gap: int) -> bytes:
        """As `Sequences.joined`."""
        tokens = bytes(gap).join([*(piece for _, piece in self._pieces(places, gap)), bytes(gap)])
        if np.count_nonzero(np.frombuffer(tokens, np.uint8)) < self.records.lengths[places].sum():
            self.refuse()
        return tokens

    def check_more(self) -> None:
        if len(left := self.records.lengths[self._n_checked :]):
            n_records = len(split(range(len(left)), [(left, _LETTERS_AT_ONCE)])[0])
            self._check(self._n_checked + np.arange(n_records))
            self._n_checked += n_records

    def refuse(self) -> None:
        """Name the input's first stray letter, whichever one was come upon."""
        self._check(np.arange(len(self.records)))

    def _check(self, places: NDArray[np.intp]) -> None:
        for own, piece in self._pieces(places, 0):
            for record in map(self.records.__getitem__, own.tolist() if 0 in piece else []):
                if (index := self._translate(record.letters).find(0)) >= 0:
                    raise _stray_letter(record, index, self._alphabet)

    def _pieces(
        self, places: NDArray[np.intp], gap: int
    ) -> Iterator[tuple[NDArray[np.intp], bytes]]:
        for span in split(range(len(places)), [(self.records.lengths[places], _LETTERS_IN_CACHE)]):
            own = places[span.start : span.stop]
            yield own, self.records.joined_letters(own, gap).translate(self._codes)

    def _translate(self, letters: str) -> bytes:
        return letters.encode("ascii", "replace").translate(self._codes)


class _LazilyEncoded(Sequences):
    """Some of an input's records, encoded when they are asked for."""

    def __init__(
        self, codebook: _Codebook, places: NDArray[np.intp], lengths: NDArray[np.int64]
    ) -> None:
        self._codebook, self._places, self.lengths = codebook, places, lengths

    def __getitem__(self, index: int) -> bytes:
        return self._codebook.tokens(self._places.item(index))

    def __iter__(self) -> Iterator[bytes]:
        for span in split(range(len(self)), [(self.lengths, _LETTERS_AT_ONCE)]):
            joined = self._codebook.joined(self._places[span.start : span.stop], 1)
            yield from joined.split(b"\0")[: len(span)]

    def take(self, indices: NDArray[np.intp]) -> "_LazilyEncoded":
        return _LazilyEncoded(self._codebook, self._places[indices], self.lengths[indices])

    def check_more(self) -> None:
        self._codebook.check_more()

    def joined(self, gap: int) -> bytes:
        return self._codebook.joined(self._places, gap)


def _stray_letter(record: Record, index: int, alphabet: Alphabet) -> InputError:
    letter = record.letters[index]
    if letter in alphabet.letters:
        cause = "the matrix has no scores for. Choose another matrix"
    elif letter in "-.":
        cause = "marks a gap. Remove the gaps first"
    else:
        cause = f"is not a {alphabet.title} letter. Correct it, or set another alphabet"
    source = f"{record.source}: " if record.source else ""
    return InputError(
        f"{source}Record {record.name!r} has {letter!r} at position {index + 1:,}, which {cause}."
    )
