"""False alarms, coverage and precision of pooled answers.

python -m benchmarks.pooling_accuracy [--runs N] [--first SEED] [--only PART] [--travel FOLDER]
"""

import argparse
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import earnest
from benchmarks import conferred_worlds as conferred
from benchmarks.worlds import NULLS
from earnest.simulate import plant, simulate_community

SITES, THRESHOLD = 30, 10
OUTCOMES = ("actions", "return", "retention", "stopping", "pace_rhythm", "pace_sittings")


def pooled(sites, badge="Badge"):
    return earnest.badge_influence(earnest.load(list(sites)), badge, workers=1)


def dealt(community, hands, seed):
    """Its members, dealt at random into so many communities."""
    users = community.actions.select(pl.col("user").unique().sort()).collect()["user"]
    hand = np.random.default_rng(seed).integers(hands, size=len(users))
    for number in range(hands):
        mine = pl.col("user").is_in(users.filter(hand == number).implode())
        tables = {
            name: table.filter(mine).collect() if "user" in table.collect_schema() else table
            for name, table in community.tables.items()
        }
        yield earnest.Community.from_clean(tables, community.provenance)


def _holders(random):
    """From a handful to a few hundred. One site in five is too small for a verdict."""
    return int(np.clip(random.lognormal(np.log(45), 0.9), 6, 400))


def _world(name, random, seed):
    return NULLS[name](_holders(random), THRESHOLD, seed)


def _any_world(random, seed):
    site, named = _world(random.choice(list(NULLS)), random, seed), {"action": pl.lit("edit")}
    tables = {name: site.tables[name].with_columns(**named) for name in ("actions", "badges")}
    return earnest.Community.from_clean(site.tables | tables, site.provenance)


def _tiny(random, seed):
    """About six holders, so that luck decides which sites have enough to count."""
    return simulate_community(users=24, threshold=THRESHOLD, seed=seed).community


def _small(kind, threshold, random, seed):
    return simulate_community(kind=kind, threshold=threshold, holders=12, seed=seed).community


def _conferred(world, users, random, seed):
    return world(seed, users=users)


NO_EFFECT = {
    "alike": partial(_world, "the simulator's habits"),
    "unlike": _any_world,
    "all tiny": _tiny,
    **{
        f"all with {name}": partial(_world, name)
        for name in ("visits of about seven", "batches of five", "a rush that fades")
    },
    "small streaks": partial(_small, "streak", 5),
    "small, repeating": partial(_small, "repeating", THRESHOLD),
    "small, a sum": partial(_small, "sum", None),
    "small, by votes": partial(_conferred, conferred.voted, 60),
    **{
        f"small, {giving.__name__}": partial(_conferred, partial(conferred.arrived, giving), 60)
        for giving in (conferred.to_the_keen, conferred.while_still_there)
    },
}


def false_alarms(seeds, worlds=NO_EFFECT):
    for label in worlds:
        verdicts, counted = Counter(), []
        for seed in seeds:
            random = np.random.default_rng([seed, 1])
            result = pooled(NO_EFFECT[label](random, SITES * seed + n) for n in range(SITES))
            verdicts[result.verdict] += 1
            counted.append(result.counted)
        print(f"{label:<36}{dict(verdicts)}, {np.mean(counted):.0f} sites counted", flush=True)


def coverage(seeds, shapes=("sprint", "faster", "top-up", "return")):
    """Each site has its own share moved. The truth is the mean of the sites' true effects."""
    for shape in shapes:
        hits, verdicts = defaultdict(list), Counter()
        for seed in seeds:
            random = np.random.default_rng([seed, 2])
            sites = [
                simulate_community(
                    holders=_holders(random),
                    threshold=THRESHOLD,
                    shape=shape,
                    share=random.uniform(0, 0.6),
                    seed=SITES * seed + n,
                )
                for n in range(SITES)
            ]
            result = pooled(each.community for each in sites)
            verdicts[result.verdict] += 1
            truths = pl.concat(map(_truth, sites))
            for outcome in truths.columns:
                effect = result.effect(outcome)
                high = np.inf if effect.is_lower_bound else effect.high
                hits[outcome].append(effect.low <= truths[outcome].mean() <= high)
        covered = {outcome: f"{sum(each)} of {len(each)}" for outcome, each in hits.items()}
        print(f"{shape:<10}{dict(verdicts)}, covered {covered}", flush=True)


def _truth(site):
    window = THRESHOLD - 1
    gains = (
        (pl.col(name).cast(float) - pl.col(f"{name}_without").cast(float)).mean()
        for name in ("return", "retention")
    )
    extra = site.extra_actions(window)["extra"].mean()
    moved = site.truth.filter("holder")["moved"].mean()
    return site.comebacks(window).select(*gains, actions=pl.lit(extra), share_moved=pl.lit(moved))


def widths(seeds, travel):
    """The pooled interval's width over that from the whole site."""
    whole = earnest.badge_influence(travel, "Commentator")
    ratios = defaultdict(list)
    for seed in seeds:
        result = pooled(dealt(travel, 12, seed), "Commentator")
        for outcome in (*OUTCOMES, "share_moved"):
            parts, one = result.effect(outcome), whole.effect(outcome)
            ratios[outcome].append((parts.high - parts.low) / (one.high - one.low))
    for outcome, each in ratios.items():
        within = np.sum(np.abs(np.array(each) - 1) <= 0.2)
        spread = f"median {np.median(each):.2f}, {min(each):.2f} to {max(each):.2f}"
        print(f"{outcome:<16}{spread}; within 20% in {within} of {len(each)}", flush=True)


def power(seeds, travel):
    """A badge at 25 comments, where Travel has none."""
    for shape, share in (("sprint", 0.0), ("sprint", 0.25), ("top-up", 0.15)):
        found = Counter()
        for seed in seeds:
            site = plant(travel, "comment", 25, share, shape=shape, seed=seed).community
            whole = earnest.badge_influence(site, "Planted").verdict == "effect"
            parts = pooled(dealt(site, 12, seed), "Planted")
            alone = (parts.communities["verdict"] == "effect").sum()
            found.update(whole=whole, pooled=parts.verdict == "effect", sites_alone=alone)
            found.update(both=whole and parts.verdict == "effect")
        print(f"{share:.0%} {shape:<10}of {len(seeds)}: {dict(found)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--first", type=int, default=100)
    parser.add_argument("--only", choices=["false_alarms", "coverage", "widths", "power"])
    parser.add_argument("--travel", type=Path)
    chosen = parser.parse_args()
    parts = {"false_alarms": false_alarms, "coverage": coverage}
    if chosen.travel:
        travel = earnest.load(chosen.travel)
        parts |= {each.__name__: partial(each, travel=travel) for each in (widths, power)}
    for name, part in parts.items():
        if chosen.only in (None, name):
            part(range(chosen.first, chosen.first + chosen.runs))


if __name__ == "__main__":
    main()
