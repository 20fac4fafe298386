"""The special functions behind voom, against SciPy. The whole test meets limma in ../samples."""

import numpy as np
import pytest
from scipy import special, stats

from tilewave.markers.methods.voom.linear_model import Design, least_squares
from tilewave.markers.methods.voom.moderated_t import digamma, trigamma, trigamma_inverse
from tilewave.markers.methods.voom.t_tail import two_sided_t_tail


@pytest.mark.parametrize("df", [1, 2.5, 7.3, 60, 2e3, 3e6])
def test_the_t_tail_is_scipys(df):
    t = np.r_[0, -np.geomspace(1e-4, 30, 200), np.linspace(1, 3, 50)]
    p, neg_log10_p = two_sided_t_tail(t, df)
    np.testing.assert_allclose(p, 2 * stats.t.sf(np.abs(t), df), rtol=1e-7 if df > 1e4 else 1e-10)
    np.testing.assert_allclose(10**-neg_log10_p, p, rtol=1e-12)


def test_the_logarithm_of_p_goes_on_where_p_underflows():
    p, neg_log10_p = two_sided_t_tail(np.array([60.0, 70.0]), 1e5)
    assert not p.any() and 700 < neg_log10_p[0] < neg_log10_p[1] < 1100


def test_the_gamma_functions_are_scipys():
    for x in np.geomspace(1e-3, 1e7, 40):
        assert digamma(x) == pytest.approx(special.digamma(x), rel=1e-12)
        assert trigamma(x) == pytest.approx(special.polygamma(1, x), rel=1e-12)
        assert trigamma_inverse(trigamma(x)) == pytest.approx(x, rel=1e-12)


def test_the_fit_is_that_of_the_whole_design_matrix():
    rng = np.random.default_rng(0)
    design = Design(np.arange(9) % 2 == 0, np.array([0, 0, 0, 1, 1, 2, 2, 2, 3]))
    X = np.c_[np.eye(4)[design.pairs], design.is_in_group]
    y, weights = rng.normal(size=(1, 9)), rng.random((1, 9))
    fit, inverse = least_squares(y, weights, design), np.linalg.inv(X.T * weights @ X)
    coefficients = inverse @ (X.T * weights) @ y[0]
    np.testing.assert_allclose(fit.effect, coefficients[-1])
    np.testing.assert_allclose(fit.fitted[0], X @ coefficients)
    np.testing.assert_allclose(fit.unscaled_variance, inverse[-1, -1])
    np.testing.assert_allclose(design.leverages(), np.diag(X @ np.linalg.pinv(X)))
