"""What an Align result came from, in words for its heading and in parts for its files' names."""

from collections.abc import Sequence
from pathlib import PurePath

from tilewave.alignment.options import AlignOptions
from tilewave.alignment.result import AlignResult
from tilewave.alignment.translated.frames import describe_translation
from tilewave.core.records import Records
from tilewave.core.sequences import Record

ALPHABET_TITLES = {
    "dna": "DNA",
    "protein": "Protein",
    "translated": "DNA and protein",
    "text": "Text",
}
_MODES = {"local": "local", "global": "global", "semiglobal": "semi-global"}
_MOST_SOURCES_NAMED = 2


def describe_run(
    queries: Sequence[Record], targets: Sequence[Record], options: AlignOptions, result: AlignResult
) -> tuple[str, list[str]]:
    """Return the heading, and the parts of a file's name."""
    (query, query_stem), (target, target_stem) = _input(queries), _input(targets)
    choices = _choices(queries, targets, options, result)
    heading = f"{query} against {target} · {', '.join(words for words, _ in choices)}"
    return heading, [query_stem, "vs", target_stem, *(short for _, short in choices)]


def source_names(records: Sequence[Record]) -> str:
    """Name the files that the records came from."""
    sources = Records.of(records).sources
    if len(sources) <= _MOST_SOURCES_NAMED:
        return " and ".join(sources)
    return f"{sources[0]} and {len(sources) - 1:,} more files"


def _input(records: Sequence[Record]) -> tuple[str, str]:
    first, names = records[0], source_names(records)
    if names != first.source:
        return names, names
    if PurePath(names).suffix:
        return names, PurePath(names.removesuffix(".gz")).stem
    # Pasted text and the example have no file's name to tell one from the next.
    if len(records) == 1 and first.name.casefold() not in names.casefold().split():
        return first.name, first.name
    return names, names


def _choices(
    queries: Sequence[Record], targets: Sequence[Record], options: AlignOptions, result: AlignResult
) -> list[tuple[str, str]]:
    """Return the words and the short form of each choice that decides the hits."""
    scoring = result.scoring
    scores = scoring.matrix or f"{scoring.match:+g}{scoring.mismatch:+g}"
    if scoring.scheme == "classic":
        short = f"classic_{scores}_skip{scoring.skip:g}_terminus{scoring.terminus:g}"
    else:
        short = f"{scores}_gaps{scoring.gap_open:g}-{scoring.gap_extend:g}"
    kind = ALPHABET_TITLES[result.alphabet], result.alphabet
    if result.translated:
        words = describe_translation(queries, targets, result.translated, options)
        code = f"_code{options.genetic_code}" if options.genetic_code else ""
        strand = f"_{options.strand}" if options.strand != "both" else ""
        kind = words[0].upper() + words[1:], f"translated{code}{strand}"
    choices = [
        kind,
        (_MODES[result.mode], result.mode),
        (str(scoring), short),
    ]
    if result.alphabet == "dna" and options.strand != "both":
        choices.append((f"{options.strand} strand", options.strand))
    if options.topology != "auto":
        choices.append((options.topology, options.topology))
    if options.alignments == "all":
        choices.append(("all significant alignments", "all"))
    elif options.alignments != 1:
        choices.append((f"{options.alignments:,} per pair", f"best{options.alignments}"))
    if options.top:
        choices.append((f"top {options.top:,}", f"top{options.top}"))
    if options.evalue is not None:
        choices.append((f"E ≤ {options.evalue:g}", f"E{options.evalue:g}"))
    return choices
