"""`earnest demo`."""

from typing import Annotated

from typer import Option

from earnest.cli.analyses import announce, checks_output
from earnest.cli.app import app
from earnest.cli.options import Output, Seed, Workers


@app.command()
@checks_output
def demo(
    *,
    output: Output,
    cheaper: Annotated[
        bool, Option("--cheaper", help="Have the working badge buy cheaper comments.")
    ] = False,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Simulate a forum with one badge that works and one that does nothing, and report on it."""
    from earnest.studies.demo import run_demo

    result = run_demo(output, seed=seed, cheaper=cheaper, workers=workers)
    announce(result, output / "report.html")
