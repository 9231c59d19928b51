"""Where a community came from, and what was left out on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Platform = Literal["stackexchange", "discourse", "plain"]


@dataclass(frozen=True)
class RowCount:
    """The rows of one input table: all that were `read`, and those `skipped`, by reason."""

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
    whole_history: bool = False
    """True where the source is known to reach back to the community's first day."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keyword arguments of `load` that were needed to read the source, as JSON values."""
    selections: tuple[Mapping[str, Any], ...] = ()
    """The keyword arguments of each call of `Community.select` since then, as JSON values."""

    def skips(self) -> list[str]:
        """A sentence for each table that had rows skipped."""
        return [
            f"Of {count.read:,} rows of {table}, skipped {count.reasons}."
            for table, count in self.rows.items()
            if count.skipped
        ]
