"""How often a hidden rule is found, and how often one is made up.

python -m benchmarks.rules_accuracy --data FOLDER
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import earnest
from earnest.badges.events.log import EventLog
from earnest.badges.recovery.search import with_inferred_rules
from earnest.community import Community
from earnest.rules import Rule
from earnest.simulate import simulate_community

THRESHOLDS = {
    "count": (3, 7, 10, 23, 50, 80),
    "streak": (3, 5, 7, 10),
    "sum": (100, 250, 437, 800),
    "repeating": (5, 10, 12),
    "first": (1,),
}
RECORDS: dict[str, dict[str, Any]] = {
    "exact": {},
    "nightly": {"nightly": True},
    "whole days": {"whole_days": True},
    "nightly, whole days": {"nightly": True, "whole_days": True},
    "30% hurry": {"share": 0.3},
    "late launch": {"introduced": 700, "launch_recorded": False},
    "mid-history": {"export_from": 700},
    "50 holders": {"holders": 50},
    "50 holders, nightly": {"holders": 50, "nightly": True},
    "5% deleted": {"deleted": 0.05},
    "20% deleted": {"deleted": 0.2},
}
ALIKE = dict.fromkeys(("sittings", "waves", "dropout", "unequal", "seasons", "weekly"), False)
SITES = ("*.7z", "network/*", "travel-2017")

_TIME = pl.col("time")


def with_tables(community: Community, **tables: pl.DataFrame | pl.LazyFrame) -> Community:
    return Community.from_clean(community.tables | tables, community.provenance)


def hidden(community: Community) -> dict[str, Rule]:
    """What is inferred for each badge once the table of rules is taken away."""
    log = EventLog(with_tables(community, badges=community.badges.clear()))
    return {rule.badge: rule for rule in with_inferred_rules(log).rules}


def with_echo(community: Community, seed: int) -> Community:
    """Add an action that follows four in five of the edits within a minute."""
    edits = community.actions.filter(action="edit").collect().sample(fraction=0.8, seed=seed)
    echoes = edits.with_columns(action=pl.lit("echo"))
    if (edits["time"].dt.truncate("1d") != edits["time"]).any():
        echoes = echoes.with_columns(_TIME + pl.duration(seconds=1))
    return with_tables(community, actions=pl.concat([community.actions, echoes.lazy()]))


def outcome(found: Rule | None, truth: tuple[str, str, float]) -> str:
    if found is None or found.kind is None:
        return "none"
    return "right" if found.terms == truth else "near" if found.terms[:2] == truth[:2] else "wrong"


def recovered(kind: str, seed: int, **record: Any) -> str:
    """In a community with an unrelated action, and one that echoes the rewarded action."""
    threshold = THRESHOLDS[kind][seed % len(THRESHOLDS[kind])]
    conditions = {"holders": 200, "other_action": "vote", "threshold": threshold} | record
    community = simulate_community(kind=kind, seed=seed, **conditions).community
    return outcome(hidden(with_echo(community, seed)).get("Badge"), (kind, "edit", threshold))


def dealt(community: Community, seed: int) -> Community:
    """The community with badges that no count, streak or sum of its actions earns."""
    random = np.random.default_rng(seed)
    actions = community.actions.select("user", "time").sort("user", "time").collect()
    people = actions.group_by("user", maintain_order=True).agg(
        first=_TIME.min(), last=_TIME.max(), done=pl.len()
    )
    first, last, end = pl.col("first"), pl.col("last"), actions["time"].max()
    people = people.with_columns(
        lot=random.random(people.height), moment=random.random(people.height)
    )
    in_life = first + (last - first) * pl.col("moment")
    lucky, keen = pl.col("lot") < 0.3, pl.col("done") >= pl.col("done").quantile(0.8)
    rows = actions.with_columns(
        lot=random.random(actions.height), nth=_TIME.cum_count().over("user")
    )
    month = _TIME.dt.truncate("1mo").dt.offset_by("1mo")
    monthly = actions.group_by("user", month, maintain_order=True).len()
    awards = {
        "at random": people.filter(lucky).with_columns(
            time=first + (end - first) * pl.col("moment")
        ),
        "while active": people.filter(lucky).with_columns(time=in_life),
        "the most active": people.filter(keen).with_columns(time=in_life),
        "one batch": people.filter(keen).with_columns(time=end),
        "top of the month": monthly.filter(
            pl.col("len").rank("min", descending=True).over("time") <= 10
        ),
        "anniversary": people.with_columns(time=first + pl.duration(days=365)),
        "after a month": people.with_columns(time=first + pl.duration(days=30)),
        "after a week": people.with_columns(time=first + pl.duration(days=7)),
        "one action in 20": rows.filter(pl.col("lot") < 0.05),
        "one action in 2": rows.filter(pl.col("lot") < 0.5),
        "lottery from the tenth": rows.filter(pl.col("nth") >= 10, pl.col("lot") < 0.3),
        "tenth of an unseen half": rows.filter(pl.col("lot") < 0.5).filter(
            _TIME.cum_count().over("user") == 10
        ),
    }
    table = pl.concat(
        frame.select("user", pl.lit(name).alias("badge"), "time") for name, frame in awards.items()
    )
    return with_tables(community, awards=table.filter(end >= _TIME))


def made_up(community: Community, seed: int) -> dict[str, str]:
    found = hidden(dealt(community, seed))
    return {name: "none" if rule.kind is None else "wrong" for name, rule in found.items()}


def simulated_nulls(seed: int) -> Iterator[Community]:
    worlds: tuple[dict[str, Any], ...] = (
        {"users": 600, "kind": "sum", "other_action": "vote"},
        {"users": 100, "threshold": 20},
        {"users": 400, "whole_days": True},
        {"users": 200, "days": 500, "rate": 3.0, **ALIKE},
    )
    return (simulate_community(seed=seed, **world).community for world in worlds)


def ladder_verdicts(seed: int, share: float) -> str:
    """Whether a ladder of two levels is found to work: jointly, and at either level alone."""
    pulls = {"shape": "sprint", "share": share, "second_share": share, "second_threshold": 45}
    world = simulate_community(holders=200, threshold=15, seed=seed, **pulls)
    results = earnest.all_badges(world.community)
    jointly = any(ladder.verdict == "effect" for ladder in results.ladders)
    return f"jointly {jointly}, alone {any(each.verdict == 'effect' for each in results)}"


def _tally(label: str, seeds: range, run: Callable[[int], str]) -> None:
    print(f"{label:36}", dict(Counter(map(run, seeds))), flush=True)


def _real(folder: Path, seed: int) -> None:
    for path in sorted(path for pattern in SITES for path in folder.glob(pattern)):
        site = earnest.load(path)
        stated, found = {rule.badge: rule for rule in EventLog(site).rules}, hidden(site)
        print(path.name, "dealt:", dict(Counter(made_up(site, seed).values())))
        for name, rule in found.items():
            if rule.kind or name == "Commentator":
                print(f"  {name:16}", rule.terms, "stated", stated[name].terms, rule.evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of real communities")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=2000)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    for name, record in RECORDS.items() if seeds else ():
        for kind in THRESHOLDS:
            _tally(f"{name}: {kind}", seeds, partial(recovered, kind, **record))
    for share in (0.0, 0.15) if seeds else ():
        _tally(f"ladder, {share:.0%} moved", seeds, partial(ladder_verdicts, share=share))
    nulls = Counter(
        each for s in seeds for world in simulated_nulls(s) for each in made_up(world, s).items()
    )
    for (name, result), runs in sorted(nulls.items()):
        print(f"{name:36} {result} {runs}")
    if args.data:
        _real(args.data, args.first_seed)


if __name__ == "__main__":
    main()
