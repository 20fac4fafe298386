"""The corrections, against statsmodels."""

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from tilewave.markers.table.correction import adjust


@pytest.mark.parametrize(
    ("method", "theirs"), [("benjamini-hochberg", "fdr_bh"), ("bonferroni", "bonferroni")]
)
def test_each_row_is_corrected_by_itself(method, theirs):
    p = -np.sort(-(np.random.default_rng(0).random((3, 500)).round(2) ** 9))
    expected = [multipletests(row, method=theirs)[1] for row in p]
    np.testing.assert_allclose(adjust(p, method), expected, rtol=1e-15)
