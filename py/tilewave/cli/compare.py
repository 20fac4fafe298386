"""`tilewave compare`: how similar each submission of a class is to each other one."""

import argparse
import os
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tilewave.alignment.options import SCHEMES
from tilewave.cli.options import add_job_flags, describe_run, run_options
from tilewave.cli.output import Output, report
from tilewave.core.errors import InputError
from tilewave.core.plurals import counted
from tilewave.formats.text import decode
from tilewave.runtime.blocking import wait
from tilewave.similarity.intake.layout_names import LAYOUTS
from tilewave.similarity.intake.own_files import HEAD_BYTES, own_kind
from tilewave.similarity.options import PRESETS, CompareOptions
from tilewave.similarity.result import CompareResult, renamed, rounded_columns

if TYPE_CHECKING:
    from tilewave.similarity.review.names import Names

_FEWEST_REPORTED, _MOST_REPORTED = 5, 100


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser(
        "compare",
        help="find similar submissions in a class",
        description="Compare every submission with every other, whatever their names, comments "
        "and layout, and write all pairs as CSV, most similar first.",
    )
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a course site's download, or a folder or archive with a file or folder per student",
    )
    for flag, meaning in (
        ("--starter", "code that everyone was given, which counts for nobody"),
        ("--archive", "a past year's submissions, compared with this class only"),
    ):
        parser.add_argument(
            flag, action="append", default=[], metavar="PATH", help=f"{meaning} (repeatable)"
        )
    for flag, meaning in (
        ("--layout", f"whose each file is: {', '.join(LAYOUTS)} (default: recognised)"),
        ("--archive-layout", "the same for past years"),
        ("--language", "such as matlab or text, for files whose suffix leaves it open"),
    ):
        parser.add_argument(flag, metavar="NAME", help=meaning)
    for flag, meaning in (
        ("--keep", "compare what would be set aside as nobody's work"),
        ("--set-aside", "let a file that several students hold unchanged count for nobody"),
    ):
        parser.add_argument(
            flag, action="append", default=[], metavar="NAME", help=f"{meaning} (repeatable)"
        )
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        default=CompareOptions.preset,
        help="short suits exercises of a few dozen lines (default: %(default)s)",
    )
    parser.add_argument(
        "--scheme",
        choices=SCHEMES,
        default=CompareOptions.scheme,
        help="Smith-Waterman, or the classic automaton, which is not Smith-Waterman and takes "
        "small classes only (default: %(default)s)",
    )
    parser.add_argument(
        "--report", metavar="FILE.html", help="also write the most similar pairs side by side"
    )
    parser.add_argument(
        "--hide-names",
        action="store_true",
        help="number the people, blot their names, and leave comments out of the report",
    )
    parser.add_argument(
        "--key",
        metavar="FILE.csv",
        help="with --hide-names, write who is who here; those already in it keep their numbers",
    )
    parser.add_argument(
        "--keep-comments",
        action="store_true",
        help="with --hide-names, keep comments and prose, though they may hold unknown names",
    )
    add_job_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    # These load Pygments, which the other commands should not wait for.
    from tilewave.similarity.intake.gathering import Gathering, repeater_warnings
    from tilewave.similarity.intake.upload import read_paths
    from tilewave.similarity.job import compare_submissions
    from tilewave.similarity.review.names import Names, names_of, refusing_without_paths
    from tilewave.similarity.review.roster import Roster, key_chunks

    options = CompareOptions(arguments.preset, arguments.scheme, arguments.language)
    if (arguments.key or arguments.keep_comments) and not arguments.hide_names:
        raise InputError("--key and --keep-comments go with --hide-names. Add that flag.")
    outputs = _outputs(arguments)
    gathering = Gathering(_flag)
    with refusing_without_paths(arguments.hide_names):
        submissions = wait(gathering.read_class([*map(Path, arguments.paths)], arguments.layout))
        years = [*map(Path, arguments.archive)]
        archive = wait(gathering.read_years(years, arguments.archive_layout))
        given = [wait(read_paths([*map(Path, arguments.starter)]))] if arguments.starter else []
    for option, layout, count in gathering.grouped:
        report(
            f"{'This class' if option == 'layout' else 'Archive'}: {counted(count, 'submission')}. "
            f"Layout: {LAYOUTS[layout]}. If that is wrong, give {_flag(option, 'NAME')}."
        )
    roster = Roster() if arguments.hide_names else None
    if roster:
        roster.add([], (path for upload in gathering.uploads for path in upload.paths))
        if (key := Path(arguments.key or "")).is_file() and _is_own("key", key):
            roster.read_key(decode(key.read_bytes()))
        # As in the page, people are numbered before anything is set aside.
        names_of(submissions, archive, roster)
    wishes = {"keep": arguments.keep, "set_aside": arguments.set_aside}
    starter = [file for upload in given for file in upload.files]
    submissions, archive, starter = gathering.sift(submissions, archive, starter, wishes)
    names = names_of(submissions, archive, roster, arguments.keep_comments)
    uploads = [*gathering.uploads, *given]
    for place, skipped in enumerate(x for upload in uploads for x in upload.skipped):
        report(f"Skipped {names.path(skipped.path, place)}: {names.prose(skipped.reason)}")
    for note in gathering.notes(names.shown, names.path):
        report(note)
    for warning in (*gathering.warnings, *repeater_warnings(submissions, archive, names.shown)):
        report(f"Warning: {warning}")
    with run_options(arguments) as how_to_run, names.in_refusals():
        result = wait(compare_submissions(submissions, options, how_to_run, starter, archive))
    real_names = result.names
    if arguments.hide_names:
        result = renamed(result, names.shown)
    else:
        names = Names(result.submissions)
    for warning in result.warnings:
        report(f"Warning: {names.prose(warning)}")
    n_similar = int((result.similarity >= result.threshold).sum())
    report(
        f"Suggested threshold: {result.threshold:.2f}. Pairs at least that similar: {n_similar:,} "
        f"of {len(result):,}. Clusters: {len(result.clusters()):,}."
    )
    label = " (not Smith-Waterman)" if options.scheme == "classic" else ""
    report(
        f"Preset {options.preset}, scheme {options.scheme}{label}. "
        f"Lexed in {result.lexing_seconds:.2f} s. {describe_run(result.run)}"
    )
    if "report" in outputs:
        result.warnings += (*gathering.warnings,)
        outputs["report"].write(_report_page(result, n_similar, names, arguments))
    if "key" in outputs:
        outputs["key"].write(key_chunks(names.shown, real_names, result.n_current))
    outputs["table"].write_table([rounded_columns(result)])


