"""The normal tail, against the C library and SciPy."""

import math

import numpy as np
import pytest
from scipy import special

from tilewave.markers.methods.normal_tail import two_sided_tail


def seeded_scores(seed):
    """Return scores of every size, with some on the table's nodes and midway between them."""
    rng = np.random.default_rng(seed)
    halves = rng.integers(0, 28 * 512, 5000) / 512 * math.sqrt(2)
    return np.concatenate([rng.uniform(0, 40, 30_000), 10 ** rng.uniform(-12, 5, 5000), halves])


@pytest.mark.parametrize("seed", range(4))
def test_p_is_erfc_down_to_underflow(seed):
    z = seeded_scores(seed)
    expected = [math.erfc(x) for x in z / math.sqrt(2)]
    np.testing.assert_allclose(two_sided_tail(z)[0], expected, rtol=3e-15, atol=math.ulp(0))


@pytest.mark.parametrize("seed", range(4))
def test_the_logarithm_is_scipys_also_past_underflow(seed):
    z = seeded_scores(seed)
    x = z / math.sqrt(2)
    near = -np.log1p(-special.erf(np.minimum(x, 0.5)))
    expected = np.where(x < 0.5, near, x * x - np.log(special.erfcx(x))) / math.log(10)
    np.testing.assert_allclose(two_sided_tail(z)[1], expected, rtol=3e-15, atol=1e-16)


def test_a_score_of_zero_gives_exactly_one_and_an_unsigned_zero():
    assert [str(each[0]) for each in two_sided_tail(np.zeros(1))] == ["1.0", "0.0"]
