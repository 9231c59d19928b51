"""`earnest import`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from earnest.cli.app import app
from earnest.cli.options import Cluster, Workers
from earnest.cli.source import takes_source, warn_of
from earnest.display import printable


@app.command("import")
@takes_source
def import_(
    source: Path,
    reading: dict[str, Any],
    store: Annotated[Path, Option("--output", "-o", metavar="STORE", help="Folder to write.")],
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Convert a source once, to analyse it many times."""
    from earnest.sources import import_source

    provenance = import_source(
        source, store, workers=workers, cluster=cluster, **reading
    ).provenance
    warn_of(provenance)
    print(printable(f"Imported {provenance.source} into {store}."))
    for table, count in provenance.rows.items():
        skipped = f"; skipped {count.reasons}" if count.skipped else ""
        print(f"  {table}: read {count.read:,}{skipped}")
