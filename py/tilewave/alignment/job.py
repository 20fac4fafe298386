"""The Align job: letters to tokens, the search, and its paths to hits."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from tilewave.alignment.circular.search import CircularSearch
from tilewave.alignment.circular.topology import Circles
from tilewave.alignment.classic.ranked import require_records_fit, search_classic
from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.hits.crowding import crowding_warnings
from tilewave.alignment.hits.from_paths import HitMaker
from tilewave.alignment.input.encoding import EncodedRecords, encode
from tilewave.alignment.leftovers import LeftoverSearch
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.result import AlignResult
from tilewave.alignment.scoring.scores import choose_scoring
from tilewave.alignment.scoring.significance import Significance
from tilewave.alignment.series import SearchSeries
from tilewave.alignment.variants import QueryVariants
from tilewave.core.errors import InputError, list_names
from tilewave.core.hits import Hit
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record

NOTHING_IN_COMMON = "No alignment was found: the sequences have nothing in common."

_FIRST_SEARCH_SHARE = 0.98
_LENIENT_EVALUE = 0.01


async def align_records(
    queries: Sequence[Record],
    targets: Sequence[Record],
    options: AlignOptions,
    run: RunOptions,
    on_plot: Callable[[TilePlot], None] | None = None,
) -> AlignResult:
    """Align each query with each target. The classic scheme has no plots."""
    scoring = choose_scoring(queries, targets, options)
    variants = QueryVariants.choose(scoring.alphabet, options.strand)
    if scoring.classic:
        if run.client is not None:
            raise InputError(
                "The classic scheme does not align on a cluster. Run it on this machine, or "
                "choose 'exact'."
            )
        require_records_fit(queries, targets, len(variants), options.tile)
    query_side, target_side = encode("query", queries, scoring), encode("target", targets, scoring)
    inputs = SearchInput(
        variants.tokens(query_side.tokens, scoring.costs), target_side.tokens, scoring.costs
    )
    significance = Significance(
        scoring, options, len(inputs.targets), int(inputs.target_lengths.sum())
    )
    circles = Circles.of(query_side.kept, target_side.kept, options.topology)
    maker = HitMaker(inputs, query_side, target_side, variants, scoring, significance)
    wants_all = options.alignments == "all"
    if wants_all:
        inputs.thresholds[:] = [significance.threshold(each.letters) for each in query_side.kept]
    asked, series = options.for_search(), SearchSeries(run)
    further: list[Hit] = []
    if scoring.classic:
        found, info = await search_classic(inputs, scoring.classic, asked, run)
        hits = await maker.describe(found)
    else:
        if circles:
            found = await CircularSearch(inputs, circles, asked, series).run(on_plot)
        else:
            found = await series.search(inputs, asked, on_plot, _FIRST_SEARCH_SHARE)
        hits = await maker.describe(found)
        if _leftovers_matter(scoring.alphabet, options):
            hits, further = await LeftoverSearch(maker, circles, asked, series).run(hits)
        info = series.finish()
    nothing_note = NOTHING_IN_COMMON
    if wants_all or (options.evalue is not None and hits):
        hits = [hit for hit in hits if not hit.by_chance]
        nothing_note = "No alignment is significant: chance could explain any that there are."
        if options.evalue is not None:
            nothing_note = f"No alignment has an E-value of {options.evalue:g} or less."
    warnings = [*_doubts("query", query_side), *_doubts("target", target_side), *info.recoveries]
    warnings += crowding_warnings(found, maker)
    if scoring.classic and circles:
        warnings.append("The classic scheme takes circular sequences as linear. Choose 'exact'.")
    notes = significance.note, "" if hits else nothing_note, warnings
    return AlignResult(hits, further, queries, targets, scoring, options.mode, *notes, info)


def _leftovers_matter(alphabet: str, options: AlignOptions) -> bool:
    """Under a lenient E-value limit, any leftover would pass for a further part."""
    is_lenient = options.evalue is not None and options.evalue > _LENIENT_EVALUE
    leaves_some = options.mode == "local" and options.alignments != "all"
    return leaves_some and alphabet != "text" and not is_lenient


def _doubts(role: str, side: EncodedRecords) -> Iterator[str]:
    records = side.records
    if len(side.places) < len(records):
        empty = [record.name for record in records if not record.letters]
        yield f"Skipped {role} records with no letters: {list_names(empty)}."
    if len({record.name for record in records}) < len(records):
        counts = Counter(record.name for record in records)
        repeated = [name for name, count in counts.items() if count > 1]
        yield f"Several {role} records share a name: {list_names(repeated)}. All were aligned."
