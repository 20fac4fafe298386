"""`tilewave markers`: each group's marker genes, as CSV."""

import argparse
from typing import Any

from tilewave.cli.options import add_job_flags, describe_run, run_options
from tilewave.cli.output import Output, report
from tilewave.core.errors import InputError, list_names
from tilewave.formats.expression.file import MOST_COLUMNS_LISTED, ORIENTATIONS
from tilewave.markers.options import (
    CORRECTIONS,
    DIRECTIONS,
    MODES,
    REST,
    SORTS,
    MarkerOptions,
)
from tilewave.markers.presets import PRESETS


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser(
        "markers",
        help="find each group's marker genes in a single-cell matrix",
        description="Rank genes for each group of cells with the Wilcoxon rank-sum test, and "
        "write a CSV table. It tests the file's log-normalised values, "
        "or else normalises its counts.",
    )
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="an .h5ad, 10x .h5, .loom, CSV or TSV file, or a 10x Matrix Market folder or zip",
    )
    _add_input_flags(parser)
    _add_data_flags(parser)
    _add_test_flags(parser)
    _add_filter_flags(parser)
    add_job_flags(parser)
    parser.set_defaults(run=run)


def _add_input_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("what to read")
    flags.add_argument(
        "--labels", metavar="TABLE", help="a CSV, TSV or xlsx table of labels, joined by barcode"
    )
    flags.add_argument(
        "--layer",
        metavar="NAME",
        help="use this layer, or 'raw' (default: the log-normalised matrix, or else the counts)",
    )
    flags.add_argument("--no-raw", action="store_true", help="use X, whatever else the file has")
    flags.add_argument(
        "--gene-names",
        metavar="COLUMN",
        help="the column that names the genes (default: the index, or symbols for Ensembl IDs)",
    )
    flags.add_argument(
        "--orientation",
        choices=ORIENTATIONS,
        help="how a CSV or TSV matrix lies, if its names do not tell",
    )
    flags.add_argument(
        "--normalize",
        action=argparse.BooleanOptionalAction,
        help="take the file's counts, scale them to 10,000 per cell, then log1p; or keep the "
        "values as they are (default: normalise if they are counts)",
    )
    flags.add_argument(
        "--log-base",
        type=float,
        metavar="B",
        help="the base of log-normalised values (default: what the file or its values tell)",
    )


def _add_data_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("what to compare")
    flags.add_argument(
        "--groupby",
        metavar="COLUMN",
        help="the column that groups the cells, in the table of labels or in the file "
        "(required; leave it out to list the choices)",
    )
    flags.add_argument(
        "--groups", nargs="+", metavar="GROUP", help="test only these groups (default: all)"
    )
    flags.add_argument(
        "--reference",
        default=REST,
        metavar="GROUP",
        help="compare each group with this one (default: with all other cells)",
    )
    flags.add_argument(
        "--subset",
        action="append",
        default=[],
        type=_condition,
        metavar="COLUMN=VALUE",
        help="use only these cells; repeat it to allow more values or to require more columns",
    )
    flags.add_argument(
        "--keep-unlabelled",
        action="store_true",
        help="count cells with no label among the rest (default: leave them out)",
    )


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text!r} as COLUMN=VALUE")
    return column, value


def _add_test_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("the test")
    flags.add_argument(
        "--preset", choices=PRESETS, help="give the numbers that this package gives by default"
    )
    flags.add_argument(
        "--no-tie-correct",
        action="store_true",
        help="leave out the tie correction, as scanpy does by default",
    )
    flags.add_argument(
        "--corr-method",
        choices=CORRECTIONS,
        help="how to adjust p-values (default: benjamini-hochberg, or the preset's)",
    )
    flags.add_argument(
        "--sort",
        choices=SORTS,
        default=MarkerOptions.sort,
        help="the GPU's sorting method; never changes the result (default: %(default)s)",
    )
    flags.add_argument(
        "--mode",
        choices=MODES,
        default=MarkerOptions.mode,
        help="all genes at once, or in chunks; never changes the result (default: %(default)s)",
    )


