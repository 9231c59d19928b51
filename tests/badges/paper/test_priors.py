import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from earnest.badges.paper.priors import Logistic, agreement


def soft_labels(seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(200, 3))
    return features, random.beta(np.exp(features[:, 0]), 1)


def test_slopes_are_the_finite_differences():
    data, weights = soft_labels(0), np.array([0.3, -1.0, 2.0, 0.5])
    gradient, hessian = Logistic(weights).slopes(*data)
    height = approx_fprime(weights, lambda at: agreement(Logistic(at), *data))
    slope = approx_fprime(weights, lambda at: Logistic(at).slopes(*data)[0])
    assert gradient == pytest.approx(height, abs=1e-3)
    assert hessian == pytest.approx(slope, abs=1e-3)


def test_fit_is_scikit_learns_with_each_user_in_both_classes():
    features, labels = soft_labels(1)
    peer = LogisticRegression(tol=1e-9).fit(
        np.vstack([features, features]),
        np.repeat([0, 1], len(labels)),
        sample_weight=np.concatenate([1 - labels, labels]),
    )
    expected = np.append(peer.intercept_, peer.coef_)
    assert Logistic.fitted(features, labels).weights == pytest.approx(expected, abs=1e-3)


@given(st.lists(st.floats(-30, 30), min_size=4, max_size=4))
def test_a_step_from_anywhere_climbs(weights):
    data, start = soft_labels(2), Logistic(np.array(weights))
    assert agreement(start.improved(*data), *data) >= agreement(start, *data)
