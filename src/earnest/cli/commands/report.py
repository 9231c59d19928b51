"""`earnest report`."""

from typing import TYPE_CHECKING, Any

from earnest.cli.analyses import (
    Pseudonyms,
    WindowTable,
    announce,
    badge_options,
    checks_output,
    effort_options,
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
@takes(badge_options, effort_options)
def report(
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
    """Test every badge, measure effort, and write report.html with all the tables."""
    from earnest.studies.run import analyse

    names = options.pop("badge") or None
    result = analyse(community, names, seed=seed, workers=workers, cluster=cluster, **options)
    result.write(output, pseudonyms=pseudonyms, window_table=window_table)
    announce(result, output / "report.html")
