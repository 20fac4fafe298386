"""Corrections for testing many genes."""

import numpy as np

from tilewave.core.matrix import Floats


def adjust(falling_p: Floats, method: str) -> Floats:
    """Correct each row of p-values, which go from the largest to the smallest."""
    n_tests: int = falling_p.shape[1]
    if method == "bonferroni":
        return np.minimum(falling_p * n_tests, 1)
    # Benjamini-Hochberg: p times the tests over its rank, and never more than a larger p gets.
    adjusted: Floats = falling_p * (n_tests / np.arange(n_tests, 0.0, -1))
    # Along an axis of a block, `accumulate` would hold the GIL.
    for row in adjusted:
        np.minimum.accumulate(row, out=row)
    return adjusted
