"""False alarms, power and coverage of the default badge method, over many seeds.

python -m benchmarks.placebo_accuracy [--runs N] [--data FOLDER] [PART ...]
"""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import earnest
from benchmarks.timing import show
from earnest import BadgeResult
from earnest.badges.designs.threshold.evidence import gather
from earnest.badges.designs.threshold.members import holder_p_values
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.findings import Refusal
from earnest.badges.inference import LEVEL
from earnest.badges.inference.verdict import joint_p_value
from earnest.badges.windows.anchors import lay_out
from earnest.community.days import dates
from earnest.simulate import Simulation, plant, simulate_community, simulate_paper

Row = dict[str, Any]
FIRST_SEED = 1000

STEADY = dict.fromkeys(["sittings", "weekly", "waves", "seasons", "dropout", "unequal"], False)
NULLS: dict[str, Row] = {
    "steady": STEADY | {"growth": False},
    "sittings, weeks, waves, drop-out, unequal rates, growth": {},
    "holders only": {"holders_only": True},
    "nightly awards": {"nightly": True},
    "whole days": {"whole_days": True},
    "deleted actions": {"deleted": 0.2},
    "nightly and deleted": {"nightly": True, "deleted": 0.2},
    "whole days, deleted, holders only": {"whole_days": True, "deleted": 0.2, "holders_only": True},
    "late introduction": {"introduced": 900, "launch_recorded": False},
    "export from mid-history": {"export_from": 900},
    "a second badge that works": {"second_threshold": 2.0, "second_share": 0.5},
}
KINDS: dict[str, Row] = {
    "repeating": {"kind": "repeating", "shape": "sprint"},
    "streak": {"kind": "streak"},
    "sum": {"kind": "sum"},
}
SHAPES: dict[str, Row] = {
    "faster throughout": {"shape": "faster"},
    "a late sprint": {"shape": "sprint"},
    "quitting at the award": {"shape": "quit"},
    "a lift after it": {"shape": "lift"},
}


def p_value_of(evidence):
    return joint_p_value(evidence.effects(evidence.quitting.excess(np.random.default_rng(0), 2)))


def judge(community: earnest.Community, badge: str) -> Row:
    """The verdict and the holders' p-values alone, which is several times quicker."""
    treatment = Badge(EventLog(community), choose_rule(community, badge)).treatment
    evidence = gather(treatment, lay_out(treatment))
    if isinstance(evidence, Refusal):
        return {"effect": False, "flagged": None}
    flagged = holder_p_values(evidence, evidence.bandwidths[0].neutral)[evidence.tested] < LEVEL
    return {"effect": p_value_of(evidence) < LEVEL, "flagged": flagged.mean()}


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


def nulls(runs: int, _data: Path) -> Iterable[Row]:
    for name, conditions in NULLS.items():
        for threshold in (10, 80):
            chosen = conditions | {"threshold": threshold, "holders": 500}
            if "second_threshold" in chosen:
                chosen["second_threshold"] = round(threshold * chosen["second_threshold"])
            yield mean_of(
                runs,
                lambda seed, c=chosen: judge(simulate_community(seed=seed, **c).community, "Badge"),
                condition=name,
                threshold=threshold,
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


def edits(_runs: int, data: Path) -> Iterable[Row]:
    site, badge = earnest.load(data / "stackoverflow-edits"), "Strunk & White"
    for name, community in (("as awarded", site), ("30 edits later", moved_later(site, badge, 30))):
        result = earnest.badge_influence(community, badge)
        yield {"awards": name, "verdict": result.verdict, "p_value": result.p_value} | (
            result.share._asdict() | {"tested": result.tested}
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


PARTS = {each.__name__: each for each in (nulls, kinds, shapes, power, paper, travel, edits)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--data", type=Path, default=os.environ.get("EARNEST_DATA"))
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        if name in ("travel", "edits") and arguments.data is None:
            print(f"{name}: skipped, as --data names no folder of real communities\n")
            continue
        show(name, PARTS[name](arguments.runs, arguments.data), digits=3)


if __name__ == "__main__":
    main()
