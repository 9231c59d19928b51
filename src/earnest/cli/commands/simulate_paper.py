"""`earnest simulate paper`."""

from typing import Annotated

from typer import Option

from earnest.cli.app import simulate
from earnest.cli.options import Output, Seed
from earnest.display import printable


@simulate.command()
def paper(
    *,
    output: Output,
    users: Annotated[int, Option(help="Half hold the badge; half have features only.")] = 1000,
    delta_rate: Annotated[
        float, Option(help="Δλ: moved users act 2Δλ times a day more before the award than after.")
    ] = 1.0,
    delta_features: Annotated[
        float, Option(help="Δx: standard deviations between their features and the others'.")
    ] = 1.0,
    share: Annotated[float, Option(help="π: the share of users whom the badge moves.")] = 0.5,
    trend: Annotated[float, Option(help="A: every rate is multiplied by 1 + A × days.")] = 0.0,
    seed: Seed = 0,
) -> None:
    """Simulate the badge paper's users, who act as steady Poisson processes."""
    from earnest.simulate.paper import BADGE, simulate_paper

    simulation = simulate_paper(
        users=users,
        delta_rate=delta_rate,
        delta_features=delta_features,
        share=share,
        trend=trend,
        seed=seed,
    )
    simulation.write(output)
    holders = simulation.truth.join(simulation.community.awards.collect(), on="user")
    print(
        printable(
            f"Wrote {users:,} users to {output}. {holders.height:,} hold {BADGE}, which moved "
            f"{holders['moved'].sum():,} of them: see truth.csv."
        )
    )
