"""The Compare tab's actions, and what it keeps between them."""

from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.scoring.scores import CLASSIC_LABEL
from tilewave.app.compare.drops import is_review, take_files
from tilewave.app.compare.example import EXAMPLE_TITLE, example_uploads
from tilewave.app.compare.findings import Findings
from tilewave.app.compare.graph import GrowingGraph
from tilewave.app.compare.inputs import CompareInputs, Privacy, TitledUpload
from tilewave.app.compare.inputs_view import describe_inputs
from tilewave.app.compare.regrouping import grouping_of
from tilewave.app.compare.reviews import ClassReviews, read_review_file
from tilewave.app.compare.views import LISTINGS, RANKINGS, ViewSettings
from tilewave.app.table import Query
from tilewave.app.wording import file_name, label_of, labelled_choices, ran_on
from tilewave.app.worker import Call, Download, action
from tilewave.core.errors import InputError
from tilewave.core.plurals import counted
from tilewave.core.run import RunOptions
from tilewave.core.submissions import Submission
from tilewave.similarity import limits
from tilewave.similarity.intake.asides import handout_warnings
from tilewave.similarity.intake.upload import read_upload
from tilewave.similarity.job import compare_submissions
from tilewave.similarity.options import CompareOptions
from tilewave.similarity.reading.languages import course_languages
from tilewave.similarity.result import CompareResult, renamed
from tilewave.similarity.review.marks import CHANGED, Verdict
from tilewave.similarity.review.names import Names, labelled, refusing_without_paths, title_of
from tilewave.similarity.review.report import report_chunks
from tilewave.similarity.review.roster import key_chunks
from tilewave.similarity.review.side_by_side import list_pair

_METHOD = {
    "preset": {
        "default": "For most assignments.",
        "short": "For exercises of a few dozen lines.",
    },
    "scheme": {
        "exact": "Smith-Waterman on the code's tokens.",
        "classic": f"The {CLASSIC_LABEL}. Small classes only.",
    },
}
_REPORTS = {"chosen": "report-pair", "follow_up": "report-follow-up", "above": "report-similar"}


@dataclass
class _CompareTab:
    """All that the tab keeps. `results` has the newest, and the one shown when that run began."""

    inputs: CompareInputs = field(default_factory=CompareInputs)
    reviews: ClassReviews = field(default_factory=ClassReviews)
    results: dict[int, Findings] = field(default_factory=dict)
    privacy: Privacy = field(default_factory=Privacy)

    def describe(self) -> dict[str, Any]:
        return describe_inputs(self.inputs, self.privacy)


_tab = _CompareTab()
_result_numbers = count(1)


def loaded() -> tuple[list[Submission], CompareResult | None]:
    """Return the class and the last result, for the Console."""
    last = _tab.results[max(_tab.results)].result if _tab.results else None
    named = None if last is None else renamed(last, Names(last.submissions).shown)
    return _tab.inputs.submissions(), named


@action
async def describe_method(call: Call) -> dict[str, Any]:
    return {
        option: [{"value": x, "label": label_of(x), "about": about} for x, about in each.items()]
        for option, each in _METHOD.items()
    }


@action
async def list_languages(call: Call) -> list[dict[str, str]]:
    return labelled_choices({"": "Recognise it", **course_languages()})


@action
async def open_files(
    call: Call, *, role: str, paths: list[str], answer: str | None = None, layout: str | None = None
) -> dict[str, Any]:
    """Take files for what they are. If they are refused, or there is a `question`, nothing changes.

    `role` is where they were dropped, and `answer` the teacher's to that question.
    """
    dropped = list(zip(paths, call.files, strict=True))
    with refusing_without_paths(_tab.privacy.hidden):
        reviews = {
            path: read_review_file(file)
            for path, file in dropped
            if role == "review" or is_review(path, file, is_alone=len(dropped) == 1)
        }
        others = [(path, file) for path, file in dropped if path not in reviews]
        upload = await read_upload(others) if others or not reviews else None
    course, before = _tab.inputs.course, grouping_of(_tab.inputs)
    if upload:
        title = title_of(sorted({path.partition("/")[0] for path, _ in others}))
        opened = TitledUpload(upload, title)
        if question := take_files(_tab.inputs, role, opened, answer, layout):
            return {"question": question}
    said = _tab.reviews.regroup(_tab.inputs, None if _tab.inputs.course is course else before)
    said += (_tab.reviews.take(*review, _tab.inputs) for review in reviews.values())
    for found in _tab.results.values():
        found.attach_review()
    return {**_tab.describe(), "reviews": said, "has_work": upload is not None}


