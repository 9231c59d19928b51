"""`earnest effort`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from earnest.cli.analyses import Pseudonyms, announce, checks_output, effort_options, takes
from earnest.cli.app import app
from earnest.cli.options import Cluster, Output, Seed, Workers
from earnest.cli.source import takes_community

if TYPE_CHECKING:
    from earnest.community import Community


@app.command()
@checks_output
@takes_community
@takes(effort_options, last=True)
def effort(
    community: "Community",
    *,
    output: Output,
    save: Annotated[
        bool, Option("--save", help="Also write effort.zip, which EffortResult.load opens.")
    ] = False,
    pseudonyms: Pseudonyms = False,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    **options: Any,
) -> None:
    """Score each post from 1 to 9 by its distance from its author's habitual vocabulary."""
    from earnest.studies.run import analyse_effort

    result = analyse_effort(community, seed=seed, workers=workers, cluster=cluster, **options)
    result.write(output, pseudonyms=pseudonyms, save=save)
    announce(result, output / "effort.csv")
