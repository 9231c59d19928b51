"""`earnest badges`."""

from typing import TYPE_CHECKING, Any

from earnest.cli.analyses import (
    Pseudonyms,
    WindowTable,
    announce,
    badge_options,
    checks_output,
    takes,
)
from earnest.cli.app import app
from earnest.cli.options import Cluster, Output, Seed, Workers
from earnest.cli.paper import takes_paper_options
from earnest.cli.source import takes_community

if TYPE_CHECKING:
    from earnest.community import Community


@app.command()
@checks_output
@takes_community
@takes_paper_options
@takes(badge_options)
def badges(
    community: "Community",
    *,
    output: Output,
    pseudonyms: Pseudonyms = False,
    window_table: WindowTable = False,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    **options: Any,
) -> None:
    """Say whether badges changed what members did, for whom, and by how much."""
    from earnest.studies.run import analyse_badges

    names = options.pop("badge") or None
    result = analyse_badges(
        community, names, seed=seed, workers=workers, cluster=cluster, **options
    )
    result.write(output, pseudonyms=pseudonyms, window_table=window_table)
    announce(result, output / "badges.csv")
