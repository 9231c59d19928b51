"""A first look at a community: what its data hold, and what they can answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from textwrap import fill

import polars as pl

from earnest.badges import testability
from earnest.community import Community
from earnest.display import Summarised, listed
from earnest.provenance import Provenance
from earnest.schema import TIME, USERS

# An account stands out if it did this much of one action, and far more than the keenest people.
_BOT_SHARE, _BOT_ACTIONS, _BOT_LEAD, _KEENEST = 0.05, 100, 10, 20
_SHOWN = 8
_WIDTH = 100


@dataclass(frozen=True, kw_only=True, repr=False)
class Inspection(Summarised):
    """What `inspect` found. It prints as an account in words."""

    provenance: Provenance
    since: datetime | None
    tables: pl.DataFrame
    """Each table that has rows: `table`, `count`, and its `first` and `last` time."""
    actions: pl.DataFrame
    """Each kind of action: `action`, `count`, `users`, `first`, `last`."""
    badges: pl.DataFrame
    """Each badge: `holders`, `usable`, `design`, `detectable_share`, and if untestable `reason`."""
    dominant: pl.DataFrame
    """Accounts that may be bots: `user`, `action`, `count`, `share`."""
    advice: tuple[str, ...]
    """What to add to the data, and what that would allow."""

    def summary(self) -> pl.DataFrame:
        """One row per badge: whether it can be tested, and how small an effect would show."""
        return self.badges

    def describe(self) -> str:
        sections = {
            f"Found in {self.provenance.source}": _aligned(self.tables) + self._since(),
            "Actions": _aligned(self.actions.head(30)),
            "Left out, and other notes": _points(
                [*self.provenance.skips(), *self.provenance.notes]
            ),
            "Badges that can be tested": self._testable(),
            "Badges that cannot": self._untestable(),
            "To test more": _points(self.advice),
            "Accounts that may be bots": self._bots(),
        }
        return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)

    def _since(self) -> list[str]:
        if self.since is None:
            return []
        return [f"  Rows before {self.since:%Y-%m-%d %H:%M} UTC count as history, and no more."]

    def _testable(self) -> list[str]:
        testable = self.badges.filter(pl.col("reason").is_null())
        if testable.is_empty():
            return ["  None."]
        smallest = pl.col("detectable_share").map_elements("{:.0%}".format, pl.String)
        lines = _aligned(testable.select("badge", "holders", "usable", "design", detects=smallest))
        if testable["detectable_share"].count():
            lines.append("  Detects: the smallest share of holders moved that would usually show.")
        return lines

    def _untestable(self) -> list[str]:
        groups = (
            self.badges.drop_nulls("reason")
            .group_by(cause=pl.col("reason").str.replace(r" \(\d[^)]*\)", ""))
            .agg(
                pl.col("badge").sort_by("holders", "badge", descending=[True, False]),
                pl.sum("holders"),
            )
            .sort("holders", "cause", descending=[True, False])
        )
        points = [f"{listed(names, 4)}: {cause}" for cause, names, _ in groups.head(_SHOWN).rows()]
        if rest := groups["badge"].list.len().slice(_SHOWN).sum():
            points.append(
                f"{rest:,} more, with fewer holders: `earnest badges` gives every reason."
            )
        return _points(points)

    def _bots(self) -> list[str]:
        if self.dominant.is_empty():
            return []
        share = pl.col("share").map_elements("{:.0%}".format, pl.String)
        ids = ",".join(self.dominant["user"].unique(maintain_order=True))
        hint = f"  A very keen person looks the same. Leave out any bot, as in --exclude {ids}"
        return [*_aligned(self.dominant.with_columns(share)), hint]


def inspect(community: Community) -> Inspection:
    """Say what a community's data hold, which badges they can test, and what they lack."""
    badges = testability(community)
    actions, dominant = _activity(community)
    return Inspection(
        provenance=community.provenance,
        since=community.since,
        tables=_tables(community),
        actions=actions,
        badges=badges,
        dominant=dominant,
        advice=tuple(_advice(community, badges)),
    )


