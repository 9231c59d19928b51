import numpy as np
import pytest
from scipy import stats

from earnest.badges.inference import distributions


def test_densities_and_draws_are_scipys():
    shape = np.array([[2.0, 0.6, 0.0], [0.6, 1.0, -0.3], [0.0, -0.3, 0.5]])
    theirs = stats.multivariate_t(np.zeros(3), shape, df=6)
    points = distributions.t_draws(shape, 6, 5000, np.random.default_rng(1))
    assert stats.kstest(points[:, 0] / np.sqrt(2), stats.t(6).cdf).pvalue > 0.01
    assert distributions.t_log_density(points, shape, 6) == pytest.approx(theirs.logpdf(points))
    normal = stats.norm.logpdf(points).sum(axis=1)
    assert distributions.normal_log_density(points) == pytest.approx(normal)


@pytest.mark.parametrize(
    "table", [(3, 20, 7, 5), (0, 9, 0, 4), (6, 10, 8, 8), (6, 20, 7, 5), (900, 10**6, 9000, 80_000)]
)
def test_fishers_test_is_scipys(table):
    expected = stats.hypergeom.sf(table[0] - 1, *table[1:])
    assert distributions.fisher_p_value(*table) == pytest.approx(expected, rel=1e-6, abs=0)


def test_false_discovery_rates_are_scipys():
    p_values = np.random.default_rng(0).random(200).round(2) ** 3
    expected = stats.false_discovery_control(p_values)
    assert distributions.false_discovery_rates(p_values) == pytest.approx(expected)
