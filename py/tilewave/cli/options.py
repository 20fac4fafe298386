"""The flags that every job takes, and its progress line."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tilewave.core.errors import list_names
from tilewave.core.run import NATIVE_BACKENDS, Progress, RunInfo, RunOptions
from tilewave.core.time_left import TimeLeft, time_left_words

_ERASE_LINE = "\r\x1b[K"


def add_job_flags(parser: argparse.ArgumentParser, *, can_use_cluster: bool = True) -> None:
    """Add --backend, --max-memory-mb, -o and, for a job that can use a cluster, --scheduler."""
    flags = parser.add_argument_group("running and output")
    flags.add_argument(
        "--backend",
        choices=NATIVE_BACKENDS,
        default="auto",
        help="where to compute (default: auto, a hardware GPU if there is one)",
    )
    flags.add_argument(
        "--max-memory-mb",
        type=float,
        metavar="N",
        help="working memory to stay within (default: up to 2048, by the memory and the GPU)",
    )
    parser.set_defaults(scheduler=None)
    if can_use_cluster:
        flags.add_argument(
            "--scheduler",
            metavar="ADDRESS",
            help="send the work, and its data, to this dask cluster (needs the dask extra)",
        )
    flags.add_argument(
        "-o", "--output", metavar="FILE", help="write here instead of to standard output"
    )


@contextmanager
def run_options(arguments: argparse.Namespace) -> Iterator[RunOptions]:
    """Yield what those flags ask for. A terminal shows progress until the block ends."""
    on_terminal = sys.stderr.isatty()
    try:
        progress = partial(_show_progress, TimeLeft()) if on_terminal else None
        yield RunOptions(arguments.backend, arguments.max_memory_mb, progress, arguments.scheduler)
    finally:
        if on_terminal:
            _rewrite_line("")


def describe_run(run: RunInfo) -> str:
    """Return what ran a job and why, as a sentence."""
    why = f": {run.reason}" if run.reason else ""
    sentence = f"Ran on {run.backend} ({run.adapter}) in {run.seconds:.2f} s{why}."
    if run.workers:
        sentence += f" Workers: {len(run.workers):,}."
    if run.lost_workers:
        sentence += f" Lost, and their work done again: {list_names(run.lost_workers)}."
    return sentence


def _show_progress(time_left: TimeLeft, progress: Progress) -> None:
    seconds = time_left.seconds(progress)
    left = "" if seconds is None else f" ({time_left_words(seconds)})"
    _rewrite_line(f"{progress.fraction:4.0%} {progress.stage}{left}")


def _rewrite_line(text: str) -> None:
    # A line that wrapped could not be erased.
    fitted = text[: shutil.get_terminal_size().columns - 1]
    print(_ERASE_LINE + fitted, end="", file=sys.stderr, flush=True)
