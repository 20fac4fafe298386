"""What `tilewave markers` asks, reports and writes when it compares conditions."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from tilewave.cli.output import Output, report
from tilewave.core.errors import InputError
from tilewave.markers.options import MarkerOptions
from tilewave.markers.result import MarkerResult
from tilewave.markers.samples.detection import Replicates
from tilewave.markers.table.overview import padj_limit

PER_CELL_FAULT = (
    "but takes each for a replicate, and so calls genes that only differ between samples."
)


def ask_for_a_test(file_name: str, found: Replicates) -> InputError:
    flags = ["--sample", found.sample, *(["--pair", found.pair] if found.pair else [])]
    advice = f"Add {shlex.join(flags)} to test the samples."
    if not found.has_replicates:
        advice = "So there is no test of the samples (--sample)."
    return InputError(
        f"{file_name}: {found.reason} {advice} --per-cell tests the cells instead, {PER_CELL_FAULT}"
    )


def sums_outputs(arguments: argparse.Namespace, inputs: Sequence[str | Path]) -> list[Output]:
    """Return where --sums writes the counts and the samples, if it was given."""
    if arguments.sums is None:
        return []
    if arguments.sample is None:
        raise InputError("--sums writes each sample's counts, so name their column with --sample.")
    targets = [*arguments.sums, arguments.output or "-"]
    if len({Path(target).resolve() for target in targets}) < len(targets):
        raise InputError("--sums and -o write three tables. Give each a name of its own.")
    return [Output(target, inputs=inputs, flag="--sums") for target in arguments.sums]


def report_overview(result: MarkerResult, options: MarkerOptions) -> None:
    fold = f" and a log2 fold change of {options.min_logfc:g}" if options.min_logfc else ""
    report(f"Genes that moved, at an adjusted p of {padj_limit(options):g}{fold}:")
    overview = result.overview()
    for row, group in enumerate(overview["group"]):
        place = f"{overview['within'][row]}, " if result.within else ""
        up, down, tested = (overview[name][row] for name in ("up", "down", "tested"))
        report(f"  {place}{group}: {up:,} up and {down:,} down, of {tested:,}")
