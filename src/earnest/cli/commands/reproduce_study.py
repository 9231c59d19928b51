"""`earnest reproduce study`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from earnest.cli.app import reproduce
from earnest.cli.options import Output, Seed, Workers
from earnest.cli.paper import takes_paper_options
from earnest.cli.source import takes_community
from earnest.display import printable

if TYPE_CHECKING:
    from earnest.community import Community


@reproduce.command()
@takes_community
@takes_paper_options
def study(
    community: "Community",
    *,
    output: Output,
    badge: Annotated[str | None, Option(help="The badge to study.")] = None,
    action: Annotated[str | None, Option(help="The action that earns it.")] = None,
    threshold: Annotated[float | None, Option(help="How many of them.")] = None,
    features: Annotated[
        str, Option(help="paper (age, location, views, comments, votes) or default.")
    ] = "paper",
    seed: Seed = 0,
    workers: Workers = None,
    **options: Any,
) -> None:
    """The badge paper's section 7: its five methods and its analyses, on one badge."""
    from earnest.folders import check_writable
    from earnest.studies.badge_paper import reproduce_study

    check_writable(output)
    found = reproduce_study(
        community,
        badge,
        action=action,
        threshold=threshold,
        features=features,
        seed=seed,
        workers=workers,
        **options,
    )
    found.write(output)
    print(printable(found.describe()))
