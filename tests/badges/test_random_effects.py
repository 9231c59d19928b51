"""Pooling one outcome, on estimates whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.meta_analysis import combine_effects

from earnest.badges.inference.calibration import Placebos, blend, variance_of
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.random_effects import random_effects


def effect(estimate, people, spread=1.0, placebos=None, **more):
    placebos = placebos or {}
    error = spread / np.sqrt(people)
    stray = np.sqrt(variance_of(placebos))
    return Effect.wald("x", estimate, error, stray, people=people, placebos=placebos, **more)


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def test_it_is_dersimonian_and_lairds_where_errors_follow_from_sizes():
    random = np.random.default_rng(0)
    people = random.integers(10**6, 3 * 10**6, 12)
    effects = [effect(random.normal(0.3, 0.2), int(n), spread=150) for n in people]
    variances = np.array([each.std_error**2 for each in effects])
    theirs = combine_effects(np.array([e.estimate for e in effects]), variances, method_re="dl")
    ours = random_effects(effects)
    assert theirs.tau2 > 0
    assert ours.heterogeneity**2 == pytest.approx(theirs.tau2, rel=1e-4)
    assert ours.effect.estimate == pytest.approx(theirs.mean_effect_re, rel=1e-4)
    assert ours.effect.std_error == pytest.approx(theirs.sd_eff_w_re, rel=1e-4)
    assert ours.heterogeneity_p == pytest.approx(theirs.test_homogeneity().pvalue)
    alike = random_effects(effects, alike=True).effect
    assert alike.estimate == pytest.approx(theirs.mean_effect_fe, rel=1e-4)
    assert alike.std_error == pytest.approx(theirs.sd_eff_w_fe, rel=1e-4)


@pytest.mark.parametrize("between", [0, 0.1, 0.4])
def test_intervals_cover_the_mean_and_each_communitys_own_effect(between):
    random, mean, own, gain = np.random.default_rng(1), [], [], []
    for _ in range(150):
        people = random.lognormal(4, 0.8, 20).astype(int) + 5
        truths = random.normal(1, between, 20)
        seen = random.normal(truths, people**-0.5)
        pool = random_effects([*map(effect, seen, people)])
        mean.append(covers(pool.effect, 1))
        own += map(covers, pool.shrunk, truths)
        shrunk = np.array(pool.shrunk)[:, 0]
        gain.append(np.sum((seen - truths) ** 2) - np.sum((shrunk - truths) ** 2))
    assert np.mean(mean) >= 0.9
    assert np.mean(own) >= 0.93
    assert np.mean(gain) > 0


def test_rare_events_in_small_communities_do_not_pull_the_mean_down():
    """Weighting each by its own error would: those with the fewest events look the surest."""
    rates = np.random.default_rng(2).binomial(20, 0.15, 2000) / 20
    effects = [effect(rate, 20, np.sqrt((rate + 0.01) * (1 - rate))) for rate in rates]
    by_error = np.average(rates, weights=[each.std_error**-2 for each in effects])
    assert by_error < 0.11
    assert random_effects(effects).effect.estimate == pytest.approx(0.15, abs=0.006)


def biased(random, bias, sites=60):
    """Each site's estimate and its 20 placebos share a bias, a half of its error."""
    draws = random.normal(bias, 0.1, (sites, 21))
    placebos = [Placebos.at({at: (each, 0.01) for at, each in enumerate(row[1:])}) for row in draws]
    return [effect(row[0], 100, placebos={"p": p}) for row, p in zip(draws, placebos, strict=True)]


def test_a_bias_that_all_share_stays_and_the_noise_of_placebos_goes():
    random = np.random.default_rng(3)
    shared, none = (random_effects(biased(random, bias)).effect for bias in (0.05, 0))
    assert shared.estimate > 3 * shared.sampling_error
    assert shared.placebo_error == pytest.approx(0.05, rel=0.15)
    assert covers(shared, 0)
    assert none.placebo_error < none.sampling_error


def test_an_error_with_no_placebos_is_not_made_smaller():
    effects = [Effect.wald("x", 0.5, 0.01, 0.3, people=1000)] * 40
    assert random_effects(effects).effect.placebo_error == pytest.approx(0.3)


def test_an_interval_that_a_design_widened_stays_wide():
    effects = [effect(0.0, 10_000, low=-0.04, high=0.04)] * 4
    assert random_effects(effects).effect.high == pytest.approx(0.02, rel=0.01)


def test_an_imbalance_that_only_all_together_show_rules_the_comparison_out():
    check = {"balance": Placebos.at({0: (0.1, 0.01)}).as_check(0.01)}
    one = effect(0.2, 100, placebos=check)
    assert one.placebo_error == 0
    assert random_effects([one] * 12).effect.std_error == np.inf


def test_a_place_that_few_have_does_not_speak_for_all():
    usual = {"p": Placebos.at({1: (0.0, 1.0), 2: (0.0, 1.0)})}
    odd = {"p": Placebos.at({1: (0.0, 1.0), 3: (50.0, 1.0)})}
    assert variance_of(blend([usual] * 9 + [odd], [0.1] * 10, independent=True)) == 0
    assert variance_of(blend([usual, odd], [0.5] * 2, independent=True)) > 100


@pytest.mark.parametrize("small", [effect(-0.3, 10), effect(0.1, 50, spread=40)])
def test_a_noisy_small_community_does_not_undo_a_large_one(small):
    large = effect(0.1, 2500)
    pool = random_effects([large, small])
    assert not pool.generalises
    assert [*pool.effect.interval] == pytest.approx([*large.interval], abs=0.004)


def test_a_one_sided_test_stays_one_sided():
    assert random_effects([effect(-0.2, 100, side=1)] * 6).effect.p_value > 0.99
    assert random_effects([effect(-0.2, 100, side=-1)] * 6).effect.p_value < 0.01


SITES = st.lists(st.tuples(st.floats(-5, 5), st.integers(5, 10**6)), min_size=2, max_size=12)


@given(SITES, st.floats(0.01, 100))
def test_order_and_units_do_not_matter_and_shrinking_goes_toward_the_mean(sites, unit):
    pool = random_effects([effect(*each) for each in sites])
    other = random_effects([effect(unit * value, n, unit) for value, n in reversed(sites)])
    assert np.divide(other.effect.interval, unit) == pytest.approx(pool.effect.interval, abs=1e-6)
    assert sum(pool.weights) == pytest.approx(1)
    for own, shrunk in zip(pool.own, pool.shrunk, strict=True):
        low, high = sorted([own.estimate, pool.effect.estimate])
        assert low - 1e-9 <= shrunk.value <= high + 1e-9
