"""The Align job: letters to tokens, the search, and its paths to hits."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from tilewave.alignment.circular import Circles, CircularSearch
from tilewave.alignment.classic.ranked import require_records_fit, search_classic
from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.exact.search.job import search
from tilewave.alignment.exact.sequences import EncodedSequences
from tilewave.alignment.hits.from_paths import EncodedRecords, HitMaker
from tilewave.alignment.hits.path_columns import Searched
from tilewave.alignment.input.encoding import encode, other_strand
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.result import AlignNotes, AlignResult
from tilewave.alignment.scoring.scores import Scoring, choose_scoring
from tilewave.alignment.scoring.significance import Significance
from tilewave.core.errors import InputError, list_names
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record

NOTHING_IN_COMMON = "No alignment was found: the sequences have nothing in common."

_STRAND_SIGNS = {"both": "+-", "plus": "+", "minus": "-"}


async def align_records(
    queries: Sequence[Record],
    targets: Sequence[Record],
    options: AlignOptions,
    run: RunOptions,
    on_plot: Callable[[TilePlot], None] | None = None,
) -> AlignResult:
    """Align each query with each target. A plot's `strand` is an index into `strands_of`.

    The classic scheme has no plots.
    """
    scoring = choose_scoring(queries, targets, options)
    strands = strands_of(scoring.alphabet, options.strand)
    if scoring.classic:
        if run.client is not None:
            raise InputError(
                "The classic scheme does not align on a cluster. Run it on this machine, or "
                "choose 'exact'."
            )
        require_records_fit(queries, targets, len(strands), options.tile)
    query_side = _side("query", queries, scoring, strands)
    target_side = _side("target", targets, scoring, "+")
    [target_tokens] = target_side.tokens
    significance = Significance(
        scoring, options, len(target_tokens), int(target_tokens.lengths.sum())
    )
    circles = Circles.of(query_side.kept, target_side.kept, options.topology)
    given = (query_side.tokens, target_tokens, scoring.costs)
    if scoring.classic:
        found, info = await search_classic(*given, scoring.classic, options.for_search(), run)
    elif circles:
        circular = CircularSearch(Searched(*given), circles, options.for_search(), run)
        found, info = await circular.run(on_plot)
    else:
        found, info = await search(*given, options.for_search(), run, on_plot)
    hits = await HitMaker(query_side, target_side, strands, scoring, significance).describe(found)
    nothing_note = NOTHING_IN_COMMON
    if options.evalue is not None and hits:
        hits = [hit for hit in hits if not hit.by_chance]
        nothing_note = f"No alignment has an E-value of {options.evalue:g} or less."
    warnings = [*_doubts("query", query_side), *_doubts("target", target_side), *info.recoveries]
    if scoring.classic and circles:
        warnings.append("The classic scheme takes circular sequences as linear. Choose 'exact'.")
    notes = AlignNotes(significance.note, "" if hits else nothing_note, warnings)
    return AlignResult(hits, queries, targets, scoring, options.mode, notes, info)


def strands_of(alphabet: str, strand: str) -> str:
    """Return the signs of the query's strands that are searched, such as "+-"."""
    if alphabet == "dna":
        return _STRAND_SIGNS[strand]
    if strand == "minus":
        raise InputError(f"Only DNA has a minus strand, and this is {alphabet}. Choose 'plus'.")
    return "+"


def _side(role: str, records: Sequence[Record], scoring: Scoring, strands: str) -> EncodedRecords:
    searched, plus = encode(records, scoring)
    if not len(searched):
        source = f"{records[0].source}: " if records and records[0].source else ""
        raise InputError(f"{source}The {role} has no letters. Give at least one sequence.")
    tokens = [
        plus if sign == "+" else EncodedSequences(other_strand(plus), scoring.costs)
        for sign in strands
    ]
    return EncodedRecords(records, searched, tokens)


def _doubts(role: str, side: EncodedRecords) -> Iterator[str]:
    records = side.records
    if len(side.searched) < len(records):
        empty = [record.name for record in records if not record.letters]
        yield f"Skipped {role} records with no letters: {list_names(empty)}."
    if len({record.name for record in records}) < len(records):
        counts = Counter(record.name for record in records)
        repeated = [name for name, count in counts.items() if count > 1]
        yield f"Several {role} records share a name: {list_names(repeated)}. All were aligned."