def _tables(community: Community) -> pl.DataFrame:
    rows = []
    for name, size in community.sizes().items():
        table = community.tables[name]
        if size and name != "profiles":
            timed = "time" in table.collect_schema()
            span = table.select(first=pl.min("time"), last=pl.max("time")) if timed else None
            rows.append((name, size, *((None, None) if span is None else span.collect().row(0))))
    schema = {"table": pl.String(), "count": pl.Int64(), "first": TIME, "last": TIME}
    return pl.DataFrame(rows, schema, orient="row")


def _activity(community: Community) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each action's totals, and the accounts that dominate one."""
    count = pl.col("count")
    each = (
        community.actions.group_by("action", "user")
        .agg(count.cast(pl.Int64).sum(), first=pl.min("time"), last=pl.max("time"))
        .collect()
    )
    totals = each.group_by("action").agg(
        count.sum(), users=pl.len(), first=pl.min("first"), last=pl.max("last")
    )
    keen = count.top_k(_KEENEST).median().over("action")
    dominant = (
        each.with_columns(share=count / count.sum().over("action"))
        .filter(pl.col("share") >= _BOT_SHARE, count >= _BOT_ACTIONS, count >= _BOT_LEAD * keen)
        .select("user", "action", "count", "share")
    )
    return (
        totals.sort("count", "action", descending=[True, False]),
        dominant.sort("share", "action", "user", descending=[True, False, False]),
    )


def _advice(community: Community, badges: pl.DataFrame) -> Iterator[str]:
    """What the owner of the data could add. A dump's owner can add only its missing tables."""
    if community.provenance.platform == "stackexchange":
        return
    users = community.users.select(pl.all().count()).collect().row(0, named=True)
    rules = community.badges.collect()
    if not community.has("actions"):
        yield "Add `actions` (user, time, action): every test of a badge rests on them."
    if badges.is_empty():
        yield (
            "Add `badges` (badge, action, threshold) to test badges. Without it, ask about any "
            "threshold with --action and --threshold."
        )
    elif ruleless := sorted(set(badges["badge"]) - set(rules["badge"])):
        yield f"Add the action and threshold of {listed(ruleless, 4)} to `badges`."
    if not community.has("awards"):
        yield "Add `awards` (user, badge, time), to profile every badge and check its rule."
    if not (community.provenance.whole_history or users["joined"] or users["prior_count"]):
        yield "Add `joined` or `prior_count` to `users`, to show whose count is known."
    if rules.height and not rules["introduced"].count():
        yield "Add `introduced` to `badges`: a launch within the data can test a first-time badge."
    if badges["reason"].count() and not users["arm"]:
        yield "Hold a badge back from a random group, marked by `arm` in `users`, to test any rule."
    if not community.posts.select(pl.col("text").is_not_null().any()).collect().item():
        yield "Add `posts` with their text, to measure effort."
    if users.keys() == USERS.keys() and not badges.is_empty():
        yield "Add further columns to `users`, to learn more about who is moved."


def _points(sentences: Iterable[str]) -> list[str]:
    return [
        fill(each, _WIDTH, initial_indent="  - ", subsequent_indent="    ") for each in sentences
    ]


def _aligned(frame: pl.DataFrame) -> list[str]:
    """A table as lines of text, with numbers to the right and times as dates."""
    if frame.is_empty():
        return []
    columns = []
    for column in frame:
        form = (
            "{:,}" if column.dtype.is_numeric() else "{:%Y-%m-%d}" if column.dtype == TIME else "{}"
        )
        cells = [column.name, *("" if cell is None else form.format(cell) for cell in column)]
        justify = str.rjust if column.dtype.is_numeric() else str.ljust
        columns.append([justify(cell, max(map(len, cells))) for cell in cells])
    return [("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True)]
