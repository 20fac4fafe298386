"""`tilewave align`: the best alignments of each query with each target."""

import argparse
from contextlib import ExitStack
from dataclasses import asdict, fields, replace
from typing import Any

from tilewave.alignment.exact.records import MODES
from tilewave.alignment.options import (
    CHANGE_FORMATS,
    FORMATS,
    SCHEMES,
    STRANDS,
    TOPOLOGIES,
    AlignOptions,
)
from tilewave.cli.options import add_job_flags, describe_run, run_options
from tilewave.cli.output import Output, report
from tilewave.core.errors import InputError
from tilewave.core.sequences import ALPHABETS

_SLOW_TO_READ_BYTES = 32 << 20


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser(
        "align",
        help="align DNA, protein or text exactly",
        description="Find the best alignment of each query with each target (Smith-Waterman with "
        "affine gaps). A gap of k letters costs open + (k - 1) * extend. Scores may end in .5.",
    )
    parser.add_argument(
        "query",
        metavar="QUERY",
        nargs="+",
        help="one file or more: FASTA, FASTQ, GenBank, EMBL, SnapGene or .ab1, plain or gzipped",
    )
    parser.add_argument("target", metavar="TARGET", help="the last file; may be a query's too")
    _add_scoring_flags(parser)
    _add_search_flags(parser)
    add_job_flags(parser)
    parser.set_defaults(run=run, **asdict(AlignOptions()))


def _add_scoring_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("scoring")
    flags.add_argument(
        "--scheme",
        choices=SCHEMES,
        help="Smith-Waterman, or the classic automaton, which is not Smith-Waterman: it also "
        "scores a match on a gap move, and takes small inputs only (default: %(default)s)",
    )
    flags.add_argument(
        "--matrix",
        metavar="NAME|FILE",
        help="EDNAFULL, a BLOSUM or PAM, or a file in NCBI's format (protein's default: BLOSUM62)",
    )
    for flag, meaning in (
        ("--match", "the score of equal letters (default: 2)"),
        ("--mismatch", "the score of different letters (default: -3; if classic -1)"),
        ("--gap-open", "the cost of a gap's first letter (default: 7; for protein 12)"),
        ("--gap-extend", "the cost of each further letter (default: 2; for protein 1)"),
        ("--skip", "classic only: the cost of each gap letter (default: 1)"),
        ("--terminus", "classic only: how far below its peak a chain ends (default: 5)"),
    ):
        flags.add_argument(flag, type=float, metavar="N", help=meaning)
    flags.add_argument(
        "--alphabet",
        choices=ALPHABETS,
        help="what the letters are; translated is a protein against DNA, or the reverse, in six "
        "frames (default: recognise them)",
    )


def _add_search_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("what to report")
    flags.add_argument(
        "--mode",
        choices=MODES,
        help="the best part, end to end, or with free overhangs (default: %(default)s)",
    )
    flags.add_argument(
        "--strand",
        choices=STRANDS,
        help="which strands of the DNA to try (default: %(default)s)",
    )
    flags.add_argument(
        "--alignments",
        type=lambda typed: int(typed) if typed.isdecimal() else typed.lower(),
        metavar="K|all",
        help="each pair's K best local alignments that share no cell, or all that are significant "
        "(default: %(default)s)",
    )
    flags.add_argument(
        "--top", type=int, metavar="N", help="keep each query's N best targets (default: all)"
    )
    flags.add_argument(
        "--evalue",
        type=float,
        metavar="E",
        help="keep only hits with at most this E-value (default: chance hits are marked, and in "
        "SAM and PAF unmapped)",
    )
    flags.add_argument(
        "--topology",
        choices=TOPOLOGIES,
        help="whether alignments may cross the origin (default: where a file says circular)",
    )
    flags.add_argument(
        "--genetic-code",
        type=int,
        metavar="N",
        help="NCBI's number of the code by which DNA is translated; a change's effect goes by its "
        "gene's own code first (default: the file's, or else 1)",
    )
    flags.add_argument(
        "--tile", type=int, metavar="N", help="a tile's side in cells; never changes the result"
    )
    flags.add_argument(
        "--format",
        choices=FORMATS,
        help="what to write: the hits, or as changes or vcf what differs (default: what the "
        "output's name ends in, or else pair)",
    )


