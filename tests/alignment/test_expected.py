"""Every row of expected.tsv: real sequences, with scores and ends from parasail and Biopython."""

import asyncio
import csv
from functools import cache

import pytest

import tilewave
from support.rescoring import rescore
from tilewave.alignment.scoring.matrices import built_in_matrix
from tilewave.formats.sequences.records import read_sequences
from tilewave.host.files import from_path
from tilewave.runtime.backends import open_backend

N_ROWS = 33
MOST_CELLS_WITHOUT_GPU = 1e9


@cache
def has_hardware_gpu():
    async def chosen():
        async with open_backend("auto") as backend:
            return backend.name

    return asyncio.run(chosen()) != "cpu"


@pytest.fixture(scope="module")
def rows(shared_data):
    with shared_data("sequences/expected.tsv").open() as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    assert len(table) == N_ROWS
    return table


def letters_of(shared_data, row, side):
    records = read_sequences(from_path(shared_data(f"sequences/{row[f'{side}_file']}")))
    [letters] = [record.letters for record in records if record.name == row[f"{side}_id"]]
    assert len(letters) == int(row[f"{side}_len"])
    return letters


def scores_of(name):
    matrix = built_in_matrix(name)
    places = list(enumerate(matrix.letters))
    return {(a, b): float(matrix.scores[i, j]) for i, a in places for j, b in places}


@pytest.mark.parametrize("index", range(N_ROWS))
def test_row(index, rows, shared_data):
    row = rows[index]
    cells = int(row["query_len"]) * int(row["target_len"])
    if cells > MOST_CELLS_WITHOUT_GPU and not has_hardware_gpu():
        pytest.skip("needs a hardware GPU: more than 1e9 cells")
    query, target = (letters_of(shared_data, row, side) for side in ("query", "target"))
    scoring = {name: float(row[name]) for name in ("gap_open", "gap_extend")}
    if "/" in row["matrix"]:
        scoring["match"], scoring["mismatch"] = map(int, row["matrix"].split("/"))
    else:
        scoring["matrix"] = row["matrix"]

    strand = {"+": "plus", "-": "minus"}[row["strand"]]
    [hit] = tilewave.align(query, target, strand=strand, **scoring)

    query_end = hit.query_end if strand == "plus" else len(query) - hit.query_start + 1
    # The table has six digits, so it prints 149308.5 (parasail's score too) as 149308.
    assert (f"{hit.score:g}", hit.strand) == (row["score"], row["strand"])
    assert (query_end, hit.target_end) == (int(row["query_end"]), int(row["target_end"]))
    if "matrix" in scoring:
        scoring["matrix"] = scores_of(row["matrix"])
    assert rescore(hit, query, target, **scoring) == hit.score