@action
async def open_example(call: Call) -> dict[str, Any]:
    submissions, starter = (TitledUpload(upload, EXAMPLE_TITLE) for upload in example_uploads())
    for role in ("archive", "starter"):
        _tab.inputs.remove(role)
    _tab.inputs.open_class(submissions)
    _tab.inputs.add("starter", starter)
    return _tab.describe()


@action
async def remove_files(call: Call, *, role: str) -> dict[str, Any]:
    _tab.inputs.remove(role)
    return _tab.describe()


@action
async def choose_layout(call: Call, *, layout: str, year: int | None = None) -> dict[str, Any]:
    _tab.inputs.choose_layout(layout, year)
    return _tab.describe()


@action
async def edit_submission(
    call: Call,
    *,
    index: int,
    name: str | None = None,
    included: bool | None = None,
    year: int | None = None,
) -> dict[str, Any]:
    if grouping := _tab.inputs.grouping if year is None else _tab.inputs.years[year]:
        grouping.edit(index, name, included)
    return _tab.describe()


@action
async def set_aside(call: Call, *, key: str, is_aside: bool) -> dict[str, Any]:
    _tab.inputs.aside_choices[key] = is_aside
    return _tab.describe()


@action
async def hide_names(call: Call, *, hidden: bool, comments: bool) -> dict[str, Any]:
    _tab.privacy = Privacy(hidden, comments)
    return _tab.describe()


@action
async def run(
    call: Call, *, preset: str, scheme: str, backend: str, shown: int | None, language: str = ""
) -> dict[str, Any]:
    """Compare. The result `shown` is kept too: a late Cancel leaves the page showing it."""
    snapshot = _tab.inputs.snapshot()
    members = _tab.reviews.remember(_tab.inputs, snapshot.current)
    current, everyone, names = snapshot.current, snapshot.submissions, cache(snapshot.names)
    archive = everyone[len(current) :]

    def show(pairs: NDArray[np.int32], similarity: NDArray[np.float64]) -> None:
        graph.add(pairs, similarity)
        call.send({"graph": graph.describe(labelled(names(_tab.privacy), len(current)))})

    try:
        limits.require_class_fits(everyone, limits.count_pairs(len(current), len(archive)))
        graph = GrowingGraph(len(current), len(everyone))
        options = CompareOptions(preset, scheme, language or None)
        how = RunOptions(backend, None, call.progress)
        result = await compare_submissions(current, options, how, snapshot.starter, archive, show)
    except InputError as error:
        # Names may have been hidden since the run began.
        raise InputError(names(_tab.privacy).prose(str(error))) from error
    result.warnings += (*handout_warnings(snapshot.asides, _tab.inputs.aside_choices),)
    number = next(_result_numbers)
    _tab.results = {n: each for n, each in _tab.results.items() if n == shown}
    _tab.results[number] = Findings(result, _tab.reviews.review, snapshot, members)
    details = [counted(len(everyone), "submission"), f"{preset} preset"]
    details.append(CLASSIC_LABEL if scheme == "classic" else "exact scheme")
    return {
        "id": number,
        "rankings": labelled_choices({key: f"By {x.lower()}" for key, x in RANKINGS.items()}),
        "listings": labelled_choices(LISTINGS),
        "ran_on": ran_on(result.run, f"lexing took {result.lexing_seconds:.2f} s more", *details),
    }


