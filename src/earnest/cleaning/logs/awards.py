"""Which of a log's events are awards, and which of their fields names the badge."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice, permutations

import polars as pl

from earnest.cleaning.columns import key
from earnest.cleaning.logs.layout import best_named
from earnest.cleaning.paths import extract, fields_in, roots
from earnest.cleaning.raw import RawTable

_PRIZE = re.compile(r"(badge|achievement|troph(y|ie)|medal|award)s?")
_GAINING = re.compile(
    r"(earn|award|unlock|grant|gain|obtain)(s|ed)?|(receiv|issu|achiev|acquir)e[sd]?|won|got"
)
_FILLER = re.compile(r"user|member|learner|student|player|new|open|an?|the|has|was|on|event|\d+")
_LOOKING = re.compile(r"view|click|tap|shar|open|show|seen|display|revok|remov|creat|updat|delet")

_NAMED = "badge badge_name badge_title achievement achievement_name achievement_title award_name"
_NUMBERED = "badge_id achievement_id award_id trophy medal award"
_VAGUE = "name title label"
_MENTION = r"""(?i)["'](badge|achievement)[_ ]?(name|id)?["']"""

_WORDS = 12
_ENOUGH = 200
_SLICE_ROWS = 20_000
_SLICES = 10


def is_one_of(events: Collection[str], name: str) -> bool:
    """Whatever the case and punctuation. The last part of an address or a class stands for it."""
    spellings = {name.strip(), key(name), key(_last_part(name))} - {""}
    return any(event.strip() in spellings or key(event) in spellings for event in events)


def rows_of(events: Collection[str], actions: pl.Series) -> pl.Series:
    """Whether each action is one of the events."""
    names = actions.cast(pl.String)
    found = [name for name in names.drop_nulls().unique() if is_one_of(events, name)]
    return names.is_in(found).fill_null(False)


def sounds_like_award(name: str) -> bool:
    """`Badge Earned`, `unlock_achievement` or `earned`; not `badge_viewed` or `points_earned`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _last_part(name)).lower())
    words = [word for word in words if not _FILLER.fullmatch(word)][:_WORDS]
    if len(words) == 1:
        return bool(_PRIZE.fullmatch(words[0])) or words[0] in ("earned", "awarded")
    gained = any(_PRIZE.fullmatch(a) and _GAINING.fullmatch(b) for a, b in permutations(words, 2))
    return gained and not any(map(_LOOKING.match, words))


def carrying_badges(raw: RawTable, user: str, action: str) -> list[str]:
    """Events near the start that name a badge as others do not, about once for each member."""
    for rows in islice(raw.batches(_SLICE_ROWS), _SLICES):
        naming = pl.repeat(False, rows.height, eager=True)
        for cells in rows:
            if re.fullmatch(_MENTION, f'"{key(cells.name.rpartition(".")[2])}"'):
                naming |= cells.is_not_null()
            elif cells.dtype == pl.String and cells.str.contains(_MENTION).any():
                naming |= cells.str.contains(_MENTION).fill_null(False)
        if not 0 < naming.sum() < rows.height / 2:
            continue
        some = rows.filter(naming).head(_ENOUGH)
        if not (badge := best_named(list(fields_in(some)), f"{_NAMED} {_NUMBERED}".split())):
            continue
        who, what, which = (pl.col(name) for name in "abc")
        columns = zip("abc", extract(rows, [user, action, badge]), strict=True)
        events = pl.DataFrame(dict(columns)).drop_nulls("b").group_by(what)
        once = events.agg(share=pl.struct(who, which).filter(which != "").n_unique() / pl.len())
        found = once.filter(pl.col("share") > 0.9)["b"].sort()
        return [name for name in found if not _LOOKING.search(name.lower())]
    return []


@dataclass(frozen=True)
class Specimens:
    """The fields of a log's first awards, and of the actions around them."""

    awards: int
    fields: dict[str, list[str]]
    others: dict[str, list[str]]

    @classmethod
    def of(
        cls, raw: RawTable, action: str, is_award: Callable[[pl.Series], pl.Series]
    ) -> "Specimens":
        awards: list[pl.DataFrame] = []
        others: list[pl.DataFrame] = []
        for rows in raw.batches(_SLICE_ROWS):
            awarded = is_award(extract(rows.select(roots(action, rows.columns)), [action])[0])
            if awards or awarded.any():
                awards.append(rows.filter(awarded).head(_ENOUGH))
                rest = rows.filter(~awarded)
                others.append(rest.gather_every(1 + rest.height // _ENOUGH))
            if len(awards) == _SLICES or sum(map(len, awards)) >= _ENOUGH:
                break
        if not awards:
            return cls(0, {}, {})
        found = pl.concat(awards)
        return cls(found.height, fields_in(found), fields_in(pl.concat(others)))

    def badge_fields(self, used: Collection[str], usual: str | None) -> list[str]:
        """The one field that names the badge, or else all that could, but for those `used`."""
        filled = [
            path
            for path, values in self.fields.items()
            if 2 * len(values) >= self.awards and path not in used
        ]
        # A member's profile may name their best badge on every event.
        own = [path for path in filled if len(self.others.get(path, ())) < _ENOUGH / 4]
        apart = [
            path
            for path in filled
            if set(self.fields[path]).isdisjoint(self.others.get(path, ()))
            and len(set(self.fields[path])) <= max(1, self.awards / 2)
        ]
        named, numbered = _NAMED.split(), _NUMBERED.split()
        best = (
            best_named(own, named)
            or best_named(own, numbered)
            or (usual if usual and set(usual.split("|")) & set(filled) else None)
            or best_named(filled, named + numbered)
            or best_named(apart, _VAGUE.split())
        )
        words = [path for path in apart if re.search(r"[^\W\d_]{3}", self.fields[path][0])]
        return [best] if best else words or apart


def _last_part(name: str) -> str:
    return re.split(r"[/\\#]", name.strip().removesuffix(".json").rstrip("/"))[-1]
