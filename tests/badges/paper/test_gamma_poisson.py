import numpy as np
import pytest
from scipy import integrate, stats
from scipy.optimize import approx_fprime

from earnest.badges.paper.gamma_poisson import first_law, improve, log_marginal, slopes


@pytest.mark.parametrize(
    ("count", "length", "alpha", "beta"),
    [(0, 3.0, 2.0, 0.5), (1, 0.01, 0.7, 2.0), (12, 2.5, 4.0, 0.4), (90, 10.0, 30.0, 3.0)],
)
def test_marginal_is_the_integral_over_rates(count, length, alpha, beta):
    def integrand(rate):
        return rate**count * np.exp(-rate * length) * stats.gamma.pdf(rate, alpha, scale=1 / beta)

    integral, _ = integrate.quad(integrand, 0, 60, points=[1, 5, 10], epsabs=0)
    found = log_marginal(np.array([count]), np.array([length]), np.log([alpha, alpha / beta]))
    assert found[0] == pytest.approx(np.log(integral), abs=1e-7)


@pytest.mark.parametrize("law", [(0.0, 0.0), (2.0, 1.5), (-1.5, 3.0), (6.0, -1.0)])
def test_slopes_are_the_finite_differences(law):
    random, law = np.random.default_rng(0), np.array(law)
    counts, lengths, weights = random.poisson(4, 40), random.uniform(0.1, 5, 40), random.random(40)
    gradient, hessian = slopes(counts, lengths, weights, law)
    height = approx_fprime(law, lambda at: weights @ log_marginal(counts, lengths, at), 1e-7)
    slope = approx_fprime(law, lambda at: slopes(counts, lengths, weights, at)[0], 1e-7)
    assert gradient == pytest.approx(height, rel=1e-4, abs=1e-4)
    assert hessian == pytest.approx(slope, rel=1e-4, abs=1e-4)


def settle(counts, lengths):
    weights = np.ones(len(counts))
    law = first_law(counts, lengths, weights)
    density = log_marginal(counts, lengths, law)
    for _ in range(60):
        law, density = improve(counts, lengths, weights, law, density)
    return np.exp(law), density


def test_newton_steps_recover_a_planted_law():
    random = np.random.default_rng(0)
    lengths = random.uniform(1, 20, 5000)
    law, _ = settle(random.poisson(random.gamma(4, 2.5, 5000) * lengths), lengths)
    assert law == pytest.approx([4, 10], rel=0.06)


@pytest.mark.parametrize("count", [0, 7])
def test_users_who_are_all_alike_reach_the_plain_poisson_likelihood(count):
    _, density = settle(np.full(30, count), np.full(30, 2.0))
    expected = count * np.log(count / 2) - count if count else 0
    assert density == pytest.approx(np.full(30, expected), abs=1e-4)
