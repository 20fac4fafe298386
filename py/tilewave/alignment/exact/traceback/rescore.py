"""Checks paths against their sequences, since drivers are sometimes silently wrong."""

from collections.abc import Sequence

import numpy as np

from tilewave.alignment.exact.records import (
    DELETION,
    DIAGONAL,
    INSERTION,
    Costs,
    Path,
    move_batches,
)
from tilewave.core.errors import WrongAnswerError

_MISMATCH = "an alignment does not add up to its score"


def require_rescoring(
    paths: Sequence[Path], queries: Sequence[bytes], targets: Sequence[bytes], costs: Costs
) -> None:
    """Raise `WrongAnswerError` unless each path's moves fill its spans and add up to its score."""
    if not all(len(path.moves) for path in paths):
        raise WrongAnswerError(_MISMATCH)
    for own in move_batches(paths):
        _rescore(paths[own], queries[own], targets[own], costs)


def _rescore(
    paths: Sequence[Path], queries: Sequence[bytes], targets: Sequence[bytes], costs: Costs
) -> None:
    firsts = np.cumsum([0, *(len(path.moves) for path in paths[:-1])])
    moves = np.concatenate([path.moves for path in paths])
    is_paired, size, sides = moves == DIAGONAL, costs.token_type.itemsize, []
    for sequences, spans, skipping in (
        (queries, [path.query_span for path in paths], DELETION),
        (targets, [path.target_span for path in paths], INSERTION),
    ):
        consumes = moves != skipping
        pieces = [
            sequence[span.start * size : span.stop * size]
            for sequence, span in zip(sequences, spans, strict=True)
        ]
        tokens = np.frombuffer(b"".join(pieces), costs.token_type)
        lengths = np.add.reduceat(consumes, firsts, dtype=np.int32).tolist()
        if lengths != list(map(len, spans)) or len(tokens) != sum(lengths):
            raise WrongAnswerError(_MISMATCH)
        sides.append(tokens[is_paired[consumes]])
    points = costs.gap_scores(moves, firsts)
    points[is_paired] = costs.pair_scores(*sides)
    if np.add.reduceat(points, firsts, dtype=np.int64).tolist() != [path.score for path in paths]:
        raise WrongAnswerError(_MISMATCH)
