"""False alarms and power of the vote and arrival designs.

python -m benchmarks.conferred_accuracy [--runs N] [--first SEED] [--travel FOLDER]
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

import earnest
from benchmarks import conferred_worlds as worlds
from earnest.badges.assessment import assess
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.options.badges import DesignOptions
from earnest.rules.conferred import Score

FAMILIES = {
    ("Nice Answer", 0.12): ("Good Answer", "Enlightened", "Nice Question"),
    ("Notable Question", 0.05): ("Popular Question", "Famous Question"),
}
TESTED_TOGETHER = 20
"""About as many badges as Travel can test. A planted effect must survive allowing for them."""


def judged(site, badge=worlds.BADGE, log=None):
    return assess(log or EventLog(site), choose_rule(site, badge), DesignOptions())


def told(label, verdicts):
    print(f"{label:<44}{dict(sorted(Counter(verdicts).items()))}", flush=True)


def planted(world, share, seed):
    return worlds.answered(world(seed), worlds.BADGE, share, seed)


def simulated(users):
    arrivals = (*worlds.DECLARED, *worlds.UNDECLARED)
    found = {
        "votes": worlds.voted,
        "votes, courted": partial(worlds.voted, courted=1),
        "votes, a fifth courted": partial(worlds.voted, courted=0.2),
        "votes, courted by the keen": partial(worlds.voted, courted=0.3, keen=True),
        **{each.__name__: partial(worlds.arrived, each) for each in arrivals},
    }
    found = {label: partial(world, users=users) for label, world in found.items()}
    return found | {
        f"{label}, {share:.0%} answered": partial(planted, found[label], share)
        for label, share in (("votes", 0.12), ("at_random", 0.05))
    }


def placebo_scores(site):
    """Each score that brings no badge, as if it did."""
    log = EventLog(site)
    for action in ("answer", "question"):
        taken = {rule.goal for rule in log.rules if isinstance(rule, Score)}
        for score in sorted(set(range(3, 31)) - taken):
            rule = Score(badge="Placebo", action=action, threshold=score)
            yield assess(log, rule, DesignOptions()).verdict


def shifted_dates(site):
    """The awards, moved to days after their own on which nothing came."""
    for badge in ("Popular Question", "Notable Question", "Famous Question", "Yearling"):
        last = site.awards.select(pl.max("time")).collect().item()
        for weeks in range(5, 50, 5):
            later = pl.col("time") + pl.duration(weeks=weeks * (pl.col("badge") == badge))
            awards = site.awards.with_columns(later).filter(pl.col("time") <= last)
            moved = earnest.Community.from_clean(site.tables | {"awards": awards}, site.provenance)
            yield judged(moved, badge).verdict


def planted_in(site, seeds):
    for (badge, share), siblings in FAMILIES.items():
        verdicts = {name: [] for name in (badge, *siblings)}
        for seed in seeds:
            answered = worlds.answered(site, badge, share, seed)
            log = EventLog(answered)
            for name, found in verdicts.items():
                result = judged(answered, name, log)
                adjusted = min(TESTED_TOGETHER * (result.p_value or 0), 1)
                found.append(replace(result, q_value=adjusted).verdict)
        for name, found in verdicts.items():
            told(f"{share:.0%} of {badge}: {name}", found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--users", type=int, default=3000, help="of a simulated community")
    parser.add_argument("--travel", type=Path, help="test on this dump instead of simulations")
    parser.add_argument("--only", default="", help="run the worlds whose label holds this text")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.runs)
    if arguments.travel:
        site = earnest.load(arguments.travel)
        told("placebo scores", placebo_scores(site))
        told("shifted dates", shifted_dates(site))
        planted_in(site, seeds)
        return
    for label, world in simulated(arguments.users).items():
        if arguments.only in label:
            told(label, (judged(world(seed)).verdict for seed in seeds))


if __name__ == "__main__":
    main()
