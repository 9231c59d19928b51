"""A rule's action that is made of several, as in `10*answer + 2*comment`."""

import re
from collections.abc import Collection
from typing import NamedTuple

_WEIGHTED = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*[*×](.+)")


class Term(NamedTuple):
    action: str
    points: float | None
    """For each such action, or for each unit of its `amount`."""


def terms_of(action: str, known: Collection[str] = ()) -> list[Term]:
    """Its parts, spelled as the `known` actions are. A known name is never taken apart."""
    spelling = {_plain(name): name for name in known}
    terms = []
    for part in [action] if _plain(action) in spelling else action.split("+"):
        weighted = None if _plain(part) in spelling else _WEIGHTED.fullmatch(part)
        name = _plain(weighted[2] if weighted else part)
        terms.append(Term(spelling.get(name, name), float(weighted[1]) if weighted else None))
    return terms


def unknown_part(action: str, known: Collection[str]) -> str | None:
    """The first of its parts that is not among the `known` actions."""
    return next((name for name, _ in terms_of(action, known) if name not in known), None)


def gives_points(action: str, known: Collection[str] = ()) -> bool:
    return any(points is not None for _, points in terms_of(action, known))


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
