"""Measures every block of two genomes beside the best one alone. It needs a hardware GPU.

First on slices of real genomes, which must cover what blastn covers. Then on the workloads
`best_block` and `all_blocks`, natively and, if a browser is named, in Chromium.
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from page_costs import measure as measure_in_page
from race import Race, add_settings

import tilewave
from tilewave.alignment.hits.coverage import covered_letters
from tilewave.bench.suite import WORKLOADS
from tilewave.bench.timing import measure
from tilewave.cli.bench import describe
from tilewave.core.run import RunOptions
from tilewave.runtime.blocking import wait

# Query, target, and the query bases in hits of `blastn -task blastn -evalue 1e-10`.
PAIRS = [
    ("Hpylori-J99-slice.fasta.gz", "Hpylori-26695-slice.fasta.gz", 246_868),
    ("Ecoli-LF82-first500k.fasta.gz", "Ypestis-KIM10-first500k.fasta.gz", 15_883),
]
MOST_TIMES_THE_BEST = 2


def outline(result):
    return [(hit.score, hit.strand, hit.query_start, hit.target_start, hit.cigar) for hit in result]


def coverage_faults(query, target, least, backend):
    """Print the figures of one pair, and yield what is wrong with them."""
    for _ in ("compiling", "warm"):
        best = tilewave.align(query, target, backend=backend)
        blocks = tilewave.align(query, target, alignments="all", backend=backend)
    covered = covered_letters(blocks)[0]
    strict = covered_letters([hit for hit in blocks if hit.evalue <= 1e-10])[0]
    print(
        f"{query.name}: {len(blocks):,} blocks over {covered:,} bases, {strict:,} at E <= 1e-10 "
        f"(blastn {least:,}) in {blocks.run.seconds:.2f} s; the best alone "
        f"{best.run.seconds:.2f} s; {blocks.run.adapter}",
        *blocks.warnings,
        sep="\n",
        flush=True,
    )
    if covered < least:
        yield f"{query.name}: the blocks cover less than blastn's."
    if outline(blocks)[:1] != outline(best):
        yield f"{query.name}: the first block is not the best alignment."
    small = {"tile": 128, "max_memory_mb": 64, "backend": backend}
    if outline(tilewave.align(query, target, alignments="all", **small)) != outline(blocks):
        yield f"{query.name}: tile size or budget changed the blocks."


def speed_faults(place, measure_named):
    best, blocks = map(measure_named, ("best_block", "all_blocks"))
    ratio = blocks.seconds / best.seconds
    print(f"{describe(best)}{describe(blocks)}{place}: {ratio:.2f} times the best", flush=True)
    if ratio > MOST_TIMES_THE_BEST:
        yield f"{place}, every block takes more than {MOST_TIMES_THE_BEST} times the best."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the slices are")
    add_settings(parser, ["webgpu", "cpu"])
    settings = parser.parse_args()
    folder, backend = settings.folder, settings.backend

    def measure_natively(name):
        return wait(measure(name, WORKLOADS[name].prepare(settings.scale), RunOptions(backend)))

    faults = []
    for query, target, least in PAIRS:
        faults += coverage_faults(folder / query, folder / target, least, backend)
    faults += speed_faults("Natively", measure_natively)
    if settings.browser:
        with closing(Race(settings)) as race:
            faults += speed_faults("In Chromium", lambda name: measure_in_page(name, race))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
