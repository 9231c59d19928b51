"""Writes the store of a site with Stack Overflow's numbers, or a fraction of them. It has no text.

Members are generated in blocks, each with all that they did and received. The awards follow the
Stack Exchange catalogue. A streak badge is added, since a dump traces none, and three in ten
members hurry toward each of the `CHASED` badges.
"""

from collections import Counter
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from earnest.community.days import YEAR, dates, day_of
from earnest.community.store import StoreWriter
from earnest.execution import executor
from earnest.provenance import Provenance
from earnest.sources import catalogue
from earnest.sources.stackexchange.actions import DERIVED

USERS = 22_000_000
CHASED = {"Commentator": ("comment", 10), "Strunk & White": ("edit", 80)}
STREAK = {"badge": "Regular", "kind": "streak", "action": "answer", "threshold": 5.0}
_BLOCK = 100_000
_OPENS, _CLOSES = (day_of(datetime(*day, tzinfo=UTC)) for day in ((2008, 7, 31), (2024, 4, 1)))
_KINDS = {  # the share of each in the actions of a newcomer, and of the keenest
    "question": (0.36, 0.025),
    "answer": (0.14, 0.205),
    "comment": (0.385, 0.52),
    "own-edit": (0.12, 0.12),
    "edit": (0.012, 0.105),
    "retag": (0.002, 0.022),
    "rollback": (0.0005, 0.002),
    "tag-wiki-edit": (0.0005, 0.001),
}
_OF_POSTS = {  # awards for each question or answer, some time after it
    "Popular Question": 0.24,
    "Notable Question": 0.12,
    "Famous Question": 0.04,
    "Tumbleweed": 0.04,
    "Favorite Question": 0.003,
    "Stellar Question": 0.0005,
    "Populist": 0.0008,
    "Tenacious": 0.0015,
    "Unsung Hero": 0.0007,
}
_OF_MEMBERS = {  # the share of active members who get it, for something that a dump lacks
    "Informed": 0.35,
    "Autobiographer": 0.3,
    "Supporter": 0.2,
    "Critic": 0.05,
    "Custodian": 0.05,
    "Caucus": 0.08,
    "Enthusiast": 0.03,
    "Announcer": 0.03,
}
_RARELY = 0.001  # the same for every other badge
_SCORE, _DAY, _USER = pl.col("score"), pl.col("day"), pl.col("user")

Tables = dict[str, pl.DataFrame]


