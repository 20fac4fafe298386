"""Hits as tables: TSV and CSV, BLAST's tabular format, and PAF."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.core.hits import Hit, sam_cigar, translated_side
from tilewave.formats.alignments.mappings import mappings
from tilewave.formats.tables.csv_writer import csv_chunks

COLUMNS = (
    "query",
    "target",
    "strand",
    "score",
    "query_start",
    "query_end",
    "target_start",
    "target_end",
    "cigar",
    "length",
    "matches",
    "gaps",
    "identity",
    "query_coverage",
    "query_length",
    "target_length",
    "evalue",
    "bit_score",
    "by_chance",
    "mismatches",
    "unread",
    "part",
    "parts",
)
NO_MAPPING_QUALITY = 255

_TEXT_COLUMNS = ("query", "target", "strand", "cigar")
_OPTIONAL_COLUMNS = ("evalue", "bit_score")
_MISSING = "NA"
_BREAKS = re.compile(r"[^\S ]")


def hit_table(hits: Sequence[Hit]) -> dict[str, NDArray[Any]]:
    """Return each of `COLUMNS`. A missing E-value or bit score is NaN."""
    types = dict.fromkeys(_TEXT_COLUMNS, object) | dict.fromkeys(_OPTIONAL_COLUMNS, float)
    return {name: np.array(list(map(attrgetter(name), hits)), types.get(name)) for name in COLUMNS}


def tab_line(fields: Iterable[object]) -> str:
    """Return one line of a tab-separated format."""
    return "\t".join(map(str, fields)) + "\n"


def edit_distance(hit: Hit) -> int:
    """Return NM, which SAM's specification makes count every ambiguous base."""
    return hit.length - hit.matches


def score_tags(hit: Hit) -> list[str]:
    """Return the tags that SAM and PAF share. AS must be whole, so `sc` keeps a half."""
    tags = [f"NM:i:{edit_distance(hit)}", f"AS:i:{math.floor(hit.score)}"]
    tags += [f"sc:f:{hit.score}"] if hit.score % 1 else []
    return [*tags, f"nn:i:{hit.unread}"] if hit.unread else tags


def _tsv(hits: Sequence[Hit]) -> Iterator[str]:
    yield tab_line(COLUMNS)
    other_fields = attrgetter(*COLUMNS[2:])
    for hit in hits:
        others = (_MISSING if field is None else field for field in other_fields(hit))
        yield tab_line((*_names(hit), *others))


def _csv(hits: Sequence[Hit]) -> Iterator[str]:
    return csv_chunks([hit_table(hits)])


def _blast6(hits: Sequence[Hit]) -> Iterator[str]:
    for hit in hits:
        on_query, on_target = [hit.query_start, hit.query_end], [hit.target_start, hit.target_end]
        if hit.strand == "-":
            # BLAST marks the minus strand by running the target backwards, but blastx the query.
            (on_query if translated_side(hit) == "query" else on_target).reverse()
        yield tab_line(
            (
                *_names(hit),
                f"{100 if hit.identity == 1 else min(100 * hit.identity, 99.999):.3f}",
                hit.length,
                hit.mismatches,
                hit.cigar.count("I") + hit.cigar.count("D"),
                *on_query,
                *on_target,
                _MISSING if hit.evalue is None else f"{hit.evalue:.2e}",
                _blast_bits(hit.bit_score),
            )
        )


def _blast_bits(bits: float | None) -> str:
    if bits is None:
        return _MISSING
    return str(int(bits)) if bits > 99.9 else f"{bits:.1f}"


def _paf(hits: Sequence[Hit]) -> Iterator[str]:
    """As from minimap2, every part of a read has the type P, and unread columns have no length."""
    for mapping in mappings(hits):
        yield from (_paf_line(hit, "P") for hit in mapping.parts)
        yield from (_paf_line(hit, "S") for hit in mapping.secondary)


def _paf_line(hit: Hit, kind: str) -> str:
    query, target = _names(hit)
    return tab_line(
        (
            *(query, hit.query_length, hit.query_start - 1, hit.query_end, hit.strand),
            *(target, hit.target_length, hit.target_start - 1, hit.target_end),
            *(hit.matches, hit.length - hit.unread, NO_MAPPING_QUALITY),
            *score_tags(hit),
            f"tp:A:{kind}",
            # A CIGAR of amino acids would not add up to the DNA's span.
            *([] if hit.frame else [f"cg:Z:{sam_cigar(hit)}"]),
        )
    )


def _names(hit: Hit) -> tuple[str, str]:
    return _BREAKS.sub(" ", hit.query), _BREAKS.sub(" ", hit.target)


WRITERS: dict[str, Callable[[Sequence[Hit]], Iterator[str]]] = {
    "tsv": _tsv,
    "csv": _csv,
    "blast6": _blast6,
    "paf": _paf,
}
