import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from earnest.badges.paper.em import climb
from earnest.badges.paper.poisson import PoissonMixture, cluster
from earnest.badges.paper.priors import Constant, Logistic
from tests.badges.paper import reference


def planted(influenced, random):
    """Counts and lengths from the model itself: rates with means 5, and 12 then 3."""
    steady = random.gamma(5, 1, len(influenced))
    changed = random.gamma([[8], [3]], [[1.5], [1]], (2, len(influenced)))
    lengths = random.uniform(2, 8, (2, len(influenced)))
    return random.poisson(np.where(influenced, changed, steady) * lengths), lengths


def test_planted_laws_and_share_are_recovered():
    random = np.random.default_rng(0)
    counts, lengths = planted(random.random(6000) < 0.3, random)
    model = cluster(
        counts, lengths, np.empty((6000, 0)), prior="constant", restarts=2, seed=0
    ).parameters
    assert model.prior.share == pytest.approx(0.3, abs=0.02)
    assert np.exp(model.laws) == pytest.approx(np.array([[5, 5], [8, 12], [3, 3]]), rel=0.15)


def test_fit_agrees_with_the_plain_one(simulated):
    sample = simulated(users=200, delta_rate=3.0).sample
    windows, features = sample.windows, sample.features / sample.features.std(axis=0)
    start = np.where(sample.rejected("chi2"), 0.9, 0.1)
    mixture = PoissonMixture.of(windows.counts, windows.lengths, features, Logistic.flat(features))
    fit = climb(mixture, np.array([1 - start, start]))
    users = reference.users_of(sample.times, windows)
    influenced, objective = reference.poisson_fit(users, features, start)
    assert fit.objectives[-1] == pytest.approx(objective, abs=1e-3)
    assert fit.responsibilities[1] == pytest.approx(influenced, abs=5e-3)
    probability = fit.parameters.probability(windows.counts, windows.lengths, features)
    assert probability == pytest.approx(fit.responsibilities[1])


@given(seed=st.integers(0, 10_000), mean=st.sampled_from([0.05, 3, 200]), logistic=st.booleans())
def test_objective_never_falls(seed, mean, logistic):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(0.5, 2 * mean, (2, 40)))
    lengths, features = random.lognormal(0, 3, (2, 40)), random.normal(size=(40, 2))
    prior = Logistic.flat(features) if logistic else Constant()
    mixture = PoissonMixture.of(counts, lengths, features, prior)
    fit = climb(mixture, random.dirichlet([1, 1], 40).T, rounds=60)
    assert np.isfinite(fit.objectives).all()
    assert np.diff(fit.objectives).min() > -1e-8


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_neural_network_learns_a_prior_that_logistic_regression_cannot():
    random = np.random.default_rng(0)
    features, unseen = random.normal(size=(2, 300, 2))
    data = *planted(features.prod(axis=1) > 0, random), features
    network = MLPClassifier((12,), solver="lbfgs", max_iter=40)
    fits = [cluster(*data, prior=prior, restarts=1, seed=0) for prior in ("logistic", network)]
    linear, neural = (
        roc_auc_score(unseen.prod(axis=1) > 0, expit(fit.parameters.prior.log_odds(unseen)))
        for fit in fits
    )
    assert linear < 0.65
    assert neural > 0.9
    assert np.diff(fits[1].objectives).min() > -1e-8
    assert not hasattr(network, "coefs_")
