"""Hits in the pair format of EMBOSS's `water` and `needle`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tilewave.core.hits import Hit, HitColumns, steps_of, translated_side
from tilewave.formats.alignments.wording import caveats, percent

_WIDTH = 50
_MARGIN = 21
_NAME_WIDTH = 13
_COLUMNS_PER_CHUNK = 2_000 * _WIDTH
_FILE_RULE, _HIT_RULE, _END_RULE = "#" * 40, "#" + "=" * 39, "#" + "-" * 39
# Readers split the header's lines at colons, and the rows at spaces.
_BAD_IN_NAME = re.compile(r"[\s:]|^#")
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")
_MINUS_SUFFIX = "_rc"
_MINUS_NOTE = f"# Note: NAME{_MINUS_SUFFIX} is NAME's reverse complement, with its own positions\n"
_TRANSLATED_NOTE = "# Note: Sequence {} is translated DNA, and its positions count bases\n"


@dataclass(frozen=True)
class PairHeader:
    """What the header says of the run."""

    mode: str
    matrix: str
    gap_open: float
    gap_extend: float
    remark: str = ""


def pair_chunks(hits: Sequence[Hit], header: PairHeader, similar: frozenset[str]) -> Iterator[str]:
    """Yield the report. `similar` holds the pairs of letters that are marked with ":".

    Biopython's readers fail on positions that fall, so a minus strand is a sequence of its own.
    Translated DNA is numbered by its bases, as in BLAST, which they cannot read on either strand.
    """
    note = _MINUS_NOTE if any(map(_is_renamed, hits)) else ""
    if hits and (side := translated_side(hits[0])):
        note += _TRANSLATED_NOTE.format(1 if side == "query" else 2)
    note += f"# Note: {header.remark}\n" if header.remark else ""
    yield (
        f"{_FILE_RULE}\n# Program: tilewave\n# Mode: {header.mode}\n{note}"
        f"# Align_format: srspair\n{_FILE_RULE}\n\n"
    )
    for hit in hits:
        columns = HitColumns(hit)
        starts = range(0, hit.length, _COLUMNS_PER_CHUNK)
        marks = [columns.rows(at, at + _COLUMNS_PER_CHUNK).marks(similar) for at in starts]
        names = [_BAD_IN_NAME.sub("_", name) or "_" for name in (hit.query, hit.target)]
        names[0] += _MINUS_SUFFIX if _is_renamed(hit) else ""
        yield _summary(hit, names, header, hit.matches + sum(each.count(":") for each in marks))
        for start, chunk_marks in zip(starts, marks, strict=True):
            yield _blocks(hit, columns, names, start, chunk_marks)
        yield "\n"
    yield f"{_END_RULE}\n{_END_RULE}\n"


def _is_renamed(hit: Hit) -> bool:
    return hit.strand == "-" and not hit.frame


def _summary(hit: Hit, names: Sequence[str], header: PairHeader, n_similar: int) -> str:
    def share(label: str, count: int, total: int) -> str:
        return f"# {label:<11} {count:>5}/{total} ({percent(count, total):>5})"

    n_read = hit.length - hit.unread

    lines = [
        _HIT_RULE,
        "#",
        "# Aligned_sequences: 2",
        f"# 1: {names[0]}",
        f"# 2: {names[1]}",
        *([f"# Frame: {hit.frame:+d}"] if hit.frame else []),
        f"# Matrix: {_BAD_IN_NAME.sub('_', header.matrix)}",
        f"# Gap_penalty: {header.gap_open:.1f}",
        f"# Extend_penalty: {header.gap_extend:.1f}",
        "#",
        f"# Length: {hit.length}",
        # Readers refuse a line that EMBOSS does not write, but ignore the end of this one.
        "; ".join([share("Identity:", hit.matches, n_read), *caveats(hit)]),
        share("Similarity:", n_similar, n_read),
        share("Gaps:", hit.gaps, hit.length),
        f"# Score: {hit.score:.1f}",
        "#",
        "#",
        _HIT_RULE,
    ]
    return "\n".join(lines) + "\n\n"


def _blocks(hit: Hit, columns: HitColumns, names: Sequence[str], start: int, marks: str) -> str:
    stop = start + len(marks)
    rows = columns.rows(start, stop)
    in_query, in_target = columns.edges(np.append(np.arange(start, stop, _WIDTH), stop))
    down, across = steps_of(hit)
    if _is_renamed(hit):
        in_query, down = hit.query_length - in_query, 1
    query = _row_lines(names[0], rows.query, in_query.tolist(), down > 0)
    target = _row_lines(names[1], rows.target, in_target.tolist(), across > 0)
    between = (f"{' ' * _MARGIN}{marks[at : at + _WIDTH]}\n" for at in range(0, len(marks), _WIDTH))
    return "".join(f"{a}{b}{c}\n" for a, b, c in zip(query, between, target, strict=True))


def _row_lines(name: str, row: str, edges: list[int], is_rising: bool) -> Iterator[str]:
    row = _INVISIBLE.sub("·", row)
    for block, (before, after) in enumerate(pairwise(edges)):
        last = after if is_rising else after + 1
        # A line of nothing but gaps repeats the last position.
        first = str(min(before + 1, last) if is_rising else max(before, last))
        label = name[: min(_NAME_WIDTH, _MARGIN - 2 - len(first))]
        letters = row[block * _WIDTH : (block + 1) * _WIDTH]
        yield f"{label}{first:>{_MARGIN - 1 - len(label)}} {letters} {last:>6}\n"
