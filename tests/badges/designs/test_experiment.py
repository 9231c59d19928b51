from itertools import combinations

import numpy as np
import polars as pl
import pytest

from benchmarks.designs_accuracy import ARMS, fitted, holdout, measure
from earnest import Community, badge_influence
from earnest.badges.inference.randomisation import adjusted, p_values
from earnest.simulate import simulate_community


def simulated(**more):
    return simulate_community(**ARMS | more).community


def changed(community, **tables):
    return Community.from_clean(community.tables | tables, community.provenance)


def analysed(community):
    return fitted(holdout, community)


def test_p_values_match_enumeration():
    values = np.random.default_rng(0).lognormal(size=(12, 2))
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    largest = np.array(
        [abs(scores[list(deal)].sum(0)).max() for deal in combinations(range(12), 4)]
    )
    exact = [np.mean(largest >= each - 1e-9) for each in abs(scores[:4].sum(axis=0))]
    found = p_values(values, np.arange(12) < 4, np.random.default_rng(1))
    assert found == pytest.approx(exact, abs=0.025)


def test_covariates_that_never_vary_leave_the_outcomes_alone():
    outcomes = np.arange(1000.0)
    np.testing.assert_allclose(adjusted(outcomes, np.tile([0, 0, 364.1], (1000, 1))), outcomes)


def test_heavy_tails_are_no_effect():
    found = measure(holdout, ARMS | {"users": 800}, runs=30)
    assert found["tested"] >= 29
    assert found["effect"] <= 4 / 30


def test_a_planted_chase_is_found_at_about_its_size():
    found = measure(holdout, ARMS | {"share": 0.6, "users": 6000}, runs=5)
    assert found["effect"] == 1
    assert found["extra"] == pytest.approx(found["true"], rel=0.25)


def test_quitting_is_a_fall():
    result = analysed(simulated(share=1, shape="quit"))
    assert (result.verdict, result.direction) == ("effect", "fall")
    assert result.rate_ratio.high < 1
    assert result.curve["observed"][-1] < result.curve["low"][-1]


def test_the_holdout_comes_first_with_the_placebo_beside_it():
    result = badge_influence(simulated(share=0.6), "Badge")
    assert [result.method, *(each.method for each in result.beside)] == ["holdout", "placebo"]


def test_it_applies_only_to_a_badge_that_the_holdout_was_denied():
    open_to_all = simulated(holdout=0)
    arms = simulated().users
    assert analysed(open_to_all) is None
    assert analysed(changed(open_to_all, users=arms)) is None


def test_members_who_slipped_through_stay_in_their_arm():
    community = simulated()
    held = community.users.filter(arm="holdout").join(community.actions, on="user").unique("user")
    leaks = held.sort("user").head(3).select("user", pl.lit("Badge").alias("badge"), "time")
    result = analysed(changed(community, awards=pl.concat([community.awards, leaks]).collect()))
    assert result.rate_ratio == analysed(community).rate_ratio
    assert result.exclusions == {"not in the treated arm": 3}
    assert any("3 of the holdout group got the badge" in note for note in result.notes)


def test_arms_that_were_not_dealt_by_lot_are_refused():
    community = simulated(holdout=0)
    older = pl.col("joined") < pl.col("joined").median()
    users = community.users.with_columns(arm=pl.when(older).then(pl.lit("holdout")))
    awards = community.awards.join(users.filter(arm="holdout"), on="user", how="anti")
    result = analysed(changed(community, users=users, awards=awards))
    assert (result.verdict, result.cause) == ("untestable", "arms not random")


def test_a_tiny_arm_is_untestable():
    result = analysed(simulated(users=300, holdout=0.03))
    assert result.verdict == "untestable"
    assert "needs 20 in each arm" in result.reason
