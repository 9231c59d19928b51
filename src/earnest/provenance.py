"""Where a community came from, and what was left out on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from earnest.display import counted

Platform = Literal["stackexchange", "discourse", "plain"]


class Plain(str):
    """A note that quotes nothing of the user's: no id, cell, header, or name of a file."""


@dataclass(frozen=True)
class RowCount:
    """The rows of one input table: all that were `read`, and those `skipped`, by reason.

    The reasons are Earnest's own words, and never hold anything from the data.
    """

    read: int
    skipped: Mapping[str, int] = field(default_factory=dict)

    @property
    def reasons(self) -> str:
        """The skipped rows in words, as in `3 (no user), 1 (deleted)`."""
        return ", ".join(f"{rows:,} ({reason})" for reason, rows in self.skipped.items())


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """What a reader knows about its source, beyond the tables."""

    source: str = "data frames"
    """The name of the file or folder, without its path."""
    platform: Platform = "plain"
    rows: Mapping[str, RowCount] = field(default_factory=dict)
    """By the input table's lower-case name."""
    notes: tuple[str, ...] = ()
    """Sentences for the user: a missing table and what it limits, a file that looks cut off."""
    plain_notes: tuple[str, ...] = ()
    """Those of the notes that were made as `Plain`, and so are safe to share."""
    derived_actions: tuple[str, ...] = ()
    """The platform's actions that are not members' own activity. The data need not have each."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """What to know of any rule on an action (`reputation`), or at one total (`reputation 50`)."""
    read_in: str = "UTC"
    """The zone in which times with no offset were read: a bare date is its midnight there.

    Days are counted in `options["timezone"]`, which can differ for a dump or a store.
    """
    whole_history: bool = False
    """True where the source is known to reach back to the community's first day."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keyword arguments of `load` that were needed to read the source, as JSON values."""
    selections: tuple[Mapping[str, Any], ...] = ()
    """The keyword arguments of each call of `Community.select` since then, as JSON values."""

    def __post_init__(self) -> None:
        plain = (n for n in self.notes if isinstance(n, Plain) or n in self.plain_notes)
        object.__setattr__(self, "plain_notes", tuple(plain))

    @property
    def shareable_notes(self) -> tuple[str, ...]:
        """The plain notes, and how many others there are."""
        count = len(self.notes) - len(self.plain_notes)
        rest = f"{counted(count, 'more note')} may quote the data: see `earnest inspect`."
        return (*self.plain_notes, rest) if count else self.plain_notes

    def skips(self) -> list[str]:
        """A sentence for each table that had rows skipped."""
        return [
            f"Of {count.read:,} rows of {table}, skipped {count.reasons}."
            for table, count in self.rows.items()
            if count.skipped
        ]
