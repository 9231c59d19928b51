"""The result of `assign`: who is in which arm, how to deal newcomers, and how long to run."""

import json
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from earnest.badges.designs.experiment.dealing import Protocol
from earnest.badges.designs.experiment.sizing import shortest
from earnest.badges.events.roster import roster_of
from earnest.badges.outcomes import ACTIONS, RETENTION
from earnest.community import Community
from earnest.display import counted
from earnest.errors import InputError
from earnest.folders import Place, folder_at, publish
from earnest.report.result import Result
from earnest.report.spreadsheet import write_csv
from earnest.report.words import aligned

ARMS, PROTOCOL, FORMAT = "users.csv", "experiment.json", 1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Assignment(Result):
    """An experiment, ready to start."""

    protocol: Protocol
    users: pl.DataFrame
    """A users table of those dealt, with `arm` and `entered`."""
    balance: pl.DataFrame
    """Each `arm` and its `members`; for the last 90 days, those `active` and `recent` actions."""
    sizes: pl.DataFrame
    """What each length of experiment would show, as `size_experiment` gives it."""
    action: str | None

    def summary(self) -> pl.DataFrame:
        return self.balance

    def arms(self, later: Community) -> pl.DataFrame:
        """The `user`, `arm` and `entered` of everyone, with the newcomers in a later export."""
        return self.protocol.with_newcomers(self.users, roster_of(later))

    def describe(self) -> str:
        start, recent = self.protocol.start, "Actions\neach"
        headings = "\nArm", "\nMembers", "Active in the\nlast 90 days", recent
        table = self.balance.rename(dict(zip(self.balance.columns, headings, strict=True)))
        return "\n".join(
            [
                f"Dealt {counted(len(self.users), 'member')} into arms. From {start:%Y-%m-%d}, "
                "offer the badge to all but the holdout.",
                "",
                *aligned(table, **{recent: ",.2f"}),
                "",
                self._newcomers(),
                "",
                *self._sizes(),
                self._length(),
            ]
        )

    def write(self, directory: Place) -> None:
        """Save `users.csv`, `experiment.json` and `sizes.csv`, but never over another deal."""
        folder = folder_at(directory)
        with publish(folder, kind="experiment") as staging:
            write_csv(self.users, staging / ARMS)
            write_csv(self.sizes, staging / "sizes.csv")
            (staging / PROTOCOL).write_text(json.dumps(self._saved(), indent=2), encoding="utf-8")
            if (folder / PROTOCOL).exists() and any(
                old.exists() and old.read_bytes() != (staging / old.name).read_bytes()
                for old in (folder / ARMS, folder / PROTOCOL)
            ):
                raise InputError(
                    f"{folder} holds another deal, which a running experiment cannot be read "
                    "without. Name another folder, or delete that one if it never started."
                )

    def _saved(self) -> dict[str, Any]:
        protocol, after = self.protocol, self.protocol.newcomers_after
        rule = {"rule": self._newcomers(), "bounds": protocol.bounds}
        return {
            "format": FORMAT,
            "arms": [{"arm": arm, "part": part} for arm, part in protocol.arms.items()],
            "salt": protocol.salt,
            "start": protocol.start.isoformat(),
            "weeks": protocol.weeks,
            "newcomers": after and {"arrived_after": after.isoformat(), **rule},
        }

    def _newcomers(self) -> str:
        protocol = self.protocol
        if protocol.newcomers_after is None:
            return "Newcomers stay out of the experiment."
        *bounded, (last, _) = protocol.bounds.items()
        arms = "".join(f"under {bound} is {arm}, " for arm, bound in bounded)
        return (
            f"For each newcomer, take the SHA-256 of '{protocol.salt}' followed by their id, and "
            f"read its first 8 hex digits as a number: {arms}and the rest are {last}."
        )

    def _sizes(self) -> list[str]:
        lines = [size_in_words(row, self.action) for row in shortest(self.sizes).to_dicts()]
        if unsized := [name for name in (ACTIONS, RETENTION) if name not in self.sizes["outcome"]]:
            lines.append(f"The data are too short or too quiet to size {' or '.join(unsized)}.")
        return lines

    def _length(self) -> str:
        weeks = self.protocol.weeks
        if weeks is None:
            return (
                "It has no planned end. Fixing one now, with --weeks, would let the last reading "
                "show smaller changes."
            )
        last = self.protocol.start + timedelta(weeks=weeks, days=-1)
        rows = self.sizes.filter(weeks=weeks).to_dicts()
        shown = ", ".join(f"{_change(row, 'detectable')} in {row['outcome']}" for row in rows)
        return (
            f"Run it for {counted(weeks, 'week')}, through {last:%Y-%m-%d}"
            + f", to show a rise of {shown}" * bool(shown)
            + ". You may read it out as often as you like before then."
        )


def size_in_words(size: dict[str, Any], action: str | None = None) -> str:
    """A row of `shortest`."""
    what = f"{size['outcome']} (now {size['baseline']:.1%})"
    if size["outcome"] == ACTIONS:
        what = f"'{action}' actions" if action else ACTIONS
    rise, weeks = f"A rise of {_change(size, 'change')} in {what}", counted(size["weeks"], "week")
    if size["members"] >= size["members_needed"]:
        return f"{rise} would show in {weeks}, four times in five."
    return (
        f"{rise} needs {size['members_needed']:,} members for {weeks}. The {size['members']:,} at "
        f"hand would show {_change(size, 'detectable')}."
    )


def _change(size: dict[str, Any], name: str) -> str:
    if size["outcome"] == ACTIONS:
        return f"{size[name] / size['baseline']:.0%}"
    return f"{100 * size[name]:.1f} points"
