"""False alarms of an experiment that is read every week, and its power at the planned end.

python -m benchmarks.experiment_accuracy [--runs N] [--travel FOLDER] [--only TEXT]
"""

import argparse
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

import earnest
from earnest.badges.designs.experiment.analysis import Experiment
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.findings import Finding
from earnest.badges.inference.verdict import verdict_on
from earnest.options.badges import DesignOptions
from earnest.simulate import simulate_community, simulate_trial

WEEKS = 26


def changed(community, **tables):
    return earnest.Community.from_clean(community.tables | tables, community.provenance)


def start_of(community, weeks):
    """The first of the last `weeks` whole weeks."""
    return community.span[1].date() - timedelta(weeks=weeks)


def weekly_exports(community, rule, *, founders=180, newcomers=True, dated=True):
    """The badge as each week's export shows it, and everyone who ever enters.

    `founders` enrols those who acted in so many days before the start.
    """
    start = start_of(community, WEEKS)
    opens = pl.lit(start).cast(pl.Datetime("us", "UTC"))
    lately = pl.col("time").is_between(opens - pl.duration(days=founders), opens)
    enrolled = pl.col("user").is_in(community.actions.filter(lately).collect()["user"].implode())
    enrolled |= (pl.col("joined") >= opens) & newcomers
    users = community.users.filter(enrolled).select("user", "joined").collect()
    site = changed(
        community,
        users=users,
        actions=community.actions.join(users.lazy(), on="user", how="semi").collect(),
        badges=pl.select(badge=pl.lit("Badge"), introduced=opens, **rule),
        **{name: community.tables[name].clear() for name in ("awards", "profiles", "posts")},
    )
    exports = []
    for week in range(1, WEEKS + 1):
        export = site.select(until=start + timedelta(weeks=week, days=-1))
        known = export.users.drop("joined", strict=False) if not dated else export.users
        log = EventLog(changed(export, actions=export.actions.collect(), users=known.collect()))
        exports.append(Badge(log, log.rules[0]))
    return exports, users["user"].sort()


def read_weekly(exports, users, runs, split=(1, 1), weeks=None):
    """How often any reading gives `effect`, refuses, or would have with a fixed-sample test."""
    names, rows = pl.Series(["holdout", *(f"arm {n}" for n in range(1, len(split)))]), []
    options = DesignOptions(split=split, weeks=weeks)
    for seed in range(runs):
        lots = np.random.default_rng(seed).choice(len(split), len(users), p=split / np.sum(split))
        found = []
        for badge in exports:
            # Dealing again in place saves reading each week's export for every run.
            table = badge.log.roster.table
            arms = names.gather(lots[users.search_sorted(table["user"])]).alias("arm")
            table.replace_column(table.get_column_index("arm"), arms)
            found.append(Experiment().fit(badge, options))
        tests = [each.effects for each in found if isinstance(each, Finding)]
        naive = (
            abs(each.estimate / each.std_error) > ndtri(1 - 0.025 * each.weight)
            for effects in tests
            for each in effects
        )
        refused = any(getattr(each, "decisive", False) for each in found)
        rows.append(("effect" in map(verdict_on, tests), any(naive), refused, len(tests)))
    return dict(zip(("effect", "naive", "refused", "readings"), np.mean(rows, axis=0), strict=True))


def trial(community, weeks, seed, planted, **options):
    """From `assign` to the read-out. Gives the result, the plan, and the true effects."""
    start = start_of(community, weeks)
    past = community.select(until=start - timedelta(1))
    plan = earnest.assign(past, start=start, weeks=weeks, seed=seed, **options)
    arms = plan.arms(community)
    run = simulate_trial(community, arms, seed=seed, **planted).community
    users = run.users.drop("arm", "entered").join(arms.lazy(), on="user", how="full", coalesce=True)
    result = earnest.badge_influence(changed(run, users=users.collect()), "Welcome", weeks=weeks)
    denied = simulate_trial(
        community, arms.with_columns(arm=pl.lit("holdout")), seed=seed, **planted
    )
    worlds = [outcomes(each, arms, start, weeks) for each in (community, denied.community)]
    return result, plan, {name: worlds[0][name] - worlds[1][name] for name in worlds[0]}


def outcomes(community, arms, start, weeks):
    """Mean actions of everyone, and retention of those followed through day 90, counted plainly."""
    closes = pl.lit(start + timedelta(weeks=weeks)).cast(pl.Datetime("us", "UTC"))
    own = ~pl.col("action").is_in(community.provenance.derived_actions)
    rows = community.actions.filter(own).join(arms.lazy(), on="user").collect()
    rows = rows.filter(pl.col("time").is_between("entered", closes))
    day = (pl.col("time") - pl.col("entered")).dt.total_seconds() / 86_400
    followed = pl.col("entered") <= closes - pl.duration(days=90)
    stayed = rows.filter(followed, day.is_between(30, 90))["user"].n_unique()
    return {
        "actions": rows["count"].sum() / len(arms.filter(pl.col("entered") < closes)),
        "retention": stayed / len(arms.filter(followed)),
    }


def planted_power(community, runs, planted, weeks=WEEKS):
    rows = []
    for seed in range(runs):
        result, _, truth = trial(community, weeks, seed, planted, active_within=90)
        row = {"effect": result.verdict == "effect"}
        for name, true in truth.items():
            found = result.effect(name)
            covered = found.low <= true <= found.high
            row |= {name: found.estimate, f"{name} true": true, f"{name} covered": covered}
        rows.append(row)
    return pl.DataFrame(rows).mean().row(0, named=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="with no effect; a fifth with one")
    parser.add_argument("--travel", type=Path, help="the Travel Stack Exchange dump")
    parser.add_argument("--only", default="", help="run the cases whose label holds this text")
    arguments = parser.parse_args()

    manual = {"kind": pl.lit("manual")}
    count = {"action": pl.lit("edit"), "threshold": 20}
    site = simulate_community(users=4000, days=730, rate=0.05).community
    small = simulate_community(users=300, days=730, rate=0.05).community
    cases = [
        ("simulated, a count, planned end", site, count, {}, {"weeks": WEEKS}),
        ("simulated, one cohort", site, manual, {"newcomers": False}, {}),
        ("simulated, no joining dates", site, manual, {"dated": False}, {}),
        ("simulated, newcomers, three arms", site, manual, {"founders": 0}, {"split": (1, 1, 1)}),
        ("simulated, small, 20:80", small, count, {}, {"split": (1, 4), "weeks": WEEKS}),
    ]
    if arguments.travel:
        travel = earnest.load(arguments.travel)
        comments = {"action": pl.lit("comment"), "threshold": 10}
        cases += [
            ("Travel, a count, planned end", travel, comments, {}, {"weeks": WEEKS}),
            ("Travel, one cohort, 5:95", travel, manual, {"newcomers": False}, {"split": (1, 19)}),
        ]
    for label, community, rule, enrolment, options in cases:
        if arguments.only in f"weekly: {label}":
            exports, users = weekly_exports(community, rule, **enrolment)
            row = read_weekly(exports, users, arguments.runs, **options)
            print(f"weekly: {label}, {len(users):,} members", *_shown(row), flush=True)
    for planted in ({"share": 0.3}, {"lift": 0.5}) if arguments.travel else ():
        if arguments.only in (label := f"planted in Travel: {planted}"):
            print(label, *_shown(planted_power(travel, arguments.runs // 5, planted)), flush=True)


def _shown(row):
    return (f" {name} {value:.3g}" for name, value in row.items())


if __name__ == "__main__":
    main()
