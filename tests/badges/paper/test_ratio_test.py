import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, power_divergence

from earnest.badges.paper.ratio_test import bootstrap_p_values, chi2_p_values, log_likelihood_ratio
from tests.badges.paper import reference


def bootstrap(users, phase=0.37, draws=300, margin=0.05):
    phases = np.full(len(users), phase)
    return bootstrap_p_values(*reference.windows_of(users), phases, draws=draws, margin=margin)


def test_chi2_is_the_g_test_of_the_two_counts():
    user = (np.concatenate([np.linspace(0.1, 2, 30), np.linspace(3, 9, 20)]), 0, 2, 10)
    expected = power_divergence([30, 20], [10, 40], lambda_="log-likelihood").pvalue
    assert chi2_p_values(reference.windows_of([user])[1]) == pytest.approx([expected])


def test_fast_tests_agree_with_the_plain_ones(simulated):
    sample = simulated(users=200).sample
    users = reference.users_of(sample.times, sample.windows)
    assert sample.chi2 == pytest.approx([reference.chi2_p_value(user) for user in users])
    fractions = (np.arange(300) + 0.37) / 300
    plain = [reference.bootstrap_p_value(user, fractions, 0.05) for user in users]
    assert bootstrap(users).tolist() == plain


@given(
    ticks=st.lists(st.integers(0, 20), max_size=30),
    award=st.integers(1, 19),
    margin=st.sampled_from([0.0, 1.0, 2.5, 30.0]),
)
def test_tied_times_and_empty_sides_agree_with_the_plain_test(ticks, award, margin):
    user = (np.sort(ticks).astype(float), 0, award, 20)
    plain = reference.bootstrap_p_value(user, (np.arange(50) + 0.37123) / 50, margin)
    assert bootstrap([user], 0.37123, 50, margin) == pytest.approx([plain])
    assert 0 < chi2_p_values(reference.windows_of([user])[1])[0] <= 1


def test_evenly_spaced_badges_estimate_what_independent_ones_do(simulated):
    sample = simulated(users=200).sample
    users, random = reference.users_of(sample.times, sample.windows), np.random.default_rng(0)
    independent = [reference.bootstrap_p_value(user, random.random(5000), 0.05) for user in users]
    assert np.abs(sample.bootstrap - independent).mean() < 0.01


def test_a_user_who_stops_at_the_award_gets_the_smallest_p_value():
    assert bootstrap([(np.linspace(0.1, 10, 100), 0, 10, 20)]) == pytest.approx([1 / 301])


def test_a_user_with_no_actions_shows_no_change():
    assert log_likelihood_ratio(np.zeros((2, 1), int), np.ones((2, 1))) == [0]
    assert bootstrap([(np.array([]), 0, 1, 2)]) == [1]


def test_chi2_keeps_its_level_on_steady_poisson_traces(simulated):
    rejected = simulated(users=4000, delta_rate=0.0).sample.rejected("chi2")
    assert binomtest(rejected.sum(), len(rejected), 0.05).pvalue > 0.001
