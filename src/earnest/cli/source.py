"""From SOURCE and its options to a community."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earnest.display import printable
from earnest.errors import InputError
from earnest.options.reading import LoadOptions, Selection
from earnest.provenance import Provenance

if TYPE_CHECKING:
    from earnest.community import Community
    from earnest.sources.several import Communities

# As text, since a Path would spoil an address.
SOURCES = click.Argument(["sources"], nargs=-1, required=True, metavar="SOURCE...")


def community_at(
    source: str | Path, reading: LoadOptions, selection: Selection, *, warn: bool = True
) -> "Community":
    """Without `warn`, it is up to the command to say what was left out."""
    from earnest.sources import load
    from earnest.sources.several import recalling

    ids, given = _excluded(selection)
    community = load(source, **_keywords(reading)).select(**vars(selection) | {"exclude": ids})
    if ids:
        recalling(community, given)
    if warn:
        warn_of(community)
    return community


def communities_at(
    sources: Sequence[str], reading: LoadOptions, selection: Selection
) -> "Communities":
    from earnest.sources import load

    ids, given = _excluded(selection)
    communities = load(list(sources), **_keywords(reading)).select(
        **vars(selection) | {"exclude": ids}
    )
    return communities.recalling(given) if ids else communities


def warn_of(community: "Community", *, quoting: bool = True) -> None:
    """Say on standard error what was left out of a source, so that nothing goes in silence."""
    tell_notes(community.provenance, "Note", quoting=quoting)


def tell_notes(provenance: Provenance, label: str, *, quoting: bool) -> None:
    # Every dump has bots and deleted users; in someone's own tables, a skipped row is news.
    skips = () if provenance.platform == "stackexchange" else provenance.skips()
    for note in (*skips, *(provenance.notes if quoting else provenance.shareable_notes)):
        print(printable(f"{label}: {note}"), file=sys.stderr)


def _keywords(reading: LoadOptions) -> dict[str, Any]:
    """A store keeps its own time zone unless one is typed, though that be the default."""
    typed = click.get_current_context().params
    return {
        name: value for name, value in vars(reading).items() if typed.get(name) not in (None, ())
    }


def _excluded(selection: Selection) -> tuple[list[str], list[str]]:
    """The ids, and the same as they were given, with files by their names."""
    given = list(map(str, selection.exclude)) if isinstance(selection.exclude, tuple) else []
    ids = [user for each in given for user in _ids(each)]
    return ids, [Path(each).name if _is_file(each) else each for each in given]


def _is_file(given: str) -> bool:
    return "," not in given and os.path.isfile(given)  # noqa: PTH113 (a long id is no error)


def _ids(given: str) -> list[str]:
    from earnest.sources.plain.id_lists import read_ids

    if _is_file(given):
        return read_ids(Path(given))
    if given.lower().endswith((".txt", ".csv", ".tsv")):
        raise InputError(f"There is no file {given!r} of users to exclude.")
    return [user for user in given.split(",") if user.strip()]
