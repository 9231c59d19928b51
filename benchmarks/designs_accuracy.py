"""False alarms and power of the launch and holdout designs.

python -m benchmarks.designs_accuracy [--runs N] [--travel FOLDER] [--only TEXT]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import earnest
from earnest import BadgeResult, plan_badge
from earnest.badges.assessment import record
from earnest.badges.designs.experiment.analysis import Experiment
from earnest.badges.designs.launch.analysis import Launch, event_study
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.options.badges import DesignOptions
from earnest.simulate import simulate_community

launch, holdout = Launch(), Experiment()

COUNT = {"users": 6000, "threshold": 20, "introduced": 900}
FIRST = {"users": 20_000, "kind": "first", "introduced": 900}
FLAWS = {"nightly": True, "whole_days": True, "deleted": 0.2, "launch_recorded": False}
ARMS = {"users": 2000, "threshold": 20, "holdout": 0.5}

CASES = [
    (launch, "count", COUNT),
    (launch, "count, 1,500 members", COUNT | {"users": 1500}),
    (launch, "count, launched on day 200", COUNT | {"introduced": 200}),
    (launch, "count, launched on day 1,420", COUNT | {"introduced": 1420}),
    (launch, "count, one year of history", COUNT | {"days": 365, "introduced": 240}),
    (launch, "count, flawed records, date inferred", COUNT | FLAWS),
    (launch, "count, export from day 600", COUNT | {"export_from": 600}),
    (launch, "sum", COUNT | {"kind": "sum", "threshold": 200}),
    (launch, "streak", COUNT | {"kind": "streak", "threshold": 5, "users": 2000}),
    (launch, "first", FIRST),
    (launch, "first, launched on day 200", FIRST | {"introduced": 200}),
    (launch, "first, no joining dates", FIRST | {"joined": False, "other_action": "visit"}),
    (launch, "count, 30% at triple pace", COUNT | {"share": 0.3}),
    (launch, "count, 50% at triple pace", COUNT | {"share": 0.5}),
    (launch, "first, 30% at triple hazard", FIRST | {"share": 0.3}),
    (launch, "first, 50% at triple hazard", FIRST | {"share": 0.5}),
    (holdout, "half held out", ARMS),
    (holdout, "40 of 800 held out", ARMS | {"users": 800, "holdout": 0.05}),
    (holdout, "6,000 members, late launch", ARMS | {"users": 6000, "introduced": 900}),
    (holdout, "30% at triple pace", ARMS | {"share": 0.3}),
    (holdout, "50% quit at the award", ARMS | {"share": 0.5, "shape": "quit"}),
    (holdout, "30% at triple pace after it", ARMS | {"share": 0.3, "shape": "lift"}),
]


def badge_of(community, badge=None, action=None, threshold=None):
    return Badge(EventLog(community), choose_rule(community, badge, action, threshold))


def fitted(design, community, badge="Badge", **options):
    """One design's result, whichever is the strongest; None if it does not apply."""
    badge = badge_of(community, badge)
    if not design.applies(badge):
        return None
    return BadgeResult.of(record(badge, design.name, design.fit(badge, DesignOptions(**options))))


def true_extra(simulation, result, conditions):
    """What the badge really added over the days that the result speaks of."""
    opens = pl.datetime(2020, 1, 6, time_zone="UTC") + pl.duration(
        days=conditions.get("introduced", 0)
    )
    closes = opens + pl.duration(days=int(result.horizon))
    extra = simulation.extra_actions(simulation.truth.select("user", opens=opens, closes=closes))
    if conditions.get("kind") == "first":
        fresh = simulation.truth.filter("moved")
        extra = extra.join(fresh, on="user", how="semi")
        return (extra["actions"] > 0).sum() - (extra["without"] > 0).sum()
    return extra["extra"].sum() * (1 - conditions.get("deleted", 0))


def measure(design, conditions, runs):
    """Over seeded runs: how often there is a verdict, an effect, and the truth in the interval."""
    rows = []
    for seed in range(runs):
        simulation = simulate_community(seed=seed, **conditions)
        result = fitted(design, simulation.community, seed=seed)
        if result is not None and result.verdict != "untestable":
            truth = true_extra(simulation, result, conditions) if "share" in conditions else 0
            found = result.extra_actions
            covered = found.low <= truth <= found.high
            rows.append((result.verdict == "effect", covered, found.value, truth))
    effect, covered, found, truth = np.mean(rows, axis=0) if rows else [np.nan] * 4
    return {
        "tested": len(rows),
        "effect": effect,
        "covered": covered,
        "extra": found,
        "true": truth,
    }


def planned_power(runs, weeks=26):
    """How often an experiment finds the rise that its plan calls detectable. It should be 80%."""
    site = {"users": 3000, "threshold": 10**6, "rate": 0.05}
    found = []
    for seed in range(runs):
        past = simulate_community(seed=runs + seed, **site).community
        experiment = plan_badge(past, "edit", thresholds=[10**6]).experiments.filter(weeks=weeks)
        rise = {"share": 1.0, "pace": 1 + experiment["detectable_lift"].item(), "holdout": 0.5}
        trial = simulate_community(seed=seed, introduced=1460 - 7 * weeks, **site, **rise)
        found.append(fitted(holdout, trial.community, weeks=weeks).verdict)
    return found.count("effect") / runs


def fictitious_launches(community, action, threshold, count=20):
    """The results at evenly spaced dates, for a badge that was not launched on any of them."""
    badge = badge_of(community, None, action, threshold)
    roster = badge.log.roster
    days = np.linspace(roster.first_day + 180, roster.last_day - 60, count)
    found = (event_study(badge.treatment, float(np.floor(day)), DesignOptions()) for day in days)
    return [record(badge, launch.name, each) for each in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=200, help="with no effect; half as many with one"
    )
    parser.add_argument("--travel", type=Path, help="the Travel Stack Exchange dump")
    parser.add_argument("--only", default="", help="run the cases whose label holds this text")
    arguments = parser.parse_args()
    for design, name, conditions in CASES:
        label = f"{design.name}: {name}"
        if arguments.only in label:
            row = measure(design, conditions, arguments.runs // (1 + ("share" in conditions)))
            print(
                f"{label:<48} tested {row['tested']:>4}  effect {row['effect']:6.1%}  covered "
                f"{row['covered']:6.1%}  extra {row['extra']:8.0f}  true {row['true']:8.0f}",
                flush=True,
            )
    if arguments.only in "planning":
        print(f"planning: the planned rise is found in {planned_power(arguments.runs // 2):.1%}")
    if arguments.travel:
        travel = earnest.load(arguments.travel)
        for action in ("comment", "question", "answer"):
            for threshold in (1, 5, 17):
                verdicts = [each.verdict for each in fictitious_launches(travel, action, threshold)]
                tested, found = 20 - verdicts.count("untestable"), verdicts.count("effect")
                print(f"Travel, {action} {threshold}: effect at {found} of {tested} dates")
        print(fitted(launch, travel, "Curious").reason)


if __name__ == "__main__":
    main()
