"""From SOURCE and its options to a community."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from earnest.display import printable
from earnest.errors import InputError
from earnest.options.reading import LoadOptions, Selection

if TYPE_CHECKING:
    from earnest.community import Community


def community_at(
    source: Path, reading: LoadOptions, selection: Selection, *, warn: bool = True
) -> "Community":
    """Without `warn`, it is up to the command to say what was left out."""
    from earnest.sources import load

    given = list(map(str, selection.exclude)) if isinstance(selection.exclude, tuple) else []
    ids = [user for each in given for user in _ids(each)]
    community = load(source, **vars(reading)).select(**vars(selection) | {"exclude": ids})
    if ids:
        # The run is repeated from the same files, whose ids then need stand in no output.
        *earlier, own = community.provenance.selections
        own = {**own, "exclude": [Path(each).name if _is_file(each) else each for each in given]}
        community.provenance = replace(community.provenance, selections=(*earlier, own))
    if warn:
        warn_of(community)
    return community


def warn_of(community: "Community", *, quoting: bool = True) -> None:
    """Say on standard error what was left out of a source, so that nothing goes in silence."""
    provenance = community.provenance
    # Every dump has bots and deleted users; in someone's own tables, a skipped row is news.
    skips = () if provenance.platform == "stackexchange" else provenance.skips()
    for note in (*skips, *(provenance.notes if quoting else provenance.shareable_notes)):
        print(printable(f"Note: {note}"), file=sys.stderr)


def _is_file(given: str) -> bool:
    return "," not in given and os.path.isfile(given)  # noqa: PTH113 (a long id is no error)


def _ids(given: str) -> list[str]:
    from earnest.sources.plain.id_lists import read_ids

    if _is_file(given):
        return read_ids(Path(given))
    if given.lower().endswith((".txt", ".csv", ".tsv")):
        raise InputError(f"There is no file {given!r} of users to exclude.")
    return [user for user in given.split(",") if user.strip()]
