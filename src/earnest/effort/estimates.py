"""What an effort analysis found."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from earnest.community import Community
from earnest.effort import averages
from earnest.effort.archive import read_archive, write_archive
from earnest.effort.corpus import Corpus, read_corpus
from earnest.effort.hypotheses import assess, shuffled
from earnest.effort.jet.checkpoint import Checkpoint
from earnest.effort.jet.convergence import Convergence, check
from earnest.effort.jet.fit import Fit, fit
from earnest.effort.jet.topics import top_words, topic_labels
from earnest.effort.jet.weighting import WEIGHT, repeats
from earnest.effort.labour.costs import by_subject
from earnest.effort.labour.estimates import MINUTES, Labour
from earnest.effort.scorecard import scorecard
from earnest.effort.settings import LABELS, Priors, Settings
from earnest.effort.text.tokens import Tokens
from earnest.effort.trend import Interval, slope
from earnest.errors import InputError
from earnest.execution import executor
from earnest.folders import Place
from earnest.options.base import checked
from earnest.options.effort import EffortOptions, HypothesisOptions
from earnest.options.running import Threaded

_KIND = "effort result"
_FIT = [field.name for field in fields(Fit) if field.name != "sweeps"]  # the settings have that


@dataclass(frozen=True, repr=False, eq=False)
class EffortEstimates:
    """The minutes that texts took, and `effort`: how far each is from its author's vocabulary.

    `effort` runs from 1 to 9, and is no measure of quality or of time spent. Every table of means
    has it with a 95% interval, `effort_low` to `effort_high`.
    """

    settings: Settings
    corpus: Corpus
    fit: Fit
    labour: Labour | None = None
    """The minutes and their totals. A result saved by an earlier release has none."""

    @classmethod
    def of(cls, community: Community, options: EffortOptions) -> Self:
        scored = cls.without_minutes(community, options)
        return replace(scored, labour=Labour.of(community, options.workers, scored.corpus.lengths))

    @classmethod
    def without_minutes(cls, community: Community, options: EffortOptions) -> Self:
        settings, file = Settings.of(options), options.checkpoint
        saving = Checkpoint(file, options.checkpoint_seconds) if file else None
        with executor(options.workers, options.cluster) as pool:
            corpus = read_corpus(community, settings, pool)
            found = fit(corpus, settings, pool, saving)
        return cls(replace(settings, sweeps=found.sweeps or settings.sweeps), corpus, found)

    @cached_property
    def posts(self) -> pl.DataFrame:
        """One row per post, by time.

        `effort` is empty where nothing is known, and `effort_sd` is its uncertainty. `evidence`
        counts the post's words that have a prior, and `history` the earlier words behind it.
        `minutes` has a 90% interval, and `minutes_measured` is there if the post was timed.
        """
        return self._table("post")

    @cached_property
    def comments(self) -> pl.DataFrame:
        """Like `posts`, for the comments. Empty unless they were asked for."""
        return self._table("comment")

    @cached_property
    def users(self) -> pl.DataFrame:
        """Mean effort of each author's posts."""
        return averages.average(self.posts, "user")

    @cached_property
    def periods(self) -> pl.DataFrame:
        """Mean effort in each period, which is named by its first day."""
        return averages.average(self.posts, "period")

    @cached_property
    def tags(self) -> pl.DataFrame:
        """Mean effort under each tag, most used first. An answer has its question's tags."""
        return averages.average(self._tagged_posts, "tag").sort(
            "posts", descending=True, maintain_order=True
        )

    @cached_property
    def tenure(self) -> pl.DataFrame:
        """Mean effort by the time since the author's first post."""
        return averages.by_tenure(self._reported_posts)

    @cached_property
    def topics(self) -> pl.DataFrame:
        """The top words of each primary topic: `topic` (1 is the largest), `word`, `weight`."""
        return top_words(self.fit.topic_words, self.corpus.tokens.vocabulary)

    @cached_property
    def topic_effort(self) -> pl.DataFrame:
        """Mean effort of the words in each primary topic, within scored posts.

        `share` is the topic's part of all words, and `agreement` (0 to 1) its overlap with the
        nearest topic of the other chains.
        """
        scored = self._reported_posts.drop_nulls("effort")
        rows, count = scored["row"].to_numpy(), len(self.fit.topic_words)
        parts = pl.DataFrame(
            {
                "topic": np.tile(np.arange(1, count + 1, dtype=np.int32), len(rows)),
                "user": scored["user"].rank("dense").gather(np.arange(len(rows)).repeat(count)),
                "weight": self.fit.topic_sizes[rows].ravel(),
                "total": self.fit.topic_effort[rows].ravel(),
            }
        )
        sizes = self.fit.topic_words.sum(axis=1)
        facts = pl.DataFrame(
            {"share": sizes / sizes.sum(), "agreement": self.fit.topic_agreement}, nan_to_null=True
        )
        means = averages.jackknife_mean(parts, "topic", unit="user")
        labels = topic_labels(self.fit.topic_words, self.corpus.tokens.vocabulary)
        return labels.hstack(facts).join(means, on="topic", how="left").sort("topic")

    @cached_property
    def trend(self) -> Interval | None:
        """The yearly change in mean effort. None with under six scored periods."""
        periods = self.periods.drop_nulls("effort")
        years = pl.col("period").cast(pl.Int64) / 365.25
        return slope(*periods.select(years, "effort", "scored").to_numpy().T)

    @cached_property
    def tag_costs(self) -> pl.DataFrame:
        """The mean `minutes` of an answer under each tag, costliest first, and the tag's hours."""
        return by_subject(self._tagged_posts, "tag")

    @cached_property
    def topic_costs(self) -> pl.DataFrame:
        """Like `tag_costs`, for the primary topics."""
        costs = by_subject(self._reported_posts, "topic")
        return self.topic_effort["topic", "label"].join(costs, on="topic", maintain_order="right")

    @cached_property
    def convergence(self) -> Convergence | None:
        """Whether another seed would give the same scores. None if nothing was sampled."""
        return check(self._reported_posts)

    def hypotheses(self, **options: Any) -> pl.DataFrame:
        """The paper's HT1 to HT3: Welch's tests between users above and below a median.

        Each of the `shuffles` fits the model again, with one chain, on texts dealt out at random.
        A hypothesis is `supported` only if the real effect goes beyond that control's.
        """
        chosen = HypothesisOptions(**options)
        with executor(chosen.workers, chosen.cluster) as pool:
            controls = shuffled(self.corpus, self.settings, chosen.shuffles, pool)
            return assess(self.corpus, self.fit.scores["effort"], controls)

    def scorecard(self, **options: Any) -> pl.DataFrame:
        """How well minutes, length and the paper's four measures track the timed posts.

        Minutes are held out. The three models that were not asked for are fitted briefly.
        """
        if self.labour is None:
            raise InputError("This result was saved without minutes. Run the analysis again.")
        with executor(Threaded(**options).workers) as pool:
            effort = self.fit.scores["effort"]
            return scorecard(self.labour, self.corpus, self.settings, effort, pool)

    def explain(self, post: str | int) -> pl.DataFrame:
        """The words of one post, from those that raised its effort to those that lowered it.

        `prior` is the word's stanine, on the scale of effort. The `contribution`s add up to the
        post's effort less 5, the middle of the scale.
        """
        found = self._texts.filter(pl.col("id") == str(post), ~pl.col("is_comment"))
        if found.is_empty():
            raise InputError(f"There is no post {str(post)!r} in this result.")
        if found["effort"][0] is None:
            raise InputError(
                f"Post {str(post)!r} has no score to explain: "
                + (
                    "nothing earlier bears on its words."
                    if found["words"][0]
                    else "it has no words."
                )
            )
        tokens, row = self.corpus.tokens, found["row"][0]
        span = slice(*tokens.offsets[row : row + 2])
        words = pl.DataFrame(
            {
                "word": tokens.vocabulary.gather(tokens.words[span]),
                "prior": LABELS
                + 1
                - pl.Series(self.fit.stanines[span], dtype=pl.Int64).replace(0, None),
                "effort": self.fit.word_effort[span].astype(np.float64),
                "weight": WEIGHT[repeats(tokens.take(np.array([row])), self.settings)],
            }
        )
        return (
            words.group_by("word")
            .agg(
                uses=pl.len().cast(pl.Int64),
                prior=pl.col("prior").first(),
                effort=pl.col("effort").mean(),
                contribution=((pl.col("effort") - 5) * pl.col("weight")).sum()
                / words["weight"].sum(),
            )
            .sort("contribution", "word", descending=[True, False])
        )

    def save(self, path: Place) -> None:
        """Write everything to one file, which later releases will open too."""
        tokens = self.corpus.tokens
        parts = {name: getattr(self.fit, name) for name in _FIT} | {
            "texts": self.corpus.texts,
            "words": tokens.words,
            "offsets": tokens.offsets,
            "vocabulary": tokens.vocabulary.to_frame(),
        }
        facts = {"settings": asdict(self.settings)}
        if self.labour:
            facts["labour"], parts["labour"] = self.labour.facts(), self.labour.texts
        write_archive(checked("path", path, Path), _KIND, facts, parts)

    @classmethod
    def load(cls, path: Place) -> Self:
        """Open a file that `save` wrote."""
        facts, parts = read_archive(checked("path", path, Path), _KIND)
        chosen = facts["settings"]
        tokens = Tokens(parts["words"], parts["offsets"], parts["vocabulary"].to_series())
        return cls(
            Settings(**chosen | {"priors": Priors(**chosen["priors"])}),
            Corpus(parts["texts"], tokens),
            Fit(**{name: parts[name] for name in _FIT}, sweeps=chosen["sweeps"]),
            Labour.from_facts(parts["labour"], facts["labour"]) if "labour" in facts else None,
        )

    @cached_property
    def _texts(self) -> pl.DataFrame:
        debut = pl.col("time").filter(~pl.col("is_comment")).min().over("user")
        texts = (
            self.corpus.texts.hstack(self.fit.scores)
            .with_row_index("row")
            .with_columns(
                words=self.corpus.tokens.lengths,
                tenure_days=pl.when(pl.col("user").is_not_null()).then(
                    (pl.col("time") - debut).dt.total_days()
                ),
            )
            .filter("reported")
        )
        if self.labour is None:
            return texts.with_columns(
                is_answer=False, **dict.fromkeys(MINUTES, pl.lit(None, pl.Float64))
            )
        keys = ["id", "is_comment", "user", "time"]  # a comment need not have an id
        minutes = self.labour.texts.select(*keys, "is_answer", *MINUTES).unique(keys, keep="first")
        texts = texts.join(minutes, on=keys, how="left", nulls_equal=True, maintain_order="left")
        return texts.with_columns(pl.col(MINUTES[:3]).fill_null(0))  # a bot's texts took no work

    @property
    def _reported_posts(self) -> pl.DataFrame:
        return self._texts.filter(~pl.col("is_comment"))

    @property
    def _tagged_posts(self) -> pl.DataFrame:
        return self._reported_posts.select(
            "user", "words", "effort", "minutes", "is_answer", tag=pl.col("tags").list.unique()
        ).explode("tag", empty_as_null=False)

    def _table(self, kind: str) -> pl.DataFrame:
        return (
            self._texts.filter(pl.col("is_comment") == (kind == "comment"))
            .select(
                pl.col("id").alias(kind),
                *("user", "period", "words", "effort", "topic"),
                *("time", "effort_sd", "evidence", "history"),
                *MINUTES,
            )
            .sort("time", kind, maintain_order=True)
        )
