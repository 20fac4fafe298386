"""The Align tab's actions, and what it keeps between them."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.input.alphabets import UnclearAlphabetError
from tilewave.alignment.job import align_records
from tilewave.alignment.options import AlignOptions
from tilewave.alignment.result import AlignResult, similar_pairs_of
from tilewave.alignment.scoring.scores import choose_scoring
from tilewave.alignment.variants import QueryVariants
from tilewave.app.align import views
from tilewave.app.align.description import describe_run
from tilewave.app.align.example import EXAMPLE_ALIGNMENTS, example_pair
from tilewave.app.align.plot import HitPlots, PairPlot
from tilewave.app.align.setup import (
    MATRIX_FILE,
    SIDES,
    AlignForm,
    AlignSetup,
    OpenedSequences,
    are_genomes,
    usual_alignments,
)
from tilewave.app.align.text import HitText
from tilewave.app.table import Query, Table
from tilewave.app.wording import file_name
from tilewave.app.worker import Call, Download, action
from tilewave.core.errors import InputError
from tilewave.core.hits import records_of
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record

# A pair of up to this many cells is scored again for its plot without asking.
SMALL_PAIR_CELLS = 4_000_000


@dataclass
class _FinishedRun:
    """A run's result. The sides in `named` had several records; with none, there is a `plot`."""

    result: AlignResult
    options: AlignOptions
    max_memory_mb: float | None
    named: list[str]
    plot: PairPlot | None
    name_parts: list[str]
    plots: HitPlots

    @cached_property
    def table(self) -> Table:
        return views.hit_table(self.result, self.named)


_setup = AlignSetup()
_results: dict[int, _FinishedRun] = {}
_result_numbers = count(1)


def loaded() -> tuple[list[list[Record]], AlignResult | None]:
    """Return each side's records and the last result, for the Console."""
    return _setup.described, _results[max(_results)].result if _results else None


@action
async def open_files(call: Call, *, side: str, alphabet: str | None) -> None:
    """Read the query or the target. If any file is refused, the input before stays."""
    _setup.open(side, call.files, alphabet)


@action
async def open_example(call: Call) -> int:
    """Return how many alignments show the example well."""
    for side, record in zip(SIDES, example_pair(), strict=True):
        _setup.opened[side] = OpenedSequences([record])
    return EXAMPLE_ALIGNMENTS


@action
async def open_matrix(call: Call) -> str:
    """Keep a matrix file, and return the choice that names it."""
    if len(call.files) != 1:
        raise InputError(f"The matrix is one file, not {len(call.files)}. Drop just one.")
    _setup.open_matrix(call.files[0])
    return MATRIX_FILE


@action
async def describe_form(call: Call, *, form: dict[str, Any]) -> dict[str, Any]:
    return _setup.describe(AlignForm(**form))


@action
async def run(
    call: Call,
    *,
    form: dict[str, Any],
    search: dict[str, Any],
    backend: str,
    max_memory_mb: float | None,
    shown: int | None,
) -> dict[str, Any]:
    """Align. The result `shown` is kept too: a late Cancel leaves the page showing it."""
    fields = AlignForm(**form)
    queries, targets = (_setup.records(side, fields) for side in SIDES)
    try:
        options = _setup.options(fields, queries, targets)
        is_dna = choose_scoring(queries, targets, options).alphabet == "dna"
    except UnclearAlphabetError as error:
        raise InputError(f"{error.doubt} Say what they are, under Sequences.") from error
    if search["alignments"] is None:
        search = {**search, "alignments": usual_alignments(queries, targets, is_dna)}
    options = replace(options, **search)
    how = RunOptions(backend, max_memory_mb, call.progress)
    n_pairs = len(queries) * len(targets)
    if n_pairs == 1:
        result, plot = await _align_pair(call, queries[0], targets[0], options, how)
    else:
        result, plot = await align_records(queries, targets, options, how), None
    for earlier in _results.keys() - {shown}:
        del _results[earlier]
    _hit_text.cache_clear()
    number = next(_result_numbers)
    named = [side for side, each in zip(SIDES, (queries, targets), strict=True) if len(each) > 1]
    heading, name_parts = describe_run(queries, targets, options, result)
    has_blocks = is_dna and options.alignments != 1
    is_joint = (
        has_blocks
        and n_pairs > 1
        and (options.alignments == "all" or are_genomes(queries, targets))
    )
    plots = HitPlots(result[:], queries, targets, is_joint, states_coverage=has_blocks)
    _results[number] = _FinishedRun(result, options, max_memory_mb, named, plot, name_parts, plots)
    return {"id": number, "subject": heading, **views.describe_result(result, n_pairs)}


