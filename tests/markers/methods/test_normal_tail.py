"""The normal tail and the corrections, against the C library, SciPy and statsmodels."""

import math

import numpy as np
import pytest
from scipy import special
from statsmodels.stats.multitest import multipletests

from tilewave.markers.methods.normal_tail import TAIL_SCRATCH, adjust, two_sided_tail


def tail(z):
    p, neg_log10_p, *_ = arrays = np.full((2 + TAIL_SCRATCH, len(z)), np.nan)
    two_sided_tail(z.copy(), p, neg_log10_p, arrays[2:])
    return p, neg_log10_p


def seeded_scores(seed):
    """Return scores of every size, with some on the table's nodes and midway between them."""
    rng = np.random.default_rng(seed)
    halves = rng.integers(0, 28 * 512, 5000) / 512 * math.sqrt(2)
    return np.concatenate([rng.uniform(0, 40, 30_000), 10 ** rng.uniform(-12, 5, 5000), halves])


@pytest.mark.parametrize("seed", range(4))
def test_p_is_erfc_down_to_underflow(seed):
    z = seeded_scores(seed)
    expected = [math.erfc(x) for x in z / math.sqrt(2)]
    np.testing.assert_allclose(tail(z)[0], expected, rtol=3e-15, atol=math.ulp(0))


@pytest.mark.parametrize("seed", range(4))
def test_the_logarithm_is_scipys_also_past_underflow(seed):
    z = seeded_scores(seed)
    x = z / math.sqrt(2)
    near = -np.log1p(-special.erf(np.minimum(x, 0.5)))
    expected = np.where(x < 0.5, near, x * x - np.log(special.erfcx(x))) / math.log(10)
    np.testing.assert_allclose(tail(z)[1], expected, rtol=3e-15, atol=1e-16)


def test_a_score_of_zero_gives_exactly_one_and_an_unsigned_zero():
    assert [str(each[0]) for each in tail(np.zeros(1))] == ["1.0", "0.0"]


@pytest.mark.parametrize(
    ("method", "theirs"), [("benjamini-hochberg", "fdr_bh"), ("bonferroni", "bonferroni")]
)
def test_each_row_is_corrected_by_itself(method, theirs):
    p = -np.sort(-(np.random.default_rng(0).random((3, 500)).round(2) ** 9))
    expected = [multipletests(row, method=theirs)[1] for row in p]
    np.testing.assert_allclose(adjust(p, method, *np.empty((2, *p.shape))), expected, rtol=1e-15)
