"""`earnest simulate`."""

from pathlib import Path
from typing import Any

import click

from earnest.cli.commands import OUTPUT, command
from earnest.display import printable
from earnest.execution import step
from earnest.simulate.conditions import Conditions, PaperConditions


@command(OUTPUT, conditions=Conditions)
def community(output: Path, conditions: Conditions) -> None:
    """Simulate a bursty community with a badge, and plant an effect in it with --share."""
    from earnest.simulate import simulate_community

    with step("Simulating"):
        simulation = simulate_community(**vars(conditions))
    truth = simulation.truth.filter(badge=conditions.badge)
    _finish(simulation, output, "members", truth.height, truth.filter("holder"), conditions.badge)


@command(OUTPUT, conditions=PaperConditions)
def paper(output: Path, conditions: PaperConditions) -> None:
    """Simulate the badge paper's users, who act as steady Poisson processes."""
    from earnest.simulate.paper import BADGE, simulate_paper

    simulation = simulate_paper(**vars(conditions))
    holders = simulation.truth.join(simulation.community.awards.collect(), on="user")
    _finish(simulation, output, "users", conditions.users, holders, BADGE)


def _finish(simulation: Any, output: Path, noun: str, count: int, holders: Any, badge: str) -> None:
    simulation.write(output)
    held = f"{holders.height:,} hold {badge}, which moved {holders['moved'].sum():,} of them"
    print(printable(f"Wrote {count:,} {noun} to {output}. {held}: see truth.csv."))


group = click.Group(
    "simulate", [community, paper], help="Write a community whose truth is known, as plain tables."
)
