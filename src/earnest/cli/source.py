"""From SOURCE and its options to a community."""

import sys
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

    given = selection.exclude if isinstance(selection.exclude, tuple) else ()
    ids = [user for each in given for user in _ids(str(each))]
    community = load(source, **vars(reading)).select(**vars(selection) | {"exclude": ids})
    if warn:
        warn_of(community)
    return community


def warn_of(community: "Community") -> None:
    """Say on standard error what was left out of a source, so that nothing goes in silence."""
    provenance = community.provenance
    # Every dump has bots and deleted users; in someone's own tables, a skipped row is news.
    skips = () if provenance.platform == "stackexchange" else provenance.skips()
    for note in (*skips, *provenance.notes):
        print(printable(f"Note: {note}"), file=sys.stderr)


def _ids(given: str) -> list[str]:
    from earnest.sources.plain.id_lists import read_ids

    if "," not in given and Path(given).is_file():
        return read_ids(Path(given))
    if given.lower().endswith((".txt", ".csv", ".tsv")):
        raise InputError(f"There is no file {given!r} of users to exclude.")
    return [user for user in given.split(",") if user.strip()]
