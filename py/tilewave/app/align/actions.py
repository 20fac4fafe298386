"""The Align tab's actions, and what it keeps between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

from tilewave.alignment.changes.pair import PairChanges
from tilewave.alignment.changes.records import Change
from tilewave.alignment.changes.writers import clone_table
from tilewave.alignment.exact.records import TilePlot
from tilewave.alignment.input.alphabets import UnclearAlphabetError
from tilewave.alignment.job import align_records
from tilewave.alignment.options import CHANGE_FORMATS, AlignOptions
from tilewave.alignment.result import (
    AlignResult,
    changes_of,
    clone_of,
    find_every_piece,
    similar_pairs_of,
)
from tilewave.alignment.scoring.scores import choose_scoring
from tilewave.alignment.variants import QueryVariants
from tilewave.app.align import views
from tilewave.app.align.changes import ChangeView, columns_of, hits_to_list
from tilewave.app.align.description import describe_run
from tilewave.app.align.example import example_pair
from tilewave.app.align.how_many import (
    AS_NEEDED,
    are_genomes,
    best_of_each_query,
    leaves_nothing_over,
    usual_alignments,
)
from tilewave.app.align.plot import HitPlots, PairPlot
from tilewave.app.align.setup import (
    MATRIX_FILE,
    SIDES,
    AlignForm,
    AlignSetup,
    OpenedSequences,
)
from tilewave.app.align.target_map import describe_map
from tilewave.app.align.text import HitText
from tilewave.app.align.traces import describe_base
from tilewave.app.table import Query, Table
from tilewave.app.wording import file_name
from tilewave.app.worker import Call, Download, action
from tilewave.core.errors import InputError
from tilewave.core.hits import Hit, records_of
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record
from tilewave.formats.sequences.peaks import trimming_note
from tilewave.formats.tables.csv_writer import csv_chunks

# A pair of up to this many cells is scored again for its plot without asking.
SMALL_PAIR_CELLS = 4_000_000
_CLOSE = 0.9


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

    @property
    def hits(self) -> Sequence[Hit]:
        """The table's rows, and then the further parts of queries, where a change may lie."""
        return changes_of(self.result).hits

    def row_of(self, hit: int) -> int:
        """Return a hit's row, or for a further part the first of its pair."""
        return hit if hit < len(self.result) else changes_of(self.result).hits_of_pair(hit)[0]

    @cached_property
    def table(self) -> Table:
        return views.hit_table(self.result, self.named)


_setup = AlignSetup()
_results: dict[int, _FinishedRun] = {}
_result_numbers = count(1)


def loaded() -> tuple[list[Sequence[Record]], AlignResult | None]:
    """Return each side's records and the last result, for the Console."""
    return _setup.described, _results[max(_results)].result if _results else None


@action
async def open_files(call: Call, *, side: str, alphabet: str | None) -> None:
    """Read the query or the target. If any file is refused, the input before stays."""
    _setup.open(side, call.files, alphabet)


@action
async def open_example(call: Call) -> None:
    for side, record in zip(SIDES, example_pair(), strict=True):
        _setup.opened[side] = OpenedSequences([record])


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
    asked = search["alignments"]
    asked = usual_alignments(queries, targets, is_dna) if asked is None else asked
    how, n_pairs = RunOptions(backend, max_memory_mb, call.progress), len(queries) * len(targets)
    for alignments in [1, "all"] if asked == AS_NEEDED else [asked]:
        search = {**search, "alignments": alignments}
        options = replace(options, **search)
        if n_pairs == 1:
            result, plot = await _align_pair(call, queries[0], targets[0], options, how)
        else:
            result, plot = await align_records(queries, targets, options, how), None
        if asked == AS_NEEDED and leaves_nothing_over(result, len(queries)):
            break
    for earlier in _results.keys() - {shown}:
        del _results[earlier]
    _hit_text.cache_clear()
    _change_view.cache_clear()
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
    found = {"id": number, "subject": heading, **views.describe_result(result, n_pairs)}
    if clone := clone_of(result):
        verdict = {"state": clone.state, "verdict": clone.verdict(), "note": trimming_note(queries)}
        found["clone"] = {**verdict, **_changes(number, None).describe()}
    # Between rearranged genomes or distant relatives, the alignment says more than its changes.
    best = best_of_each_query(result)
    is_in_pieces = any(h.length < _CLOSE * max(h.query_length, h.target_length) for h in best)
    found["plot_first"] = bool(best) and (
        best[0].identity < _CLOSE or (has_blocks and is_in_pieces)
    )
    found["hits_last"] = found["plot_first"] and has_blocks and options.alignments == "all"
    return found


