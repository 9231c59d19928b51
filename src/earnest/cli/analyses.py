"""The options of the badge and effort analyses, shared by every command that runs one."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from earnest.badges.settings import Settings
from earnest.cli.signatures import Command, parameters_of, with_parameters
from earnest.display import printable

if TYPE_CHECKING:
    from earnest.studies.findings import CommunityResult


Pseudonyms = Annotated[
    bool, Option("--pseudonyms", help="Replace users' and posts' ids by random ones everywhere.")
]
WindowTable = Annotated[
    bool, Option("--window-table", help="Also write everyone's award and placebo windows.")
]


def _help(metavar: str, text: str, **more: Any) -> Any:
    return Option(metavar=metavar, help=text, **more)


def badge_options(
    badge: Annotated[
        list[str] | None, _help("NAME", "A badge to test. Repeatable.", show_default="all")
    ] = None,
    action: Annotated[
        str | None, _help("NAME", "With --threshold: test that action's count, badge or not.")
    ] = None,
    threshold: Annotated[float | None, _help("N", "How many of the action earn it.")] = None,
    kind: Annotated[
        str | None, _help("KIND", "The kind of rule: count, repeating, streak or sum.")
    ] = None,
    method: Annotated[
        str,
        _help(
            "METHOD",
            "placebo, or the badge paper's poisson, chi2, bootstrap, two-phase-chi2 or "
            "two-phase-bootstrap.",
        ),
    ] = "placebo",
    features: Annotated[
        str, _help("SET", "default (earlier behaviour) or paper (age, location, views, votes).")
    ] = "default",
    window: Annotated[
        int | None, _help("N", "Actions on each side of the award.", show_default="by threshold")
    ] = None,
    horizon: Annotated[
        float, _help("DAYS", "Count extra actions up to this long after the award.")
    ] = Settings.horizon,
    negligible: Annotated[
        float, _help("SHARE", "The verdict is no-effect where surely fewer were moved.")
    ] = Settings.negligible,
) -> None:
    """The options of `badge_influence`, for `takes`."""


def effort_options(
    model: Annotated[
        Literal["ajet", "jet", "astan", "stan"],
        Option(help="Habits per author (a-) or in common; with topics (jet) or without (stan)."),
    ] = "ajet",
    preset: Annotated[
        Literal["default", "paper"], Option(help="paper: the effort paper to the letter.")
    ] = "default",
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"],
        Option(help="Habits come from earlier periods of this length."),
    ] = "month",
    language: Annotated[
        str, _help("NAME", "For stemming and stop words: a name, a code, or none.")
    ] = "english",
    comments: Annotated[bool, Option("--comments", help="Score the comments too.")] = False,
    topics: Annotated[int, _help("N", "Primary topics.")] = 5,
    memory: Annotated[
        int | None, _help("N", "Earlier periods that the paper's preset uses.", show_default="3")
    ] = None,
    sweeps: Annotated[
        int | None, _help("N", "Gibbs sweeps in each chain.", show_default="by preset")
    ] = None,
    chains: Annotated[
        int | None, _help("N", "Independent chains.", show_default="by preset")
    ] = None,
    shuffles: Annotated[
        int, _help("N", "Refits on shuffled texts, as the hypotheses' control.", min=0)
    ] = 1,
    checkpoint: Annotated[
        Path | None, _help("FILE", "Save the sampler's progress here, and resume from it.")
    ] = None,
) -> None:
    """The options of `contribution_effort`, for `takes`."""


def takes(*groups: Command, last: bool = False) -> Callable[[Command], Command]:
    """Add the parameters of `groups` to a command, which receives them in its `**options`.

    `last` hides that parameter, where no decorator above will add more.
    """

    def add(command: Command) -> Command:
        *own, rest = parameters_of(command)
        more = [each for group in groups for each in parameters_of(group)]
        return with_parameters(command, [*own, *more] if last else [*own, *more, rest])

    return add


def checks_output(command: Command) -> Command:
    """Refuse a folder that could not take the results, before any time goes into the source."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        from earnest.report.output import check_output

        choices = {name: arguments.get(name, False) for name in ("pseudonyms", "save")}
        check_output(arguments["output"], command.__name__, **choices)
        command(**arguments)

    return run


def announce(result: "CommunityResult", first: Path) -> None:
    """Print the findings, and the file to open first."""
    print(printable(f"{result.describe()}\n\nWrote {first} and the tables beside it."))