def _flag(option: str, value: str) -> str:
    return f"--{option.replace('_', '-')} {shlex.quote(value)}"


def _outputs(arguments: argparse.Namespace) -> dict[str, Output]:
    """Return the outputs by kind. Among the inputs, each may replace only one of its kind."""
    inputs = [*arguments.paths, *arguments.starter, *arguments.archive]
    wanted = {
        "table": ("-o", arguments.output or "-"),
        "report": ("--report", arguments.report),
        "key": ("--key", arguments.key),
    }
    outputs, flags = {}, dict[object, str]()
    for kind, (flag, target) in wanted.items():
        if target:
            outputs[kind] = Output(
                target, inputs=inputs, flag=flag, may_replace=partial(_is_own, kind)
            )
            # Some file systems take no notice of case.
            place = os.path.realpath(target).casefold()
            if (other := flags.setdefault(place, flag)) != flag:
                raise InputError(f"{other} and {flag} need a place each. Give {flag} another name.")
    return outputs


def _is_own(kind: str, path: Path) -> bool:
    with path.open("rb") as stream:
        return own_kind(stream.read(HEAD_BYTES)) == kind


def _report_page(
    result: CompareResult, n_similar: int, names: "Names", arguments: argparse.Namespace
) -> list[str]:
    from tilewave.similarity.review.names import InputTitles, title_of
    from tilewave.similarity.review.report import report_chunks

    given = (arguments.paths, arguments.starter, arguments.archive)
    titles = InputTitles(
        *(title_of([Path(os.path.abspath(x)).name for x in each]) for each in given)
    )
    count = min(max(n_similar, _FEWEST_REPORTED), _MOST_REPORTED, len(result))
    selection = (
        f"The most similar pairs: {count:,} of {len(result):,}. "
        f"At or above the suggested threshold of {result.threshold:.0%}: {n_similar:,}."
    )
    report(f"Report: {selection}")
    return wait(report_chunks(result, range(count), names, titles, {}, selection))
