"""Posts whose minutes of work are known, by members who also read, idle and paste.

The work is a fixed part plus a part that grows with the words, with gamma noise, and pauses are
exponential. The estimator assumes none of these forms.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.provenance import Provenance
from earnest.simulate.text import SUBJECTS, write_texts

_TYPICAL_WORDS = 50
_PASTING = 0.5  # minutes
_NEW_THREADS = 0.3


@dataclass(frozen=True, kw_only=True)
class Workplace:
    """How members work. Times are in minutes."""

    members: int = 150
    sittings: int = 1500
    days: int = 730
    another: float = 0.35
    """The chance that a post is followed by another in the same sitting."""
    fixed: float = 1.0
    typing: float = 7.0
    """For a post of typical length, beside the `fixed` part."""
    exponent: float = 0.8
    noise: float = 0.45
    """The work's coefficient of variation, for one author and length."""
    log_normal: bool = False
    """Whether that noise is log-normal, and not gamma."""
    hardest: float = 1.0
    """How many times as long a post on the first subject takes."""
    reading: float = 1.0
    """The mean time spent on other things before every post."""
    idling: float = 0.3
    """The chance of a pause before a post."""
    pause: float = 25.0
    pasted: float = 0.08
    prepared: bool = False
    """Whether a pasted post was written beforehand, with all its work, or copied with none."""
    measured: float = 0.0
    """The share of posts that carry the platform's `minutes`."""


def simulate_minutes(world: Workplace, seed: int = 0) -> tuple[Community, pl.DataFrame]:
    """A community of posts, and each one's `post`, `user`, `subject` and true minutes of `work`."""
    random = np.random.default_rng([seed, 17])
    keenness, slowness = random.lognormal(0, [[1.3], [0.35]], (2, world.members))
    member = random.choice(world.members, world.sittings, p=keenness / keenness.sum())
    sitting = np.repeat(np.arange(world.sittings), random.geometric(1 - world.another, len(member)))
    user, count = member[sitting], len(sitting)

    length = random.lognormal(np.log(_TYPICAL_WORDS), 0.8, count)
    texts = write_texts(user, seed=seed, length=length)
    work = world.fixed + world.typing * (length / _TYPICAL_WORDS) ** world.exponent
    work *= slowness[user] * (
        random.lognormal(0, np.sqrt(np.log1p(world.noise**2)), count)
        if world.log_normal
        else random.gamma(world.noise**-2, world.noise**2, count)
    )
    work *= np.where(texts["subject"] == SUBJECTS[0], world.hardest, 1)
    at_the_site = np.where(
        random.random(count) < world.pasted, random.exponential(_PASTING, count), work
    )
    away = random.exponential(world.reading, count)
    away += random.exponential(world.pause, count) * (random.random(count) < world.idling)

    columns = {
        "sitting": sitting,
        "start": random.uniform(0, world.days * 1440, world.sittings)[sitting],
        "gap": away + at_the_site,
        "user": user.astype(str),
        "work": work if world.prepared else at_the_site,
        "minutes": np.where(random.random(count) < world.measured, at_the_site, np.nan),
        "opens": random.random(count) < _NEW_THREADS,
    }
    clock = pl.col("start") + pl.col("gap").cum_sum().over("sitting")
    first = pl.datetime(2020, 1, 1, time_zone="UTC")
    thread = pl.when("opens").then("post").forward_fill().over("subject")
    posts = (
        texts.hstack(pl.DataFrame(columns, nan_to_null=True))
        .with_columns(time=first + pl.duration(milliseconds=(clock * 60_000).cast(pl.Int64)))
        .sort("time")
        .with_columns(post=pl.int_range(pl.len()).cast(pl.String))
        .with_columns(
            parent=pl.when(~pl.col("opens")).then(thread),
            tags=pl.when("opens").then(pl.concat_list("subject")),
        )
    )
    community = Community.from_clean({"posts": posts}, Provenance(source="Simulated minutes"))
    return community, posts.select("post", "user", "subject", "work")
