"""The `tilewave` command: choose a sub-command, and turn failures into exit statuses."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from tilewave.cli.stopping import SIGNALLED, Stopped, stopping_on_signals
from tilewave.core.errors import InputError, TilewaveError
from tilewave.core.version import __version__
from tilewave.gpu.pool import wake_drivers

COMMANDS = ("serve", "build", "markers", "align", "compare", "doctor", "bench")

FAILED = 1
BAD_INPUT = 2
# Windows has no name for SIGPIPE, which is 13.
PIPE_CLOSED = SIGNALLED + 13


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    argv = _with_command(sys.argv[1:] if argv is None else argv)
    # One command need not wait for the others' imports.
    arguments = _parser(argv[:1] if argv[0] in COMMANDS else COMMANDS).parse_args(argv)
    try:
        with stopping_on_signals():
            if getattr(arguments, "backend", "cpu") != "cpu" and not arguments.scheduler:
                wake_drivers()
            arguments.run(arguments)
            sys.stdout.flush()
    except TilewaveError as error:
        print(f"tilewave: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    except KeyboardInterrupt as stop:
        return SIGNALLED + (stop.signal_number if isinstance(stop, Stopped) else signal.SIGINT)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return 0


def _parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tilewave",
        description="GPU analyses on files that never leave your machine. "
        "With no command, serve the app and open it.",
    )
    parser.add_argument("--version", action="version", version=f"tilewave {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in commands:
        import_module(f"tilewave.cli.{command}").add_parser(subparsers)
    return parser


def _with_command(argv: Sequence[str]) -> Sequence[str]:
    if argv and (not argv[0].startswith("-") or argv[0] in ("-h", "--help", "--version")):
        return argv
    return ["serve", *argv]
