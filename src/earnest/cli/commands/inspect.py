"""`earnest inspect`."""

from functools import partial
from typing import TYPE_CHECKING

from earnest.cli.app import app
from earnest.cli.options import Cluster, Workers
from earnest.cli.source import takes_community

if TYPE_CHECKING:
    from earnest.community import Community


@app.command()
@partial(takes_community, warn=False)
def inspect(community: "Community", workers: Workers = None, cluster: Cluster = None) -> None:
    """Say what a source holds, which badges it can test, and what it lacks."""
    from earnest.studies import inspection

    print(inspection.inspect(community))
