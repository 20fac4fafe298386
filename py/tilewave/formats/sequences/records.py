"""Tells a sequence file's format by its content, and reads FASTQ and bare letters."""

import io
import re
import string
from collections.abc import Sequence
from pathlib import PurePath

from tilewave.core.errors import InputError
from tilewave.core.sequences import Record
from tilewave.formats.sequences.abif import is_abif, read_abif
from tilewave.formats.sequences.bare_lines import NARROWEST_WRAP, split_entries
from tilewave.formats.sequences.fasta import SNIFFED_BYTES, TO_UPPER, read_fasta
from tilewave.formats.sequences.flat_files import EMBL_START, LOCUS, read_embl, read_genbank
from tilewave.formats.sequences.snapgene import is_snapgene, read_snapgene
from tilewave.formats.sequences.table import NOT_SEQUENCES
from tilewave.formats.sequences.titles import require_count, says_circular, split_title, text_of
from tilewave.formats.streams import CHUNK_BYTES, read_whole
from tilewave.formats.text import decode
from tilewave.host.files import UserFile, naming_file

MAX_BYTES = 512 << 20

_TOO_LARGE = f"This holds more than {MAX_BYTES >> 20} MB of text. Split it into parts."
_SPACES = string.whitespace.encode()
_QUALITY_CHARACTERS = bytes(range(ord("!"), ord("~") + 1))
# Blank lines and comments may come first.
_PREAMBLE = re.compile(rb"(?:\s+|[;#][^\n]*)*+")
_OTHER_FORMATS = {
    # Two counts, unless they are a ruler above blocks of ten letters.
    "PHYLIP": rb"(?!10 {6,}20)\d+[ \t]+\d+[ \tA-Z]{0,6}\n\s*\S+[ \t]*[A-Za-z?-]{2}",
    "Clustal": rb"CLUSTAL|MUSCLE \(",
    "Stockholm": rb"# STOCKHOLM",
    "NEXUS": rb"(?i:#NEXUS)",
    "MEGA": rb"(?i:#MEGA)\s",
    "MSF": rb"!![AN]A_MULTIPLE|PileUp",
    "UniProt text": rb"ID   \S.* AA\.\s*\n[A-Z]{2}\s",
    "GFF": rb"##gff-version",
    "VCF": rb"##fileformat=VCF",
}
_ALPHABET_OF_SUFFIX = {
    **dict.fromkeys([".faa", ".pep", ".aa", ".mpfa", ".prot"], "protein"),
    **dict.fromkeys([".fna", ".ffn", ".frn", ".cds", ".nt"], "dna"),
}


def read_sequences(file: UserFile, alphabet: str | None = None) -> Sequence[Record]:
    """Return a file's records. With the alphabet "text", the whole file is one."""
    data, name = read_whole(file, MAX_BYTES, _TOO_LARGE), _unpacked_name(file.name).stem
    with naming_file(file.name):
        for is_in_format, read in ((is_abif, read_abif), (is_snapgene, read_snapgene)):
            if alphabet != "text" and is_in_format(data):
                return [read(data, "_".join(name.split()), file.name)]
        return _parse(_as_utf8(data), name, alphabet, file.name)


def read_files(files: Sequence[UserFile], alphabet: str | None = None) -> Sequence[Record]:
    """Return the records of files that are one input."""
    if len(files) > 1 and sum(file.size for file in files) > MAX_BYTES:
        raise InputError(f"These files hold more than {MAX_BYTES >> 20} MB. Give fewer.")
    each = [read_sequences(file, alphabet) for file in files]
    records = each[0] if len(each) == 1 else [record for own in each for record in own]
    if records and all(record.trace and not record.letters for record in records):
        raise InputError(
            f"{records[0].source}: No stretch of the trace is clear enough to use. The reaction "
            "may have failed, or had two templates. Sequence it again."
        )
    return records


def parse_sequences(text: str, default_name: str, alphabet: str | None = None) -> Sequence[Record]:
    """Return the records in pasted text. Bare letters may have spaces and line numbers."""
    if len(text) > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    return _parse(text.removeprefix("\ufeff").encode(errors="replace"), default_name, alphabet, "")


