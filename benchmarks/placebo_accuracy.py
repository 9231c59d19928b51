"""False alarms, power and coverage of the default badge method, over many seeds.

python -m benchmarks.placebo_accuracy [--runs N] [--data FOLDER] [PART ...]
"""

import argparse
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import earnest
from benchmarks.timing import show
from benchmarks.worlds import NULLS, World
from earnest import BadgeResult
from earnest.badges.designs.threshold import contrast, counts, mixture, timing
from earnest.badges.designs.threshold import share as sharing
from earnest.badges.designs.threshold.evidence import Evidence, gather
from earnest.badges.designs.threshold.members import holder_p_values
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.findings import Refusal
from earnest.badges.inference import LEVEL, bunching
from earnest.badges.inference.verdict import joint_p_value
from earnest.badges.outcomes import ACTIONS, RETENTION, RETURN, SHARE_MOVED
from earnest.badges.windows.anchors import lay_out
from earnest.community.days import dates
from earnest.options.badges import MethodOptions
from earnest.simulate import (
    PlantedSimulation,
    Simulation,
    plant,
    simulate_community,
    simulate_paper,
)

Row = dict[str, Any]
FIRST_SEED = 2000

THRESHOLDS = (10, 15, 20, 30)
"""Runs with no effect take these in turn."""

PATTERNS: dict[str, Row] = {
    "15% top up their last sitting": {"shape": "top-up", "share": 0.15},
    "20% who would stop short go on": {"shape": "carry-on", "share": 0.2},
    "10% likelier ever to return": {"shape": "return"},
    "30% add actions over the last week": {"shape": "last-week", "share": 0.3},
    "all return 20% sooner": {"shape": "sooner", "share": 1, "pace": 1.25},
}
PAYOFFS: dict[str, Row] = {
    "nothing": {"share": 0},
    **{shape: {"shape": shape} for shape in ("top-up", "last-week", "carry-on", "return")},
    **{shape: {"shape": shape} for shape in ("borrow", "sprint", "quit", "faster", "lift")},
    "the whole future earlier": {"shape": "sprint", "brought_forward": True},
    "sooner": {"shape": "sooner", "pace": 1.25, "share": 1},
}
SITES: dict[str, Row] = {"slow": {}, "brisk": {"rate": 0.12, "lifetime": 90}}
"""The simulator's default, and members who do three times as much and stay a quarter as long."""

KINDS: dict[str, Row] = {
    "repeating": {"kind": "repeating", "shape": "sprint"},
    "streak": {"kind": "streak"},
    "sum": {"kind": "sum"},
    "sum, by larger actions": {"kind": "sum", "shape": "larger", "pace": 2},
}
SHAPES: dict[str, Row] = {
    "faster throughout": {"shape": "faster"},
    "a late sprint": {"shape": "sprint"},
    "quitting at the award": {"shape": "quit"},
    "a lift after it": {"shape": "lift"},
}


def evidence_on(community: earnest.Community, badge: str) -> Evidence | Refusal:
    """All that the verdict rests on, which is several times quicker than a whole result."""
    found = Badge(EventLog(community), choose_rule(community, badge))
    if found.obstacle:
        return found.obstacle
    return gather(found.treatment, lay_out(found.treatment, screened=True), MethodOptions())


def judge(community: earnest.Community, badge: str) -> Row:
    """The verdict, the holders' p-values, and whether the interval for actions leaves out zero."""
    evidence = evidence_on(community, badge)
    if isinstance(evidence, Refusal):
        return {"effect": False, "declined": True}
    flagged = holder_p_values(evidence, evidence.bandwidths[0].neutral)[evidence.tested] < LEVEL
    actions = evidence.by_count[ACTIONS]
    return {
        "effect": joint_p_value(evidence.effects) < LEVEL,
        "declined": False,
        "flagged": flagged.mean(),
        "actions not 0": not actions.low <= 0 <= actions.high,
    }


