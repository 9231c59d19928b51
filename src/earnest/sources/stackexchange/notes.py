"""What a user should know about a dump before trusting its results."""

from collections.abc import Collection, Mapping

from earnest.display import listed
from earnest.provenance import Plain
from earnest.sources.stackexchange.layout import COMMENTS, HISTORY, POSTS
from earnest.sources.stackexchange.members import Dump
from earnest.sources.stackexchange.tally import Tally

_WITHOUT = {
    "Posts": "questions, answers and edits cannot be traced, and effort cannot be measured",
    "Comments": "the badges for comments cannot be tested",
    "PostHistory": "edits cannot be traced, and the badges for them cannot be tested",
    "Users": "join dates and profiles are unknown, as are members who never acted",
    "Badges": "awards are inferred from the rules, and cannot be checked against the record",
    "Votes": "the badges that votes bring cannot be dated or tested",
}
_EXPORT_LIMIT = 50_000
_EARLY_ID = 1_000  # deletions leave no site's first id anywhere near this


def notes_on(
    dump: Dump, tallies: Mapping[str, Tally], filled: Collection[str], unknown: Collection[str]
) -> tuple[str, ...]:
    """`filled` names the tables and columns with values; `unknown`, the badges with no rule."""
    notes = [f"The dump has no {t}, so {loss}." for t, loss in _WITHOUT.items() if t not in filled]
    if "Posts" in filled and "Posts.Body" not in filled:
        notes.append("Posts has no Body, so effort cannot be measured.")
    for member in {member.table: member for member in dump.members}.values():
        tally = tallies[member.table.name]
        if not member.is_xml and tally.count.read and not tally.count.read % _EXPORT_LIMIT:
            notes.append(
                f"{member.table.name} has exactly {tally.count.read:,} rows, and Stack Exchange's "
                f"Data Explorer returns {_EXPORT_LIMIT:,} at most, so it is probably cut off. "
                "Export it in pages, as numbered files: repeated rows do no harm."
            )
        if unreadable := sum(n for why, n in tally.skipped.items() if why.startswith("unreadable")):
            notes.append(f"{member.table.name}: left out {unreadable:,} of its rows as unreadable.")
    notes += [
        f"{table} starts at an Id over {_EARLY_ID:,}, so it may lack the site's early rows."
        for table in begins_late(dump, tallies)
    ]
    notes = [*dump.notes, *map(Plain, notes)]
    if unknown:
        notes.append(
            f"The catalogue has no rule for {listed(sorted(unknown), 5)}. If the site translates "
            "the names of its badges, or these are new, give their rules with --catalogue."
        )
    return tuple(notes)


def on_balance(unbalanced: int, posts: int, filled: Collection[str]) -> list[str]:
    """A whole dump's votes add up to the score of nearly every post."""
    if "Votes" not in filled or unbalanced <= 0.05 * posts:
        return []
    note = f"The votes do not add up to the score of {unbalanced:,} of the {posts:,} posts."
    return [Plain(f"{note} If Votes is not whole, running scores and reputation are wrong.")]


def begins_late(dump: Dump, tallies: Mapping[str, Tally]) -> list[str]:
    """The tables of actions that someone has exported to CSV from partway through."""
    tables = [
        m.table for m in dump.members if not m.is_xml and m.table in (POSTS, COMMENTS, HISTORY)
    ]
    filled = [table.name for table in tables if tallies[table.name].filled]
    return [name for name in dict.fromkeys(filled) if tallies[name].lowest_id > _EARLY_ID]
