"""`tilewave doctor`: this machine's backends, their limits, and whether they can be trusted."""

import argparse
import platform
from typing import Any

from tilewave.core.errors import BackendError
from tilewave.core.version import __version__
from tilewave.runtime.blocking import wait


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser(
        "doctor",
        help="report this machine's backends and check them",
        description="List each backend's adapter and limits, and try it on known answers.",
    )
    parser.set_defaults(run=run)


def run(_: argparse.Namespace) -> None:
    from tilewave.bench.doctor import PASSED, diagnose

    print(f"Tilewave {__version__}, Python {platform.python_version()}, {platform.platform()}")
    diagnoses = wait(diagnose())
    for each in diagnoses:
        notes = ["software adapter"] * each.is_software + ["chosen by auto"] * each.is_automatic
        what = f"not available: {each.problem}" if each.problem else each.adapter
        print(f"\n{each.title} ({each.backend}): {'; '.join([what, *notes])}")
        checks = {f"Known answer, {job}": outcome for job, outcome in each.checks.items()}
        for name, value in (each.limits | checks).items():
            print(f"  {name}: {value}")
    if any(outcome != PASSED for each in diagnoses for outcome in each.checks.values()):
        raise BackendError("A check failed. Update the graphics driver, or use --backend cpu.")