@action
async def table_page(call: Call, *, result: int, query: dict[str, Any]) -> dict[str, Any]:
    return _results[result].table.page(Query(**query))


@action
async def describe_hit(call: Call, *, result: int, hit: int) -> dict[str, Any]:
    finished = _results[result]
    chosen = finished.result[hit]
    return {
        **views.hit_facts(chosen),
        **_hit_text(result, hit).layout(),
        "plot": f"{result} {finished.plots.name(hit)}",
        "chosen": hit - chosen.part + 1,
    }


@action
async def describe_plot(call: Call, *, result: int, hit: int) -> dict[str, Any]:
    finished = _results[result]
    chosen, plots = finished.result[hit], finished.plots
    is_exact = finished.result.scoring.scheme == "exact"
    return {
        **plots.describe(hit),
        "has_tile_scores": is_exact and not (plots.is_joint or finished.result.translated),
        "is_small": chosen.query_length * chosen.target_length <= SMALL_PAIR_CELLS,
        "layers": finished.plot.layers() if finished.plot else [],
    }


@action
async def score_tiles(call: Call, *, result: int, hit: int, backend: str) -> list[dict[str, Any]]:
    """Align a hit's pair alone, for the tile scores that a run of many pairs does not keep."""
    finished = _results[result]
    options = replace(
        finished.options,
        alphabet=finished.result.alphabet,
        alignments=1,
        topology="linear",
        evalue=None,
    )
    how = RunOptions(backend, finished.max_memory_mb)
    _, plot = await _align_pair(call, *records_of(finished.result[hit]), options, how)
    return plot.layers()


@action
async def alignment_blocks(
    call: Call, *, result: int, hit: int, start: int, count: int, width: int
) -> list[dict[str, Any]]:
    return _hit_text(result, hit).blocks(start, count, width)


@action
async def difference_page(
    call: Call, *, result: int, hit: int, query: dict[str, Any]
) -> dict[str, Any]:
    return _hit_text(result, hit).differences.page(Query(**query))


@action
async def locate_difference(
    call: Call, *, result: int, hit: int, difference: int
) -> dict[str, Any]:
    text = _hit_text(result, hit)
    columns = text.columns_of(difference)
    return {"start": columns.start, "stop": columns.stop, "place": text.place_of(columns.start)}


@action
async def download(call: Call, *, result: int, format: str) -> Download:
    finished = _results[result]
    suffix = ".csv" if format == "csv" else f".{views.EXPORTS[format][1]}"
    # A browser may add ".txt" to the name of a text/plain file.
    kind = "text/csv" if format == "csv" else "application/octet-stream"
    name = file_name(*finished.name_parts, suffix=suffix)
    return Download(name, kind, finished.result.text_chunks(format))


async def _align_pair(
    call: Call, query: Record, target: Record, options: AlignOptions, how: RunOptions
) -> tuple[AlignResult, PairPlot]:
    """Align one pair, showing the page its plot as it fills."""
    scoring = choose_scoring([query], [target], options)
    plot = PairPlot(query, target, QueryVariants.choose(scoring, options.strand).strands)

    def show(tiles: TilePlot) -> None:
        plot.add(tiles)
        call.send({"plot": {"axes": plot.axes, "layers": plot.layers()}})

    return await align_records([query], [target], options, how, show), plot


@lru_cache(maxsize=1)
def _hit_text(result: int, hit: int) -> HitText:
    found = _results[result].result
    is_protein = found.alphabet == "protein"
    return HitText(found[hit].whole, similar_pairs_of(found) if is_protein else frozenset())