@action
async def describe_view(call: Call, *, result: int, view: dict[str, Any]) -> dict[str, Any]:
    found, wanted = _tab.results[result], ViewSettings(**view)
    names = found.names(_tab.privacy)
    return {
        "heading": found.heading(_tab.privacy),
        **found.ranking(wanted.ranking).overview(wanted, names),
        "review": _tab.reviews.describe(found),
        "warnings": [names.prose(warning) for warning in found.result.warnings],
    }


@action
async def table_page(
    call: Call, *, result: int, view: dict[str, Any], query: dict[str, Any]
) -> dict[str, Any]:
    return _tab.results[result].table(ViewSettings(**view), _tab.privacy).page(Query(**query))


@action
async def describe_pair(call: Call, *, result: int, pair: int) -> dict[str, Any]:
    found = _tab.results[result]
    names = found.names(_tab.privacy)
    listing = await list_pair(found.result, pair, names)
    verdict = found.verdicts.get(pair, Verdict())
    note = names.note(verdict.note)
    return {
        "facts": listing.facts,
        "sides": [vars(side) for side in listing.sides],
        "passages": [counted(tokens, "token") for tokens in listing.tokens],
        "mark": verdict.mark,
        "note": note,
        "note_is_masked": note != verdict.note,
        "changed": CHANGED * verdict.is_changed,
    }


@action
async def review_pair(call: Call, *, result: int, pair: int, **changes: str) -> dict[str, Any]:
    found = _tab.results[result]
    found.record(pair, changes)
    # A note may be left just as the next result comes.
    for other in _tab.results.values():
        if other is not found and result != max(_tab.results):
            other.attach_review()
    return _tab.reviews.describe(found)


@action
async def describe_review(call: Call, *, result: int) -> dict[str, Any]:
    return _tab.reviews.describe(_tab.results[result])


@action
async def save_review(call: Call, *, result: int) -> Download:
    found = _tab.results[result]
    if _tab.inputs.grouping and _tab.inputs.course is found.course:
        # The grouping may have been changed since the run.
        _tab.reviews.remember(_tab.inputs)
    chunks = _tab.reviews.save(found.course, with_names=not _tab.privacy.hidden)
    return Download(found.file_name("review", _tab.privacy, ".json"), "application/json", chunks)


@action
async def save_earlier_review(call: Call, *, result: int) -> Download:
    """Save the review of a class that was open before this result's."""
    course, hidden = _tab.reviews.earlier(_tab.results[result].course), _tab.privacy.hidden
    assert course
    name = file_name("review", "earlier-class" if hidden else course.title, suffix=".json")
    return Download(name, "application/json", _tab.reviews.save(course, with_names=not hidden))


@action
async def discard_earlier_review(call: Call, *, result: int) -> None:
    _tab.reviews.discard_earlier(_tab.results[result].course)


@action
async def back_up_review(call: Call) -> Download:
    """Every class's verdicts, for `restore_review` after a crash."""
    return Download("backup.jsonl", "application/jsonl", _tab.reviews.back_up())


@action
async def restore_review(call: Call, *, unsaved: bool) -> None:
    [backup] = call.files
    _tab.reviews.restore(backup.read(0, backup.size), unsaved=unsaved)


@action
async def download_csv(call: Call, *, result: int) -> Download:
    found = _tab.results[result]
    table = found.csv_chunks(_tab.privacy)
    return Download(found.file_name("similarity", _tab.privacy, ".csv"), "text/csv", table)


@action
async def download_key(call: Call, *, result: int) -> Download:
    found = _tab.results[result]
    key = key_chunks(found.result.names, found.names(Privacy()).shown, found.result.n_current)
    return Download(found.file_name("key", _tab.privacy, ".csv"), "text/csv", key)


@action
async def download_report(
    call: Call, *, result: int, view: dict[str, Any], which: str, pair: int
) -> Download:
    found, privacy = _tab.results[result], _tab.privacy
    pairs, selection = found.report_pairs(which, ViewSettings(**view), pair)
    chunks = await report_chunks(
        found.result, pairs, found.names(privacy), found.titles, found.verdicts, selection
    )
    return Download(found.file_name(_REPORTS[which], privacy, ".html"), "text/html", chunks)
