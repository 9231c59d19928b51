"""False alarms where the log has a fault near the launch, and the badge does nothing.

python -m benchmarks.faults_accuracy [--runs N] [--first SEED] [--travel FOLDER]
"""

import argparse
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import earnest
from benchmarks.designs_accuracy import COUNT, FIRST, fitted, launch
from earnest.simulate import simulate_community

LAUNCH = datetime(2020, 1, 6, tzinfo=UTC) + timedelta(900)
FAULTS = ("none", "gap", "partial gap", "batch", "slow batch", "partial batch", "overlap")


def spoilt(community, fault, start, days, random):
    """The community with the rows of so many days lost, stamped with a later time, or repeated."""
    rows, end = community.actions.collect(), start + timedelta(days)
    share = random.uniform(0.3, 0.9) if "partial" in fault else 1
    struck = rows["time"].is_between(start, end) & pl.Series(random.random(len(rows)) < share)
    if "gap" in fault:
        rows = rows.filter(~struck)
    elif "batch" in fault:
        seconds = random.uniform(0, 600 * ("slow" in fault), len(rows))
        stamp = pl.lit(end + timedelta(random.uniform(0, 3))) + pl.duration(
            seconds=pl.Series(seconds)
        )
        rows = rows.with_columns(time=pl.when(struck).then(stamp).otherwise("time"))
    elif fault == "overlap":
        rows = pl.concat([rows, rows.filter(struck)])
    return earnest.Community.from_clean(community.tables | {"actions": rows}, community.provenance)


def near(community, fault, day, seed):
    """A fault of 1 to 30 days, whose middle is within a month of the day."""
    random = np.random.default_rng([seed, 13])
    days = float(np.exp(random.uniform(0, np.log(30))))
    return spoilt(
        community, fault, day + timedelta(random.uniform(-30, 30) - days / 2), days, random
    )


def launch_verdict(conditions, fault, seed):
    site = simulate_community(seed=seed, **conditions).community
    # With no awards, nothing but the health check stands between the fault and the verdict.
    site = earnest.Community.from_clean(
        site.tables | {"awards": site.awards.clear()}, site.provenance
    )
    result = fitted(launch, near(site, fault, LAUNCH, seed), seed=seed)
    return result.verdict if result else "untestable"


def real_verdict(site, fault, seed):
    random = np.random.default_rng(seed)
    day = datetime(2013, 1, 1, tzinfo=UTC) + timedelta(int(random.integers(1500)))
    rule = {"action": "comment", "threshold": float(random.choice([1, 5, 17])), "introduced": day}
    tables = {
        "actions": site.actions,
        "users": site.users,
        "badges": pl.DataFrame({"badge": ["Badge"], **rule}),
    }
    site = earnest.Community.from_clean(tables, site.provenance)
    return fitted(launch, near(site, fault, day, seed), seed=seed).verdict


def threshold_verdict(conditions, fault, seed):
    site = simulate_community(
        seed=seed, holders=500, threshold=20, days=365, **conditions
    ).community
    day = datetime(2020, 1, 6, tzinfo=UTC) + timedelta(240)
    return earnest.badge_influence(near(site, fault, day, seed), "Badge", seed=seed).verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--travel", type=Path, help="the Travel Stack Exchange dump")
    parser.add_argument("--only", default="", help="run the cases whose label holds this text")
    arguments = parser.parse_args()
    cases = {
        "launch, first action": partial(launch_verdict, FIRST),
        "launch, count": partial(launch_verdict, COUNT),
        "threshold": partial(threshold_verdict, {}),
    }
    if arguments.travel:
        travel = earnest.load(arguments.travel)
        comments = travel.actions.filter(action="comment").collect()
        tables = {"actions": comments, "users": travel.users}
        cases["launch, Travel"] = partial(
            real_verdict, earnest.Community.from_clean(tables, travel.provenance)
        )
    for label, verdict_of in cases.items():
        for fault in FAULTS if arguments.only in label else ():
            seeds = range(arguments.first, arguments.first + arguments.runs)
            verdicts = [verdict_of(fault, seed) for seed in seeds]
            found, declined = verdicts.count("effect"), verdicts.count("untestable")
            print(f"{label:<22}{fault:<15} effect {found:>3}  declined {declined:>3}", flush=True)


if __name__ == "__main__":
    main()
