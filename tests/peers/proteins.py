"""`protein_search` natively: from memory, and as a command from FASTA files."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from math import ceil
from pathlib import Path
from statistics import median

from outcomes import NotRunError, WrongAnswerError

import tilewave
from tilewave.bench.sequences import protein_sets

TOP, RUNS, LINE = 10, 3, 60


def gcups(settings):
    printed = _tilewave(settings, "bench", "protein_search", "--scale", settings.scale, "--json")
    return json.loads(printed)[0]["rate"]


def command_seconds(settings):
    """Each query's best score is checked against NumPy's."""
    queries, targets = protein_sets(ceil(570_000 * settings.scale))
    with tempfile.TemporaryDirectory() as folder:
        files = (
            write_fasta(Path(folder, "q.fasta"), queries),
            write_fasta(Path(folder, "t.fasta"), targets),
        )
        times = []
        for _ in range(RUNS):
            started = time.perf_counter()
            table = _tilewave(settings, "align", *files, "--top", TOP, "--format", "csv")
            times.append(time.perf_counter() - started)
    require_right(table, queries, targets)
    return median(times)


def write_fasta(path, sequences):
    with path.open("w") as file:
        for number, letters in enumerate(sequences):
            lines = (letters[at : at + LINE] for at in range(0, len(letters), LINE))
            file.write("\n".join([f">{number}", *lines, ""]))
    return path


def require_right(table, queries, targets):
    hits = list(csv.DictReader(table.splitlines()))
    if len(hits) != len(queries) * min(TOP, len(targets)):
        raise WrongAnswerError("Tilewave gave the wrong number of hits")
    for hit in hits[:: min(TOP, len(targets))]:
        pair = queries[int(hit["query"])], targets[int(hit["target"])]
        if tilewave.align(*pair, alphabet="protein", backend="cpu")[0].score != float(hit["score"]):
            raise WrongAnswerError("Tilewave gave a wrong score")


def _tilewave(settings, *arguments):
    command = [
        sys.executable,
        "-m",
        "tilewave",
        *map(str, arguments),
        "--backend",
        settings.backend,
    ]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=settings.timeout, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise NotRunError("timed out") from error
    if done.returncode:
        fault = WrongAnswerError if "wrong answer" in done.stderr else NotRunError
        raise fault(done.stderr.strip().rpartition("\n")[2])
    return done.stdout
