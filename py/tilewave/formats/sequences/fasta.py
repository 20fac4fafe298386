"""Reads FASTA, and PIR, which is FASTA with a kind and a line of description for each record."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import NDArray

from tilewave.core.records import Records
from tilewave.core.sequences import Record, Trace
from tilewave.formats.sequences.titles import require_count, says_circular, split_title, text_of
from tilewave.host.threads import map_in_order
from tilewave.runtime.batches import split

SNIFFED_BYTES = 1 << 16
# So many stay in the processor's cache while they are searched.
_SCANNED_BYTES = 1 << 20
_SCANNING_THREADS = 4
# From this many records on, the file's text is kept and a record is made when it is asked for.
_DATABASE_RECORDS = 10_000
_DROPPED = string.whitespace.encode() + b"-"
_IS_DROPPED = np.isin(np.arange(256), list(_DROPPED))
TO_UPPER = bytes(range(256)).upper()
_COMMENT = re.compile(rb"\n[ \t]*[;#].*")
_INDENTED_TITLE = re.compile(rb"\n[ \t]+>")
_FIRST_WORD = re.compile(r"^[^\S\n]*(\S*).*", re.MULTILINE)
_PIR_TITLE = re.compile(rb"^>([PF]1|[DR][LC]|N[13]|XX);(.*)(?:\n(?!>)(.*))?", re.MULTILINE)
_PIR_END = re.compile(rb"\*(?=\s*(?:\n>|\Z))")
_PIR_PROTEIN = re.compile(rb"^>([PF]1;)?", re.MULTILINE)
# The names that UniProt and RefSeq give to proteins.
_PROTEIN_NAME = re.compile(r"(?:sp|tr)\|[\w-]+\||[NXYW]P_\d{6}")


def read_fasta(data: bytes, unnamed: str, source: str, stated: str | None) -> Sequence[Record]:
    """`data` starts with a title. `stated` is the alphabet that the file's name gives."""
    if b" >" in data[:SNIFFED_BYTES] or b"\t>" in data[:SNIFFED_BYTES]:
        data = _INDENTED_TITLE.sub(b"\n>", data)
    if _PIR_TITLE.match(data):
        return _read_pir(data, unnamed, source)
    entries = _Entries(data, unnamed, source, stated)
    return list(entries) if len(entries) < _DATABASE_RECORDS else _Database(entries)


def _read_pir(data: bytes, unnamed: str, source: str) -> list[Record]:
    as_fasta = _PIR_END.sub(b"", _PIR_TITLE.sub(rb">\2 \3", data))
    found = zip(_Entries(as_fasta, unnamed, source, None), _PIR_PROTEIN.findall(data), strict=False)
    return [replace(each, stated_alphabet="protein") if kind else each for each, kind in found]


class _Entries(Sequence[Record]):
    """Entry i is `data[starts[i]:starts[i + 1]]`."""

    def __init__(self, data: bytes, unnamed: str, source: str, stated: str | None) -> None:
        self.data = _COMMENT.sub(b"", data) if b";" in data or b"#" in data else data
        self.unnamed, self.source, self._stated = unnamed, source, stated
        self.starts = _title_starts(self.data)
        self._made: dict[int, Record] = {}

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Record]:
        return map(self._record, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        places = range(len(self))[index]
        return self._record(places) if isinstance(places, int) else list(map(self._record, places))

    def _record(self, place: int) -> Record:
        if place not in self._made:
            entry = self.data[self.starts.item(place) + 1 : self.starts.item(place + 1)]
            line, _, body = entry.partition(b"\n")
            name, description = split_title(title := text_of(line), self.unnamed, place)
            self._made[place] = Record(
                name,
                text_of(body.translate(TO_UPPER, _DROPPED)),
                description,
                source=self.source,
                is_circular=says_circular(title),
                stated_alphabet=self._stated or (_PROTEIN_NAME.match(name) and "protein"),
            )
        return self._made[place]


class _Database(Records):
    """Its lengths count bytes. A letter of several has no score, so it is refused in any case."""

    def __init__(self, entries: _Entries) -> None:
        super().__init__(entries)
        self._entries, self._data, self._starts = entries, entries.data, entries.starts
        spans = split(range(len(entries)), [(np.diff(self._starts), _SCANNED_BYTES)])
        measured = list(map_in_order(self._measure, spans, _SCANNING_THREADS))
        self._title_ends, self.lengths = map(np.concatenate, zip(*measured, strict=True))

    @cached_property
    def is_circular(self) -> NDArray[np.bool_]:
        if b"=" not in self._data:
            return np.zeros(len(self), bool)
        titles = self._titles(slice(None))
        return np.array([b"circular" in t.lower() and says_circular(text_of(t)) for t in titles])

    @property
    def traces(self) -> list[Trace]:
        return []

    @property
    def sources(self) -> list[str]:
        return [self._entries.source]

    def names(self, span: slice) -> list[str]:
        names = _FIRST_WORD.findall(text_of(b"\n".join(self._titles(span))))
        return [
            name or self[at].name for name, at in zip(names, range(len(self))[span], strict=False)
        ]

    def joined_letters(self, places: NDArray[np.intp], gap: int) -> bytes:
        bodies = self._slices(self._title_ends[places], self._starts[places + 1])
        return bytes(gap).join(bodies).translate(TO_UPPER, _DROPPED)

    def _titles(self, span: slice) -> Iterator[bytes]:
        return self._slices(self._starts[:-1][span] + 1, self._title_ends[span])

    def _slices(self, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Iterator[bytes]:
        return map(self._data.__getitem__, map(slice, starts.tolist(), stops.tolist()))

    def _measure(self, span: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return where these entries' titles end, and how many letters follow each."""
        first, stops = self._starts.item(span.start), self._starts[span.start + 1 : span.stop + 1]
        # Tables of one entry's bytes could be many times the size of the file.
        if len(span) == 1:
            title, _, body = self._data[first : stops[0]].partition(b"\n")
            return np.array([first + len(title)]), np.array([len(body.translate(None, _DROPPED))])
        codes = np.frombuffer(self._data, np.uint8)[first : stops[-1]]
        marks = np.flatnonzero(codes <= max(_DROPPED))
        kinds, marks = codes[marks], marks.astype(np.int64) + first
        line_ends = np.append(marks[kinds == ord("\n")], stops[-1])
        dropped = marks[_IS_DROPPED[kinds]]
        ends = line_ends[line_ends.searchsorted(self._starts[span.start : span.stop])]
        return ends, stops - ends - (dropped.searchsorted(stops) - dropped.searchsorted(ends))


def _title_starts(data: bytes) -> NDArray[np.int64]:
    """Return the place of each '>' that starts a line, and then the end. The first byte is one."""
    codes, found, count = np.frombuffer(data, np.uint8), [], 1
    for first in range(1, len(data), _SCANNED_BYTES):
        marks = first + np.flatnonzero(codes[first : first + _SCANNED_BYTES] == ord(">"))
        found.append(marks[codes[marks - 1] == ord("\n")])
        require_count(count := count + len(found[-1]))
    return np.concatenate([[0], *found, [len(data)]], dtype=np.int64)
