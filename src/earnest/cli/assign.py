"""The command that sets up an experiment."""

from pathlib import Path
from typing import Any

from earnest.cli.commands import OUTPUT, SOURCE, command
from earnest.cli.source import community_at
from earnest.display import printable
from earnest.options.experiments import AssignOptions
from earnest.options.reading import LoadOptions, Selection


@command(SOURCE, OUTPUT, options=AssignOptions, selection=Selection, reading=LoadOptions)
def assign(output: Path, options: AssignOptions, **source: Any) -> None:
    """Deal members into the arms of an experiment, and say how long to run it."""
    from earnest.studies import assigning

    found = assigning.assign(community_at(**source), **vars(options))
    found.write(output)
    print(
        printable(
            f"{found!r}\n\nWrote the arms to {output / 'users.csv'}. Keep that folder, and read "
            f"out any later export with\n  earnest report EXPORT --experiment {output} "
            "--badge NAME -o results"
        )
    )
