"""The alignment workloads: from letters in memory to traced hits.

Rates count real cells, once: no padding, and nothing that traceback fills in again.
"""

from dataclasses import replace
from math import ceil, sqrt

from tilewave.alignment.hits.coverage import covered_letters
from tilewave.alignment.job import align_records
from tilewave.alignment.options import AlignOptions
from tilewave.bench.sequences import dna_sets, protein_sets, rearranged_pair, related_pair
from tilewave.bench.timing import Trial, Workload
from tilewave.core.hits import Hit
from tilewave.core.run import RunOptions
from tilewave.core.sequences import Record

# Every path is rescored as it is found. NumPy also aligns hits afresh, up to this many cells.
_CHECKED_CELLS = 1e8
# Only the shortest segments of a rearranged genome are too short to be told from chance.
_LEAST_COVERED = 0.95


def dna_batch(scale: float) -> Workload:
    growth, share = max(sqrt(scale), 1), min(sqrt(scale), 1)
    queries, targets = (side[: ceil(len(side) * share)] for side in dna_sets(growth))
    return _workload(queries, targets, AlignOptions(alphabet="dna", strand="plus", top=1))


def protein_search(scale: float) -> Workload:
    return _workload(*protein_sets(ceil(570_000 * scale)), AlignOptions(alphabet="protein", top=10))


def genomes(scale: float) -> Workload:
    return _pair(ceil(4_700_000 * sqrt(scale)))


def viruses(scale: float) -> Workload:
    return _pair(ceil(30_000 * sqrt(scale)))


def best_block(scale: float) -> Workload:
    query, target = rearranged_pair(ceil(4_700_000 * sqrt(scale)))
    workload = _workload([query], [target], AlignOptions(alphabet="dna"))
    return replace(workload, amount=2 * workload.amount)


def all_blocks(scale: float) -> Workload:
    letters = rearranged_pair(ceil(4_700_000 * sqrt(scale)))
    queries, targets = ([Record("0", each)] for each in letters)
    options = AlignOptions(alphabet="dna", alignments="all")
    n_rows, n_columns = map(len, letters)

    async def run(run_options: RunOptions) -> Trial:
        result = await align_records(queries, targets, options, run_options)

        async def is_right() -> bool:
            if n_rows * n_columns > _CHECKED_CELLS:
                return min(covered_letters(result)) >= _LEAST_COVERED * n_rows
            expected = await align_records(queries, targets, options, RunOptions("cpu"))
            return list(map(_outline, result)) == list(map(_outline, expected))

        return Trial(result.run, is_right)

    size = f"1 x 1 sequences, {n_rows:,} x {n_columns:,} letters"
    return Workload(size, 2 * n_rows * n_columns / 1e9, "GCUPS", run)


def _pair(length: int) -> Workload:
    query, target = related_pair(length)
    workload = _workload([query], [target], AlignOptions(alphabet="dna", strand="plus"))
    # A single pair skips tiles that cannot matter, so cells a second would flatter it.
    return replace(workload, amount=length / 1e6, unit="M letters/s")


def _workload(
    query_letters: list[str], target_letters: list[str], options: AlignOptions
) -> Workload:
    queries, targets = (
        [Record(str(number), letters) for number, letters in enumerate(side)]
        for side in (query_letters, target_letters)
    )

    async def agrees_with_numpy(hit: Hit) -> bool:
        pair = [queries[hit.query_index]], [targets[hit.target_index]]
        (expected,) = await align_records(*pair, replace(options, top=None), RunOptions("cpu"))
        return _outline(expected) == _outline(hit)

    async def run(run_options: RunOptions) -> Trial:
        result = await align_records(queries, targets, options, run_options)

        async def is_right() -> bool:
            cells = 0
            for hit in result[:: len(result) // 20 + 1]:
                cells += hit.query_length * hit.target_length
                if cells <= _CHECKED_CELLS and not await agrees_with_numpy(hit):
                    return False
            return len(result) == len(queries) * min(options.top or 1, len(targets))

        return Trial(result.run, is_right)

    n_rows, n_columns = sum(map(len, query_letters)), sum(map(len, target_letters))
    size = f"{len(queries):,} x {len(targets):,} sequences, {n_rows:,} x {n_columns:,} letters"
    return Workload(size, n_rows * n_columns / 1e9, "GCUPS", run)


def _outline(hit: Hit) -> tuple[object, ...]:
    return hit.score, hit.query_start, hit.target_start, hit.cigar
