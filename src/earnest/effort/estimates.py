"""What an effort analysis found."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from earnest.community import Community
from earnest.effort import averages, saving
from earnest.effort.corpus import Corpus, corpus_of, texts_of
from earnest.effort.hypotheses import assess, shuffled
from earnest.effort.jet.checkpoint import Checkpoint
from earnest.effort.jet.convergence import Convergence, check
from earnest.effort.jet.fit import Fit, fit
from earnest.effort.jet.topics import top_words, topic_labels
from earnest.effort.jet.weighting import contributions
from earnest.effort.labour.costs import by_subject
from earnest.effort.labour.estimates import Labour
from earnest.effort.labour.minutes import MINUTES, time_texts
from earnest.effort.scorecard import scorecard
from earnest.effort.settings import Settings
from earnest.effort.trend import Interval, slope
from earnest.errors import InputError
from earnest.execution import executor
from earnest.folders import Place
from earnest.options.base import checked
from earnest.options.effort import EffortOptions, HypothesisOptions
from earnest.options.running import Threaded
from earnest.parts import Parts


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
    def of(cls, community: Community, options: EffortOptions, *, minutes: bool = True) -> Self:
        settings, file, labour = Settings.of(options), options.checkpoint, None
        checkpoint = Checkpoint(file, options.checkpoint_seconds) if file else None
        with executor(options.workers, options.cluster) as pool:
            texts = texts_of(community, settings, pool, forms=minutes)
            if minutes:
                timed = time_texts(texts.described, community, pool)
                texts = replace(texts, described=timed.texts)
                labour = Labour.from_timed(timed, community)
            corpus = corpus_of(texts, community, settings, options.workers)
            del texts  # and with them their files
            found = fit(corpus, settings, pool, checkpoint)
        return cls(replace(settings, sweeps=found.sweeps or settings.sweeps), corpus, found, labour)

    @classmethod
    def without_minutes(cls, community: Community, options: EffortOptions) -> Self:
        return cls.of(community, options, minutes=False)

    @cached_property
    def posts(self) -> pl.DataFrame:
        """One row per post, by time.

        `effort` is empty where nothing is known, and `effort_sd` is its uncertainty. `evidence`
        counts the post's words that have a prior, and `history` the earlier words behind it.
        `minutes` has a 90% interval, and `minutes_measured` is there if the post was timed.
        """
        return self.in_parts["post"].whole()

    @cached_property
    def comments(self) -> pl.DataFrame:
        """Like `posts`, for the comments. Empty unless they were asked for."""
        return self.in_parts["comment"].whole()

    @cached_property
    def in_parts(self) -> dict[str, Parts]:
        """For `post` and `comment`, the same tables, which need not fit in memory."""
        columns = "user", "period", "words", "effort", "topic", "time", "effort_sd", "evidence"
        return {
            kind: self._texts.filter(is_comment=kind == "comment")
            .select(pl.col("id").alias(kind), *columns, "history", *MINUTES)
            .sorted("time", kind)
            for kind in ("post", "comment")
        }

    @cached_property
    def users(self) -> pl.DataFrame:
        """Mean effort of each author's posts."""
        return averages.by_user(self._posts)

    @cached_property
    def periods(self) -> pl.DataFrame:
        """Mean effort in each period, which is named by its first day."""
        return averages.average(self._posts, "period")

    @cached_property
    def tags(self) -> pl.DataFrame:
        """Mean effort under each tag, most used first. An answer has its question's tags."""
        return averages.average(self._tagged_posts, "tag").sort(
            "posts", descending=True, maintain_order=True
        )

    @cached_property
    def tenure(self) -> pl.DataFrame:
        """Mean effort by the time since the author's first post."""
        return averages.by_tenure(self._posts)

    @cached_property
    def topics(self) -> pl.DataFrame:
        """The top words of each primary topic: `topic` (1 is the largest), `word`, `weight`."""
        return top_words(self.fit.topic_words, self.corpus.vocabulary)

    @cached_property
    def topic_effort(self) -> pl.DataFrame:
        """Mean effort of the words in each primary topic, within scored posts.

        `share` is the topic's part of all words, and `agreement` (0 to 1) its overlap with the
        nearest topic of the other chains.
        """
        topics = range(1, len(self.fit.topic_words) + 1)
        weights = (
            part.select(
                topic=pl.lit(topic, pl.Int32),
                unit=pl.col("user").rank("dense"),
                weight=f"size {topic}",
                total=f"total {topic}",
            )
            for part in self._posts.filter(pl.col("effort").is_not_null())
            for topic in topics
        )
        none = pl.DataFrame(
            schema={"topic": pl.Int32, "unit": int, "weight": float, "total": float}
        )
        sizes = self.fit.topic_words.sum(axis=1)
        facts = pl.DataFrame(
            {"share": sizes / sizes.sum(), "agreement": self.fit.topic_agreement}, nan_to_null=True
        )
        means = averages.jackknife_mean(weights if topics else [none], "topic")
        labels = topic_labels(self.fit.topic_words, self.corpus.vocabulary)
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
        costs = by_subject(self._posts, "topic")
        return self.topic_effort["topic", "label"].join(costs, on="topic", maintain_order="right")

    @cached_property
    def convergence(self) -> Convergence | None:
        """Whether another seed would give the same scores. None if nothing was sampled."""
        return check(self._posts)

    def hypotheses(self, **options: Any) -> pl.DataFrame:
        """The paper's HT1 to HT3: Welch's tests between users above and below a median.

        Each of the `shuffles` fits the model again, with one chain, on texts dealt out at random.
        A hypothesis is `supported` only if the real effect goes beyond that control's.
        """
        chosen = HypothesisOptions(**options)
        with executor(chosen.workers, chosen.cluster) as pool:
            controls = shuffled(self.corpus, self.settings, chosen.shuffles, pool)
            return assess(self.corpus, self.fit.scores, controls)

    def scorecard(self, **options: Any) -> pl.DataFrame:
        """How well minutes, length and the paper's four measures track the timed posts.

        Minutes are held out. The three models that were not asked for are fitted briefly.
        """
        if self.labour is None:
            raise InputError("This result was saved without minutes. Run the analysis again.")
        with executor(Threaded(**options).workers) as pool:
            return scorecard(self.corpus, self.settings, self.fit.scores, pool)

    def explain(self, post: str | int) -> pl.DataFrame:
        """The words of one post, from those that raised its effort to those that lowered it.

        `prior` is the word's stanine, on the scale of effort. The `contribution`s add up to the
        post's effort less 5, the middle of the scale.
        """
        wanted = self._posts.filter(id=str(post))
        volume, found = next(((n, own) for n, own in enumerate(wanted) if len(own)), (0, None))
        if found is None:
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
        words = self.corpus.parts.select("words").beside(self.fit.words).frames[volume]
        text = words.slice(found["row"][0], 1).collect().hstack(found["effort", "kept"][:1])
        return contributions(text, self.corpus.vocabulary, self.settings)

    def save(self, path: Place) -> None:
        """Write everything to one file, which later releases will open too."""
        saving.save(checked("path", path, Path), self.settings, self.corpus, self.fit, self.labour)

    @classmethod
    def load(cls, path: Place) -> Self:
        """Open a file that `save` wrote."""
        return cls(*saving.load(checked("path", path, Path)))

    @cached_property
    def _texts(self) -> Parts:
        """The reported texts of each volume, with their `row` in it."""
        debut = pl.col("time").filter(~pl.col("is_comment")).min().over("user")
        untimed = {"is_answer": pl.lit(False), **dict.fromkeys(MINUTES, pl.lit(None, pl.Float64))}
        return Parts.of(
            part.with_row_index("row")
            .with_columns(
                words=pl.col("words").list.len().cast(pl.Int64),
                tenure_days=pl.when(pl.col("user").is_not_null()).then(
                    (pl.col("time") - debut).dt.total_days()
                ),
                **{} if self.labour else untimed,
            )
            .filter("reported")
            for part in self.corpus.parts.beside(self.fit.scores)
        )

    @property
    def _posts(self) -> Parts:
        return self._texts.filter(is_comment=False)

    @property
    def _tagged_posts(self) -> Parts:
        return self._posts.select(
            "user", "words", "effort", "minutes", "is_answer", tag=pl.col("tags").list.unique()
        ).each(lambda posts: posts.explode("tag", empty_as_null=False))