def write_site(folder: Path, fraction: float = 1.0, seed: int = 0) -> dict[str, int]:
    """Fill a new folder, and give the rows of each table."""
    folder.mkdir(parents=True)
    users, writer, sizes = round(USERS * fraction), StoreWriter(folder), Counter[str]()
    rules = catalogue.builtin("stackexchange").filter(pl.col("badge") != "Tag badge")
    rules = pl.concat([rules, pl.DataFrame([STREAK | {"rule_source": "given"}])], how="diagonal")
    writer.add("badges", rules)
    for first in range(0, users, 10 * _BLOCK):
        ids = np.arange(first, min(first + 10 * _BLOCK, users))
        joined = _joined(ids, users)
        seen = joined + (_CLOSES - joined) * np.random.default_rng([seed, first]).random(len(ids))
        writer.add("users", pl.DataFrame({"user": ids, "joined": dates(joined)}))
        writer.add("profiles", pl.DataFrame({"user": ids, "last_visit": dates(seen)}))
    blocks = -(-users // _BLOCK)
    with executor(2) as pool:
        for tables in pool.map(partial(_block, rules, users, blocks, seed), range(blocks)):
            for name, rows in tables.items():
                writer.add(name, rows)
                sizes[name] += len(rows)
    source = {"source": "generated site", "platform": "stackexchange", "whole_history": True}
    writer.finish(Provenance(**source, derived_actions=DERIVED))
    return {"users": users, **sizes}


def _joined(ids: np.ndarray, users: int) -> np.ndarray:
    return _OPENS + (_CLOSES - _OPENS) * (ids / users) ** 0.7


def _block(rules: pl.DataFrame, users: int, blocks: int, seed: int, block: int) -> Tables:
    random = np.random.default_rng([seed, block, 1])
    ids = np.arange(block, users, blocks)
    ids = ids[random.random(len(ids)) < 0.45]
    members = pl.DataFrame({"user": ids, "joined": _joined(ids, users)})
    done = _actions(members, random).with_columns(post=pl.int_range(pl.len()) * blocks + block)
    posts = done.filter(pl.col("action").is_in(["question", "answer"]))
    votes = _votes(posts, random)
    scores = votes.group_by("post").agg(score=pl.sum("amount"))
    posts = posts.join(scores, on="post", how="left", maintain_order="left").fill_null(0)
    kinds = _with_derived(done, posts, votes, members, random)
    awards = pl.concat(
        rows.select("user", _DAY.clip(day_of(rule["introduced"])), badge=pl.lit(rule["badge"]))
        for rule in rules.to_dicts()
        for rows in [_earned(rule, kinds, votes, members, random)]
    )
    actions = (
        rows.select(pl.selectors.by_name("user", "day", "amount", require_all=False), action=name)
        for kind, rows in kinds.items()
        for name in [pl.lit(kind)]
    )
    parent = pl.when(action="answer").then(posts.filter(action="question")["post"][0])
    tables = {
        "actions": pl.concat(actions, how="diagonal"),
        "awards": awards,
        "posts": posts.select("post", "user", "day", "score", parent=parent),
        "comments": kinds["comment"].select("user", "day", comment="post", post=posts["post"][0]),
        "votes": votes.select("post", "day", "amount"),
    }
    return {name: _in_order_of_time(rows) for name, rows in tables.items()}


def _in_order_of_time(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(_DAY < _CLOSES).sort("day", maintain_order=True)
    return rows.with_columns(time=dates(rows["day"].to_numpy()).dt.truncate("1ms")).drop("day")


def _actions(members: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Sittings with pauses between. Most members do a few things, and some tens of thousands."""
    totals = np.ceil(np.exp(random.gamma(1.8, 0.965, len(members)) - 0.6))
    totals = np.ceil(totals / (1 + totals / 60_000)).astype(int)
    row, starts = np.repeat(np.arange(len(members)), totals), np.cumsum(totals) - totals

    def so_far(values: np.ndarray) -> np.ndarray:
        running = np.cumsum(values)
        return running - (running - values)[starts][row]

    keenness, (new, keen) = totals / (totals + 60), np.array([*_KINDS.values()]).T
    mixes = (new + np.outer(keenness, keen - new)) * random.gamma(2, 1, (len(members), len(new)))
    edges = (mixes.cumsum(axis=1) / mixes.sum(axis=1, keepdims=True)).astype(np.float32)
    kind = (random.random(len(row), np.float32)[:, None] > edges[row, :-1]).sum(axis=1)
    pause = random.lognormal(5.3, 0.8, len(members)) * totals**-0.75
    gaps = random.exponential(np.where(random.random(len(row)) < 0.35, 0.01, pause[row]))
    for action, goal in CHASED.values():
        own = kind == [*_KINDS].index(action)
        count, moved = so_far(own) - own, random.random(len(members)) < 0.3
        gaps[moved[row] & (count >= goal // 2) & (count < goal)] /= 3
    return pl.DataFrame(
        {
            "user": members["user"].gather(row),
            "day": members["joined"].to_numpy()[row] + so_far(gaps),
            "action": pl.Series([*_KINDS]).gather(kind),
        }
    ).filter(_DAY < _CLOSES)


def _votes(posts: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """In order, with each post's running `score`. Some come at once, and the rest over years."""
    row = np.repeat(np.arange(len(posts)), random.poisson(random.lognormal(0.4, 1.4, len(posts))))
    written = posts["day"].to_numpy()[row]
    wait = np.maximum(random.random(len(row)) * 1.5 - 0.5, 0) * (_CLOSES - written)
    votes = posts["post", "user"][row].with_columns(
        day=np.floor(written + wait), amount=np.where(random.random(len(row)) < 0.1, -1.0, 1.0)
    )
    votes = votes.sort("post", "day", maintain_order=True)
    return votes.with_columns(score=pl.col("amount").cum_sum().over("post"))


def _some(rows: pl.DataFrame, share: float, random: np.random.Generator) -> pl.DataFrame:
    return rows.filter(random.random(len(rows)) < share)


def _with_derived(
    done: pl.DataFrame,
    posts: pl.DataFrame,
    votes: pl.DataFrame,
    members: pl.DataFrame,
    random: np.random.Generator,
) -> Tables:
    """Each action's rows, in order of user and time."""
    some = partial(_some, random=random)
    kinds = {name: done.filter(action=name) for name in _KINDS}
    questions, answers = (posts.filter(action=name) for name in ("question", "answer"))
    liked, good = questions.filter(_SCORE >= 1), answers.filter(_SCORE >= 1)
    own, accepted, bounties = some(answers, 0.07), some(answers, 0.33), some(questions, 0.012)
    gains = votes.group_by("user", "day").agg(amount=(6 * pl.col("amount") + 4).sum())
    gains = gains.sort("user", "day")
    years = members.join(done.group_by("user").len().filter(pl.col("len") > 25), on="user")
    years = years.sort("user").join(pl.DataFrame({"year": range(1, 16)}), how="cross")
    return kinds | {
        "question:score-1": liked,
        "question:well-received-day": some(liked, 0.8),
        "answer:score-1": good,
        "answer:own": own,
        "answer:own-score-3": own.filter(_SCORE >= 3),
        "answer:refined": some(good, 0.04),
        "answer:reviving": some(answers, 0.04),
        "answer:late-60": some(answers, 0.2),
        "answer:accepted": accepted,
        "answer:first-accepted": some(accepted, 0.7),
        "answer:tag-step": some(good, 0.3),
        "accept": some(questions, 0.5).with_columns(_DAY.ceil()),
        "bounty:own": bounties,
        "bounty:own-given": some(bounties, 0.6),
        "bounty:other": some(answers, 0.002),
        "bounty:other-given": some(answers, 0.0015),
        "reputation": gains,
        "reputation:day-200": gains.filter(pl.col("amount") >= 200).drop("amount"),
        "reputation:year": years.select("user", day=pl.col("joined") + YEAR * pl.col("year")),
        "comment:score-5": some(kinds["comment"], 0.02),
        "edit:any": done.filter(pl.col("action").is_in(["edit", "own-edit"])),
        "edit:dormant": some(kinds["edit"], 0.2),
        "retag:any": kinds["retag"],
        "tag-wiki-edit:body": some(kinds["tag-wiki-edit"], 0.5),
    }


def _earned(
    rule: dict,
    kinds: Tables,
    votes: pl.DataFrame,
    members: pl.DataFrame,
    random: np.random.Generator,
) -> pl.DataFrame:
    """The `user` and `day` of each award of one badge."""
    badge, rows, goal = rule["badge"], kinds.get(rule["action"]), rule["threshold"]
    if badge == "Yearling":
        return kinds["reputation:year"]
    if rows is None:
        rows = _some(members, _OF_MEMBERS.get(badge, _RARELY), random)
        return rows.with_columns(day=pl.col("joined") + random.exponential(300, len(rows)))
    if rule["kind"] == "conferred":
        rows = _some(rows, _OF_POSTS.get(badge, _RARELY / 10), random)
        return rows.with_columns(_DAY + random.exponential(700, len(rows)))
    if rule["kind"] == "score":
        reached = votes.filter(pl.col("post").is_in(rows["post"].implode()), score=goal)
        return reached.filter(pl.col("post").is_first_distinct()).with_columns(_DAY + 0.9)
    if rule["kind"] == "streak":
        rows = rows.filter((_USER.diff() != 0) | (_DAY.floor().diff() != 0))
    back = int(goal) - 1
    met = _USER.shift(back) == _USER
    if rule["kind"] == "streak":
        met &= _DAY.floor().diff(back) == back
    return rows.filter(met).filter(_USER.is_first_distinct()).with_columns(_DAY + 1e-5)
