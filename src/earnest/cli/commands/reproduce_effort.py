"""`earnest reproduce effort`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from earnest.cli.app import reproduce
from earnest.cli.options import Cluster, Output, Seed, Workers
from earnest.cli.source import takes_community

if TYPE_CHECKING:
    from earnest.community import Community


@reproduce.command()
@takes_community
def effort(
    community: "Community",
    *,
    output: Output,
    preset: Annotated[
        list[str] | None, Option(help="paper or default.", show_default="both")
    ] = None,
    period: Annotated[str, Option(help="day, week, month, quarter or year.")] = "month",
    language: Annotated[str, Option(help="Picks the stemmer and stop words.")] = "english",
    sweeps: Annotated[int | None, Option(help="Gibbs sweeps in each chain.")] = None,
    chains: Annotated[int | None, Option(help="Independent chains.")] = None,
    shuffles: Annotated[int, Option(min=0, help="Controls with the texts shuffled.")] = 3,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """The effort paper's Table 1 for JET and αJET, with effect sizes and a shuffled control."""
    from earnest.folders import check_writable
    from earnest.studies.effort_paper import FILES, KIND, reproduce_effort

    check_writable(output, FILES, kind=KIND)
    found = reproduce_effort(
        community,
        presets=preset or (),
        period=period,
        language=language,
        sweeps=sweeps,
        chains=chains,
        shuffles=shuffles,
        seed=seed,
        workers=workers,
        cluster=cluster,
    )
    found.write(output)
    print(found.describe())
