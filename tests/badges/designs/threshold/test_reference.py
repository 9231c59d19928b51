"""The design gives the numbers of its plain reference version."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from benchmarks.placebo_accuracy import evidence_on
from earnest.badges.inference.bunching import Comparison, Rates, calibrated_excess
from earnest.simulate import simulate_community
from tests.badges.designs.threshold import reference

T, ZONE, REACH, HORIZON = 20, 8, 80, 90


@pytest.fixture(scope="module")
def both():
    community = simulate_community(
        holders=400, threshold=T, shape="carry-on", share=0.3, prior_count=True
    ).community
    return analysed(community)


def analysed(community):
    day = pl.col("time").dt.epoch("us") / 86_400e6
    rows = community.actions.group_by("user").agg(day.sort()).sort("user").collect()
    people = rows["time"].to_list()
    return evidence_on(community, "Badge"), people, max(map(max, people))


def test_an_outcome_by_count(both):
    evidence, people, end = both
    beyond = [reference.sitting_end(times, T) - T for times in people if len(times) >= T]
    spill = int(np.quantile(beyond, 0.9))
    counts = [*range(2, T - max(spill, 5)), *range(T + spill + 1, T + 26)]
    expected = reference.excess(
        lambda times, count: reference.last_sitting(times, count, end), people, {T: 1.0}, counts
    )
    found = evidence.by_count["stopping"]
    assert (found.estimate, found.baseline, found.sampling_error) == pytest.approx(expected, 1e-4)


def test_the_regression_of_waits(both):
    evidence, people, _ = both
    expected = reference.timing_terms(people, T, ZONE, REACH)
    np.testing.assert_allclose(evidence.payoff.timing.terms.values, expected, atol=1e-6)


def test_the_prices_of_time_and_of_stops(both):
    evidence, people, end = both
    payoff, holders = evidence.payoff, [times for times in people if len(times) >= T]
    assert payoff.price_of_time == pytest.approx(
        reference.price_of_time(holders, T, ZONE, HORIZON, end)
    )
    quitting = evidence.by_count["stopping"].estimate
    expected = reference.from_stops(people, T, ZONE, REACH, HORIZON, end, quitting)
    assert payoff.from_stops.least == payoff.from_stops.most == pytest.approx(expected, abs=1e-4)


def test_each_holders_change_of_pace():
    simulation = simulate_community(
        holders=200, threshold=T, shape="sprint", share=0.3, prior_count=True
    )
    evidence, people, _ = analysed(simulation.community)
    expected = reference.changes_of_pace(people, T, 16, REACH)
    np.testing.assert_allclose(evidence.contrast.awards.change[:, 1], expected, atol=1e-6)


def test_the_error_that_placebo_counts_add():
    """Each count has a rate of its own, as it might if every step of a course were different."""
    random, counts, goal = np.random.default_rng(0), np.arange(2, 41), 23
    rates = expit(random.normal(-1, 0.3, len(counts)))
    outcomes = (random.random((400, len(counts))) < rates).astype(np.float32)
    clear = (counts < goal - 5) | (counts > goal)
    near = clear & (abs(counts - goal) <= 12)
    comparison = Comparison(target=1.0 * (counts == goal), reference=near)
    found = calibrated_excess(Rates.of(counts, outcomes), comparison, clear, goal)
    people = [[np.nan, np.nan, *row] for row in outcomes]
    expected = reference.placebo_error(
        lambda row, count: row[count], people, goal, counts[near].tolist(), counts[clear].tolist()
    )
    assert found.placebo_error == pytest.approx(expected, 1e-3)
    assert found.placebo_error == pytest.approx(0.3 * found.slope, 0.4)
