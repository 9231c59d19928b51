"""Errors from placebos, on rates whose truth is known."""

import numpy as np
import pytest
from scipy.special import expit

from earnest.badges.inference.averaging import Bounds, average
from earnest.badges.inference.bunching import Comparison, Rates, calibrated_excess, excess
from earnest.badges.inference.calibration import excess_variance
from earnest.badges.inference.within import Within

COUNTS, T = np.arange(2, 80), 30
CURVE = -1 - 0.6 * np.log(COUNTS)
CLEAR = np.abs(COUNTS - T) > 2
AT_T = Comparison(target=1.0 * (COUNTS == T), reference=CLEAR & (np.abs(COUNTS - T) <= 15))


def drawn(log_odds, people, random):
    events = random.binomial(people, expit(log_odds)).astype(float)
    at_risk = np.full(len(COUNTS), float(people))
    return Rates(counts=COUNTS, at_risk=at_risk, events=events, foreseen=0 * at_risk)


def test_excess_variance_is_the_variance_of_the_truths():
    random = np.random.default_rng(0)
    variances = random.uniform(0.5, 4, 20_000)
    estimates = random.normal(0, np.sqrt(variances + 0.7))
    assert excess_variance(estimates, variances) == pytest.approx(0.7, abs=0.06)


def test_the_sampling_error_is_the_spread_of_the_estimates():
    random = np.random.default_rng(0)
    found = [excess(drawn(CURVE + 0.3 * (COUNTS == T), 3000, random), AT_T) for _ in range(600)]
    true = expit(CURVE + 0.3)[COUNTS == T] - expit(CURVE)[COUNTS == T]
    estimates = [each.estimate for each in found]
    assert np.mean(estimates) == pytest.approx(true[0], rel=0.05)
    assert np.mean([each.error for each in found]) == pytest.approx(np.std(estimates), rel=0.12)


def test_a_rough_curve_widens_the_error_however_many_people_there_are():
    random = np.random.default_rng(0)
    found = [
        calibrated_excess(drawn(random.normal(CURVE, 0.2), 10**6, random), AT_T, CLEAR, T)
        for _ in range(100)
    ]
    assert np.mean([abs(each.estimate) > 1.96 * each.sampling_error for each in found]) > 0.8
    assert np.mean([abs(each.estimate) > 1.96 * each.error for each in found]) < 0.11


def test_a_round_threshold_is_set_against_round_counts():
    random = np.random.default_rng(0)
    habit, badge = (
        calibrated_excess(drawn(CURVE + spikes, 10**5, random), AT_T, CLEAR, T)
        for spikes in (COUNTS % 10 == 0, COUNTS == T)
    )
    assert habit.estimate < 2 * habit.error
    assert badge.estimate > 20 * badge.error


def test_an_average_spans_its_bounds_and_its_accounts():
    bounded = Bounds(least=1, most=3, sampling_variance=0.25)
    alone = average("actions", [1], [bounded], people=1)
    assert alone.interval == pytest.approx((2, 1 - 0.98, 3 + 0.98), abs=1e-3)
    near, far = (Bounds(least=at, most=at, sampling_variance=16) for at in (0, 6))
    mixed = average("actions", [0.5, 0.5], [near, far], people=1)
    assert (mixed.estimate, mixed.sampling_error, mixed.std_error) == pytest.approx((3, 4, 5))


def test_least_squares_within_people_is_that_with_a_dummy_for_each():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(50), 40)
    design, weights = 30 * random.normal(person[:, None], 1, (2000, 2)), random.uniform(1, 2, 2000)
    values = design @ [2, -1] + random.normal(5 * person, 20)
    dummies = np.column_stack([design, np.eye(50)[person]]) * np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(dummies, values * np.sqrt(weights))[0][:2]
    np.testing.assert_allclose(Within(person, weights, design).slopes(values), expected, rtol=1e-5)
