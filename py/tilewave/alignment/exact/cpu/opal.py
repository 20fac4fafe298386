"""Best local cells from Opal, a SIMD library that scores one query against 32 targets at once.

It starts in 8 bits, and repeats in 16 and 32 what overflows. Of equal cells it keeps the one in the
first column and then in the first row, as every engine here does. It is installed wherever it has
a wheel, which is not in the page.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import Costs
from tilewave.alignment.exact.sequences import Sequences
from tilewave.alignment.exact.windows import END, Ends
from tilewave.host.threads import N_CORES
from tilewave.runtime.batches import split

NAME = "Opal"
LANES = 32
# Less work is done before the library has loaded, and fewer targets leave most lanes idle.
_LEAST_CELLS, _LEAST_TARGETS = 1 << 23, 4
# A call cannot be interrupted. A step is one cell in every lane, and takes a few nanoseconds.
_STEPS_PER_CALL, _MAX_STEPS = 1 << 24, 1 << 28
# It keeps 68 bytes for each letter of the query on the stack.
_MAX_QUERY, _STACK_BYTES = 1 << 17, 16 << 20
# The size of new stacks is one setting for the whole process, and jobs may run side by side.
_stack_size_lock = threading.Lock()
# It takes only these in a sequence. Protein has one more, but some of its letters score alike.
_LETTERS = ascii_uppercase


@cache
def is_installed() -> bool:
    return find_spec("pyopal") is not None


def suits(costs: Costs, n_cells: int, n_targets: int, n_spare_letters: int = 0) -> bool:
    return (
        n_cells >= _LEAST_CELLS
        and n_targets >= _LEAST_TARGETS
        and costs.table is not None
        and max(costs.highest, -costs.lowest, costs.gap_open) <= np.iinfo(np.int8).max
        and is_installed()
        and len(_merge_letters(costs.table)[0]) + n_spare_letters <= len(_LETTERS)
    )


def longest_query(longest_target: int) -> int:
    return min(_MAX_QUERY, _MAX_STEPS // longest_target)


async def best_cells(
    costs: Costs,
    queries: Sequences,
    targets: Sequences,
    on_cells: Callable[[float], Awaitable[None]],
    scores_only: bool = False,
) -> Ends:
    """Return them as queries x targets. The work is spread over all cores.

    Scores alone, with row 0, take a quarter less time.
    """
    import pyopal
    from scoring_matrices import ScoringMatrix

    assert costs.table is not None
    scores, places = _merge_letters(costs.table)
    spelling = ("\0" + "".join(_LETTERS[place] for place in places)).encode().ljust(256, b"\0")
    matrix = ScoringMatrix(scores, _LETTERS[: len(scores)])
    aligner = pyopal.Aligner(matrix, gap_open=costs.gap_open, gap_extend=costs.gap_extend)
    database = pyopal.Database((each.translate(spelling) for each in targets), aligner.alphabet)
    spelled = [each.translate(spelling) for each in queries]
    ends = np.zeros((len(queries), len(targets)), END)

    def score(rows: range, columns: range) -> int:
        own = slice(columns.start, columns.stop)
        align = partial(aligner.align, overflow="simple", start=own.start, end=own.stop)
        for row in rows:
            if scores_only:
                ends["score"][row, own] = [x.score for x in align(spelled[row], database)]
            else:
                found = align(spelled[row], database, mode="end")
                ends[row, own] = [(x.score, x.query_end + 1, x.target_end + 1) for x in found]
        return int(queries.lengths[rows].sum()) * int(targets.lengths[own].sum())

    threads = ThreadPoolExecutor(N_CORES)
    try:
        with _large_stacks():
            calls = [threads.submit(score, *part) for part in _parts(queries, targets)]
        for call in calls:
            await on_cells(await asyncio.wrap_future(call))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    ends[ends["score"] == 0] = 0
    return ends


@contextmanager
def _large_stacks() -> Iterator[None]:
    with _stack_size_lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            yield
        finally:
            threading.stack_size(usual)


def _merge_letters(table: NDArray[np.int32]) -> tuple[list[list[int]], list[int]]:
    """Return the scores with letters that score alike as one, and each letter's place in them."""
    scores = table[1:, 1:]
    both_ways = np.hstack([scores, scores.T])
    _, firsts, places = np.unique(both_ways, axis=0, return_index=True, return_inverse=True)
    return scores[np.ix_(firsts, firsts)].tolist(), places.ravel().tolist()


def _parts(queries: Sequences, targets: Sequences) -> list[tuple[range, range]]:
    """Cut the pairs into brief calls, each with targets enough for every lane."""
    firsts = np.arange(0, len(targets), LANES)
    steps = np.maximum.reduceat(targets.lengths, firsts)
    parts = []
    for rows in split(range(len(queries)), [(queries.lengths, _STEPS_PER_CALL / steps.sum())]):
        most = _STEPS_PER_CALL / queries.lengths[rows].sum()
        for groups in split(range(len(steps)), [(steps, most)]):
            parts.append((rows, range(len(targets))[groups.start * LANES : groups.stop * LANES]))
    return parts