def payoff(simulation: PlantedSimulation, badge: str) -> Row:
    """The effects for a manager against the truth, per holder."""
    evidence = evidence_on(simulation.community, badge)
    window, found = evidence.layout.window, evidence.by_count
    true, actions = simulation.extra_actions(window)["extra"].mean(), found[ACTIONS]
    row = {
        "true": true,
        "estimate": actions.estimate,
        "half width": (actions.high - actions.low) / 2,
        "covered": actions.low <= true <= actions.high,
        "wrong sign": actions.high < 0 < true or true < 0 < actions.low,
    }
    comebacks = simulation.comebacks(window)
    for name in (RETURN, RETENTION):
        true = comebacks[name].mean() - comebacks[f"{name}_without"].mean()
        row[f"{name} covered"] = found[name].low <= true <= found[name].high
    return row


def score(simulation: Simulation, badge: str, window: int | None = None) -> Row:
    """One full result against the truth."""
    result = earnest.badge_influence(simulation.community, badge, window=window, workers=1)
    members = result.members.join(simulation.truth, on=["badge", "user"])
    known = members.drop_nulls("probability")
    holders, prospects = known.filter(stage="holder"), known.filter(stage="prospect")
    truth, share = holders["moved"].mean(), result.share
    row = {"effect": result.verdict == "effect", "tested": result.tested / result.holders}
    if share is None:
        return row
    flagged = (pl.col("p_value") < LEVEL).mean()
    return row | {
        "true share": truth,
        "share": share.value,
        "error": abs(share.value - truth),
        "covered": share.low <= truth and (truth <= share.high or result.share_is_lower_bound),
        "lower bound": result.share_is_lower_bound,
        "AUC": _auc(holders),
        "prospect AUC": _auc(prospects),
        "moved flagged": holders.filter("moved").select(flagged).item(),
        "others flagged": holders.filter(~pl.col("moved")).select(flagged).item(),
        "calibration": _calibration(holders),
        **_extra(simulation, result, holders),
    }


def _auc(members: pl.DataFrame) -> float | None:
    both = members["moved"].n_unique() == 2
    return roc_auc_score(members["moved"], members["probability"]) if both else None


def _calibration(holders: pl.DataFrame) -> float:
    """The mean distance of a fifth's probabilities from the fraction of it that was moved."""
    fifth = (pl.col("probability").rank("ordinal") - 1) * 5 // pl.len()
    bins = holders.group_by(fifth.alias("fifth")).agg(pl.col("probability", "moved").mean())
    return (bins["probability"] - bins["moved"]).abs().mean()


def _extra(simulation: Simulation, result: BadgeResult, holders: pl.DataFrame) -> Row:
    if result.extra_actions is None or not hasattr(simulation, "extra_actions"):
        return {}
    if result.rule.kind != "count" or not holders["moved"].any():
        return {}
    true = simulation.extra_actions(result.window, horizon=result.horizon)
    total = true.join(holders, on="user", how="semi")["extra"].sum()
    value, low, high = result.extra_actions
    return {
        "extra / true": value / total,
        "extra error": abs(value / total - 1),
        "extra covered": low <= total <= high,
    }


def mean_of(runs: int, one: Callable[[int], Row], **labels: Any) -> Row:
    rows = pl.DataFrame([one(FIRST_SEED + run) for run in range(runs)], infer_schema_length=None)
    return labels | {"runs": runs} | rows.mean().row(0, named=True)


def _nulls(runs: int, holders: int) -> Iterable[Row]:
    """Each world has seeds of its own, or those that only flaw the record would share histories."""
    for number, (name, world) in enumerate(NULLS.items()):

        def one(seed: int, world: World = world, apart: int = 1000 * number) -> Row:
            return judge(world(holders, THRESHOLDS[seed % len(THRESHOLDS)], seed + apart), "Badge")

        yield mean_of(runs, one, world=name, holders=holders)


def nulls(runs: int, _data: Path) -> Iterable[Row]:
    return _nulls(runs, 1000)


