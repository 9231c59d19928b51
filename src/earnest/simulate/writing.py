"""The posts and comments behind a simulated community's actions."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Ints
from earnest.simulate.text import write_texts

_COMMENT_WORDS, _POST_WORDS = 12, 20
_NEW_THREADS = 0.35
_PASTED = 0.3


def write_up(actions: pl.DataFrame, random: np.random.Generator) -> dict[str, pl.DataFrame]:
    """A comment for each action named "comment", and a post for every other action.

    One that is marked `cheap` has half the words, a third of the novelty and half the score, and
    three in ten of them repeat their author's last text.
    """
    actions = actions.sort("time", maintain_order=True)
    count, cheap = actions.height, actions["cheap"].to_numpy()
    remark: Bools = (actions["action"] == "comment").to_numpy()
    author = actions["user"].rank("dense").to_numpy()
    wordiness, talent = random.lognormal(0, 0.3, (2, author.max(initial=0) + 1))[:, author]
    care = np.where(cheap, 0.5, 1.0)
    words = np.where(remark, _COMMENT_WORDS, _POST_WORDS) * random.lognormal(0, 0.45, count)
    texts = write_texts(
        actions["user"],
        seed=int(random.integers(2**32)),
        length=words * wordiness * care,
        novelty=random.beta(2, 3, count) / np.where(cheap, 3, 1),
    )
    merit = np.where(remark, 1.0, 3.0) * talent * care * random.exponential(size=count)
    pasted = pl.Series(cheap & (random.random(count) < _PASTED))
    rows = actions.with_columns(
        texts["text"], texts["subject"], pasted=pasted, score=random.poisson(merit)
    )
    own_words = pl.when(~pl.col("pasted")).then("text").forward_fill().over("user", "action")
    rows = rows.with_columns(text=pl.coalesce(own_words, "text"))

    opens = ~remark & (random.random(count) < _NEW_THREADS)
    opens[np.flatnonzero(~remark)[:1]] = True
    ids = pl.int_range(1, count + 1, eager=True).cast(pl.String)
    rows = rows.with_columns(
        id=ids,
        thread=ids.gather(_recent(opens, random)),
        target=ids.gather(_recent(~remark, random)),
        opens=opens,
    )
    posts = rows.filter(~remark).with_columns(
        post="id",
        parent=pl.when(~pl.col("opens")).then("thread"),
        tags=pl.when("opens").then(pl.concat_list("subject")),
    )
    comments = rows.filter(remark).with_columns(comment="id", post="target")
    return {"posts": posts, "comments": comments}


def _recent(marked: Bools, random: np.random.Generator) -> pl.Series:
    """For each row, one of the last few marked rows, or null if there has been none."""
    seen: Ints = np.cumsum(marked)
    choice = np.maximum(seen - random.geometric(0.25, len(seen)) + 1, np.minimum(seen, 1))
    rows = pl.Series([None], dtype=pl.Int64).append(pl.Series(np.flatnonzero(marked)))
    return rows[choice]
