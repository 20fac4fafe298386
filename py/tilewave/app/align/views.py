"""What the Align tab shows of its inputs and of a result."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.job import NOTHING_IN_COMMON
from tilewave.alignment.result import AlignResult, require_writable, scoring_of
from tilewave.app.align.description import source_names
from tilewave.app.table import Column, Table
from tilewave.app.wording import percent, ran_on
from tilewave.core.errors import InputError
from tilewave.core.hits import Hit, records_of, translated_side
from tilewave.core.plurals import counted
from tilewave.core.records import Records
from tilewave.core.sequences import Record
from tilewave.formats.alignments.wording import caveats

# Format: its label, its files' extension, and what it is for.
EXPORTS = {
    "pair": ("EMBOSS pair", "txt", "The alignments in full, to read or print."),
    "tsv": ("TSV", "tsv", "Spans and CIGAR strings."),
    "blast6": ("BLAST tabular", "blast.tsv", "Twelve columns, as from -outfmt 6."),
    "paf": ("PAF", "paf", "For tools that read minimap2’s output."),
    "sam": ("SAM", "sam", "For samtools and genome browsers."),
    "changes": ("Changes", "changes.tsv", "What changed in every query, as a table."),
    "vcf": ("VCF", "vcf", "The same, for bcftools and genome browsers."),
}
_STRANDS = {"+": "+", "-": "−"}
_ALL_CHANCE = (
    "No significant hit: unrelated sequences could align as well as this. It is no evidence that "
    "the query and the target are related."
)
_SMALLEST_EVALUE = 1e-300


def describe_records(records: Sequence[Record]) -> dict[str, str]:
    records = Records.of(records)
    letters = counted(int(records.lengths.sum()), "letter")
    if len(records) == 1:
        about = f"{records[0].name}, {letters}"
    else:
        about = f"{len(records):,} sequences, {letters} in all"
    if records.traces:
        about += " after trimming"
    if n_circular := int(records.is_circular.sum()):
        about += ", circular" if len(records) == 1 else f", {n_circular:,} circular"
    return {"name": source_names(records), "about": about}


def describe_result(result: AlignResult, n_pairs: int) -> dict[str, Any]:
    nothing = [
        "Nothing in common",
        f"No stretch of the query matches the target under this scoring ({result.scoring}). "
        "Check the alphabet and the strand, or try gentler penalties.",
    ]
    if result.nothing_note != NOTHING_IN_COMMON:
        nothing = ["No hit is good enough", result.nothing_note]
    last = max((max(hit.query_end, hit.target_end) for hit in result), default=0)
    is_all_chance = bool(result) and all(hit.by_chance for hit in result)
    return {
        "nothing": None if result else nothing,
        "span_letters": 2 * len(f"{last:,}") + 1,
        "one_pair": n_pairs == 1,
        "warnings": [_ALL_CHANCE] * is_all_chance + list(result.warnings),
        "formats": [_describe_format(result, name) for name in EXPORTS],
        "ran_on": ran_on(result.run, counted(n_pairs, "pair")),
    }


def _describe_format(result: AlignResult, name: str) -> dict[str, Any]:
    label, _, note = EXPORTS[name]
    if name == "blast6" and result.evalue_note:
        note += f" {result.evalue_note}"
    try:
        require_writable(name, scoring_of(result))
    except InputError as error:
        return {"value": name, "label": label, "note": str(error), "offered": False}
    return {"value": name, "label": label, "note": note, "offered": True}


def hit_table(result: AlignResult, named: Sequence[str]) -> Table:
    """Lay out the hits, with a column of names for each side in `named`."""
    hits = result[:]
    rows = np.arange(len(hits))

    def values(attribute: str, dtype: type = np.float64) -> NDArray[Any]:
        return np.array(list(map(attrgetter(attribute), hits)), dtype)

    def figure(key: str, title: str, about: str, **look: Any) -> Column:
        return Column(key, title, values(key), about=about, **{"largest_first": True, **look})

    def span(side: str, title: str) -> Column:
        ends = attrgetter(f"{side}_start", f"{side}_end")
        return Column(
            f"{side}_span",
            title,
            rows,
            lambda row: "{:,}–{:,}".format(*ends(hits[row])),
            about=f"First and last position, on the {side}’s forward strand",
            sort_by=values(f"{side}_start"),
        )

    share = partial(figure, spell=_percent, kind="share")
    columns = [Column("number", "#", rows + 1, "{:,}".format, "index", "By query, best first")]
    for side in named:
        columns.append(Column(side, side.title(), values(side, object), kind="text"))
        titles = np.array([records_of(hit)[side == "target"].description for hit in hits], object)
        if titles.any():
            about = f"What the file says of the {side}"
            columns.append(
                Column(f"{side}_about", "Description", titles, kind="prose", about=about)
            )
    if any(notes := list(map(_note, hits))):
        about = "Whether a hit may be chance, or is a part of one alignment across an origin"
        order = np.array([hit.by_chance for hit in hits])
        columns.append(
            Column("note", "Note", np.array(notes, object), str, "name", about, sort_by=order)
        )
    columns.append(figure("score", "Score", "The alignment’s raw score", spell=_score))
    if not result.evalue_note:
        about = "How many hits this good are expected by chance"
        columns.append(figure("evalue", "E-value", about, spell=_evalue, largest_first=False))
    if result.alphabet == "dna":
        strands, about = values("strand", object), "− if the query was reverse-complemented"
        spell = _STRANDS.__getitem__
        columns.append(
            Column("strand", "Strand", strands, spell, about=about, sort_by=strands == "-")
        )
    if result.translated:
        about = f"The {result.translated}’s reading frame; − on its reverse complement"
        columns.append(figure("frame", "Frame", about, spell=_frame))
    columns += [
        share(
            "identity", "Identity", "Columns with the same letter twice, among those that were read"
        ),
        share("query_coverage", "Coverage", "How much of the query the alignment spans"),
        figure("gaps", "Gaps", "Columns with a gap", spell="{:,.0f}".format),
        span("query", "Query span"),
        span("target", "Target span"),
    ]
    return Table(columns, "hit")


def _note(hit: Hit) -> str:
    if hit.by_chance:
        return "Chance?"
    return f"Part {hit.part} of {hit.parts}" if hit.parts > 1 else ""


def hit_facts(row: Hit, evalue_note: str = "") -> dict[str, Any]:
    """Describe the whole alignment that a row belongs to."""
    hit = row.whole
    identity = f"{hit.matches:,} of {hit.length - hit.unread:,} ({_percent(hit.identity)})"
    facts = [
        ["Score", _score(hit.score)],
        ["Identity", identity],
        ["Query coverage", _percent(hit.query_coverage)],
        ["Mismatches", f"{hit.mismatches:,}"],
        ["Gaps", f"{hit.gaps:,}"],
    ]
    if hit.evalue is not None:
        facts += [["E-value", _evalue(hit.evalue)], ["Bit score", f"{hit.bit_score:,.1f}"]]
    if hit.frame:
        facts.append(["Frame", _frame(hit.frame)])
    side = translated_side(hit)
    turned = ", reverse-complemented," if hit.strand == "-" and not side else ""
    turned = ", translated," if side == "query" else turned
    titles = [r.description for r in records_of(hit) if r.description not in ("", r.name)]
    across = ", across the origin" if row.parts > 1 else ""
    across = ", translated" if side == "target" else across
    return {
        "title": f"{hit.query}{turned} against {hit.target}{across}",
        "about": " · ".join(dict.fromkeys(titles)),
        "facts": facts,
        "evalue_note": evalue_note,
        "caveats": [phrase[0].upper() + phrase[1:] for phrase in caveats(hit)],
        "by_chance": hit.by_chance,
    }


def _percent(share: float) -> str:
    """Only a perfect share reads 100%: two genomes with three differences are not identical."""
    return percent(share if share == 1 else min(share, 0.999))


def _frame(frame: float) -> str:
    return f"{frame:+.0f}".replace("-", "−")


def _score(score: float) -> str:
    return f"{score:,.1f}".removesuffix(".0")


def _evalue(evalue: float) -> str:
    if evalue < _SMALLEST_EVALUE:
        return f"<{_SMALLEST_EVALUE:g}"
    return f"{evalue:,.0f}" if evalue >= 10 else f"{evalue:.2g}"
