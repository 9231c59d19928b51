"""Effects, the verdict on them, and what it takes to add a design or a kind of rule."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

import earnest
from earnest import rules
from earnest.badges import designs
from earnest.badges.events import badge, log
from earnest.badges.findings import Finding
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import verdict_on
from earnest.rules.count import Count
from earnest.simulate import simulate_community

COLUMNS = "community badge design outcome estimate std_error low high p_value baseline people"


def test_a_wald_effect_is_students_test():
    sample = np.random.default_rng(0).normal(0.3, 1, 25)
    error, test = stats.sem(sample), stats.ttest_1samp(sample, 0)
    effect = Effect.wald("x", sample.mean(), 0.6 * error, 0.8 * error, freedom=24, people=25)
    assert (effect.std_error, effect.p_value) == pytest.approx((error, test.pvalue))
    assert (effect.low, effect.high) == pytest.approx(test.confidence_interval())


@pytest.mark.parametrize(
    ("z_values", "negligible", "q_value", "verdict"),
    [
        ((2.3, 0), None, None, "effect"),
        ((2.1, 2.1), None, None, "inconclusive"),  # each has half of the 5%
        ((2.3, 0), 9, 0.2, "inconclusive"),  # withdrawn, which is no proof of nothing
        ((1, -1), 3, None, "no-effect"),
        ((0, -1.1), 3, None, "inconclusive"),
        ((), None, None, "inconclusive"),
    ],
)
def test_the_verdict(z_values, negligible, q_value, verdict):
    shared = {"people": 99, "weight": 0.5, "negligible": negligible}
    assert verdict_on([Effect.wald("x", z, 1, **shared) for z in z_values], q_value) == verdict


@pytest.mark.parametrize(
    ("conditions", "design"),
    [
        ({"holders": 150}, "placebo"),
        ({"holders": 150, "kind": "streak", "threshold": 5}, "placebo"),
        ({"users": 3000, "holdout": 0.5}, "holdout"),
        ({"users": 8000, "kind": "first", "threshold": 1, "introduced": 900}, "launch"),
    ],
)
def test_every_design_gives_effects_that_agree_with_its_verdict(conditions, design):
    site = simulate_community(**{"threshold": 20, "share": 0.8} | conditions).community
    result = earnest.badge_influence(site, "Badge")
    effects = result.effects
    assert (result.method, result.verdict) == (design, "effect")
    assert effects.columns[:11] == COLUMNS.split()
    assert not effects.select("design", "outcome").is_duplicated().any()
    assert set(effects["design"]) == {each.method for each in (result, *result.beside)}
    parts = (pl.col("sampling_error") ** 2 + pl.col("placebo_error") ** 2).sqrt()
    sound = pl.col("estimate").is_between("low", "high") & parts.is_close(pl.col("std_error"))
    assert effects.select((sound & (pl.col("people") > 0)).all()).item()
    assert effects.filter(design=design)["p_value"].min() <= result.p_value


def test_an_experiments_actions_are_the_difference_between_its_arms():
    users = pl.DataFrame({"user": range(200), "arm": ["treated", "holdout"] * 100})
    counts = np.random.default_rng(0).poisson([5, 3] * 100) + 1
    actions = users.select("user", time=pl.datetime(2024, 1, 1), count=counts)
    badges = pl.DataFrame({"badge": ["B"], "action": ["action"], "threshold": [50]})
    site = earnest.Community(actions=actions, users=users, badges=badges)
    row = earnest.badge_influence(site, "B").effects.filter(outcome="actions").row(0, named=True)
    treated, holdout = counts[::2].mean(), counts[1::2].mean()
    assert (row["estimate"], row["baseline"]) == pytest.approx((treated - holdout, holdout))
    assert row["people"] == 200


def test_a_new_design_and_kind_of_rule_need_no_other_change(monkeypatch, tmp_path):
    class Dozen(Count):
        kind = "dozen"
        usual_threshold = 12

    class Guess:
        name = "guess"

        def applies(self, badge):
            return isinstance(badge.rule, Dozen)

        def fit(self, badge, options):
            effect = Effect.wald("luck", badge.rule.goal, 1, people=5, weight=1)
            return Finding(effects=(effect,), members=badge.treatment.members())

    monkeypatch.setitem(rules.KINDS, "dozen", Dozen)
    monkeypatch.setattr(designs, "DESIGNS", (Guess(), *designs.DESIGNS))
    site = simulate_community(holders=60, threshold=12).community
    table = pl.DataFrame({"badge": ["Badge"], "action": ["edit"], "kind": ["dozen"]})
    found = earnest.analyse(
        earnest.Community(actions=site.actions, awards=site.awards, badges=table)
    )
    found.write(tmp_path)
    result = found["Badge"]
    assert (result.method, result.verdict, result.beside[0].method) == (
        "guess",
        "effect",
        "placebo",
    )
    assert "luck +12 (+10 to +14)" in (tmp_path / "report.html").read_text()
    assert pl.read_csv(tmp_path / "effects.csv").row(0)[1:5] == ("Badge", "guess", "luck", 12)


def test_a_whole_run_reads_and_prepares_everything_once(monkeypatch):
    made = Counter()

    def counting(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: made.update([name]) or real(*given))

    for module, name in ((log, "roster_of"), (log, "read_traces"), (badge, "assign")):
        counting(module, name)
    two = {"second_threshold": 20, "other_action": "post", "text": True, "action": "comment"}
    site = simulate_community(holders=90, threshold=10, share=0.5, **two).community
    assert len(earnest.analyse(site, model="astan", draws=30, restarts=1).tested) == 2
    # Each of the two actions, and both together.
    assert made == {"roster_of": 1, "read_traces": 3, "assign": 2}


def test_what_is_kept_is_bounded(monkeypatch):
    site = simulate_community(users=200, other_action="post").community
    size = log.EventLog(site).traces("edit").times.nbytes
    monkeypatch.setattr(log, "CACHE_BYTES", int(1.6 * size))
    events = log.EventLog(site)
    first = events.traces("edit")
    assert events.traces("edit") is first
    events.traces("post")
    assert events.traces("edit") is not first
    np.testing.assert_array_equal(events.traces("edit").times, first.times)
