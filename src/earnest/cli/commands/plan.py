"""`earnest plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from earnest.cli.app import app
from earnest.cli.options import Seed, Workers
from earnest.cli.source import takes_community

if TYPE_CHECKING:
    from earnest.community import Community


@app.command()
@takes_community
def plan(
    community: "Community",
    action: Annotated[str, Option(help="The action that would earn the badge.")],
    threshold: Annotated[
        list[int] | None,
        Option(help="A count to consider. Repeat for more.", show_default="round numbers"),
    ] = None,
    lift: Annotated[float, Option(help="The rise that an experiment should detect.")] = 0.2,
    holdout: Annotated[float, Option(help="Share of members denied the badge in it.")] = 0.5,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also write the tables here.")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Plan a new badge: who would reach each threshold, and what a test of it would take."""
    from earnest.badges.planning import plan_badge
    from earnest.folders import publish
    from earnest.report import write_csv

    found = plan_badge(
        community, action, thresholds=threshold, lift=lift, holdout=holdout, seed=seed
    )
    if output is not None:
        with publish(output, kind="plan") as staging:
            for name in ("thresholds", "dropout", "experiments"):
                write_csv(getattr(found, name), staging / f"plan-{name}.csv")
    print(found)
