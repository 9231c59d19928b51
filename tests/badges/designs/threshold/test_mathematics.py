"""The numerical parts against enumeration, closed forms and other libraries."""

from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from earnest.badges.designs.threshold.mixture import sample_posterior
from earnest.badges.inference.regression import fit_hazard, fit_variance
from earnest.badges.members.drivers import fit_propensity
from earnest.badges.outcomes import pace


@pytest.mark.parametrize("anchor", [2, 4, 6])
def test_over_every_order_of_a_windows_gaps_the_mean_change_is_zero(anchor):
    orders = np.array(list(permutations([0.001, 0.004, 0.02, 0.9, 3.0, 40.0])))
    times = np.column_stack([np.zeros(len(orders)), orders.cumsum(axis=1)])
    bounds = np.array([[7 * row, 7, 1, anchor, anchor, 7] for row in range(len(orders))])
    rhythm = np.sin(np.arange(280) / 9)
    changes = pace._differences(times.ravel(), bounds, rhythm, 1 / 12, 1.0)[:, pace.SCORES]
    assert (changes.std(axis=0) > 0.1).all()
    np.testing.assert_allclose(changes.mean(axis=0), 0, atol=1e-9)


def test_the_sampler_matches_a_conjugate_posterior():
    observed, noise = np.array([1.5, -0.7, 0.2]), np.array([0.02, 0.3, 2.0]) ** 2
    likelihood = multivariate_normal(observed, np.diag(noise))
    draws, evidence = sample_posterior(likelihood.logpdf, 3, np.random.default_rng(0))
    deviation = np.sqrt(noise / (1 + noise))
    np.testing.assert_allclose(
        (draws.mean(axis=0) - observed / (1 + noise)) / deviation, 0, atol=0.2
    )
    np.testing.assert_allclose(draws.std(axis=0), deviation, rtol=0.15)
    exact = multivariate_normal(np.zeros(3), np.diag(1 + noise)).logpdf(observed)
    assert evidence == pytest.approx(exact, abs=0.15)


def test_the_hazard_fit_is_ridge_logistic_regression():
    random = np.random.default_rng(0)
    design = random.normal(size=(400, 3))
    events = (random.random(400) < expit(design @ [1, -2, 0])).astype(int)
    fit = fit_hazard(design, events, np.ones(400, int), centre=0.0, width=0.5)
    other = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-10).fit(design, events)
    np.testing.assert_allclose(fit.coefficients, other.coef_[0], atol=1e-5)


def test_planted_parts_of_variance_are_recovered():
    random = np.random.default_rng(0)
    sources = np.column_stack([1 / random.uniform(0.5, 20, 100_000), np.ones(100_000)])
    squares = random.normal(0, np.sqrt(sources @ [4, 0.3])) ** 2
    np.testing.assert_allclose(fit_variance(sources, squares), [4, 0.3], rtol=0.06)


@pytest.mark.parametrize("slope", [0.0, 1.2])
def test_a_planted_propensity_is_recovered_from_noisy_evidence(slope):
    random = np.random.default_rng(0)
    features = random.normal(size=(3000, 2))
    moved = random.random(3000) < expit(-0.5 + slope * features[:, 0])
    ratios = np.exp(2 * random.normal(2 * moved) - 2)
    fit = fit_propensity(features, ratios, moved.mean(), random)
    assert (np.abs(fit.coefficients[1:] - [slope, 0]) < 3 * fit.errors[1:]).all()
    assert fit.predictive == (slope > 0)
