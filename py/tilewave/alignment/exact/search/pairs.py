"""Loads the matrices of chosen pairs, and finds the best alignment of each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tilewave.alignment.exact.engine import Engine
from tilewave.alignment.exact.loaded import Plotting
from tilewave.alignment.exact.records import PairPath, Path
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.traceback.rescore import require_rescoring
from tilewave.alignment.exact.windows import Ends, Packed, Windows, whole_windows


class PairMatrix(NamedTuple):
    """One variant of a query against one target."""

    query: int
    variant: int
    target: int


async def trace_best(
    engine: Engine, inputs: SearchInput, matrices: Sequence[PairMatrix], ends: Ends
) -> list[PairPath]:
    """Trace many matrices, whose scores are known, to a dispatch. Their best cells may not be."""
    rows, columns, windows = packed(inputs, matrices)
    with engine.load(rows, columns) as loaded:
        if not ends["row"].all():
            # The scores stay, so that rescoring the paths checks them too.
            ends, scores = await loaded.score_any(windows), ends["score"]
            ends["score"] = scores
        paths = await engine.tracer(loaded).trace(windows, ends)
    check(inputs, matrices, paths)
    return [PairPath(*matrix, path) for matrix, path in zip(matrices, paths, strict=True)]


async def align_alone(
    engine: Engine,
    inputs: SearchInput,
    matrix: PairMatrix,
    least_score: int,
    plotting: Plotting | None,
) -> PairPath | None:
    """Trace a matrix from the checkpoints of its scoring, so that it is filled in once."""
    rows, columns, window = packed(inputs, [matrix])
    with engine.load(rows, columns) as loaded:
        path = await engine.tracer(loaded).best_path(window, least_score, plotting)
    if path is None:
        return None
    check(inputs, [matrix], [path])
    return PairPath(*matrix, path)


def packed(inputs: SearchInput, matrices: Sequence[PairMatrix]) -> tuple[Packed, Packed, Windows]:
    """Return the matrices' rows and columns, with each sequence once, and their whole windows."""
    queries, row_ix = _numbered([(matrix.variant, matrix.query) for matrix in matrices])
    targets, column_ix = _numbered([matrix.target for matrix in matrices])
    rows = Packed.of([inputs.queries[variant][query] for variant, query in queries], inputs.costs)
    columns = Packed.of([inputs.targets[target] for target in targets], inputs.costs)
    return rows, columns, whole_windows(rows, columns, row_ix, column_ix)


def check(inputs: SearchInput, matrices: Sequence[PairMatrix], paths: Sequence[Path]) -> None:
    """Rescore the paths. A sequence's tokens may be made on demand, so each is asked for once."""
    queries = {key: inputs.queries[key[1]][key[0]] for key in {each[:2] for each in matrices}}
    targets = {key: inputs.targets[key] for key in {each.target for each in matrices}}
    sides = [queries[each[:2]] for each in matrices], [targets[each.target] for each in matrices]
    require_rescoring(paths, *sides, inputs.costs)


def _numbered(keys: list[Any]) -> tuple[list[Any], list[int]]:
    """Return the distinct keys, and each key's place among them."""
    places: dict[Any, int] = {}
    indices = [places.setdefault(key, len(places)) for key in keys]
    return list(places), indices
