"""The sources of a pooled run, and what became of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from earnest.display import quoted
from earnest.provenance import Provenance

_SIZES = ("users", "actions", "awards", "posts", "comments")


@dataclass(frozen=True, kw_only=True)
class Listed:
    name: str
    provenance: Provenance = field(default_factory=Provenance)
    sizes: Mapping[str, int] = field(default_factory=dict)
    error: str | None = None
    """Why it was left out."""
    is_source: bool = True
    """False for a badge that was asked for, and that no community has."""
    folder: str | None = None
    """Where its own tables were written."""


def failures_in_words(listed: Iterable[Listed]) -> list[str]:
    return [
        f"{quoted(each.name, 200)} was left out. " * each.is_source + each.error
        for each in listed
        if each.error
    ]


def sources_table(listed: Iterable[Listed]) -> pl.DataFrame:
    """`communities.csv`."""
    schema = dict.fromkeys(("community", "folder", "error"), pl.String())
    rows = [
        {"community": each.name, "folder": each.folder, "error": each.error, **each.sizes}
        for each in listed
        if each.is_source
    ]
    return pl.DataFrame(rows, schema | dict.fromkeys(_SIZES, pl.Int64()))


def in_number(count: int) -> str:
    return "1 community" if count == 1 else f"{count:,} communities"
