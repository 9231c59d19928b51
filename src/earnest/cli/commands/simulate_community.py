"""`earnest simulate community`."""

import inspect
from dataclasses import fields
from typing import Annotated, Any

from typer import Option

from earnest.cli.app import simulate
from earnest.cli.options import Output
from earnest.display import printable
from earnest.simulate.conditions import Conditions


def community(*, output: Output, **conditions: Any) -> None:
    """Simulate a bursty community with a badge, and plant an effect in it with --share."""
    from earnest.execution import step
    from earnest.simulate import simulate_community

    with step("Simulating"):
        simulation = simulate_community(**conditions)
        simulation.write(output)
    truth = simulation.truth.filter(badge=conditions["badge"])
    holders = truth.filter("holder")
    print(
        printable(
            f"Wrote {truth.height:,} members to {output}. {holders.height:,} hold "
            f"{conditions['badge']}, which moved {holders['moved'].sum():,} of them: see truth.csv."
        )
    )


# Every condition is an option, described where it is defined.
_options = [
    *list(inspect.signature(community).parameters.values())[:-1],
    *(
        inspect.Parameter(
            each.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=Conditions.defaults()[each.name],
            annotation=Annotated[each.type, Option(help=each.metadata["help"])],
        )
        for each in fields(Conditions)
    ),
]
community.__signature__ = inspect.Signature(_options)  # type: ignore[attr-defined]
community.__annotations__ = {each.name: each.annotation for each in _options}
simulate.command()(community)
