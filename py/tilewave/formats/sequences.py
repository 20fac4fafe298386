"""Reads FASTA, FASTQ and GenBank, plain or gzipped, as well as bare letters and plain text."""

import codecs
import io
import re
import string
from collections.abc import Iterator
from pathlib import PurePath

from tilewave.core.errors import InputError
from tilewave.core.sequences import Record
from tilewave.formats.streams import open_source, read_whole, source_of
from tilewave.host.files import UserFile

MAX_BYTES = 512 << 20
MAX_RECORDS = 2_000_000

_TOO_LARGE = f"This holds more than {MAX_BYTES >> 20} MB of text. Split it into parts."
_SNIFFED_BYTES = 1 << 16
_SPACES = string.whitespace.encode()
_TO_UPPER = bytes(range(256)).upper()
_QUALITY_CHARACTERS = bytes(range(ord("!"), ord("~") + 1))
# Blank lines and comments may come first.
_PREAMBLE = re.compile(rb"(?:\s+|[;#][^\n]*)*+")
_LINE_NUMBER = re.compile(rb"^[ \t]*\d+|[ \t]\d+[ \t]*$", re.MULTILINE)
_LOCUS = re.compile(rb"^LOCUS +(\S*)", re.MULTILINE)
_VERSION = re.compile(rb"\n(?:VERSION|ACCESSION) +(\S+)")
_DEFINITION = re.compile(rb"\nDEFINITION +(.*(?:\n {12}.*)*)")
_STATED_LENGTH = re.compile(rb"LOCUS.*? (\d{1,12}) (?:bp|aa)\b")
_CIRCULAR_LOCUS = re.compile(rb"LOCUS +\S+.*\scircular\b", re.IGNORECASE)
_CIRCULAR_TITLE = re.compile(r"\b(?:circular ?= ?(?:true|yes|y)|topology ?= ?circular)\b", re.I)


def read_sequences(file: UserFile, alphabet: str | None = None) -> list[Record]:
    """Return a file's records. With the alphabet "text", the whole file is one."""
    name = PurePath(file.name.removesuffix(".gz")).stem
    with open_source(source_of(file)) as stream:
        _require_size(file.size)
        data = read_whole(stream, MAX_BYTES, _TOO_LARGE)
        if b"\0" in data[:_SNIFFED_BYTES]:
            raise InputError(
                "This is not plain UTF-8 text. Give FASTA, FASTQ or GenBank, plain or gzipped."
            )
        return _parse(data, name, alphabet, file.name)


def parse_sequences(text: str, default_name: str, alphabet: str | None = None) -> list[Record]:
    """Return the records in pasted text. Bare letters may have spaces and line numbers."""
    _require_size(len(text))
    if alphabet != "text":
        # Text copied from a web page holds no-break spaces.
        text = text.replace("\xa0", " ")
    return _parse(text.encode(errors="replace"), default_name, alphabet, "")


def make_record(name: str, letters: str, alphabet: str | None = None) -> Record:
    """Return a record of letters that a program supplied."""
    return Record(
        name, letters if alphabet == "text" else _letters(letters.encode(errors="replace"))
    )


def says_circular(title: str) -> bool:
    """Whether a FASTA title marks a circular molecule, as assemblers and NCBI do."""
    return "=" in title and bool(_CIRCULAR_TITLE.search(title))


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(_TOO_LARGE)


def _require_count(n_records: int) -> None:
    if n_records > MAX_RECORDS:
        raise InputError(f"This holds more than {MAX_RECORDS:,} records. Split it into parts.")


def _parse(data: bytes, name: str, alphabet: str | None, source: str) -> list[Record]:
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if alphabet == "text":
        return [Record(name, _text(data.rstrip(b"\n")), source=source)]
    preamble = _PREAMBLE.match(data)
    data = data[preamble.end() if preamble else 0 :]
    if not data:
        raise InputError(f"There is no sequence in the {'file' if source else name}. Give one.")
    if data.startswith(b">"):
        return list(_fasta(data, name, source))
    if data.startswith(b"@"):
        return list(_fastq(data, name, source))
    if _LOCUS.search(data, 0, _SNIFFED_BYTES):
        return list(_genbank(data, source))
    return [_bare(data, name, source)]


def _fasta(data: bytes, name: str, source: str) -> Iterator[Record]:
    n_records = data.count(b"\n>") + 1
    _require_count(n_records)
    start = 0
    for number in range(1, n_records + 1):
        stop = data.find(b"\n>", start) + 1 or len(data)
        title, _, body = data[start + 1 : stop].partition(b"\n")
        yield _record(title, _letters(body), None, name, number, source)
        start = stop


def _fastq(data: bytes, name: str, source: str) -> Iterator[Record]:
    lines = filter(None, map(bytes.strip, io.BytesIO(data)))
    for number, title in enumerate(lines, 1):
        _require_count(number)
        if not title.startswith(b"@"):
            raise _bad_read(number, title, "does not start with '@'")
        pieces = []
        for line in lines:
            if line.startswith(b"+"):
                break
            pieces.append(line)
        else:
            raise _bad_read(number, title, "has no '+' line")
        letters = _letters(b"".join(pieces))
        # A line of qualities may start with '@' too, so only their number marks their end.
        quality = bytearray()
        while len(quality) < len(letters) and (line := next(lines, b"")):
            quality += line
        if len(quality) != len(letters) or quality.translate(None, _QUALITY_CHARACTERS):
            raise _bad_read(number, title, f"lacks a quality for each of {len(letters):,} letters")
        yield _record(title[1:], letters, quality.decode(), name, number, source)


def _bad_read(number: int, title: bytes, fault: str) -> InputError:
    return InputError(
        f"FASTQ record {number:,} ({_text(title[:40])!r}) {fault}. The file is cut short, damaged "
        "or not FASTQ. Fetch it again, or remove that record."
    )


def _genbank(data: bytes, source: str) -> Iterator[Record]:
    _require_count(data.count(b"\nLOCUS"))
    stop = 0
    while locus := _LOCUS.search(data, stop):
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
        letters = _letters(body.partition(b"\n")[2].translate(None, string.digits.encode()))
        if (stated := _STATED_LENGTH.match(head)) and int(stated[1]) != len(letters):
            raise InputError(
                f"GenBank record {name!r} has {len(letters):,} letters, but its LOCUS line says "
                f"{int(stated[1]):,}. Fetch it again, or correct that line."
            )
        definition = _DEFINITION.search(head)
        description = " ".join(_text(definition[1]).split()) if definition else ""
        is_circular = bool(_CIRCULAR_LOCUS.match(head))
        yield Record(name, letters, description.removesuffix("."), None, source, is_circular)


def _bare(data: bytes, name: str, source: str) -> Record:
    if b"\n>" in data:
        raise InputError("There is text before the first '>' line. Remove it, or give it a name.")
    letters = _letters(_LINE_NUMBER.sub(b"", data.rstrip().removesuffix(b"//")))
    if source and not letters[:_SNIFFED_BYTES].replace("*", "").isalpha():
        raise InputError(
            "This is not FASTA, FASTQ or GenBank. Convert it to one of them, or set the alphabet "
            "to 'text' to align it as it is."
        )
    return Record(name, letters, source=source)


def _record(
    title: bytes, letters: str, quality: str | None, default_name: str, number: int, source: str
) -> Record:
    text = _text(title)
    name, *description = text.strip().split(None, 1) or [f"{default_name}_{number}"]
    return Record(name, letters, "".join(description), quality, source, says_circular(text))


def _letters(body: bytes) -> str:
    return _text(body.translate(_TO_UPPER, _SPACES))


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace")