@action
async def table_page(call: Call, *, result: int, query: dict[str, Any]) -> dict[str, Any]:
    return _results[result].table.page(Query(**query))


@action
async def describe_hit(call: Call, *, result: int, hit: int) -> dict[str, Any]:
    finished = _results[result]
    chosen, row = finished.hits[hit], finished.row_of(hit)
    changes = None if finished.result.translated else _changes(result, hit)
    return {
        **views.hit_facts(chosen, finished.result.evalue_note),
        "changes": changes and {"name": f"{result} {changes.name}", **changes.describe()},
        "row": row,
        **_hit_text(result, hit).layout(),
        "plot": f"{result} {finished.plots.name(row)}",
        "chosen": hit - chosen.part + 1 if hit == row else None,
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
async def change_page(
    call: Call, *, result: int, hit: int | None, query: dict[str, Any]
) -> dict[str, Any]:
    """In this and the next two, no `hit` stands for the clone."""
    return _changes(result, hit).table.page(Query(**query))


@action
async def target_map(
    call: Call, *, result: int, hit: int | None, window: list[int] | None
) -> dict[str, Any]:
    return describe_map(_changes(result, hit), window)


@action
async def locate_change(call: Call, *, result: int, hit: int | None, row: int) -> dict[str, Any]:
    """Return where a change is on the target and, for a pair, in which hit's columns."""
    view = _changes(result, hit)
    change, pair = view.changes[row], view.listings[0].pair
    position = min(change.start + 1, len(view.target))
    if hit is None or pair is None:
        return {"position": position}
    return {"position": position, **_columns_at(result, pair, change)}


@action
async def locate_position(call: Call, *, result: int, hit: int, position: int) -> dict[str, Any]:
    pair = _changes(result, hit).listings[0].pair
    return _columns_at(result, pair, Change(position - 1, position, "", "N", "N")) if pair else {}


@action
async def reads_at(call: Call, *, result: int, position: int) -> dict[str, Any] | None:
    clone = clone_of(_results[result].result)
    return describe_base(clone, position - 1) if clone else None


@action
async def download(call: Call, *, result: int, format: str) -> Download:
    finished = _results[result]
    # A browser may add ".txt" to the name of a text/plain file.
    kind = "text/csv" if format == "csv" else "application/octet-stream"
    if format == "clone" and (clone := clone_of(finished.result)):
        name = file_name(*finished.name_parts, suffix=".clone.tsv")
        return Download(name, kind, csv_chunks([clone_table(clone)], "\t"))
    if format in CHANGE_FORMATS:
        await find_every_piece(finished.result)
    suffix = ".csv" if format == "csv" else f".{views.EXPORTS[format][1]}"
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
    return HitText(
        _results[result].hits[hit].whole, similar_pairs_of(found) if is_protein else frozenset()
    )


def _columns_at(result: int, pair: PairChanges, change: Change) -> dict[str, Any]:
    hit = pair.nearest_piece(change.start).hit
    columns = columns_of(change, _results[result].hits[hit].whole)
    place = _hit_text(result, hit).place_of(columns.start)
    return {"hit": hit, "start": columns.start, "stop": columns.stop, "place": place}


def _changes(result: int, hit: int | None) -> ChangeView:
    """A hit shows its pair's changes. One that has no part in those, as a repeat, shows its own."""
    if hit is None:
        return _change_view(result, (), True)
    pair, own = hits_to_list(changes_of(_results[result].result), hit)
    if pair and (view := _change_view(result, pair, True)).hits.intersection(own):
        return view
    return _change_view(result, own, False)


@lru_cache(maxsize=3)
def _change_view(result: int, hits: tuple[int, ...], is_pair: bool) -> ChangeView:
    found = _results[result].result
    if not hits and (clone := clone_of(found)):
        return ChangeView.of_clone(clone)
    return ChangeView.of_hits(changes_of(found), hits, is_pair)
