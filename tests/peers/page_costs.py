"""Prints the time and memory of workloads in Chromium, as `tilewave bench` does natively.

`h5ad` is `expression` from an uncompressed file, and so can be larger than the page's memory.
"""

import argparse
import sys
from contextlib import closing

from outcomes import NotRunError, WrongAnswerError
from race import Race, add_settings

from tilewave.bench.suite import WORKLOADS
from tilewave.bench.timing import Measurement
from tilewave.cli.bench import describe

FROM_FILE = "h5ad"


def measure(name, race):
    race.start_row()
    if name != FROM_FILE:
        return Measurement(**race.workload_in_page(name))
    data = race.data("expression")
    with race.page("harness/blank.html") as page:
        page.choose_file(data.path)
        measured = race.markers_in_page(page, budget=race.settings.max_memory_mb)
    size = f"{data.shape[0]:,} cells in a file of {data.path.stat().st_size / 1e9:.3g} GB"
    return Measurement(**measured | {"size": size})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="+", choices=[FROM_FILE, *WORKLOADS])
    add_settings(parser, ["webgpu", "webgl2", "cpu"])
    parser.add_argument("--max-memory-mb", type=float, metavar="MB", help="the budget for h5ad")
    settings = parser.parse_args()
    with closing(Race(settings)) as race:
        for name in settings.workloads:
            try:
                print(describe(measure(name, race)), flush=True)
            except (NotRunError, WrongAnswerError) as error:
                sys.exit(f"{name}: {error}")


if __name__ == "__main__":
    main()
