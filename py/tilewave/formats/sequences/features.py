"""Reads the feature table that GenBank and EMBL share, as the INSDC defines it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from tilewave.core.sequences import Feature, Part

_NAMING_QUALIFIERS = ("label", "gene", "locus_tag", "standard_name", "product", "protein_id")
_MAX_NESTING = 8
_KEY = re.compile(r"^ {1,8}(?=\S)", re.MULTILINE)
_QUALIFIER = re.compile(r'^\s+/(\w+)(?:=("(?:[^"]|"")*+"|.*(?:\n\s+[^/\s].*)*+))?', re.MULTILINE)
_OPERATOR = re.compile(r"(complement|join|order)\(")
_SPAN = re.compile(r"([<>]?)(\d{1,12})(?:(\.\.|\^)([<>]?)(\d{1,12}))?")
_EXCEPTION = re.compile(r"\(pos:(.+),aa:(\w+)\)")
_RARE_RESIDUES = {"Sec": "U", "Pyl": "O", "TERM": "*", "Met": "M"}

# A part, and whether the feature goes on before it and after it, in reading order.
_Located = list[tuple[Part, bool, bool]]


class FeatureTable(Sequence[Feature]):
    """A record's features, read when they are first wanted. Most searches never look at them."""

    def __init__(self, text: bytes, length: int) -> None:
        self._text, self._length = text, length

    def __getitem__(self, index: Any) -> Any:
        return self._features[index]

    def __len__(self) -> int:
        return len(self._features)

    @cached_property
    def _features(self) -> list[Feature]:
        return list(self._read())

    def _read(self) -> Iterator[Feature]:
        for entry in _KEY.split(self._text.decode("utf-8", "replace"))[1:]:
            kind, *location = entry.partition("/")[0].split() or [""]
            qualifiers: dict[str, list[str]] = {}
            for key, value in _QUALIFIER.findall(entry):
                text = value.removeprefix('"').removesuffix('"').replace('""', '"')
                qualifiers.setdefault(key, []).append(" ".join(text.split()))
            located = _locate("".join(location), self._length)
            has_start = not (located and located[0][1])
            yield make_feature(kind, [each[0] for each in located], qualifiers, has_start=has_start)


def make_feature(
    kind: str, parts: Sequence[Part], qualifiers: Mapping[str, list[str]], *, has_start: bool = True
) -> Feature:
    """Return a feature from the qualifiers that any of the formats gives it."""
    first = {key: values[0].strip() for key, values in qualifiers.items() if values}
    name = next(filter(None, map(first.get, _NAMING_QUALIFIERS)), "")
    if kind != "CDS" or "pseudo" in qualifiers or "pseudogene" in qualifiers:
        return Feature(kind, name, tuple(parts))
    skipped = {"2": 1, "3": 2}.get(first.get("codon_start", ""), 0)
    table = first.get("transl_table")
    # No code has the number 0, so a region with a garbled one is not translated.
    code = None if table is None else int(table) if re.fullmatch(r"\d{1,3}", table) else 0
    exceptions = [
        (part, _RARE_RESIDUES.get(found[2], "X"))
        for text in qualifiers.get("transl_except", [])
        if (found := _EXCEPTION.fullmatch(text.replace(" ", "")))
        for part, _, _ in _locate(found[1], max((each.stop for each in parts), default=0))[:1]
    ]
    has_start = has_start and not skipped
    return Feature(
        kind, name or kind, tuple(parts), True, skipped, has_start, code, tuple(exceptions)
    )


def span_parts(first: int, last: int, length: int) -> list[Part]:
    """Return the positions `first` to `last` from 1, which editors let run across the origin."""
    if not (1 <= first <= length and 1 <= last <= length):
        raise ValueError("The span lies outside the sequence.")
    if first <= last:
        return [Part(first - 1, last, 1)]
    return [Part(first - 1, length, 1), Part(0, last, 1)]


def _locate(location: str, length: int) -> _Located:
    """Return nothing for a location that is garbled, or lies partly in another record."""
    try:
        located, end = _parse_location(location, 0, length, 0)
    except ValueError:
        return []
    return located if end == len(location) else []


def _parse_location(text: str, at: int, length: int, depth: int) -> tuple[_Located, int]:
    if span := _SPAN.match(text, at):
        first, last = int(span[2]), int(span[5] or span[2])
        parts = [Part(first, first, 1)] if span[3] == "^" else span_parts(first, last, length)
        return [(part, bool(span[1]), bool(span[4])) for part in parts], span.end()
    operator = _OPERATOR.match(text, at)
    if not operator or depth > _MAX_NESTING:
        raise ValueError("This is no location.")
    located, at = _parse_location(text, operator.end(), length, depth + 1)
    while text.startswith(",", at):
        more, at = _parse_location(text, at + 1, length, depth + 1)
        located += more
    if not text.startswith(")", at):
        raise ValueError("A bracket is not closed.")
    if operator[1] == "complement":
        located = [(p._replace(strand=-p.strand), after, before) for p, before, after in located]
        located.reverse()
    return located, at + 1
