"""`tilewave markers`: each group's marker genes, as CSV."""

import argparse
from dataclasses import fields, replace
from typing import Any

from tilewave.cli.options import add_job_flags, describe_run, run_options
from tilewave.cli.output import Output, report
from tilewave.core.errors import InputError, list_names
from tilewave.formats.expression.file import MOST_COLUMNS_LISTED, ORIENTATIONS
from tilewave.markers.options import CHOOSING, COMPARING, KEEPING, READING, TESTING, MarkerOptions


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser(
        "markers",
        help="find each group's marker genes in a single-cell matrix",
        description="Rank genes for each group of cells with the Wilcoxon rank-sum test, and "
        "write a CSV table. It tests the file's log-normalised values, "
        "or else normalises its counts. Conditions are compared by their samples, with --sample.",
    )
    parser.add_argument(
        "files",
        nargs="+",
        metavar="PATH",
        help="an .h5ad, .rds, .RData, .h5mu, 10x .h5, .loom, .mtx, CSV or TSV file, or a folder or "
        "archive such as Cell Ranger's outs; several samples are joined",
    )
    flags = parser.add_argument_group(READING)
    flags.add_argument(
        "--labels",
        metavar="TABLE",
        help="a CSV, TSV, xlsx or rds table of labels, with a row for each cell or each sample",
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
    _add_options(flags)
    flags = parser.add_argument_group(COMPARING)
    flags.add_argument(
        "--groupby",
        metavar="COLUMN",
        help="the column that groups the cells, in the table of labels or in the file "
        "(default: Cell Ranger's graph clusters or a Seurat object's identities; otherwise leave "
        "it out to list the choices)",
    )
    _add_options(flags)
    flags = parser.add_argument_group(CHOOSING)
    flags.add_argument(
        "--subset",
        action="append",
        default=[],
        type=_condition,
        metavar="COLUMN=VALUE",
        help="use only these cells; repeat it to allow more values or to require more columns",
    )
    _add_options(flags)
    _add_options(parser.add_argument_group(TESTING))
    _add_options(parser.add_argument_group(KEEPING))
    parser.add_argument_group("for other programs").add_argument(
        "--sums",
        nargs=2,
        metavar=("COUNTS", "SAMPLES"),
        help="with --sample, also write the samples' counts and a table of the samples, for DESeq2",
    )
    add_job_flags(parser)
    parser.set_defaults(run=run)


def _add_options(section: "argparse._ArgumentGroup") -> None:
    for option in fields(MarkerOptions):
        parsing = dict(option.metadata)
        if parsing.pop("section", None) == section.title:
            flag = "--" + parsing.pop("flag", option.name.replace("_", "-"))
            section.add_argument(flag, dest=option.name, default=option.default, **parsing)


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text!r} as COLUMN=VALUE")
    return column, value


def run(arguments: argparse.Namespace) -> None:
    from tilewave.runtime.blocking import wait

    wait(_write_markers(arguments))


def _no_column_named(file_name: str, choices: list[str]) -> InputError:
    problem = f"{file_name}: --groupby must name the column that groups the cells."
    if choices:
        return InputError(f"{problem} Choose from {list_names(choices, MOST_COLUMNS_LISTED)}.")
    return InputError(
        f"{problem} There is none, so add a table of barcodes and labels with --labels."
    )


async def _write_markers(arguments: argparse.Namespace) -> None:
    from tilewave.cli.conditions import (
        PER_CELL_FAULT,
        ask_for_a_test,
        report_overview,
        sums_outputs,
    )
    from tilewave.formats.expression.opening import files_at, open_expression
    from tilewave.formats.expression.text.table_kind import is_marker_table
    from tilewave.formats.tables.label_table import read_label_table
    from tilewave.host.files import DiskFile, from_path, naming_file
    from tilewave.markers.input.matrix_choice import choose_matrix
    from tilewave.markers.job import find_markers
    from tilewave.markers.result import all_columns, design_of, left_out_of
    from tilewave.markers.samples.detection import find_replicates
    from tilewave.markers.selection import LabelledFile

    options = MarkerOptions.of(vars(arguments))
    files = files_at(arguments.files)
    inputs = [
        file.path for file in files if isinstance(file, DiskFile) and not is_marker_table(file)
    ]
    inputs += [arguments.labels] if arguments.labels else []
    output = Output(arguments.output, inputs=inputs)
    for_sums = sums_outputs(arguments, inputs)
    table = None if arguments.labels is None else read_label_table(from_path(arguments.labels))
    label_names = [*filter(None, [arguments.groupby]), *dict(arguments.subset)]
    label_names += options.columns.values()
    label_names += table.columns if table else ()
    with (
        run_options(arguments) as how_to_run,
        await open_expression(
            files,
            orientation=arguments.orientation,
            barcodes=table.barcodes if table else (),
            label_names=label_names,
        ) as file,
    ):
        data = LabelledFile(file)
        if table:
            data.join(table, hides_own=True)
        groupby = arguments.groupby
        # Whoever gives a table of labels means one of its columns.
        if groupby is None and not (table and table.label_columns):
            groupby = file.default_grouping
        if groupby is None:
            for note in file.notes:
                report(note)
            raise _no_column_named(file.name, [column.name for column in data.columns()])
        labels = data.select(groupby, arguments.subset)
        if replicates := find_replicates(data, groupby, labels, replace(options, preset=None)):
            if options.preset is None:
                raise ask_for_a_test(file.name, replicates)
            report(f"Warning: {replicates.reason} A preset tests the cells, {PER_CELL_FAULT}")
        columns = {option: data.labels(name) for option, name in options.columns.items()}
        is_named = arguments.layer is not None or arguments.no_raw
        named = file.matrix_info(arguments.layer, use_raw=False) if is_named else None
        chosen = await choose_matrix(file, options, named, arguments.gene_names)
        info = chosen.info
        report(
            f"Using {info.name} of {file.name}: {file.n_cells:,} cells x {info.n_genes:,} genes, "
            f"{info.storage}. {chosen.treatment.summary}"
        )
        for note in (*file.notes, *(joined.summary for joined in data.tables.values())):
            report(note)
        if arguments.groupby is None:
            report(f"Grouping by {groupby!r}.")
        if labels.included is not None:
            report(f"The subset holds {labels.included.sum():,} cells.")
        with naming_file(file.name):
            result = await find_markers(
                chosen.expression, labels, options, how_to_run, chosen.scale, columns
            )
    if design := design_of(result):
        report(design)
    if left_out := left_out_of(result):
        report(f"{left_out} Pass --keep-unlabelled to count them among the rest.")
    for warning in result.warnings:
        report(f"Warning: {warning}")
    report(f"Mode: {result.mode}. Sort: {result.sort}. {describe_run(result.run)}")
    if result.within or options.sample is not None:
        report_overview(result, options)
    if for_sums:
        for target, sums in zip(for_sums, result.sample_sums(), strict=True):
            target.write_table([sums])
    output.write_table(all_columns(result))
