"""Measures Align on the CPU beside parasail on one thread, and checks the scores against it.

Native times are CPU time over all threads, the median of three runs after a first. Times in the
page are by the clock, and of a first run.
"""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import parasail
from Bio import SeqIO
from outcomes import NotRunError, WrongAnswerError
from race import Race, add_settings
from rows import MISSED, verdict

from tilewave.alignment.job import align_records
from tilewave.alignment.options import AlignOptions
from tilewave.bench.sequences import protein_sets, related_pair
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record, reverse_complement
from tilewave.runtime.blocking import wait

RUNS = 3
DNA = 7, 2, parasail.matrix_create("ACGT", 2, -3)
GENOME = "sars2-MN908947.3"
RELATIVES = ["sars2-LC528232.1", "sars1-AY274119.3", "mers-KT121572.1"]


def timed(work):
    """Return the seconds and the answer."""
    answer, runs = work(), []
    for _ in range(RUNS):
        started = time.process_time()
        work()
        runs.append(time.process_time() - started)
    return median(runs), answer


def time_align(queries, targets, **options):
    sides = [[Record(str(at), x) for at, x in enumerate(side)] for side in (queries, targets)]
    return timed(lambda: wait(align_records(*sides, AlignOptions(**options), RunOptions("cpu"))))


def require_equal(ours, theirs):
    if ours != theirs:
        raise WrongAnswerError(f"Tilewave has {ours!r:.200}, and not {theirs!r:.200}")


def proteins(scale):
    queries, targets = protein_sets(round(20_000 * scale))
    query = queries[5]

    def search():
        profile = parasail.profile_create_sat(query, parasail.blosum62)
        return [parasail.sw_striped_profile_sat(profile, each, 12, 1).score for each in targets]

    (ours, hits), (theirs, scores) = time_align([query], targets, top=10), timed(search)
    best = sorted(enumerate(scores), key=lambda pair: -pair[1])[:10]
    require_equal([(hit.target_index, hit.score) for hit in hits], best)
    yield (
        f"{len(query)} letters x {len(targets):,} proteins, ten traced: {ours:.3f} s on "
        f"{hits.run.adapter}; parasail's scores {theirs:.3f} s; {ours / theirs:.2f} x, at most 1.5",
        ours <= 1.5 * theirs,
    )


def long_query(scale):
    long, copy = related_pair(round(300_000 * scale))
    short = copy[len(copy) // 2 :][:100]
    for mode, peer in (("local", parasail.sw), ("global", parasail.nw)):
        score = max(peer(each, long, *DNA).score for each in (short, reverse_complement(short)))
        ours, hits = time_align([long], [short], mode=mode)
        swapped, swapped_hits = time_align([short], [long], mode=mode)
        require_equal([hits[0].score, swapped_hits[0].score], [score, score])
        yield (
            f"{len(long):,} x {len(short)} letters, {mode}: {ours:.3f} s on {hits.run.adapter}; "
            f"swapped {swapped:.3f} s; {ours / swapped:.2f} x, at most 2",
            ours <= 2 * swapped,
        )


def genomes(name, query, target, race):
    ours, hits = time_align([query], [target])
    started = time.process_time()
    traced = parasail.sw_trace_striped_32(query, target, *DNA)
    theirs, score = time.process_time() - started, traced.score
    del traced
    other = parasail.sw_striped_32(reverse_complement(query), target, *DNA).score
    require_equal(hits[0].score, max(score, other))
    yield (
        f"{name}, both strands: {ours:.3f} s on {hits.run.adapter}, at most 1; parasail's "
        f"traceback on one strand {theirs:.3f} s",
        ours <= 1,
    )
    # Unless they match throughout, the tab asks for all alignments.
    asked = [1, "all"] if name == RELATIVES[0] else [1]
    for alignments in asked if race.settings.browser else []:
        race.start_row()
        with race.page("harness/blank.html") as page:
            pair = {"query": query, "target": target, "alignments": alignments}
            found = page.call("act", "time_pair", pair)
        require_equal((found["score"], found["cigar"]), (hits[0].score, hits[0].cigar))
        seconds = found["seconds"]
        yield f"{name}, in the page, {alignments=}: {seconds:.2f} s, at most 5", seconds <= 5


def rows(folder, race):
    scale = race.settings.scale
    yield from proteins(scale)
    yield from long_query(scale)
    yield from genomes("viruses", *related_pair(round(30_000 * scale)), race)
    for name in RELATIVES if folder else []:
        records = (SeqIO.read(folder / f"{each}.fasta", "fasta") for each in (GENOME, name))
        yield from genomes(name, *(str(each.seq) for each in records), race)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="where the real genomes are")
    add_settings(parser, ["cpu"])
    settings, verdicts = parser.parse_args(), []
    with closing(Race(settings)) as race:
        try:
            for line, is_met in rows(settings.folder, race):
                verdicts.append(verdict(is_met))
                print(f"{line}: {verdicts[-1]}", flush=True)
        except (NotRunError, WrongAnswerError) as error:
            sys.exit(str(error))
    sys.exit(MISSED in verdicts)


if __name__ == "__main__":
    main()
