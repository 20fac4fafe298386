"""Checks paths against their sequences, since drivers are sometimes silently wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewave.alignment.exact.records import DELETION, DIAGONAL, INSERTION, Costs, Path
from tilewave.alignment.exact.traceback.move_batches import move_batches
from tilewave.alignment.exact.windows import joined_spans
from tilewave.core.errors import WrongAnswerError

_MISMATCH = "an alignment does not add up to its score"


def require_rescoring(
    paths: Sequence[Path], queries: Sequence[bytes], targets: Sequence[bytes], costs: Costs
) -> None:
    """Raise `WrongAnswerError` unless each path's moves fill its spans and add up to its score."""
    if not all(len(path.moves) for path in paths):
        raise WrongAnswerError(_MISMATCH)
    for own, firsts in move_batches(paths):
        scores = _scores(paths[own], firsts, queries[own], targets[own], costs)
        if scores.tolist() != [path.score for path in paths[own]]:
            raise WrongAnswerError(_MISMATCH)


def _scores(
    paths: Sequence[Path],
    firsts: NDArray[Any],
    queries: Sequence[bytes],
    targets: Sequence[bytes],
    costs: Costs,
) -> NDArray[Any]:
    moves = np.concatenate([path.moves for path in paths])
    is_paired, sides = moves == DIAGONAL, []
    for sequences, spans, skipping in (
        (queries, [path.query_span for path in paths], DELETION),
        (targets, [path.target_span for path in paths], INSERTION),
    ):
        consumes = moves != skipping
        tokens = joined_spans(zip(sequences, spans, strict=True), costs)
        lengths = np.add.reduceat(consumes, firsts, dtype=np.int32).tolist()
        if lengths != list(map(len, spans)) or len(tokens) != sum(lengths):
            raise WrongAnswerError(_MISMATCH)
        sides.append(tokens[is_paired[consumes]])
    extends = np.append(False, moves[1:] == moves[:-1])
    extends[firsts] = False
    points = np.where(extends, np.int32(-costs.gap_extend), np.int32(-costs.gap_open))
    if costs.table is None:
        points[is_paired] = np.where(sides[0] == sides[1], costs.match, costs.mismatch)
    else:
        points[is_paired] = costs.table[sides[0], sides[1]]
    scores: NDArray[Any] = np.add.reduceat(points, firsts, dtype=np.int64)
    return scores