def run(arguments: argparse.Namespace) -> None:
    from tilewave.alignment.exact.known_answer import ranks_letters, searches_letters
    from tilewave.alignment.hits.coverage import coverage_note
    from tilewave.alignment.job import align_records, leaves_pieces
    from tilewave.alignment.leftovers import MAX_QUERY_LETTERS
    from tilewave.alignment.result import changes_of, require_writable
    from tilewave.alignment.scoring.matrices import name_or_file
    from tilewave.alignment.scoring.scores import choose_scoring
    from tilewave.alignment.translated.frames import describe_translation
    from tilewave.core.records import Records
    from tilewave.formats.alignments.wording import summary
    from tilewave.formats.sequences.peaks import trimming_note
    from tilewave.formats.sequences.records import read_files
    from tilewave.host.files import from_path
    from tilewave.runtime.blocking import wait
    from tilewave.runtime.known_answer import checking_meanwhile

    chosen = {field.name: getattr(arguments, field.name) for field in fields(AlignOptions)}
    chosen["matrix"] = name_or_file(arguments.matrix)
    options = AlignOptions(**chosen)
    paths = [*arguments.query, arguments.target]
    output = Output(arguments.output, inputs=filter(None, [*paths, arguments.matrix]))
    format = _format(arguments.format, output.suffix)
    files = list(map(from_path, paths))
    with ExitStack() as meanwhile:
        if files[-1].size >= _SLOW_TO_READ_BYTES and not arguments.scheduler:
            known_answer = ranks_letters if options.top else searches_letters
            meanwhile.enter_context(checking_meanwhile(arguments.backend, known_answer))
        queries, targets = (
            Records.of(read_files(side, options.alphabet)) for side in (files[:-1], files[-1:])
        )
    scoring = choose_scoring(queries, targets, options)
    require_writable(format, scoring)
    lists_changes = format in CHANGE_FORMATS
    is_long = queries.lengths.max() > MAX_QUERY_LETTERS
    if lists_changes and is_long and leaves_pieces(scoring, options):
        options = replace(options, alignments="all")
    if trimmed := trimming_note(queries, targets):
        report(trimmed)
    kind = scoring.alphabet
    if scoring.translated:
        kind += f", with {describe_translation(queries, targets, scoring.translated, options)}"
    report(f"Aligning {len(queries):,} x {len(targets):,} as {kind}: {scoring}.")
    with run_options(arguments) as how_to_run:
        result = wait(align_records(queries, targets, options, how_to_run))
    for warning in [*result.warnings, *(changes_of(result).doubts() if lists_changes else ())]:
        report(f"Warning: {warning}")
    report(result.nothing_note or summary(result, len(queries)))
    if result and options.alignments == "all":
        sizes = (int(side.lengths.sum()) for side in (queries, targets))
        report(coverage_note(result, *sizes))
    if result.verdict:
        report(result.verdict)
    elif result and lists_changes:
        report(f"Changes: {changes_of(result).summary()}")
    if result and format == "blast6" and result.evalue_note:
        report(result.evalue_note)
    report(describe_run(result.run))
    output.write(result.text_chunks(format))


def _format(asked: str | None, suffix: str) -> str:
    named = suffix.removeprefix(".")
    # A table of tabs may be in any of several formats.
    if asked and named in ("sam", "paf", "csv", "vcf") and asked != named:
        raise InputError(
            f"The output's name ends in .{named}, but the format is {asked}. Change one of them."
        )
    return asked or (named if named in FORMATS else "pair")
