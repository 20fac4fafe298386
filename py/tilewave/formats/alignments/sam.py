"""Hits as SAM, with the targets as references and the queries as reads."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tilewave.core.hits import Hit, records_of, sam_cigar
from tilewave.core.sequences import Record, reverse_complement
from tilewave.core.version import __version__
from tilewave.formats.alignments.mappings import QueryMapping, mappings
from tilewave.formats.alignments.tables import (
    NO_MAPPING_QUALITY,
    edit_distance,
    score_tags,
    tab_line,
)

_UNMAPPED, _REVERSE, _SECONDARY, _SUPPLEMENTARY = 0x4, 0x10, 0x100, 0x800
_NO_MATE = ("*", 0, 0)
_BAD_IN_READ_NAME = re.compile(r"[^!-?A-~]|^\*$")
_BAD_IN_REFERENCE_NAME = re.compile(r"[^0-9A-Za-z!#$%&*+./:;=?@^_|~-]|^[*=]")
# The format allows 254, and a repeated name needs room for its number.
_MAX_NAME_LENGTH = 244


def sam_chunks(
    hits: Sequence[Hit], queries: Sequence[Record], targets: Sequence[Record], remark: str = ""
) -> Iterator[str]:
    """Yield the header, a line for each hit beyond chance, and one for each unmapped read."""
    references = _valid_names(targets, _BAD_IN_REFERENCE_NAME)
    yield "@HD\tVN:1.6\tSO:unsorted\tGO:query\n"
    for index, name in references.items():
        yield f"@SQ\tSN:{name}\tLN:{len(targets[index].letters)}\n"
    description = f"\tDS:{remark}" if remark else ""
    yield f"@PG\tID:tilewave\tPN:tilewave\tVN:{__version__}{description}\n"
    mapped = {mapping.parts[0].query_index: mapping for mapping in mappings(hits)}
    for index, read in _valid_names(queries, _BAD_IN_READ_NAME).items():
        if index in mapped:
            yield from _lines(mapped[index], read, references)
        else:
            yield tab_line((read, _UNMAPPED, "*", 0, 0, "*", *_NO_MATE, *_spelled(queries[index])))


def _lines(mapping: QueryMapping, read: str, references: dict[int, str]) -> Iterator[str]:
    places = [
        f"{references[hit.target_index]},{hit.target_start},{hit.strand},{_clipped_cigar(hit)},"
        f"{NO_MAPPING_QUALITY},{edit_distance(hit)};"
        for hit in mapping.parts
    ]
    for number, hit in enumerate(mapping.parts):
        others = "".join(places[:number] + places[number + 1 :])
        tags = [f"SA:Z:{others}"] if others else []
        yield _line(hit, read, references, _SUPPLEMENTARY if number else 0, tags)
    for hit in mapping.secondary:
        yield _line(hit, read, references, _SECONDARY, [])


def _line(hit: Hit, read: str, references: dict[int, str], flag: int, tags: list[str]) -> str:
    letters, quality = _spelled(records_of(hit)[0])
    if hit.strand == "-":
        letters, quality = reverse_complement(letters), quality[::-1]
        flag |= _REVERSE
    place = (references[hit.target_index], hit.target_start, NO_MAPPING_QUALITY)
    fields = (read, flag, *place, _clipped_cigar(hit), *_NO_MATE, letters, quality)
    return tab_line((*fields, *score_tags(hit), *tags))


def _spelled(read: Record) -> tuple[str, str]:
    return read.letters.replace("U", "T").replace("X", "N"), read.quality or "*"


def _clipped_cigar(hit: Hit) -> str:
    clips = [hit.query_start - 1, hit.query_length - hit.query_end]
    before, after = (
        f"{clip}S" if clip else "" for clip in clips[:: 1 if hit.strand == "+" else -1]
    )
    return before + sam_cigar(hit) + after


def _valid_names(records: Sequence[Record], forbidden: re.Pattern[str]) -> dict[int, str]:
    """Replace what SAM forbids with "_", and number repeats from "_2"."""
    names = {index: each.name for index, each in enumerate(records) if each.letters}
    valid = {key: forbidden.sub("_", name[:_MAX_NAME_LENGTH]) or "_" for key, name in names.items()}
    taken = set(valid.values())
    seen: Counter[str] = Counter()
    for key, name in valid.items():
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            valid[key] = f"{name}_{seen[name]}"
    return valid
