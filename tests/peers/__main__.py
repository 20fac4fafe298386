"""Runs Tilewave beside its peers, and prints each speed target as met, missed or not run.

docs/performance.md says how to install the peers, and what each row times.
"""

import argparse
import os
import sys
from contextlib import closing

from race import Race, add_settings
from rows import MISSED, ONLY_IF_NAMED, ROWS, lines_of

WIDTHS = (14, 28, 46, 28, 0)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python tests/peers", description=__doc__)
    add = parser.add_argument
    usual = [name for name in ROWS if name not in ONLY_IF_NAMED]
    add("--only", nargs="+", choices=ROWS, default=usual, metavar="ROW", help=", ".join(ROWS))
    add("--scanpy", action="store_true", help="also time scanpy, which takes minutes")
    add_settings(parser, ["webgpu", "cpu"])
    return parser.parse_args()


def print_line(*cells):
    padded = (cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=True))
    print(" | ".join(padded), flush=True)


def main():
    settings = parse_arguments()
    if settings.scale != 1:
        print(f"Dry run at {settings.scale:g} of the full size. The targets are for the full size.")
    print_line("Row", "Tilewave", "Peer or floor", "Target", "Verdict")
    verdicts = []
    with closing(Race(settings)) as race:
        for name in settings.only:
            for line in lines_of(name, race):
                print_line(name, *line)
                verdicts.append(line.verdict)
        print("", *race.notes, f"{os.cpu_count()} CPU cores", sep="\n")
    return any(verdict.startswith(MISSED) for verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main())
