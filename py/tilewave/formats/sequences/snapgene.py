"""Reads a SnapGene .dna file: packets of a type, a length and a content, with features in XML."""

import html
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from tilewave.core.errors import InputError
from tilewave.core.sequences import Feature, Part, Record
from tilewave.formats.sequences.features import make_feature, span_parts

MAX_PACKETS = 100_000
MAX_FEATURE_BYTES = 64 << 20

_COOKIE = b"\x09\0\0\0\x0eSnapGene"
_DNA, _FEATURES = 0, 10
_HEADER_BYTES = 5
_CIRCULAR = 1
_REVERSE = "2"
_MARKUP = re.compile(r"<[^<>]*>")
_DAMAGED = "The SnapGene file is cut short or damaged. Copy it again, or export it as GenBank."


def is_snapgene(data: bytes) -> bool:
    return data.startswith(_COOKIE)


def read_snapgene(data: bytes, name: str, source: str) -> Record:
    packets = dict(_packets(data))
    if _DNA not in packets:
        raise InputError("This SnapGene file holds no DNA. Export its sequence as FASTA.")
    flags, letters = packets[_DNA][:1], packets[_DNA][1:]
    if not letters.isalpha():
        raise InputError(_DAMAGED)
    table = packets.get(_FEATURES, b"<Features/>")
    if len(table) > MAX_FEATURE_BYTES:
        raise InputError(
            f"The features take more than {MAX_FEATURE_BYTES >> 20} MB. Export it as GenBank."
        )
    # SnapGene declares no entities, and they could make a small file very large.
    if b"<!DOCTYPE" in table or b"\0" in table:
        raise InputError(_DAMAGED)
    try:
        elements = ElementTree.fromstring(table).iter("Feature")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(_DAMAGED) from error
    return Record(
        name,
        letters.upper().decode(),
        source=source,
        is_circular=bool(flags[0] & _CIRCULAR),
        stated_alphabet="dna",
        features=[_feature(each, len(letters)) for each in elements],
    )


def _packets(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    for _ in range(MAX_PACKETS):
        start = at + _HEADER_BYTES
        stop = start + int.from_bytes(data[at + 1 : start])
        if stop > len(data):
            break
        yield data[at], data[start:stop]
        if (at := stop) == len(data):
            return
    raise InputError(_DAMAGED)


def _feature(element: ElementTree.Element, length: int) -> Feature:
    parts: list[Part] = []
    try:
        for segment in element.findall("Segment"):
            if segment.get("type") != "gap":
                first, last = map(int, segment.get("range", "").split("-"))
                parts += span_parts(first, last, length)
    except ValueError:
        parts = []
    if element.get("directionality") == _REVERSE:
        parts = [part._replace(strand=-1) for part in reversed(parts)]
    qualifiers = {"codon_start": [element.get("readingFrame", "1").removeprefix("-")]}
    for qualifier in element.findall("Q"):
        values = [each.get("text") or each.get("int", "") for each in qualifier.findall("V")]
        qualifiers[qualifier.get("name", "")] = [html.unescape(_MARKUP.sub("", v)) for v in values]
    qualifiers["label"] = [element.get("name", "")]
    return make_feature(element.get("type", "misc_feature"), parts, qualifiers)
