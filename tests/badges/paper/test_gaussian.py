import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture as PeerMixture

from earnest.badges.paper.em import climb
from earnest.badges.paper.gaussian import GaussianMixture, dirichlet_priors, refine
from tests.badges.paper import reference

BELIEFS = {"fpr": 0.25, "fnr": 0.4, "sigma": 1.0}


def blobs(users, clusters, seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(users, 3)) + 2 * random.integers(clusters, size=(users, 1))
    return features, random.integers(3, size=users), random.dirichlet(np.ones(clusters), users).T


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_group_without_priors_is_scikit_learns_mixture():
    features, _, start = blobs(300, 3, seed=0)
    mixture = GaussianMixture(features.T, np.zeros(300, int), np.zeros((3, 1)), shrinkage=0.0)
    first, fit = mixture.maximise(start, None), climb(mixture, start, rounds=30)
    peer = PeerMixture(
        3,
        reg_covar=0,
        tol=0,
        max_iter=len(fit.objectives) - 1,
        init_params="random",
        weights_init=first.mixing[:, 0],
        means_init=first.means,
        precisions_init=np.linalg.inv(first.covariances),
    ).fit(features)
    assert fit.parameters.means == pytest.approx(peer.means_)
    assert fit.parameters.covariances == pytest.approx(peer.covariances_)
    assert pytest.approx(peer.predict_proba(features)) == fit.responsibilities.T
    assert fit.objectives[-1] == pytest.approx(peer.score(features) * 300)


def test_fit_agrees_with_the_plain_one():
    features, groups, start = blobs(90, 3, seed=1)
    concentration = dirichlet_priors(groups, np.array([0, 1, 1]), **BELIEFS)
    fit = climb(GaussianMixture(features.T, groups, concentration, 5.0), start)
    shares, objective = reference.gaussian_fit(features, groups, concentration, 5.0, start.T)
    assert pytest.approx(shares) == fit.responsibilities.T
    assert fit.objectives[-1] == pytest.approx(objective)


def test_each_class_shares_its_belief_among_its_own_clusters():
    groups = np.repeat([0, 1, 2], [100, 40, 7])
    found = dirichlet_priors(groups, np.array([0, 1, 1]), fpr=0.25, fnr=0.4, sigma=2.0)
    assert found == pytest.approx(np.array([[120, 20, 1], [40, 30, 1], [40, 30, 1]]))


@given(seed=st.integers(0, 10_000), clusters=st.integers(2, 4), collinear=st.booleans())
def test_objective_never_falls(seed, clusters, collinear):
    features, groups, start = blobs(40, clusters, seed)
    if collinear:
        features[:, 2] = features[:, 0]
    concentration = dirichlet_priors(groups, np.arange(clusters) % 2, **BELIEFS)
    fit = climb(GaussianMixture(features.T, groups, concentration, 5.0), start, rounds=60)
    assert np.isfinite(fit.objectives).all()
    assert np.diff(fit.objectives).min() > -1e-8


def test_two_clusters_a_class_find_classes_on_opposite_corners():
    random = np.random.default_rng(0)
    corners = random.choice([-1.0, 1.0], (600, 2))
    influenced = corners.prod(axis=1) > 0
    groups = (random.random(600) < np.where(influenced, 0.5, 0.15)).astype(int)
    classes = np.array([0, 0, 1, 1])
    features = corners + random.normal(0, 0.3, (600, 2))
    fit = refine(features, groups, classes, **BELIEFS, restarts=8, seed=0)
    assert roc_auc_score(influenced, classes @ fit.responsibilities) > 0.95
