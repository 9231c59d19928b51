"""`earnest reproduce figures`."""

from typing import Annotated

from typer import Option

from earnest.cli.app import reproduce
from earnest.cli.options import Output, Seed, Workers


@reproduce.command()
def figures(
    *,
    output: Output,
    figure: Annotated[
        list[int] | None, Option(help="2, 3 or 4. May be repeated.", show_default="all three")
    ] = None,
    repeats: Annotated[int, Option(help="Simulations of each setting.")] = 20,
    users: Annotated[int, Option(help="Users in each simulation.")] = 1000,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """The badge paper's Figures 2 to 4, with the default method beside its five."""
    from earnest.studies.badge_paper import Reproduction, reproduce_figures

    Reproduction.check_writable(output)
    reproduction = reproduce_figures(
        figures=figure or (), repeats=repeats, users=users, seed=seed, workers=workers
    )
    reproduction.write(output)
    print(reproduction.describe())