def make_record(name: str, letters: str, alphabet: str | None = None) -> Record:
    """Return a record of letters that a program supplied."""
    return Record(
        name, letters if alphabet == "text" else _letters(letters.encode(errors="replace"))
    )


def _unpacked_name(source: str) -> PurePath:
    return PurePath(re.sub(r"\.b?gz$", "", source, flags=re.IGNORECASE))


def _as_utf8(data: bytes) -> bytes:
    if b"\0" in data[:SNIFFED_BYTES]:
        if "\0" in decode(data[:SNIFFED_BYTES]):
            raise InputError(
                "This is not text, an .ab1 trace or a SnapGene file. Give one of those, or FASTA, "
                "FASTQ, GenBank or EMBL."
            )
        return decode(data).encode()
    if data.isascii():
        return data
    # One accent in a title must not make a string of a whole genome.
    stream, converted = io.BytesIO(data), io.BytesIO()
    while piece := stream.read(CHUNK_BYTES) + stream.readline():
        converted.write(piece if piece.isascii() else decode(piece).encode())
    return converted.getvalue()


def _parse(data: bytes, name: str, alphabet: str | None, source: str) -> Sequence[Record]:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if alphabet == "text":
        return [Record(name, text_of(data.rstrip(b"\n")), source=source)]
    if not data.isascii():
        # Web pages hold no-break spaces, and joined files a byte-order mark each.
        data = data.replace("\xa0".encode(), b" ").replace("\ufeff".encode(), b"")
    head = data[:SNIFFED_BYTES].lstrip()
    for title, start in _OTHER_FORMATS.items():
        if re.match(start, head):
            raise InputError(f"This is {title}, which Tilewave does not read. Save it as FASTA.")
    preamble = _PREAMBLE.match(data)
    data = data[preamble.end() if preamble else 0 :]
    if not data:
        raise InputError(f"There is no sequence in the {'file' if source else name}. Give one.")
    stated = _ALPHABET_OF_SUFFIX.get(_unpacked_name(source).suffix.lower())
    if data.startswith(b">"):
        return read_fasta(data, name, source, stated)
    if data.startswith(b"@"):
        return _fastq(data, name, source)
    if EMBL_START.match(data):
        require_count(data.count(b"\nID   "))
        return list(read_embl(data, source))
    if LOCUS.search(data, 0, SNIFFED_BYTES):
        require_count(data.count(b"\nLOCUS"))
        return list(read_genbank(data, source))
    return _untitled(data, name, source, stated)


def _fastq(data: bytes, name: str, source: str) -> list[Record]:
    lines = filter(None, map(bytes.strip, io.BytesIO(data)))
    reads: list[Record] = []
    for number, title in enumerate(lines, 1):
        require_count(number)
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
        own_name, description = split_title(text := text_of(title[1:]), name, len(reads))
        reads.append(
            Record(
                own_name, letters, description, quality.decode(), source, says_circular(text), "dna"
            )
        )
    return reads


def _bad_read(number: int, title: bytes, fault: str) -> InputError:
    return InputError(
        f"FASTQ record {number:,} ({text_of(title[:40])!r}) {fault}. The file is cut short, "
        "damaged or not FASTQ. Fetch it again, or remove that record."
    )


def _untitled(data: bytes, name: str, source: str, stated: str | None) -> list[Record]:
    if b"\n>" in data:
        raise InputError("There is text before the first '>' line. Remove it, or give it a name.")
    # Lines too narrow to be wrapped are a record each, and too many are refused unread.
    if (n_lines := data.count(b"\n")) * NARROWEST_WRAP > len(data):
        require_count(n_lines)
    entries = split_entries(text_of(data.rstrip().removesuffix(b"//")))
    require_count(len(entries))
    records = [
        Record(
            own_name or (f"{name}_{number}" if len(entries) > 1 else name),
            _letters(letters.encode()),
            source=source,
            stated_alphabet=stated,
        )
        for number, (own_name, letters) in enumerate(entries, 1)
    ]
    if source and not records[0].letters[:SNIFFED_BYTES].replace("*", "").isalpha():
        raise InputError(NOT_SEQUENCES)
    return records


def _letters(body: bytes) -> str:
    return text_of(body.translate(TO_UPPER, _SPACES))
