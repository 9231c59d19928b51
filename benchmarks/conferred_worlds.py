"""Communities in which awards come from others, and go with activity without causing any."""

import numpy as np
import polars as pl

import earnest
from earnest.community.days import dates, days
from earnest.simulate import simulate_community

BADGE = "Badge"


def acts(seed, users=3000):
    """Bursty members who come and go, with no badge on offer: `user` and `day`."""
    rows = simulate_community(users=users, seed=seed).community.actions
    return rows.select("user", day=days("time")).sort("day", "user").collect()


def community(rows, awards, rule=None, **tables):
    def timed(frame):
        return frame.with_columns(time=dates(frame["day"].to_numpy())).drop("day")

    last = rows["day"].max()
    tables = {"actions": rows, "awards": awards.with_columns(badge=pl.lit(BADGE)), **tables}
    tables = {name: timed(each.filter(pl.col("day") <= last)) for name, each in tables.items()}
    if rule:
        tables["badges"] = pl.DataFrame({"badge": [BADGE], **rule})
    return earnest.Community(**tables)


def answered(site, badge, share, seed, action="comment", within=4.0):
    """So many of a badge's awards are followed by one more action, within so many days."""
    random = np.random.default_rng([seed, 15])
    given = site.awards.filter(badge=badge).sort("time", "user").collect()
    given = given.filter(random.random(len(given)) < share)
    when = given.select(days("time")).to_series().to_numpy() + random.uniform(0, within, len(given))
    more = given.select("user", time=dates(when), action=pl.lit(action), count=pl.lit(1, pl.Int32))
    last = site.actions.select(pl.max("time")).collect().item()
    actions = pl.concat([site.actions, more.filter(pl.col("time") <= last).lazy()], how="diagonal")
    return earnest.Community.from_clean(site.tables | {"actions": actions}, site.provenance)


def voted(seed, users=3000, courted=0.0, keen=False):
    """The busier an author the better their posts do, and old ones gain votes while they are about.

    A share of the earning votes is `courted`: the author turned up to ask for it. With `keen`, only
    authors who were going to act within a month anyway do that.
    """
    rows, random = acts(seed, users), np.random.default_rng([seed, 1])
    rows = rows.with_columns(busy=pl.len().over("user"), row=pl.int_range(pl.len()))
    posts = rows.filter(random.random(len(rows)) < rows["busy"].to_numpy() ** -0.5)
    appeal = 2 * posts["busy"].to_numpy() ** 0.3 * random.lognormal(0, 0.7, len(posts))
    votes = posts[np.repeat(np.arange(len(posts)), random.poisson(appeal))]
    votes = votes.with_columns(pl.col("day") + random.lognormal(3, 2, len(votes))).sort("day")
    about = rows.select("user", "day", next="day")
    votes = votes.join_asof(about, on="day", by="user", strategy="forward", check_sortedness=False)
    drawn = pl.lit(random.random(len(votes)) < 0.3) & pl.col("next").is_not_null()
    votes = votes.with_columns(day=pl.when(drawn).then("next").otherwise("day")).sort("day", "row")
    earning = votes.filter(
        pl.int_range(pl.len()).over("row") == 9, pl.col("day") < rows["day"].max()
    )
    awards = earning.filter(random.random(len(earning)) < 0.9).select("user", pl.col("day") + 0.02)
    kinds = rows.select("user", "day", action=pl.lit("comment"))
    asked = earning.filter(random.random(len(earning)) < courted)
    if keen:
        asked = asked.filter(pl.col("next") - pl.col("day") < 30)
    asked = asked.select("user", pl.col("day") - 1.5, action=pl.lit("comment"))
    return community(
        pl.concat([kinds, asked]),
        awards,
        {"kind": "score", "action": "post", "threshold": 10},
        posts=posts.select("user", pl.col("day") + 1e-4, post="row"),
        votes=votes.select(pl.col("day").floor(), post="row"),
    )


def _some(rows, random, count):
    return rows[random.choice(len(rows), min(count, len(rows)), replace=False)]


def at_random(rows, random, count):
    """To anyone, at any time after they came."""
    people = _some(rows.group_by("user", maintain_order=True).first(), random, count)
    return people.with_columns(day=random.uniform(people["day"], rows["day"].max()))


def to_the_lasting(rows, random, count):
    """At any time, but mostly to those who do most in their whole life, its future included."""
    people = _some(rows.with_columns(pl.col("day").min().over("user")), random, count)
    return people.with_columns(day=random.uniform(people["day"], rows["day"].max()))


def to_the_keen(rows, random, count):
    """Months after one of their actions."""
    chosen = _some(rows, random, count)
    return chosen.with_columns(pl.col("day") + random.uniform(10, 400, len(chosen)))


def while_still_there(rows, random, count):
    """At any time before they leave for good, as where only visitors can get it."""
    stays = rows.group_by("user", maintain_order=True).agg(pl.min("day"), left=pl.max("day"))
    people = _some(stays, random, count)
    return people.select("user", day=random.uniform(people["day"], people["left"]))


def for_last_month(rows, random, count):
    """In monthly batches, to some of those who did most in the month just ended."""
    months = rows.group_by("user", day=(pl.col("day") // 30 + 1) * 30).len().sort(pl.all())
    return _some(months.filter(pl.col("len") >= 3), random, count).drop("len")


def in_one_batch(rows, random, count):
    """On one day, to some of those seen in the year before."""
    day = rows["day"].quantile(random.uniform(0.4, 0.8)) // 1
    seen = rows.filter(pl.col("day").is_between(day - 365, day))
    seen = seen.select("user").unique(maintain_order=True)
    return _some(seen, random, min(count, len(seen) // 4)).with_columns(day=day)


def on_anniversaries(rows, random, count):
    people = _some(rows.group_by("user", maintain_order=True).first(), random, count)
    return people.with_columns(pl.col("day") + 365)


def often_prompted(rows, random, count):
    """A third come within a day of an action, as a badge for views can."""
    prompt = _some(rows, random, count // 3)
    prompt = prompt.with_columns(pl.col("day") + random.random(len(prompt)))
    return pl.concat([at_random(rows, random, count - len(prompt)), prompt])


def mostly_to_one(rows, random, count):
    """Two thirds go to the busiest member, within one year."""
    star = rows.filter(pl.col("user") == pl.col("user").mode().min())
    opens = star["day"].median()
    own = _some(star, random, count // 6)
    own = own.with_columns(day=random.uniform(opens, opens + 365, len(own)))
    return pl.concat([at_random(rows, random, count // 12), own])


def by_unseen_action(rows, random, count):
    """Earned by something that the log leaves out, a minute before one that it has."""
    return _some(rows, random, count).with_columns(pl.col("day") - 1 / 1440)


def by_unseen_visit(rows, random, count):
    """Earned on a visit that the log leaves out. Only one in five leads on to an action."""
    visits = by_unseen_action(rows, random, count // 5)
    return pl.concat([at_random(rows, random, count - len(visits)), visits])


DECLARED = (
    at_random,
    to_the_lasting,
    to_the_keen,
    while_still_there,
    for_last_month,
    in_one_batch,
    on_anniversaries,
    often_prompted,
    mostly_to_one,
)
UNDECLARED = (by_unseen_action, by_unseen_visit)


def arrived(giving, seed, users=3000):
    rows, count = acts(seed, users), users // 3
    awards = giving(rows, np.random.default_rng([seed, 2]), count)
    kind = "manual" if giving is while_still_there else "conferred"
    rule = {"kind": kind} if giving in DECLARED else None
    return community(rows.with_columns(action=pl.lit("comment")), awards, rule)
