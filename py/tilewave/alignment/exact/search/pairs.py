"""Finds the alignments of chosen pairs, one after another, each blocked by those before it.

An earlier path forbids the diagonal move into its cells, and the matrix is filled in again. So no
two alignments pair the same two letters, though a gap may still cross an earlier path.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.engine import NO_BLOCKS, Engine
from tilewave.alignment.exact.loaded import LoadedSequences, Plotting
from tilewave.alignment.exact.records import (
    DELETION,
    DIAGONAL,
    INSERTION,
    PairPath,
    Path,
    SearchOptions,
)
from tilewave.alignment.exact.search.inputs import SearchInput
from tilewave.alignment.exact.traceback.rescore import require_rescoring
from tilewave.alignment.exact.windows import END, Packed, Windows, padded, whole_windows

End = tuple[int, int, int]
NO_END = (0, 0, 0)


@dataclass(slots=True)
class PairMatrix:
    """One variant of a pair. `end` is its next best cell, or None until it has been scored."""

    query: int
    variant: int
    target: int
    end: End | None = None
    # The path to `end`, if it is known already.
    path: Path | None = None
    taken: list[Path] = field(default_factory=list)


@dataclass(slots=True)
class PairProgress:
    matrices: list[PairMatrix]
    found: list[PairPath] = field(default_factory=list)

    def leader(self) -> PairMatrix | None:
        """Return the variant with the best end; the earlier one wins a tie."""
        scored = [(m.end[0], m) for m in self.matrices if m.end is not None and m.end != NO_END]
        return max(scored, key=lambda entry: entry[0])[1] if scored else None


class PairAligner:
    """Each step leaves its outcome in the pairs, so a restart repeats only the unfinished one."""

    def __init__(self, engine: Engine, inputs: SearchInput, options: SearchOptions) -> None:
        self._engine, self._inputs, self._n_alignments = engine, inputs, options.alignments
        self._least_score = options.least_score

    async def align_together(self, pairs: list[PairProgress]) -> None:
        """Score many matrices to a dispatch, then trace the winners likewise."""
        while pairs := [pair for pair in pairs if len(pair.found) < self._n_alignments]:
            await self._score([m for pair in pairs for m in pair.matrices if m.end is None])
            leaders = [(pair, leader) for pair in pairs if (leader := pair.leader())]
            await self._trace([leader for _, leader in leaders])
            self._take(leaders)
            pairs = [pair for pair, _ in leaders]

    async def align_alone(
        self, pair: PairProgress, plot: Callable[[PairMatrix], Plotting | None]
    ) -> None:
        """Trace each matrix from the checkpoints of its scoring, so that it is filled in once."""
        while len(pair.found) < self._n_alignments:
            for matrix in pair.matrices:
                if matrix.end is None:
                    await self._score_and_trace(pair, matrix, None if pair.found else plot(matrix))
            if (leader := pair.leader()) is None:
                return
            self._take([(pair, leader)])

    def _take(self, leaders: Sequence[tuple[PairProgress, PairMatrix]]) -> None:
        """Check the matrices' paths, and make them their pairs' next alignments."""
        inputs = self._inputs
        paths = [matrix.path for _, matrix in leaders if matrix.path is not None]
        queries = [inputs.queries[matrix.variant][matrix.query] for _, matrix in leaders]
        targets = [inputs.targets[matrix.target] for _, matrix in leaders]
        require_rescoring(paths, queries, targets, self._engine.settings.costs)
        for (pair, matrix), path in zip(leaders, paths, strict=True):
            pair.found.append(PairPath(matrix.query, matrix.variant, matrix.target, path))
            matrix.taken.append(path)
            matrix.end = matrix.path = None

    async def _score_and_trace(
        self, pair: PairProgress, matrix: PairMatrix, plotting: Plotting | None
    ) -> None:
        rival = pair.leader() if len(pair.found) + 1 == self._n_alignments else None

        def is_wanted(end: Any) -> bool:
            is_beaten = rival is not None and rival.end is not None and end["score"] < rival.end[0]
            return bool(end["score"] >= self._least_score) and not is_beaten

        with self._load([matrix]) as (loaded, window):
            path = await self._engine.tracer(loaded).score_and_trace(window, is_wanted, plotting)
        matrix.path = path
        matrix.end = (path.score, path.query_span.stop, path.target_span.stop) if path else NO_END

    async def _score(self, matrices: list[PairMatrix]) -> None:
        if not matrices:
            return
        with self._load(matrices) as (loaded, windows):
            ends = await loaded.score_any(windows)
        ends[ends["score"] < self._least_score] = NO_END
        for matrix, end in zip(matrices, ends.tolist(), strict=True):
            matrix.end = end

    async def _trace(self, matrices: list[PairMatrix]) -> None:
        if not matrices:
            return
        ends = np.array([matrix.end for matrix in matrices], END)
        with self._load(matrices) as (loaded, windows):
            paths = await self._engine.tracer(loaded).trace(windows, ends)
        for matrix, path in zip(matrices, paths, strict=True):
            matrix.path = path

    @contextmanager
    def _load(self, matrices: Sequence[PairMatrix]) -> Iterator[tuple[LoadedSequences, Windows]]:
        inputs, costs = self._inputs, self._engine.settings.costs
        queries, row_ix = _numbered([(matrix.variant, matrix.query) for matrix in matrices])
        targets, column_ix = _numbered([matrix.target for matrix in matrices])
        rows = Packed.of([inputs.queries[variant][query] for variant, query in queries], costs)
        columns = Packed.of([inputs.targets[target] for target in targets], costs)
        windows = whole_windows(rows, columns, row_ix, column_ix)
        strides = windows["blocked_stride"] = padded(windows["n_rows"])
        windows["n_blocked"] = [len(matrix.taken) for matrix in matrices]
        sizes = strides * windows["n_blocked"]
        windows["blocked_start"] = sizes.cumsum() - sizes
        paired = [
            _paired_columns(path, stride)
            for matrix, stride in zip(matrices, strides.tolist(), strict=True)
            for path in matrix.taken
        ]
        with self._engine.load(rows, columns, np.concatenate([NO_BLOCKS, *paired])) as loaded:
            yield loaded, windows


def _numbered(keys: list[Any]) -> tuple[list[Any], list[int]]:
    """Return the distinct keys, and each key's place among them."""
    places: dict[Any, int] = {}
    indices = [places.setdefault(key, len(places)) for key in keys]
    return list(places), indices


def _paired_columns(path: Path, n_rows: int) -> NDArray[np.int32]:
    """Return the column that the path pairs with each row, or -1."""
    columns = path.target_span.start - 1 + np.cumsum(path.moves != INSERTION, dtype=np.int32)
    by_row = np.where(path.moves == DIAGONAL, columns, -1)[path.moves != DELETION]
    paired = np.full(n_rows, -1, np.int32)
    paired[path.query_span.start : path.query_span.stop] = by_row
    return paired
