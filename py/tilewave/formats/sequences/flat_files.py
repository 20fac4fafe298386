"""Reads GenBank and EMBL records, which differ in their headers but share a feature table."""

import re
import string
from collections.abc import Iterator
from pathlib import PurePath

from tilewave.core.errors import InputError
from tilewave.core.sequences import Record
from tilewave.formats.sequences.features import FeatureTable

LOCUS = re.compile(rb"^LOCUS +(\S*)", re.MULTILINE)
# Artemis leaves the ID line blank, or out.
EMBL_START = re.compile(rb"(?:ID|FH|FT)   .*\n[A-Z]{2}\s")

_NOT_LETTERS = (string.whitespace + string.digits).encode()
_VERSION = re.compile(rb"\n(?:VERSION|ACCESSION) +(\S+)")
_DEFINITION = re.compile(rb"\nDEFINITION +(.*(?:\n {12}.*)*)")
_STATED_LENGTH = re.compile(rb"LOCUS.*? (\d{1,12}) (bp|aa)\b")
_CIRCULAR_LOCUS = re.compile(rb"LOCUS +\S+.*\scircular\b", re.IGNORECASE)
_GENBANK_FEATURES = re.compile(rb"\nFEATURES.*((?:\n(?![A-Z]).*)*+)")
_EMBL_ID = re.compile(rb"(?:^ID +|\A(?=F))((?!F[HT] )[^;\s]*|)(?:; SV (\d+))?(.*)", re.MULTILINE)
_EMBL_LENGTH = re.compile(rb"(\d{1,12}) BP\b", re.IGNORECASE)


def read_genbank(data: bytes, source: str) -> Iterator[Record]:
    stop = 0
    while locus := LOCUS.search(data, stop):
        stop = data.find(b"\n//", locus.start())
        entry = data[locus.start() : stop]
        head, origin, body = entry.partition(b"\nORIGIN")
        name = _text((_VERSION.findall(head) or [locus[1]])[-1])
        name = _text(locus[1]) if name in (".", "unknown") else name
        if stop < 0 or b"\nLOCUS" in entry:
            raise InputError(f"GenBank record {name!r} has no '//' at its end. Fetch it again.")
        if not origin:
            raise InputError(
                f"GenBank record {name!r} holds no sequence. Download it as 'GenBank (full)'."
            )
        stated = _STATED_LENGTH.match(head)
        letters = _letters(body, stated, f"GenBank record {name!r}", "LOCUS")
        definition, table = _DEFINITION.search(head), _GENBANK_FEATURES.search(head)
        yield Record(
            name,
            letters,
            _description(definition[1]) if definition else "",
            source=source,
            is_circular=bool(_CIRCULAR_LOCUS.match(head)),
            stated_alphabet=None if not stated else "dna" if stated[2] == b"bp" else "protein",
            features=FeatureTable(table[1], len(letters)) if table else (),
        )


def read_embl(data: bytes, source: str) -> Iterator[Record]:
    stop = 0
    while first := _EMBL_ID.search(data, stop):
        stop = data.find(b"\n//", first.start())
        entry = data[first.start() : stop]
        head, has_sequence, body = entry.partition(b"\nSQ")
        name = _text(first[1] + b"." + first[2] if first[2] else first[1]) or PurePath(source).stem
        if stop < 0 or b"\nID   " in entry:
            raise InputError(f"EMBL record {name!r} has no '//' at its end. Fetch it again.")
        if not has_sequence:
            raise InputError(f"EMBL record {name!r} holds no sequence. Download it with one.")
        letters = _letters(body, _EMBL_LENGTH.search(first[3]), f"EMBL record {name!r}", "ID")
        table = b"".join(b"\n  " + line for line in re.findall(rb"(?m)^FT(.*)", head))
        yield Record(
            name,
            letters,
            _description(b" ".join(re.findall(rb"\nDE(.*)", head))),
            source=source,
            is_circular=b"circular" in first[3].lower(),
            stated_alphabet="dna",
            features=FeatureTable(table, len(letters)),
        )
    if data[stop:].strip() != b"//":
        raise InputError("There is text after the last EMBL record. The file may be cut short.")


def _letters(body: bytes, stated: re.Match[bytes] | None, record: str, first_line: str) -> str:
    letters = _text(body.partition(b"\n")[2].translate(None, _NOT_LETTERS).upper())
    if stated and int(stated[1]) != len(letters):
        raise InputError(
            f"{record} has {len(letters):,} letters, but its {first_line} line says "
            f"{int(stated[1]):,}. Fetch it again, or correct that line."
        )
    return letters


def _description(lines: bytes) -> str:
    return " ".join(_text(lines).split()).removesuffix(".")


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace")