def large_nulls(runs: int, _data: Path) -> Iterable[Row]:
    return _nulls(max(runs // 10, 1), 20_000)


def patterns(runs: int, _data: Path) -> Iterable[Row]:
    for name, conditions in PATTERNS.items():
        row: Row = {"planted": name}
        for site, habits in SITES.items():
            chosen = habits | conditions | {"threshold": 20, "holders": 500}
            chosen.setdefault("share", _share_for_return(habits))
            row[site] = mean_of(
                runs,
                lambda seed, c=chosen: judge(simulate_community(seed=seed, **c).community, "Badge"),
            )["effect"]
        yield row


def _share_for_return(habits: Row) -> float:
    """The share of leavers who must come back for a tenth more to return, or all of them."""
    world = simulate_community(threshold=20, holders=5000, **habits).world.history
    ends = world.end_of_sitting(np.full(len(world.counts), 20))
    watched = ends < world.times.max() - 180
    leave = np.mean((ends == world.time_of(world.counts))[watched])
    return min(1.0, 0.1 * (1 - leave) / leave)


def payoffs(runs: int, _data: Path) -> Iterable[Row]:
    for site, habits in SITES.items():
        for name, conditions in PAYOFFS.items():
            chosen = {"threshold": 20, "holders": 2000, "share": 0.5} | habits | conditions
            yield mean_of(
                max(runs // 2, 1),
                lambda seed, c=chosen: payoff(simulate_community(seed=seed, **c), "Badge"),
                site=site,
                shape=name,
            )


def scaling(runs: int, _data: Path) -> Iterable[Row]:
    for name in ("nothing", "top-up", "carry-on", "borrow", "sprint", "faster"):
        for holders in (2000, 20_000):
            chosen = {"threshold": 20, "holders": holders, "share": 0.5} | PAYOFFS[name]
            yield mean_of(
                max(runs // 10, 1),
                lambda seed, c=chosen: payoff(simulate_community(seed=seed, **c), "Badge"),
                shape=name,
                holders=holders,
            )


def kinds(runs: int, _data: Path) -> Iterable[Row]:
    for name, conditions in KINDS.items():
        for share in (0.0, 0.3):

            def one(seed: int, chosen: Row = conditions | {"share": share}) -> Row:
                community = simulate_community(seed=seed, holders=500, **chosen).community
                if chosen["kind"] != "streak":
                    return judge(community, "Badge")
                return {"effect": earnest.badge_influence(community, "Badge").verdict == "effect"}

            yield mean_of(runs, one, kind=name, share=share)


def shapes(runs: int, _data: Path) -> Iterable[Row]:
    for name, conditions in SHAPES.items():
        chosen = conditions | {"holders": 500, "share": 0.3, "features": 1.0}
        yield mean_of(
            runs,
            lambda seed, c=chosen: score(simulate_community(seed=seed, **c), "Badge"),
            shape=name,
        )


def power(runs: int, _data: Path) -> Iterable[Row]:
    for threshold in (5, 10, 80, 500):
        row: Row = {"threshold": threshold}
        for holders in (50, 150, 500, 1500):
            chosen = {"threshold": threshold, "holders": holders, "share": 0.3}
            row[str(holders)] = mean_of(
                runs if threshold * holders < 40_000 else max(runs // 5, 1),
                lambda seed, c=chosen: judge(simulate_community(seed=seed, **c).community, "Badge"),
            )["effect"]
        yield row


def paper(runs: int, _data: Path) -> Iterable[Row]:
    def one(seed: int) -> Row:
        simulation = simulate_paper(seed=seed)
        return score(simulation, simulation.truth["badge"][0])

    yield mean_of(runs, one, setting="basic")


def travel(runs: int, data: Path) -> Iterable[Row]:
    site = earnest.load(data / "travel-2017")
    questions = [("comment", level, "count") for level in (17, 25, 40, 60)]
    for action, level, kind in [*questions, ("comment", 7, "streak")]:
        result = earnest.badge_influence(site, action=action, threshold=level, kind=kind)
        flagged = (result.members["p_value"] < LEVEL).mean()
        yield {"case": result.badge, "effect": float(result.verdict == "effect")} | {
            "p_value": result.p_value,
            "flagged": flagged,
        }
    comments = earnest.Community.from_clean(
        {"actions": site.actions.filter(action="comment").collect()}, site.provenance
    )
    for level, share, more in (
        *((level, share, {}) for level in (10, 17) for share in (0.0, 0.3)),
        (10, 0.3, {"kind": "repeating", "shape": "sprint"}),
    ):

        def one(seed: int, level: int = level, share: float = share, more: Row = more) -> Row:
            planted = plant(comments, "comment", level, share, holders=300, seed=seed, **more)
            return judge(planted.community, "Planted")

        yield mean_of(runs, one, case=f"{share:.0%} planted at {level} {more.get('kind', '')}")


def travel_patterns(runs: int, data: Path) -> Iterable[Row]:
    site = earnest.load(data / "travel-2017")
    comments = earnest.Community.from_clean(
        {"actions": site.actions.filter(action="comment").collect()}, site.provenance
    )
    shares = {"top-up": 0.15, "last-week": 0.3, "carry-on": 0.2, "return": 0.9, "sprint": 0.3}
    for shape, share in shares.items():

        def one(seed: int, shape: str = shape, share: float = share) -> Row:
            planted = plant(comments, "comment", 20, share, shape=shape, seed=seed)
            effect = judge(planted.community, "Planted")["effect"]
            return {"effect": effect} | payoff(planted, "Planted")

        yield mean_of(max(runs // 2, 1), one, shape=shape, share=share)


def unrewarded(_runs: int, data: Path) -> Iterable[Row]:
    """Every real site and action, at counts where nothing is awarded."""
    sources = [data / "travel-2017", data / "discourse-forum", *data.glob("*-202?.7z")]
    for source in [*sources, *sorted((data / "network").glob("*"))]:
        site, rows = earnest.load(source), []
        plain = earnest.Community.from_clean({"actions": site.actions.collect()}, site.provenance)
        for action, level in product(EventLog(plain).roster.actions, (4, 7, 13, 17, 23, 35, 60)):
            found = earnest.badge_influence(plain, action=action, threshold=level, workers=1)
            rows += [found.verdict == "effect"] * (found.verdict != "untestable")
        yield {"site": source.stem, "tested": len(rows), "effect": sum(rows)}


def small_sites(runs: int, data: Path) -> Iterable[Row]:
    """About 60 of Travel's commenters get an award that does nothing; then a tenth is deleted."""
    site = earnest.load(data / "travel-2017")
    comments = site.actions.filter(action="comment").collect().sort("time", "user")
    totals = comments.group_by("user").len().sort("user")

    def one(seed: int) -> Row:
        threshold = (7, 13, 17)[seed % 3]
        people = totals.sample(int(60 / (totals["len"] >= threshold).mean()), seed=seed)
        rows = comments.join(people, on="user", how="semi", maintain_order="left")
        earning = rows.filter(pl.int_range(pl.len()).over("user") == threshold - 1)
        tables = {
            "actions": rows.filter(np.random.default_rng(seed).random(len(rows)) > 0.1),
            "awards": earning.select("user", "time", badge=pl.lit("Badge")),
            "badges": pl.DataFrame({"badge": "Badge", "action": "comment", "threshold": threshold}),
        }
        return judge(earnest.Community.from_clean(tables, site.provenance), "Badge")

    yield mean_of(runs, one)


def edits(_runs: int, data: Path) -> Iterable[Row]:
    site, badge = earnest.load(data / "stackoverflow-edits"), "Strunk & White"
    later = moved_later(site, badge, 30)
    cases = [("as awarded", site, seed) for seed in range(8)] + [("30 edits later", later, 0)]
    for name, community, seed in cases:
        result = earnest.badge_influence(community, badge, seed=seed)
        row = {"awards": name, "seed": seed, "verdict": result.verdict, "p_value": result.p_value}
        for outcome in (SHARE_MOVED, ACTIONS, RETURN, RETENTION):
            effect = result.effect(outcome)
            row |= {outcome: effect.estimate, f"{outcome} width": effect.high - effect.low}
        yield row


def sensitivity(_runs: int, data: Path) -> Iterable[Row]:
    """Each stated choice, halved and half as large again."""
    planted = simulate_community(
        holders=2000, threshold=20, shape="top-up", share=0.15, seed=FIRST_SEED
    )
    cases = {"top-up": (planted.community, "Badge")}
    cases["Travel"] = earnest.load(data / "travel-2017"), "Commentator"
    choices = {
        "NEAR": [counts],
        "BANDWIDTH": [counts],
        "CURVATURE": [bunching],
        "ZONE": [timing],
        "DRIFT_DOUBT": [contrast, timing],
    }
    for name, factor in [("NEAR", 1), *product(choices, (0.5, 1.5))]:
        usual = getattr(choices[name][0], name)
        row: Row = {"choice": name, "value": type(usual)(usual * factor)}
        with ExitStack() as patches:
            for module in choices[name]:
                patches.enter_context(patch.object(module, name, row["value"]))
            for label, case in cases.items():
                evidence = evidence_on(*case)
                row[f"{label} p"] = f"{joint_p_value(evidence.effects):.1g}"
                _, low, high = evidence.by_count[ACTIONS].interval
                row[f"{label} actions"] = f"{low:+.1f} to {high:+.1f}"
        yield row


def allowances(_runs: int, data: Path) -> Iterable[Row]:
    """What the two fixed allowances cover: how far their tests stray where nothing is awarded."""
    site = earnest.load(data / "travel-2017")
    plain = earnest.Community.from_clean({"actions": site.actions.collect()}, site.provenance)
    daily = simulate_community(kind="streak", holders=2500, seed=FIRST_SEED).community
    cases = [("pace_spread", plain, "comment", "count", level) for level in (4, 7, 13, 17, 23, 35)]
    cases += [("streak_step", daily, "edit", "streak", length) for length in (3, 10, 12)]
    for outcome, community, action, kind, level in cases:
        result = earnest.badge_influence(community, action=action, threshold=level, kind=kind)
        effect = result.effect(outcome)
        yield {"test": outcome, "at": level} | {
            name: getattr(effect, name) for name in ("estimate", "sampling_error", "placebo_error")
        }


def share_priors(runs: int, _data: Path) -> Iterable[Row]:
    """The share moved under other values of what its mixture supposes."""
    communities = [
        simulate_community(seed=FIRST_SEED + run, holders=500, share=0.3).community
        for run in range(max(runs // 5, 1))
    ]
    choices = {"WIDTH_BIAS": mixture, "MOVED_WIDTH_BIAS": mixture, "SHAPE_BIAS": sharing}
    for name, factor in [("WIDTH_BIAS", 1), *product(choices, (0.5, 1.5))]:
        value = getattr(choices[name], name) * factor
        with patch.object(choices[name], name, value):
            found = [earnest.badge_influence(each, "Badge").share for each in communities]
        yield {"choice": name, "value": value} | dict(
            zip(("share", "low", "high"), np.mean(found, axis=0), strict=True)
        )


def moved_later(community: earnest.Community, badge: str, actions: int) -> earnest.Community:
    """The same community with each award on the day of a later action."""
    treatment = Badge(EventLog(community), choose_rule(community, badge)).treatment
    later = treatment.traces.time_of(
        treatment.holders, treatment.position[treatment.holders] + actions
    )
    users = treatment.traces.roster.users.gather(treatment.holders)
    awards = pl.DataFrame({"user": users, "badge": badge, "time": dates(np.floor(later))})
    tables = community.tables | {"awards": awards.drop_nulls()}
    return earnest.Community.from_clean(tables, community.provenance)


SIMULATED = (
    nulls,
    large_nulls,
    patterns,
    payoffs,
    scaling,
    kinds,
    shapes,
    power,
    paper,
    share_priors,
)
REAL = travel, travel_patterns, unrewarded, small_sites, edits, sensitivity, allowances
PARTS = {each.__name__: each for each in (*SIMULATED, *REAL)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--data", type=Path, default=os.environ.get("EARNEST_DATA"))
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        if PARTS[name] in REAL and arguments.data is None:
            print(f"{name}: skipped, as --data names no folder of real communities\n")
            continue
        show(name, PARTS[name](arguments.runs, arguments.data), digits=3)


if __name__ == "__main__":
    main()
