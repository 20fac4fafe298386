"""The Align job: letters to tokens, the search, and its paths to hits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tilewave.alignment.circular.search import CircularSearch
from tilewave.alignment.circular.topology import Circles
from tilewave.alignment.classic.ranked import require_records_fit, search_classic
from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.hits.crowding import crowding_warnings
from tilewave.alignment.hits.from_paths import HitMaker
from tilewave.alignment.input.doubts import Doubts
from tilewave.alignment.input.encoding import encode
from tilewave.alignment.leftovers import LeftoverSearch, has_long_leftovers
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.result import AlignResult
from tilewave.alignment.scoring.scores import Scoring, choose_scoring
from tilewave.alignment.scoring.significance import Significance
from tilewave.alignment.series import SearchSeries
from tilewave.alignment.translated.frames import ReadingFrames
from tilewave.alignment.translated.search import best_of_frames, search_frames
from tilewave.alignment.variants import QueryVariants
from tilewave.core.errors import InputError
from tilewave.core.hits import Hit
from tilewave.core.records import Records
from tilewave.core.run import Progress, RunOptions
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
    """Align each query with each target. The classic scheme and translated DNA have no plots."""
    queries, targets = Records.of(queries), Records.of(targets)
    scoring = choose_scoring(queries, targets, options)
    sides, frames = {"query": queries, "target": targets}, None
    if scoring.translated:
        frames = ReadingFrames(queries, targets, scoring, options)
        sides[scoring.translated] = Records(frames.proteins)
    elif scoring.classic and run.client is not None:
        raise InputError(
            "The classic scheme does not align on a cluster. Run it on this machine, or "
            "choose 'exact'."
        )
    maker = _prepare(sides["query"], sides["target"], scoring, options, frames)
    # Reading frames have run across their origins already.
    topology = "linear" if frames else options.topology
    circles = Circles.of(sides["query"], sides["target"], topology)
    circles = circles.take(maker.queries.places, maker.targets.places)
    doubts = Doubts("query", queries), Doubts("target", targets)
    asked, series = options.for_search(), SearchSeries(_keeping_up(doubts, run))
    if scoring.classic:
        found, info = await search_classic(maker.inputs, scoring.classic, asked, run)
    elif frames:
        found = await search_frames(maker, frames, asked, series, _FIRST_SEARCH_SHARE)
    elif circles:
        found = await CircularSearch(maker.inputs, circles, asked, series).run(on_plot)
    else:
        found = await series.search(maker.inputs, asked, on_plot, _FIRST_SEARCH_SHARE)
    hits, further = await maker.describe(found), list[Hit]()
    crowded = await maker.describe([each for each in found if each.is_crowded])
    if not scoring.classic:
        if _leftovers_matter(scoring.alphabet, options):
            hits, further = await LeftoverSearch(maker, circles, asked, series).run(hits)
        info = series.finish()
    if frames:
        hits, further = await best_of_frames(hits, maker, frames, asked), []
        crowded = list(map(frames.on_dna, crowded))
    nothing_note = NOTHING_IN_COMMON
    if options.alignments == "all" or (options.evalue is not None and hits):
        hits = [hit for hit in hits if not hit.by_chance]
        nothing_note = "No alignment is significant: chance could explain any that there are."
        if options.evalue is not None:
            nothing_note = f"No alignment has an E-value of {options.evalue:g} or less."
    warnings = [warning for side in doubts for warning in side.warnings()]
    warnings += [*info.recoveries, *crowding_warnings(crowded)]
    if scoring.classic and circles:
        warnings.append("The classic scheme takes circular sequences as linear. Choose 'exact'.")
    notes = maker.significance.note, "" if hits else nothing_note, warnings
    find_all = None
    if leaves_pieces(scoring, options) and has_long_leftovers(hits):
        # By the time that changes are asked for, the progress bar and the cluster may be gone.
        later = replace(options, alignments="all"), replace(run, progress=None, client=None)
        find_all = partial(align_records, queries, targets, *later)
    return AlignResult(hits, further, queries, targets, scoring, options, *notes, info, find_all)


def leaves_pieces(scoring: Scoring, options: AlignOptions) -> bool:
    """Whether the changes in a long query may need more alignments than a run finds."""
    is_exact_dna = scoring.alphabet == "dna" and not scoring.classic
    return is_exact_dna and options.mode == "local" and options.alignments != "all"


def _prepare(
    queries: Records,
    targets: Records,
    scoring: Scoring,
    options: AlignOptions,
    frames: ReadingFrames | None,
) -> HitMaker:
    """Return the records as the engines take them, with what makes hits of their paths."""
    variants = QueryVariants.choose(scoring, options.strand)
    if scoring.classic:
        require_records_fit(queries, targets, len(variants), options.tile)
    query_side, target_side = encode("query", queries, scoring), encode("target", targets, scoring)
    inputs = SearchInput(
        variants.tokens(query_side.tokens, scoring.costs), target_side.tokens, scoring.costs
    )
    sizes = len(inputs.targets), int(inputs.target_lengths.sum())
    significance = Significance(scoring, options, *sizes, frames.count("query") if frames else 1)
    if options.alignments == "all":
        inputs.thresholds[:] = [significance.threshold(q.letters) for q in queries if q.letters]
    return HitMaker(inputs, query_side, target_side, variants, scoring, significance)


def _keeping_up(doubts: Sequence[Doubts], run: RunOptions) -> RunOptions:
    """Progress is reported when a GPU has been given its next batch, and the host would wait."""

    def tell(progress: Progress) -> None:
        if run.progress:
            run.progress(progress)
        for side in doubts:
            side.keep_up(progress.fraction)

    return replace(run, progress=tell)


def _leftovers_matter(alphabet: str, options: AlignOptions) -> bool:
    """Under a lenient E-value limit, any leftover would pass for a further part."""
    is_lenient = options.evalue is not None and options.evalue > _LENIENT_EVALUE
    leaves_some = options.mode == "local" and options.alignments != "all"
    return leaves_some and alphabet != "text" and not is_lenient