def _add_filter_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("which genes to keep")
    flags.add_argument(
        "--max-padj", type=float, metavar="P", help="those with an adjusted p-value of at most P"
    )
    flags.add_argument(
        "--min-logfc",
        type=float,
        metavar="X",
        help="those with a log2 fold change of at least X, up or down",
    )
    flags.add_argument(
        "--direction",
        choices=DIRECTIONS,
        default=MarkerOptions.direction,
        help="those that are higher in the group, or lower (default: %(default)s)",
    )
    flags.add_argument(
        "--min-pct",
        type=float,
        metavar="X",
        help="those detected in at least this share of cells, from 0 to 1",
    )
    flags.add_argument(
        "--n-genes", type=int, metavar="N", help="then each group's top N (default: all)"
    )


def run(arguments: argparse.Namespace) -> None:
    from tilewave.runtime.blocking import wait

    wait(_write_markers(arguments))


def _no_column_named(file_name: str, choices: list[str]) -> InputError:
    remedy = (
        f"Choose from {list_names(choices, MOST_COLUMNS_LISTED)}."
        if choices
        else "There is none, so add a table of barcodes and labels with --labels."
    )
    return InputError(
        f"{file_name}: --groupby must name the column that groups the cells. {remedy}"
    )


async def _write_markers(arguments: argparse.Namespace) -> None:
    from tilewave.formats.expression.opening import files_at, open_expression
    from tilewave.formats.tables.label_table import label_choices, label_reader, read_label_table
    from tilewave.host.files import DiskFile, from_path, naming_file
    from tilewave.markers.input.matrix_choice import choose_matrix
    from tilewave.markers.job import find_markers
    from tilewave.markers.result import statistics_of
    from tilewave.markers.selection import restrict

    options = MarkerOptions(
        groups=None if arguments.groups is None else tuple(arguments.groups),
        reference=arguments.reference,
        tie_correct=False if arguments.no_tie_correct else None,
        corr_method=arguments.corr_method,
        n_genes=arguments.n_genes,
        sort=arguments.sort,
        mode=arguments.mode,
        normalize=arguments.normalize,
        preset=arguments.preset,
        max_padj=arguments.max_padj,
        min_logfc=arguments.min_logfc,
        min_pct=arguments.min_pct,
        direction=arguments.direction,
        log_base=arguments.log_base,
        keep_unlabelled=arguments.keep_unlabelled or None,
    )
    files = files_at(arguments.files)
    inputs = [file.path for file in files if isinstance(file, DiskFile)]
    inputs += [arguments.labels] if arguments.labels else []
    output = Output(arguments.output, inputs=inputs)
    table = None if arguments.labels is None else read_label_table(from_path(arguments.labels))
    with (
        run_options(arguments) as how_to_run,
        await open_expression(
            files, orientation=arguments.orientation, barcodes=table.barcodes if table else ()
        ) as file,
    ):
        joined = table.join(file.cell_names) if table else None
        if arguments.groupby is None:
            raise _no_column_named(file.name, label_choices(file, joined))
        labels_of = label_reader(file, joined)
        labels = restrict(labels_of(arguments.groupby), arguments.subset, labels_of)
        is_named = arguments.layer is not None or arguments.no_raw
        named = file.matrix_info(arguments.layer, use_raw=False) if is_named else None
        chosen = await choose_matrix(file, options, named, arguments.gene_names)
        info = chosen.info
        report(
            f"Using {info.name} of {file.name}: {file.n_cells:,} cells x {info.n_genes:,} genes, "
            f"{info.storage}. {chosen.treatment.summary}"
        )
        for note in (*file.notes, *([joined.summary] if joined else [])):
            report(note)
        if labels.included is not None:
            report(f"The subset holds {labels.included.sum():,} cells.")
        with naming_file(file.name):
            result = await find_markers(
                chosen.expression, labels, options, how_to_run, chosen.scale
            )
    if left_out := statistics_of(result).sums.contrast.summary:
        report(f"{left_out} Pass --keep-unlabelled to count them among the rest.")
    for warning in result.warnings:
        report(f"Warning: {warning}")
    report(f"Mode: {result.mode}. Sort: {result.sort}. {describe_run(result.run)}")
    output.write_table(result.csv_chunks())
